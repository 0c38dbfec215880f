/* Lists views and routines, by each database's catalog. */
#include "db/objects.h"

#include "db/phrase.h"

/* `queries` has one for each DbFamily, or NULL. */
static Status
ask(Db *db, Arena *arena, const char *const queries[], Batch **rows, Error *err)
{
    const char *sql = queries[db_family(db_url(db))];
    return sql ? db_query_all(db, arena, sql, NULL, NULL, rows, err)
               : error_set(err, ERR_RUN, "only the tables of this kind of database can be listed");
}

Status
db_list_views(Db *db, Arena *arena, const char *schema, DbNameList *names, Error *err)
{
    static const char *const queries[] = {
        [DB_DUCKDB] = "SELECT schema_name, view_name, current_schema() FROM duckdb_views() "
                      "WHERE NOT internal AND database_name = current_database() ORDER BY 2",
        [DB_MYSQL] = "SELECT table_schema, table_name, database() FROM information_schema.tables "
                     "WHERE table_type = 'VIEW' ORDER BY CAST(table_name AS BINARY)",
        [DB_POSTGRES] = "SELECT schemaname::text, viewname::text, current_schema()::text "
                        "FROM pg_views ORDER BY viewname",
        [DB_SQLITE] =
            "SELECT schema, name, 'main' FROM pragma_table_list WHERE type = 'view' ORDER BY 2"};
    Batch *rows = NULL;
    TRY(ask(db, arena, queries, &rows, err));
    *names = (DbNameList){0};
    for (size_t row = 0; row < rows->rows; row++)
        if (text_equal(db_result_text(rows, 0, row),
                       schema ? schema : db_result_text(rows, 2, row)))
            *LIST_ADD(arena, names) =
                (DbName){.schema = schema, .name = db_result_text(rows, 1, row)};
    return OK;
}

Status
db_list_routines(Db *db, Arena *arena, DbNameList *names, Error *err)
{
    static const char *const queries[DB_SQLITE + 1] = {
        [DB_MYSQL] = "SELECT routine_schema, routine_name FROM information_schema.routines "
                     "WHERE routine_schema = database() ORDER BY 2",
        [DB_POSTGRES] = "SELECT NULL::text, proname::text FROM pg_proc "
                        "WHERE pg_get_userbyid(proowner) = current_user ORDER BY proname"};
    *names = (DbNameList){0};
    if (db_is(db, DB_DUCKDB) || db_is(db, DB_SQLITE))
        return OK;
    Batch *rows = NULL;
    TRY(ask(db, arena, queries, &rows, err));
    for (size_t row = 0; row < rows->rows; row++)
        *LIST_ADD(arena, names) =
            (DbName){.schema = db_result_text(rows, 0, row), .name = db_result_text(rows, 1, row)};
    return OK;
}
