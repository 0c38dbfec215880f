/* to_insert: each row as the text of an INSERT statement. */
#include "steps/common/spelling.h"

typedef struct {
    const char *table, *schema, *as, *date_format;
    SpeltConfig spelt;
    bool mysql;
} InsertConfig;

typedef struct {
    SpeltList values;
    Str opening;
} InsertText;

static const Option to_insert_options[] = {
    {OPTION(InsertConfig, table, OPT_TEXT), .required = true, .help = "The table to name."},
    {OPTION(InsertConfig, schema, OPT_TEXT), .help = "Its schema."},
    {OPTION(InsertConfig, as, OPT_TEXT), .fallback = "statement", .help = "The column to add."},
    {OPTION(InsertConfig, mysql, OPT_BOOL), .help = "Quotes names and text as MySQL does."},
    {OPTION(InsertConfig, date_format, OPT_TEXT),
     .help = "How dates and times are spelt, unless `columns` is given."},
    {OPTION_GROUP(InsertConfig, spelt, spelt_options)},
    {0},
};

/* Plain names stay bare, so that the database folds their case as usual. */
static void
add_name(Buf *out, const char *name, bool mysql)
{
    static const char reserved[] =
        "all and as asc between by case check column create default delete desc distinct end from "
        "group having in index insert into is join key like limit not null on or order primary "
        "references select set table then to union unique update user values when where with";
    bool is_plain = *name && !char_is_digit(*name) && !text_is_among_nocase(name, reserved);
    for (const char *at = name; *at; at++)
        is_plain &= char_is_alnum(*at) || *at == '_';

    if (is_plain)
        buf_add_text(out, name);
    else
        buf_add_quoted(out, str_of(name), mysql ? '`' : '"');
}

static Status
to_insert_bind(Step *step, Error *err)
{
    const InsertConfig *config = step->config;
    InsertText *state = step->state;
    Schema *output = step_pass_through(step);
    SpeltConfig spelt = config->spelt;
    for (int i = 0; config->date_format && !config->spelt.columns.count && i < output->count; i++) {
        SpeltSpec *spec = LIST_ADD(step->arena, &spelt.columns);
        *spec = (SpeltSpec){.name = output->items[i].name};
        if (type_is_temporal(output->items[i].type))
            spec->format.mask = config->date_format;
    }
    TRY(spelt_bind(step, &spelt, &state->values, err));
    step_add_column(step, config->as, TYPE_OF(TYPE_TEXT));
    Buf text = {0};
    buf_add_text(&text, "INSERT INTO ");
    if (config->schema && *config->schema) {
        add_name(&text, config->schema, config->mysql);
        buf_add_char(&text, '.');
    }
    add_name(&text, config->table, config->mysql);
    for (int i = 0; i < state->values.count; i++) {
        buf_add_text(&text, i ? ", " : "(");
        add_name(&text, state->values.items[i].spec.as, config->mysql);
    }
    buf_add_text(&text, ") VALUES (");
    state->opening = str_of(buf_finish(&text, step->arena));
    return OK;
}

/* A number whose format has other marks is quoted like text, so it stays one value. */
static void
add_value(Buf *out, Str text, bool is_number, bool mysql)
{
    for (size_t i = 0; is_number && i < text.len; i++)
        is_number = char_is_digit(text.ptr[i]) || text.ptr[i] == '.' || (!i && text.ptr[i] == '-');
    if (is_number) {
        buf_add_str(out, text);
        return;
    }
    buf_add_char(out, '\'');
    size_t start = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c != '\'' && !(mysql && (c == '\\' || c == '\n' || c == '\r')))
            continue;
        buf_add_str(out, str_slice(text, start, i));
        buf_add_char(out, mysql ? '\\' : '\'');
        buf_add_char(out, (char)(c == '\n' ? 'n' : c == '\r' ? 'r' : c));
        start = i + 1;
    }
    buf_add_str(out, str_slice(text, start, text.len));
    buf_add_char(out, '\'');
}

static Status
to_insert_push(Task *task, Batch *batch, Error *err)
{
    const InsertConfig *config = task->step->config;
    const InsertText *state = task->step->state;
    const Column **texts = spelt_columns(task, &state->values, batch);
    Column *statements = column_new(task->arena, TYPE_OF(TYPE_TEXT), batch->rows);
    Buf text = {0};
    for (size_t row = 0; row < batch->rows; row++) {
        text.len = 0;
        buf_add_str(&text, state->opening);
        for (int i = 0; i < state->values.count; i++) {
            Str value = texts[i]->texts[row];
            if (i)
                buf_add_char(&text, ',');
            if (column_is_null(texts[i], row) || (!value.len && config->spelt.java_formats))
                buf_add_str(&text, STR("null"));
            else
                add_value(&text, value, type_is_number(state->values.items[i].type), config->mysql);
        }
        buf_add_str(&text, STR(");"));
        statements->texts[row] = arena_str(task->arena, buf_str(&text));
    }
    buf_free(&text);
    Batch *out = batch_extend(batch, 1);
    batch_set(out, batch->count, statements);
    return task_emit_valid(task, batch, out, err);
}

const StepType step_type_to_insert = {
    .name = "to_insert",
    .help = "Adds to each row the text of an INSERT statement for it.",
    .options = to_insert_options,
    .config_size = sizeof(InsertConfig),
    .state_size = sizeof(InsertText),
    .bind = to_insert_bind,
    .push = to_insert_push,
};
