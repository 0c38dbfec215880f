/* samovar sync: a `sync` step for each table, all in one commit. */
#include "cli/cli.h"
#include "cli/query.h"
#include "steps/common/session.h"

/* The values of a flag that may be repeated, and may hold a list with commas. */
static TextList
listed(const Cli *cli, const char *name)
{
    TextList values = {0};
    for (int i = 0; i < cli->flags.count; i++)
        if (text_equal(cli->flags.items[i].name, name))
            for (Str rest = str_of(cli->flags.items[i].value), one; str_split(&rest, ',', &one);)
                *LIST_ADD(cli->arena, &values) = arena_text(cli->arena, str_trim(one));
    return values;
}

static Status
list_schema(Cli *cli, TextList *tables, Error *err)
{
    DbUrl url;
    TRY(query_find_database(cli, cli_flag(cli, "from"), &url, err));
    DbOptions options = session_options(&cli->settings);
    options.read_only = options.must_exist = true;
    Db *db = NULL;
    DbNameList names = {0};
    TRY(db_open(&url, &options, &db, err));
    Status st = db_list_tables(db, cli->arena, cli_flag(cli, "schema"), &names, err);
    db_close(db);
    for (int i = 0; i < names.count; i++)
        if (!str_starts_with(str_of(names.items[i].name),
                             STR("samovar_"))) /* the source's own state */
            *LIST_ADD(cli->arena, tables) =
                db_name_written(cli->arena, (DbName){.schema = cli_flag(cli, "schema"),
                                                     .name = names.items[i].name});
    return st == OK && !tables->count ? error_set(err, ERR_RUN, "found no tables in %s", url.shown)
                                      : st;
}

static Status
add_step(const Cli *cli, Node *document, const char *table, Error *err)
{
    static const Pair flags[] = {{"from", "source"},     {"to", "connection"},
                                 {"into", "into"},       {"incremental", "incremental"},
                                 {"overlap", "overlap"}, {"delete", "delete"},
                                 {"verify", "verify"},   {"add-columns", "add_columns"}};
    Node *step = plan_document_add_step(document, "sync", scope_escape(cli->arena, table), 0);
    node_add_text(step, "name", table);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        node_add_text(step, flags[i].value, scope_escape(cli->arena, cli_flag(cli, flags[i].name)));
    TextList key = listed(cli, "key");
    Node *columns = node_add(step, "key", NODE_LIST);
    for (int i = 0; i < key.count; i++)
        node_add_text(columns, NULL, scope_escape(cli->arena, key.items[i]));
    DbName name;
    TRY(db_name_parse(cli->arena, table, &name, err));
    name.schema = cli_flag(cli, "to-schema");
    if (name.schema && !cli_flag(cli, "into"))
        node_add_text(step, "into", scope_escape(cli->arena, db_name_written(cli->arena, name)));
    return OK;
}

static Status
sync_tables(Cli *cli, Error *err)
{
    if (!cli_flag(cli, "from"))
        return error_set(
            err, ERR_USAGE,
            "usage: samovar sync --from URL [--table T] [--to URL] (see samovar help sync)");
    TextList tables = listed(cli, "table");
    if (!tables.count)
        TRY(list_schema(cli, &tables, err));
    if (tables.count > 1 && cli_flag(cli, "into"))
        return error_set(err, ERR_USAGE, "--into names one table; for several, use --to-schema");
    Node *document = plan_document_new(cli->arena, NULL);
    for (int i = 0; i < tables.count; i++)
        TRY(add_step(cli, document, tables.items[i], err));
    return cli_run_document(cli, document, err);
}

const Command command_sync = {
    .name = "sync",
    .usage = "--from URL [--table T] [--to URL]",
    .help = "Makes tables equal to those of another database, writing only what differs.",
    .flags =
        (const Flag[]){
            {"from", 0, "URL", "the database to read"},
            {"table", 0, "T,...", "its tables; every table of the schema by default"},
            {"schema", 0, "S", "that schema; the connection's own by default"},
            {"to", 0, "URL", "the database to write; the warehouse by default"},
            {"into", 0, "T", "the target's table, if it has another name"},
            {"to-schema", 0, "S", "the target's schema"},
            {"key", 0, "COLS", "the columns that identify a row; the primary key by default"},
            {"incremental", 0, "COL", "read only rows whose COL is recent"},
            {"overlap", 0, "N",
             "seconds, days or numbers to read again; an hour, a day or 10,000 by default"},
            {"delete", 0, NULL, "remove rows that are gone from the source"},
            {"verify", 0, NULL, "compare checksums before committing"},
            {"add-columns", 0, NULL, "add the columns that the target lacks"},
            {0}},
    .run = sync_tables,
};
