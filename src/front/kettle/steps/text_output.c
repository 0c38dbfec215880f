/* TextFileOutput and ConcatFields, as write_text and join_text. */
#include "front/kettle/fields.h"
#include "front/kettle/file_server.h"
#include "front/kettle/files.h"

static void
add_cells(KettleStep *step, Node *added)
{
    SettingList fields = setting_list(step->settings, "fields/field");
    Node *columns = fields.count ? node_add(added, "columns", NODE_LIST) : NULL;
    for (int i = 0; i < fields.count; i++) {
        KettleField field = kettle_field_read(step, fields.items[i]);
        field.type = JAVA_NONE; /* the column's own counts */
        Node *column = node_add(columns, NULL, NODE_MAP);
        node_add_text(column, "name", field.name ? field.name : "");
        kettle_field_describe(column, &field);
        if (!field.pattern)
            node_remove(column, "format");
        node_add_text(column, "trim", kettle_trim_name(field.trim));
        node_add_text(column, "null_text", kettle_get(step, fields.items[i], "nullif"));
    }
}

/* Gives whether all text is quoted. */
static bool
add_quote(KettleStep *step, Node *added)
{
    const Setting *settings = step->settings;
    const char *quote = kettle_get_template(step, settings, "enclosure");
    bool is_padded = setting_is_on(settings, "file/pad");
    bool is_forced = setting_is_on(settings, "enclosure_forced") && !is_padded;
    bool is_bare = setting_is_on_or(settings, "enclosure_fix_disabled", true);
    if (quote && (is_forced || !is_bare))
        node_add_text(added, "quote", quote);
    return quote && is_forced;
}

static void
add_layout(KettleStep *step, Node *writer)
{
    const Setting *settings = step->settings;
    node_add_text(writer, "delimiter", kettle_get_template(step, settings, "separator"));
    if (add_quote(step, writer))
        node_add_text(writer, "quoting", "all");
    node_add_text(writer, "newline",
                  setting_is(settings, "format", "DOS")    ? "crlf"
                  : setting_is(settings, "format", "CR")   ? "cr"
                  : setting_is(settings, "format", "None") ? "none"
                                                           : NULL);
    if (setting_is_on(settings, "header"))
        node_add_bool(writer, "header", true);
    if (setting_is_on(settings, "footer"))
        node_add_bool(writer, "footer", true);
    if (setting_is_on(settings, "file/fast_dump"))
        node_add_bool(writer, "dump", true);
    if (str_trim(str_of(setting_text(settings, "endedLine"))).len)
        node_add_text(writer, "last_line", kettle_get_template(step, settings, "endedLine"));
}

/* Kettle's count includes the header and the footer. */
static int64_t
rows_per_file(KettleStep *step)
{
    const Setting *settings = step->settings;
    int64_t lines = kettle_number(step->file, settings, "file/splitevery", 0);
    int64_t rows = lines - setting_is_on(settings, "header") - setting_is_on(settings, "footer");
    return lines > 0 ? MAX(rows, 1) : 0;
}

static Node *
add_writer(KettleStep *step)
{
    const Setting *settings = step->settings;
    KettleOutputName name = kettle_output_name_read(step, setting_find(settings, "file"));
    const char *column = kettle_get(step, settings, "fileNameField");
    bool is_named = setting_is_on(settings, "fileNameInField");
    int64_t rows = rows_per_file(step);
    const char *compression = setting_text_or(
        settings, "compression", setting_is_on(settings, "file/zipped") ? "Zip" : "None");
    bool is_zip = text_equal_nocase(compression, "Zip");
    bool is_gzip = text_equal_nocase(compression, "GZip");
    if (!is_zip && !is_gzip && !text_equal_nocase(compression, "None"))
        kettle_refuse(step, "the compression %s is not supported", compression);
    if (is_named ? !column : !name.name)
        kettle_refuse(step, "it names no file");
    kettle_require_local(step, is_named ? NULL : setting_text(settings, "file/name"));
    const char *extension = name.extension;
    name.name = is_named ? "{}" : name.name;
    name.extension = is_zip ? "zip" : extension;
    const char *path = kettle_output_path(step, &name, !rows ? "" : is_named ? "_0" : "_{}");
    Node *writer =
        kettle_add(step, "write_text", is_gzip ? arena_printf(step->arena, "%s.gz", path) : path);
    node_add_text(writer, "compression", is_zip ? "zip" : is_gzip ? "gzip" : "none");
    if (is_zip && extension)
        node_add_printf(writer, "member_ending", ".%s", extension);
    if (is_named)
        node_add_text(writer, "path_column", column);
    else if (rows)
        node_add_int(writer, "rows_per_file", rows);
    return writer;
}

void
kettle_lower_text_file_output(KettleStep *step)
{
    const Setting *settings = step->settings;
    /* Kettle 9 no longer runs the file's name as a command. */
    setting_ignore(settings,
                   "create_parent_folder file/create_parent_folder file/is_command file/haspartno");
    Node *writer = add_writer(step);
    node_add_text(writer, "encoding", kettle_get_template(step, settings, "encoding"));
    if (setting_is_on(settings, "file/append"))
        node_add_bool(writer, "append", true);
    add_layout(step, writer);
    if (setting_is_on(settings, "file/do_not_open_new_file_init") && !node_get(writer, "last_line"))
        node_add_bool(writer, "needs_rows", true);
    setting_ignore(settings, "file/add_to_result_filenames");
    add_cells(step, writer);
}

/* A TextFileOutput whose name is s3://s3/bucket/key, or s3n://s3n/..., with keys of its own. */
void
kettle_lower_s3_file_output(KettleStep *step)
{
    const char *login =
        kettle_s3_login(step->file, step->name, step->settings, "access_key", "secret_key");
    kettle_lower_text_file_output(step);
    Node *path = step->head->child.items[0];
    const char *rest = strstr(path->text, "://");
    if (!rest || !str_starts_with(str_of(path->text), STR("s3"))) {
        if (*login && strchr(path->text, '$'))
            kettle_refuse(step, "with keys of its own, its file's name must start with s3://");
        return;
    }
    rest += strlen("://");
    if (strcspn(rest, "@") < strcspn(rest, "/"))
        return; /* the name has keys */
    path->text = arena_printf(step->arena, "s3://%s%s", login, rest);
}

void
kettle_lower_concat_fields(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *name = kettle_get(step, settings, "ConcatFields/targetFieldName");
    if (!name)
        kettle_refuse(step, "it names no target field");
    Node *joiner = kettle_add(step, "join_text", name);
    node_add_text(joiner, "delimiter", kettle_get_template(step, settings, "separator"));
    if (setting_is_on(settings, "file/fast_dump"))
        node_add_bool(joiner, "dump", true);
    else if (add_quote(step, joiner))
        node_add_bool(joiner, "quote_all", true);
    if (setting_is_on(settings, "ConcatFields/removeSelectedFields"))
        node_add_bool(joiner, "drop", true);
    int64_t length = setting_int(settings, "ConcatFields/targetFieldLength", 0);
    if (length > 0)
        node_add_int(joiner, "length", length);
    add_cells(step, joiner);
    setting_ignore(settings, "enclosure enclosure_forced enclosure_fix_disabled format compression "
                             "encoding file fileNameInField fileNameField create_parent_folder");
}
