/* LoadFileInput, GetFilesRowsCount, PropertyInput and XBaseInput. */
#include "front/kettle/compute.h"
#include "front/kettle/files.h"

static void
add_files(KettleStep *step, Node *reader, const char *flag, const char *field)
{
    const char *column = kettle_get(step, step->settings, field);
    if (!setting_is_on(step->settings, flag)) {
        kettle_files_listed(step, reader, setting_find(step->settings, "file"));
        return;
    }
    setting_ignore(step->settings, "file");
    if (!kettle_has_input(step))
        kettle_refuse(step, "no enabled hop brings it the names of its files");
    kettle_files_from_field(reader, column, true);
}

/* Makes the step's fields of `when_tagged`, where their `tag` is `word`, or else of `otherwise`. */
static void
add_fields(KettleStep *step, const char *tag, const char *word, const char *when_tagged,
           const char *otherwise)
{
    SettingList fields = setting_list(step->settings, "fields/field");
    Node *entries = fields.count ? kettle_add_entries(step) : NULL;
    TextList repeated = {0};
    for (int i = 0; i < fields.count; i++) {
        KettleField field = kettle_field_read(step, fields.items[i]);
        const char *text = setting_is(fields.items[i], tag, word) ? when_tagged : otherwise;
        if (setting_is_on(fields.items[i], "repeat"))
            *LIST_ADD(step->arena, &repeated) = field.name;
        node_add_bool(kettle_field_compute(entries, &field, kettle_parse(step, text, &field)),
                      "beside", true);
    }
    kettle_add_repeats(step, repeated);
}

static void
add_file_and_number(KettleStep *step, bool is_by_file)
{
    const char *file = kettle_get_template(step, step->settings, "include_field");
    const char *number = kettle_get_template(step, step->settings, "rownum_field");
    kettle_add_limit(step, setting_int(step->settings, "limit", 0));
    if (setting_is_on(step->settings, "include") && file)
        kettle_add_file_column(step, file, 250);
    if (setting_is_on(step->settings, "rownum") && number)
        kettle_add_row_number(step, number, is_by_file);
}

void
kettle_lower_load_file_input(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *content = "file content";
    SettingList fields = setting_list(settings, "fields/field");
    bool has_text = false;
    for (int i = 0; i < fields.count; i++)
        has_text |= !setting_is(fields.items[i], "type", "Binary") &&
                    !setting_is(fields.items[i], "element_type", "size");
    Node *reader = kettle_add(step, "read_whole", NULL);
    add_files(step, reader, "IsInFields", "DynamicFilenameField");
    node_add_text(reader, "as", content);
    node_add_text(reader, "compression", "none");
    node_add_text(reader, "encoding", kettle_get_template(step, settings, "encoding"));
    node_add_bool(reader, "binary", !has_text);
    node_add_bool(reader, "skip_empty", setting_is_on(settings, "IsIgnoreEmptyFile"));
    if (setting_is_on(settings, "IsIgnoreMissingPath") && !node_get(reader, "optional"))
        node_add_bool(reader, "optional", true);
    setting_ignore(settings, "addresultfile");
    add_fields(step, "element_type", "size", "java_text(file_size(source_file()))",
               kettle_column(step, content));
    kettle_add(step, "drop", content);
    add_file_and_number(step, false);
    kettle_file_facts(step, settings, "source_file()");
}

/* Kettle's codes CR and LF stand for each other's characters. */
static const char *
row_separator(KettleStep *step)
{
    static const Pair codes[] = {{"CR", "\n"},     {"LINEFEED", "\n"},
                                 {"LF", "\r"},     {"CARRIAGERETURN", "\r"},
                                 {"CRLF", "\r\n"}, {"TAB", "\t"}};
    const char *own = kettle_value(step->file, setting_text(step->settings, "row_separator"));
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (setting_is(step->settings, "rowseparator_format", codes[i].name))
            return codes[i].value;
    if (!own || (uint8_t)*own >= 0x80)
        kettle_refuse(step, "its row separator must be an ASCII character");
    return arena_text(step->arena, (Str){own, own != NULL});
}

void
kettle_lower_get_files_rows_count(KettleStep *step)
{
    const Setting *settings = step->settings;
    if (setting_is_on(settings, "filefield"))
        kettle_refuse(step, "file names from a field are not supported");
    setting_ignore(settings, "filename_Field isaddresult");
    Node *reader = kettle_add(step, "read_whole", NULL);
    kettle_files_listed(step, reader, setting_find(settings, "file"));
    node_add_text(reader, "compression", "none");
    node_add_text(reader, "encoding", "ISO-8859-1"); /* in which any bytes are text */
    const char *separator = row_separator(step), *quoted = kettle_quote(step, separator);
    const char *count = arena_printf(
        step->arena, "length(replace(content, %s, %s || '.')) - length(content)", quoted, quoted);
    if (setting_is_on(settings, "smartCount"))
        count = arena_printf(step->arena, "%s + if(content = '' or ends_with(content, %s), 0, 1)",
                             count, quoted);
    Node *totals = node_add(kettle_add(step, "group", NULL), "aggregate", NODE_MAP);
    const char *rows = kettle_get_template(step, settings, "rows_count_fieldname");
    const char *files = kettle_get_template(step, settings, "files_count_fieldname");
    node_add_printf(totals, rows ? rows : "rowscount", "sum(%s)", count);
    if (setting_is_on(settings, "files_count") && files)
        node_add_text(totals, files, "count(*)");
}

void
kettle_lower_property_input(KettleStep *step)
{
    const char *spares[] = {"property key", "property value", "property section"};
    const Setting *settings = step->settings;
    Node *reader = kettle_add(step, "read_properties", NULL);
    add_files(step, reader, "filefield", "filename_Field");
    bool is_ini = setting_is(settings, "file_type", "ini");
    const char *encoding = kettle_get_template(step, settings, "encoding");
    const char *section = kettle_get_template(step, settings, "section");
    const char *section_field = kettle_get_template(step, settings, "ini_section_field");
    node_add_text(reader, "as", spares[0]);
    node_add_text(reader, "value", spares[1]);
    node_add_text(reader, "section_column", spares[2]);
    node_add_bool(reader, "ini", is_ini);
    node_add_text(reader, "encoding", encoding);
    node_add_text(reader, "section", is_ini ? section : NULL);
    node_add_bool(reader, "expand", setting_is_on(settings, "resolvevaluevariable"));
    setting_ignore(settings, "isaddresult");
    add_fields(step, "column", "key", kettle_column(step, spares[0]),
               kettle_column(step, spares[1]));
    add_file_and_number(step, setting_is_on(settings, "resetrownumber"));
    if (setting_is_on(settings, "ini_section") && section_field)
        kettle_field_compute(kettle_add_entries(step), &(KettleField){section_field, .length = 500},
                             kettle_column(step, spares[2]));
    kettle_add_drop(step, &(TextList){spares, COUNT_OF(spares)});
    kettle_file_facts(step, settings, "source_file()");
}

void
kettle_lower_xbase_input(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *path = kettle_get_path(step, settings, "file_dbf");
    const char *charset = setting_text_or(settings, "charset_name", "ISO-8859-1");
    const char *column = kettle_get(step, settings, "accept_field");
    bool accepts = setting_is_on(settings, "accept_filenames");
    if (accepts ? !column : !path)
        kettle_refuse(step, "it names no file");
    if (!text_equal_nocase(charset, "ISO-8859-1") && !text_equal_nocase(charset, "UTF-8"))
        kettle_refuse(step, "character sets other than ISO-8859-1 and UTF-8 are not supported");
    const char *namer = setting_text(settings, "accept_stepname");
    if (accepts)
        kettle_continue_from(step, kettle_info_input(step, namer));
    Node *reader = kettle_add(step, "read_dbf", path);
    node_add_bool(reader, "utf8", text_equal_nocase(charset, "UTF-8"));
    node_add_bool(reader, "doubles", true);
    if (accepts)
        kettle_files_from_field(reader, column, false);
    kettle_add_limit(step, setting_int(settings, "limit", 0));
    const char *number = kettle_get(step, settings, "field_rownr");
    const char *file = kettle_get(step, settings, "include_field");
    if (setting_is_on(settings, "add_rownr") && number)
        kettle_add_row_number(step, number, false);
    if (setting_is_on(settings, "include"))
        kettle_add_file_column(step, file, 100);
}
