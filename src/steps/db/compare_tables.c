/* compare_tables: counts the differences between the two tables that each row names.
 *
 * The first table's rows are held in memory, encoded, and the second is streamed past them. */
#include "base/key_table.h"
#include "base/process.h"
#include "data/cast.h"
#include "data/key.h"
#include "db/census.h"
#include "db/sql.h"
#include "steps/db/load_sink.h"
#include "steps/db/statement.h"

enum { NAME_TABLE, NAME_SCHEMA, NAME_OTHER, NAME_OTHER_SCHEMA, NAME_KEY, NAME_EXCEPT, NAME_COUNT };
enum { DIFFERENCES, ROWS, OTHER_ROWS, MISSING, CHANGED, EXTRA, TALLY_COUNT };

typedef struct {
    const char *names[NAME_COUNT];
    const char *connection, *other_connection;
    TextList as;
} CompareConfig;

typedef struct {
    Session *sessions[2];
    Parameters names;
} CompareState;

typedef struct {
    const char *values;
    uint32_t size_bytes;
    bool is_met; /* in the second table */
} HeldRow;

typedef struct {
    Task *task;
    Db *dbs[2];
    DbTable *tables[2];
    IntList columns[2]; /* the key's come first */
    int key_count;
    Schema schema;             /* of the first table's rows */
    KeyTable keys, extra_keys; /* the first table's, and those that only the second has */
    Buf held;                  /* a HeldRow for each of the first */
    Arena values;
    size_t charged_bytes;
    int64_t tally[TALLY_COUNT];
} Comparison;

#define NAME_OPTION(spelling, index)                                                               \
    .name = (spelling), .kind = OPT_EXPR, .offset = offsetof(CompareConfig, names[index])

static const Option compare_options[] = {
    {NAME_OPTION("table", NAME_TABLE), .required = true, .help = "Gives the first table's name."},
    {NAME_OPTION("schema", NAME_SCHEMA), .fallback = "''", .help = "Gives its schema."},
    {NAME_OPTION("other", NAME_OTHER), .required = true, .help = "Gives the second table's name."},
    {NAME_OPTION("other_schema", NAME_OTHER_SCHEMA), .fallback = "''", .help = "Gives its schema."},
    {NAME_OPTION("key", NAME_KEY), .required = true,
     .help = "Gives the columns that identify a row, with commas between."},
    {NAME_OPTION("except", NAME_EXCEPT), .fallback = "''",
     .help = "Gives the columns that are not compared."},
    {OPTION(CompareConfig, as, OPT_TEXT), .list = true,
     .help = "Other names for the six new columns: differences, rows, other_rows, missing (from "
             "the second table), changed and extra."},
    {OPTION_CONNECTION(CompareConfig)},
    {OPTION(CompareConfig, other_connection, OPT_CONNECTION),
     .help = "The second table's database, if it is another."},
    {0},
};

static Status
compare_bind(Step *step, Error *err)
{
    static const char *const tallies[] = {"differences", "rows",    "other_rows",
                                          "missing",     "changed", "extra"};
    const CompareConfig *config = step->config;
    CompareState *state = step->state;
    if (config->as.count && config->as.count != TALLY_COUNT)
        return error_set(err, ERR_USAGE, "`as` needs %d names", TALLY_COUNT);
    Schema *output = step_pass_through(step);
    for (int i = 0; i < TALLY_COUNT; i++)
        schema_add(step->arena, output,
                   schema_free_name(step->arena, output,
                                    config->as.count ? config->as.items[i] : tallies[i]),
                   TYPE_OF(TYPE_INT));
    TextList names = {(const char **)config->names, NAME_COUNT};
    TRY(parameters_bind(step, &(Access){0}, &names, &state->names, err));
    for (int i = 0; i < NAME_COUNT; i++)
        if (state->names.types[i].kind != TYPE_TEXT)
            return error_set(err, ERR_USAGE, "%s is not text", config->names[i]);
    TRY(session_bind(step, config->connection, false, &state->sessions[0], err));
    return session_bind(step,
                        config->other_connection ? config->other_connection : config->connection,
                        false, &state->sessions[1], err);
}

static bool
has_index(const IntList *list, int index)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == index)
            return true;
    return false;
}

static Status
find_columns(Arena *arena, const DbTable *table, const char *names, bool required, IntList *found,
             Error *err)
{
    Str rest = str_of(names);
    for (Str piece; str_split(&rest, ',', &piece);) {
        const char *name = arena_text(arena, str_trim(piece));
        int index = db_table_find(table, name);
        if (index >= 0)
            *LIST_ADD(arena, found) = index;
        if (index < 0 && required) {
            db_table_refuse_column(arena, table, name, err);
            return ERR_RUN;
        }
    }
    return OK;
}

/* Describes one side's table, and chooses its columns. */
static Status
prepare_side(Comparison *comparison, int side, const char *const *names, Error *err)
{
    Arena *arena = comparison->task->arena;
    const CompareState *state = comparison->task->step->state;
    const char *table = names[side ? NAME_OTHER : NAME_TABLE];
    const char *schema = names[side ? NAME_OTHER_SCHEMA : NAME_SCHEMA];
    if (!*table || !*names[NAME_KEY])
        return error_set(err, ERR_RUN, "a row names no %s", *table ? "key" : "table");
    DbName name = {.schema = *schema ? schema : NULL, .name = table};
    TRY(session_db(state->sessions[side], &comparison->dbs[side], err));
    TRY(db_describe(comparison->dbs[side], arena, name, &comparison->tables[side], err));
    const DbTable *found = comparison->tables[side];
    if (!found)
        return db_refuse_table(comparison->dbs[side], arena, name, err);
    IntList *columns = &comparison->columns[side], left_out = {0};
    TRY(find_columns(arena, found, names[NAME_KEY], true, columns, err));
    TRY(find_columns(arena, found, names[NAME_EXCEPT], false, &left_out, err));
    comparison->key_count = columns->count;
    for (int i = 0; i < found->columns.count; i++)
        if (!has_index(columns, i) && !has_index(&left_out, i))
            *LIST_ADD(arena, columns) = i;
    return OK;
}

/* Puts the second table's columns in the order of the first's. */
static Status
pair_columns(Comparison *comparison, Error *err)
{
    Arena *arena = comparison->task->arena;
    IntList *columns = comparison->columns;
    DbTable *const *tables = comparison->tables;
    if (columns[0].count != columns[1].count)
        return error_set(err, ERR_RUN, "%s has %d columns to compare, but %s has %d",
                         db_name_shown(arena, tables[0]->name), columns[0].count,
                         db_name_shown(arena, tables[1]->name), columns[1].count);
    for (int i = 0; i < columns[0].count; i++) {
        const char *name = tables[0]->columns.items[columns[0].items[i]].name;
        columns[1].items[i] = db_table_find(tables[1], name);
        if (columns[1].items[i] < 0) {
            db_table_refuse_column(arena, tables[1], name, err);
            return ERR_RUN;
        }
    }
    return OK;
}

static Status
convert_batch(const Comparison *comparison, Arena *arena, Batch *batch, Error *err)
{
    for (int i = 0; i < batch->count; i++) {
        const Field *field = &comparison->schema.items[i];
        const Column *from = batch_column(batch, i);
        const Cast *cast = NULL;
        TRY(cast_new(arena, from->type, field->type, NULL, &cast, err));
        const Column *to = cast_apply(cast, arena, from, batch->rows, field->name, NULL);
        for (size_t row = 0; to != from && row < batch->rows; row++)
            if (column_get(to, row).null && !column_get(from, row).null)
                return error_set(err, ERR_RUN, "'%s' does not fit the first table's column '%s'",
                                 SHOW(value_to_text(arena, from->type, column_get(from, row))),
                                 field->name);
        batch_set(batch, i, to);
    }
    return OK;
}

/* These two give false if a key is repeated. */
static bool
hold_rows(Comparison *comparison, const Str *keys, const Str *values, uint32_t *ids, size_t rows)
{
    key_table_insert(&comparison->keys, keys, rows, ids);
    HeldRow *held = (HeldRow *)buf_reserve(&comparison->held, rows * sizeof(HeldRow));
    comparison->held.len += rows * sizeof(HeldRow);
    for (size_t row = 0; row < rows; row++)
        held[row] =
            (HeldRow){arena_str(&comparison->values, values[row]).ptr, (uint32_t)values[row].len};
    return (int64_t)comparison->keys.count == comparison->tally[ROWS];
}

static bool
meet_rows(Comparison *comparison, Str *keys, const Str *values, uint32_t *ids, size_t rows)
{
    int64_t *tally = comparison->tally;
    size_t extra = 0;
    key_table_find(&comparison->keys, keys, rows, ids);
    for (size_t row = 0; row < rows; row++) {
        if (ids[row] == KEY_MISSING) {
            keys[extra++] = keys[row];
            continue;
        }
        HeldRow *held = (HeldRow *)comparison->held.data + ids[row];
        if (held->is_met)
            return false;
        held->is_met = true;
        tally[CHANGED] += !str_equal((Str){held->values, held->size_bytes}, values[row]);
    }
    tally[EXTRA] += (int64_t)extra;
    key_table_insert(&comparison->extra_keys, keys, extra, ids);
    return (int64_t)comparison->extra_keys.count == tally[EXTRA];
}

static Status
take_batch(Comparison *comparison, int side, Arena *arena, Batch *batch, Error *err)
{
    int key_count = comparison->key_count;
    size_t rows = batch->rows;
    TRY(convert_batch(comparison, arena, batch, err));
    KeyPart *parts = RAW_ARRAY(arena, KeyPart, (size_t)batch->count);
    for (int i = 0; i < batch->count; i++)
        parts[i] = (KeyPart){.column = i};
    Str *keys = memcpy(RAW_ARRAY(arena, Str, rows), key_encode(arena, batch, parts, key_count),
                       rows * sizeof(Str));
    const Str *values = key_encode(arena, batch, parts + key_count, batch->count - key_count);
    uint32_t *ids = RAW_ARRAY(arena, uint32_t, rows);
    comparison->tally[ROWS + side] += (int64_t)rows;
    if (side ? !meet_rows(comparison, keys, values, ids, rows)
             : !hold_rows(comparison, keys, values, ids, rows))
        return error_set(err, ERR_RUN, "two rows of %s have the same key",
                         db_name_shown(arena, comparison->tables[side]->name));
    size_t held = key_table_size_bytes(&comparison->keys) +
                  key_table_size_bytes(&comparison->extra_keys) + comparison->held.capacity +
                  comparison->values.size_bytes;
    size_t more = held - MIN(held, comparison->charged_bytes);
    TRY(budget_charge(comparison->task->step->settings->budget, more, "a compared table", err));
    comparison->charged_bytes += more;
    return process_check_stop(err);
}

static Status
read_side(Comparison *comparison, int side, Error *err)
{
    Arena *arena = comparison->task->arena;
    Db *db = comparison->dbs[side];
    Buf sql = {0};
    buf_add_text(&sql, "SELECT ");
    db_sql_columns(db, &sql, NULL, comparison->tables[side], &comparison->columns[side]);
    buf_add_text(&sql, " FROM ");
    db_sql_table(db, &sql, comparison->tables[side]->name);
    DbQuery *query = NULL;
    db_lock(db);
    Status st = db_query_open(db, buf_finish(&sql, arena), &query, err);
    if (st == OK)
        st = db_query_start(query, NULL, err);
    if (st == OK && !side)
        comparison->schema = db_query_schema_copy(arena, query);
    Arena scratch = {0};
    for (Batch *batch = NULL; st == OK; arena_reset(&scratch)) {
        st = db_query_next(query, &scratch, &batch, err);
        if (st != OK || !batch)
            break;
        st = take_batch(comparison, side, &scratch, batch, err);
    }
    arena_free(&scratch);
    db_query_close(query);
    db_unlock(db);
    return st;
}

static Status
compare(Comparison *comparison, const char *const *names, Error *err)
{
    TRY(prepare_side(comparison, 0, names, err));
    TRY(prepare_side(comparison, 1, names, err));
    TRY(pair_columns(comparison, err));
    IntList key = {comparison->columns[0].items, comparison->key_count};
    TRY(census_reserve_all(comparison->dbs[0], comparison->tables[0], &key, &comparison->keys,
                           err));
    Status st = read_side(comparison, 0, err);
    key_table_expect_searches(&comparison->keys);
    if (st == OK)
        st = read_side(comparison, 1, err);
    int64_t *tally = comparison->tally;
    tally[MISSING] = tally[ROWS] - (tally[OTHER_ROWS] - tally[EXTRA]);
    tally[DIFFERENCES] = tally[MISSING] + tally[CHANGED] + tally[EXTRA];
    budget_refund(comparison->task->step->settings->budget, comparison->charged_bytes);
    key_table_free(&comparison->keys);
    key_table_free(&comparison->extra_keys);
    buf_free(&comparison->held);
    arena_free(&comparison->values);
    return st;
}

static Status
compare_push(Task *task, Batch *batch, Error *err)
{
    const CompareState *state = task->step->state;
    Batch *given = fits_apply(state->names.fits, NAME_COUNT, batch, &task->errors);
    TRY(reject_from_both(task, &batch, &given, err));
    Batch *out = batch_extend(batch, TALLY_COUNT);
    Column *tallies[TALLY_COUNT];
    for (int i = 0; i < TALLY_COUNT; i++)
        tallies[i] = column_new(task->arena, TYPE_OF(TYPE_INT), batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        const char *names[NAME_COUNT];
        for (int i = 0; i < NAME_COUNT; i++) {
            const char *name = db_result_text(given, i, row);
            names[i] = name ? name : "";
        }
        Comparison comparison = {
            .task = task, .keys.is_seldom_searched = true, .extra_keys.is_seldom_searched = true};
        TRY(compare(&comparison, names, err));
        for (int i = 0; i < TALLY_COUNT; i++)
            tallies[i]->ints[row] = comparison.tally[i];
    }
    for (int i = 0; i < TALLY_COUNT; i++)
        batch_set(out, batch->count + i, tallies[i]);
    task_emit(task, PORT_MAIN, out);
    return OK;
}

const StepType step_type_compare_tables = {
    .name = "compare_tables",
    .help = "Adds to each row how the two tables that it names differ. The first must fit in "
            "memory.",
    .options = compare_options,
    .config_size = sizeof(CompareConfig),
    .state_size = sizeof(CompareState),
    .bind = compare_bind,
    .push = compare_push,
};
