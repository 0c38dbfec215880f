/* Runs a plan on an Apache Spark cluster (docs/scale.md).
 *
 *     layout.c     which steps go into which stage, and which stay on the driver
 *     cluster.c    stands in for the former within the driver's own run
 *     stages.c     makes a stage's fragment and tasks, and takes in their results
 *     stars.c      shares the work of a star step out
 *     spark.c      starts spark/driver.py, and hands it the tasks
 *     task.c       one task, on a worker
 *
 * Call cluster_attach between run_bind and run_execute, and cluster_free after run_free. */
#pragma once

#include "engine/run.h"

typedef struct {
    const char *master;
    TextList settings;  /* Spark's, as KEY=VALUE */
    const char *folder; /* which all machines share */
    int64_t split_bytes;
    bool has_memory_limit; /* the run's budget was asked for, and so is each task's too */
} ClusterOptions;

typedef struct Cluster Cluster;

/* Borrows the options. `*cluster` is set even on failure. */
MUST_USE Status cluster_attach(Run *run, const ClusterOptions *options, Cluster **cluster,
                               Error *err);
/* Stops Spark, and removes the parts. NULL is fine. */
void cluster_free(Cluster *cluster);
