/* Entries that look at, make, delete, copy, move and pack files. */
#include "front/kettle/entry.h"

static void
add_switch(KettleEntry *entry, const char *option, const char *tag)
{
    if (kettle_entry_is_on(entry, tag))
        node_add_bool(entry->node, option, true);
}

const char *
kettle_entry_required_path(KettleEntry *entry, const char *tag)
{
    const char *path = kettle_entry_path(entry, tag);
    if (!path)
        kettle_entry_refuse(entry, "<%s> is empty", tag);
    return path;
}

static Node *
add_source(Node *list, const char *path, const char *to, const char *match)
{
    Node *source = node_add(list, NULL, NODE_MAP);
    node_add_text(source, "path", path);
    node_add_text(source, "to", to);
    node_add_text(source, "match", match);
    return source;
}

/* Kettle 8 puts the name of a kind of file system in front. */
static const char *
field_path(KettleEntry *entry, const Setting *field, const char *tag)
{
    const char *text = setting_text(field, tag);
    if (str_starts_with(str_of(text), STR("EMPTY_"))) {
        const char *dash = strchr(text, '-');
        dash = dash ? strchr(dash + 1, '-') : NULL;
        text = dash ? dash + 1 : text;
    }
    return kettle_path(entry->file, text);
}

/* The sources of <fields>, or those of each previous row. `to_tag` may be NULL. */
static void
select_fields(KettleEntry *entry, const char *type, const char *path_tag, const char *to_tag,
              const char *match_tag)
{
    Node *list = kettle_list_action(entry, type);
    SettingList fields = setting_list(entry->settings, "fields/field");
    if (kettle_entry_is_on(entry, "arg_from_previous")) {
        add_source(list, "${row.1?}", to_tag ? "${row.2?}" : NULL,
                   to_tag                             ? "${row.3}"
                   : text_equal(type, "delete_files") ? "${row.2?}"
                                                      : "${row.2}");
        node_add_bool(entry->node, "for_each_row", true);
        fields.count = 0;
    }
    for (int i = 0; i < fields.count; i++) {
        const char *path = field_path(entry, fields.items[i], path_tag);
        const char *to = to_tag ? field_path(entry, fields.items[i], to_tag) : NULL;
        if (path && (to || !to_tag))
            add_source(list, path, to,
                       kettle_template(entry->file, setting_text(fields.items[i], match_tag)));
    }
    setting_ignore(entry->settings, "fields");
    node_add_bool(entry->node, "literal", true);
    add_switch(entry, "subfolders", "include_subfolders");
}

static void
require_no_errors(KettleEntry *entry)
{
    const char *condition = setting_text(entry->settings, "success_condition");
    if (condition && !text_equal(condition, "success_if_no_errors"))
        kettle_entry_refuse(entry, "succeeding in spite of errors is not supported");
    setting_ignore(entry->settings, "nr_errors_less_than limit_folders nr_limit");
}

const char *
kettle_entry_time_suffix(KettleEntry *entry, const char *date_tag, const char *time_tag,
                         const char *time_mask)
{
    const char *mask = setting_text(entry->settings, "date_time_format");
    bool date = kettle_entry_is_on(entry, date_tag), time = kettle_entry_is_on(entry, time_tag);
    if (kettle_entry_is_on(entry, "SpecifyFormat") && mask)
        return arena_printf(entry->arena, "${now:java:%s}", mask);
    if (!date && !time)
        return NULL;
    return arena_printf(entry->arena, "%s%s", date ? "_${now:%Y%m%d}" : "",
                        time ? arena_printf(entry->arena, "_${now:java:%s}", time_mask) : "");
}

static void
add_suffix(KettleEntry *entry)
{
    bool before = kettle_entry_is_on(entry, "AddDateBeforeExtension");
    if (node_add_text(entry->node, "suffix",
                      kettle_entry_time_suffix(entry, "add_date", "add_time", "HHmmssSSS")) &&
        !before)
        node_add_bool(entry->node, "suffix_last", true);
}

void
kettle_entry_file_exists(KettleEntry *entry)
{
    const char *path = kettle_entry_path(entry, "filename");
    kettle_action(entry, "file_exists", path ? path : "");
}

static void
add_names(KettleEntry *entry, Node *list)
{
    SettingList fields = setting_list(entry->settings, "fields/field");
    for (int i = 0; i < fields.count; i++)
        node_add_text(list, NULL, field_path(entry, fields.items[i], "name"));
}

void
kettle_entry_files_exist(KettleEntry *entry)
{
    add_names(entry, kettle_list_action(entry, "file_exists"));
    setting_ignore(entry->settings, "filename");
}

void
kettle_entry_folder_is_empty(KettleEntry *entry)
{
    const char *match = kettle_entry_template(entry, "wildcard");
    add_source(kettle_list_action(entry, "folder_is_empty"),
               kettle_entry_required_path(entry, "foldername"), NULL,
               kettle_entry_is_on(entry, "specify_wildcard") ? match : NULL);
    add_switch(entry, "subfolders", "include_subfolders");
}

void
kettle_entry_wait_for_file(KettleEntry *entry)
{
    Node *node =
        kettle_action(entry, "wait_for_file", kettle_entry_required_path(entry, "filename"));
    const char *every = kettle_entry_template(entry, "check_cycle_time");
    node_add_text(node, "timeout_seconds", kettle_entry_template(entry, "maximum_timeout"));
    node_add_text(node, "every_seconds", every ? every : "60");
    add_switch(entry, "succeed_on_timeout", "success_on_timeout");
    add_switch(entry, "until_still", "file_size_check");
    add_switch(entry, "list", "add_filename_result");
}

void
kettle_entry_create_file(KettleEntry *entry)
{
    Node *node = kettle_action(entry, "create_file", kettle_entry_required_path(entry, "filename"));
    node_add_text(node, "if_exists",
                  kettle_entry_is_on(entry, "fail_if_file_exists") ? "fail" : "skip");
    add_switch(entry, "list", "add_filename_result");
}

void
kettle_entry_write_to_file(KettleEntry *entry)
{
    Node *node = kettle_action(entry, "create_file", kettle_entry_required_path(entry, "filename"));
    node_add_text(node, "text", kettle_entry_template(entry, "content"));
    node_add_text(node, "if_exists",
                  kettle_entry_is_on(entry, "appendFile") ? "append" : "replace");
    if (!text_equal_nocase(setting_text_or(entry->settings, "encoding", "UTF-8"), "UTF-8"))
        kettle_entry_refuse(entry, "an encoding other than UTF-8 is not supported");
    setting_ignore(entry->settings, "createParentFolder");
}

void
kettle_entry_create_folder(KettleEntry *entry)
{
    Node *node =
        kettle_action(entry, "create_folder", kettle_entry_required_path(entry, "foldername"));
    if (kettle_entry_is_on(entry, "fail_of_folder_exists"))
        node_add_text(node, "if_exists", "fail");
}

void
kettle_entry_delete_file(KettleEntry *entry)
{
    /* The pattern matches no name, so a folder's files are safe. */
    add_source(kettle_list_action(entry, "delete_files"),
               kettle_entry_required_path(entry, "filename"), NULL, "/");
    node_add_bool(entry->node, "literal", true);
    add_switch(entry, "required", "fail_if_file_not_exists");
}

void
kettle_entry_delete_files(KettleEntry *entry)
{
    select_fields(entry, "delete_files", "name", NULL, "filemask");
    node_add_bool(entry->node, "skip_empty", true);
    if (kettle_entry_is_on(entry, "arg_from_previous"))
        node_add_int(entry->node, "min_columns", 2);
}

void
kettle_entry_delete_folders(KettleEntry *entry)
{
    Node *list = kettle_list_action(entry, "delete_folders");
    if (kettle_entry_is_on(entry, "arg_from_previous")) {
        node_add_text(list, NULL, "${row.1}");
        node_add_bool(entry->node, "for_each_row", true);
    } else {
        add_names(entry, list);
    }
    setting_ignore(entry->settings, "fields");
    require_no_errors(entry);
}

static void
lower_transfer(KettleEntry *entry, const char *type, const char *if_exists, const char *empty_tag)
{
    select_fields(entry, type, "source_filefolder", "destination_filefolder", "wildcard");
    node_add_text(entry->node, "if_exists", if_exists);
    add_switch(entry, "to_file", "destination_is_a_file");
    add_switch(entry, "empty_folders", empty_tag);
    add_switch(entry, "list", "add_result_filesname");
    add_switch(entry, "skip_empty", "arg_from_previous");
    setting_ignore(entry->settings, "create_destination_folder");
}

void
kettle_entry_copy_files(KettleEntry *entry)
{
    lower_transfer(
        entry, kettle_entry_is_on(entry, "remove_source_files") ? "move_files" : "copy_files",
        kettle_entry_is_on(entry, "overwrite_files") ? "replace" : "skip", "copy_empty_folders");
    add_switch(entry, "make_target", "create_destination_folder");
    node_add_bool(entry->node, "one_by_one", true);
}

void
kettle_entry_move_files(KettleEntry *entry)
{
    static const Pair choices[] = {{"overwrite_file", "replace"},
                                   {"do_nothing", "skip"},
                                   {"unique_name", "rename"},
                                   {"fail", "fail"}};
    const char *written = setting_text_or(entry->settings, "iffileexists", "do_nothing");
    const char *if_exists = KETTLE_LOOK_UP(choices, written);
    if (!if_exists)
        kettle_entry_refuse(entry, "%s for a file that exists is not supported", written);
    lower_transfer(entry, "move_files", if_exists, "move_empty_folders");
    add_switch(entry, "flatten", "DoNotKeepFolderStructure");
    add_suffix(entry);
    require_no_errors(entry);
    setting_ignore(
        entry->settings,
        "destinationFolder ifmovedfileexists moved_date_time_format create_move_to_folder "
        "add_moved_date add_moved_time SpecifyMoveFormat AddMovedDateBeforeExtension");
}

static void
add_afterwards(KettleEntry *entry, const char *tag)
{
    enum { DELETE = 1, MOVE = 2 };
    int64_t afterwards = setting_int(entry->settings, tag, 0);
    if (afterwards == DELETE)
        node_add_bool(entry->node, "delete_sources", true);
    if (afterwards == MOVE)
        node_add_text(entry->node, "move_to", kettle_entry_required_path(entry, "movetodirectory"));
    add_switch(entry, "list", "addfiletoresult");
    node_add_bool(entry->node, "literal", true);
    setting_ignore(entry->settings,
                   "movetodirectory createMoveToDirectory create_move_to_directory");
}

void
kettle_entry_zip(KettleEntry *entry)
{
    static const char *const if_exists[] = {"rename", "append", "skip", "fail"};
    const Setting *settings = entry->settings;
    bool from_rows = kettle_entry_is_on(entry, "isfromprevious");
    const char *suffix = kettle_entry_time_suffix(entry, "adddate", "addtime", "HHmmssSSS");
    const char *to = from_rows ? "${row.4}" : kettle_entry_required_path(entry, "zipfilename");
    const char *dot = to ? strrchr(basename(to), '.') : NULL;
    dot = dot && !strchr(dot, '}') ? dot : to ? to + strlen(to) : NULL;
    if (suffix && to)
        to = arena_printf(entry->arena, "%.*s%s%s", (int)(dot - to), to, suffix, dot);
    Node *source =
        add_source(kettle_list_action(entry, "zip"),
                   from_rows ? "${row.1}" : kettle_entry_required_path(entry, "sourcedirectory"),
                   NULL, from_rows ? "${row.2}" : kettle_entry_template(entry, "wildcard"));
    node_add_text(source, "exclude",
                  from_rows ? "${row.3}" : kettle_entry_template(entry, "wildcardexclude"));
    node_add_text(entry->node, "to", to);
    uint64_t choice = (uint64_t)setting_int(settings, "ifzipfileexists", -1);
    node_add_text(entry->node, "if_exists",
                  choice < COUNT_OF(if_exists) ? if_exists[choice] : "replace");
    if (setting_is_on_or(settings, "include_subfolders", true))
        node_add_bool(entry->node, "subfolders", true);
    add_switch(entry, "for_each_row", "isfromprevious");
    add_afterwards(entry, "afterzip");
    if (from_rows && *setting_text_or(settings, "stored_source_path_depth", "1") != '1')
        kettle_entry_refuse(entry, "storing the folders above a file is not supported");
    setting_ignore(settings, "zipfilename sourcedirectory wildcard wildcardexclude compressionrate "
                             "createparentfolder stored_source_path_depth");
}

void
kettle_entry_unzip(KettleEntry *entry)
{
    static const Pair choices[] = {
        {"SKIP", "skip"}, {"OVERWRITE", "replace"}, {"UNIQ", "rename"}, {"FAIL", "fail"}};
    bool from_rows = kettle_entry_is_on(entry, "isfromprevious");
    add_source(kettle_list_action(entry, "unzip"),
               from_rows ? "${row.1}" : kettle_entry_required_path(entry, "zipfilename"), NULL,
               from_rows ? "${row.2}" : kettle_entry_template(entry, "wildcardSource"));
    node_add_text(entry->node, "to", kettle_entry_required_path(entry, "targetdirectory"));
    node_add_text(entry->node, "match", kettle_entry_template(entry, "wildcard"));
    node_add_text(entry->node, "exclude", kettle_entry_template(entry, "wildcardexclude"));
    const char *written = setting_text_or(entry->settings, "iffileexists", "SKIP");
    if (!node_add_text(entry->node, "if_exists", KETTLE_LOOK_UP(choices, written)))
        kettle_entry_refuse(entry, "%s for a file that exists is not supported", written);
    add_switch(entry, "own_folder", "rootzip");
    add_switch(entry, "for_each_row", "isfromprevious");
    add_afterwards(entry, "afterunzip");
    require_no_errors(entry);
    setting_ignore(entry->settings, "zipfilename wildcardSource createfolder date_time_format");
}

void
kettle_entry_add_result_files(KettleEntry *entry)
{
    select_fields(entry, "list_files", "name", NULL, "filemask");
    node_add_bool(entry->node, "required", true);
    if (!kettle_entry_is_on(entry, "arg_from_previous"))
        add_switch(entry, "clear", "delete_all_before");
}

static void
add_wildcards(KettleEntry *entry, Node *to)
{
    if (kettle_entry_is_on(entry, "specify_wildcard")) {
        node_add_text(to, "match", kettle_entry_template(entry, "wildcard"));
        node_add_text(to, "exclude", kettle_entry_template(entry, "wildcardexclude"));
    }
    setting_ignore(entry->settings, "wildcard wildcardexclude foldername");
}

void
kettle_entry_delete_result_files(KettleEntry *entry)
{
    add_wildcards(entry, kettle_action(entry, "unlist_files", NULL));
    add_switch(entry, "keep_missing", "specify_wildcard");
}

void
kettle_entry_process_result_files(KettleEntry *entry)
{
    bool deletes = setting_is(entry->settings, "action", "delete");
    bool moves = setting_is(entry->settings, "action", "move");
    Node *list = kettle_list_action(entry, deletes ? "delete_files"
                                           : moves ? "move_files"
                                                   : "copy_files");
    add_wildcards(
        entry,
        add_source(list, NULL,
                   deletes ? NULL : kettle_entry_required_path(entry, "destination_folder"), NULL));
    node_add_bool(entry->node, "listed", true);
    require_no_errors(entry);
    if (!deletes) {
        node_add_text(entry->node, "if_exists",
                      kettle_entry_is_on(entry, "OverwriteFile") ? "replace" : "skip");
        add_suffix(entry);
        add_switch(entry, "unlist", "RemovedSourceFilename");
        add_switch(entry, "list", "AddDestinationFilename");
    }
    setting_ignore(entry->settings, "destination_folder CreateDestinationFolder OverwriteFile "
                                    "RemovedSourceFilename AddDestinationFilename");
}

void
kettle_entry_file_compare(KettleEntry *entry)
{
    Node *node =
        kettle_action(entry, "same_content", kettle_entry_required_path(entry, "filename1"));
    node_add_text(node, "other", kettle_entry_required_path(entry, "filename2"));
    add_switch(entry, "list", "add_filename_result");
}

void
kettle_entry_xml_well_formed(KettleEntry *entry)
{
    const Setting *settings = entry->settings;
    select_fields(entry, "well_formed_xml", "source_filefolder", NULL, "wildcard");
    node_add_text(entry->node, "list",
                  setting_is(settings, "resultfilenames", "only_well_formed_filenames")  ? "good"
                  : setting_is(settings, "resultfilenames", "only_bad_formed_filenames") ? "bad"
                                                                                         : "all");
    require_no_errors(entry);
}

static void
select_measured(KettleEntry *entry)
{
    const Setting *settings = entry->settings;
    if (setting_is(settings, "source_files", "previousresult"))
        kettle_entry_refuse(entry, "taking the files from rows is not supported");
    if (setting_is(settings, "source_files", "filenamesresult")) {
        add_source(kettle_list_action(entry, "measure_files"), NULL, NULL,
                   kettle_entry_template(entry, "result_filenames_wildcard"));
        node_add_bool(entry->node, "listed", true);
    } else {
        select_fields(entry, "measure_files", "source_filefolder", NULL, "wildcard");
        SettingList fields = setting_list(settings, "fields/field");
        int deep = 0;
        for (int i = 0; i < fields.count; i++)
            deep += setting_is_on(fields.items[i], "include_subFolders");
        if (deep && deep < fields.count)
            kettle_entry_refuse(entry, "subfolders must be included for all folders or for none");
        if (deep)
            node_add_bool(entry->node, "subfolders", true);
    }
    setting_ignore(settings, "fields result_filenames_wildcard result_field_file "
                             "result_field_wildcard result_field_includesubfolders");
}

/* Our word for a setting's; the first choice stands in for any other. */
static const char *
choice_at(const KettleEntry *entry, const char *tag, const Pair *choices, size_t count)
{
    while (--count && !setting_is(entry->settings, tag, choices[count].name))
        continue;
    return choices[count].value;
}

void
kettle_entry_files_metrics(KettleEntry *entry)
{
    static const Pair scales[] = {
        {"bytes", "bytes"}, {"kbytes", "kb"}, {"mbytes", "mb"}, {"gbytes", "gb"}};
    static const Pair comparisons[] = {
        {"equal", "="},   {"different", "<>"},    {"smaller", "<"},      {"smallequal", "<="},
        {"greater", ">"}, {"greaterequal", ">="}, {"between", "between"}};
    const Setting *settings = entry->settings;
    select_measured(entry);
    const char *scale = choice_at(entry, "scale", scales, COUNT_OF(scales));
    const char *compare =
        choice_at(entry, "successnumbercondition", comparisons, COUNT_OF(comparisons));
    if (strstr(setting_text_or(settings, "successnumbercondition", ""), "inlist"))
        kettle_entry_refuse(entry, "comparing with a list is not supported");
    bool between = text_equal(compare, "between");
    node_add_text(entry->node, "measure",
                  setting_is(settings, "evaluation_type", "count") ? "count" : scale);
    node_add_text(entry->node, "compare", compare);
    node_add_text(entry->node, "amount",
                  kettle_entry_template(entry, between ? "minvalue" : "comparevalue"));
    node_add_text(entry->node, "up_to", between ? kettle_entry_template(entry, "maxvalue") : NULL);
    setting_ignore(settings, "comparevalue minvalue maxvalue");
}

void
kettle_entry_xsd_validator(KettleEntry *entry)
{
    setting_ignore(entry->settings, "allowExternalEntities");
    Node *pipeline = kettle_pipeline(entry);
    node_add_bool(kettle_pipeline_add(entry, pipeline, "read_whole",
                                      kettle_entry_required_path(entry, "xmlfilename")),
                  "binary", true);
    node_add_text(kettle_pipeline_add(entry, pipeline, "check_xml", "content"), "schema",
                  kettle_entry_required_path(entry, "xsdfilename"));
    kettle_pipeline_add(entry, pipeline, "filter", "if(problem is null, true, error(problem))");
}
