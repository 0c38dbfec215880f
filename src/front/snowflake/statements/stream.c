/* A stream keeps the net change of its table since it was last consumed, as rows of a hidden table:
 * each is inserted or deleted, and the two halves of an update share an id.
 *
 * What a statement changed is found by DuckDB's rowid, which holds still within a transaction: the
 * rows past the highest one for an INSERT, and a comparison with a copy for anything else. Between
 * statements a row is known by its values, since equal rows can stand in for one another.
 *
 * Pipelines and other programs write without telling. So a stream also keeps the count and a digest
 * of the rows that the table should hold, and is stale if the table holds others. */
#include "front/snowflake/stream.h"

#include "data/number.h"
#include "db/duckdb/library.h"
#include "front/snowflake/function.h"
#include "front/snowflake/own_table.h"
#include "front/snowflake/stage/options.h"

/* The digest is the sum of the rows' hashes, so inserted rows only add to it. */
typedef struct {
    uint64_t rows, digest;
} Contents;

struct SfTracking {
    SfObjects streams;
    bool appends, compares;
    int open_writes; /* MERGE inserts within its own write */
    int64_t highest_rowid;
    const char *before; /* the copy */
};

static const char *
column_list(SfSession *session, const SfTable *table)
{
    Buf names = {0};
    for (int i = 0; i < table->columns.count; i++)
        buf_printf(&names, "%s%s", i ? ", " : "", table->columns.items[i].stored);
    return buf_finish(&names, session->statement);
}

static Status
fetch_number(SfSession *session, const char *sql, int64_t *number, Error *err)
{
    Batch *rows;
    TRY(sf_fetch(session, sql, &rows, err));
    *number = batch_column(rows, 0)->ints[0];
    return OK;
}

/* Another release of DuckDB may hash otherwise, so each has its own digest. */
static const char *
digest_property(SfSession *session)
{
    return sf_format(session, "digest %s", duck.duckdb_library_version());
}

/* Of the rows past `rowid`. A whole number hashes alike before and after its column is widened. */
static Status
measure(SfSession *session, const SfTable *table, int64_t rowid, Contents *contents, Error *err)
{
    Buf values = {0};
    for (int i = 0; i < table->columns.count; i++) {
        const SfColumn *column = &table->columns.items[i];
        bool whole = column->physical.kind == TYPE_INT ||
                     (column->physical.kind == TYPE_DECIMAL && !column->physical.scale);
        buf_printf(&values, "%s%s%s", i ? ", " : "", column->stored, whole ? "::HUGEINT" : "");
    }
    const char *sql = sf_format(session,
                                "SELECT count(*), (coalesce(sum(hash(hash(%s))), 0) & "
                                "%lld)::BIGINT FROM %s WHERE rowid > %lld",
                                buf_finish(&values, session->statement), (long long)INT64_MAX,
                                table->sql, (long long)rowid);
    Batch *rows;
    TRY(sf_fetch(session, sql, &rows, err));
    *contents = (Contents){(uint64_t)batch_column(rows, 0)->ints[0],
                           (uint64_t)batch_column(rows, 1)->ints[0]};
    return OK;
}

static void
expect(SfSession *session, SfObject *stream, Contents contents)
{
    sf_property_set(session, stream, "rows", sf_number_text(session, contents.rows));
    sf_property_set(session, stream, digest_property(session),
                    sf_number_text(session, (contents.digest & INT64_MAX)));
}

/* False if the stream has no digest from this DuckDB, which leaves that of `contents` alone. */
static bool
read_expected(SfSession *session, const SfObject *stream, Contents *contents)
{
    int64_t rows = -1, digest;
    bool known = int_parse(str_of(sf_property(stream, "rows")), &rows) &&
                 int_parse(str_of(sf_property(stream, digest_property(session))), &digest);
    *contents = (Contents){(uint64_t)rows, known ? (uint64_t)digest : contents->digest};
    return known;
}

static bool
expects(SfSession *session, const SfObject *stream, Contents found)
{
    Contents expected = found;
    read_expected(session, stream, &expected);
    return expected.rows == found.rows && expected.digest == found.digest;
}

static bool
is_append_only(const SfObject *stream)
{
    return text_equal(sf_property(stream, "append_only"), "true");
}

/* Finds the stream's changes, and gives them the columns that the table has now. */
static Status
open_changes(SfSession *session, const SfObject *stream, const SfTable *table, SfOwnTable *changes,
             Error *err)
{
    enum { OWN_COLUMNS = 2 };
    TRY(sf_own_table(session, stream, SF_OWN_CHANGES, changes, err));
    const DbTable *old = changes->described;
    for (int i = 0; i < table->columns.count; i++) {
        const SfColumn *column = &table->columns.items[i];
        int at = OWN_COLUMNS;
        while (at < old->columns.count &&
               !text_equal(sf_quote_name(session, old->columns.items[at].name), column->stored))
            at++;
        if (at < old->columns.count && (sf_is_semi_structured(column->type) ||
                                        type_equal(old->columns.items[at].type, column->physical)))
            continue;
        TRY(sf_executef(session, err,
                        at < old->columns.count ? "ALTER TABLE %s ALTER %s TYPE %s"
                                                : "ALTER TABLE %s ADD %s %s",
                        changes->sql, column->stored, sf_column_type_sql(session, column)));
    }
    return OK;
}

Status
sf_streams_rename_column(SfSession *session, const SfTable *table, const char *from, const char *to,
                         Error *err)
{
    SfObjects streams = sf_catalog_list(session, &sf_object_stream, NULL, NULL);
    for (int i = 0; i < streams.count; i++) {
        SfOwnTable changes;
        if (!text_equal(sf_property(streams.items[i], "table"), sf_property(table->object, "id")))
            continue;
        TRY(sf_own_table(session, streams.items[i], SF_OWN_CHANGES, &changes, err));
        bool present = false;
        for (int k = 0; k < changes.described->columns.count; k++)
            present |=
                text_equal(sf_quote_name(session, changes.described->columns.items[k].name), from);
        if (present)
            TRY(to ? sf_executef(session, err, "ALTER TABLE %s RENAME %s TO %s", changes.sql, from,
                                 to)
                   : sf_executef(session, err, "ALTER TABLE %s DROP %s", changes.sql, from));
    }
    return OK;
}

/* ---- Following a table ---- */

static SfObjects
streams_of(SfSession *session, const SfTable *table)
{
    SfObjects all = sf_catalog_list(session, &sf_object_stream, NULL, NULL), streams = {0};
    for (int i = 0; i < all.count; i++)
        if (text_equal(sf_property(all.items[i], "table"), sf_property(table->object, "id")) &&
            sf_property(all.items[i], "rows"))
            *LIST_ADD(session->statement, &streams) = all.items[i];
    return streams;
}

Status
sf_streams_verify(SfSession *session, const SfTable *table, Error *err)
{
    SfObjects streams = streams_of(session, table);
    Contents found = {0};
    if (streams.count)
        TRY(measure(session, table, -1, &found, err));
    for (int i = 0; i < streams.count; i++) {
        if (expects(session, streams.items[i], found))
            continue;
        SfObject *stale = sf_object_copy(session, streams.items[i]);
        sf_property_set(session, stale, "rows", NULL);
        TRY(sf_catalog_put(session, stale, err));
    }
    return OK;
}

Status
sf_streams_accept(SfSession *session, const SfTable *table, Error *err)
{
    SfObjects streams = streams_of(session, table);
    Contents found = {0};
    if (streams.count)
        TRY(measure(session, table, -1, &found, err));
    for (int i = 0; i < streams.count; i++) {
        SfObject *stream = sf_object_copy(session, streams.items[i]);
        expect(session, stream, found);
        TRY(sf_catalog_put(session, stream, err));
    }
    return OK;
}

/* Adds the rows past `rowid` to what the streams expect, so that a missed change still shows. */
static Status
accept_inserted(SfSession *session, const SfTable *table, int64_t rowid, Error *err)
{
    SfObjects streams = streams_of(session, table);
    Contents added;
    TRY(measure(session, table, rowid, &added, err));
    for (int i = 0; i < streams.count; i++) {
        SfObject *stream = sf_object_copy(session, streams.items[i]);
        Contents old = {0};
        read_expected(session, stream, &old);
        expect(session, stream, (Contents){old.rows + added.rows, old.digest + added.digest});
        TRY(sf_catalog_put(session, stream, err));
    }
    return OK;
}

Status
sf_streams_before(SfSession *session, SfTable *table, bool appends, Error *err)
{
    if (table->tracking && table->tracking->open_writes) {
        table->tracking->open_writes++;
        return OK;
    }
    struct SfTracking *tracking = NEW(session->statement, struct SfTracking);
    SfObjects streams = streams_of(session, table);
    table->tracking = NULL;
    tracking->appends = appends;
    for (int i = 0; i < streams.count; i++)
        tracking->appends &= read_expected(session, streams.items[i], &(Contents){0});
    if (!tracking->appends)
        TRY(sf_streams_verify(session, table, err));
    tracking->streams = streams_of(session, table);
    for (int i = 0; i < tracking->streams.count; i++)
        tracking->compares |= !appends && !is_append_only(tracking->streams.items[i]);
    if (!tracking->streams.count)
        return OK;
    table->tracking = tracking;
    tracking->open_writes = 1;
    TRY(fetch_number(session,
                     sf_format(session, "SELECT coalesce(max(rowid), -1) FROM %s", table->sql),
                     &tracking->highest_rowid, err));
    tracking->before = sf_format(session, "samovar_before_%d", ++session->serial);
    return tracking->compares
               ? sf_executef(
                     session, err,
                     "CREATE TEMP TABLE %s AS SELECT rowid AS id, struct_pack(%s) AS image FROM %s",
                     tracking->before, column_list(session, table), table->sql)
               : OK;
}

/* A row that changes again takes the place, and the id, of its earlier entry. */
static Status
merge_differences(SfSession *session, const SfTable *table, const char *changes, Error *err)
{
    const char *columns = column_list(session, table);
    TRY(sf_executef(
        session, err,
        "CREATE TEMP TABLE samovar_linked AS SELECT d.*, pending, coalesce(pending, uuid()) AS "
        "row_id FROM "
        "(SELECT *, row_number() OVER (PARTITION BY was ORDER BY id) AS twin FROM "
        "temp.samovar_differences) d LEFT JOIN "
        "(SELECT *, row_number() OVER (PARTITION BY image) AS twin FROM "
        "(SELECT \"$row\" AS pending, struct_pack(%s) AS image FROM %s WHERE \"$inserted\")) p "
        "ON was IS NOT DISTINCT FROM image AND d.twin = p.twin",
        columns, changes));
    TRY(sf_executef(session, err,
                    "DELETE FROM %s WHERE \"$inserted\" AND \"$row\" IN (SELECT pending FROM "
                    "temp.samovar_linked)",
                    changes));
    TRY(sf_executef(
        session, err,
        "INSERT INTO %s (\"$inserted\", \"$row\", %s) SELECT inserted, row_id, image.* FROM ("
        "SELECT id, TRUE AS inserted, row_id, became AS image FROM temp.samovar_linked WHERE "
        "became IS NOT NULL UNION ALL "
        "SELECT id, FALSE, row_id, was FROM temp.samovar_linked WHERE was IS NOT NULL AND pending "
        "IS NULL "
        "ORDER BY id, inserted DESC)",
        changes, columns));
    TRY(sf_executef(session, err,
                    "DELETE FROM %s WHERE \"$row\" IN (SELECT \"$row\" FROM %s GROUP BY \"$row\", "
                    "%s HAVING count(*) = 2)",
                    changes, changes, columns));
    return sf_executef(session, err, "DROP TABLE temp.samovar_linked");
}

static Status
add_new_rows(SfSession *session, const SfTable *table, const char *changes, int64_t highest_rowid,
             Error *err)
{
    const char *columns = column_list(session, table);
    return sf_executef(session, err,
                       "INSERT INTO %s (\"$inserted\", \"$row\", %s) SELECT TRUE, uuid(), %s FROM "
                       "%s WHERE rowid > %lld",
                       changes, columns, columns, table->sql, (long long)highest_rowid);
}

Status
sf_streams_after(SfSession *session, const SfTable *table, Error *err)
{
    struct SfTracking *tracking = table->tracking;
    if (!tracking || !tracking->open_writes || --tracking->open_writes)
        return OK;
    if (tracking->compares) {
        TRY(sf_executef(session, err,
                        "CREATE TEMP TABLE samovar_differences AS SELECT id, b.image AS was, "
                        "a.image AS became FROM temp.%s b "
                        "FULL JOIN (SELECT rowid AS id, struct_pack(%s) AS image FROM %s) a USING "
                        "(id) WHERE b.image IS DISTINCT FROM a.image",
                        tracking->before, column_list(session, table), table->sql));
        TRY(sf_executef(session, err, "DROP TABLE temp.%s", tracking->before));
    }
    for (int i = 0; i < tracking->streams.count; i++) {
        const SfObject *stream = tracking->streams.items[i];
        SfOwnTable changes;
        TRY(open_changes(session, stream, table, &changes, err));
        TRY(tracking->compares && !is_append_only(stream)
                ? merge_differences(session, table, changes.sql, err)
                : add_new_rows(session, table, changes.sql, tracking->highest_rowid, err));
    }
    TRY(tracking->appends ? accept_inserted(session, table, tracking->highest_rowid, err)
                          : sf_streams_accept(session, table, err));
    return tracking->compares ? sf_executef(session, err, "DROP TABLE temp.samovar_differences")
                              : OK;
}

/* ---- Reading ---- */

static const SfObject *
table_of(SfSession *session, const SfObject *stream)
{
    SfObjects tables = sf_catalog_list(session, &sf_object_table, NULL, NULL);
    for (int i = 0; i < tables.count; i++)
        if (text_equal(sf_property(tables.items[i], "id"), sf_property(stream, "table")))
            return tables.items[i];
    return NULL;
}

static Status
drop_consumed(SfSession *session, void *name, Error *err)
{
    return sf_executef(session, err, "DROP TABLE %s", (const char *)name);
}

/* Consuming moves the changes to a temporary table, which the rest of the transaction reads. */
static Status
open_stream(SfSession *session, const SfObject *stream, bool consumes, SfTable **table,
            const char **changes, Error *err)
{
    const SfObject *source = table_of(session, stream);
    Contents found;
    if (!source)
        return error_set(err, ERR_RUN,
                         "the table of stream %s was dropped or replaced; create the stream again",
                         stream->name);
    TRY(sf_table_open(session, source, table, err));
    TRY(measure(session, *table, -1, &found, err));
    if (!expects(session, stream, found))
        return error_set(
            err, ERR_RUN,
            "stream %s is stale: %s was changed by a pipeline or another program, which "
            "streams do not see; create the stream again",
            stream->name, source->name);
    *changes = sf_format(session, "temp.samovar_consumed_%s", sf_property(stream, "id"));
    for (int i = 0; i < session->hooks.count; i++)
        if (session->hooks.items[i].call == drop_consumed &&
            text_equal(session->hooks.items[i].context, *changes))
            return OK;
    SfOwnTable own;
    TRY(open_changes(session, stream, *table, &own, err));
    if (!consumes) {
        *changes = own.sql;
        return OK;
    }
    TRY(sf_executef(session, err, "CREATE TEMP TABLE %s AS FROM %s", *changes, own.sql));
    sf_on_commit(session, SF_BEFORE_COMMIT, drop_consumed,
                 arena_text(&session->arena, str_of(*changes)));
    return sf_executef(session, err, "DELETE FROM %s", own.sql);
}

static void
bind_stream(SfBinder *b, const SfObject *stream, const SfFrom *from, SfRelation *relation)
{
    SfTable *table = NULL;
    const char *changes = NULL;
    Error err;
    if (!sf_keep(b, open_stream(b->session, stream, b->consumes, &table, &changes, &err), &err))
        return;
    const char *columns = column_list(b->session, table);
    const SfColumn added[] = {
        {.name = "METADATA$ACTION", sf_type(SF_TEXT), "\"$action\"", TYPE_OF(TYPE_TEXT)},
        {.name = "METADATA$ISUPDATE", sf_type(SF_BOOLEAN), "\"$update\"", TYPE_OF(TYPE_BOOL)},
        {.name = "METADATA$ROW_ID", sf_type(SF_TEXT), "\"$id\"", TYPE_OF(TYPE_TEXT)},
    };
    for (size_t i = 0; i < COUNT_OF(added); i++)
        *LIST_ADD(b->arena, &table->columns) = added[i];
    const char *updated =
        is_append_only(stream)
            ? "FALSE"
            : sf_sql(b, "\"$row\" IN (SELECT \"$row\" FROM %s GROUP BY 1 HAVING count(*) = 2)",
                     changes);
    sf_table_bind(
        b, table,
        sf_sql(
            b,
            "(SELECT %s, if(\"$inserted\", 'INSERT', 'DELETE') AS \"$action\", %s AS \"$update\", "
            "replace(\"$row\"::VARCHAR, '-', '') AS \"$id\" FROM %s)",
            columns, updated, changes),
        relation);
}

static SfTerm
bind_has_data(SfBinder *b, SfCall *call)
{
    const char *text = sf_constant_text(b, call->args[0], "the stream's name"), *changes = NULL;
    SfName name;
    if (!text || !sf_name_parse(b->arena, text, call->at, &name))
        return sf_fail(b, call->at, "%s takes the name of a stream", call->name);
    const SfObject *stream;
    SfTable *table;
    Error err;
    if (!sf_keep(b, sf_catalog_find(b->session, &sf_object_stream, name, true, &stream, &err),
                 &err))
        return sf_null(call->at);
    if (stream->kind != &sf_object_stream)
        return sf_fail(b, call->at, "%s is not a stream", stream->name);
    sf_keep(b, open_stream(b->session, stream, false, &table, &changes, &err), &err);
    return (SfTerm){sf_sql(b, "(EXISTS (FROM %s))", changes ? changes : ""), sf_type(SF_BOOLEAN)};
}

/* ---- In the catalog ---- */

typedef struct {
    SfName table;
    SfOptions options;
    bool append_only, shows_initial_rows;
} Create;

static const SfSetting settings[] = {
    {"APPEND_ONLY", SETTING_BOOL, offsetof(Create, append_only)},
    {"SHOW_INITIAL_ROWS", SETTING_BOOL, offsetof(Create, shows_initial_rows)},
    {"COMMENT", SETTING_IGNORED},
    {0},
};

static void
parse_create(SfParser *p, SfStatement *statement)
{
    Create *create = statement->body;
    sf_parse_target(p, statement);
    sf_accept(p, "COPY GRANTS");
    sf_expect(p, "ON");
    sf_refuse_words(p, "VIEW STAGE EXTERNAL DYNAMIC EVENT");
    sf_expect(p, "TABLE");
    create->table = sf_parse_name(p);
    sf_refuse_words(p, "AT BEFORE");
    create->options = sf_parse_options(p);
}

static Status
run_create(SfSession *session, const SfStatement *statement, Error *err)
{
    Create create = *(const Create *)statement->body;
    SfTable *table;
    SfObject *stream;
    SfOwnTable changes;
    Contents found;
    TRY(sf_settings_read(session->statement, settings, &create.options, "a stream", &create, err));
    TRY(sf_table_find(session, create.table, &table, err));
    TRY(sf_create_begin(session, statement, &sf_object_stream, &stream, err));
    if (!stream)
        return OK;
    stream->temporary = table->object->temporary;
    TRY(measure(session, table, -1, &found, err));
    sf_options_store(session, stream, &create.options);
    sf_property_set(session, stream, "table", sf_property(table->object, "id"));
    expect(session, stream, found);
    sf_property_set(session, stream, "append_only", create.append_only ? "true" : "false");
    sf_property_set(session, stream, "ddl",
                    sf_format(session, "%.*s;", STR_ARG(statement->written)));
    TRY(open_changes(session, stream, table, &changes, err));
    if (create.shows_initial_rows)
        TRY(add_new_rows(session, table, changes.sql, -1, err));
    return sf_create_end(session, stream, err);
}

static Status
show(SfSession *session, const SfObject *stream, SfListing *listing, Error *err)
{
    const SfObject *table = table_of(session, stream);
    bool fresh = false;
    if (table) {
        SfTable *opened;
        Contents found;
        TRY(sf_table_open(session, table, &opened, err));
        TRY(measure(session, opened, -1, &found, err));
        fresh = expects(session, stream, found);
    }
    sf_listing_add(listing, sf_property(stream, "created"), stream->name, stream->database,
                   stream->schema, sf_property(stream, "comment"),
                   table ? sf_object_path(session, table) : NULL, fresh ? "false" : "true",
                   is_append_only(stream) ? "APPEND_ONLY" : "DEFAULT");
    return OK;
}

/* A clone would follow the original's table, so it starts out stale. */
static Status
copy(SfSession *session, const SfObject *from, SfObject *to, bool move, Error *err)
{
    if (!move)
        sf_property_set(session, to, "table", "");
    return OK;
}

const SfObjectKind sf_object_stream = {
    "STREAM",
    "STREAMS",
    3,
    bind_stream,
    .copy = copy,
    .show_columns = "created_on@,name,database_name,schema_name,comment,table_name,stale,mode",
    .show = show};
const SfStatementKind sf_statement_create_stream = {"CREATE STREAM", SF_DDL, sizeof(Create),
                                                    parse_create, run_create};
const SfFunction sf_functions_stream[] = {
    {"SYSTEM$STREAM_HAS_DATA", "t", 'b', .bind = bind_has_data},
    {0},
};
