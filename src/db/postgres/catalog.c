/* Describes PostgreSQL's tables. */
#include "db/postgres/connection.h"

/* A domain counts as the type beneath it. The quoted name finds a table exactly as a statement
 * would; failing that, the name in lower case does, as if it had been written without quotes.
 * COPY ignores rules, and refuses row security and a view with no INSTEAD OF INSERT trigger. */
#define COLUMNS_SQL                                                                                \
    "WITH RECURSIVE found AS (SELECT c.oid, n.nspname, c.relname, "                                \
    "  row_security_active(c.oid) "                                                                \
    "  OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '3') "               \
    "  OR c.relkind = 'v' AND NOT EXISTS "                                                         \
    "  (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgtype & 68 = 68) AS needs_insert "       \
    "  FROM pg_class c "                                                                           \
    "  JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'v', 'm', "     \
    "'f') "                                                                                        \
    "  AND c.oid = coalesce(to_regclass($1), to_regclass(lower($1)))), "                           \
    "base AS (SELECT attnum, atttypid AS type, atttypmod AS modifier FROM pg_attribute "           \
    "  WHERE attrelid = (SELECT oid FROM found) AND attnum > 0 AND NOT attisdropped "              \
    "  UNION ALL SELECT attnum, typbasetype, greatest(modifier, typtypmod) FROM base "             \
    "  JOIN pg_type t ON t.oid = type WHERE typtype = 'd') "                                       \
    "SELECT f.oid, f.nspname, f.relname, a.attnum, a.attname, b.type, b.modifier, "                \
    "  format_type(a.atttypid, a.atttypmod), a.attnotnull, pg_get_expr(d.adbin, d.adrelid), "      \
    "  a.attidentity <> '', a.attgenerated <> '', "                                                \
    "  CASE WHEN NOT l.collisdeterministic OR t.typname IN ('citext', 'bpchar') "                  \
    "  THEN l.collname END, f.needs_insert "                                                       \
    "FROM found f JOIN pg_attribute a ON a.attrelid = f.oid JOIN base b USING (attnum) "           \
    "JOIN pg_type t ON t.oid = b.type AND t.typtype <> 'd' "                                       \
    "LEFT JOIN pg_attrdef d ON d.adrelid = f.oid AND d.adnum = a.attnum "                          \
    "LEFT JOIN pg_collation l ON l.oid = a.attcollation ORDER BY a.attnum"

enum {
    TABLE_OID,
    SCHEMA_NAME,
    TABLE_NAME,
    NUMBER,
    NAME,
    TYPE,
    MODIFIER,
    NATIVE_TYPE,
    NOT_NULL,
    DEFAULT,
    IDENTITY,
    GENERATED,
    COLLATION,
    NEEDS_INSERT
};

/* Keys on expressions, or on only some rows, say nothing about the columns. */
#define KEYS_SQL                                                                                   \
    "SELECT i.indisprimary, k.place, a.attname FROM pg_index i, "                                  \
    "unnest(i.indkey) WITH ORDINALITY k(number, place), pg_attribute a "                           \
    "WHERE i.indrelid = $1::oid AND i.indisunique AND i.indisvalid AND i.indpred IS NULL "         \
    "AND i.indexprs IS NULL AND k.place <= i.indnkeyatts AND a.attrelid = i.indrelid "             \
    "AND a.attnum = k.number ORDER BY i.indexrelid, k.place"

static Status
ask(Db *db, Arena *arena, const char *sql, DbParam param, Batch **rows, Error *err)
{
    return db_query_all(db, arena, sql, &(DbParams){&param, 1}, NULL, rows, err);
}

static DbColumn
column_at(Batch *rows, size_t row)
{
    PgType *type = NEW(rows->arena, PgType);
    *type = pg_type_of((Oid)batch_column(rows, TYPE)->ints[row],
                       (int)batch_column(rows, MODIFIER)->ints[row]);
    type->needs_insert = batch_column(rows, NEEDS_INSERT)->bools[row];
    const char *default_sql = db_result_text(rows, DEFAULT, row);
    bool generated = batch_column(rows, GENERATED)->bools[row];
    return (DbColumn){.name = db_result_text(rows, NAME, row),
                      .type = type->type,
                      .native_type = db_result_text(rows, NATIVE_TYPE, row),
                      .not_null = batch_column(rows, NOT_NULL)->bools[row],
                      .default_sql = generated ? NULL : default_sql,
                      .auto_increment = batch_column(rows, IDENTITY)->bools[row] ||
                                        str_starts_with(str_of(default_sql), STR("nextval(")),
                      .generated = generated,
                      .collation = db_result_text(rows, COLLATION, row),
                      .details = type};
}

static Status
add_keys(Db *db, Arena *arena, int64_t oid, DbTable *table, Error *err)
{
    Batch *rows;
    TRY(ask(db, arena, KEYS_SQL, db_param_int(oid), &rows, err));
    IntList *key = &table->primary_key;
    for (size_t row = 0; row < rows->rows; row++) {
        if (batch_column(rows, 1)->ints[row] == 1)
            key = batch_column(rows, 0)->bools[row] ? &table->primary_key
                                                    : LIST_ADD(arena, &table->unique_keys);
        *LIST_ADD(arena, key) = db_table_find(table, db_result_text(rows, 2, row));
    }
    return OK;
}

Status
pg_describe(Db *db, Arena *arena, DbName name, DbTable **described, Error *err)
{
    Batch *rows;
    TRY(ask(db, arena, COLUMNS_SQL, db_param_text(db_quoted_table(db, arena, name)), &rows, err));
    if (!rows->rows)
        return OK;
    DbTable *table = *described = NEW(arena, DbTable);
    table->name = (DbName){name.schema ? db_result_text(rows, SCHEMA_NAME, 0) : NULL,
                           db_result_text(rows, TABLE_NAME, 0), name.temporary};
    for (size_t row = 0; row < rows->rows; row++)
        *LIST_ADD(arena, &table->columns) = column_at(rows, row);
    return name.temporary ? OK
                          : add_keys(db, arena, batch_column(rows, TABLE_OID)->ints[0], table, err);
}

/* The rows of a partition are those of its parent. */
Status
pg_list_tables(Db *db, Arena *arena, const char *schema, DbNameList *names, Error *err)
{
    Batch *rows;
    TRY(ask(db, arena,
            "SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE nspname = coalesce($1, current_schema()) AND relkind IN ('r', 'p') "
            "AND NOT relispartition ORDER BY 1",
            db_param_text(schema), &rows, err));
    for (size_t row = 0; row < rows->rows; row++)
        *LIST_ADD(arena, names) = (DbName){.schema = schema, .name = db_result_text(rows, 0, row)};
    return OK;
}

Status
pg_has_schema(Db *db, Arena *arena, const char *schema, bool *found, Error *err)
{
    Batch *rows;
    TRY(ask(db, arena, "SELECT 1 FROM pg_namespace WHERE nspname = $1", db_param_text(schema),
            &rows, err));
    *found = rows->rows > 0;
    return OK;
}

/* Every type converts by way of text. A time with no zone is taken as UTC, as everywhere else. */
Status
pg_widen_column(Db *db, DbName table, const DbColumn *column, Error *err)
{
    Arena scratch = {0}, *arena = &scratch;
    Buf spelt = {0};
    pg_type_name(&spelt, column->type, false);
    const char *type = buf_finish(&spelt, arena), *name = db_quoted(db, arena, column->name);
    type = column->native_type ? column->native_type : type;
    const char *conversion = column->type.kind == TYPE_TEXT      ? "text"
                             : column->type.kind == TYPE_INSTANT ? "timestamp AT TIME ZONE 'UTC'"
                                                                 : type;
    Status st = db_executef(db, err, "ALTER TABLE %s ALTER COLUMN %s TYPE %s USING %s::text::%s",
                            db_quoted_table(db, arena, table), name, type, name, conversion);
    arena_free(arena);
    return st;
}
