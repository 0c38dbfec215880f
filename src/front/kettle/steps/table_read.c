/* The steps that read from a database: TableInput, DBLookup, DBJoin, DynamicSQLRow, TableExists,
 * ColumnExists, GetTableNames and a Sequence of the database's. */
#include "front/kettle/database.h"

/* Whether times only go back into tables, and so need not pass through the local zone, in which
 * some do not exist. */
static bool
only_tables_follow(const KettleStep *step, int depth)
{
    enum { MOST_DEPTH = 8 };
    static const char types[] =
        "TableOutput InsertUpdate Update Delete DBLookup DimensionLookup CombinationLookup Dummy";
    for (int i = 0; i < step->out.count; i++) {
        const KettleStep *next = step->out.items[i]->to;
        if (!text_is_among_nocase(next->type, types) || depth == MOST_DEPTH || next->in.count > 1 ||
            setting_is_on(next->settings, "crc") || !only_tables_follow(next, depth + 1))
            return false;
    }
    return true;
}

void
kettle_lower_table_input(KettleStep *step)
{
    const Setting *settings = step->settings;
    KettleDbStep db = kettle_db_begin(step);
    setting_ignore(settings, "lazy_conversion_active cached_row_meta_active row-meta");
    const char *feeder = setting_text(settings, "lookup"), *from = NULL;
    for (int i = 0; i < step->in.count; i++) /* a name that is no step's counts as none */
        if (text_equal_nocase(step->in.items[i]->from->name, feeder))
            from = kettle_info_input(step, feeder);
    for (int i = 0; i < step->in.count; i++) /* Kettle reads no other hop */
        step->in.items[i]->is_taken = true;
    Node *read = kettle_db_add(&db, "read_table", NULL);
    node_add_text(read, "from", from);
    node_add_text(read, "query", kettle_db_sql(step, "variables_active"));
    if (!setting_is_on(settings, "execute_each_row") && from)
        node_add_bool(read, "once", true);
    int64_t limit = kettle_number(step->file, settings, "limit", 0);
    if (limit > 0)
        node_add_int(read, "limit", limit);
    if (step->out.count && !step->file->mapping && only_tables_follow(step, 0))
        node_add_bool(read, "wall_clock", true);
}

static void
add_returned(const KettleDbStep *db, Node *columns, const Setting *value)
{
    KettleStep *step = db->step;
    JavaType type = java_type_parse(setting_text(value, "type"));
    KettleField field = {.name = kettle_get(step, value, "rename"), .type = type};
    field.name = field.name ? field.name : kettle_get(step, value, "name");
    Node *column = node_add(columns, NULL, NODE_MAP);
    node_add_text(column, "name", field.name ? field.name : "");
    node_add_text(column, "column", kettle_db_column(db, value, "name"));
    if (type)
        node_add_text(column, "type", TYPE_NAME(java_type_stored(type)));
    if (type == JAVA_DATE || type == JAVA_TIMESTAMP)
        kettle_field_describe(column, &field);
    const char *otherwise = kettle_get(step, value, "default");
    if (otherwise)
        node_add_text(column, "default", kettle_cast(step, kettle_quote(step, otherwise), type));
}

void
kettle_lower_database_lookup(KettleStep *step)
{
    const Setting *settings = step->settings, *lookup = setting_find(settings, "lookup");
    KettleDbStep db = kettle_db_begin(step);
    kettle_errors_from(step, kettle_db_add_on_table(&db, "lookup_table", lookup), "DBL001");
    bool load_all = setting_is_on(settings, "cache") && setting_is_on(settings, "cache_load_all");
    setting_ignore(settings, "cache_load_all cache_size");
    kettle_db_add_key(&db, load_all ? "same" : "=");
    SettingList values = setting_list(lookup, "value");
    Node *columns = node_add(db.node, "columns", NODE_LIST);
    for (int i = 0; i < values.count; i++)
        add_returned(&db, columns, values.items[i]);
    node_add_text(db.node, "order_by", kettle_get(step, lookup, "orderby"));
    if (load_all)
        node_add_bool(db.node, "load_all", true);
    if (setting_is_on(lookup, "fail_on_multiple") && !load_all)
        node_add_bool(db.node, "unique", true);
    if (setting_is_on(lookup, "eat_row_on_failure"))
        node_add_text(db.node, "on_miss", "drop");
    else if (kettle_has_error_hop(step))
        node_add_text(db.node, "on_miss", "fail");
}

static Node *
add_query(KettleStep *step, const char *error_code)
{
    KettleDbStep db = kettle_db_begin(step);
    kettle_errors_from(step, kettle_db_add(&db, "query", kettle_db_sql(step, "replace_vars")),
                       error_code);
    if (setting_is_on(step->settings, "outer_join"))
        node_add_bool(db.node, "outer", true);
    if (setting_int(step->settings, "rowlimit", 0) > 0)
        node_add_int(db.node, "limit", setting_int(step->settings, "rowlimit", 0));
    return db.node;
}

void
kettle_lower_database_join(KettleStep *step)
{
    Node *params = node_add(add_query(step, "DBJOIN001"), "params", NODE_LIST);
    SettingList fields = setting_list(step->settings, "parameter/field");
    for (int i = 0; i < fields.count; i++)
        node_add_text(params, NULL, kettle_column_at(step, fields.items[i], "name"));
    setting_ignore(step->settings, "parameter");
}

void
kettle_lower_dynamic_sql_row(KettleStep *step)
{
    node_add_text(add_query(step, "DynamicSQLRow001"), "sql_from",
                  KETTLE_FILL(step, "java_text($1)",
                              kettle_column_at(step, step->settings, "sql_fieldname")));
    setting_ignore(step->settings, "query_only_on_change");
}

static Node *
add_plain(KettleStep *step, const char *type, const char *main, const char *as)
{
    KettleDbStep db = kettle_db_begin(step);
    Node *added = kettle_add(step, type, main);
    node_add_text(added, "connection", db.connection.url);
    node_add_text(added, "as", as);
    return added;
}

void
kettle_lower_table_exists(KettleStep *step)
{
    const Setting *settings = step->settings;
    Node *test = add_plain(step, "has_table", kettle_column_at(step, settings, "tablenamefield"),
                           kettle_get_template(step, settings, "resultfieldname"));
    node_add_text(test, "schema", kettle_get_template(step, settings, "schemaname"));
}

void
kettle_lower_column_exists(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *table = setting_is_on(settings, "istablenameInfield")
                            ? kettle_column_at(step, settings, "tablenamefield")
                            : kettle_quote(step, kettle_get_template(step, settings, "tablename"));
    setting_ignore(settings, "tablenamefield tablename");
    Node *test =
        add_plain(step, "has_table", table, kettle_get_template(step, settings, "resultfieldname"));
    node_add_text(test, "column", kettle_column_at(step, settings, "columnnamefield"));
    node_add_text(test, "schema", kettle_get_template(step, settings, "schemaname"));
}

/* Of the databases with drivers of our own, none has synonyms. */
static void
choose_objects(KettleStep *step, Node *list, DbFamily family)
{
    const Setting *settings = step->settings;
    bool tables = setting_is_on(settings, "includeTable"),
         views = setting_is_on(settings, "includeView");
    bool routines = setting_is_on(settings, "includeProcedure");
    bool synonyms = setting_is_on(settings, "includeSynonym");
    if (!tables && !views && !routines && !synonyms)
        kettle_refuse(step, "it must list tables, views or procedures");
    if (family == DB_OTHER && (views || routines || synonyms))
        kettle_refuse(step, "only the tables of this kind of database can be listed");
    node_add_bool(list, "tables", tables);
    node_add_bool(list, "views", views);
    node_add_bool(list, "routines", routines);
}

/* An expression for the listed name without the schema that was put before it. */
static const char *
own_name(KettleStep *step, const char *schema, const char *name)
{
    const char *column = kettle_column(step, name);
    return !setting_is_on(step->settings, "addSchemaInOutput")
               ? column
               : KETTLE_FILL(step, "if(starts_with($1, $2 || '.'), substr($1, length($2) + 2), $1)",
                             column, schema);
}

void
kettle_lower_get_table_names(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *schema = kettle_quote(step, kettle_get_template(step, settings, "schemaname"));
    const char *name = kettle_get_template(step, settings, "tablenamefieldname");
    const char *seed = kettle_private_name(step, "seed", 0);
    bool dynamic = setting_is_on(settings, "dynamicSchema");
    if (dynamic)
        schema = kettle_column_at(step, settings,
                                  setting_text(settings, "schenameNameField") ? "schenameNameField"
                                                                              : "schemaNameField");
    else
        node_add_text(kettle_add(step, "values", NULL), "columns", seed);
    setting_ignore(settings, "schenameNameField schemaNameField");
    if (!name)
        kettle_refuse(step, "its field for the names has no name");
    Node *list = add_plain(step, "list_tables", schema, name);
    DbFamily family = kettle_db_begin(step).connection.family;
    choose_objects(step, list, family);
    if (setting_is_on(settings, "addSchemaInOutput"))
        node_add_bool(list, "qualified", true);
    const char *kind = kettle_get_template(step, settings, "objecttypefieldname");
    const char *system = kettle_get_template(step, settings, "issystemobjectfieldname");
    node_add_text(list, "kind_as", kind);
    if (system && name)
        kettle_append(kettle_add_entries(step), system,
                      family != DB_MYSQL
                          ? "false"
                          : KETTLE_FILL(step, "starts_with($1, 'sys') or $1 = 'dtproperties'",
                                        own_name(step, schema, name)));
    if (!dynamic)
        kettle_add(step, "drop", seed);
}

void
kettle_lower_database_sequence(KettleStep *step)
{
    const Setting *settings = step->settings;
    setting_ignore(settings, "use_counter counter_name start_at increment_by max_value");
    Node *next = add_plain(step, "next_value", kettle_get_template(step, settings, "seqname"),
                           kettle_get(step, settings, "valuename"));
    node_add_text(next, "schema", kettle_get_template(step, settings, "schema"));
}
