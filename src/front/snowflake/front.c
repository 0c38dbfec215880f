/* Snowflake SQL as a front end: it is recognised and checked here, and run by the command `sql`. */
#include "front/front.h"

#include "front/snowflake/statement.h"

static bool
snowflake_detect(const FrontInput *input)
{
    if (text_equal_nocase(strrchr(input->path, '.'), ".sql"))
        return true;
    SfToken first = sf_lex(input->arena, input->text, 0);
    return (!input->tree || input->tree->kind != NODE_MAP) && first.kind == SF_TOKEN_WORD &&
           text_is_among(first.text, "CREATE USE SELECT WITH INSERT COPY MERGE ALTER BEGIN");
}

static Status
snowflake_lower(const FrontInput *input, Node **document, Error *err)
{
    return error_set(err, ERR_USAGE,
                     "%s is SQL, not a pipeline; `samovar run` and `samovar check` take it",
                     input->path);
}

/* Where the statement after a broken one starts. */
static size_t
skip_statement(Arena *arena, Str text, size_t offset)
{
    for (;;) {
        SfToken token = sf_lex(arena, text, offset);
        offset = token.end;
        if (token.kind == SF_TOKEN_END || token.kind == SF_TOKEN_BAD)
            return text.len;
        if (token.kind == SF_TOKEN_SYMBOL && token.text[0] == ';')
            return offset;
    }
}

/* Every statement is parsed. They are also bound, against what the file itself has created, and
 * only the first that needs the real warehouse is reported. */
static void
check_statements(const FrontInput *input, SfSession *session, Error *err)
{
    SfSource source = {input->path, input->text};
    Arena arena = {0};
    bool unjudged = false;
    for (size_t offset = 0; offset < source.text.len; arena_reset(&arena)) {
        SfParser p = sf_parser(&arena, &source, offset, err);
        const SfStatement *statement = sf_at_statement_end(&p) ? NULL : sf_parse_statement(&p);
        offset = p.status == OK ? p.token.end : skip_statement(&arena, source.text, offset);
        Status st =
            p.status == OK && statement ? sf_run_statement(session, statement, err) : p.status;
        if (st != OK && (st != ERR_OFFLINE || !unjudged))
            input->on_problem(input->context, NULL, st, err->message);
        unjudged |= st == ERR_OFFLINE;
        session->in_transaction &= !session->aborted;
        session->aborted = false;
    }
    arena_free(&arena);
}

static Status
snowflake_check(const FrontInput *input, Error *err)
{
    SfSession *session;
    TRY(sf_session_open(input->settings, &session, err));
    session->keeps_results = true;
    check_statements(input, session, err);
    sf_session_close(session);
    return OK;
}

static Status
snowflake_run(const FrontInput *input, Error *err)
{
    SfSession *session;
    TRY(sf_session_open(input->settings, &session, err));
    Status st = sf_run_script(session, &(SfSource){input->path, input->text}, err);
    if (st == OK && session->in_transaction)
        st = error_set(err, ERR_RUN, "%s ends inside a transaction", input->path);
    sf_session_close(session);
    return st;
}

const Front front_snowflake = {.name = "snowflake",
                               .detect = snowflake_detect,
                               .lower = snowflake_lower,
                               .check = snowflake_check,
                               .run = snowflake_run};
