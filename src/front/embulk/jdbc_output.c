/* The mysql and postgresql outputs. Every mode is one transaction, the "direct" ones too. */
#include "front/embulk/jdbc.h"

enum { INSERT, INSERT_DIRECT, TRUNCATE_INSERT, REPLACE, MERGE, MERGE_DIRECT };

typedef struct {
    JdbcConfig jdbc;
    const char *table, *before_load, *after_load, *create_table_constraint, *create_table_option,
        *role_name;
    int mode;
    TextList merge_keys, merge_rule;
    LIST(JdbcColumnOption) column_options;
} OutputConfig;

static const Option output_options[] = {
    {OPTION_GROUP(OutputConfig, jdbc, jdbc_options)},
    {OPTION(OutputConfig, table, OPT_TEXT), .required = true},
    {OPTION(OutputConfig, mode, OPT_CHOICE), .required = true,
     CHOICES("insert", "insert_direct", "truncate_insert", "replace", "merge", "merge_direct")},
    {OPTION(OutputConfig, merge_keys, OPT_TEXT), .list = true},
    {OPTION(OutputConfig, merge_rule, OPT_TEXT), .list = true},
    {OPTION(OutputConfig, before_load, OPT_TEXT)},
    {OPTION(OutputConfig, after_load, OPT_TEXT)},
    {OPTION(OutputConfig, create_table_constraint, OPT_TEXT)},
    {OPTION(OutputConfig, create_table_option, OPT_TEXT)},
    {OPTION(OutputConfig, role_name, OPT_TEXT)},
    {OPTION(OutputConfig, column_options, OPT_STRUCT), .list = true, .members = jdbc_column_options,
     .size = sizeof(JdbcColumnOption)},
    {0},
};

static JdbcColumnOption
option_for(const OutputConfig *config, const EmbulkColumn *column)
{
    for (int i = 0; i < config->column_options.count; i++)
        if (text_equal(config->column_options.items[i].name, column->name))
            return config->column_options.items[i];
    return (JdbcColumnOption){0};
}

/* A timestamp takes its zone along, for a target column that has none. */
static void
add_cast(Lowering *lowering, const OutputConfig *config, const EmbulkColumn *column, Node *casts)
{
    JdbcColumnOption option = option_for(config, column);
    const char *zone = option.timezone ? option.timezone : config->jdbc.default_timezone;
    bool as_text = text_equal(option.value_type, "string") ||
                   text_equal(option.value_type, "nstring") ||
                   (option.timestamp_format && option.type && strcasestr(option.type, "CHAR"));
    if (text_equal(option.value_type, "null")) {
        node_add_printf(casts, column->field, "cast(null as %s)", embulk_our_types[column->type]);
        return;
    }
    if (column->type != EMBULK_TIMESTAMP || (!zone && !as_text))
        return;
    Node *cast = node_add(casts, column->field, NODE_MAP);
    node_add_text(cast, "expr", embulk_reference(lowering, column));
    embulk_add_text(cast, "timezone", zone);
    if (!as_text)
        return;
    node_add_text(cast, "type", "text");
    node_add_text(cast, "format",
                  embulk_time_mask(lowering->arena, option.timestamp_format
                                                        ? option.timestamp_format
                                                        : "%Y-%m-%d %H:%M:%S.%6N"));
}

static void
add_list(Node *step, const char *key, const TextList *texts)
{
    Node *list = texts->count ? node_add(step, key, NODE_LIST) : NULL;
    for (int i = 0; i < texts->count; i++)
        embulk_add_text(list, NULL, texts->items[i]);
}

static void
add_write(Lowering *lowering, const OutputConfig *config)
{
    static const char *const modes[] = {"append",  "append", "truncate",
                                        "replace", "merge",  "merge"};
    const char *table = strpbrk(config->table, ".\"")
                            ? text_quoted(lowering->arena, config->table, '"')
                            : config->table;
    Node *step = embulk_add_step(lowering, "write_table", scope_escape(lowering->arena, table));
    node_add_text(step, "connection", "out");
    node_add_text(step, "mode", modes[config->mode]);
    if (config->mode >= MERGE && text_equal(lowering->type, "mysql"))
        node_add_text(step, "any_unique_key", "true");
    else if (config->mode >= MERGE)
        add_list(step, "key", &config->merge_keys);
    if (config->mode >= MERGE)
        add_list(step, "set", &config->merge_rule);
    embulk_add_text(step, "before_load", config->before_load);
    embulk_add_text(step, "table_constraint", config->create_table_constraint);
    embulk_add_text(step, "table_options", config->create_table_option);
    Node *types = NULL;
    for (int i = 0; i < lowering->columns.count; i++) {
        const char *type = option_for(config, &lowering->columns.items[i]).type;
        if (type && !types)
            types = node_add(step, "column_types", NODE_MAP);
        embulk_add_text(types, lowering->columns.items[i].field, type);
    }
}

static Status
lower_output(Lowering *lowering, const void *options, Error *err)
{
    const OutputConfig *config = options;
    DbUrl url;
    if (config->role_name)
        return embulk_error(lowering, "role_name", err,
                            "'role_name' is not supported; connect as that role");
    if (config->before_load && config->mode == REPLACE)
        return embulk_error(lowering, "before_load", err,
                            "the mode replace takes no 'before_load'");
    TRY(jdbc_connect(lowering, &config->jdbc, "out", &url, err));
    Node *casts = embulk_add_map_step(lowering, "compute", NULL);
    for (int i = 0; i < lowering->columns.count; i++)
        add_cast(lowering, config, &lowering->columns.items[i], casts);
    if (!casts->child.count)
        node_get(lowering->document, "steps")->child.count--;
    add_write(lowering, config);
    if (config->after_load) {
        Node *after =
            embulk_add_step(lowering, "execute", scope_escape(lowering->arena, config->after_load));
        node_add_text(after, "connection", "out");
        node_add_text(after, "from", "write_table");
    }
    return OK;
}

const EmbulkPlugin embulk_mysql_output = {ROLE_OUTPUT, "mysql", output_options,
                                          sizeof(OutputConfig), lower_output};
const EmbulkPlugin embulk_postgresql_output = {ROLE_OUTPUT, "postgresql", output_options,
                                               sizeof(OutputConfig), lower_output};
