/* Pipeline files and SQL. They are loaded and checked, as `samovar check` does, and never run. */
#include "cli/cli.h"
#include "front/snowflake/statement.h"
#include "fuzz/fuzz.h"

static void
check(Arena *arena, const char *path, Str input)
{
    Error err;
    fuzz_write("in.csv", STR("id,name,a,b,day\n1,Ada,2,2.5,2024-01-31\n"));
    fuzz_write("in.json", STR("{\"id\":1,\"a\":[{\"b\":\"x\"}]}\n"));
    fuzz_write(path, input);
    Status st =
        FUZZ_COMMAND(arena, &err, "check", path, "--threads=1", "--memory=512M", "--from=in.csv");
    EXPECT(st == OK || st == ERR_USAGE);
}

/* What `convert` prints must be YAML that we read. */
static void
expect_printable(Arena *arena, const Node *document)
{
    Buf text = {0};
    Node *again = NULL;
    Error err;
    if (node_print_yaml(document, &text, &err) == OK)
        EXPECT(node_parse_yaml(arena, "printed", buf_str(&text), &again, &err) == OK);
    buf_free(&text);
}

static void
convert(Arena *arena, const char *path)
{
    Error err;
    EXPECT(FUZZ_COMMAND(arena, &err, "convert", path, "--memory=512M") != ERR_CANCELLED);
}

void
fuzz_kettle(Arena *arena, Str input)
{
    check(arena, "input.ktr", input);
    convert(arena, "input.ktr");
}

void
fuzz_embulk(Arena *arena, Str input)
{
    bool is_template = strstr(input.ptr, "{{") || strstr(input.ptr, "{%");
    check(arena, is_template ? "input.yml.liquid" : "input.yml", input);
}

void
fuzz_star(Arena *arena, Str input)
{
    check(arena, "model.json", input);
}

static Status
take_record(const void *context, const Node *record, Error *err)
{
    EXPECT(record->line > 0);
    return OK;
}

void
fuzz_yaml(Arena *arena, Str input)
{
    Node *tree = NULL;
    Error err;
    Budget budget = {.limit_bytes = 64 << 20};
    (void)!node_parse_yaml_records(arena, "input.yml", input,
                                   &(NodeRecords){take_record, NULL, &budget}, &err);
    EXPECT(!budget.used_bytes);
    if (node_parse_yaml(arena, "input.yml", input, &tree, &err) == OK)
        expect_printable(arena, tree);
    check(arena, "input.yml", input);
}

/* Each script gets an empty warehouse in memory, which takes long: hence the next target. */
void
fuzz_sql_script(Arena *arena, Str input)
{
    check(arena, "input.sql", input);
}

static SfSession *
open_session(void)
{
    static Arena arena;
    static Cli cli = {.arena = &arena};
    static const char tables[] = "create table t (id int, a int, b number(10, 2), s varchar, "
                                 "x float, d date, ts timestamp_ntz, v variant, o object, r array)";
    SfSession *session = NULL;
    Error err;
    EXPECT(cli_parse_arguments(&cli, &command_sql, (char *[]){"-q", "--threads=1", "-", NULL},
                               &err) == OK);
    cli.settings.mode = MODE_CHECK;
    EXPECT(sf_session_open(&cli.settings, &session, &err) == OK);
    EXPECT(sf_run_script(session, &(SfSource){"tables", str_of(tables)}, &err) == OK);
    return session;
}

/* Parses one statement of any kind, and binds it if it is a query. */
void
fuzz_sql_query(Arena *arena, Str input)
{
    extern const SfStatementKind sf_statement_query;
    static SfSession *session;
    if (!session)
        session = open_session();
    if (!fuzz_is_utf8(input) || strlen(input.ptr) < input.len)
        return;
    Error err;
    SfSource source = {"input.sql", input};
    SfParser parser = sf_parser(arena, &source, 0, &err);
    const SfStatement *statement = sf_parse_statement(&parser);
    if (parser.status == OK && statement->kind == &sf_statement_query)
        EXPECT(sf_run_statement(session, statement, &err) != ERR_CANCELLED);
}
