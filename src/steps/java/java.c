/* java: a class written for Kettle's API, run in a child JVM. The class pulls its rows in any order
 * it likes, so each input goes whole to a temporary file first, and the output comes from another.
 */
#include "base/file.h"
#include "data/java_value.h"
#include "engine/step.h"
#include "steps/common/column_spec.h"
#include "steps/common/time_limit.h"
#include "steps/java/formulas.h"
#include "steps/java/jvm.h"
#include "steps/java/wire.h"

#include <unistd.h>

typedef struct {
    const char *tag;
    int of;
} JavaInput;

typedef struct {
    const char *code, *condition;
    JavaFormulas formulas;
    LIST(ColumnSpec) columns;
    bool clear;
    PairList classes, parameters;
    LIST(JavaInput) inputs;
    TextList targets;
    int64_t time_limit;
} JavaConfig;

/* The ports are main, errors, faults and then the targets. The JVM ends with a block for one of the
 * negative ones. */
enum { BLOCK_FAILED = -2, BLOCK_END = -1 };
/* A file for each input follows these. */
enum { FILE_SOURCE, FILE_SETUP, FILE_OUTPUT, FILE_INPUTS };

typedef struct {
    Schema schema;      /* in Java's types */
    const Cast **casts; /* to those, or NULL where a column has one */
} Feed;

typedef struct {
    int32_t port;
    uint32_t rows, size_bytes;
} BlockHead;

typedef struct {
    Feed *feeds;
    IntList files;
    off_t read_bytes;
} JavaState;

typedef struct {
    Buf out;
    BlockHead head;
    off_t offset;
} JavaLocal;

static const Option named_text_options[] = {
    {OPTION(Pair, name, OPT_TEXT), .required = true, .help = "Its name."},
    {OPTION(Pair, value, OPT_TEXT), .help = "Its text."},
    {0},
};

static const Option input_options[] = {
    {OPTION(JavaInput, tag, OPT_TEXT), .required = true, .help = "Its name in findInfoRowSet."},
    {OPTION(JavaInput, of, OPT_STREAM), .required = true, .help = "The step that gives the rows."},
    {0},
};

static const Option formula_options[] = {
    {OPTION(JavaFormula, expr, OPT_TEXT), .required = true,
     .help = "A Java expression, in which columns are variables."},
    {OPTION(JavaFormula, replaces, OPT_TEXT),
     .help = "The column that takes its value; by default, the next of `columns`."},
    {0},
};

static const Option java_options[] = {
    {OPTION(JavaConfig, code, OPT_TEXT),
     .help = "Imports and the body of a class with a processRow method."},
    {OPTION(JavaConfig, formulas, OPT_STRUCT), .list = true, .members = formula_options,
     .size = sizeof(JavaFormula), .help = "Values to compute for each row, in place of `code`."},
    {OPTION(JavaConfig, condition, OPT_TEXT),
     .help = "A Java expression, in place of `code`. Rows that fail it go to the port `else`."},
    {OPTION(JavaConfig, columns, OPT_STRUCT), .list = true, .members = column_spec_options,
     .size = sizeof(ColumnSpec), .help = "The columns that it adds."},
    {OPTION(JavaConfig, clear, OPT_BOOL), .help = "Leaves the input's columns out of the output."},
    {OPTION(JavaConfig, classes, OPT_STRUCT), .list = true, .members = named_text_options,
     .size = sizeof(Pair), .help = "The bodies of more classes."},
    {OPTION(JavaConfig, parameters, OPT_STRUCT), .list = true, .members = named_text_options,
     .size = sizeof(Pair), .help = "Values for getParameter."},
    {OPTION(JavaConfig, inputs, OPT_STRUCT), .list = true, .members = input_options,
     .size = sizeof(JavaInput), .help = "Side inputs."},
    {OPTION(JavaConfig, targets, OPT_TEXT), .list = true,
     .help = "Names for findTargetRowSet. Each is a port; so is `faults`, for putError."},
    {OPTION_TIME_LIMIT(JavaConfig)},
    {0},
};

static Status
feed_init(Feed *feed, Arena *arena, const Schema *schema, Error *err)
{
    feed->casts = NEW_ARRAY(arena, const Cast *, schema->count);
    for (int i = 0; i < schema->count; i++) {
        const Field *field = &schema->items[i];
        JavaType type = java_type_of(field);
        bool fits = field->type.kind == java_type_stored(type).kind;
        *LIST_ADD(arena, &feed->schema) = fits ? *field : java_field_retyped(arena, field, type);
        if (!fits)
            TRY(java_cast_new(arena, field, type, &feed->casts[i], err));
    }
    return OK;
}

static void
declare_ports(Step *step, const Schema *input)
{
    const JavaConfig *config = step->config;
    Schema *output = step_output(step), faults = {0};
    for (int i = 0; i < input->count; i++) {
        *LIST_ADD(step->arena, &faults) = input->items[i];
        if (!config->clear)
            *LIST_ADD(step->arena, output) = input->items[i];
    }
    for (int i = 0; i < config->columns.count; i++) {
        Field field = column_spec_field(&config->columns.items[i]);
        field.name = schema_free_name(step->arena, output, field.name);
        field.type = java_type_stored(java_type_of(&field));
        *LIST_ADD(step->arena, output) = field;
    }
    schema_add(step->arena, &faults, "fault_count", TYPE_OF(TYPE_INT));
    schema_add(step->arena, &faults, "fault_message", TYPE_OF(TYPE_TEXT));
    schema_add(step->arena, &faults, "fault_column", TYPE_OF(TYPE_TEXT));
    schema_add(step->arena, &faults, "fault_code", TYPE_OF(TYPE_TEXT));
    step_add_port(step, "faults", &faults);
    for (int i = 0; i < config->targets.count; i++)
        step_add_port(step, config->targets.items[i], output);
    if (config->condition)
        step_add_port(step, "else", output);
}

static Status
java_bind(Step *step, Error *err)
{
    const JavaConfig *config = step->config;
    JavaState *state = step->state;
    state->feeds = NEW_ARRAY(step->arena, Feed, step->inputs.count);
    for (int i = 0; i < step->inputs.count; i++)
        TRY(feed_init(&state->feeds[i], step->arena, step->inputs.items[i], err));
    declare_ports(step, &state->feeds[0].schema);
    step->commit_point = "runs Java code in a JVM";

    Str source = {0};
    const char *code = config->code;
    if (!code == !(config->formulas.count || config->condition) || (!code && config->clear))
        return error_set(err, ERR_USAGE,
                         "give either `code`, or `formulas` or a `condition` without `clear`");
    if (!code)
        TRY(formulas_class(step, &config->formulas, config->condition, state->feeds[0].schema.count,
                           &code, err));
    TRY(jvm_source(step->arena, code, &config->classes, &source, err));
    for (int i = 0, fd = -1; i < FILE_INPUTS + step->inputs.count; i++) {
        TRY(file_open_temp(&fd, err));
        *LIST_ADD(step->arena, &state->files) = fd;
    }
    TRY(file_write(state->files.items[FILE_SOURCE], "a temporary file", source, err));
    Status st =
        jvm_run(step->arena, step->settings->budget, state->files.items[FILE_SOURCE], NULL, 0, err);
    return st == ERR_USAGE && config->code ? step_blame(step, config->code, st, err) : st;
}

static Status
java_push(Task *task, Batch *batch, Error *err)
{
    const JavaState *state = task->step->state;
    const Feed *feed = &state->feeds[task->input];
    Buf *out = &((JavaLocal *)task->local)->out;
    const Column **columns = NEW_ARRAY(task->arena, const Column *, batch->count);
    for (int i = 0; i < batch->count; i++) {
        columns[i] = batch_column(batch, i);
        if (feed->casts[i])
            columns[i] = cast_apply(feed->casts[i], task->arena, columns[i], batch->rows,
                                    feed->schema.items[i].name, &task->errors);
    }
    if (task->errors.list.count)
        return error_set(err, ERR_RUN, "column %s: %s", task->errors.list.items[0].column,
                         task->errors.list.items[0].message);
    out->len = 0;
    wire_add_rows(out, columns, batch->count, batch->rows);
    TRY(task_wait_turn(task, err));
    return file_write(state->files.items[FILE_INPUTS + task->input], "a temporary file",
                      buf_str(out), err);
}

static void
add_pairs(Buf *setup, const PairList *pairs)
{
    wire_add_count(setup, (size_t)pairs->count);
    for (int i = 0; i < pairs->count; i++) {
        wire_add_text(setup, pairs->items[i].name);
        wire_add_text(setup, pairs->items[i].value);
    }
}

/* In the order in which TransformClassBase.launch reads it. */
static void
describe_setup(Step *step, Buf *setup)
{
    const JavaConfig *config = step->config;
    const JavaState *state = step->state;
    PairList variables = {0};
    for (const Scope *scope = step->scope; scope; scope = scope->outer)
        for (int i = 0; i < scope->variables.count; i++) {
            const char *name = scope->variables.items[i].name;
            *LIST_ADD(step->arena, &variables) = (Pair){name, scope_get(step->scope, name)};
        }
    wire_add_text(setup, step->name);
    wire_add_count(setup, config->clear);
    wire_add_count(setup, (size_t)config->time_limit);
    add_pairs(setup, &variables);
    add_pairs(setup, &config->parameters);
    for (int i = 0; i < step->inputs.count; i++) {
        wire_add_text(setup, i ? config->inputs.items[i - 1].tag : NULL);
        wire_add_schema(setup, step->arena, &state->feeds[i].schema);
    }
    wire_add_count(setup, (size_t)step->ports.count);
    for (int i = 0; i < step->ports.count; i++) {
        wire_add_text(setup, step->ports.items[i]->name);
        wire_add_count(setup, step_port_is_used(step, i));
        wire_add_schema(setup, step->arena,
                        i == PORT_ERRORS ? &(Schema){0} : &step->ports.items[i]->schema);
    }
}

static Status
java_finish(Step *step, Error *err)
{
    const IntList *files = &((JavaState *)step->state)->files;
    Buf setup = {0};
    describe_setup(step, &setup);
    Status st = file_write(files->items[FILE_SETUP], "a temporary file", buf_str(&setup), err);
    buf_free(&setup);
    TRY(st);
    return jvm_run(step->arena, step->settings->budget, files->items[FILE_SOURCE],
                   files->items + FILE_SETUP, files->count - FILE_SETUP, err);
}

static Status
java_claim(Task *task, bool *claimed, Error *err)
{
    JavaState *state = task->step->state;
    JavaLocal *local = task->local;
    BlockHead *head = &local->head;
    if (file_read_at(state->files.items[FILE_OUTPUT], "", head, sizeof *head, state->read_bytes,
                     err) != OK ||
        head->port < BLOCK_FAILED || head->port >= task->step->ports.count)
        return error_set(err, ERR_RUN, "Java ended before the code had finished");
    *claimed = head->port != BLOCK_END;
    local->offset = state->read_bytes + (off_t)sizeof *head;
    if (*claimed)
        state->read_bytes = local->offset + head->size_bytes;
    return OK;
}

static Status
java_produce(Task *task, Error *err)
{
    const JavaState *state = task->step->state;
    const JavaLocal *local = task->local;
    const BlockHead *head = &local->head;
    char *data = RAW_ARRAY(task->arena, char, head->size_bytes);
    Str bytes = {data, head->size_bytes};
    TRY(file_read_at(state->files.items[FILE_OUTPUT], "a temporary file", data, bytes.len,
                     local->offset, err));
    if (head->port == BLOCK_FAILED)
        return error_set(err, ERR_RUN, "%.*s", STR_ARG(bytes));
    Batch *batch = wire_read_rows(task->arena, &task->step->ports.items[head->port]->schema, bytes,
                                  head->rows);
    if (!batch)
        return error_set(err, ERR_RUN, "Java gave damaged rows");
    task_emit(task, head->port, batch);
    return OK;
}

static void
java_close_local(void *local)
{
    buf_free(&((JavaLocal *)local)->out);
}

static void
java_close(Step *step)
{
    const IntList *files = &((JavaState *)step->state)->files;
    for (int i = 0; i < files->count; i++)
        close(files->items[i]);
}

const StepType step_type_java = {
    .name = "java",
    .help = "Runs a class written for Kettle's User Defined Java Class step. It needs a JDK.",
    .options = java_options,
    .config_size = sizeof(JavaConfig),
    .state_size = sizeof(JavaState),
    .local_size = sizeof(JavaLocal),
    .ordered = true,
    .bind = java_bind,
    .push = java_push,
    .finish = java_finish,
    .claim = java_claim,
    .produce = java_produce,
    .close_local = java_close_local,
    .close = java_close,
};
