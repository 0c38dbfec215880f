/* Within the driver's run, each step of a stage gives way to a stand-in. That takes what the
 * driver's steps feed it, has its stage run, and gives them the rows that came of it. So the engine
 * orders and commits the whole just as it does on one machine. */
#include "base/file.h"
#include "base/mem.h"
#include "cluster/exchange.h"
#include "cluster/stages.h"

#include <stdlib.h>
#include <sys/stat.h>

static Status
stand_in_open(Step *step, Error *err)
{
    const Remote *remote = step_stand_in_context(step);
    return remote->placement->spread.kind == SPREAD_FILE ? step->plan->type->open(step, err) : OK;
}

static Status
stand_in_push(Task *task, Batch *batch, Error *err)
{
    const Remote *remote = step_stand_in_context(task->step);
    TRY(exchange_write(task, &remote->feeds[task->input]->sink, batch, err));
    remote->fed_rows[task->input] += (int64_t)batch->rows;
    return OK;
}

static Status
stand_in_finish(Step *step, Error *err)
{
    Remote *remote = step_stand_in_context(step);
    for (int i = 0; i < step->inputs.count; i++)
        TRY(part_writer_close(remote->feeds[i], err));
    remote->is_fed = true;
    return OK;
}

/* Whether the driver has given the stage, and those that it needs, all that they take from it. */
static bool
is_fed(const Cluster *cluster, int stage, bool *seen)
{
    if (stage == ON_DRIVER || seen[stage] || cluster->has_run[stage])
        return true;
    seen[stage] = true;
    bool fed = true;
    const IntList *steps = &cluster->layout.stages.items[stage];
    for (int i = 0; fed && i < steps->count; i++) {
        const Remote *remote = &cluster->remotes[steps->items[i]];
        fed = remote->is_fed;
        for (int j = 0; fed && j < remote->step->inputs.count; j++) {
            int from = remote->step->plan->inputs.items[j].step;
            fed = from < 0 || is_fed(cluster, cluster->layout.places[from].stage, seen);
        }
    }
    return fed;
}

static bool
stand_in_is_ready(const Step *step)
{
    const Remote *remote = step_stand_in_context(step);
    bool *seen = mem_zalloc((size_t)remote->cluster->layout.stages.count);
    bool is_ready = is_fed(remote->cluster, remote->placement->stage, seen);
    free(seen);
    return is_ready;
}

static Status
start_port(Remote *remote, Error *err)
{
    Cluster *cluster = remote->cluster;
    remote->reader = (PartReader){remote->outputs[remote->port]};
    for (int i = 0; i < run_step_count(cluster->run); i++) {
        Step *star = run_step(cluster->run, i);
        const PlanInput *hop = star->plan->inputs.items;
        if (cluster->layout.places[i].is_shared && &cluster->remotes[hop->step] == remote &&
            text_equal(hop->port, remote->step->ports.items[remote->port]->name))
            return stars_load(cluster, star, &remote->reader.parts, err);
    }
    return OK;
}

static Status
stand_in_claim(Task *task, bool *claimed, Error *err)
{
    Step *step = task->step;
    Remote *remote = step_stand_in_context(step);
    TRY(step_relay(step, stages_run(remote->cluster, remote->placement->stage, err)));
    Frame *frame = &remote->frames[task->worker_index];
    for (;;) {
        TRY(part_reader_next(&remote->reader, task->arena, 0, frame, err));
        remote->frame_ports[task->worker_index] = remote->port;
        *claimed = frame->bytes != NULL;
        if (*claimed || remote->port + 1 == step->ports.count)
            return OK;
        if (step_port_is_used(step, ++remote->port))
            TRY(step_relay(step, start_port(remote, err)));
    }
}

static Status
stand_in_produce(Task *task, Error *err)
{
    const Remote *remote = step_stand_in_context(task->step);
    task_emit(task, remote->frame_ports[task->worker_index],
              frame_batch(task->arena, &remote->frames[task->worker_index]));
    return OK;
}

static const StepType stand_in = {
    .ordered = true,
    .writes = true, /* so that its stage runs even if the driver wants none of its rows */
    .open = stand_in_open,
    .push = stand_in_push,
    .finish = stand_in_finish,
    .claim = stand_in_claim,
    .produce = stand_in_produce,
};

static void
make_remote(Cluster *cluster, int index)
{
    Arena *arena = &cluster->arena;
    Step *step = run_step(cluster->run, index);
    Remote *remote = &cluster->remotes[index];
    *remote = (Remote){cluster,
                       step,
                       &cluster->layout.places[index],
                       .outputs = NEW_ARRAY(arena, Parts, step->ports.count),
                       .feeds = NEW_ARRAY(arena, PartWriter *, step->inputs.count),
                       .fed_rows = NEW_ARRAY(arena, int64_t, step->inputs.count),
                       .port = -1,
                       .frames = NEW_ARRAY(arena, Frame, step->settings->threads),
                       .frame_ports = NEW_ARRAY(arena, int, step->settings->threads)};
    for (int i = 0; i < step->inputs.count; i++)
        remote->feeds[i] =
            part_writer_new(arena, arena_printf(arena, "%s/fed-%d.%d", cluster->folder, index, i));
    step_stand_in(step, &stand_in, stand_in_is_ready, remote);
}

/* Workers may run as another user of the folder's group. */
static Status
make_folder(Cluster *cluster, Error *err)
{
    const char *parent = file_absolute_path(&cluster->arena, str_of(cluster->options->folder));
    char *folder = arena_printf(&cluster->arena, "%s/.samovar-spark-XXXXXX", parent);
    struct stat info;
    if (stat(parent, &info) != 0 || !mkdtemp(folder))
        return error_system(
            err, "--spark-folder must name a folder that all machines share; cannot write in %s",
            parent);
    cluster->folder = folder;
    mode_t shared = info.st_mode & S_IWGRP ? info.st_mode & (S_ISGID | S_IRWXG) : 0;
    return chmod(folder, S_IRWXU | shared) == 0 ? OK : error_system(err, "cannot share %s", folder);
}

Status
cluster_attach(Run *run, const ClusterOptions *options, Cluster **made, Error *err)
{
    Cluster *cluster = *made = mem_zalloc(sizeof *cluster);
    cluster->run = run;
    cluster->options = options;
    cluster->layout = layout_of(&cluster->arena, run, options->split_bytes);
    if (!cluster->layout.stages.count) {
        if (run_step_count(run))
            step_note(run_step(run, 0),
                      "No step splits, so Spark was not used; `check --spark` says why.");
        return OK;
    }
    cluster->remotes = NEW_ARRAY(&cluster->arena, Remote, run_step_count(run));
    cluster->has_run = NEW_ARRAY(&cluster->arena, bool, cluster->layout.stages.count);
    TRY(make_folder(cluster, err));
    for (int i = 0; i < run_step_count(run); i++)
        if (cluster->layout.places[i].stage != ON_DRIVER)
            make_remote(cluster, i);
    const Plan *plan = run_plan(run);
    SparkOptions spark = {
        options->master, options->settings, cluster->folder,
        arena_printf(&cluster->arena, "samovar %s", plan->file ? basename(plan->file) : "")};
    return spark_start(&cluster->arena, &spark, &cluster->spark, err);
}

void
cluster_free(Cluster *cluster)
{
    if (!cluster)
        return;
    spark_stop(cluster->spark);
    for (int i = 0; i < cluster->layout.stages.count && cluster->remotes; i++)
        for (int j = 0; j < cluster->layout.stages.items[i].count; j++)
            part_reader_close(&cluster->remotes[cluster->layout.stages.items[i].items[j]].reader);
    if (cluster->folder)
        (void)!file_remove_folder(cluster->folder, &(Error){0});
    arena_free(&cluster->arena);
    free(cluster);
}
