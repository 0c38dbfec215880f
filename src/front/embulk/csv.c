/* The csv parser and formatter, and the stdout and null outputs. */
#include "front/embulk/plugin.h"

/* ---- The parser ---- */

typedef struct {
    EmbulkSpecs columns;
    const char *delimiter, *quote, *escape, *null_string, *comment_line_marker, *charset;
    int64_t skip_header_lines, max_quoted_size_limit;
    bool header_line, trim_if_not_quoted, allow_optional_columns, allow_extra_columns;
    bool stop_on_invalid_record;
    int newline, quotes_in_quoted_fields;
    const char *line_delimiter_recognized;
    EmbulkTime time;
} ParserConfig;

static const Option parser_options[] = {
    {EMBULK_SPECS(ParserConfig, columns), .required = true},
    {OPTION(ParserConfig, delimiter, OPT_TEXT), .fallback = ","},
    {OPTION(ParserConfig, quote, OPT_TEXT), .fallback = "\""},
    {OPTION(ParserConfig, escape, OPT_TEXT), .fallback = "\\"},
    {OPTION(ParserConfig, null_string, OPT_TEXT)},
    {OPTION(ParserConfig, comment_line_marker, OPT_TEXT)},
    {OPTION(ParserConfig, charset, OPT_TEXT)},
    {OPTION(ParserConfig, skip_header_lines, OPT_INT), .max = INT32_MAX},
    {OPTION(ParserConfig, header_line, OPT_BOOL)},
    {OPTION(ParserConfig, max_quoted_size_limit, OPT_INT)},
    {OPTION(ParserConfig, trim_if_not_quoted, OPT_BOOL)},
    {OPTION(ParserConfig, allow_optional_columns, OPT_BOOL)},
    {OPTION(ParserConfig, allow_extra_columns, OPT_BOOL)},
    {OPTION(ParserConfig, stop_on_invalid_record, OPT_BOOL)},
    {OPTION(ParserConfig, newline, OPT_CHOICE), CHOICES("CRLF", "LF", "CR")},
    {OPTION(ParserConfig, quotes_in_quoted_fields, OPT_CHOICE),
     CHOICES("ACCEPT_ONLY_RFC4180_ESCAPED",
             "ACCEPT_STRAY_QUOTES_ASSUMING_NO_DELIMITERS_IN_FIELDS")},
    {OPTION(ParserConfig, line_delimiter_recognized, OPT_TEXT)},
    {OPTION_GROUP(ParserConfig, time, embulk_default_time_options)},
    {0},
};

/* An explicit null turns the quote or the escape off. */
static const char *
unless_null(const Lowering *lowering, const char *key, const char *text)
{
    return embulk_place(lowering->config, key)->kind == NODE_NULL ? "none" : text;
}

static void
add_switch(Node *step, const char *key, bool on)
{
    if (on)
        node_add_bool(step, key, true);
}

static void
add_dialect(const Lowering *lowering, const ParserConfig *config, Node *step)
{
    node_add_bool(step, "sniff", false);
    node_add_bool(step, "header", false);
    node_add_int(step, "skip_lines", config->skip_header_lines + config->header_line);
    embulk_add_charset(step, config->charset);
    embulk_add_text(step, "delimiter", config->delimiter);
    /* An empty quote means the usual one, and an empty escape none. */
    embulk_add_text(step, "quote",
                    unless_null(lowering, "quote", *config->quote ? config->quote : "\""));
    embulk_add_text(step, "escape",
                    unless_null(lowering, "escape", *config->escape ? config->escape : "none"));
    embulk_add_text(step, "comment", config->comment_line_marker);
    embulk_add_text(step, "null_text", config->null_string);
    add_switch(step, "quoted_null", config->null_string);
    add_switch(step, "trim", config->trim_if_not_quoted);
    add_switch(step, "allow_missing", config->allow_optional_columns);
    add_switch(step, "allow_extra", config->allow_extra_columns);
    node_add_bool(step, "keep_empty_rows", true);
    node_add_bool(step, "skip_blank_lines", true);
    node_add_bool(step, "only_declared", true);
}

static Status
lower_parser(Lowering *lowering, const void *options, Error *err)
{
    const ParserConfig *config = options;
    if (config->quotes_in_quoted_fields)
        return embulk_error(lowering, "quotes_in_quoted_fields", err,
                            "accepting stray quotes in quoted fields is not supported");
    if (config->line_delimiter_recognized)
        return embulk_error(lowering, "line_delimiter_recognized", err,
                            "line_delimiter_recognized is not supported: LF, CRLF and CR all end "
                            "a row, outside quotes");
    if (node_get(lowering->config, "header_line") && config->skip_header_lines)
        return embulk_error(lowering, "header_line", err,
                            "give header_line or skip_header_lines, not both");
    if (!config->columns.count)
        return embulk_error(lowering, "columns", err, "the parser needs at least one column");
    Node *step = embulk_add_file_step(lowering, "read_csv");
    add_dialect(lowering, config, step);
    embulk_on_invalid_record(step, config->stop_on_invalid_record);
    Node *map = node_add(step, "columns", NODE_MAP);
    for (int i = 0; i < config->columns.count; i++) {
        Node *declared = NULL;
        TRY(embulk_declare_parsed(lowering, map, &config->columns, i, config->time, &declared,
                                  err));
        EmbulkColumn *column = &lowering->columns.items[lowering->columns.count - 1];
        column->as_written = column->type == EMBULK_JSON;
    }
    return OK;
}

const EmbulkPlugin embulk_csv_parser = {ROLE_PARSER, "csv", parser_options, sizeof(ParserConfig),
                                        lower_parser};

/* ---- The formatter ---- */

typedef struct {
    const char *name;
    EmbulkTime time;
} ColumnOption;

typedef struct {
    const char *delimiter, *quote, *escape, *null_string, *charset;
    bool header_line;
    int quote_policy, newline, newline_in_field;
    EmbulkTime time;
    LIST(ColumnOption) column_options;
} FormatterConfig;

enum { POLICY_NONE = 2 };
static const char *const policies[] = {"minimal", "all", "none", NULL};
static const char *const newlines[] = {"lf", "crlf", "cr", NULL};

static const Option column_option_members[] = {
    {OPTION(ColumnOption, name, OPT_TEXT), .required = true},
    {OPTION_GROUP(ColumnOption, time, embulk_time_options)},
    {0},
};

static const Option formatter_options[] = {
    {OPTION(FormatterConfig, header_line, OPT_BOOL), .fallback = "true"},
    {OPTION(FormatterConfig, delimiter, OPT_TEXT), .fallback = ","},
    {OPTION(FormatterConfig, quote, OPT_TEXT), .fallback = "\""},
    {OPTION(FormatterConfig, escape, OPT_TEXT)},
    {OPTION(FormatterConfig, null_string, OPT_TEXT), .fallback = ""},
    {OPTION(FormatterConfig, charset, OPT_TEXT)},
    {OPTION(FormatterConfig, quote_policy, OPT_CHOICE), .choices = policies},
    {OPTION(FormatterConfig, newline, OPT_CHOICE), .choices = newlines, .fallback = "CRLF"},
    {OPTION(FormatterConfig, newline_in_field, OPT_CHOICE), .choices = newlines},
    {OPTION_GROUP(FormatterConfig, time, embulk_default_time_options)},
    {OPTION(FormatterConfig, column_options, OPT_STRUCT), .list = true,
     .members = column_option_members, .size = sizeof(ColumnOption)},
    {0},
};

static void
add_printed_time(Node *step, const EmbulkColumn *column, EmbulkTime own, EmbulkTime defaults)
{
    if (column->type != EMBULK_TIMESTAMP)
        return;
    Node *map = node_get(step, "columns");
    Node *format =
        node_add(map ? map : node_add(step, "columns", NODE_MAP), column->field, NODE_MAP);
    EmbulkTime time = embulk_time_inherit(own, defaults, EMBULK_PRINTED_TIME);
    node_add_text(format, "format", embulk_time_mask(step->arena, time.format));
    embulk_add_text(format, "timezone", time.timezone);
}

static Status
lower_formatter(Lowering *lowering, const void *options, Error *err)
{
    const FormatterConfig *config = options;
    Node *step = embulk_add_file_step(lowering, "write_csv");
    const char *usual_escape = config->quote_policy == POLICY_NONE ? "\\" : NULL;
    node_add_bool(step, "header", config->header_line);
    embulk_add_charset(step, config->charset);
    embulk_add_text(step, "delimiter", config->delimiter);
    embulk_add_text(step, "quote", *config->quote ? config->quote : "\"");
    embulk_add_text(step, "escape", config->escape ? config->escape : usual_escape);
    node_add_text(step, "quoting", policies[config->quote_policy]);
    embulk_add_text(step, "null_text", config->null_string);
    node_add_bool(step, "quote_empty", !*config->null_string);
    node_add_text(step, "newline", newlines[config->newline]);
    node_add_text(step, "newline_in_field", newlines[config->newline_in_field]);
    node_add_text(step, "doubles", "java");
    EmbulkTime *times = NEW_ARRAY(lowering->arena, EmbulkTime, lowering->columns.count);
    for (int i = 0; i < config->column_options.count; i++) {
        EmbulkColumn *column;
        TRY(embulk_require(lowering, embulk_entry(lowering, "column_options", i),
                           config->column_options.items[i].name, &column, err));
        times[column - lowering->columns.items] = config->column_options.items[i].time;
    }
    for (int i = 0; i < lowering->columns.count; i++)
        add_printed_time(step, &lowering->columns.items[i], times[i], config->time);
    return OK;
}

const EmbulkPlugin embulk_csv_formatter = {ROLE_FORMATTER, "csv", formatter_options,
                                           sizeof(FormatterConfig), lower_formatter};

/* ---- stdout and null ---- */

typedef struct {
    bool prints_column_names;
    const char *timezone;
} StdoutConfig;

static const Option stdout_options[] = {
    {OPTION(StdoutConfig, prints_column_names, OPT_BOOL)},
    {OPTION(StdoutConfig, timezone, OPT_TEXT)},
    {0},
};

/* Values joined by commas and never quoted. A timestamp keeps the format that a parser gave it. */
static Status
lower_stdout(Lowering *lowering, const void *options, Error *err)
{
    const StdoutConfig *config = options;
    Node *step = embulk_add_step(lowering, "write_csv", "-");
    node_add_bool(step, "header", config->prints_column_names);
    node_add_text(step, "quoting", "raw");
    node_add_text(step, "doubles", "java");
    for (int i = 0; i < lowering->columns.count; i++) {
        const EmbulkColumn *column = &lowering->columns.items[i];
        add_printed_time(step, column, (EmbulkTime){column->parsed_format, config->timezone},
                         (EmbulkTime){0});
    }
    return OK;
}

const EmbulkPlugin embulk_stdout_output = {ROLE_OUTPUT, "stdout", stdout_options,
                                           sizeof(StdoutConfig), lower_stdout};

static Status
lower_null(Lowering *lowering, const void *options, Error *err)
{
    return OK;
}

const EmbulkPlugin embulk_null_output = {ROLE_OUTPUT, "null", NULL, 0, lower_null};
