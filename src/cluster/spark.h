/* The link to Spark. spark/driver.py, which is built into the program, runs under spark-submit and
 * takes its work over a socket in a private folder, so that no pipeline, and no password, is in any
 * argument or setting. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *master;
    TextList settings;
    const char *folder; /* of the parts: removed by the script, should this process be killed */
    const char *name;
} SparkOptions;

/* A job and its tasks' orders: see task.h. */
typedef struct {
    Str job;
    LIST(Str) tasks;
} SparkWork;

typedef struct Spark Spark;

/* Does not wait for it. `*spark` lives in the arena, and is set even on failure. */
MUST_USE Status spark_start(Arena *arena, const SparkOptions *options, Spark **spark, Error *err);
/* Runs the tasks of `work`, each with what those of `dealing`, if any, dealt to its partition, and
 * gives their results in the arena. */
MUST_USE Status spark_run(Spark *spark, const char *title, const SparkWork *dealing,
                          const SparkWork *work, Str **results, Error *err);
/* NULL is fine. */
void spark_stop(Spark *spark);
