/* An object is one entry of the warehouse's state, which carries the format's version. Its name is
 * kind/database/schema/name and its value is name=value&name=value, all percent-encoded. */
#include "front/snowflake/catalog_store.h"

#include "base/buf.h"
#include "base/percent.h"
#include "db/state.h"
#include "front/snowflake/own_table.h"

#define TOPIC "sql catalog"

Status
sf_catalog_store(SfSession *session, const SfObject *object, bool present, Error *err)
{
    Arena *arena = session->statement;
    const char *name = sf_format(session, "%s/%s/%s/%s", object->kind->name,
                                 percent_encode(arena, object->database ? object->database : ""),
                                 percent_encode(arena, object->schema ? object->schema : ""),
                                 percent_encode(arena, object->name));
    Buf value = {0};
    for (int i = 0; i < object->properties.count; i++) {
        Pair property = object->properties.items[i];
        buf_printf(&value, "%s%s=%s", i ? "&" : "", percent_encode(arena, property.name),
                   percent_encode(arena, property.value));
    }
    const char *text = buf_finish(&value, arena);
    return session->checking ? OK
                             : db_state_put(session->db, TOPIC, name, present ? text : NULL, err);
}

static const char *
take_part(Arena *arena, Str *rest, char separator)
{
    Str part = {0};
    return str_split(rest, separator, &part) && part.len ? percent_decode(arena, part) : NULL;
}

static Status
read_object(Arena *arena, DbStateEntry entry, SfObject *object, Error *err)
{
    Str name = str_of(entry.name);
    const char *kind = take_part(arena, &name, '/');
    object->database = take_part(arena, &name, '/');
    object->schema = take_part(arena, &name, '/');
    object->name = take_part(arena, &name, '/');
    for (const SfObjectKind *const *known = sf_object_kinds; *known; known++)
        object->kind = text_equal((*known)->name, kind) ? *known : object->kind;
    if (!object->kind || !object->name)
        return error_set(err, ERR_RUN,
                         "the warehouse holds %s, which a newer Samovar wrote; upgrade to use it",
                         entry.name);
    for (Str rest = str_of(entry.value), pair; str_split(&rest, '&', &pair);) {
        const char *key = take_part(arena, &pair, '=');
        *LIST_ADD(arena, &object->properties) = (Pair){key, percent_decode(arena, pair)};
    }
    return OK;
}

const char *
sf_fold_name(Arena *arena, const char *name)
{
    const char *upper = sf_upper(arena, str_of(name));
    return sf_spell_name(arena, upper) == upper || sf_is_reserved(upper)
               ? upper
               : arena_text(arena, str_of(name));
}

const char *
sf_physical_schema(SfSession *session, const char *database, const char *schema)
{
    if (!text_equal(database, SF_DEFAULT_DATABASE))
        return sf_format(session, "%s.%s", database, schema);
    return text_equal(schema, "PUBLIC") ? "main" : schema;
}

/* What DuckDB holds is in the catalog, with or without an entry. `stored` are the entries. */
static const SfObject *
adopt(SfSession *session, const SfObjects *stored, const SfObjectKind *kind, const char *database,
      const char *schema, const char *name)
{
    const SfObjects *list = kind == &sf_object_table ? stored : &session->objects;
    const SfObject *found = NULL;
    for (int i = 0; i < list->count && !found; i++) {
        const SfObject *object = list->items[i];
        if (object->kind == kind && text_equal_nocase(object->name, name) &&
            text_equal(object->schema, schema) && text_equal(object->database, database))
            found = object;
    }
    if (found && list != stored)
        return found;
    if (!found) {
        SfObject *object = NEW(&session->arena, SfObject);
        *object = (SfObject){kind, database, schema, sf_fold_name(&session->arena, name)};
        sf_property_set(session, object, "id", sf_object_path(session, object));
        found = object;
    }
    return *LIST_ADD(&session->arena, &session->objects) = found;
}

static const SfObject *
adopt_schema(SfSession *session, const char *physical)
{
    const char *dot = strchr(physical, '.');
    const char *database =
        dot ? arena_text(&session->arena, (Str){physical, (size_t)(dot - physical)})
            : SF_DEFAULT_DATABASE;
    const char *schema = dot ? dot + 1 : text_equal(physical, "main") ? "PUBLIC" : physical;
    database = adopt(session, NULL, &sf_object_database, NULL, NULL, database)->name;
    return adopt(session, NULL, &sf_object_schema, database, NULL, schema);
}

/* A table's entry counts only while DuckDB has the table. */
Status
sf_catalog_load(SfSession *session, Error *err)
{
    DbStateList entries;
    SfObjects tables = {0};
    TRY(db_state_list(session->db, &session->arena, TOPIC, &entries, err));
    for (int i = 0; i < entries.count; i++) {
        SfObject *object = NEW(&session->arena, SfObject);
        TRY(read_object(&session->arena, entries.items[i], object, err));
        SfObjects *list = object->kind == &sf_object_table ? &tables : &session->objects;
        *LIST_ADD(&session->arena, list) = object;
    }
    adopt_schema(session, "main");
    Batch *rows;
    TRY(sf_fetch(
        session,
        "SELECT schema_name, name FROM (SELECT database_name, schema_name, table_name AS name "
        "FROM duckdb_tables() UNION ALL SELECT database_name, schema_name, view_name FROM "
        "duckdb_views() WHERE NOT internal) WHERE database_name = current_database() "
        "AND name <> '" DB_STATE_TABLE "' AND schema_name <> '" SF_OWN_SCHEMA "'",
        &rows, err));
    for (size_t row = 0; row < rows->rows; row++) {
        const SfObject *schema = adopt_schema(session, db_result_text(rows, 0, row));
        adopt(session, &tables, &sf_object_table, schema->database, schema->name,
              db_result_text(rows, 1, row));
    }
    session->committed_objects = session->objects;
    return OK;
}
