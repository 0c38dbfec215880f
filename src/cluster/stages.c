/* Runs a stage as one Spark job, or as two where rows must be put back in order:
 *
 *     source      split -> steps -> parts
 *     parts       part  -> steps -> parts
 *     by order    part  -> shuffle by range -> the step, and those after it -> parts
 *     by key      part, ranked -> shuffle by hash -> the step -> parts
 *                 part  -> shuffle by range -> sort by rank, and the steps after it -> parts */
#include "cluster/stages.h"

#include "base/file.h"
#include "cluster/exchange.h"
#include "cluster/shuffle.h"
#include "io/file_list.h"
#include "steps/registry.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MOST_PARTITIONS = 10000 };

/* Rows that lie in parts. */
typedef struct {
    Schema schema;
    Parts parts;
} Stream;

/* A Spark job in the making. */
typedef struct {
    Cluster *cluster;
    Arena *arena;
    const char *title;
    Fragment fragment;
    int *pieces;        /* by step of the plan: the piece that gives its rows */
    LIST(Parts *) kept; /* by piece: where its parts go, or NULL */
    SparkWork dealing, work;
    JobContext context;
} SparkJob;

static SparkJob
job_new(Cluster *cluster, const char *title)
{
    Arena *arena = &cluster->arena;
    return (SparkJob){cluster, arena, title,
                      .pieces = NEW_ARRAY(arena, int, run_step_count(cluster->run)),
                      .context = {cluster->run, cluster->folder, ++cluster->job_count,
                                  .has_memory_limit = cluster->options->has_memory_limit}};
}

Status
stages_blame(const Step *step, Status status, Error *err)
{
    if (status == ERR_CANCELLED || !step->plan->node->file)
        return status;
    return node_blame(step->plan->node, error_context(err, status, "step '%s'", step->name), err);
}

static int
port_number(const Step *step, const char *name)
{
    int port = 0;
    while (!text_equal(step->ports.items[port]->name, name))
        port++;
    return port;
}

static Stream
input_stream(const Cluster *cluster, int step, int input)
{
    const Remote *to = &cluster->remotes[step];
    const PlanInput *hop = &to->step->plan->inputs.items[input];
    const Remote *from = &cluster->remotes[hop->step];
    Stream stream = {*to->step->inputs.items[input]};
    const PartWriter *feed = to->feeds[input];
    if (from->step)
        stream.parts = from->outputs[port_number(from->step, hop->port)];
    else if (feed->size_bytes)
        *LIST_ADD(to->step->arena, &stream.parts) =
            (Part){feed->path, .end = feed->size_bytes, .rows = to->fed_rows[input]};
    return stream;
}

/* ---- The fragment ---- */

static Str
pack_parts(Arena *arena, const Part *parts, int count)
{
    Buf out = {0};
    parts_put(&out, parts, count);
    return buf_finish_str(&out, arena);
}

static int
add_receiver(SparkJob *job, const Stream *stream, bool is_whole)
{
    int piece = fragment_add_new(job->arena, &job->fragment, &exchange_receive, NULL);
    fragment_link(job->arena, &job->fragment, piece, -1, NULL);
    job->fragment.items[piece].common = schema_pack(job->arena, &stream->schema);
    if (is_whole)
        job->fragment.items[piece].split =
            pack_parts(job->arena, stream->parts.items, stream->parts.count);
    job->context.known_inputs = run_input_count(job->cluster->run);
    return piece;
}

static void
keep_parts(SparkJob *job, int piece, Parts *parts)
{
    while (job->kept.count <= piece)
        LIST_ADD(job->arena, &job->kept);
    job->kept.items[piece] = parts;
}

static void
add_sender(SparkJob *job, int from, const char *port, Parts *parts)
{
    int piece = fragment_add_new(job->arena, &job->fragment, &exchange_send, NULL);
    fragment_link(job->arena, &job->fragment, piece, from, port);
    keep_parts(job, piece, parts);
}

static void
add_tasks(SparkJob *job, int receiver, const Parts *parts)
{
    for (int i = 0; i < parts->count; i++) {
        Str orders = task_orders(job->arena, job->work.tasks.count, receiver,
                                 pack_parts(job->arena, &parts->items[i], 1));
        *LIST_ADD(job->arena, &job->work.tasks) = orders;
    }
}

/* A step that is not shuffled. Inputs from outside its stage are received: side inputs whole, and
 * main ones a part for each task. */
static void
add_step(SparkJob *job, int step)
{
    Cluster *cluster = job->cluster;
    Remote *remote = &cluster->remotes[step];
    const PlanStep *plan = remote->step->plan;
    PlanInput *links = NEW_ARRAY(job->arena, PlanInput, plan->inputs.count);
    for (int i = 0; i < plan->inputs.count; i++) {
        links[i] = plan->inputs.items[i];
        if (links[i].step < 0)
            continue;
        if (cluster->layout.places[links[i].step].stage == remote->placement->stage) {
            links[i].step = job->pieces[links[i].step];
            continue;
        }
        Stream stream = input_stream(cluster, step, i);
        links[i] = (PlanInput){add_receiver(job, &stream, layout_is_side(plan, i))};
        if (!layout_is_side(plan, i))
            add_tasks(job, links[i].step, &stream.parts);
    }
    int piece = job->pieces[step] = fragment_add_copy(job->arena, &job->fragment, plan, step);
    for (int i = 0; i < plan->inputs.count; i++)
        fragment_link(job->arena, &job->fragment, piece, links[i].step, links[i].port);
    if (remote->placement->spread.kind == SPREAD_FILE)
        keep_parts(job, piece, &remote->written);
}

static bool
leaves_stage(const Cluster *cluster, int step, const char *port)
{
    const Placement *places = cluster->layout.places;
    for (int i = 0; i < run_step_count(cluster->run); i++) {
        const PlanStep *plan = run_step(cluster->run, i)->plan;
        for (int j = 0; places[i].stage != places[step].stage && j < plan->inputs.count; j++)
            if (plan->inputs.items[j].step == step && text_equal(plan->inputs.items[j].port, port))
                return true;
    }
    return false;
}

/* Adds the steps after the first, and sends on whatever others read. */
static void
add_rest(SparkJob *job, const IntList *steps)
{
    for (int i = 1; i < steps->count; i++)
        add_step(job, steps->items[i]);
    for (int i = 0; i < steps->count; i++) {
        const Remote *remote = &job->cluster->remotes[steps->items[i]];
        for (int port = 0; port < remote->step->ports.count; port++) {
            const char *name = remote->step->ports.items[port]->name;
            if (leaves_stage(job->cluster, steps->items[i], name))
                add_sender(job, job->pieces[steps->items[i]], name, &remote->outputs[port]);
        }
    }
}

/* ---- Results ---- */

static void
add_counters(Step *step, const Counters *counters)
{
    Counters *total = &step->counters;
    total->rows_in += counters->rows_in;
    total->rows_out += counters->rows_out;
    total->rows_diverted += counters->rows_diverted;
    total->rows_rejected += counters->rows_rejected;
    total->busy_ns += counters->busy_ns;
    total->rows_read += counters->rows_read;
    total->rows_written += counters->rows_written;
}

static void
add_note(Run *run, const char *note)
{
    const TextList *notes = run_notes(run);
    for (int i = 0; i < notes->count; i++)
        if (text_equal(notes->items[i], note))
            return;
    step_note(run_step(run, 0), "%s", note);
}

static Status
copy_rejects(Run *run, const char *path, Error *err)
{
    ByteSource *source = NULL;
    Buf entries = {0};
    Status st = file_entry_open(&(FileEntry){path}, &source, err);
    for (bool ended = false; st == OK && !ended; entries.len = 0)
        if ((st = source_read(source, &entries, 1 << 20, &ended, err)) == OK)
            st = run_add_rejects(run, buf_str(&entries), err);
    source_close(source);
    buf_free(&entries);
    return st;
}

static Status
take_result(SparkJob *job, Str bytes, Error *err)
{
    Run *run = job->cluster->run;
    int count = job->fragment.count, known = job->context.known_inputs;
    TaskResult result = task_result_take(job->arena, bytes, count);
    int shift = run_input_count(run) - known;
    for (int i = 0; i < result.input_names.count; i++)
        run_add_input(run, result.input_names.items[i], result.input_units.items[i]);
    for (int i = 0; i < result.notes.count; i++)
        add_note(run, result.notes.items[i]);
    for (int i = 0; result.counters && i < count; i++) {
        if (job->fragment.items[i].origin >= 0)
            add_counters(run_step(run, job->fragment.items[i].origin), &result.counters[i]);
        if (result.part_bytes[i] && i < job->kept.count && job->kept.items[i])
            *LIST_ADD(job->arena, job->kept.items[i]) = (Part){
                task_part_path(job->arena, result.stem, i), .end = result.part_bytes[i],
                .rows = result.counters[i].rows_in, .known_inputs = known, .input_shift = shift};
    }
    if (result.stem && result.part_bytes[count])
        TRY(copy_rejects(run, task_part_path(job->arena, result.stem, count), err));
    return result.status == OK ? OK : error_set(err, result.status, "%s", result.message);
}

/* Results are taken in the order of the splits, so the fault that is reported is the first. */
static Status
submit(SparkJob *job, Error *err)
{
    if (!job->work.tasks.count)
        return OK;
    job->work.job = task_job(job->arena, &job->context, &job->fragment);
    Str *results = NULL;
    TRY(spark_run(job->cluster->spark, job->title, &job->dealing, &job->work, &results, err));
    for (int i = 0; i < job->work.tasks.count; i++)
        TRY(take_result(job, results[i], err));
    return OK;
}

/* ---- The kinds of stage ---- */

static Status
run_from_source(SparkJob *job, const IntList *steps, Error *err)
{
    const Remote *source = &job->cluster->remotes[steps->items[0]];
    const Spread *spread = &source->placement->spread;
    Splits splits = {0};
    Status st = spread->cut(spread->subject, job->cluster->options->split_bytes, &splits, err);
    TRY(stages_blame(source->step, st, err));
    add_step(job, steps->items[0]);
    job->fragment.items[0].common = splits.common;
    job->fragment.items[0].columns = fragment_columns(job->arena, step_output(source->step));
    for (int i = 0; i < splits.each.count; i++)
        *LIST_ADD(job->arena, &job->work.tasks) =
            task_orders(job->arena, i, 0, splits.each.items[i]);
    if (spread->environment)
        *LIST_ADD(job->arena, &job->context.environment) = spread->environment;
    add_rest(job, steps);
    TRY(submit(job, err));
    st = spread->release ? spread->release(spread->subject, err) : OK;
    return stages_blame(source->step, st, err);
}

static void
rank_rows(Arena *arena, Stream *stream, int input)
{
    Stream ranked = {schema_copy(arena, &stream->schema)};
    schema_add_ranks(arena, &ranked.schema, input);
    int64_t rank = 0;
    for (int i = 0; i < stream->parts.count; rank += stream->parts.items[i++].rows) {
        Part *part = LIST_ADD(arena, &ranked.parts);
        *part = stream->parts.items[i];
        part->is_ranked = true;
        part->first_rank = rank;
    }
    *stream = ranked;
}

static void
add_shuffle_tasks(SparkJob *job, const Stream *inputs, int count, const Partitions *partitions)
{
    job->dealing.job = task_job(job->arena, &job->context, &job->fragment);
    for (int input = 0, number = 0; input < count; input++)
        for (int i = 0; i < inputs[input].parts.count; i++)
            *LIST_ADD(job->arena, &job->dealing.tasks) = task_dealing_orders(
                job->arena, number++, input, &inputs[input].parts.items[i], partitions);
    for (int i = 0; job->dealing.tasks.count && i < partitions->count; i++)
        *LIST_ADD(job->arena, &job->work.tasks) = task_orders(job->arena, i, -1, STR(""));
}

/* Starts the fragment with a receiver for each input and then the step, and gives its columns. */
static Status
add_shuffled(SparkJob *job, const PlanStep *plan, int origin, bool by_range, Stream *inputs,
             int count, Schema *output, Error *err)
{
    int64_t size_bytes = 0;
    for (int i = 0; i < count; i++) {
        if (!by_range)
            rank_rows(job->arena, &inputs[i], i);
        add_receiver(job, &inputs[i], false);
        size_bytes += parts_size_bytes(&inputs[i].parts);
    }
    int piece = fragment_add_copy(job->arena, &job->fragment, plan, origin);
    job->fragment.items[piece].is_ranked = !by_range;
    for (int i = 0; i < count; i++)
        fragment_link(job->arena, &job->fragment, piece, i, NULL);
    Partitions partitions = {
        (int)MIN(size_bytes / job->cluster->options->split_bytes + 1, MOST_PARTITIONS), by_range};
    Share *shares = NULL;
    Run *run = fragment_run_new(job->arena, &job->fragment,
                                run_step(job->cluster->run, 0)->settings, NULL, &shares);
    Status st = run_bind(run, err);
    if (st == OK)
        *output =
            schema_unpack(job->arena, schema_pack(job->arena, step_output(run_step(run, piece))));
    if (st == OK && by_range)
        st = shuffle_find_bounds(job->arena, run_step(run, piece), inputs[0].parts, &partitions,
                                 err);
    run_free(run);
    add_shuffle_tasks(job, inputs, count, &partitions);
    return st;
}

/* Starts the fragment with what puts ranked rows back in order, and takes their ranks off. */
static Status
add_reordering(SparkJob *job, Stream *ranked, int *piece, Error *err)
{
    Arena *arena = job->arena;
    Node *options = node_new(arena, NODE_MAP, NULL, 0), *by = node_add(options, "by", NODE_LIST);
    for (int i = 0; i < ranked->schema.count; i++)
        if (field_holds_ranks(&ranked->schema.items[i]))
            node_add_text(by, NULL, ranked->schema.items[i].name);
    void *config = arena_zalloc(arena, step_type_sort.config_size);
    TRY(options_parse(&(OptionReader){arena}, step_type_sort.options, options, config, err));
    PlanStep sort = {"(reorder)", &step_type_sort, config, options};
    TRY(add_shuffled(job, &sort, -1, true, ranked, 1, &(Schema){0}, err));
    *piece = fragment_add_new(arena, &job->fragment, &exchange_unrank, NULL);
    fragment_link(arena, &job->fragment, *piece, *piece - 1, NULL);
    return OK;
}

static Status
run_from_shuffle(SparkJob *job, const IntList *steps, Error *err)
{
    int step = steps->items[0];
    const Remote *remote = &job->cluster->remotes[step];
    const PlanStep *plan = remote->step->plan;
    bool by_range = remote->placement->spread.kind == SPREAD_BY_ORDER;
    Stream *inputs = NEW_ARRAY(job->arena, Stream, plan->inputs.count), output = {0};
    for (int i = 0; i < plan->inputs.count; i++)
        inputs[i] = input_stream(job->cluster, step, i);
    TRY(add_shuffled(job, plan, step, by_range, inputs, plan->inputs.count, &output.schema, err));
    job->pieces[step] = job->fragment.count - 1;
    if (!by_range) {
        add_sender(job, job->pieces[step], NULL, &output.parts);
        TRY(submit(job, err));
        if (remote->placement->spread.takes_first_only) /* count those that were not shuffled */
            remote->step->counters.rows_in = parts_row_count(&inputs[0].parts);
        *job = job_new(job->cluster, arena_printf(job->arena, "%s: back into order", plan->name));
        TRY(add_reordering(job, &output, &job->pieces[step], err));
    }
    add_rest(job, steps);
    return submit(job, err);
}

Status
stages_run_pass(Cluster *cluster, const char *title, const PlanStep *step, Str common,
                const Schema *schema, const Parts *input, Parts *rows, Parts *written, Error *err)
{
    SparkJob job = job_new(cluster, arena_printf(&cluster->arena, "%s: %s", step->name, title));
    int receiver = add_receiver(&job, &(Stream){*schema}, false);
    add_tasks(&job, receiver, input);
    int piece = fragment_add_copy(job.arena, &job.fragment, step, -1);
    job.fragment.items[piece].common = common;
    fragment_link(job.arena, &job.fragment, piece, receiver, NULL);
    keep_parts(&job, piece, written);
    add_sender(&job, piece, NULL, rows);
    return submit(&job, err);
}

static Status
join_file(const Remote *remote, Error *err)
{
    const Spread *spread = &remote->placement->spread;
    for (int i = 0; i < remote->written.count; i++) {
        const Part *part = &remote->written.items[i];
        ByteSource *source = NULL;
        struct stat info;
        TRY(file_entry_open(&(FileEntry){part->path}, &source, err));
        Status st = stat(part->path, &info) == 0 && info.st_size == part->end
                        ? spread->add_part(spread->subject, source, err)
                        : error_set(err, ERR_RUN, "%s is not as its task left it", part->path);
        source_close(source);
        TRY(st);
        unlink(part->path); /* now, so that the disk need not hold it all twice */
    }
    const StepType *type = remote->step->plan->type;
    return type->finish ? type->finish(remote->step, err) : OK;
}

Status
stages_run(Cluster *cluster, int stage, Error *err)
{
    if (stage == ON_DRIVER || cluster->has_run[stage])
        return OK;
    cluster->has_run[stage] = true;
    const IntList *steps = &cluster->layout.stages.items[stage];
    for (int i = 0; i < steps->count; i++) {
        const PlanStep *plan = cluster->remotes[steps->items[i]].step->plan;
        for (int j = 0; j < plan->inputs.count; j++)
            if (plan->inputs.items[j].step >= 0)
                TRY(stages_run(cluster, cluster->layout.places[plan->inputs.items[j].step].stage,
                               err));
    }
    const Remote *first = &cluster->remotes[steps->items[0]];
    SparkJob job = job_new(cluster, first->step->name);
    if (first->placement->spread.kind == SPREAD_SOURCE) {
        TRY(run_from_source(&job, steps, err));
    } else if (first->placement->spread.kind >= SPREAD_BY_KEY) {
        TRY(run_from_shuffle(&job, steps, err));
    } else {
        add_step(&job, steps->items[0]);
        add_rest(&job, steps);
        TRY(submit(&job, err));
    }
    for (int i = 0; i < steps->count; i++) {
        const Remote *remote = &cluster->remotes[steps->items[i]];
        if (remote->placement->spread.kind == SPREAD_FILE)
            TRY(stages_blame(remote->step, join_file(remote, err), err));
    }
    return OK;
}
