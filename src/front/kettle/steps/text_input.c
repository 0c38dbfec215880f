/* CsvInput, TextFileInput and FixedInput, as read_csv with each one's conventions. */
#include "data/cast.h"
#include "front/kettle/compute.h"
#include "front/kettle/file_server.h"
#include "front/kettle/files.h"

static Node *
add_reader(KettleStep *step, const char *blank_lines)
{
    static const char *const switches[] = {"only_declared", "allow_missing", "allow_extra",
                                           "keep_empty_rows", "quoted_null"};
    Node *reader = kettle_add(step, "read_csv", NULL);
    node_add_text(reader, "encoding", kettle_get_template(step, step->settings, "encoding"));
    node_add_bool(reader, "sniff", false);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        node_add_bool(reader, switches[i], true);
    node_add_text(reader, "blank_lines", blank_lines);
    return reader;
}

static void
add_marks(KettleStep *step, Node *reader)
{
    const char *separator = kettle_get_template(step, step->settings, "separator");
    const char *quote = kettle_get_template(step, step->settings, "enclosure");
    node_add_text(reader, "delimiter", separator ? separator : "\x01");
    node_add_text(reader, "quote", quote ? quote : "none");
}

/* Kettle tells equal names apart as name_1, name_2... */
static Node *
add_column(KettleStep *step, Node *columns, Schema *taken, KettleField *field)
{
    field->name = schema_free_name(step->arena, taken, field->name ? field->name : "");
    schema_add(step->arena, taken, field->name, TYPE_OF(TYPE_TEXT));
    Node *column = kettle_field_add(columns, field);
    node_add_text(column, "trim", kettle_trim_name(field->trim));
    return column;
}

/* With no fields a row is still read for each line, for which the reader needs some column. */
static void
allow_no_fields(KettleStep *step, Node *columns)
{
    if (columns->child.count)
        return;
    kettle_field_add(columns, &(KettleField){"unused field"});
    kettle_add(step, "drop", "unused field");
}

/* ---- CsvInput ---- */

/* Lazy conversion shows only in what TextFileOutput writes. */
static bool
feeds_only_text_files(const KettleStep *step)
{
    for (int i = 0; i < step->out.count; i++) {
        const KettleStep *to = step->out.items[i]->to;
        if (!text_equal(to->type, "TextFileOutput") || to->in.count > 1 || to->out.count ||
            setting_is_on(to->settings, "fileNameInField"))
            return false;
    }
    return step->out.count > 0;
}

/* With an error hop, fields are read as text and converted by a later step, so that the bad rows
 * have them. */
static void
add_csv_columns(KettleStep *step, Node *reader)
{
    Node *columns = node_add(reader, "columns", NODE_LIST), *conversions = NULL;
    SettingList fields = setting_list(step->settings, "fields/field");
    Schema taken = {0};
    for (int i = 0; i < fields.count; i++) {
        KettleField field = kettle_field_read(step, fields.items[i]), read = field;
        bool is_late = kettle_has_error_hop(step) && field.type && field.type != JAVA_STRING;
        read.type = is_late ? JAVA_STRING : field.type;
        read.length = is_late ? -1 : field.length;
        add_column(step, columns, &taken, &read);
        if (!is_late)
            continue;
        if (!conversions) {
            conversions = kettle_add_entries(step);
            kettle_errors_from(step, step->tail, "CSVINPUT001");
        }
        field.name = read.name;
        kettle_field_compute(conversions, &field, kettle_column(step, field.name));
    }
    allow_no_fields(step, columns);
}

/* `root` goes before the file's name. */
static void
lower_csv(KettleStep *step, const char *root)
{
    const Setting *settings = step->settings;
    setting_ignore(settings, "buffer_size newline_possible format parallel add_filename_result");
    const char *path = kettle_get_path(step, settings, "filename");
    path = path ? arena_printf(step->arena, "%s%s", root, path) : NULL;
    const char *column = kettle_get_template(step, settings, "filename_field");
    bool is_named = kettle_has_input(step);
    if (!path && !is_named)
        kettle_refuse(step, "it names no file");
    Node *reader = add_reader(step, "skip-empty");
    if (is_named && column) {
        kettle_files_from_field(reader, column, false);
    } else {
        kettle_require_local(step, setting_text(settings, "filename"));
        node_add_text(node_add(reader, "files", NODE_LIST), NULL, path ? path : "");
    }
    add_marks(step, reader);
    node_add_bool(reader, "header", setting_is_on(settings, "header"));
    node_add_text(reader, "match", "name-first");
    node_add_text(reader, "after_quote", "strip");
    if (setting_is_on(settings, "lazy_conversion") && feeds_only_text_files(step))
        node_add_bool(reader, "lazy", true);
    add_csv_columns(step, reader);
    if (setting_is_on(settings, "include_filename") && column)
        kettle_add_file_column(step, column, 0);
    const char *number = kettle_get(step, settings, "rownum_field");
    if (number)
        kettle_add_row_number(step, number, true);
}

void
kettle_lower_csv_input(KettleStep *step)
{
    lower_csv(step, "");
}

void
kettle_lower_s3_csv_input(KettleStep *step)
{
    KettleFile *file = step->file;
    const Setting *settings = step->settings;
    setting_ignore(settings, "max_line_size");
    if (kettle_has_input(step) || setting_is_on(settings, "include_filename"))
        kettle_refuse(step, "files' names in a field are not supported");
    const char *login =
        kettle_s3_login(file, step->name, settings, "aws_access_key", "aws_secret_key");
    lower_csv(step,
              arena_printf(step->arena, "s3://%s%s/", login,
                           kettle_url_part(file, kettle_get_template(step, settings, "bucket"))));
}

/* ---- FixedInput ---- */

void
kettle_lower_fixed_input(KettleStep *step)
{
    const Setting *settings = step->settings;
    setting_ignore(settings, "buffer_size parallel file_type add_to_result_filenames line_width");
    const char *path = kettle_get_path(step, settings, "filename");
    if (!path)
        kettle_refuse(step, "it names no file");
    if (!setting_is_on(settings, "line_feed"))
        kettle_refuse(step, "records with no line end are not supported");
    Node *reader = add_reader(step, "skip-empty");
    node_add_text(node_add(reader, "files", NODE_LIST), NULL, path);
    node_add_bool(reader, "fixed_width", true);
    node_add_bool(reader, "byte_widths", true);
    node_add_bool(reader, "header", false);
    node_add_int(reader, "header_lines", setting_is_on(settings, "header"));
    if (setting_is_on(settings, "lazy_conversion") && feeds_only_text_files(step))
        node_add_bool(reader, "lazy", true);
    Node *columns = node_add(reader, "columns", NODE_LIST);
    SettingList fields = setting_list(settings, "fields/field");
    Schema taken = {0};
    int64_t start = 0;
    for (int i = 0; i < fields.count; i++) {
        KettleField field = kettle_field_read(step, fields.items[i]);
        Node *column = add_column(step, columns, &taken, &field);
        int64_t width = setting_int(fields.items[i], "width", 0);
        node_add_int(column, "start", start);
        node_add_int(column, "width", MAX(width, 0));
        start += MAX(width, 0);
    }
    allow_no_fields(step, columns);
}

/* ---- TextFileInput ---- */

static const char *
filter_text(KettleStep *step, const Setting *filter)
{
    Str text = str_of(setting_text(filter, "filter_string")), prefix = STR("Base64: ");
    if (!str_starts_with(text, prefix))
        return text.ptr;
    const Cast *cast = NULL;
    Value decoded = {0};
    Error err;
    if (cast_new(step->arena, TYPE_OF(TYPE_TEXT), TYPE_OF(TYPE_BINARY), &(Format){.mask = "base64"},
                 &cast, &err) != OK ||
        cast_value(cast, step->arena, (Value){.text = str_slice(text, prefix.len, text.len)},
                   &decoded, &err) != OK)
        kettle_refuse(step, "a filter's text is not valid Base64");
    return arena_text(step->arena, decoded.text);
}

static void
add_filters(KettleStep *step, Node *reader)
{
    SettingList filters = setting_list(step->settings, "filters/filter");
    if (setting_is_on(step->settings, "filter")) /* the oldest files have just one */
        *LIST_ADD(step->arena, &filters) = step->settings;
    Node *list = filters.count ? node_add(reader, "filters", NODE_LIST) : NULL;
    for (int i = 0; i < filters.count; i++) {
        const char *text = kettle_template(step->file, filter_text(step, filters.items[i]));
        Node *filter = node_add(list, NULL, NODE_MAP);
        node_add_text(filter, "text", text ? text : "");
        int64_t at = setting_int(filters.items[i], "filter_position", -1);
        node_add_int(filter, "at", MAX(at, -1));
        node_add_bool(filter, "keep", setting_is_on(filters.items[i], "filter_is_positive"));
        node_add_bool(filter, "stop", setting_is_on(filters.items[i], "filter_is_last_line"));
    }
    setting_ignore(step->settings, "filter_position filter_string filter_is_last_line");
}

static void
add_text_files(KettleStep *step, Node *reader)
{
    const Setting *settings = step->settings;
    const char *column = kettle_get(step, settings, "accept_field");
    bool keeps_input = setting_is_on(settings, "passing_through_fields");
    const char *compression = setting_text_or(settings, "file/compression", "None");
    if (strcasestr(compression, "snappy"))
        kettle_refuse(step, "Snappy compression is not supported");
    setting_ignore(settings, "accept_stepname file/zipped add_to_result_filenames");
    if (!setting_is_on(settings, "accept_filenames")) {
        kettle_files_listed(step, reader, setting_find(settings, "file"));
        return;
    }
    setting_ignore(settings, "file");
    if (kettle_has_input(step))
        kettle_files_from_field(reader, column, keeps_input);
    else
        kettle_refuse(step, "no enabled hop brings it the names of its files");
}

static void
add_error_rules(KettleStep *step, Node *reader)
{
    const Setting *settings = step->settings;
    setting_ignore(
        settings, "bad_line_files_extension error_line_files_extension line_number_files_extension "
                  "file_error_field file_error_message_field");
    if (!setting_is_on(settings, "error_ignored")) {
        setting_ignore(
            settings, "error_line_skipped error_count_field error_fields_field error_text_field "
                      "skip_bad_files "
                      "bad_line_files_destination_directory error_line_files_destination_directory "
                      "line_number_files_destination_directory");
        return;
    }
    if (!kettle_has_error_hop(step) && setting_is_on(settings, "skip_bad_files"))
        node_add_bool(reader, "skip_unreadable", true);
    node_add_text(reader, "bad_values",
                  setting_is_on(settings, "error_line_skipped") ? "skip-row" : "null-them");
    node_add_text(reader, "bad_count_column", kettle_get(step, settings, "error_count_field"));
    node_add_text(reader, "bad_names_column", kettle_get(step, settings, "error_fields_field"));
    node_add_text(reader, "bad_text_column", kettle_get(step, settings, "error_text_field"));
    if (!node_get(reader, "optional"))
        node_add_bool(reader, "optional", true);
}

/* Gives the names of the fields that repeat. */
static TextList
add_text_columns(KettleStep *step, Node *reader, bool is_fixed)
{
    Node *columns = node_add(reader, "columns", NODE_LIST);
    SettingList fields = setting_list(step->settings, "fields/field");
    bool is_lenient = !setting_is(step->settings, "date_format_lenient", "N");
    const char *locale = kettle_get(step, step->settings, "date_format_locale");
    Schema taken = {0};
    TextList repeated = {0};
    for (int i = 0; i < fields.count; i++) {
        KettleField field = kettle_field_read(step, fields.items[i]);
        if (field.type == JAVA_DATE || field.type == JAVA_TIMESTAMP) {
            field.lenient = is_lenient;
            field.locale = locale;
        }
        Node *column = add_column(step, columns, &taken, &field);
        node_add_text(column, "null_if", kettle_get(step, fields.items[i], "nullif"));
        node_add_text(column, "default", kettle_get(step, fields.items[i], "ifnull"));
        int64_t start = setting_int(fields.items[i], "position", 0);
        if (is_fixed) {
            node_add_int(column, "start", MAX(start, 0));
            node_add_int(column, "width", MAX(field.length, 0));
        }
        if (setting_is_on(fields.items[i], "repeat"))
            *LIST_ADD(step->arena, &repeated) = field.name;
    }
    allow_no_fields(step, columns);
    return repeated;
}

static int64_t
count_if_on(const Setting *settings, const char *flag, const char *count)
{
    int64_t lines = setting_int(settings, count, 1);
    return setting_is_on(settings, flag) ? MAX(lines, 1) : 0;
}

static bool
add_text_layout(KettleStep *step, Node *reader)
{
    const Setting *settings = step->settings;
    bool is_fixed = setting_is(settings, "file/type", "Fixed");
    const char *escape = kettle_get_template(step, settings, "escapechar");
    if (is_fixed && setting_is(settings, "length", "Bytes") && setting_text(settings, "encoding"))
        node_add_bool(reader, "byte_widths", true);
    setting_ignore(settings, "length separator enclosure enclosure_breaks format nr_wraps "
                             "nr_lines_per_page nr_lines_doc_header");
    if (is_fixed) {
        node_add_bool(reader, "fixed_width", true);
        return true;
    }
    add_marks(step, reader);
    node_add_text(reader, "after_quote", "split");
    if (escape && !text_equal(escape, node_get_text(reader, "quote"))) {
        node_add_text(reader, "escape", escape);
        node_add_bool(reader, "escape_unquoted", true);
        node_add_bool(reader, "escape_marks_only", true);
    }
    return false;
}

void
kettle_lower_text_file_input(KettleStep *step)
{
    const Setting *settings = step->settings;
    Node *reader =
        add_reader(step, setting_is_on_or(settings, "noempty", true) ? "skip-empty" : "keep");
    bool is_fixed = add_text_layout(step, reader);
    add_text_files(step, reader);
    int64_t header_lines = count_if_on(settings, "header", "nr_headerlines");
    int64_t footer_lines = count_if_on(settings, "footer", "nr_footerlines");
    node_add_bool(reader, "header", false);
    node_add_int(reader, "header_lines", header_lines);
    if (footer_lines)
        node_add_int(reader, "footer_lines", footer_lines);
    node_add_bool(reader, "blank_is_empty", true);
    add_filters(step, reader);
    add_error_rules(step, reader);
    TextList repeated = add_text_columns(step, reader, is_fixed);
    int64_t limit = setting_int(settings, "limit", 0); /* of lines, the header's included */
    kettle_add_limit(step, limit > 0 ? MAX(limit - header_lines, 1) : 0);
    kettle_add_repeats(step, repeated);
    const char *file = kettle_get(step, settings, "include_field");
    if (setting_is_on(settings, "include"))
        kettle_add_file_column(step, file, 100);
    const char *number = kettle_get(step, settings, "rownum_field");
    bool is_by_file = setting_is_on(settings, "rownumByFile");
    if (setting_is_on(settings, "rownum"))
        kettle_add_row_number(step, number, is_by_file);
    kettle_file_facts(step, settings, "source_file()");
}
