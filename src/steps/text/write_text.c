/* write_text: lines of delimited or fixed-width fields, in one file or several. One file is spelt
 * in parallel. Several are written during the turn, a run of rows at a time. */
#include "base/key_table.h"
#include "base/process.h"
#include "io/csv_write.h"
#include "steps/common/cell.h"
#include "steps/common/file_sink.h"

enum { QUOTE_WHEN_NEEDED, QUOTE_ALL_TEXT, QUOTE_NEVER };

typedef struct {
    FileSinkConfig file;
    CellSpecs columns;
    const char *delimiter, *quote, *last_line, *path_column;
    int quoting, newline;
    int64_t rows_per_file;
    bool header, footer, dump;
} WriteTextConfig;

#define TEXT_OPTION(member, kind) OPTION(WriteTextConfig, member, kind)

static const Option write_text_options[] = {
    {OPTION_GROUP(WriteTextConfig, file, file_sink_options)},
    {TEXT_OPTION(columns, OPT_STRUCT), .list = true, .members = cell_options,
     .size = sizeof(CellSpec), .help = "The columns to write, and how. Default: all, as they are."},
    {TEXT_OPTION(delimiter, OPT_TEXT), .help = "What separates fields. Default: nothing."},
    {TEXT_OPTION(quote, OPT_TEXT), .help = "The character around quoted text. Default: none."},
    {TEXT_OPTION(quoting, OPT_CHOICE), CHOICES("minimal", "all", "none"),
     .help = "Which values of text columns get quotes. Other columns never do."},
    {TEXT_OPTION(newline, OPT_CHOICE), CHOICES("lf", "crlf", "cr", "none"),
     .help = "What ends a row."},
    {TEXT_OPTION(header, OPT_BOOL), .help = "Puts the columns' names before a file's first row."},
    {TEXT_OPTION(footer, OPT_BOOL), .help = "Puts them after its last row."},
    {TEXT_OPTION(last_line, OPT_TEXT), .help = "Ends the last file with this text."},
    {TEXT_OPTION(dump, OPT_BOOL), .help = "Ignores formats and lengths, and spells as Java does."},
    {TEXT_OPTION(rows_per_file, OPT_INT), .max = INT64_MAX,
     .help = "Starts a new file after so many rows. Its number, from 0, replaces {} in the path."},
    {TEXT_OPTION(path_column, OPT_COLUMN),
     .help = "Sends each row to the file whose path has this column's value in place of {}."},
    {0},
};

typedef struct {
    FileSink *sink;
    Cells cells;
    CsvStyle style;
    Str names; /* as a line */
    int64_t rows;

    /* For several files. */
    const char *gap; /* the {} in the path */
    Cell path_cell;
    Arena arena;
    KeyTable parts;
    LIST(FileSink *) files; /* by the id of their part; NULL once finished */
    FileSink *latest;
} WriteText;

static Status
bind_style(Step *step, Error *err)
{
    static const char *const newlines[] = {"\n", "\r\n", "\r", ""};
    const WriteTextConfig *config = step->config;
    WriteText *state = step->state;
    Str quote = str_of(config->quote);
    bool quotes = quote.len && config->quoting != QUOTE_NEVER;
    if (quotes && quote.len > 1)
        return step_blame(
            step, config->quote,
            error_set(err, ERR_USAGE, "`quote` must be one ASCII character, not '%s'", SHOW(quote)),
            err);
    bool *bare = NEW_ARRAY(step->arena, bool, state->cells.count);
    for (int i = 0; i < state->cells.count; i++)
        bare[i] = !quotes || state->cells.items[i].type != JAVA_STRING;
    state->style = (CsvStyle){.delimiter = str_of(config->delimiter ? config->delimiter : ""),
                              .newline = str_of(newlines[config->newline]),
                              .quote = (char)(quotes ? *quote.ptr : 0),
                              .quoting = config->quoting ? QUOTING_ALL : QUOTING_MINIMAL,
                              .bare = bare};
    return OK;
}

static void
spell_names(Step *step)
{
    const WriteTextConfig *config = step->config;
    WriteText *state = step->state;
    Buf line = {0};
    for (int i = 0; i < state->cells.count; i++) {
        const Cell *cell = &state->cells.items[i];
        const char *name = config->columns.count ? config->columns.items[i].name : cell->field.name;
        char quote = state->style.quote;
        bool is_special = strpbrk(name, (char[]){'\n', '\r', quote, 0}) ||
                          (state->style.delimiter.len && strstr(name, config->delimiter));
        buf_add_str(&line, i ? state->style.delimiter : STR(""));
        if (quote && (is_special || (config->quoting && cell->type == JAVA_STRING)))
            buf_add_quoted(&line, str_of(name), quote);
        else
            buf_add_text(&line, name);
    }
    buf_add_str(&line, state->style.newline);
    state->names = str_of(buf_finish(&line, step->arena));
}

static Status
bind_parts(Step *step, Error *err)
{
    const WriteTextConfig *config = step->config;
    WriteText *state = step->state;
    for (const char *at = config->file.path; (at = strstr(at, "{}")); at++)
        state->gap = at;
    if (!state->gap)
        return error_set(err, ERR_USAGE, "the path needs {} where the files' names differ");
    process_raise_file_limit(); /* each file stays open until the commit */
    if (!config->path_column)
        return OK;
    Cell *cell = &state->path_cell;
    TRY(step_column(step, config->path_column, &cell->source, err));
    cell->field = step->inputs.items[0]->items[cell->source];
    return java_cast_new(step->arena, &cell->field, JAVA_STRING, &cell->cast, err);
}

static Status
write_text_bind(Step *step, Error *err)
{
    const WriteTextConfig *config = step->config;
    WriteText *state = step->state;
    Schema *output = step_pass_through(step);
    TRY(cells_bind(step, &config->columns, config->dump, &state->cells, err));
    for (int i = 0; i < state->cells.count; i++)
        output->items[state->cells.items[i].source] = state->cells.items[i].field;
    TRY(bind_style(step, err));
    spell_names(step);
    if (config->path_column || config->rows_per_file)
        TRY(bind_parts(step, err));
    return file_sink_bind(step, &config->file, &state->sink, err);
}

static Status
write_text_open(Step *step, Error *err)
{
    const WriteTextConfig *config = step->config;
    WriteText *state = step->state;
    if (state->gap)
        return OK;
    TRY(file_sink_open(state->sink, err));
    if (config->header && file_sink_is_empty(state->sink))
        file_sink_set_opening(state->sink, state->names);
    return OK;
}

/* ---- Several files ---- */

/* Makes the file for that part of the path the latest, and opens it if it is new. */
static Status
choose_file(Step *step, Str part, bool has_rows, Error *err)
{
    const WriteTextConfig *config = step->config;
    WriteText *state = step->state;
    uint32_t id = key_table_insert_one(&state->parts, part);
    if (id < (uint32_t)state->files.count) {
        state->latest = state->files.items[id];
        return OK;
    }
    Str before = {config->file.path, (size_t)(state->gap - config->file.path)};
    const char *path =
        arena_printf(&state->arena, "%.*s%.*s%s", STR_ARG(before), STR_ARG(part), state->gap + 2);
    path = before.len ? path : scope_map_path(step->scope, &state->arena, path);
    state->latest = file_sink_sibling(state->sink, &state->arena, path);
    TRY(file_sink_open(state->latest, err));
    *LIST_ADD(&state->arena, &state->files) = state->latest;
    bool has_header = has_rows && config->header && file_sink_is_empty(state->latest);
    return has_header ? file_sink_put(state->latest, state->names, err) : OK;
}

static Status
finish_file(Step *step, FileSink *sink, Error *err)
{
    const WriteTextConfig *config = step->config;
    const WriteText *state = step->state;
    if (config->footer && state->rows)
        TRY(file_sink_put(sink, state->names, err));
    if (config->last_line && sink == state->latest)
        TRY(file_sink_put(sink, str_of(config->last_line), err));
    return file_sink_finish(sink, err);
}

/* Chooses the file of the row at `start`, and moves `*end` back to the end of its run of rows. */
static Status
choose_numbered(Task *task, size_t start, size_t *end, Error *err)
{
    const WriteTextConfig *config = task->step->config;
    WriteText *state = task->step->state;
    int64_t written = state->rows % config->rows_per_file;
    *end = start + (size_t)MIN((int64_t)(*end - start), config->rows_per_file - written);
    if (written)
        return OK;
    FileSink *full = state->latest;
    state->latest = NULL;
    if (full) {
        state->files.items[state->files.count - 1] = NULL;
        TRY(finish_file(task->step, full, err));
    }
    const char *number = arena_printf(task->arena, "%d", state->files.count);
    return choose_file(task->step, str_of(number), true, err);
}

static Status
choose_named(Task *task, const Column *parts, size_t start, size_t *end, Error *err)
{
    const WriteText *state = task->step->state;
    Str part = parts->texts[start];
    if (!part.len || memchr(part.ptr, 0, part.len))
        return error_set(err, ERR_RUN, "a row's column '%s' does not name a file",
                         state->path_cell.field.name);
    const char *path = ((const WriteTextConfig *)task->step->config)->file.path;
    for (Str rest = part, piece; state->gap > path && str_split(&rest, '/', &piece);)
        if (str_equal(piece, STR("..")))
            return error_set(err, ERR_RUN, "column '%s': '%s' would lead out of the folder of %s",
                             state->path_cell.field.name, SHOW(part), path);
    size_t stop = start + 1;
    while (stop < *end && str_equal(parts->texts[stop], part))
        stop++;
    *end = stop;
    return choose_file(task->step, part, true, err);
}

static void
spell_rows(Task *task, const Column *const *columns, size_t start, size_t end, Buf *text)
{
    const WriteText *state = task->step->state;
    ArenaMark mark = arena_mark(task->arena);
    int count = state->cells.count;
    const Column **slices = RAW_ARRAY(task->arena, const Column *, count);
    for (int i = 0; i < count; i++) {
        Column *slice = NEW(task->arena, Column);
        *slice =
            (Column){columns[i]->type,
                     .values = (char *)columns[i]->values + start * type_width(columns[i]->type),
                     .nulls = columns[i]->nulls ? columns[i]->nulls + start : NULL};
        slices[i] = slice;
    }
    CsvUnwritable never; /* only QUOTING_NONE has such values */
    (void)!csv_write_rows(&state->style, slices, count, end - start, text, &never);
    arena_release(task->arena, mark);
}

static Status
write_several(Task *task, Batch *batch, const Column *const *columns, Error *err)
{
    WriteText *state = task->step->state;
    const Column *parts = state->path_cell.cast ? cell_spell(&state->path_cell, batch, NULL) : NULL;
    TRY(task_wait_turn(task, err));
    for (size_t start = 0, end = 0; start < batch->rows; start = end) {
        end = batch->rows;
        TRY(parts ? choose_named(task, parts, start, &end, err)
                  : choose_numbered(task, start, &end, err));
        Buf *text = file_sink_buffer(state->sink, task);
        spell_rows(task, columns, start, end, text);
        TRY(file_sink_put(state->latest, buf_str(text), err));
        state->rows += (int64_t)(end - start);
    }
    task->step->counters.rows_written += (int64_t)batch->rows;
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

/* ---- Rows ---- */

/* So that empty text gets no quotes. */
static const Column *
with_empty_as_null(Arena *arena, const Column *from, size_t rows)
{
    Column *to = NEW(arena, Column);
    *to = (Column){from->type, .values = from->values, .nulls = arena_alloc(arena, rows)};
    for (size_t row = 0; row < rows; row++)
        to->nulls[row] = !from->texts[row].len;
    return to;
}

static const Column **
spell_columns(Task *task, Batch *batch)
{
    const WriteText *state = task->step->state;
    const Column **columns = RAW_ARRAY(task->arena, const Column *, state->cells.count);
    for (int i = 0; i < state->cells.count; i++) {
        columns[i] = cell_spell(&state->cells.items[i], batch, &task->errors);
        if (state->style.quoting == QUOTING_ALL && !state->style.bare[i])
            columns[i] = with_empty_as_null(task->arena, columns[i], batch->rows);
    }
    return columns;
}

static Status
write_text_push(Task *task, Batch *batch, Error *err)
{
    WriteText *state = task->step->state;
    const Column **columns = spell_columns(task, batch);
    if (task->errors.list.count) {
        TRY(task_reject(task, batch, &batch, err));
        columns = spell_columns(task, batch);
    }
    if (state->gap)
        return write_several(task, batch, columns, err);
    spell_rows(task, columns, 0, batch->rows, file_sink_buffer(state->sink, task));
    return file_sink_write(state->sink, task, batch, STR(""), err);
}

static Status
write_text_finish(Step *step, Error *err)
{
    const WriteTextConfig *config = step->config;
    WriteText *state = step->state;
    state->rows = step->counters.rows_written;
    if (!state->gap) {
        state->latest = state->sink;
        return finish_file(step, state->sink, err);
    }
    if (!state->rows && !config->path_column && !config->file.needs_rows)
        TRY(choose_file(step, STR("0"), false, err));
    for (int i = 0; i < state->files.count; i++)
        if (state->files.items[i])
            TRY(finish_file(step, state->files.items[i], err));
    return OK;
}

static void
write_text_close(Step *step)
{
    WriteText *state = step->state;
    key_table_free(&state->parts);
    arena_free(&state->arena);
}

static Spread
write_text_spread(const Step *step)
{
    const WriteTextConfig *config = step->config;
    if (config->path_column || config->rows_per_file)
        return spread_none("it deals its rows out to several files");
    return file_sink_spread(step->state ? ((WriteText *)step->state)->sink : NULL);
}

const StepType step_type_write_text = {
    .name = "write_text",
    .help = "Writes each column in its own format and length, as Kettle does, to one file or "
            "several, and passes the rows on.",
    .options = write_text_options,
    .config_size = sizeof(WriteTextConfig),
    .state_size = sizeof(WriteText),
    .ordered = true,
    .writes = true,
    .bind = write_text_bind,
    .open = write_text_open,
    .push = write_text_push,
    .finish = write_text_finish,
    .close = write_text_close,
    .spread = write_text_spread,
};
