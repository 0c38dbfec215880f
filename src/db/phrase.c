/* The differences between databases that steps meet. */
#include "db/phrase.h"

#include "data/cast.h"
#include "db/driver.h"

#include <stdlib.h>

DbFamily
db_family(const DbUrl *url)
{
    static const char *const schemes[] = {[DB_DUCKDB] = "duckdb",
                                          [DB_MYSQL] = "mysql",
                                          [DB_POSTGRES] = "postgres",
                                          [DB_SQLITE] = "sqlite"};
    for (DbFamily family = DB_DUCKDB; family <= DB_SQLITE; family++)
        if (str_starts_with(str_of(url->driver->schemes), str_of(schemes[family])))
            return family;
    return DB_OTHER;
}

/* Whether the column's type, less its size, is one of `names`, which have commas between. */
static bool
is_declared(const DbColumn *column, const char *names)
{
    const char *declared = column->native_type ? column->native_type : "";
    Str bare = str_trim((Str){declared, strcspn(declared, "(")});
    for (Str rest = str_of(names), name; str_split(&rest, ',', &name);)
        if (str_equal_nocase(bare, name))
            return true;
    return false;
}

bool
db_column_is_exact(const Db *db, const DbColumn *column)
{
    TypeKind kind = column->type.kind;
    if (kind == TYPE_TEXT)
        return !column->collation && !db_is(db, DB_OTHER) && !db_is(db, DB_MYSQL) &&
               is_declared(column, "text,varchar,character varying");
    if (db_is(db, DB_SQLITE)) /* which keeps times as text, in any spelling */
        return kind == TYPE_INT;
    return kind != TYPE_DOUBLE && kind != TYPE_BINARY && kind != TYPE_JSON;
}

bool
db_column_is_padded(const DbColumn *column)
{
    return is_declared(column, "char,character,bpchar,nchar");
}

bool
db_column_is_single(const Db *db, const DbColumn *column)
{
    if (db_is(db, DB_SQLITE))
        return false;
    return is_declared(column, db_is(db, DB_MYSQL) || db_is(db, DB_DUCKDB) ? "float" : "real");
}

int
db_column_second_decimals(const Db *db, const DbColumn *column)
{
    const char *bracket = column->native_type ? strchr(column->native_type, '(') : NULL;
    if (bracket && char_is_digit(bracket[1]) && bracket[2] == ')')
        return bracket[1] - '0';
    if (db_is(db, DB_MYSQL) || is_declared(column, "timestamp_s"))
        return 0;
    if (is_declared(column, "timestamp_ms"))
        return 3;
    return db_is(db, DB_SQLITE) || is_declared(column, "timestamp_ns") ? 9 : 6;
}

static void
add_cast(const Db *db, Buf *sql, const char *value, Type type)
{
    buf_printf(sql, "CAST(%s AS ", value);
    db->driver->dialect.type_name(sql, type, false);
    buf_add_char(sql, ')');
}

static void
add_placeholder(const Db *db, Buf *sql, const Type *type, int number)
{
    Buf placeholder = {0};
    db_sql_placeholder(db, &placeholder, number);
    if (type && db_is(db, DB_POSTGRES) && type->kind != TYPE_TEXT && type->kind != TYPE_NULL)
        add_cast(db, sql, buf_text(&placeholder), *type);
    else
        buf_add_str(sql, buf_str(&placeholder));
    buf_free(&placeholder);
}

static void
add_sample(const Db *db, Buf *sql, const Type *type, int number)
{
    static const char *const in_mysql[TYPE_KIND_COUNT] = {
        [TYPE_BOOL] = "TRUE",
        [TYPE_INT] = "1000000000000",
        [TYPE_DOUBLE] = "1e0",
        [TYPE_DECIMAL] = "CAST(1 AS DECIMAL(60,20))",
        [TYPE_BIGDEC] = "CAST(1 AS DECIMAL(60,20))",
        [TYPE_TEXT] = "'1'",
        [TYPE_DATE] = "DATE '2000-01-01'",
        [TYPE_TIME] = "TIME '01:00:00.000001'",
        [TYPE_TIMESTAMP] = "TIMESTAMP '2000-01-01 00:00:00.000001'",
        [TYPE_INSTANT] = "TIMESTAMP '2000-01-01 00:00:00.000001'"};
    if (db_is(db, DB_MYSQL))
        buf_add_text(sql, in_mysql[type->kind] ? in_mysql[type->kind] : "NULL");
    else if (db_is(db, DB_OTHER) || db_is(db, DB_POSTGRES))
        add_placeholder(db, sql, type, number);
    else if (type->kind == TYPE_TEXT || type->kind == TYPE_NULL)
        buf_add_text(sql, "NULL");
    else
        add_cast(db, sql, "1", *type);
}

static const char *
replace_marks(const Db *db, Arena *arena, const char *sql, const Type *types, int count,
              void (*add)(const Db *, Buf *, const Type *, int))
{
    Buf replaced = {0};
    for (int i = 0; i < count; i++) {
        const char *mark = db_sql_find_mark(db->driver, sql);
        if (!mark)
            break;
        buf_add(&replaced, sql, (size_t)(mark - sql));
        add(db, &replaced, types ? &types[i] : NULL, i + 1);
        sql = mark + 1;
    }
    buf_add_text(&replaced, sql);
    return buf_finish(&replaced, arena);
}

const char *
db_sql_with_placeholders(const Db *db, Arena *arena, const char *sql, const Type *types, int count)
{
    return replace_marks(db, arena, sql, types, count, add_placeholder);
}

const char *
db_sql_with_samples(const Db *db, Arena *arena, const char *sql, const Type *types, int count)
{
    return replace_marks(db, arena, sql, types, count, add_sample);
}

bool
db_sql_needs_commit(const Db *db, const char *statement)
{
    const DbDriver *driver = db->driver;
    if (db_is(db, DB_MYSQL))
        return db_sql_starts_with(driver, statement,
                                  "create alter drop rename truncate grant revoke analyze optimize "
                                  "repair flush lock unlock") &&
               !db_sql_after_word(driver, statement, "temporary");
    if (db_sql_starts_with(driver, statement, "vacuum"))
        return true;
    if (!db_is(db, DB_POSTGRES) || !db_sql_starts_with(driver, statement, "create drop reindex"))
        return false;
    const char *object = db_sql_after_word(driver, statement, "create drop reindex");
    return db_sql_starts_with(driver, object, "database tablespace") ||
           db_sql_after_word(driver, statement, "concurrently");
}

Status
db_query_ints(Db *db, Arena *arena, const char *sql, size_t count, int64_t *values, Error *err)
{
    Batch *rows;
    TRY(db_query_all(db, arena, sql, NULL, NULL, &rows, err));
    if (rows->rows != count || !rows->count)
        return error_set(err, ERR_RUN, "'%s' gave %zu rows, not %zu", SHOW(str_of(sql)), rows->rows,
                         count);
    const Column *found = batch_column(rows, 0);
    const Cast *cast;
    TRY(cast_new(arena, found->type, TYPE_OF(TYPE_INT), NULL, &cast, err));
    RowErrors errors = {.arena = arena};
    memcpy(values, cast_apply(cast, arena, found, count, "1", &errors)->ints,
           count * sizeof *values);
    return db_first_row_error(&errors, err) == OK ? OK : ERR_RUN;
}

static int
compare_keys(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static Status
last_ids(Db *db, Arena *arena, size_t count, int64_t *keys, Error *err)
{
    int64_t first_and_step[2];
    TRY(db_query_ints(db, arena,
                      "SELECT LAST_INSERT_ID() UNION ALL SELECT @@auto_increment_increment", 2,
                      first_and_step, err));
    for (size_t row = 0; row < count; row++)
        keys[row] = first_and_step[0] + (int64_t)row * first_and_step[1];
    return OK;
}

Status
db_insert_for_keys(Db *db, Arena *arena, const char *head, const char *values, DbName table,
                   const char *column, size_t count, int64_t *keys, Error *err)
{
    const char *key = db_quoted(db, arena, column), *sql = NULL;
    switch (db->driver->dialect.key_return) {
    case KEY_BY_RETURNING:
        sql = arena_printf(arena, "%s %s RETURNING %s", head, values, key);
        break;
    case KEY_BY_OUTPUT:
        sql = arena_printf(arena, "%s OUTPUT INSERTED.%s %s", head, key, values);
        break;
    case KEY_BY_FINAL_TABLE:
        sql = arena_printf(arena, "SELECT %s FROM FINAL TABLE (%s %s)", key, head, values);
        break;
    case KEY_BY_ROWID:
        TRY(db_executef(db, err, "%s %s", head, values));
        sql = arena_printf(arena, "SELECT %s FROM %s WHERE rowid = last_insert_rowid()", key,
                           db_quoted_table(db, arena, table));
        break;
    case KEY_BY_LAST_ID:
        TRY(db_executef(db, err, "%s %s", head, values));
        return last_ids(db, arena, count, keys, err);
    case KEY_NOT_RETURNED:
        return error_set(err, ERR_USAGE,
                         "this server cannot tell us the keys that it makes for column %s; take "
                         "them from a sequence",
                         column);
    }
    TRY(db_query_ints(db, arena, sql, count, keys, err));
    qsort(keys, count, sizeof *keys, compare_keys);
    return OK;
}

Status
db_next_values(Db *db, Arena *arena, DbName sequence, size_t count, int64_t *values, Error *err)
{
    const char *name = db_name_shown(arena, sequence);
    if (db_is(db, DB_POSTGRES) || db_is(db, DB_DUCKDB)) {
        Buf sql = {0};
        buf_add_text(&sql, "SELECT nextval(");
        buf_add_quoted(&sql, str_of(name), '\'');
        buf_printf(&sql, ") FROM generate_series(1, %zu)", count);
        return db_query_ints(db, arena, buf_finish(&sql, arena), count, values, err);
    }
    if (db_is(db, DB_SQLITE))
        return error_set(err, ERR_USAGE, "SQLite has no sequences");
    if (db_is(db, DB_MYSQL))
        name = db_quoted_table(db, arena, sequence);
    bool oracle = db_is(db, DB_OTHER) && strcasestr(db->url->shown, "oracle");
    const char *sql = oracle ? arena_printf(arena, "SELECT %s.nextval FROM dual", name)
                             : arena_printf(arena, "SELECT NEXT VALUE FOR %s", name);
    for (size_t i = 0; i < count; i++)
        TRY(db_query_ints(db, arena, sql, 1, &values[i], err));
    return OK;
}

Status
db_count_columnar(Db *db, const DbTable *table, int64_t *rows, Error *err)
{
    Arena arena = {0};
    const char *sql = arena_printf(&arena, "SELECT count(*) FROM (SELECT rowid FROM %s)",
                                   db_quoted_table(db, &arena, table->name));
    *rows = -1;
    Status st = db_query_ints(db, &arena, sql, 1, rows, err);
    arena_free(&arena);
    return st == ERR_USAGE ? OK : st; /* a view has no rowid */
}
