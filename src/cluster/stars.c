/* Runs the three passes of a shared star load (steps/star/share.h), a task for each part. */
#include "base/file.h"
#include "cluster/stages.h"
#include "steps/star/share.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct {
    Cluster *cluster;
    StarShare share;
    Parts input;
    Parts rows, reports; /* of the latest pass */
    Arena scratch;       /* of one frame */
    PartReader reader;
} StarLoad;

static Status
run_pass(StarLoad *load, StarPass pass, const char *title, Error *err)
{
    Step *step = load->share.step;
    PlanStep plan = {step->name, &star_share_task, star_share_config(&load->share),
                     step->plan->node};
    load->rows = load->reports = (Parts){0};
    return stages_run_pass(load->cluster, title, &plan, star_share_orders(&load->share, pass),
                           step->inputs.items[0], &load->input, &load->rows, &load->reports, err);
}

static void
start_reading(StarLoad *load, Part *parts, int count)
{
    part_reader_close(&load->reader);
    load->reader = (PartReader){{parts, count}};
}

/* `*rows` is NULL at the end, and lasts until the next call. */
static Status
next_rows(StarLoad *load, Batch **rows, Error *err)
{
    arena_reset(&load->scratch);
    Frame frame;
    TRY(part_reader_next(&load->reader, &load->scratch, 0, &frame, err));
    *rows = frame.bytes ? frame_batch(&load->scratch, &frame) : NULL;
    return OK;
}

/* A task that met a bad row at once wrote no keys, so those of later ones are never asked for. */
static Status
count_parts_of_new_keys(StarLoad *load, int *count, Error *err)
{
    for (*count = 0; *count < load->rows.count; ++*count) {
        start_reading(load, &load->rows.items[*count], 1);
        for (Batch *keys;;) {
            TRY(next_rows(load, &keys, err));
            if (!keys)
                break;
            if (!star_share_keys_are_new(&load->share, *count, keys))
                return OK;
        }
    }
    return OK;
}

static Status
choose_parts(StarLoad *load, Error *err)
{
    for (int i = 0; i < load->reports.count; i++) {
        Str report;
        TRY(file_slurp(load->share.arena, load->reports.items[i].path, &report, err));
        star_share_add_survey(&load->share, load->input.items[i].rows, report);
    }
    int rising = star_share_count_rising(&load->share), distinct = 0;
    Status st = rising < load->input.count ? count_parts_of_new_keys(load, &distinct, err) : OK;
    load->input.count = MAX(rising, distinct);
    star_share_keep(&load->share, load->input.count);
    return st;
}

static Status
load_runs(StarLoad *load, const Portion *portion, int runs_fd, PartWriter *keys_out, Error *err)
{
    size_t roles = (size_t)load->share.model->order.count;
    for (int64_t offset = portion->rows * (int64_t)(roles * sizeof(uint32_t));;) {
        Batch *rows;
        TRY(next_rows(load, &rows, err));
        if (!rows) /* an empty file would not be made */
            return keys_out->sink.write(&keys_out->sink, STR("\n"), err);
        size_t count = rows->rows * roles;
        Stamp *ends = RAW_ARRAY(rows->arena, Stamp, count);
        int64_t *keys = RAW_ARRAY(rows->arena, int64_t, count);
        TRY(file_read_at(runs_fd, portion->runs_path, ends, count * sizeof *ends, offset, err));
        offset += (int64_t)(count * sizeof *ends);
        TRY(star_share_load_members(&load->share, rows, ends, keys, err));
        TRY(keys_out->sink.write(&keys_out->sink, (Str){(char *)keys, count * sizeof *keys}, err));
    }
}

static Status
assign_keys(StarLoad *load, Error *err)
{
    Arena *arena = load->share.arena;
    for (int i = 0; i < load->input.count; i++) {
        Portion *portion = &load->share.portions.items[i];
        portion->runs_path = load->reports.items[i].path;
        portion->keys_path = arena_printf(arena, "%s.keys", portion->runs_path);
        PartWriter *keys = part_writer_new(arena, portion->keys_path);
        int fd = open(portion->runs_path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return error_system(err, "cannot read %s", portion->runs_path);
        start_reading(load, &load->rows.items[i], 1);
        Status st = load_runs(load, portion, fd, keys, err);
        close(fd);
        TRY(st);
        TRY(part_writer_close(keys, err));
    }
    return OK;
}

static Status
load_facts(StarLoad *load, Error *err)
{
    start_reading(load, load->rows.items, load->rows.count);
    for (Batch *rows;;) {
        TRY(next_rows(load, &rows, err));
        if (!rows)
            return OK;
        TRY(star_share_load_facts(&load->share, rows, err));
    }
}

static Status
run_passes(StarLoad *load, Error *err)
{
    Step *step = load->share.step;
    int64_t all_rows = parts_row_count(&load->input);
    TRY(run_pass(load, PASS_SURVEY, "survey", err));
    TRY(stages_blame(step, choose_parts(load, err), err));
    TRY(run_pass(load, PASS_GATHER, "gather members", err));
    TRY(stages_blame(step, assign_keys(load, err), err));
    int64_t rows = parts_row_count(&load->input);
    step->counters.rows_in += rows;
    step->counters.rows_out += rows;
    step->ports.items[PORT_MAIN]->rows += rows;
    step_note(step,
              "%s: the cluster resolved %" PRId64 " of %" PRId64 " rows, with keys assigned from "
              "%" PRId64,
              step->name, rows, all_rows, parts_row_count(&load->rows));
    if (!load->share.model->facts)
        return OK;
    TRY(run_pass(load, PASS_RESOLVE, "resolve facts", err));
    return stages_blame(step, load_facts(load, err), err);
}

Status
stars_load(Cluster *cluster, Step *step, Parts *parts, Error *err)
{
    StarLoad load = {cluster, .input = *parts};
    if (!parts->count || !star_share_begin(&load.share, &cluster->arena, step))
        return OK;
    Status st = run_passes(&load, err);
    part_reader_close(&load.reader);
    arena_free(&load.scratch);
    *parts = (Parts){parts->items + load.input.count, parts->count - load.input.count};
    return st;
}
