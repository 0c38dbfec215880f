/* Statements about a cloud account, which has no counterpart here, and session parameters. */
#include "front/snowflake/statement.h"

static void
parse_account(SfParser *p, SfStatement *statement)
{
    if (sf_at_identifier(p))
        sf_parse_target(p, statement);
    sf_skip_statement(p);
}

static Status
run_account(SfSession *session, const SfStatement *statement, Error *err)
{
    const char **current = text_equal(statement->phrase, "USE ROLE")        ? &session->role
                           : text_equal(statement->phrase, "USE WAREHOUSE") ? &session->warehouse
                                                                            : NULL;
    if (current && statement->name.parts.count)
        *current = arena_text(&session->arena, str_of(statement->name.parts.items[0]));
    sf_notice(
        session,
        "%s is accepted and does nothing: there are no roles, users or virtual warehouses here.",
        statement->phrase);
    return OK;
}

const SfStatementKind sf_statement_account = {
    .starts = "GRANT|REVOKE|USE ROLE|USE SECONDARY ROLES|USE WAREHOUSE|"
              "CREATE ROLE|ALTER ROLE|DROP ROLE|SHOW ROLES|SHOW GRANTS|SHOW FUTURE GRANTS|"
              "CREATE DATABASE ROLE|DROP DATABASE ROLE|"
              "CREATE USER|ALTER USER|DROP USER|SHOW USERS|"
              "CREATE WAREHOUSE|ALTER WAREHOUSE|DROP WAREHOUSE|SHOW WAREHOUSES|"
              "CREATE RESOURCE MONITOR|ALTER RESOURCE MONITOR|DROP RESOURCE MONITOR|"
              "CREATE STORAGE INTEGRATION|ALTER STORAGE INTEGRATION|DROP STORAGE INTEGRATION|"
              "DROP INTEGRATION|DESC INTEGRATION|DESC STORAGE INTEGRATION|SHOW INTEGRATIONS",
    .flags = SF_OWN_TRANSACTION,
    .parse = parse_account,
    .run = run_account,
};

/* A parameter may be set if it changes no result, or to the value that it always has here. */
static void
parse_alter_session(SfParser *p, SfStatement *statement)
{
    static const char harmless[] =
        "QUERY_TAG USE_CACHED_RESULT STATEMENT_TIMEOUT_IN_SECONDS "
        "STATEMENT_QUEUED_TIMEOUT_IN_SECONDS LOCK_TIMEOUT CLIENT_SESSION_KEEP_ALIVE";
    static const char fixed[] =
        "TIMEZONE=UTC TIMEZONE=ETC/UTC AUTOCOMMIT=TRUE WEEK_START=0 WEEK_OF_YEAR_POLICY=0 "
        "TIMESTAMP_TYPE_MAPPING=TIMESTAMP_NTZ ERROR_ON_NONDETERMINISTIC_MERGE=TRUE";
    if (sf_accept(p, "UNSET")) {
        sf_skip_statement(p);
        return;
    }
    sf_expect(p, "SET");
    SfOptions options = sf_parse_options(p);
    for (int i = 0; i < options.count; i++) {
        const SfOption *option = &options.items[i];
        const char *setting = arena_printf(p->arena, "%s=%s", option->name,
                                           sf_upper(p->arena, str_of(option->value)));
        if (!text_is_among(option->name, harmless) && !text_is_among(setting, fixed))
            sf_parse_fail(p, option->at, "the session parameter %s = %s is not supported",
                          option->name, SHOW(option->written));
    }
}

static Status
run_alter_session(SfSession *session, const SfStatement *statement, Error *err)
{
    return OK;
}

const SfStatementKind sf_statement_alter_session = {.starts = "ALTER SESSION",
                                                    .flags = SF_OWN_TRANSACTION,
                                                    .parse = parse_alter_session,
                                                    .run = run_alter_session};
