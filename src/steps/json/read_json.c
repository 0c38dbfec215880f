/* read_json: rows from JSON Lines, from values that follow one another, or from a large array. */
#include "engine/run.h"
#include "steps/json/documents.h"
#include "steps/json/sample.h"
#include "steps/json/slices.h"
#include "steps/json/unmatched.h"

typedef struct {
    FileFeedConfig files;
    JsonColumnSpecList columns;
    const char *as, *root;
    bool compact, split_arrays, lines, objects_only, stop_on_broken;
    int bad_escapes;
    JsonValueConfig values;
} ReadJsonConfig;

typedef struct {
    FileFeed *feed;
    JsonLayout layout;
    JsonPlan *plan;
    LIST(JsonColumn) columns;
    bool objects_only;
    bool inferred;
    int others_field;
    const Step *consumer; /* whose shredder reads the documents; see documents.h */
    JsonLayout slices;    /* how to cut inside documents, if its root has steps; see slices.h */
    PathUse *uses;
    atomic_int blocks_open;
    atomic_bool all_claimed, has_ended;
} ReadJsonState;

typedef struct {
    JsonLines lines;
    bool is_sliced;
} JsonHeader;

/* A longer record is compacted where it stands, if nothing else points into it. */
enum { COPIED_RECORD_BYTES = 1 << 20 };

/* One block on one worker. */
typedef struct {
    JsonRecords records;
    Task *task;
    FileBlock block;
    JsonWorker *worker;
    ArenaMark mark;
    JsonSlice slice; /* the block's first document, if it was begun in an earlier block */
    bool is_read;    /* to its end, so that no line or column is still to be counted in its text */
} Parse;

extern const StepType step_type_expand_json, step_type_flatten;

static const Option read_json_options[] = {
    {OPTION_GROUP(ReadJsonConfig, files, file_feed_options)},
    {OPTION(ReadJsonConfig, columns, OPT_STRUCT), .list = true, .members = json_column_options,
     .size = sizeof(JsonColumnSpec),
     .help = "The values to read. Default: each top-level key of the first records."},
    {OPTION(ReadJsonConfig, as, OPT_TEXT), .help = "Gives each record whole, in this json column."},
    {OPTION(ReadJsonConfig, compact, OPT_BOOL), .fallback = "true",
     .help = "Whether that column leaves out the space between tokens."},
    {OPTION(ReadJsonConfig, root, OPT_TEXT), .fallback = "$",
     .help = "Where in each document the record, or the array of records, is."},
    {OPTION(ReadJsonConfig, split_arrays, OPT_BOOL), .fallback = "true",
     .help = "Whether an array there gives a record for each element."},
    {OPTION(ReadJsonConfig, lines, OPT_BOOL),
     .help = "Says that the files are JSON Lines, where no name or first line shows it."},
    {OPTION(ReadJsonConfig, objects_only, OPT_BOOL),
     .help = "Makes a record that is not an object a bad row."},
    {OPTION(ReadJsonConfig, stop_on_broken, OPT_BOOL),
     .help = "Stops at broken JSON even when other bad rows are set aside."},
    {OPTION(ReadJsonConfig, bad_escapes, OPT_CHOICE), CHOICES("refuse", "drop", "unescape"),
     .help = "What an unknown escape such as \\q becomes: an error, nothing, or its letter."},
    {OPTION_GROUP(ReadJsonConfig, values, json_value_options)},
    {0},
};

static Status
json_begin(const Step *step, Arena *arena, const FileHead *head, size_t *used_bytes,
           const void **header, Error *err)
{
    const ReadJsonState *state = step->state;
    JsonLines lines = json_sniff_lines(&state->layout, head->text, head->whole);
    *used_bytes = lines == JSON_LINES_UNKNOWN ? FILE_NEEDS_MORE : 0;
    JsonHeader *found = NEW(arena, JsonHeader);
    *found = (JsonHeader){lines, state->slices.root.steps.count && lines == JSON_LINES_NO &&
                                     str_starts_with(str_trim(head->text), STR("{"))};
    *header = found;
    return OK;
}

static size_t
json_cut(const Step *step, const void *header, void *splitter, Str text, size_t seen_bytes)
{
    const ReadJsonState *state = step->state;
    bool is_sliced = ((const JsonHeader *)header)->is_sliced;
    return json_split(is_sliced ? &state->slices : &state->layout, splitter, text);
}

static Status
find_records(Parse *parse, Error *err)
{
    const ReadJsonState *state = parse->task->step->state;
    for (int i = 0; i < parse->block.count; i++) {
        FileChunk chunk = parse->block.items[i];
        if (!chunk.text.len && chunk.first)
            continue;
        const JsonHeader *header = chunk.header;
        JsonCut cut = ((const JsonSplitter *)chunk.state)->cut;
        if (header->is_sliced &&
            json_slice_mend(parse->task->arena, &state->slices.root, &chunk, &cut, &parse->slice))
            parse->records.flush = NULL; /* it would free the mended text */
        TRY(json_records_add(&parse->records, chunk, cut, header->lines == JSON_LINES_YES, err));
    }
    return OK;
}

/* A key that the sample lacked has no column, and must not vanish. */
static void
check_for_new_keys(Task *task, const JsonRecords *records)
{
    const ReadJsonState *state = task->step->state;
    const JsonTable *table = json_shredder_table(records->shredder, 0);
    for (size_t row = 0; row < table->count; row++) {
        JsonCell other = json_table_row(table, row)->cells[state->others_field];
        if (!other.len)
            continue;
        JsonWalk walk = json_walk(records->texts.items[row]);
        while (json_next(&walk) && walk.value.ptr != other.ptr)
            ;
        row_errors_add(&task->errors, row, NULL,
                       "the key %s is not in the first records, which gave the columns; declare "
                       "them under `columns`, or read whole records with `as: doc`",
                       SHOW(walk.key));
    }
}

static const Column *
whole_records(const Parse *parse)
{
    Task *task = parse->task;
    const JsonRecords *records = &parse->records;
    const ReadJsonConfig *config = task->step->config;
    const ReadJsonState *state = task->step->state;
    size_t rows = (size_t)records->texts.count;
    Column *column = column_new(task->arena, TYPE_OF(TYPE_JSON), rows);
    memcpy(column->texts, records->texts.items, rows * sizeof(Str));
    if (state->consumer && !((const JsonInput *)state->consumer->state)->keep)
        return column; /* only the consumer's shredder sees them */
    for (int i = 0; i < task->errors.list.count; i++)
        column->texts[task->errors.list.items[i].row] = (Str){0};
    bool is_ours = parse->is_read && !state->consumer && !state->columns.count && !state->inferred;
    for (size_t row = 0; config->compact && row < rows; row++) {
        Str text = column->texts[row];
        column->texts[row] = is_ours && text.len > COPIED_RECORD_BYTES
                                 ? json_compact_in_place((char *)text.ptr, text.len)
                                 : json_compact(task->arena, text);
    }
    return column;
}

static Status
emit_records(Parse *parse, Error *err)
{
    Task *task = parse->task;
    const JsonRecords *records = &parse->records;
    JsonWorker *worker = parse->worker;
    const ReadJsonConfig *config = task->step->config;
    const ReadJsonState *state = task->step->state;
    if (parse->slice.array && !(task->errors.list.count && !task->errors.list.items[0].row)) {
        TRY(json_slice_resume(&parse->slice, state->consumer->state, records->shredder, err));
        task->step->counters.rows_read--;
    }
    Batch *raw = batch_new(task->arena, (size_t)records->texts.count, 1);
    Column *columns = NEW_ARRAY(task->arena, Column, 2);
    columns[0] = (Column){TYPE_OF(TYPE_TEXT), .texts = records->texts.items};
    columns[1] = (Column){TYPE_OF(TYPE_INT), .ints = records->origins.items};
    batch_set(raw, 0, &columns[0]);
    raw->origin.column = &columns[1];

    Batch *out = batch_derive(raw, step_output(task->step)->count);
    int slot = 0;
    if (config->as) {
        worker->shredded = whole_records(parse);
        worker->block = task->block;
        batch_set(out, slot++, worker->shredded);
    }
    if (state->inferred)
        check_for_new_keys(task, records);
    for (int i = 0; i < state->columns.count; i++) {
        const Column *values = json_column_read(&state->columns.items[i], task->arena,
                                                records->shredder, &task->errors);
        path_use_add_column(&state->uses[i], values, raw->rows, &task->errors);
        batch_set(out, slot++, values);
    }
    file_feed_fill_columns(state->feed, parse->block, out);
    task->step->counters.rows_read += records->texts.count;
    return task_emit_valid(task, raw, out, err);
}

static Status
flush_records(JsonRecords *records, Error *err)
{
    Parse *parse = (Parse *)records;
    Status status = emit_records(parse, err);
    records->texts.count = records->origins.count = 0;
    TRY(status);
    TRY(task_flush(parse->task, parse->mark, err));
    json_shredder_reset(records->shredder);
    return OK;
}

static Status
json_parse(Task *task, FileBlock block, Error *err)
{
    const ReadJsonConfig *config = task->step->config;
    const ReadJsonState *state = task->step->state;
    const Step *consumer = state->consumer;
    JsonWorker *worker = consumer ? step_local(consumer, task->worker_index) : task->local;
    const JsonPlan *plan = consumer ? ((const JsonInput *)consumer->state)->plan : state->plan;
    Parse parse = {.records = {&state->layout, json_worker_start(worker, plan), &task->errors,
                               state->objects_only, config->stop_on_broken, flush_records},
                   task,
                   block,
                   worker,
                   arena_mark(task->arena)};
    Status status = find_records(&parse, err);
    parse.is_read = true;
    /* A bad row before the broken text is the one to report, as it would be in a smaller block. */
    if (parse.records.texts.count)
        TRY(emit_records(&parse, err));
    return status;
}

static const FileFormat json_format = {
    .begin = json_begin,
    .split = json_cut,
    .state_size = sizeof(JsonSplitter),
    .parse = json_parse,
    .long_record_hint = "if the records are in an array inside it, name that with `root`",
};

static bool
named_as_lines(const TextList *paths)
{
    bool all = paths->count > 0;
    for (int i = 0; i < paths->count; i++) {
        Str name = compression_strip_ending(paths->items[i]);
        all &= str_ends_with(name, STR(".jsonl")) || str_ends_with(name, STR(".ndjson"));
    }
    return all;
}

static Status
bind_layout(Step *step, JsonLayout *layout, Error *err)
{
    const ReadJsonConfig *config = step->config;
    layout->split_arrays = config->split_arrays;
    layout->bad_escapes = config->bad_escapes;
    layout->lines = config->lines || named_as_lines(&config->files.path);
    JsonPath *root = &layout->root;
    TRY(json_path_parse(step->arena, config->root, root, err));
    int definite = json_path_definite_steps(root);
    if (definite == root->steps.count - 1 && config->split_arrays) {
        JsonStepKind last = root->steps.items[definite].kind;
        root->steps.count -= last == PATH_ELEMENTS || last == PATH_WILDCARD;
    }
    bool plain = definite == root->steps.count && definite <= JSON_ROOT_MAX_STEPS;
    for (int i = 0; i < definite; i++)
        plain &= root->steps.items[i].index >= 0;
    if (plain)
        return OK;
    return error_set(err, ERR_USAGE,
                     "`root` takes up to %d names and indexes from 0; for other paths, read with "
                     "`as: doc` and use flatten",
                     JSON_ROOT_MAX_STEPS);
}

static Status
bind_declared(Step *step, Error *err)
{
    const ReadJsonConfig *config = step->config;
    ReadJsonState *state = step->state;
    bool all_by_key = config->columns.count && !config->as;
    for (int i = 0; i < config->columns.count; i++) {
        const JsonColumnSpec *spec = &config->columns.items[i];
        JsonPath path;
        TRY(json_spec_path(step, spec, &path, err));
        all_by_key &= path.steps.count && path.steps.items[0].kind == PATH_KEY;
        TRY(json_add_output(step, json_spec_field(spec, &config->values), err));
        TRY(json_spec_bind(step, spec, &config->values, state->plan, 0, &path,
                           LIST_ADD(step->arena, &state->columns), err));
    }
    /* Any other record would become a row of NULLs, and be lost. */
    state->objects_only = config->objects_only || all_by_key;
    return OK;
}

static Status
bind_inferred(Step *step, Error *err)
{
    const ReadJsonConfig *config = step->config;
    ReadJsonState *state = step->state;
    SampledColumns sampled = {0};
    TRY(json_sample_columns(step, state->feed, &state->layout, &sampled, err));
    for (int i = 0; i < sampled.count; i++) {
        const SampledColumn *found = &sampled.items[i];
        const char *name = schema_free_name(step->arena, step_output(step),
                                            *found->key.ptr ? found->key.ptr : "column");
        schema_add(step->arena, step_output(step), name, found->type);
        JsonColumn *column = LIST_ADD(step->arena, &state->columns);
        *column = (JsonColumn){name, found->type, config->values.rules, found->kind};
        JsonPath path = json_path_of_key(step->arena, found->key.ptr, found->key.len);
        TRY(json_column_bind(column, step->arena, state->plan, 0, &path, &(Format){0}, err));
    }
    state->others_field = json_plan_add_others(state->plan);
    state->inferred = state->objects_only = true;
    return OK;
}

static Status
read_json_bind(Step *step, Error *err)
{
    const ReadJsonConfig *config = step->config;
    ReadJsonState *state = step->state;
    if (bind_layout(step, &state->layout, err) != OK)
        return step_blame(step, config->root, ERR_USAGE, err);
    TRY(file_feed_bind(step, &config->files, &json_format, &state->feed, err));
    state->plan = json_plan_new(step->arena);
    if (config->as)
        schema_add(step->arena, step_output(step), config->as, TYPE_OF(TYPE_JSON));
    TRY(config->as || config->columns.count ? bind_declared(step, err) : bind_inferred(step, err));
    state->uses = NEW_ARRAY(step->arena, PathUse, state->columns.count);
    for (int i = 0; i < config->columns.count; i++)
        state->uses[i].name = state->columns.items[i].name;
    return file_feed_add_columns(state->feed, err);
}

/* The step that reads this one's rows, if there is just one. */
static const Step *
only_reader(const Step *step)
{
    const Step *reader = NULL;
    int readers = 0;
    for (int i = 0; i < run_step_count(step->run); i++) {
        const Step *other = run_step(step->run, i);
        for (int j = 0; j < other->plan->inputs.count; j++) {
            const PlanInput *input = &other->plan->inputs.items[j];
            if (input->step >= 0 && !input->port && run_step(step->run, input->step) == step) {
                reader = other;
                readers++;
            }
        }
    }
    return readers == 1 ? reader : NULL;
}

static Status
read_json_open(Step *step, Error *err)
{
    const ReadJsonConfig *config = step->config;
    const Step *reader = config->as && !config->columns.count ? only_reader(step) : NULL;
    const StepType *type = reader ? reader->plan->type : NULL;
    if (type != &step_type_expand_json && type != &step_type_flatten)
        return OK;
    const JsonInput *input = reader->state;
    if (!input || !input->plan || input->column != 0)
        return OK;
    ReadJsonState *state = step->state;
    state->consumer = reader;
    /* A document is set aside as a whole, and has one line. A cluster's cuts are made earlier. */
    if (input->only_array && input->only_array->steps.count <= JSON_ROOT_MAX_STEPS &&
        !state->layout.root.steps.count && !step_tolerates_errors(step) &&
        !step_tolerates_errors(reader) && !config->files.line_column && !step->share)
        state->slices = (JsonLayout){*input->only_array, true, .least_bytes = JSON_SLICE_BYTES};
    return OK;
}

/* A source has no call after its last block, so whichever worker comes last does this. */
static void
note_if_ended(Step *step)
{
    ReadJsonState *state = step->state;
    if (state->all_claimed && !state->blocks_open && !atomic_exchange(&state->has_ended, true))
        path_uses_note(step, "column", state->uses, state->columns.count);
}

static Status
read_json_claim(Task *task, bool *claimed, Error *err)
{
    ReadJsonState *state = task->step->state;
    TRY(file_feed_claim(state->feed, task, claimed, err));
    state->blocks_open += *claimed;
    state->all_claimed = !*claimed;
    note_if_ended(task->step);
    return OK;
}

static Status
read_json_produce(Task *task, Error *err)
{
    ReadJsonState *state = task->step->state;
    TRY(file_feed_produce(state->feed, task, err));
    state->blocks_open--;
    note_if_ended(task->step);
    return OK;
}

const StepType step_type_read_json = {
    .name = "read_json",
    .help = "Reads JSON Lines, documents, or the elements of an array of any size.",
    .extensions = "json jsonl ndjson",
    .options = read_json_options,
    .config_size = sizeof(ReadJsonConfig),
    .state_size = sizeof(ReadJsonState),
    .local_size = sizeof(JsonWorker),
    .input = INPUT_NONE,
    .bind = read_json_bind,
    .open = read_json_open,
    .claim = read_json_claim,
    .produce = read_json_produce,
    .close_local = json_worker_close,
    .spread = file_feed_spread,
};
