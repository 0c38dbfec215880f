/* Finds the rows that break declared keys, by one query for each key. */
#include "front/snowflake/check_keys.h"

#include "front/snowflake/statement.h"
#include "front/snowflake/table.h"

typedef struct {
    const TextList *tables;
    int64_t broken;
} Check;

/* A key's columns, as SQL. */
typedef struct {
    const char *from, *columns, *shown, *complete;
} Key;

static Key
bind_key(SfBinder *b, const SfTable *table, const SfNames *names)
{
    SfRelation rows = {0};
    IntList indexes = {0};
    Error err;
    sf_table_bind(b, table, table->sql, &rows);
    Key key = {rows.sql, "", "', '", "TRUE"};
    if (!sf_keep(b, sf_table_columns(b->session, table, names, &indexes, &err), &err))
        return key;
    for (int i = 0; i < indexes.count; i++) {
        SfTerm term = rows.columns.items[indexes.items[i]].term;
        key.columns = sf_sql(b, "%s%s%s", key.columns, i ? ", " : "", term.sql);
        key.shown = sf_sql(b, "%s, %s", key.shown, sf_cast(b, term, sf_type(SF_TEXT)).sql);
        key.complete = sf_sql(b, "%s AND %s IS NOT NULL", key.complete, term.sql);
    }
    return key;
}

/* As in standard SQL, a key with a NULL in it breaks nothing. */
static const char *
violations(SfBinder *b, const SfTable *table, const SfConstraint *constraint)
{
    SfSession *session = b->session;
    Key key = bind_key(b, table, &constraint->columns);
    const char *kind = constraint->kind == SF_PRIMARY_KEY ? "primary key"
                       : constraint->kind == SF_UNIQUE    ? "unique"
                                                          : "foreign key";
    const char *problem = "is repeated", *orphan = "TRUE";
    if (constraint->kind == SF_FOREIGN_KEY) {
        const SfObject *object = NULL;
        SfTable *parent;
        Error err;
        sf_keep(
            b, sf_catalog_find(session, &sf_object_table, constraint->parent, false, &object, &err),
            &err);
        problem = "refers to a table that is gone";
        if (object && sf_keep(b, sf_table_open(session, object, &parent, &err), &err)) {
            Key wanted = bind_key(b, parent, &constraint->parent_columns);
            orphan = sf_sql(b, "NOT EXISTS (FROM %s WHERE row(%s) = row(%s))", wanted.from,
                            wanted.columns, key.columns);
            problem = sf_sql(b, "is not in %s", sf_object_path(session, object));
        }
    }
    return sf_sql(b,
                  "(SELECT %s, %s, concat_ws(%s), %s, count(*) FROM %s WHERE %s AND %s GROUP BY %s "
                  "HAVING count(*) > %d ORDER BY %s)",
                  sf_quote_text(session, sf_object_path(session, table->object)),
                  sf_quote_text(session, sf_sql(b, "%s %s", kind,
                                                sf_spell_columns(b->arena, &constraint->columns))),
                  key.shown, sf_quote_text(session, problem), key.from, key.complete, orphan,
                  key.columns, constraint->kind != SF_FOREIGN_KEY, key.columns);
}

static Status
find_tables(SfSession *session, const TextList *names, SfObjects *tables, Error *err)
{
    *tables =
        names->count ? (SfObjects){0} : sf_catalog_list(session, &sf_object_table, NULL, NULL);
    for (int i = 0; i < names->count; i++) {
        SfName name;
        SfTable *table;
        if (!sf_name_parse(session->statement, names->items[i], (SfPlace){0}, &name))
            return error_set(err, ERR_USAGE, "'%s' is not the name of a table", names->items[i]);
        TRY(sf_table_find(session, name, &table, err));
        *LIST_ADD(session->statement, tables) = table->object;
    }
    return OK;
}

static Status
run(SfSession *session, const SfStatement *statement, Error *err)
{
    Check *check = statement->body;
    SfObjects tables;
    TRY(find_tables(session, check->tables, &tables, err));
    SfListing listing = sf_listing(session, "table,key,value,problem,rows#");
    SfRows rows = sf_listing_rows(&listing);
    TRY(sf_rows_hold(session, &rows, err));
    SfBinder b = sf_binder(session, err);
    int keys = 0;
    check->broken = 0;
    for (int i = 0; i < tables.count; i++) {
        SfTable *table;
        TRY(sf_table_open(session, tables.items[i], &table, err));
        for (int k = 0; k < table->constraints.count; k++) {
            if (table->constraints.items[k].kind == SF_CHECK)
                continue;
            const char *query = violations(&b, table, &table->constraints.items[k]);
            int64_t count;
            TRY(b.status);
            TRY(sf_execute(session,
                           sf_sql(&b, "INSERT INTO %s %s", rows.sql + strlen("FROM "), query),
                           &count, err));
            check->broken += count;
            keys++;
        }
    }
    if (!check->broken)
        sf_notice(session, "No row breaks any of the %d declared key(s).", keys);
    return check->broken ? sf_result(session, &rows, err) : OK;
}

Status
sf_check_keys(SfSession *session, const TextList *tables, int64_t *broken, Error *err)
{
    static const SfStatementKind kind = {.run = run};
    Check check = {tables};
    Status st = sf_run_statement(session, &(SfStatement){&kind, .body = &check}, err);
    *broken = check.broken;
    return st;
}
