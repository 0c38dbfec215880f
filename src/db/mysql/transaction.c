/* Keeps a run one transaction on a server where DDL commits. */
#include "base/log.h"
#include "base/process.h"
#include "db/mysql/connection.h"

#include <mysqld_error.h>

#define COMMITTING_WORDS                                                                           \
    "create alter drop rename truncate lock grant revoke analyze optimize repair"
/* How long DDL waits for a table that our own transaction may be holding. */
#define SHORT_WAIT "SET lock_wait_timeout = 5"

Status
my_ready(Db *db, Error *err)
{
    MyConnection *state = db->state;
    TRY(process_check_stop(err));
    TRY(db_flush(db, err));
    return state->streaming ? my_query_drain(state->streaming, err) : OK;
}

static Status
open_side(Db *db, Error *err)
{
    MyConnection *state = db->state;
    if (state->side.handle)
        return OK;
    TRY(my_link_open(db, &state->side, err));
    return state->use_sql ? my_run(&state->side, str_of(state->use_sql), err) : OK;
}

Status
my_link_apart(Db *db, MyLink **link, Error *err)
{
    MyConnection *state = db->state;
    *link = db->in_transaction ? &state->side : &state->main;
    return db->in_transaction ? open_side(db, err) : my_ready(db, err);
}

/* READ COMMITTED shows the tables that the side link makes, and what a lock's last holder wrote. */
Status
my_begin(Db *db, Error *err)
{
    MyConnection *state = db->state;
    TRY(my_ready(db, err));
    TRY(my_run(&state->main, STR("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"), err));
    return my_run(&state->main, STR("SET autocommit = 0"), err);
}

/* For what follows a commit, and so must not fail the run. */
static void
clear_up(MyLink *link, const char *sql)
{
    Error err;
    if (my_run(link, str_of(sql), &err) != OK)
        log_line("could not clear up with %s: %s", sql, err.message);
}

/* One RENAME is atomic. */
static Status
swap_now(Db *db, const MySwap *swap, Error *err)
{
    MyLink *link = &((MyConnection *)db->state)->main;
    Arena *arena = &db->arena;
    DbName aside = {swap->name.schema, arena_printf(arena, "%s_old", swap->loaded.name), false};
    const char *name = db_quoted_table(db, arena, swap->name);
    const char *old = db_quoted_table(db, arena, aside);
    const char *drop = arena_printf(arena, "DROP TABLE IF EXISTS %s", old);
    const char *rename = arena_printf(arena, "RENAME TABLE %s TO %s, %s TO %s", name, old,
                                      db_quoted_table(db, arena, swap->loaded), name);
    TRY(my_run(link, str_of(drop), err));
    TRY(error_context(err, my_run(link, str_of(rename), err),
                      "the new rows are committed in %s, but it could not take the place of %s",
                      swap->loaded.name, swap->name.name));
    clear_up(link, drop);
    return OK;
}

static Status
commit_and_swap(Db *db, Error *err)
{
    MyConnection *state = db->state;
    TRY(my_dropped_mark(db, err));
    TRY(my_run(&state->main, STR("COMMIT"), err));
    state->has_written = false;
    int swap_count = state->swaps.count;
    state->undos.count = state->swaps.count = 0;
    for (int i = 0; i < swap_count; i++)
        TRY(swap_now(db, &state->swaps.items[i], err));
    my_dropped_end(db, &state->main);
    return OK;
}

static Status
commit_so_far(Db *db, Error *err)
{
    MyLink *link = &((MyConnection *)db->state)->main;
    TRY(my_ready(db, err));
    link->is_committing = true;
    Status st = commit_and_swap(db, err);
    link->is_committing = false;
    return st;
}

Status
my_commit(Db *db, Error *err)
{
    MyConnection *state = db->state;
    TRY(commit_so_far(db, err));
    /* The rows are safe by now; a connection that fails here fails its next statement too. */
    Error ignored;
    if (my_run(&state->main, STR("SET autocommit = 1"), &ignored) == OK && state->has_locks)
        state->has_locks = my_run(&state->main, STR("DO RELEASE_ALL_LOCKS()"), &ignored) != OK;
    return OK;
}

static Status
commit_early(Db *db, const char *reason, Error *err)
{
    MyConnection *state = db->state;
    if (state->has_written && !db->options.quiet)
        log_line("committing what was written to %s so far, since %s", db->url->shown, reason);
    return commit_so_far(db, err);
}

Status
my_before_naming(Db *db, const char *sql, Error *err)
{
    MyConnection *state = db->state;
    for (int i = 0; i < state->swaps.count; i++)
        if (db_sql_mentions(db->driver, sql, state->swaps.items[i].name.name))
            return commit_early(db, "a later step uses a table that was replaced", err);
    return OK;
}

Status
my_before_running(Db *db, const char *sql, Error *err)
{
    MyConnection *state = db->state;
    const DbDriver *driver = db->driver;
    if (db_sql_starts_with(driver, sql, "use")) {
        state->use_sql = arena_text(&db->arena, str_of(sql));
        my_link_close(&state->side);
    } else if (!db_sql_starts_with(driver, sql, COMMITTING_WORDS)) {
        state->has_written = state->has_written ||
                             (db->in_transaction && !db_sql_only_reads(driver, sql) &&
                              !db_sql_starts_with(driver, sql, "set savepoint release rollback"));
    } else if (db_sql_starts_with(driver, sql, "create drop") &&
               db_sql_starts_with(driver, db_sql_after_word(driver, sql, "temporary") ?: "",
                                  "table tables")) {
        *LIST_ADD(&db->arena, &state->temporaries) = arena_text(&db->arena, str_of(sql));
    } else if (db->in_transaction) {
        return commit_early(db, "MySQL commits before such a statement", err);
    }
    return OK;
}

/* Locks belong to the whole server, and their names are short. */
Status
my_take_named_lock(Db *db, const char *name, Error *err)
{
    MyConnection *state = db->state;
    TRY(my_ready(db, err));
    for (int wait_s = 0;; wait_s = 3600) {
        MyAnswer answer;
        const char *sql = arena_printf(
            &db->arena, "SELECT GET_LOCK(SHA2(CONCAT_WS('.', DATABASE(), %s), 224), %d)",
            my_quoted(db, &db->arena, name), wait_s);
        TRY(my_ask(&state->main, &db->arena, sql, &answer, err));
        TRY(process_check_stop(err));
        if (!answer.rows.count || !answer.rows.items[0][0])
            return error_set(err, ERR_RUN, "the server ended our wait for another load");
        if (text_equal(answer.rows.items[0][0], "1"))
            break;
        if (!wait_s && !db->options.quiet)
            log_line("waiting for another load into %s", db->url->shown);
    }
    state->has_locks = true;
    return my_dropped_recover(db, name, err);
}

/* Takes `before` and the quoted name after it. NULL if the text does not start so. */
static const char *
take_name(Arena *arena, const char **text, const char *before)
{
    if (!str_starts_with(str_of(*text), str_of(before)) || (*text)[strlen(before)] != '`')
        return NULL;
    const char *start = *text + strlen(before), *end = start;
    for (bool quoted = false; *end && (quoted || *end != ' '); end++)
        quoted ^= *end == '`';
    *text = end;
    return arena_text(arena, (Str){start, (size_t)(end - start)});
}

/* The statement is one of our own. */
static MyUndo
undo_of(Arena *arena, const char *sql)
{
    const char *table = take_name(arena, &sql, "CREATE TABLE ");
    if (table)
        return (MyUndo){arena_printf(arena, "DROP TABLE %s", table), table, "TRUE"};
    const char *view = take_name(arena, &sql, "CREATE VIEW ");
    if (view)
        return (MyUndo){.sql = arena_printf(arena, "DROP VIEW %s", view)};
    table = take_name(arena, &sql, "ALTER TABLE ");
    const char *column = table ? take_name(arena, &sql, " ADD COLUMN ") : NULL;
    if (!column)
        return (MyUndo){0};
    return (MyUndo){arena_printf(arena, "ALTER TABLE %s DROP COLUMN %s", table, column), table,
                    arena_printf(arena, "%s IS NOT NULL", column)};
}

bool
my_lacks_table(const MyLink *link)
{
    return link->handle && my.mysql_errno(link->handle) == ER_NO_SUCH_TABLE;
}

Status
my_link_to_define(Db *db, MyLink **link, bool *may_hold_table, Error *err)
{
    MyConnection *state = db->state;
    TRY(my_ready(db, err));
    TRY(my_link_apart(db, link, err));
    if (!db->in_transaction)
        return OK;
    *may_hold_table = state->has_written || db->savepoint_depth;
    if (!*may_hold_table) /* lets go of the tables that were only read */
        TRY(my_run(&state->main, STR("COMMIT"), err));
    return my_run(*link, str_of(*may_hold_table ? SHORT_WAIT : "SET lock_wait_timeout = DEFAULT"),
                  err);
}

Status
my_define(Db *db, const char *sql, Error *err)
{
    MyConnection *state = db->state;
    MyLink *link = NULL;
    bool may_hold_table = false;
    TRY(my_before_naming(db, sql, err));
    TRY(my_link_to_define(db, &link, &may_hold_table, err));
    Status st = my_run(link, str_of(sql), err);
    if (st != OK && may_hold_table && my.mysql_errno(link->handle) == ER_LOCK_WAIT_TIMEOUT)
        error_format(err, "the table is in use, perhaps by this run, and MySQL cannot alter it "
                          "within a transaction; alter it beforehand");
    MyUndo undo = undo_of(&db->arena, sql);
    if (st == OK && undo.sql && db->in_transaction)
        *LIST_ADD(&db->arena, &state->undos) = undo;
    return st;
}

Status
my_swap_tables(Db *db, DbName loaded, DbName name, Error *err)
{
    MyConnection *state = db->state;
    Arena *arena = &db->arena;
    TRY(my_check_replaceable(db, name, err));
    db->commits_in_parts = true;
    const char *schema = name.schema ? arena_text(arena, str_of(name.schema)) : NULL;
    *LIST_ADD(arena, &state->swaps) =
        (MySwap){{.schema = schema, .name = arena_text(arena, str_of(loaded.name))},
                 {.schema = schema, .name = arena_text(arena, str_of(name.name))}};
    return db->in_transaction ? OK : commit_so_far(db, err);
}

static Status
undo_one(Db *db, const MyUndo *undo, Error *err)
{
    MyLink *link = &((MyConnection *)db->state)->side;
    Arena *arena = &db->arena;
    MyAnswer used = {0};
    TRY(open_side(db, err));
    TRY(my_run(link, STR("UNLOCK TABLES"), err));
    TRY(my_run(link, STR("SET lock_wait_timeout = 30"), err));
    if (undo->table) {
        TRY(my_run(link, str_of(arena_printf(arena, "LOCK TABLES %s WRITE", undo->table)), err));
        TRY(my_ask(
            link, arena,
            arena_printf(arena, "SELECT 1 FROM %s WHERE %s LIMIT 1", undo->table, undo->condition),
            &used, err));
    }
    return used.rows.count ? OK : my_run(link, str_of(undo->sql), err);
}

/* Our named locks last until the main link closes, so the next load finds things in order. */
void
my_roll_back(Db *db)
{
    MyConnection *state = db->state;
    Error err;
    bool holds_locks = my_run(&state->main, STR("ROLLBACK"), &err) == OK;
    if (!holds_locks) {
        my_link_close(&state->main);
        my_link_close(&state->side); /* what broke one has probably broken both */
    }
    for (int i = state->undos.count; i-- > 0;) {
        const MyUndo *undo = &state->undos.items[i];
        if (undo_one(db, undo, &err) != OK && !my_lacks_table(&state->side))
            log_line("could not clear up with %s: %s", undo->sql, err.message);
    }
    if (!state->dropped_lists.count)
        return;
    /* Without the locks, a list may be another run's by now. */
    my_link_close(&state->side);
    if (holds_locks && open_side(db, &err) == OK)
        my_dropped_end(db, &state->side);
    else
        log_line("the tables that this run moved aside will be put back by the next");
}
