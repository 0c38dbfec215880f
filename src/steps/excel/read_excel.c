/* read_excel: takes a block of a sheet's rows under the claim lock, and converts it in parallel. */
#include "steps/excel/reader.h"

#include "data/calendar.h"
#include "data/zone.h"

enum { BLOCK_CELLS = 1 << 15 };

typedef struct {
    FileFeed *feed;
    ExcelColumns columns;
    SheetFindings findings;
    const Cast **text_casts; /* for each column, in the current sheet */
    const Zone *zone;
    SheetWalk walk;
    int input;
    int *targets; /* for each column of the sheet, ours or -1 */
} Reader;

typedef struct {
    LIST(SheetRow) rows;
    const SheetCell **cells; /* row by row; NULL where empty */
    const Cast **text_casts;
    RowErrors errors; /* found under the claim lock; the task's own are cleared after that */
    FileChunk chunk;
    Str sheet;
} Block;

static const Option sheet_options[] = {
    {OPTION(SheetChoice, name, OPT_TEXT), .required = true, .help = "Its name, or * for all."},
    {OPTION(SheetChoice, start, OPT_TEXT), .help = "Its own `start`."},
    {OPTION(SheetChoice, optional, OPT_BOOL), .help = "Lets a workbook lack it."},
    {0},
};

static const Option column_options[] = {
    {OPTION_GROUP(ExcelColumnSpec, spec, column_spec_options)},
    {OPTION(ExcelColumnSpec, trim, OPT_CHOICE), TRIM_CHOICES,
     .help = "Where text loses its spaces."},
    {0},
};

#define READ_OPTION(member, kind) OPTION(ReadExcelConfig, member, kind)
static const Option read_excel_options[] = {
    {OPTION_GROUP(ReadExcelConfig, files, file_feed_options)},
    {READ_OPTION(sheets, OPT_STRUCT), .list = true, .members = sheet_options,
     .size = sizeof(SheetChoice),
     .help = "The sheets to read. Default: the first that holds anything."},
    {READ_OPTION(start, OPT_TEXT),
     .help = "The table's top left cell, such as B3. Default: guessed."},
    {READ_OPTION(header, OPT_CHOICE), CHOICES("auto", "yes", "true", "no", "false"),
     .help = "Whether the table's first row names the columns."},
    {READ_OPTION(columns, OPT_STRUCT), .list = true, .members = column_options,
     .size = sizeof(ExcelColumnSpec),
     .help = "Types and formats of columns; the others are inferred."},
    {READ_OPTION(only_declared, OPT_BOOL),
     .help = "Reads only the declared columns, in that order."},
    {READ_OPTION(infer, OPT_BOOL), .fallback = "true",
     .help = "If false, columns with no declared type are text."},
    {READ_OPTION(sample_rows, OPT_INT), .fallback = "20000", .min = 1, .max = SHEET_MOST_ROWS,
     .help = "How many rows the types are inferred from."},
    {READ_OPTION(totals, OPT_CHOICE), CHOICES("auto", "skip", "keep"),
     .help = "What becomes of a row of totals. By default it is a bad row, unless such rows stand "
             "among the data or all columns are declared."},
    {.name = "match",
     .kind = OPT_CHOICE,
     .offset = offsetof(ReadExcelConfig, by_position),
     CHOICES("name", "position"),
     .help = "How columns are found in a sheet that has a header."},
    {READ_OPTION(null_text, OPT_TEXT), .list = true, .help = "Texts that mean NULL."},
    {READ_OPTION(null_errors, OPT_BOOL), .help = "Reads errors, such as #N/A, as NULL."},
    {READ_OPTION(keep_empty_rows, OPT_BOOL), .help = "Reads an empty row between others as NULLs."},
    {READ_OPTION(stop_at_empty_row, OPT_BOOL), .help = "Ends a sheet at its first empty row."},
    {READ_OPTION(sheet_column, OPT_TEXT),
     .help = "Adds a column of this name with each row's sheet."},
    {0},
};

static Status
read_excel_bind(Step *step, Error *err)
{
    static const FileFormat format = {.binary = true};
    const ReadExcelConfig *config = step->config;
    Reader *reader = step->state;
    if (config->files.keep_input)
        return error_set(err, ERR_USAGE, "`keep_input` does not apply to workbooks");
    TRY(file_feed_bind(step, &config->files, &format, &reader->feed, err));
    TRY(sheet_columns_settle(step, reader->feed, &reader->columns, &reader->findings, err));
    for (int i = 0; i < reader->columns.count; i++)
        *LIST_ADD(step->arena, step_output(step)) = reader->columns.items[i].field;
    if (config->sheet_column)
        step_add_column(step, config->sheet_column, TYPE_OF(TYPE_TEXT));
    reader->targets = RAW_ARRAY(step->arena, int, SHEET_MOST_COLUMNS);
    TRY(zone_find("local", &reader->zone, err));
    return file_feed_add_columns(reader->feed, err);
}

static Status
match_columns(Step *step, Error *err)
{
    const ReadExcelConfig *config = step->config;
    Reader *reader = step->state;
    const SheetWalk *walk = &reader->walk;
    int named = config->by_position ? 0 : walk->names.list.count;
    reader->text_casts = RAW_ARRAY(step->arena, const Cast *, reader->columns.count);
    memset(reader->targets, -1, SHEET_MOST_COLUMNS * sizeof(int));
    for (int i = 0; i < reader->columns.count; i++) {
        const char *name = reader->columns.items[i].field.name;
        int at = named ? csv_names_find(&walk->names, name) : i;
        if (at < 0 && !(i >= named && str_starts_with(str_of(name), STR("column_"))))
            return error_set(err, ERR_RUN, "%s has no column '%s'", walk->place, name);
        at = walk->first_column + (at < 0 ? i : at);
        if (at < SHEET_MOST_COLUMNS)
            reader->targets[at] = i;
        TRY(sheet_text_cast(walk, &reader->columns.items[i], at, &reader->text_casts[i], err));
    }
    reader->input = run_add_input(step->run, walk->book.name,
                                  arena_printf(step->arena, "sheet '%s', row", walk->sheet));
    return OK;
}

static void
place_cells(Task *task, Block *block)
{
    const ReadExcelConfig *config = task->step->config;
    const Reader *reader = task->step->state;
    size_t width = (size_t)reader->columns.count;
    block->cells = NEW_ARRAY(task->arena, const SheetCell *, width *(size_t)block->rows.count);
    for (size_t row = 0; row < (size_t)block->rows.count; row++) {
        if (reader->findings.minds_totals && sheet_row_is_totals(&block->rows.items[row])) {
            row_errors_add(&block->errors, row, NULL,
                           "this looks like a row of totals, which would count everything twice; "
                           "say `totals: skip` or `totals: keep` (for load, --totals)");
            continue;
        }
        for (int i = 0; i < block->rows.items[row].count; i++) {
            const SheetCell *cell = &block->rows.items[row].cells[i];
            int target = reader->targets[cell->column];
            if (sheet_cell_is_null(config, cell))
                continue;
            if (target >= 0)
                block->cells[row * width + (size_t)target] = cell;
            else if (!config->only_declared &&
                     (cell->column >= reader->walk.first_column || !config->start))
                row_errors_add(&block->errors, row, NULL,
                               "'%s' is outside the table's columns; "
                               "`only_declared` would leave it out",
                               SHOW(sheet_cell_text(task->arena, cell)));
        }
    }
}

static Status
read_excel_claim(Task *task, bool *claimed, Error *err)
{
    Step *step = task->step;
    const ReadExcelConfig *config = step->config;
    Reader *reader = step->state;
    SheetWalk *walk = &reader->walk;
    if (!walk->step) {
        walk->step = step;
        walk->notes = reader->findings.notes;
        TRY(file_feed_files(reader->feed, &walk->files, err));
        for (int i = 0; i < walk->files.count; i++)
            step_remember_file(step, walk->files.items[i].path);
    }
    if (!walk->in_sheet) {
        TRY(sheet_walk_next_sheet(walk, err));
        for (int i = 0; i < walk->notes.count; i++)
            step_note(step, "%s", walk->notes.items[i]);
        walk->notes = (TextList){0};
        if (walk->in_sheet)
            TRY(match_columns(step, err));
    }
    *claimed = walk->in_sheet;
    Block *block = task->local;
    *block = (Block){.errors.arena = task->arena,
                     .text_casts = reader->text_casts,
                     .chunk = {.name = walk->book.name, .input = reader->input},
                     .sheet = arena_str(task->arena, str_of(*claimed ? walk->sheet : ""))};
    size_t most =
        MIN(step->settings->block_rows, 1 + BLOCK_CELLS / (size_t)(reader->columns.count + 1));
    while (walk->in_sheet && (size_t)block->rows.count < most) {
        SheetRow row;
        TRY(sheet_walk_next_row(walk, task->arena, &row, err));
        if (row.number && !(config->totals == EXCEL_TOTALS_SKIP && sheet_row_is_totals(&row)))
            *LIST_ADD(task->arena, &block->rows) = row;
    }
    place_cells(task, block);
    return OK;
}

static Value
cell_value(Task *task, const ExcelColumn *column, const SheetCell *cell)
{
    const Reader *reader = task->step->state;
    Value value = {0};
    switch (column->routes[cell->kind].from) {
    case TYPE_DOUBLE:
        value.real = cell->number;
        break;
    case TYPE_BOOL:
        value.boolean = cell->number != 0;
        break;
    case TYPE_INSTANT:
        value.moment = moment_from_units((int64_t)cell->number, 1000);
        zone_to_instant(reader->zone, value.moment.seconds, ZONE_OVERLAP_LATER,
                        &value.moment.seconds);
        break;
    default:
        value.text = trim_text(sheet_cell_padded(task->arena, cell), column->trim);
        value.null = column->field.type.kind != TYPE_TEXT && !str_trim(value.text).len;
    }
    int zeros = column->routes[cell->kind].digits
                    ? column->routes[cell->kind].digits - (int)value.text.len
                    : 0;
    if (zeros > 0)
        value.text = str_of(arena_printf(task->arena, "%0*d%.*s", zeros, 0, STR_ARG(value.text)));
    return value;
}

/* A number with no mask to read it by is milliseconds since 1970, but a small one is surely not. */
static bool
can_convert(const ExcelColumn *column, const SheetCell *cell)
{
    const CellRoute *route = &column->routes[cell->kind];
    return route->cast && !(route->from == TYPE_DOUBLE && type_is_temporal(column->field.type) &&
                            cell->number > -1e10 && cell->number < 1e10);
}

static const Column *
make_column(Task *task, const Block *block, int index)
{
    const Reader *reader = task->step->state;
    const ExcelColumn *column = &reader->columns.items[index];
    size_t rows = (size_t)block->rows.count, width = (size_t)reader->columns.count;
    Column *kinds[SHEET_KIND_COUNT] = {0};
    for (size_t row = 0; row < rows; row++) {
        const SheetCell *cell = block->cells[row * width + (size_t)index];
        if (cell && !can_convert(column, cell)) {
            row_errors_add(&task->errors, row, column->field.name, "'%s' cannot become %s",
                           SHOW(sheet_cell_text(task->arena, cell)), TYPE_NAME(column->field.type));
        } else if (cell) {
            if (!kinds[cell->kind])
                kinds[cell->kind] =
                    column_new_null(task->arena, TYPE_OF(column->routes[cell->kind].from), rows);
            column_put(kinds[cell->kind], row, cell_value(task, column, cell));
        }
    }
    Column *all = column_new_null(task->arena, column->field.type, rows);
    for (int kind = 0; kind < SHEET_KIND_COUNT; kind++) {
        const Cast *cast =
            kind == SHEET_TEXT ? block->text_casts[index] : column->routes[kind].cast;
        const Column *some = kinds[kind] ? cast_apply(cast, task->arena, kinds[kind], rows,
                                                      column->field.name, &task->errors)
                                         : NULL;
        for (size_t row = 0; some && row < rows; row++)
            if (!column_is_null(some, row))
                column_put(all, row, column_get(some, row));
    }
    return all;
}

/* Each row's cells with tabs between them, for the rejects. */
static Batch *
raw_rows(const Batch *batch, const Block *block)
{
    Column *raw = column_new(batch->arena, TYPE_OF(TYPE_TEXT), batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        Buf text = {0};
        const SheetRow *from = &block->rows.items[row];
        for (int i = 0, at = 0; i < from->count; i++) {
            for (; at < from->cells[i].column; at++)
                buf_add_char(&text, '\t');
            buf_add_str(&text, sheet_cell_text(batch->arena, &from->cells[i]));
        }
        raw->texts[row] = str_of(buf_finish(&text, batch->arena));
    }
    Batch *records = batch_derive(batch, 1);
    batch_set(records, 0, raw);
    return records;
}

static Status
read_excel_produce(Task *task, Error *err)
{
    const Reader *reader = task->step->state;
    const Block *block = task->local;
    size_t rows = (size_t)block->rows.count;
    if (!rows)
        return OK;
    for (int i = 0; i < block->errors.list.count; i++)
        row_errors_add(&task->errors, block->errors.list.items[i].row, NULL, "%s",
                       block->errors.list.items[i].message);
    Batch *batch = batch_new(task->arena, rows, step_output(task->step)->count);
    Column *origins = column_new(task->arena, TYPE_OF(TYPE_INT), rows);
    for (size_t row = 0; row < rows; row++)
        origins->ints[row] = origin_at(block->chunk.input, block->rows.items[row].number);
    batch->origin.column = origins;
    for (int i = 0; i < reader->columns.count; i++)
        batch_set(batch, i, make_column(task, block, i));
    if (((const ReadExcelConfig *)task->step->config)->sheet_column)
        batch_set(batch, reader->columns.count,
                  column_new_constant(task->arena, TYPE_OF(TYPE_TEXT), rows,
                                      (Value){.text = block->sheet}));
    file_feed_fill_columns(reader->feed, (FileBlock){&block->chunk, 1}, batch);
    task->step->counters.rows_read += (int64_t)rows;
    return task_emit_valid(task, task->errors.list.count ? raw_rows(batch, block) : batch, batch,
                           err);
}

static void
read_excel_close(Step *step)
{
    sheet_walk_close(&((Reader *)step->state)->walk);
}

const StepType step_type_read_excel = {
    .name = "read_excel",
    .help = "Reads sheets of .xlsx, .xls and .ods workbooks. What is not declared is guessed from "
            "their start.",
    .extensions = "xlsx xlsm xls ods",
    .options = read_excel_options,
    .config_size = sizeof(ReadExcelConfig),
    .state_size = sizeof(Reader),
    .local_size = sizeof(Block),
    .input = INPUT_OPTIONAL,
    .ordered = true,
    .bind = read_excel_bind,
    .push = file_feed_step_push,
    .claim = read_excel_claim,
    .produce = read_excel_produce,
    .close = read_excel_close,
};
