/* The driver's state, which cluster.c shares with stages.c and stars.c. */
#pragma once

#include "cluster/cluster.h"
#include "cluster/layout.h"
#include "cluster/parts.h"
#include "cluster/spark.h"

/* A step that runs in tasks, as the driver holds it. */
typedef struct {
    Cluster *cluster;
    Step *step;
    const Placement *placement;
    Parts *outputs; /* by port, once its stage has run */
    Parts written;  /* of a SPREAD_FILE */
    /* The rows that the driver's own steps feed it, by input. */
    PartWriter **feeds;
    int64_t *fed_rows;
    bool is_fed;
    /* Giving its rows to the driver's steps. */
    int port;
    PartReader reader;
    Frame *frames; /* by worker */
    int *frame_ports;
} Remote;

struct Cluster {
    Arena arena;
    Run *run;
    const ClusterOptions *options;
    Layout layout;
    Remote *remotes; /* by step */
    bool *has_run;   /* by stage */
    const char *folder;
    Spark *spark;
    int job_count;
};

/* Runs the stage unless it has run, after those that it needs. Errors name their own step. */
MUST_USE Status stages_run(Cluster *cluster, int stage, Error *err);
/* Runs one step as a job of its own, with a task for each part of the input. Adds the parts of its
 * rows, and those that it wrote itself, in the order of the tasks; empty ones are left out. */
MUST_USE Status stages_run_pass(Cluster *cluster, const char *title, const PlanStep *step,
                                Str common, const Schema *schema, const Parts *input, Parts *rows,
                                Parts *written, Error *err);
/* Makes an error name the step. */
MUST_USE Status stages_blame(const Step *step, Status status, Error *err);

/* Loads the leading parts of a star's input with the cluster's help, and takes them off the list.
 * The step must have had no rows yet. Errors name it. */
MUST_USE Status stars_load(Cluster *cluster, Step *step, Parts *parts, Error *err);
