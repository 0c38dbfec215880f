/* Workers walk their records into text cells and cast those in parallel. Row ids are then given
 * out, and the rows sent, in the order of the input. */
#include "steps/load/store.h"

#include "base/mem.h"
#include "steps/load/tokens.h"

/* One table's rows in one batch. */
typedef struct {
    size_t count;
    Buf parents, indexes, keys; /* for a child table: of int64_t, int64_t and Str */
    Batch *batch;
} Rows;

typedef struct {
    Rows *rows;            /* by table */
    Buf *cells;            /* by Shape.column: a Str for each row up to the last that has a value */
    const Column **fields; /* likewise: a flat file's whole column, if it has one there */
    int table_count, column_count;
    const Format **formats; /* of `fields` */
} Splitter;

static Splitter *
splitter_start(Task *task, const LoadTables *tables)
{
    Splitter *splitter = task->local;
    if (!splitter->rows) {
        *splitter = (Splitter){mem_zalloc(sizeof(Rows) * (size_t)tables->tables.count),
                               mem_zalloc(sizeof(Buf) * (size_t)(tables->value_count + 1)), NULL,
                               tables->tables.count, tables->value_count};
    }
    for (int i = 0; i < splitter->table_count; i++) {
        Rows *rows = &splitter->rows[i];
        rows->count = rows->parents.len = rows->indexes.len = rows->keys.len = 0;
    }
    for (int i = 0; i < splitter->column_count; i++)
        splitter->cells[i].len = 0;
    splitter->fields = NEW_ARRAY(task->arena, const Column *, splitter->column_count);
    splitter->formats = NEW_ARRAY(task->arena, const Format *, splitter->column_count);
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
}

/* ---- Walking ---- */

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

static inline size_t
add_row(Rows *rows, size_t parent, int64_t index)
{
    buf_add(&rows->parents, &(int64_t){(int64_t)parent}, sizeof(int64_t));
    buf_add(&rows->indexes, &index, sizeof index);
    return rows->count++;
}

/* False at something that has no place. */
static bool
split(Splitter *splitter, const Shape *shape, size_t row, Tokens *tokens)
{
    char first = tokens_peek(tokens);
    if ((first | 0x20) != '{') {
        Str text = first == '"' ? tokens_string(tokens) : tokens_word(tokens);
        if (shape->column >= 0)
            cells_up_to(&splitter->cells[shape->column], row + 1)[row] =
                first == 'n' ? (Str){0} : text;
        return shape->column >= 0 || first == 'n';
    }
    const Shape *items = first == '[' ? shape->elements : shape->entries;
    int next = 0;
    for (int64_t index = 0; tokens_next_item(tokens); index++) {
        Str key = first == '{' ? tokens_key(tokens) : (Str){0};
        const Shape *inner = first == '{' ? shape_find(shape, key, &next) : NULL;
        size_t inner_row = row;
        if (!inner && (!items || !items->table))
            return false;
        if (!inner) {
            inner = items;
            inner_row = add_row(&splitter->rows[items->table], row, index);
            if (first == '{')
                buf_add(&splitter->rows[items->table].keys, &key, sizeof key);
        }
        if (!split(splitter, inner, inner_row, tokens))
            return false;
    }
    return true;
}

static bool
split_batch(Task *task, Splitter *splitter, const Shape *root, Batch *batch)
{
    const SourcePass *pass = task->step->config;
    splitter->rows[0].count = batch->rows;
    for (int i = 0, next = 0; i < batch->count; i++) {
        const Column *column = batch_column(batch, i);
        const Shape *shape = pass->first->is_json
                                 ? root
                                 : shape_find(root, str_of(pass->first->fields[i].key), &next);
        bool flat = column->type.kind != TYPE_JSON;
        if (!shape || (flat && shape->column < 0))
            return false;
        if (flat) {
            splitter->fields[shape->column] = column;
            splitter->formats[shape->column] = pass->first->fields[i].format;
        }
        for (size_t row = 0; !flat && row < batch->rows; row++) {
            Str text = column->texts[row];
            Tokens tokens = {text.ptr, text.ptr + text.len, task->arena};
            if (text.len && !split(splitter, shape, row, &tokens))
                return false;
        }
    }
    return true;
}

/* ---- Columns ---- */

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
value_column(Task *task, const LoadColumn *column, const Field *field, size_t rows,
             const Column **values, Error *err)
{
    Splitter *splitter = task->local;
    const Cast *cast = column->from_text;
    Buf *cells = &splitter->cells[column->shape->column];
    *values = splitter->fields[column->shape->column];
    if (!*values && !cells->len) {
        *values = column_new_null(task->arena, field->type, rows);
        return OK;
    }
    if (!*values) {
        *values = text_column(task->arena, cells_up_to(cells, rows), rows, cast);
    } else if ((*values)->type.kind != TYPE_TEXT) {
        TRY(cast_new(task->arena, (*values)->type, field->type, NULL, &cast, err));
    } else if (cast) {
        const Format *own = splitter->formats[column->shape->column];
        if (column->found.by_file && own)
            TRY(cast_new(task->arena, TYPE_OF(TYPE_TEXT), field->type, own, &cast, err));
        buf_add(cells, (*values)->texts, rows * sizeof(Str));
        *values = text_column(task->arena, (Str *)cells->data, rows, true);
    }
    if (cast)
        *values = cast_apply(cast, task->arena, *values, rows, field->name, &task->errors);
    return OK;
}

static const Column *
file_column(Task *task, Batch *records)
{
    const SourcePass *pass = task->step->config;
    const int64_t *origins = batch_origins(records);
    if (!pass->first->identity || !origins)
        return column_new_null(task->arena, TYPE_OF(TYPE_TEXT), records->rows);
    Column *names = column_new(task->arena, TYPE_OF(TYPE_TEXT), records->rows);
    Str name = {0};
    for (size_t row = 0; row < records->rows; row++) {
        int input = origin_input(origins[row]);
        if (!row || input != origin_input(origins[row - 1]))
            name = arena_str(task->arena, str_of(run_input_name(task->step->run, input)));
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
blame_record(Task *task, const LoadTables *tables, int table, Batch *records, Error *err)
{
    const Splitter *splitter = task->local;
    const RowError *first = task->errors.list.items;
    if (!task->errors.list.count)
        return OK;
    const char *name = tables->tables.items[table]->name.name;
    size_t row = first->row;
    for (; table; table = tables->tables.items[table]->parent)
        row = (size_t)((const int64_t *)splitter->rows[table].parents.data)[row];
    const int64_t *origins = batch_origins(records);
    error_format(err, "%s: column %s.%s: %s",
                 run_describe_origin(task->step->run, task->arena, origins ? origins[row] : 0),
                 name, first->column ? first->column : "", first->message);
    task->errors.list.count = 0;
    return ERR_RUN;
}

/* Ids are filled in later, where they stand. */
static Status
make_batch(Task *task, const LoadTables *tables, int index, Batch *records, Error *err)
{
    const LoadTable *table = tables->tables.items[index];
    Rows *rows = &((Splitter *)task->local)->rows[index];
    rows->batch = batch_new(task->arena, rows->count, table->columns.count);
    for (int i = 0; i < table->columns.count; i++) {
        const LoadColumn *column = &table->columns.items[i];
        const Field *field = &table->schema.items[i];
        const Column *values = NULL;
        if (column->role == ROLE_VALUE)
            TRY(value_column(task, column, field, rows->count, &values, err));
        else if (column->role == ROLE_FILE)
            values = file_column(task, records);
        else if (column->role == ROLE_INDEX || column->role == ROLE_KEY)
            values = borrowed_column(task->arena, field->type,
                                     column->role == ROLE_KEY ? &rows->keys : &rows->indexes);
        else
            values = column_new(task->arena, field->type, rows->count);
        batch_set(rows->batch, i, values);
    }
    return blame_record(task, tables, index, records, err);
}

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

static Status
store_push(Task *task, Batch *records, Error *err)
{
    const SourcePass *pass = task->step->config;
    const LoadTables *tables = &((Store *)pass->context)->tables;
    if (!records->rows)
        return OK;
    Splitter *splitter = tables->tables.count ? splitter_start(task, tables) : NULL;
    if (!splitter || !split_batch(task, splitter, tables->root, records))
        return error_set(err, ERR_RUN, "a file changed while it was being loaded; load it again");
    int count = splitter->table_count;
    for (int i = 0; i < count; i++)
        if (splitter->rows[i].count)
            TRY(make_batch(task, tables, i, records, err));
    DbPacket **packets = NEW_ARRAY(task->arena, DbPacket *, count);
    if (tables->tables.items[0]->columns.items[0].role == ROLE_ID || count > 1)
        TRY(task_wait_turn(task, err));
    for (int i = 0; i < count; i++) {
        const Rows *rows = &splitter->rows[i];
        DbLoad *load = tables->tables.items[i]->load;
        if (!rows->count)
            continue;
        number_rows(tables, i, rows);
        Batch *checked = db_load_check(load, rows->batch, &task->errors);
        TRY(blame_record(task, tables, i, records, err));
        packets[i] = db_load_encode(load, checked);
    }
    TRY(task_wait_turn(task, err));
    for (int i = 0; i < count; i++) {
        LoadTable *table = tables->tables.items[i];
        table->next_id += (int64_t)splitter->rows[i].count;
        table->rows += (int64_t)splitter->rows[i].count;
        pass->owner->counters.rows_written += (int64_t)splitter->rows[i].count;
        TRY(packets[i] ? db_load_send(table->load, packets[i], err) : OK);
    }
    return OK;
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
