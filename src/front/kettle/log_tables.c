/* A row for each run, written when it starts and completed when it ends, and a row for each of its
 * steps or entries. Counts that we do not keep are NULL. */
#include "front/kettle/log_tables.h"

#include "expr/expr.h"
#include "front/kettle/database.h"

#include <limits.h>
#include <unistd.h>

#define UNKNOWN "cast(null as int)"

/* The value of each field. */
static const Pair values[] = {{"ID_BATCH", "cast('${" LOG_BATCH "}' as int)"},
                              {"ID_JOB", "cast('${" LOG_BATCH "}' as int)"},
                              {"CHANNEL_ID", "'${log.channel}'"},
                              {"TRANSNAME", "'${Internal.Transformation.Name}'"},
                              {"JOBNAME", "'${Internal.Job.Name}'"},
                              {"STARTDATE", LOG_TIME(LOG_FROM)},
                              {"ENDDATE", LOG_TIME(LOG_UNTIL)},
                              {"DEPDATE", LOG_TIME(LOG_UNTIL)},
                              {"REPLAYDATE", LOG_TIME(LOG_UNTIL)},
                              {"LOGDATE", KETTLE_NOW},
                              {"LOG_DATE", KETTLE_NOW},
                              {"CLIENT", "'samovar'"}};

static const char *const run_fields =
    "ID_BATCH CHANNEL_ID TRANSNAME STATUS LINES_READ LINES_WRITTEN LINES_UPDATED LINES_INPUT "
    "LINES_OUTPUT LINES_REJECTED ERRORS STARTDATE ENDDATE LOGDATE DEPDATE REPLAYDATE LOG_FIELD";

/* Each count, and the old tag that names the step to take it from. */
static const Pair counts[] = {{"LINES_READ", "read"},      {"LINES_WRITTEN", "write"},
                              {"LINES_UPDATED", "update"}, {"LINES_INPUT", "input"},
                              {"LINES_OUTPUT", "output"},  {"LINES_REJECTED", "rejected"}};

typedef struct {
    const char *id, *column, *subject;
} LogField;

typedef struct {
    KettleFile *file;
    Arena *arena;
    bool of_job;
    int line;
    KettleConnection connection;
    const char *table, *schema, *keep_days;
    LIST(LogField) fields;
} LogTable;

/* A setting of a table, or else the variable that stands in for it in every file. */
static const char *
setting_or_variable(KettleFile *file, const char *text, const char *kind, const char *part)
{
    const char *value = kettle_value(file, text);
    if (!value || !*value)
        value = scope_get(file->scope, arena_printf(file->arena, "KETTLE_%s_LOG_%s", kind, part));
    return value && *value ? value : NULL;
}

/* Files from before Kettle 4 list no fields. */
static void
add_old_fields(LogTable *table, const Setting *log)
{
    for (Str rest = str_of(run_fields), word; str_split(&rest, ' ', &word);) {
        const char *id = arena_text(table->arena, word), *subject = NULL;
        if (text_equal(id, "CHANNEL_ID") || text_equal(id, "LINES_REJECTED") ||
            (text_equal(id, "ID_BATCH") && !setting_is_on(log, "use_batchid")) ||
            (text_equal(id, "LOG_FIELD") && !setting_is_on(log, "use_logfield")))
            continue;
        const char *tag = KETTLE_LOOK_UP(counts, id);
        if (tag)
            subject = setting_text(log, tag);
        if (table->of_job && text_is_among(id, "ID_BATCH TRANSNAME"))
            id = *id == 'I' ? "ID_JOB" : "JOBNAME";
        *LIST_ADD(table->arena, &table->fields) = (LogField){id, id, subject};
    }
}

/* `kind` is TRANS, JOB, STEP, JOBENTRY, CHANNEL or METRICS. False if the file writes no such table.
 */
static bool
read_table(KettleFile *file, const Setting *log, const char *kind, LogTable *table)
{
    Arena *arena = file->arena;
    const Setting *from = setting_find(log, arena_printf(arena, "%s-log-table", kind));
    bool is_old = !from && text_is_among(kind, "TRANS JOB"),
         of_job = text_equal_nocase(file->root->tag, "job");
    from = is_old ? log : from;
    const char *prefix = is_old && of_job ? "log" : "";
    const char *connection = setting_or_variable(
        file, setting_text(from, arena_printf(arena, "%sconnection", prefix)), kind, "DB");
    const char *name = setting_or_variable(
        file, setting_text(from, arena_printf(arena, "%stable", prefix)), kind, "TABLE");
    if (!connection || !name || file->mapping)
        return false;
    *table = (LogTable){file, arena, of_job, from ? from->line : file->root->line};
    table->connection = kettle_connection(file, connection, NULL, table->line);
    const char *schema = setting_or_variable(file, setting_text(from, "schema"), kind, "SCHEMA");
    table->table = kettle_table_name(arena, &table->connection, kettle_literal(file, name));
    table->schema =
        kettle_table_name(arena, &table->connection,
                          schema ? kettle_literal(file, schema) : table->connection.schema);
    table->keep_days = kettle_template(file, setting_text(from, "timeout_days"));
    SettingList fields = setting_list(from, "field");
    for (int i = 0; i < fields.count; i++) {
        const char *id = setting_text_or(fields.items[i], "id", "");
        if (setting_is_on(fields.items[i], "enabled"))
            *LIST_ADD(arena, &table->fields) =
                (LogField){id, kettle_literal(file, setting_text_or(fields.items[i], "name", id)),
                           setting_text(fields.items[i], "subject")};
    }
    if (is_old)
        add_old_fields(table, log);
    else if (!table->fields.count)
        kettle_file_refuse(file, NULL, table->line, "a log table lists no fields");
    return true;
}

/* The column of the first field that has one of those ids, or NULL. */
static const char *
column_of(const LogTable *table, const char *ids)
{
    for (int i = 0; i < table->fields.count; i++)
        if (text_is_among(table->fields.items[i].id, ids))
            return kettle_identifier(table->arena, &table->connection,
                                     table->fields.items[i].column);
    return NULL;
}

static Node *
add_step(const LogTable *table, const char *hook, const char *type, const char *main)
{
    Node *document = table->file->document, *steps = node_get(document, hook);
    Node *step = node_add(steps ? steps : node_add(document, hook, NODE_LIST), NULL, NODE_MAP);
    step->line = table->line;
    if (!node_add_text(step, type, main))
        node_add(step, type, NODE_NULL);
    return step;
}

static Node *
add_map_step(const LogTable *table, const char *hook, const char *type)
{
    return kettle_main(add_step(table, hook, type, NULL), NODE_MAP);
}

static Node *
add_table_step(const LogTable *table, const char *hook, const char *type)
{
    Node *step = add_step(table, hook, type, table->table);
    node_add_text(step, "schema", table->schema);
    kettle_connection_add(&table->connection, step);
    return step;
}

/* Adds the columns of a row. `own` has the values that are particular to it. */
static void
add_columns(const LogTable *table, Node *step, const PairList *own)
{
    char host[HOST_NAME_MAX + 1] = "";
    Node *columns = node_add(step, "columns", NODE_LIST);
    for (int i = 0; i < table->fields.count; i++) {
        const LogField *field = &table->fields.items[i];
        const char *value = pairs_get(own, field->id);
        value = value ? value : KETTLE_LOOK_UP(values, field->id);
        if (text_equal(field->id, "EXECUTING_SERVER") && gethostname(host, sizeof host) == 0)
            value = expr_quote_text(table->arena, host);
        if (text_equal(field->id, "EXECUTING_USER"))
            value = expr_quote_text(table->arena, kettle_template(table->file, "${user.name}"));
        if (value)
            kettle_db_assign(columns, column_of(table, field->id), value);
    }
}

/* The row of the table that comes last in that order, as the column `name`. */
static void
add_latest(const LogTable *table, const char *column, const char *name, const char *where,
           const char *order)
{
    const char *sql = arena_printf(
        table->arena, "SELECT %s AS %s FROM %s%s%s WHERE %s ORDER BY %s DESC", column, name,
        table->schema ? table->schema : "", table->schema ? "." : "", table->table, where, order);
    Node *query = add_step(table, "on_start", "query", sql);
    node_add_bool(query, "outer", true);
    node_add_int(query, "limit", 1);
    kettle_connection_add(&table->connection, query);
}

static void
start_run_row(const LogTable *table)
{
    Arena *arena = table->arena;
    const char *batch = column_of(table, "ID_BATCH ID_JOB"), *until = column_of(table, "ENDDATE");
    const char *name = column_of(table, "TRANSNAME JOBNAME"), *status = column_of(table, "STATUS");
    const char *errors = column_of(table, "ERRORS");
    bool has_range = until && name && status && errors;
    Node *lock = add_step(table, "on_start", "execute_first", NULL);
    node_add_text(lock, "lock", table->table);
    kettle_connection_add(&table->connection, lock);
    if (batch)
        add_latest(table, batch, "last_batch", arena_printf(arena, "%s >= 0", batch), batch);
    if (has_range)
        add_latest(
            table, until, "last_end",
            arena_printf(arena,
                         "%s = 0 AND %s = 'end' AND %s = '${Internal.%s.Name}' AND %s IS NOT NULL",
                         errors, status, name, table->of_job ? "Job" : "Transformation", until),
            until);
    Node *computed = add_map_step(table, "on_start", "compute");
    node_add_text(computed, "batch", batch ? "coalesce(cast(last_batch as int), -1) + 1" : "0");
    node_add_text(computed, "since", has_range ? "coalesce(last_end, " LOG_EPOCH ")" : LOG_EPOCH);
    node_add_text(computed, "until", KETTLE_NOW);
    node_add_text(computed, "channel", "uuid()");
    Pair own[] = {{"ID_BATCH", "batch"},   {"ID_JOB", "batch"},   {"CHANNEL_ID", "channel"},
                  {"STARTDATE", "since"},  {"ENDDATE", "until"},  {"DEPDATE", "until"},
                  {"REPLAYDATE", "until"}, {"STATUS", "'start'"}, {"ERRORS", "0"}};
    if (batch)
        add_columns(table, add_table_step(table, "on_start", "insert"),
                    &(PairList){own, COUNT_OF(own)});
    Node *set = add_map_step(table, "on_start", "set");
    node_add_text(set, LOG_BATCH, "batch");
    node_add_text(set, LOG_FROM, "epoch_ms(since)");
    node_add_text(set, LOG_UNTIL, "epoch_ms(until)");
    node_add_text(set, "log.channel", "channel");
}

static void
declare_parameters(KettleFile *file)
{
    static const char *const names[] = {LOG_BATCH, LOG_FROM, LOG_UNTIL, "log.channel"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        node_add_text(kettle_section(file, "params"), names[i], "0");
}

static const char *
run_kind(const KettleFile *file)
{
    return text_equal_nocase(file->root->tag, "job") ? "JOB" : "TRANS";
}

void
kettle_log_start(KettleFile *file, const Setting *log)
{
    const Setting *perf = setting_find(log, "perf-log-table");
    if (setting_is_on(setting_find(file->root, "info"), "capture_step_performance") &&
        setting_or_variable(file, setting_text(perf, "connection"), "TRANS_PERFORMANCE", "DB") &&
        setting_or_variable(file, setting_text(perf, "table"), "TRANS_PERFORMANCE", "TABLE"))
        kettle_file_refuse(file, NULL, perf ? perf->line : 0,
                           "the perf log table is not supported; clear its name");
    LogTable table;
    if (read_table(file, log, run_kind(file), &table)) {
        declare_parameters(file);
        start_run_row(&table);
    }
}

/* What a row of on_end's input adds to one of a Kettle step's counts. */
static const char *
share_of(const KettleStep *step, const char *id)
{
    static const Pair sums[] = {{"LINES_INPUT", "rows_read"},
                                {"LINES_OUTPUT", "rows_written"},
                                {"LINES_REJECTED", "bad_rows"},
                                {"LINES_READ", "rows_in"},
                                {"LINES_WRITTEN", "rows_out"}};
    const char *column = KETTLE_LOOK_UP(sums, id);
    const Node *chain = node_get(step->chain, "steps");
    const Node *only = text_equal(id, "LINES_READ") ? step->head : step->tail;
    bool is_single = text_is_among(id, "LINES_READ LINES_WRITTEN");
    if (!column || !chain || !chain->child.count || (is_single && !only))
        return UNKNOWN;
    Buf names = {0};
    for (int i = 0; i < chain->child.count; i++)
        if (!is_single || chain->child.items[i] == only)
            buf_printf(
                &names, ", %s",
                expr_quote_text(
                    step->arena,
                    kettle_literal(step->file, node_get_text(chain->child.items[i], "name"))));
    return arena_printf(step->arena, "if(name in (''%s), %s, 0)", buf_finish(&names, step->arena),
                        column);
}

/* Adds a step that reads on_end's input anew, and gives the map of its totals. */
static Node *
add_totals(const LogTable *table)
{
    add_step(table, "on_end", "previous_rows", NULL);
    return node_add(add_step(table, "on_end", "group", NULL), "aggregate", NODE_MAP);
}

static void
own_value(const LogTable *table, PairList *own, const char *id, const char *value)
{
    *LIST_ADD(table->arena, own) = (Pair){id, value};
}

static void
add_clean_up(const LogTable *table)
{
    const char *date = column_of(table, "LOGDATE LOG_DATE"),
               *name = column_of(table, "TRANSNAME JOBNAME");
    if (!table->keep_days || !date)
        return;
    add_step(table, "on_end", "values", NULL);
    const char *days = arena_printf(table->arena, "try_cast('%s' as double)", table->keep_days);
    add_step(table, "on_end", "filter", arena_printf(table->arena, "%s > 0", days));
    Node *key = node_add(add_table_step(table, "on_end", "delete"), "key", NODE_LIST);
    const char *oldest = arena_printf(
        table->arena, "from_epoch_ms(epoch_ms(now()) - cast(%s * 86400000 as int))", days);
    node_add_text(kettle_db_assign(key, date, oldest), "compare", "<");
    if (name)
        kettle_db_assign(key, name,
                         table->of_job ? "'${Internal.Job.Name}'"
                                       : "'${Internal.Transformation.Name}'");
}

/* The sum over every copy of the step that the field names; 0 if it names none. */
static const char *
total_of(const LogTable *table, const LogField *field)
{
    static const Pair of_job[] = {{"LINES_INPUT", "rows_read"},
                                  {"LINES_OUTPUT", "rows_written"},
                                  {"LINES_REJECTED", "bad_rows"}};
    const char *share = table->of_job ? KETTLE_LOOK_UP(of_job, field->id) : "0";
    for (int i = 0; i < table->file->steps.count; i++)
        if (text_equal_nocase(table->file->steps.items[i]->name, field->subject))
            share = arena_printf(table->arena, "%s + %s", share,
                                 share_of(table->file->steps.items[i], field->id));
    return arena_printf(table->arena, "sum(%s)", share ? share : UNKNOWN);
}

static void
end_run_row(const LogTable *table)
{
    PairList own = {0};
    Node *totals = add_totals(table);
    node_add_text(totals, "parts", "count(*)");
    for (int i = 0; i < table->fields.count; i++) {
        const LogField *field = &table->fields.items[i];
        if (!str_starts_with(str_of(field->id), STR("LINES_")))
            continue;
        node_add_text(totals, field->id, total_of(table, field));
        own_value(table, &own, field->id, field->id);
    }
    own_value(table, &own, "STATUS",
              table->of_job ? "'end'" : "if('${run.ok}' = 'true', 'end', 'stop')");
    own_value(table, &own, "ERRORS", "if('${run.ok}' = 'true', 0, 1)");
    own_value(table, &own, "LOG_FIELD", "'${run.error}'");
    const char *batch = column_of(table, "ID_BATCH ID_JOB");
    Node *step = add_table_step(table, "on_end", batch ? "upsert" : "insert");
    if (batch)
        kettle_db_assign(node_add(step, "key", NODE_LIST), batch, values[0].value);
    add_columns(table, step, &own);
    add_clean_up(table);
}

static const char *
step_channel(const LogTable *table, int index)
{
    return arena_printf(table->arena, "'${log.channel}-%d'", index + 1);
}

static void
add_step_rows(const LogTable *table)
{
    for (int i = 0; i < table->file->steps.count; i++) {
        const KettleStep *step = table->file->steps.items[i];
        PairList own = {0};
        Node *totals = add_totals(table);
        for (size_t j = 0; j < COUNT_OF(counts); j++) {
            node_add_printf(totals, counts[j].name, "sum(%s)", share_of(step, counts[j].name));
            own_value(table, &own, counts[j].name, counts[j].name);
        }
        own_value(table, &own, "STEPNAME",
                  expr_quote_text(table->arena, kettle_literal(table->file, step->name)));
        own_value(table, &own, "CHANNEL_ID", step_channel(table, i));
        own_value(table, &own, "STEP_COPY", arena_printf(table->arena, "%d", step->copy));
        own_value(table, &own, "ERRORS", "if('${run.ok}' = 'true', 0, null)");
        add_columns(table, add_table_step(table, "on_end", "insert"), &own);
    }
}

static void
add_entry_rows(const LogTable *table)
{
    Pair own[] = {{"JOBENTRYNAME", "name"},
                  {"LINES_INPUT", "rows_read"},
                  {"LINES_OUTPUT", "rows_written"},
                  {"LINES_REJECTED", "bad_rows"},
                  {"ERRORS", "errors"},
                  {"RESULT", "not failed"},
                  {"NR_RESULT_ROWS", "rows_out"},
                  {"NR_RESULT_FILES", "files"}};
    add_step(table, "on_end", "previous_rows", NULL);
    add_columns(table, add_table_step(table, "on_end", "insert"), &(PairList){own, COUNT_OF(own)});
}

static void
add_channel_row(const LogTable *table, const char *input, const Pair own[static 5])
{
    PairList all = {0};
    for (int i = 0; i < 5; i++)
        own_value(table, &all, own[i].name, own[i].value);
    own_value(table, &all, "ROOT_CHANNEL_ID", "'${log.channel}'");
    add_step(table, "on_end", input, NULL);
    add_columns(table, add_table_step(table, "on_end", "insert"), &all);
}

/* The run, and below it each of its steps or entries. */
static void
add_channel_rows(const LogTable *table)
{
    KettleFile *file = table->file;
    const char *kind = table->of_job ? "Job" : "Transformation", *root = "'${log.channel}'";
    add_channel_row(
        table, "values",
        (Pair[]){
            {"LOGGING_OBJECT_TYPE", table->of_job ? "'JOB'" : "'TRANS'"},
            {"OBJECT_NAME", arena_printf(table->arena, "'${Internal.%s.Name}'", kind)},
            {"FILENAME", expr_quote_text(table->arena, kettle_literal(file, file->input->path))},
            {"CHANNEL_ID", root},
            {"PARENT_CHANNEL_ID", NULL}});
    if (table->of_job)
        add_channel_row(table, "previous_rows",
                        (Pair[]){{"LOGGING_OBJECT_TYPE", "'JOBENTRY'"},
                                 {"OBJECT_NAME", "name"},
                                 {"OBJECT_COPY", NULL},
                                 {"CHANNEL_ID", "uuid()"},
                                 {"PARENT_CHANNEL_ID", root}});
    for (int i = 0; i < file->steps.count; i++)
        add_channel_row(
            table, "values",
            (Pair[]){
                {"LOGGING_OBJECT_TYPE", "'STEP'"},
                {"OBJECT_NAME",
                 expr_quote_text(table->arena, kettle_literal(file, file->steps.items[i]->name))},
                {"OBJECT_COPY", arena_printf(table->arena, "'%d'", file->steps.items[i]->copy)},
                {"CHANNEL_ID", step_channel(table, i)},
                {"PARENT_CHANNEL_ID", root}});
}

/* For the other tables of a file that has no row for its run. */
static void
start_without_row(const LogTable *table)
{
    declare_parameters(table->file);
    add_step(table, "on_start", "values", NULL);
    Node *set = add_map_step(table, "on_start", "set");
    node_add_text(set, LOG_BATCH, "0");
    node_add_text(set, "log.channel", "uuid()");
}

void
kettle_log_end(KettleFile *file, const Setting *log)
{
    LogTable table;
    if (file->problems.count)
        return;
    bool has_started = read_table(file, log, run_kind(file), &table),
         of_job = *run_kind(file) == 'J';
    if (has_started)
        end_run_row(&table);
    const char *kinds[] = {of_job ? "JOBENTRY" : "STEP", "CHANNEL"};
    void (*const add_rows[])(const LogTable *) = {of_job ? add_entry_rows : add_step_rows,
                                                  add_channel_rows};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!read_table(file, log, kinds[i], &table))
            continue;
        if (!has_started)
            start_without_row(&table);
        has_started = true;
        add_rows[i](&table);
        add_clean_up(&table);
    }
    /* Kettle adds rows to it only under -metrics. */
    if (!of_job && read_table(file, log, "METRICS", &table))
        add_clean_up(&table);
}
