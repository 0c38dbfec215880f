/* Finds the kind of a statement, and does what CREATE and its kin have in common. */
#include "front/snowflake/statement.h"

#include "base/buf.h"
#include "data/utf8.h"

#define STATEMENT(name) extern const SfStatementKind sf_statement_##name;
#include "front/snowflake/statements.def"
#undef STATEMENT

static const SfStatementKind *const kinds[] = {
#define STATEMENT(name) &sf_statement_##name,
#include "front/snowflake/statements.def"
#undef STATEMENT
};

static void
parse_modifiers(SfParser *p, SfStatement *statement)
{
    statement->or_replace = sf_accept(p, "OR REPLACE");
    for (const char *word;
         (word = sf_accept_any(
              p, "LOCAL GLOBAL TEMP TEMPORARY VOLATILE TRANSIENT SECURE RECURSIVE"));) {
        statement->temporary |= text_is_among(word, "TEMP TEMPORARY VOLATILE");
        statement->transient |= text_equal(word, "TRANSIENT");
        statement->secure |= text_equal(word, "SECURE");
        statement->recursive |= text_equal(word, "RECURSIVE");
    }
}

/* ALTER kind name RENAME TO is the same for every kind, whatever else ALTER does for it. */
static bool
at_rename(const SfParser *p)
{
    Error ignored;
    SfParser ahead = *p;
    ahead.err = &ignored;
    return sf_accept(&ahead, "ALTER") && sf_parse_object(&ahead, &(SfStatement){0}) &&
           sf_peek(&ahead, "RENAME TO");
}

/* Finds the longest phrase, and takes it. */
static void
match_kind(SfParser *p, SfStatement *statement)
{
    SfParser best = *p, after_create = *p;
    bool creates = sf_accept(&after_create, "CREATE"), renames = at_rename(p);
    if (creates)
        parse_modifiers(&after_create, statement);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (Str rest = str_of(kinds[i]->starts), start; str_split(&rest, '|', &start);) {
            if (!str_starts_with(start, str_of(p->token.text)) ||
                (renames && !str_equal(start, STR("ALTER"))))
                continue;
            const char *phrase = arena_text(p->arena, start);
            SfParser ahead = creates ? after_create : *p;
            if (sf_accept(&ahead, phrase + (creates ? strlen("CREATE ") : 0)) &&
                ahead.last_end > best.last_end) {
                best = ahead;
                statement->kind = kinds[i];
                statement->phrase = phrase;
            }
        }
    }
    *p = statement->kind ? best : after_create;
}

void
sf_refuse_statement(SfParser *p, SfPlace at)
{
    static const char known[] =
        "ALTER CALL CREATE DECLARE DESC DESCRIBE DROP EXECUTE EXPLAIN SHOW UNDROP COMMENT";
    static const char qualifiers[] =
        "DYNAMIC EXTERNAL MATERIALIZED MASKING NETWORK ICEBERG HYBRID EVENT OR ROW";
    if (!text_is_among(sf_lex(p->arena, p->source->text, at.offset).text, known)) {
        sf_parse_expected(p, "a statement");
        return;
    }
    if (p->token.start == at.offset && sf_accept_any(p, "CALL DECLARE EXPLAIN") == NULL)
        sf_take(p);
    if (!text_is_among(sf_upper(p->arena, sf_written_since(p, at)), "CALL DECLARE EXPLAIN")) {
        sf_accept_any(p, qualifiers);
        sf_take(p);
    }
    sf_parse_fail(p, at, "%s is not supported",
                  SHOW(str_of(sf_upper(p->arena, sf_written_since(p, at)))));
}

SfStatement *
sf_parse_statement(SfParser *p)
{
    SfStatement *statement = NEW(p->arena, SfStatement);
    statement->at = sf_here(p);
    match_kind(p, statement);
    if (!statement->kind) {
        sf_refuse_statement(p, statement->at);
        return statement;
    }
    statement->body = arena_zalloc(p->arena, statement->kind->body_size);
    if (sf_enter(p) && statement->kind->parse)
        statement->kind->parse(p, statement);
    sf_leave(p);
    if (!sf_at_statement_end(p))
        sf_parse_expected(p, "the end of the statement");
    statement->written = sf_written_since(p, statement->at);
    return statement;
}

void
sf_parse_target(SfParser *p, SfStatement *statement)
{
    statement->if_not_exists = sf_accept(p, "IF NOT EXISTS");
    statement->if_exists = sf_accept(p, "IF EXISTS");
    statement->name = sf_parse_name(p);
    statement->if_not_exists |= sf_accept(p, "IF NOT EXISTS");
    if (statement->or_replace && statement->if_not_exists)
        sf_parse_fail(p, statement->at, "OR REPLACE and IF NOT EXISTS exclude each other");
}

const SfObjectKind *
sf_accept_object_kind(SfParser *p, bool plural)
{
    for (const SfObjectKind *const *kind = sf_object_kinds; *kind; kind++)
        if (sf_accept(p, plural ? (*kind)->plural : (*kind)->name))
            return *kind;
    return NULL;
}

const char *
sf_signature(Arena *arena, const char *name, const SfFields *parameters)
{
    Buf text = {0};
    buf_printf(&text, "%s(", name);
    for (int i = 0; i < parameters->count; i++)
        buf_printf(&text, "%s%s", i ? ", " : "", sf_kind_name(parameters->items[i].type.kind));
    buf_add_char(&text, ')');
    return buf_finish(&text, arena);
}

const SfObjectKind *
sf_parse_object(SfParser *p, SfStatement *statement)
{
    const SfObjectKind *kind = sf_accept_object_kind(p, false);
    if (!kind) {
        if (statement->at.source)
            sf_refuse_statement(p, statement->at);
        return NULL;
    }
    sf_parse_target(p, statement);
    TextList *parts = &statement->name.parts;
    if (kind == &sf_object_function && parts->count) {
        SfFields parameters = {0};
        sf_expect(p, "(");
        while (!sf_peek(p, ")") && p->status == OK && (!parameters.count || sf_accept(p, ",")))
            LIST_ADD(p->arena, &parameters)->type = sf_parse_type(p);
        sf_expect(p, ")");
        parts->items[parts->count - 1] =
            sf_signature(p->arena, parts->items[parts->count - 1], &parameters);
    }
    return kind;
}

void
sf_parse_properties(SfParser *p, const char **comment)
{
    static const char harmless[] = "DATA_RETENTION_TIME_IN_DAYS MAX_DATA_EXTENSION_TIME_IN_DAYS "
                                   "CHANGE_TRACKING LOG_LEVEL TRACE_LEVEL";
    for (size_t before = SIZE_MAX; before != p->token.start && p->status == OK;) {
        before = p->token.start;
        SfOptions options = sf_parse_options(p);
        for (int i = 0; i < options.count; i++) {
            const SfOption *option = &options.items[i];
            if (text_equal(option->name, "COMMENT"))
                *comment = option->value;
            else if (!text_is_among(option->name, harmless))
                sf_parse_fail(p, option->at, "%s is not supported", option->name);
        }
        if (sf_accept(p, "COMMENT"))
            *comment = sf_parse_string(p);
        if (sf_accept(p, "CLUSTER BY"))
            sf_parse_expr(p);
        if (!sf_accept(p, "COPY GRANTS"))
            sf_accept(p, "WITH MANAGED ACCESS");
    }
}

/* "File format", to begin a sentence. */
static const char *
kind_title(SfSession *session, const SfObjectKind *kind)
{
    Str rest = utf8_change_case(session->statement,
                                arena_str(session->statement, str_of(kind->name + 1)), CASE_LOWER);
    return sf_format(session, "%c%.*s", kind->name[0], STR_ARG(rest));
}

/* A temporary object may hide a lasting one, and only meets another of its own sort. */
static const SfObject *
namesake(const SfSession *session, const SfObject *object)
{
    const SfObject *old =
        sf_catalog_get(session, object->kind, object->database, object->schema, object->name);
    return old && (old->temporary || !object->temporary) ? old : NULL;
}

Status
sf_create_prepare(SfSession *session, const SfStatement *statement, const SfObjectKind *kind,
                  SfObject **object, Error *err)
{
    TRY(sf_catalog_qualify(session, kind, statement->name, object, err));
    (*object)->temporary = statement->temporary && kind->parts == 3;
    const SfObject *old = namesake(session, *object);
    if (old && statement->if_not_exists) {
        sf_notice(session, "%s already exists, statement succeeded.", old->name);
        *object = NULL;
    } else if (old && old->temporary != (*object)->temporary) {
        return sf_error(statement->name.at, err, "a temporary %s is called %s; drop it first",
                        old->kind->name, old->name);
    } else if (old && (!statement->or_replace || old->kind != kind)) {
        return sf_error(statement->name.at, err, "%s %s already exists", old->kind->name,
                        sf_object_path(session, old));
    }
    return OK;
}

Status
sf_create_begin(SfSession *session, const SfStatement *statement, const SfObjectKind *kind,
                SfObject **object, Error *err)
{
    TRY(sf_create_prepare(session, statement, kind, object, err));
    const SfObject *old = *object ? namesake(session, *object) : NULL;
    return old ? sf_catalog_drop(session, old, err) : OK;
}

Status
sf_create_end(SfSession *session, const SfObject *object, Error *err)
{
    TRY(sf_catalog_put(session, object, err));
    sf_notice(session, "%s %s successfully created.", kind_title(session, object->kind),
              object->name);
    return OK;
}

Status
sf_create_clone(SfSession *session, const SfStatement *statement, const SfObjectKind *kind,
                SfName source, Error *err)
{
    const SfObject *from;
    SfObject *to;
    TRY(sf_catalog_find(session, kind, source, true, &from, err));
    TRY(sf_create_prepare(session, statement, kind, &to, err));
    if (!to)
        return OK;
    const SfObject *old = namesake(session, to);
    if (from->kind != kind || old == from)
        return sf_error(source.at, err, "CLONE needs another %s", kind->name);
    if (old)
        TRY(sf_catalog_drop(session, old, err));
    TRY(sf_catalog_copy(session, from, to, false, err));
    return sf_create_end(session, to, err);
}

Status
sf_find_target(SfSession *session, const SfStatement *statement, const SfObjectKind *kind,
               const SfObject **object, Error *err)
{
    TRY(sf_catalog_find(session, kind, statement->name, !statement->if_exists, object, err));
    if (!*object)
        sf_notice(session, "There is no such %s; the statement does nothing.", kind->name);
    else if ((*object)->kind != kind)
        return sf_error(statement->name.at, err, "%s is a %s, not a %s", (*object)->name,
                        (*object)->kind->name, kind->name);
    return OK;
}
