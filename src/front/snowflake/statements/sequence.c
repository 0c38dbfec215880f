/* Sequences. write/rows.c counts them. */
#include "front/snowflake/statement.h"

typedef struct {
    int64_t start, increment;
    const char *comment;
} CreateSequence;

static void
parse_create_sequence(SfParser *p, SfStatement *statement)
{
    CreateSequence *create = statement->body;
    *create = (CreateSequence){1, 1};
    sf_parse_target(p, statement);
    sf_accept(p, "WITH");
    for (const char *word; (word = sf_accept_any(p, "START INCREMENT"));) {
        sf_accept_any(p, "WITH BY");
        sf_accept(p, "=");
        *(word[0] == 'S' ? &create->start : &create->increment) = sf_parse_integer(p);
        sf_accept(p, ",");
    }
    sf_accept_any(p, "ORDER NOORDER");
    sf_parse_properties(p, &create->comment);
    if (!create->increment)
        sf_parse_fail(p, statement->at, "a sequence's increment cannot be 0");
}

static Status
run_create_sequence(SfSession *session, const SfStatement *statement, Error *err)
{
    const CreateSequence *create = statement->body;
    SfObject *object;
    TRY(sf_create_begin(session, statement, &sf_object_sequence, &object, err));
    if (!object)
        return OK;
    sf_property_set(session, object, "next", sf_number_text(session, create->start));
    sf_property_set(session, object, "increment", sf_number_text(session, create->increment));
    sf_property_set(session, object, "comment", create->comment);
    return sf_create_end(session, object, err);
}

const SfStatementKind sf_statement_create_sequence = {.starts = "CREATE SEQUENCE",
                                                      .flags = SF_DDL,
                                                      .body_size = sizeof(CreateSequence),
                                                      .parse = parse_create_sequence,
                                                      .run = run_create_sequence};

static Status
show_sequence(SfSession *session, const SfObject *object, SfListing *listing, Error *err)
{
    sf_listing_add(listing, object->name, object->database, object->schema,
                   sf_property(object, "next"), sf_property(object, "increment"),
                   sf_property(object, "created"), sf_property(object, "comment"));
    return OK;
}

static Status
sequence_ddl(SfSession *session, const SfObject *object, const char **text, Error *err)
{
    *text =
        sf_format(session, "create or replace sequence %s start with %s increment by %s noorder;",
                  sf_spell_name(session->statement, object->name), sf_property(object, "next"),
                  sf_property(object, "increment"));
    return OK;
}

const SfObjectKind sf_object_sequence = {
    "SEQUENCE",
    "SEQUENCES",
    3,
    .show_columns = "name,database_name,schema_name,next_value#,interval#,created_on@,comment",
    .show = show_sequence,
    .ddl = sequence_ddl};
