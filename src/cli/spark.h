/* The options of `run` and `check` that concern a cluster. */
#pragma once

#include "cli/cli.h"
#include "cluster/cluster.h"

/* clang-format off */
#define FLAGS_OF_SPARK \
    {"spark-folder", 0, "DIR", "with --spark: one that all machines share; this one by default"}, \
    {"spark-conf", 0, "KEY=VALUE", "with --spark: a setting of Spark's"}, \
    FLAG_SPLIT_SIZE
#define FLAG_SPLIT_SIZE {"split-size", 0, "SIZE", "with --spark: the input of a task; 64M by default"}
/* clang-format on */

/* `options->master` is NULL without --spark. */
MUST_USE Status cli_cluster_options(const Cli *cli, ClusterOptions *options, Error *err);

/* What a cluster's executors start. People have no use for it, so it is in no list of commands. */
extern const Command command_task;
