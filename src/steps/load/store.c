/* Workers walk their records into text cells and cast those in parallel. Row ids are then given
 * out, and the rows sent, in the order of the input. One record may hold millions of rows, so a
 * child table that grows large is sent in the middle of it. */
#include "steps/load/store.h"

#include "base/mem.h"
#include "steps/load/tokens.h"

enum { HELD_CELLS = 1 << 17, HELD_CELLS_IN_TESTS = 8 };

static const char file_changed[] = "a file changed while it was being loaded; load it again";

/* One table's rows that have not been sent yet. */
typedef struct {
    size_t count, most;
    Buf parents, indexes, keys; /* for a child table: of int64_t, int64_t and Str */
    Batch *batch;
} Rows;

typedef struct {
    Rows *rows;            /* by table */
    Buf *cells;            /* by Shape.column: a Str for each row up to the last that has a value */
    const Column **fields; /* likewise: a flat file's whole column, if it has one there */
    int table_count, column_count;
    const Format **formats; /* of `fields` */
    Arena arena;            /* of the rows that are being sent */
    /* Of the batch being split. */
    Task *task;
    const LoadTables *tables;
    Batch *records;
    Status status;
    Error *err;
} Splitter;

static Splitter *
splitter_start(Task *task, const LoadTables *tables, Batch *records, Error *err)
{
    Splitter *splitter = task->local;
    if (!splitter->rows) {
        *splitter = (Splitter){mem_zalloc(sizeof(Rows) * (size_t)tables->tables.count),
                               mem_zalloc(sizeof(Buf) * (size_t)(tables->value_count + 1)), NULL,
                               tables->tables.count, tables->value_count};
        size_t cells = task->step->settings->budget->force_spill ? HELD_CELLS_IN_TESTS : HELD_CELLS;
        for (int i = 0; i < splitter->table_count; i++)
            splitter->rows[i].most = cells / (size_t)tables->tables.items[i]->columns.count + 1;
    }
    splitter->fields = NEW_ARRAY(task->arena, const Column *, splitter->column_count);
    splitter->formats = NEW_ARRAY(task->arena, const Format *, splitter->column_count);
    splitter->task = task;
    splitter->tables = tables;
    splitter->records = records;
    splitter->err = err;
    return splitter;
}

static void
splitter_close(void *local)
{
    Splitter *splitter = local;
    for (int i = 0; i < splitter->table_count; i++) {
        buf_free(&splitter->rows[i].parents);
        buf_free(&splitter->rows[i].indexes);
        buf_free(&splitter->rows[i].keys);
    }
    for (int i = 0; i < splitter->column_count; i++)
        buf_free(&splitter->cells[i]);
    free(splitter->rows);
    free(splitter->cells);
    arena_free(&splitter->arena);
}

/* ---- Columns ---- */

static inline Str *
cells_up_to(Buf *cells, size_t rows)
{
    size_t size_bytes = rows * sizeof(Str);
    if (size_bytes == cells->len + sizeof(Str))
        *(Str *)buf_reserve(cells, sizeof(Str)) = (Str){0};
    else if (size_bytes > cells->len)
        memset(buf_reserve(cells, size_bytes - cells->len), 0, size_bytes - cells->len);
    cells->len = MAX(cells->len, size_bytes);
    return (Str *)cells->data;
}

/* The cells as a column. Blank text is no number or date, so it is NULL in a column of those. */
static const Column *
text_column(Arena *arena, Str *texts, size_t rows, bool typed)
{
    Column *column = NEW(arena, Column);
    uint8_t *nulls = RAW_ARRAY(arena, uint8_t, rows), any = 0;
    for (size_t row = 0; row < rows; row++) {
        if (typed && (!texts[row].len || *texts[row].ptr <= ' ') && !str_trim(texts[row]).len)
            texts[row] = (Str){0};
        any |= nulls[row] = !texts[row].ptr;
    }
    *column = (Column){TYPE_OF(TYPE_TEXT), .texts = texts, .nulls = any ? nulls : NULL};
    return column;
}

static Status
value_column(Splitter *splitter, const LoadColumn *column, const Field *field, size_t rows,
             const Column **values, Error *err)
{
    Arena *arena = &splitter->arena;
    const Cast *cast = column->from_text;
    Buf *cells = &splitter->cells[column->shape->column];
    *values = splitter->fields[column->shape->column];
    if (!*values && !cells->len) {
        *values = column_new_null(arena, field->type, rows);
        return OK;
    }
    if (!*values) {
        *values = text_column(arena, cells_up_to(cells, rows), rows, cast);
    } else if ((*values)->type.kind != TYPE_TEXT) {
        TRY(cast_new(arena, (*values)->type, field->type, NULL, &cast, err));
    } else if (cast) {
        const Format *own = splitter->formats[column->shape->column];
        if (column->found.by_file && own)
            TRY(cast_new(arena, TYPE_OF(TYPE_TEXT), field->type, own, &cast, err));
        buf_add(cells, (*values)->texts, rows * sizeof(Str));
        *values = text_column(arena, (Str *)cells->data, rows, true);
    }
    if (cast)
        *values = cast_apply(cast, arena, *values, rows, field->name, &splitter->task->errors);
    return OK;
}

static const Column *
file_column(const Task *task, Arena *arena, Batch *records)
{
    const SourcePass *pass = task->step->config;
    const int64_t *origins = batch_origins(records);
    if (!pass->first->identity || !origins)
        return column_new_null(arena, TYPE_OF(TYPE_TEXT), records->rows);
    Column *names = column_new(arena, TYPE_OF(TYPE_TEXT), records->rows);
    Str name = {0};
    for (size_t row = 0; row < records->rows; row++) {
        int input = origin_input(origins[row]);
        if (!row || input != origin_input(origins[row - 1]))
            name = arena_str(arena, str_of(run_input_name(task->step->run, input)));
        names->texts[row] = name;
    }
    return names;
}

static const Column *
borrowed_column(Arena *arena, Type type, const Buf *values)
{
    Column *column = NEW(arena, Column);
    *column = (Column){type, .values = values->data};
    return column;
}

/* Fails at the first noted error, naming the record that the table's row came from. */
static Status
blame_record(const Splitter *splitter, int table, Error *err)
{
    Task *task = splitter->task;
    const LoadTables *tables = splitter->tables;
    const RowError *first = task->errors.list.items;
    if (!task->errors.list.count)
        return OK;
    const char *name = tables->tables.items[table]->name.name;
    size_t row = first->row;
    for (; table; table = tables->tables.items[table]->parent)
        row = (size_t)((const int64_t *)splitter->rows[table].parents.data)[row];
    const int64_t *origins = batch_origins(splitter->records);
    error_format(err, "%s: column %s.%s: %s",
                 run_describe_origin(task->step->run, task->arena, origins ? origins[row] : 0),
                 name, first->column ? first->column : "", first->message);
    task->errors.list.count = 0;
    return ERR_RUN;
}

/* Ids are filled in later, where they stand. */
static Status
make_batch(Splitter *splitter, int index, Error *err)
{
    const LoadTable *table = splitter->tables->tables.items[index];
    Arena *arena = &splitter->arena;
    Rows *rows = &splitter->rows[index];
    rows->batch = batch_new(arena, rows->count, table->columns.count);
    for (int i = 0; i < table->columns.count; i++) {
        const LoadColumn *column = &table->columns.items[i];
        const Field *field = &table->schema.items[i];
        const Column *values = NULL;
        if (column->role == ROLE_VALUE)
            TRY(value_column(splitter, column, field, rows->count, &values, err));
        else if (column->role == ROLE_FILE)
            values = file_column(splitter->task, arena, splitter->records);
        else if (column->role == ROLE_INDEX || column->role == ROLE_KEY)
            values = borrowed_column(arena, field->type,
                                     column->role == ROLE_KEY ? &rows->keys : &rows->indexes);
        else
            values = column_new(arena, field->type, rows->count);
        batch_set(rows->batch, i, values);
    }
    return blame_record(splitter, index, err);
}

/* ---- Sending ---- */

static void
number_rows(const LoadTables *tables, int index, const Rows *rows)
{
    const LoadTable *table = tables->tables.items[index];
    const int64_t *parents = (const int64_t *)rows->parents.data;
    for (int i = 0; i < table->columns.count; i++) {
        Role role = table->columns.items[i].role;
        int64_t *ids = rows->batch->slots[i].column->ints;
        for (size_t row = 0; role == ROLE_ID && row < rows->count; row++)
            ids[row] = table->next_id + (int64_t)row;
        for (size_t row = 0; role == ROLE_PARENT && row < rows->count; row++)
            ids[row] = tables->tables.items[table->parent]->next_id + parents[row];
    }
}

static void
forget_rows(Splitter *splitter, int index)
{
    const LoadTable *table = splitter->tables->tables.items[index];
    Rows *rows = &splitter->rows[index];
    rows->count = rows->parents.len = rows->indexes.len = rows->keys.len = 0;
    for (int i = 0; i < table->columns.count; i++)
        if (table->columns.items[i].shape)
            splitter->cells[table->columns.items[i].shape->column].len = 0;
}

/* Sends the rows of that table, none of which is still being read, and of those below it. */
static Status
send_rows(Splitter *splitter, int first, Error *err)
{
    Task *task = splitter->task;
    const LoadTables *tables = splitter->tables;
    int end = first + 1;
    while (end < splitter->table_count && tables->tables.items[end]->parent >= first)
        end++;
    for (int i = first; i < end; i++)
        if (splitter->rows[i].count)
            TRY(make_batch(splitter, i, err));
    DbPacket **packets = NEW_ARRAY(&splitter->arena, DbPacket *, end);
    if (tables->tables.items[0]->columns.items[0].role == ROLE_ID || end > 1)
        TRY(task_wait_turn(task, err));
    for (int i = first; i < end; i++) {
        const Rows *rows = &splitter->rows[i];
        DbLoad *load = tables->tables.items[i]->load;
        if (!rows->count)
            continue;
        number_rows(tables, i, rows);
        Batch *checked = db_load_check(load, rows->batch, &task->errors);
        TRY(blame_record(splitter, i, err));
        packets[i] = db_load_encode(load, checked);
    }
    TRY(task_wait_turn(task, err));
    for (int i = first; i < end; i++) {
        LoadTable *table = tables->tables.items[i];
        table->next_id += (int64_t)splitter->rows[i].count;
        table->rows += (int64_t)splitter->rows[i].count;
        tables->step->counters.rows_written += (int64_t)splitter->rows[i].count;
        TRY(packets[i] ? db_load_send(table->load, packets[i], err) : OK);
        forget_rows(splitter, i);
    }
    arena_reset(&splitter->arena);
    return OK;
}

/* ---- Walking. These give false or NULL after setting the splitter's status. ---- */

static bool
refuse_change(Splitter *splitter)
{
    splitter->status = error_set(splitter->err, ERR_RUN, "%s", file_changed);
    return false;
}

/* `key` is that of a map's entry. `*row` is the parent's, and becomes the new one's. */
static inline bool
add_row(Splitter *splitter, const Shape *items, int64_t index, const Str *key, size_t *row)
{
    if (!items || !items->table)
        return refuse_change(splitter);
    Rows *rows = &splitter->rows[items->table];
    if (rows->count == rows->most &&
        (splitter->status = send_rows(splitter, items->table, splitter->err)) != OK)
        return false;
    buf_add(&rows->parents, &(int64_t){(int64_t)*row}, sizeof(int64_t));
    buf_add(&rows->indexes, &index, sizeof index);
    if (key)
        buf_add(&rows->keys, key, sizeof *key);
    *row = rows->count++;
    return true;
}

static const char *split_items(Splitter *splitter, const Shape *shape, size_t row, Tokens tokens);

JSON_INLINE bool
split(Splitter *splitter, const Shape *shape, size_t row, Tokens *tokens)
{
    char first = tokens_peek(tokens);
    if (first == '{' || first == '[')
        return (tokens->at = split_items(splitter, shape, row, *tokens)) != NULL;
    Str text = first == '"' ? tokens_string(tokens) : tokens_word(tokens);
    if (shape->column < 0)
        return first == 'n' || refuse_change(splitter);
    cells_up_to(&splitter->cells[shape->column], row + 1)[row] = first == 'n' ? (Str){0} : text;
    return true;
}

/* Gives the end of the container. The tokens are a copy, so that they stay in registers. */
static const char *
split_items(Splitter *splitter, const Shape *shape, size_t row, Tokens tokens)
{
    bool is_object = *tokens.at == '{';
    const Shape *items = is_object ? shape->entries : shape->elements;
    int next = 0;
    for (int64_t index = 0; tokens_next_item(&tokens); index++) {
        Str key = {0};
        const Shape *member = is_object ? tokens_member(&tokens, shape, &next, &key) : NULL;
        size_t inner_row = row;
        if ((!member && !add_row(splitter, items, index, is_object ? &key : NULL, &inner_row)) ||
            !split(splitter, member ? member : items, inner_row, &tokens))
            return NULL;
    }
    return tokens.at;
}

static bool
split_records(Splitter *splitter)
{
    const SourcePass *pass = splitter->task->step->config;
    const Shape *root = splitter->tables->root;
    Batch *batch = splitter->records;
    splitter->rows[0].count = batch->rows;
    for (int i = 0, next = 0; i < batch->count; i++) {
        const Column *column = batch_column(batch, i);
        const Shape *shape = pass->first->is_json
                                 ? root
                                 : shape_find(root, str_of(pass->first->fields[i].key), &next);
        bool flat = column->type.kind != TYPE_JSON;
        if (!shape || (flat && shape->column < 0))
            return refuse_change(splitter);
        if (flat) {
            splitter->fields[shape->column] = column;
            splitter->formats[shape->column] = pass->first->fields[i].format;
        }
        for (size_t row = 0; !flat && row < batch->rows; row++) {
            Str text = column->texts[row];
            Tokens tokens = {text.ptr, text.ptr + text.len, splitter->task->arena};
            if (text.len && !split(splitter, shape, row, &tokens))
                return false;
        }
    }
    return true;
}

static Status
store_push(Task *task, Batch *records, Error *err)
{
    const SourcePass *pass = task->step->config;
    const LoadTables *tables = &((Store *)pass->context)->tables;
    if (!records->rows)
        return OK;
    if (!tables->tables.count)
        return error_set(err, ERR_RUN, "%s", file_changed);
    Splitter *splitter = splitter_start(task, tables, records, err);
    return split_records(splitter) ? send_rows(splitter, 0, err) : splitter->status;
}

static const StepType store_type = {.name = "store",
                                    .local_size = sizeof(Splitter),
                                    .ordered = true,
                                    .writes = true,
                                    .bind = source_bind_nothing,
                                    .push = store_push,
                                    .close_local = splitter_close};

Status
store_run(Store *store, const SourceConfig *config, const Sources *sources, Error *err)
{
    static const StepType *const sinks[] = {&history_step_type, &store_type, NULL};
    TRY(sources_read(&(SourcePass){store->tables.step, config, sinks, store}, sources, err));
    for (int i = 0; i < store->tables.tables.count; i++)
        TRY(db_load_finish(store->tables.tables.items[i]->load, err));
    return OK;
}
