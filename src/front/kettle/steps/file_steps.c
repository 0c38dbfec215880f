/* The steps about files themselves: GetFileNames, GetSubFolders, FileExists and ProcessFiles. */
#include "front/kettle/compute.h"
#include "front/kettle/files.h"

typedef struct {
    const char *name, *function;
    bool is_text;
} Fact;

/* Follows list_files with those columns, and the row number and limit. */
static void
add_facts(KettleStep *step, const Fact *facts)
{
    enum { TEXT_LENGTH = 500 };
    const char *path = "listed path";
    node_add_text(step->tail, "as", path);
    Node *entries = kettle_add_entries(step);
    for (const Fact *fact = facts; fact->name; fact++)
        kettle_append_file_fact(entries, fact->name, fact->function, kettle_column(step, path),
                                fact->is_text ? TEXT_LENGTH : 0);
    kettle_add(step, "drop", path);
    const char *number = kettle_get_template(step, step->settings, "rownum_field");
    if (setting_is_on(step->settings, "rownum"))
        kettle_add_row_number(step, number, false);
    kettle_add_limit(step, setting_int(step->settings, "limit", 0));
}

static void
require_input(KettleStep *step, const char *column)
{
    if (!column || !kettle_has_input(step))
        kettle_refuse(step, "no field or no enabled hop brings it its paths");
}

void
kettle_lower_get_file_names(KettleStep *step)
{
    static const Fact facts[] = {{"filename", "file_path", true},
                                 {"short_filename", "file_name", true},
                                 {"path", "file_folder", true},
                                 {"type", "file_type", true},
                                 {"exists", "file_exists"},
                                 {"ishidden", "file_is_hidden"},
                                 {"isreadable", "file_is_readable"},
                                 {"iswriteable", "file_is_writable"},
                                 {"lastmodifiedtime", "file_modified"},
                                 {"size", "file_size"},
                                 {"extension", "file_extension"},
                                 {"uri", "file_uri"},
                                 {"rooturi"},
                                 {0}};
    const Setting *settings = step->settings;
    Node *lister = kettle_add(step, "list_files", NULL);
    node_add_text(lister, "kind",
                  setting_is(settings, "filter/filterfiletype", "only_files")     ? "files"
                  : setting_is(settings, "filter/filterfiletype", "only_folders") ? "folders"
                                                                                  : "both");
    if (setting_is_on(settings, "filefield")) {
        require_input(step, setting_text(settings, "filename_Field"));
        node_add_text(lister, "path_column", kettle_get(step, settings, "filename_Field"));
        node_add_text(lister, "match_column", kettle_get(step, settings, "wildcard_Field"));
        node_add_text(lister, "exclude_column",
                      kettle_get(step, settings, "exclude_wildcard_Field"));
        node_add_bool(lister, "subfolders", setting_is_on(settings, "dynamic_include_subfolders"));
    } else {
        kettle_files_listed(step, lister, setting_find(settings, "file"));
        node_remove(lister, "optional");
        Node *files = node_get(lister, "files");
        for (int i = 0;
             files && setting_is_on(settings, "doNotFailIfNoFile") && i < files->child.count; i++)
            if (!node_get(files->child.items[i], "optional"))
                node_add_bool(files->child.items[i], "optional", true);
    }
    setting_ignore(settings, "file filename_Field wildcard_Field exclude_wildcard_Field "
                             "dynamic_include_subfolders doNotFailIfNoFile isaddresult");
    add_facts(step, facts);
}

void
kettle_lower_get_sub_folders(KettleStep *step)
{
    static const Fact facts[] = {{"folderName", "file_path", true},
                                 {"short_folderName", "file_name", true},
                                 {"path", "file_folder", true},
                                 {"ishidden", "file_is_hidden"},
                                 {"isreadable", "file_is_readable"},
                                 {"iswriteable", "file_is_writable"},
                                 {"lastmodifiedtime", "file_modified"},
                                 {"uri", "file_uri"},
                                 {"rooturi"},
                                 {"childrens", "folder_entries"},
                                 {0}};
    const Setting *settings = step->settings;
    const char *column = kettle_get(step, settings, "foldername_field");
    Node *lister = kettle_add(step, "list_files", NULL);
    node_add_text(lister, "kind", "folders");
    if (setting_is_on(settings, "foldername_dynamic")) {
        require_input(step, column);
        node_add_text(lister, "path_column", column);
        node_add_text(lister, "match", ".*");
        node_add_bool(lister, "subfolders", true);
        setting_ignore(settings, "file");
    } else {
        kettle_files_listed(step, lister, setting_find(settings, "file"));
        node_remove(lister, "optional");
        Node *files = node_get(lister, "files");
        for (int i = 0; files && i < files->child.count; i++) {
            node_add_text(files->child.items[i], "match", ".*");
            node_add_bool(files->child.items[i], "subfolders", true);
        }
    }
    add_facts(step, facts);
}

void
kettle_lower_file_exists(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *path =
        kettle_cast(step, kettle_column_at(step, settings, "filenamefield"), JAVA_STRING);
    const char *result = kettle_get_template(step, settings, "resultfieldname");
    const char *type = kettle_get_template(step, settings, "filetypefieldname");
    if (!result)
        kettle_refuse(step, "it names no result field");
    Node *entries = kettle_add_entries(step);
    kettle_append(entries, result, KETTLE_FILL(step, "coalesce(file_exists($1), false)", path));
    if (setting_is_on(settings, "includefiletype") && type)
        kettle_append(entries, type, KETTLE_FILL(step, "file_type($1)", path));
}

void
kettle_lower_process_files(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *action = setting_is(settings, "operation_type", "delete") ? "delete"
                         : setting_is(settings, "operation_type", "move") ? "move"
                                                                          : "copy";
    Node *handler =
        kettle_add(step, "handle_files", setting_is_on(settings, "simulate") ? "check" : action);
    node_add_text(handler, "source", kettle_get(step, settings, "sourcefilenamefield"));
    node_add_text(handler, "target", kettle_get(step, settings, "targetfilenamefield"));
    node_add_bool(handler, "overwrite", setting_is_on(settings, "overwritetargetfile"));
    setting_ignore(settings, "createparentfolder");
    kettle_errors_from(step, handler, "ProcessFiles001");
}
