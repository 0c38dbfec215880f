/* Tables that a transaction drops. Until it commits they are only moved aside, and listed in a
 * table named after the lock that it holds. The transaction's last act is to add an empty name to
 * that list, so whoever takes the lock after a crash knows whether to drop them or put them back.
 */
#include "base/log.h"
#include "db/mysql/connection.h"

#include <inttypes.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static bool
is_own(const MyConnection *state, const char *list)
{
    for (int i = 0; i < state->dropped_lists.count; i++)
        if (text_equal(state->dropped_lists.items[i], list))
            return true;
    return false;
}

static Status
run(MyLink *link, const char *sql, Error *err)
{
    return my_run(link, str_of(sql), err);
}

/* A table that has come to hold rows is never dropped to make way. */
static Status
put_back(Db *db, MyLink *link, const char *name, const char *aside, Error *err)
{
    Arena *arena = &db->arena;
    MyAnswer used = {0};
    Status st = run(link, arena_printf(arena, "SELECT 1 FROM %s LIMIT 0", aside), err);
    if (st != OK)
        return my_lacks_table(link) ? OK : st;
    st = my_ask(link, arena, arena_printf(arena, "SELECT 1 FROM %s LIMIT 1", name), &used, err);
    if (st != OK && !my_lacks_table(link))
        return st;
    if (used.rows.count) {
        log_line("%s has new rows, so its earlier ones stay in %s", name, aside);
        return OK;
    }
    TRY(run(link, arena_printf(arena, "DROP TABLE IF EXISTS %s", name), err));
    return run(link, arena_printf(arena, "RENAME TABLE %s TO %s", aside, name), err);
}

static Status
settle(Db *db, MyLink *link, const char *list, Error *err)
{
    Arena *arena = &db->arena;
    MyAnswer answer;
    TRY(my_ask(link, arena,
               arena_printf(arena, "SELECT name, aside FROM %s ORDER BY id DESC", list), &answer,
               err));
    bool committed = answer.rows.count && !*answer.rows.items[0][0];
    for (int i = committed; i < answer.rows.count; i++) {
        const char *name = answer.rows.items[i][0], *aside = answer.rows.items[i][1];
        TRY(committed ? run(link, arena_printf(arena, "DROP TABLE IF EXISTS %s", aside), err)
                      : put_back(db, link, name, aside, err));
    }
    return run(link, arena_printf(arena, "DROP TABLE %s", list), err);
}

Status
my_dropped_recover(Db *db, const char *lock, Error *err)
{
    MyConnection *state = db->state;
    Arena *arena = &db->arena;
    const char *list = state->dropped_list = arena_printf(
        arena, "samovar_dropped_%016" PRIx64, (uint64_t)XXH3_64bits(lock, strlen(lock)));
    if (is_own(state, list))
        return OK;
    MyAnswer found;
    TRY(my_ask(&state->main, arena,
               arena_printf(arena,
                            "SELECT 1 FROM information_schema.tables WHERE table_schema = "
                            "DATABASE() AND table_name = '%s'",
                            list),
               &found, err));
    MyLink *link = NULL;
    bool may_hold_table = false;
    if (!found.rows.count)
        return OK;
    TRY(my_link_to_define(db, &link, &may_hold_table, err));
    return error_context(err, settle(db, link, list, err), "cannot clear up after an earlier run");
}

Status
my_drop_table(Db *db, DbName table, Error *err)
{
    MyConnection *state = db->state;
    Arena *arena = &db->arena;
    DbTable *found;
    TRY(db_describe(db, arena, table, &found, err));
    if (!found)
        return OK;
    const char *name = db_quoted_table(db, arena, table), *list = state->dropped_list;
    if (!db->in_transaction || !list || str_starts_with(str_of(table.name), STR("samovar_new_")))
        return my_define(db, arena_printf(arena, "DROP TABLE %s", name), err);
    TRY(my_check_replaceable(db, table, err));
    TRY(my_before_naming(db, name, err));
    table.name = arena_printf(arena, "samovar_dropped_%lu_%d",
                              my.mysql_thread_id(state->main.handle), ++db->staging_count);
    const char *aside = db_quoted_table(db, arena, table);
    MyLink *link = NULL;
    TRY(my_link_apart(db, &link, err));
    if (!is_own(state, list)) {
        *LIST_ADD(arena, &state->dropped_lists) = list;
        TRY(run(link,
                arena_printf(arena,
                             "CREATE TABLE %s (id INT AUTO_INCREMENT PRIMARY KEY, name TEXT NOT "
                             "NULL, aside TEXT NOT NULL) %s",
                             list, db->table_options),
                err));
    }
    TRY(run(link,
            arena_printf(arena, "INSERT INTO %s (name, aside) VALUES (%s, %s)", list,
                         my_quoted(db, arena, name), my_quoted(db, arena, aside)),
            err));
    return my_define(db, arena_printf(arena, "RENAME TABLE %s TO %s", name, aside), err);
}

Status
my_dropped_mark(Db *db, Error *err)
{
    MyConnection *state = db->state;
    for (int i = 0; i < state->dropped_lists.count; i++)
        TRY(run(&state->main,
                arena_printf(&db->arena, "INSERT INTO %s (name, aside) VALUES ('', '')",
                             state->dropped_lists.items[i]),
                err));
    return OK;
}

void
my_dropped_end(Db *db, MyLink *link)
{
    MyConnection *state = db->state;
    Error err;
    for (; state->dropped_lists.count; state->dropped_lists.count--)
        if (settle(db, link, state->dropped_lists.items[state->dropped_lists.count - 1], &err) !=
            OK)
            log_line("the next run will clear up, since this one cannot: %s", err.message);
}
