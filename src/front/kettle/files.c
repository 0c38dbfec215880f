/* Lowers Kettle's lists of input files, its fields about a file, and its output names. */
#include "front/kettle/files.h"

#include "front/kettle/compute.h"
#include "io/remote.h"

static const Setting *
item_at(SettingList list, int index)
{
    return index < list.count ? list.items[index] : NULL;
}

void
kettle_require_local(KettleStep *step, const char *name)
{
    const char *path = name ? kettle_value(step->file, name) : "";
    Str scheme = {path, strspn(path, "abcdefghijklmnopqrstuvwxyz0123456789")};
    if (scheme.len > 1 && path[scheme.len] == ':' && !str_equal(scheme, STR("file")) &&
        !remote_knows_scheme(scheme))
        kettle_refuse(step, "files named by %.*s: URLs are not supported", STR_ARG(scheme));
}

void
kettle_files_listed(KettleStep *step, Node *reader, const Setting *list)
{
    SettingList names = setting_list(list, "name"), masks = setting_list(list, "filemask");
    SettingList exclusions = setting_list(list, "exclude_filemask");
    SettingList required = setting_list(list, "file_required");
    SettingList subfolders = setting_list(list, "include_subfolders");
    Node *files = node_add(reader, "files", NODE_LIST);
    for (int i = 0; i < names.count; i++) {
        const char *path = kettle_get_path(step, names.items[i], "");
        if (!path)
            continue;
        kettle_require_local(step, names.items[i]->text);
        Node *file = node_add(files, NULL, NODE_MAP);
        node_add_text(file, "path", path);
        node_add_text(file, "match", kettle_get_template(step, item_at(masks, i), ""));
        node_add_text(file, "exclude", kettle_get_template(step, item_at(exclusions, i), ""));
        if (setting_is_on(item_at(subfolders, i), ""))
            node_add_bool(file, "subfolders", true);
        if (!setting_is_on(item_at(required, i), ""))
            node_add_bool(file, "optional", true);
    }
    if (!files->child.count) {
        node_remove(reader, "files");
        node_add_bool(reader, "optional", true);
    }
    setting_ignore(list, "name filemask exclude_filemask file_required include_subfolders");
}

void
kettle_files_from_field(Node *reader, const char *column, bool keep)
{
    node_add_text(reader, "path_column", column ? column : "");
    if (keep)
        node_add_bool(reader, "keep_input", true);
}

void
kettle_append_file_fact(Node *columns, const char *name, const char *function, const char *path,
                        int length)
{
    Node *entry = kettle_append(columns, name,
                                function ? arena_printf(columns->arena, "%s(%s)", function, path)
                                         : "'file:///'");
    if (length)
        node_add_int(entry, "length", length);
}

void
kettle_file_facts(KettleStep *step, const Setting *from, const char *path)
{
    static const struct {
        const char *tag, *function;
        int length;
    } facts[] = {{"shortFileFieldName", "file_name", 100},
                 {"extensionFieldName", "file_extension", 100},
                 {"pathFieldName", "file_folder", 100},
                 {"sizeFieldName", "file_size", 0},
                 {"hiddenFieldName", "file_is_hidden", 0},
                 {"lastModificationTimeFieldName", "file_modified", 0},
                 {"uriNameFieldName", "file_uri", 100},
                 {"rootUriNameFieldName", NULL, 100}};
    Node *entries = NULL;
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const char *name = kettle_get_template(step, from, facts[i].tag);
        if (!name)
            continue;
        entries = entries ? entries : kettle_add_entries(step);
        kettle_append_file_fact(entries, name, facts[i].function, path, facts[i].length);
    }
}

KettleOutputName
kettle_output_name_read(KettleStep *step, const Setting *file)
{
    const char *pattern = setting_text(file, "date_time_format");
    return (KettleOutputName){.name = kettle_get_path(step, file, "name"),
                              .extension = kettle_get_template(step, file, "extention"),
                              .time_pattern = setting_is_on(file, "SpecifyFormat") ? pattern : NULL,
                              .add_date = setting_is_on(file, "add_date"),
                              .add_time = setting_is_on(file, "add_time"),
                              .add_copy_number = setting_is_on(file, "split")};
}

const char *
kettle_output_path(KettleStep *step, const KettleOutputName *name, const char *part)
{
    Buf path = {0};
    buf_add_text(&path, name->name);
    if (name->time_pattern)
        buf_printf(&path, "${now:java:%s}", name->time_pattern);
    else if (name->add_date || name->add_time)
        buf_printf(&path, "${now:java:%s%s}", name->add_date ? "_yyyyMMdd" : "",
                   name->add_time ? "_HHmmss" : "");
    if (name->add_copy_number)
        buf_printf(&path, "_%d", step->copy);
    buf_add_text(&path, part);
    if (name->extension)
        buf_printf(&path, ".%s", name->extension);
    return buf_finish(&path, step->arena);
}

void
kettle_add_row_number(KettleStep *step, const char *name, bool is_by_file)
{
    const char *file = "file of the row";
    if (is_by_file)
        kettle_set(kettle_add_entries(step), file, "source_file()");
    Node *window = kettle_add(step, "window", NULL);
    node_add_text(node_add(window, "add", NODE_MAP), name ? name : "", "row_number()");
    if (!is_by_file)
        return;
    node_add_text(window, "by", file);
    node_add_bool(window, "neighbours", true);
    kettle_add(step, "drop", file);
}

void
kettle_add_limit(KettleStep *step, int64_t rows)
{
    if (rows > 0)
        kettle_add(step, "limit", arena_printf(step->arena, "%lld", (long long)rows));
}

void
kettle_add_file_column(KettleStep *step, const char *name, int length)
{
    node_add_int(kettle_append(kettle_add_entries(step), name, "file_path(source_file())"),
                 "length", length);
}

void
kettle_add_repeats(KettleStep *step, TextList names)
{
    if (!names.count)
        return;
    Node *filled = node_add(kettle_add(step, "window", NULL), "add", NODE_LIST);
    Node *entries = kettle_add_entries(step);
    Node *dropped = kettle_add_listing(step, "drop");
    for (int i = 0; i < names.count; i++) {
        const char *spare = node_add_printf(dropped, NULL, "%s (repeated)", names.items[i])->text;
        kettle_add_named(filled, spare,
                         KETTLE_FILL(step, "running_last($1 ignore nulls)",
                                     kettle_column(step, names.items[i])));
        kettle_set(entries, names.items[i], kettle_column(step, spare));
    }
}
