/* The mysql and postgresql inputs. Their columns come from the database, so lowering connects. */
#include "data/cast.h"
#include "db/sql.h"
#include "front/embulk/jdbc.h"
#include "steps/common/session.h"

typedef struct {
    JdbcConfig jdbc;
    const char *table, *query, *select, *where, *order_by;
    const char *after_select;
    bool incremental, use_raw_query_with_incremental;
    TextList incremental_columns, last_record;
    LIST(JdbcColumnOption) column_options, default_column_options;
    const Node *refused;
} InputConfig;

#define COLUMN_OPTIONS(member)                                                                     \
    OPTION(InputConfig, member, OPT_STRUCT), .list = true, .members = jdbc_column_options,         \
                                             .size = sizeof(JdbcColumnOption)
#define REFUSED(key)                                                                               \
    {                                                                                              \
        .name = (key), .kind = OPT_NODE, .offset = offsetof(InputConfig, refused)                  \
    }

static const Option input_options[] = {
    {OPTION_GROUP(InputConfig, jdbc, jdbc_options)},
    {OPTION(InputConfig, table, OPT_TEXT)},
    {OPTION(InputConfig, query, OPT_TEXT)},
    {OPTION(InputConfig, select, OPT_TEXT), .fallback = "*"},
    {OPTION(InputConfig, where, OPT_TEXT)},
    {OPTION(InputConfig, order_by, OPT_TEXT)},
    {OPTION(InputConfig, incremental, OPT_BOOL)},
    {OPTION(InputConfig, use_raw_query_with_incremental, OPT_BOOL)},
    {OPTION(InputConfig, incremental_columns, OPT_TEXT), .list = true},
    {OPTION(InputConfig, last_record, OPT_TEXT), .list = true},
    {COLUMN_OPTIONS(column_options)},
    {COLUMN_OPTIONS(default_column_options)},
    {OPTION(InputConfig, after_select, OPT_TEXT)},
    REFUSED("before_setup"),
    REFUSED("before_select"),
    REFUSED("limit_value"),
    REFUSED("limit_rows"),
    {0},
};

typedef struct {
    Lowering *lowering;
    const InputConfig *config;
    Db *db;
    const char *sql;
    Schema schema;
    IntList incremental; /* of its columns */
} Reading;

/* ---- The query ---- */

/* `after` is the condition on the last record, and `order` what it is ordered by; both may be NULL.
 */
static const char *
table_sql(const Reading *reading, const char *after, const char *order)
{
    const InputConfig *config = reading->config;
    Arena *arena = reading->lowering->arena;
    Buf sql = {0};
    buf_printf(&sql, "SELECT %s FROM %s", config->select,
               db_quoted(reading->db, arena, config->table));
    if (config->where)
        buf_printf(&sql, " WHERE (%s\n)", config->where);
    if (after)
        buf_printf(&sql, " %s (%s)", config->where ? "AND" : "WHERE", after);
    if (order)
        buf_printf(&sql, " ORDER BY %s", order);
    return buf_finish(&sql, arena);
}

/* A raw query names the last record's values as :column. */
static const char *
raw_sql(const Reading *reading, const char *const *values)
{
    const TextList *names = &reading->config->incremental_columns;
    Buf sql = {0};
    for (const char *at = reading->config->query; *at;) {
        size_t length =
            *at == ':' && at[1] != ':'
                ? strspn(at + 1, "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
                : 0;
        int found = -1;
        for (int i = 0; length && i < names->count; i++)
            found = str_equal((Str){at + 1, length}, str_of(names->items[i])) ? i : found;
        size_t taken = found >= 0 ? length + 1 : at[0] == ':' && at[1] == ':' ? 2 : 1;
        buf_add_str(&sql, found < 0 ? (Str){at, taken} : str_of(values ? values[found] : "NULL"));
        at += taken;
    }
    return buf_finish(&sql, reading->lowering->arena);
}

static Status
describe(Reading *reading, Error *err)
{
    DbQuery *query = NULL;
    TRY(db_query_open(reading->db, reading->sql, &query, err));
    reading->schema = db_query_schema_copy(reading->lowering->arena, query);
    db_query_close(query);
    return OK;
}

static Status
find_incremental_columns(Reading *reading, Error *err)
{
    Arena *arena = reading->lowering->arena;
    TextList names = reading->config->incremental_columns;
    DbTable *table = NULL;
    if (!names.count && reading->config->table)
        TRY(db_describe(reading->db, arena, (DbName){.name = reading->config->table}, &table, err));
    for (int i = 0; table && i < table->primary_key.count; i++)
        *LIST_ADD(arena, &names) = table->columns.items[table->primary_key.items[i]].name;
    if (!names.count)
        return error_set(
            err, ERR_USAGE,
            "'incremental' needs 'incremental_columns', or a table with a primary key");
    if (reading->config->last_record.count && reading->config->last_record.count != names.count)
        return error_set(err, ERR_USAGE,
                         "'last_record' must have a value for each incremental column");
    for (int i = 0; i < names.count; i++)
        TRY(schema_require(&reading->schema, names.items[i], LIST_ADD(arena, &reading->incremental),
                           err));
    return OK;
}

static Status
last_record_literals(const Reading *reading, const char **literals, Error *err)
{
    Arena *arena = reading->lowering->arena;
    for (int i = 0; i < reading->config->last_record.count; i++) {
        Type type = reading->schema.items[reading->incremental.items[i]].type;
        const Cast *parse = NULL;
        Value value;
        TRY(cast_new(arena, TYPE_OF(TYPE_TEXT), type, NULL, &parse, err));
        if (cast_value(parse, arena, (Value){.text = str_of(reading->config->last_record.items[i])},
                       &value, err) != OK)
            return error_context(err, ERR_USAGE, "last_record");
        Buf sql = {0};
        db_sql_literal(reading->db, &sql, type, value);
        literals[i] = buf_finish(&sql, arena);
    }
    return OK;
}

/* Rows whose incremental columns, taken as a tuple, are greater than the last record's. */
static Status
make_incremental(Reading *reading, Error *err)
{
    const InputConfig *config = reading->config;
    Arena *arena = reading->lowering->arena;
    TRY(find_incremental_columns(reading, err));
    const char **literals = NEW_ARRAY(arena, const char *, reading->incremental.count);
    TRY(last_record_literals(reading, literals, err));
    const char *after = NULL, *order = NULL;
    for (int i = reading->incremental.count - 1; i >= 0; i--) {
        const char *name = db_quoted(reading->db, arena,
                                     reading->schema.items[reading->incremental.items[i]].name);
        order = order ? arena_printf(arena, "%s, %s", name, order) : name;
        if (config->last_record.count)
            after = after ? arena_printf(arena, "%s > %s OR %s = %s AND (%s)", name, literals[i],
                                         name, literals[i], after)
                          : arena_printf(arena, "%s > %s", name, literals[i]);
    }
    reading->sql = config->query ? raw_sql(reading, literals) : table_sql(reading, after, order);
    return OK;
}

static Status
ask_database(Reading *reading, Error *err)
{
    const InputConfig *config = reading->config;
    reading->sql = !config->query        ? table_sql(reading, NULL, config->order_by)
                   : config->incremental ? raw_sql(reading, NULL)
                                         : config->query;
    TRY(describe(reading, err));
    return config->incremental ? make_incremental(reading, err) : OK;
}

/* ---- The columns ---- */

static JdbcColumnOption
option_for(const InputConfig *config, const Field *field)
{
    static const char *const jdbc_names[TYPE_KIND_COUNT] = {
        [TYPE_BOOL] = "BOOLEAN BIT",
        [TYPE_INT] = "BIGINT INTEGER SMALLINT TINYINT",
        [TYPE_DOUBLE] = "DOUBLE FLOAT REAL",
        [TYPE_DECIMAL] = "DECIMAL NUMERIC",
        [TYPE_BIGDEC] = "DECIMAL NUMERIC",
        [TYPE_TEXT] = "VARCHAR CHAR LONGVARCHAR",
        [TYPE_DATE] = "DATE",
        [TYPE_TIME] = "TIME",
        [TYPE_TIMESTAMP] = "TIMESTAMP",
        [TYPE_INSTANT] = "TIMESTAMP"};
    for (int i = 0; i < config->column_options.count; i++)
        if (text_equal_nocase(config->column_options.items[i].name, field->name))
            return config->column_options.items[i];
    for (int i = 0; i < config->default_column_options.count; i++)
        if (text_is_among(config->default_column_options.items[i].name,
                          jdbc_names[field->type.kind]))
            return config->default_column_options.items[i];
    return (JdbcColumnOption){0};
}

static EmbulkType
natural_type(Type type, const char *value_type)
{
    for (EmbulkType named = EMBULK_BOOLEAN; named <= EMBULK_JSON; named++)
        if (text_equal(value_type, embulk_type_names[named]))
            return named;
    if (type.kind == TYPE_INT || (type.kind == TYPE_DECIMAL && !type.scale && !value_type))
        return EMBULK_LONG;
    return type_is_number(type)     ? EMBULK_DOUBLE
           : type_is_temporal(type) ? EMBULK_TIMESTAMP
           : type.kind == TYPE_BOOL ? EMBULK_BOOLEAN
           : type.kind == TYPE_JSON ? EMBULK_JSON
                                    : EMBULK_STRING;
}

static Status
add_column(const Reading *reading, const Field *field, Node *casts, Error *err)
{
    Lowering *lowering = reading->lowering;
    JdbcColumnOption option = option_for(reading->config, field);
    TypeKind kind = field->type.kind;
    EmbulkType type = natural_type(field->type, option.value_type);
    if (option.type)
        TRY(embulk_type(embulk_place(lowering->config, "column_options"), option.type, &type, err));
    EmbulkColumn *column =
        embulk_add_column(lowering->arena, &lowering->columns, NULL, field->name, type);
    column->as_written = type == EMBULK_JSON;
    /* Decimals stay exact unless a type is asked for, and bytes stay bytes. */
    if (!option.type && (kind == TYPE_BINARY ||
                         (type_is_number(field->type) && type == natural_type(field->type, NULL))))
        return OK;
    Node *cast = node_add(casts, column->field, NODE_MAP);
    bool dated = kind == TYPE_TIME && type == EMBULK_TIMESTAMP;
    node_add_text(cast, "expr",
                  embulk_expression(lowering,
                                    dated                   ? "'1970-01-01 ' || cast(@ as text)"
                                    : type == EMBULK_DOUBLE ? "cast(@ as double)"
                                                            : "@",
                                    column));
    node_add_text(cast, "type", embulk_our_types[type]);
    if (type != EMBULK_STRING || !type_is_temporal(field->type))
        return OK;
    const char *format = kind == TYPE_DATE   ? "%Y-%m-%d"
                         : kind == TYPE_TIME ? "%H:%M:%S"
                                             : "%Y-%m-%d %H:%M:%S";
    if (option.timestamp_format || !text_equal(option.value_type, "string"))
        node_add_text(cast, "format",
                      embulk_time_mask(lowering->arena,
                                       option.timestamp_format ? option.timestamp_format : format));
    embulk_add_text(cast, "timezone",
                    option.timezone ? option.timezone : reading->config->jdbc.default_timezone);
    return OK;
}

static void
add_bookmark(const Reading *reading, const char *path)
{
    Node *step = embulk_add_step(reading->lowering, "bookmark",
                                 scope_escape(reading->lowering->arena, path));
    Node *key = node_add(step, "key", NODE_LIST), *columns = node_add(step, "columns", NODE_LIST);
    node_add_text(key, NULL, "in");
    node_add_text(key, NULL, "last_record");
    for (int i = 0; i < reading->incremental.count; i++) {
        const Field *field = &reading->schema.items[reading->incremental.items[i]];
        Node *column = node_add(columns, NULL, NODE_MAP);
        embulk_add_text(column, "name", field->name);
        if (field->type.kind == TYPE_TIMESTAMP || field->type.kind == TYPE_INSTANT)
            node_add_printf(column, "format", "%s%s", "%Y-%m-%dT%H:%M:%S.%6N",
                            field->type.kind == TYPE_INSTANT ? "Z" : "");
    }
}

static Status
add_steps(const Reading *reading, Error *err)
{
    Lowering *lowering = reading->lowering;
    const char *diff = pairs_get(lowering->input->arguments, "config-diff");
    Node *read = embulk_add_step(lowering, "read_table", NULL);
    embulk_add_text(read, "query", reading->sql);
    node_add_text(read, "connection", "in");
    if (reading->config->incremental && diff)
        add_bookmark(reading, diff);
    Node *casts = embulk_add_map_step(lowering, "compute", NULL);
    for (int i = 0; i < reading->schema.count; i++)
        TRY(add_column(reading, &reading->schema.items[i], casts, err));
    if (!casts->child.count)
        node_get(lowering->document, "steps")->child.count--;
    if (reading->config->after_select) {
        Node *after = embulk_add_step(lowering, "execute",
                                      scope_escape(lowering->arena, reading->config->after_select));
        node_add_text(after, "connection", "in");
        node_add_text(after, "from",
                      casts->child.count                     ? "compute"
                      : diff && reading->config->incremental ? "bookmark"
                                                             : "read_table");
    }
    return OK;
}

static Status
check_options(const Lowering *lowering, const InputConfig *config, Error *err)
{
    if (config->refused)
        return node_error(config->refused, err, "'%s' is not supported", config->refused->key);
    if (!config->table == !config->query)
        return embulk_error(lowering, "query", err, "give either 'table' or 'query'");
    if (config->query && (config->where || config->order_by || !text_equal(config->select, "*")))
        return embulk_error(lowering, "query", err,
                            "'select', 'where' and 'order_by' go with 'table', not 'query'");
    if (config->incremental && config->order_by)
        return embulk_error(lowering, "order_by", err, "'incremental' sets the order itself");
    if (config->incremental && config->query &&
        (!config->use_raw_query_with_incremental || !config->last_record.count))
        return embulk_error(
            lowering, "query", err,
            "an incremental query needs 'use_raw_query_with_incremental' and 'last_record'");
    if (config->incremental && lowering->input->converting)
        return embulk_error(
            lowering, "incremental", err,
            "an incremental input cannot be converted; in our YAML, use read_changes");
    return OK;
}

static Status
lower_input(Lowering *lowering, const void *options, Error *err)
{
    const InputConfig *config = options;
    DbUrl url;
    TRY(check_options(lowering, config, err));
    TRY(jdbc_connect(lowering, &config->jdbc, "in", &url, err));
    if (lowering->input->settings->mode == MODE_CHECK && !lowering->input->converting)
        return node_blame(lowering->config,
                          error_set(err, ERR_OFFLINE, "the columns depend on %s", url.shown), err);
    DbOptions reader = session_options(lowering->input->settings);
    reader.read_only = true;
    Reading reading = {.lowering = lowering, .config = config};
    Status st = db_open(&url, &reader, &reading.db, err);
    if (st == OK)
        st = ask_database(&reading, err);
    db_close(reading.db);
    TRY(node_blame(lowering->config, st, err));
    return add_steps(&reading, err);
}

const EmbulkPlugin embulk_mysql_input = {ROLE_INPUT, "mysql", input_options, sizeof(InputConfig),
                                         lower_input};
const EmbulkPlugin embulk_postgresql_input = {ROLE_INPUT, "postgresql", input_options,
                                              sizeof(InputConfig), lower_input};
