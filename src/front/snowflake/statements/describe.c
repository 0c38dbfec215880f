/* Tables as objects of the catalog: DESCRIBE, SHOW, GET_DDL, cloning, renaming and dropping. */
#include "front/snowflake/statement.h"
#include "front/snowflake/table.h"

Status
sf_source_open(SfSession *session, const SfObject *object, SfTable **table, Error *err)
{
    if (object->kind == &sf_object_table)
        return sf_table_open(session, object, table, err);
    SfBinder b = sf_binder(session, err);
    SfRelation relation = {0};
    object->kind->bind(&b, object, &(SfFrom){0}, &relation);
    *table = NEW(b.arena, SfTable);
    (*table)->object = object;
    for (int i = 0; i < relation.columns.count; i++) {
        const SfBoundColumn *column = &relation.columns.items[i];
        if (!column->hidden)
            *LIST_ADD(b.arena, &(*table)->columns) =
                (SfColumn){.name = column->name, .type = column->term.type};
    }
    return b.status;
}

static const char *
in_key(const SfTable *table, SfConstraintKind kind, const char *column)
{
    for (int i = 0; i < table->constraints.count; i++) {
        const SfConstraint *key = &table->constraints.items[i];
        for (int k = 0; key->kind == kind && k < key->columns.count; k++)
            if (text_equal(key->columns.items[k].parts.items[0], column))
                return "Y";
    }
    return "N";
}

Status
sf_describe_source(SfSession *session, const SfObject *object, Error *err)
{
    SfTable *table;
    TRY(sf_source_open(session, object, &table, err));
    SfListing listing = sf_listing(
        session, "name,type,kind,null,default,primary key,unique key,check,expression,comment");
    listing.fields.items[3].name = "null?";
    for (int i = 0; i < table->columns.count; i++) {
        const SfColumn *column = &table->columns.items[i];
        const char *fallback = column->fallback;
        if (column->autoincrement)
            fallback = sf_format(session, "IDENTITY START %lld INCREMENT %lld %s",
                                 (long long)column->start, (long long)column->step,
                                 column->ordered ? "ORDER" : "NOORDER");
        sf_listing_add(&listing, column->name, sf_type_name(session->statement, column->type),
                       "COLUMN", column->not_null ? "N" : "Y", fallback,
                       in_key(table, SF_PRIMARY_KEY, column->name),
                       in_key(table, SF_UNIQUE, column->name), NULL, NULL, column->comment);
    }
    return sf_listing_show(&listing, err);
}

Status
sf_count_rows(SfSession *session, const SfObject *object, const char **count, Error *err)
{
    Batch *rows;
    TRY(sf_fetch(
        session,
        sf_format(session, "SELECT count(*)::VARCHAR FROM %s", sf_table_sql(session, object)),
        &rows, err));
    *count = db_result_text(rows, 0, 0);
    return OK;
}

static const char *
table_sort(const SfObject *object)
{
    return object->temporary ? "TEMPORARY" : sf_property(object, "transient") ? "TRANSIENT" : NULL;
}

static Status
show_table(SfSession *session, const SfObject *object, SfListing *listing, Error *err)
{
    const char *count, *sort = table_sort(object);
    TRY(sf_count_rows(session, object, &count, err));
    sf_listing_add(listing, sf_property(object, "created"), object->name, object->database,
                   object->schema, sort ? sort : "TABLE", sf_property(object, "comment"), count);
    return OK;
}

static Status
table_ddl(SfSession *session, const SfObject *object, const char **text, Error *err)
{
    SfTable *table;
    TRY(sf_table_open(session, object, &table, err));
    const char *sort = table_sort(object), *comment = sf_property(object, "comment");
    *text = sf_format(
        session, "create or replace %s%sTABLE %s (\n%s\n)%s;", sort ? sort : "", sort ? " " : "",
        sf_spell_name(session->statement, object->name), sf_table_definition(session, table),
        comment ? sf_format(session, "COMMENT=%s\n", sf_spell_text(session->statement, comment))
                : "");
    return OK;
}

static void
bind_table(SfBinder *b, const SfObject *object, const SfFrom *from, SfRelation *relation)
{
    SfTable *table;
    Error err;
    if (sf_keep(b, sf_table_open(b->session, object, &table, &err), &err))
        sf_table_bind(b, table, table->sql, relation);
}

/* A view that a pipeline made stands in the catalog as a table. */
static Status
drop_table(SfSession *session, const SfObject *object, Error *err)
{
    Status st = sf_executef(session, err, "DROP TABLE IF EXISTS %s", sf_table_sql(session, object));
    return st == ERR_USAGE
               ? sf_executef(session, err, "DROP VIEW %s", sf_table_sql(session, object))
               : st;
}

static Status
copy_table(SfSession *session, const SfObject *from, SfObject *to, bool move, Error *err)
{
    if (move && !from->temporary && text_equal(from->database, to->database) &&
        text_equal(from->schema, to->schema))
        return sf_executef(session, err, "ALTER TABLE %s RENAME TO %s", sf_table_sql(session, from),
                           sf_quote_name(session, to->name));
    SfTable *table;
    TRY(sf_table_open(session, from, &table, err));
    SfBinder b = sf_binder(session, err);
    SfRows rows = {"SELECT"};
    for (int i = 0; i < table->columns.count; i++) {
        const SfColumn *column = &table->columns.items[i];
        rows.sql = sf_sql(&b, "%s %s,", rows.sql, sf_column_term(&b, column, column->stored).sql);
        *LIST_ADD(b.arena, &rows.fields) = (SfField){column->name, column->type};
    }
    rows.sql = sf_sql(&b, "%s FROM %s", rows.sql, table->sql);
    TRY(b.status);
    TRY(sf_table_create(session, to, table, &rows, err));
    return move ? drop_table(session, from, err) : OK;
}

const SfObjectKind sf_object_table = {
    "TABLE",
    "TABLES",
    3,
    .bind = bind_table,
    .drop = drop_table,
    .copy = copy_table,
    .show_columns = "created_on@,name,database_name,schema_name,kind,comment,rows#",
    .show = show_table,
    .describe = sf_describe_source,
    .ddl = table_ddl};

/* What was renamed: a column of the table `from`, or else `from` itself. */
typedef struct {
    const SfObject *from, *to;
    const char *old_column, *new_column;
} Renaming;

static bool
repoint(const SfConstraint *key, const Renaming *renaming)
{
    const SfObject *from = renaming->from, *to = renaming->to;
    int count = from->kind->parts;
    const char *old[] = {from->database, from->schema, from->name},
               *fresh[] = {to->database, to->schema, to->name};
    old[count - 1] = from->name;
    fresh[count - 1] = to->name;
    for (int i = 0; i < count; i++)
        if (key->kind != SF_FOREIGN_KEY || !text_equal(key->parent.parts.items[i], old[i]))
            return false;
    memcpy((void *)key->parent.parts.items, (const void *)fresh, (size_t)count * sizeof *fresh);
    for (int i = 0; i < key->parent_columns.count; i++) {
        const char **name = key->parent_columns.items[i].parts.items;
        *name = text_equal(*name, renaming->old_column) ? renaming->new_column : *name;
    }
    return true;
}

static bool
repoint_all(const SfTable *table, const Renaming *renaming)
{
    bool changed = false;
    for (int i = 0; i < table->constraints.count; i++)
        changed |= repoint(&table->constraints.items[i], renaming);
    return changed;
}

static Status
follow(SfSession *session, const Renaming *renaming, Error *err)
{
    SfObjects tables = sf_catalog_list(session, &sf_object_table, NULL, NULL);
    for (int i = 0; i < tables.count; i++) {
        const char *definition = sf_property(tables.items[i], "definition");
        if (!definition || !strstr(definition, " references ") ||
            (renaming->old_column &&
             text_equal(sf_property(tables.items[i], "id"), sf_property(renaming->from, "id"))))
            continue;
        SfTable *table;
        TRY(sf_table_open(session, tables.items[i], &table, err));
        TRY(repoint_all(table, renaming) ? sf_table_save(session, table, err) : OK);
    }
    return OK;
}

Status
sf_follow_rename(SfSession *session, const SfObject *from, const SfObject *to, Error *err)
{
    bool holds_keys = from->kind->parts < 3 || from->kind == &sf_object_table;
    return holds_keys ? follow(session, &(Renaming){from, to}, err) : OK;
}

Status
sf_follow_column_rename(SfSession *session, const SfTable *table, const char *from, const char *to,
                        Error *err)
{
    Renaming renaming = {table->object, table->object, from, to};
    repoint_all(table, &renaming);
    return follow(session, &renaming, err);
}

static void
parse_show_parts(SfParser *p, SfStatement *statement)
{
    sf_expect(p, "IN");
    sf_refuse_words(p, "SCHEMA DATABASE ACCOUNT");
    sf_accept_any(p, "TABLE VIEW");
    statement->name = sf_parse_name(p);
}

static Status
show_keys(SfSession *session, const SfTable *table, SfConstraintKind kind, Error *err)
{
    bool foreign = kind == SF_FOREIGN_KEY;
    SfListing listing = sf_listing(
        session,
        foreign ? "fk_database_name,fk_schema_name,fk_table_name,fk_column_name,key_sequence#,fk_"
                  "name,pk_database_name,pk_schema_name,pk_table_name,pk_column_name"
                : "database_name,schema_name,table_name,column_name,key_sequence#,constraint_name");
    const SfObject *object = table->object;
    for (int i = 0; i < table->constraints.count; i++) {
        const SfConstraint *key = &table->constraints.items[i];
        const char *const *parent = foreign ? key->parent.parts.items : (const char *[3]){0};
        for (int k = 0; key->kind == kind && k < key->columns.count; k++)
            sf_listing_add(&listing, object->database, object->schema, object->name,
                           key->columns.items[k].parts.items[0], sf_format(session, "%d", k + 1),
                           key->name, parent[0], parent[1], parent[2],
                           foreign ? key->parent_columns.items[k].parts.items[0] : NULL);
    }
    return sf_listing_show(&listing, err);
}

static Status
run_show_parts(SfSession *session, const SfStatement *statement, Error *err)
{
    const SfObject *object;
    SfTable *table;
    TRY(sf_catalog_find(session, &sf_object_table, statement->name, true, &object, err));
    TRY(sf_source_open(session, object, &table, err));
    if (!text_equal(statement->phrase, "SHOW COLUMNS"))
        return show_keys(session, table,
                         strstr(statement->phrase, "PRIMARY")  ? SF_PRIMARY_KEY
                         : strstr(statement->phrase, "UNIQUE") ? SF_UNIQUE
                                                               : SF_FOREIGN_KEY,
                         err);
    SfListing listing = sf_listing(
        session, "table_name,schema_name,column_name,data_type,null,default,comment,database_name");
    listing.fields.items[4].name = "null?";
    for (int i = 0; i < table->columns.count; i++) {
        const SfColumn *column = &table->columns.items[i];
        sf_listing_add(&listing, object->name, object->schema, column->name,
                       sf_type_name(session->statement, column->type),
                       column->not_null ? "NOT_NULL" : "true", column->fallback, column->comment,
                       object->database);
    }
    return sf_listing_show(&listing, err);
}

const SfStatementKind sf_statement_show_parts = {
    .starts = "SHOW COLUMNS|SHOW PRIMARY KEYS|SHOW UNIQUE KEYS|SHOW IMPORTED KEYS",
    .parse = parse_show_parts,
    .run = run_show_parts};
