/* The injection keys of each step type, as paths of settings, and their use. */
#include "front/kettle/inject.h"

#include "base/limits.h"
#include "data/number.h"

/* KEY=path. "*" marks the tag that is repeated for each item of a list. */
#define INPUT_FIELDS                                                                               \
    "FIELD_NAME=fields/field*/name FIELD_TYPE=fields/field*/type "                                 \
    "FIELD_FORMAT=fields/field*/format FIELD_LENGTH=fields/field*/length "                         \
    "FIELD_PRECISION=fields/field*/precision FIELD_CURRENCY=fields/field*/currency "               \
    "FIELD_DECIMAL=fields/field*/decimal FIELD_GROUP=fields/field*/group "                         \
    "FIELD_TRIM_TYPE=fields/field*/trim_type FIELD_REPEAT=fields/field*/repeat "
#define INPUT_FILES                                                                                \
    "FILENAME=file/name* FILEMASK=file/filemask* EXCLUDE_FILEMASK=file/exclude_filemask* "         \
    "FILE_REQUIRED=file/file_required* INCLUDE_SUBFOLDERS=file/include_subfolders* "

static const Pair keys[] = {
    {"CsvInput", INPUT_FIELDS "FILENAME=filename DELIMITER=separator ENCLOSURE=enclosure "
                              "HEADER_PRESENT=header ENCODING=encoding"},
    {"TextFileInput", INPUT_FIELDS INPUT_FILES
     "FIELD_POSITION=fields/field*/position FIELD_NULL_STRING=fields/field*/nullif "
     "FIELD_IF_NULL=fields/field*/ifnull FILE_TYPE=file/type SEPARATOR=separator "
     "ENCLOSURE=enclosure ESCAPE_CHAR=escapechar HEADER_PRESENT=header "
     "NR_HEADER_LINES=nr_headerlines HAS_FOOTER=footer NR_FOOTER_LINES=nr_footerlines "
     "NO_EMPTY_LINES=noempty FILE_FORMAT=format ENCODING=encoding ROW_LIMIT=limit "
     "COMPRESSION_TYPE=file/compression"},
    {"JsonInput", INPUT_FIELDS INPUT_FILES "FIELD_PATH=fields/field*/path"},
    {"ExcelInput", INPUT_FILES
     "NAME=fields/field*/name TYPE=fields/field*/type FORMAT=fields/field*/format "
     "LENGTH=fields/field*/length PRECISION=fields/field*/precision DECIMAL=fields/field*/decimal "
     "GROUP=fields/field*/group TRIM_TYPE=fields/field*/trim_type REPEAT=fields/field*/repeat "
     "SHEET_NAME=sheets/sheet*/name SHEET_START_ROW=sheets/sheet*/startrow "
     "SHEET_START_COL=sheets/sheet*/startcol SPREADSHEET_TYPE=spreadsheet_type"},
    {"TextFileOutput",
     "FILENAME=file/name EXTENSION=file/extention SEPARATOR=separator ENCLOSURE=enclosure "
     "HEADER=header FOOTER=footer APPEND=file/append ENCODING=encoding FORMAT=format "
     "OUTPUT_FIELDNAME=fields/field*/name OUTPUT_TYPE=fields/field*/type "
     "OUTPUT_FORMAT=fields/field*/format OUTPUT_LENGTH=fields/field*/length "
     "OUTPUT_PRECISION=fields/field*/precision OUTPUT_DECIMAL=fields/field*/decimal "
     "OUTPUT_GROUP=fields/field*/group OUTPUT_NULL=fields/field*/nullif "
     "OUTPUT_TRIM=fields/field*/trim_type"},
    {"SelectValues",
     "FIELD_NAME=fields/field*/name FIELD_RENAME=fields/field*/rename "
     "FIELD_LENGTH=fields/field*/length FIELD_PRECISION=fields/field*/precision "
     "SELECT_UNSPECIFIED=fields/select_unspecified REMOVE_NAME=fields/remove*/name "
     "META_NAME=fields/meta*/name META_RENAME=fields/meta*/rename META_TYPE=fields/meta*/type "
     "META_LENGTH=fields/meta*/length META_PRECISION=fields/meta*/precision "
     "META_CONVERSION_MASK=fields/meta*/conversion_mask META_DECIMAL=fields/meta*/decimal_symbol "
     "META_GROUPING=fields/meta*/grouping_symbol"},
    {"SortRows", "NAME=fields/field*/name SORT_ASCENDING=fields/field*/ascending "
                 "ONLY_PASS_UNIQUE_ROWS=unique_rows"},
    {"MergeJoin", "JOIN_TYPE=join_type KEY_FIELD1=keys_1/key* KEY_FIELD2=keys_2/key*"},
    {"MergeRows", "KEY_FIELDS=keys/key* VALUE_FIELDS=values/value* FLAG_FIELD=flag_field"},
    {"GetVariable", "FIELDNAME=fields/field*/name VARIABLE=fields/field*/variable "
                    "FIELDTYPE=fields/field*/type FIELDFORMAT=fields/field*/format"},
    {"TableInput", "SQL=sql LIMIT=limit EXECUTE_FOR_EACH_ROW=execute_each_row "
                   "REPLACE_VARIABLES=variables_active CONNECTIONNAME=connection"},
    {"TableOutput",
     "TARGET_SCHEMA=schema TARGET_TABLE=table COMMIT_SIZE=commit TRUNCATE_TABLE=truncate "
     "SPECIFY_DATABASE_FIELDS=specify_fields CONNECTIONNAME=connection "
     "TABLE_NAME_FIELD=tablename_field DATABASE_FIELD_NAME=fields/field*/column_name "
     "DATABASE_STREAM_NAME=fields/field*/stream_name"},
    {"InsertUpdate",
     "SCHEMA_NAME=lookup/schema TABLE_NAME=lookup/table COMMIT_SIZE=commit DO_NOT=update_bypassed "
     "CONNECTIONNAME=connection KEY_STREAM=lookup/key*/name KEY_LOOKUP=lookup/key*/field "
     "KEY_CONDITION=lookup/key*/condition UPDATE_LOOKUP=lookup/value*/name "
     "UPDATE_STREAM=lookup/value*/rename UPDATE_FLAG=lookup/value*/update"},
    {"Delete", "TARGET_SCHEMA=lookup/schema TARGET_TABLE=lookup/table CONNECTIONNAME=connection "
               "TABLE_NAME_FIELD=lookup/key*/field COMPARATOR=lookup/key*/condition "
               "STREAM_FIELDNAME_1=lookup/key*/name STREAM_FIELDNAME_2=lookup/key*/name2"},
    {"Update", "SCHEMA_NAME=lookup/schema TABLE_NAME=lookup/table COMMIT_SIZE=commit "
               "CONNECTIONNAME=connection IGNORE_LOOKUP_FAILURE=error_ignored "
               "FLAG_FIELD=ignore_flag_field SKIP_LOOKUP=skip_lookup BATCH_UPDATE=use_batch "
               "KEY_STREAM=lookup/key*/name KEY_LOOKUP=lookup/key*/field "
               "KEY_CONDITION=lookup/key*/condition KEY_STREAM2=lookup/key*/name2 "
               "UPDATE_LOOKUP=lookup/value*/name UPDATE_STREAM=lookup/value*/rename"},
    {"CheckSum", "FIELD_NAME=fields/field*/name RESULT_FIELD=resultfieldName TYPE=checksumtype "
                 "RESULT_TYPE=resultType FIELD_SEPARATOR_STRING=fieldSeparatorString"},
    {"StreamLookup",
     "KEY_STREAM=lookup/key*/name KEY_LOOKUP=lookup/key*/field "
     "RETRIEVE_VALUE=lookup/value*/name RETRIEVE_VALUE_NAME=lookup/value*/rename "
     "RETRIEVE_VALUE_DEFAULT=lookup/value*/default RETRIEVE_DEFAULT_TYPE=lookup/value*/type"},
    {"StringCut", "FIELD_IN_STREAM=fields/field*/in_stream_name "
                  "FIELD_OUT_STREAM=fields/field*/out_stream_name CUT_FROM=fields/field*/cut_from "
                  "CUT_TO=fields/field*/cut_to"},
    {"ValueMapper",
     "FIELDNAME=field_to_use TARGET_FIELDNAME=target_field NON_MATCH_DEFAULT=non_match_default "
     "SOURCE=fields/field*/source_value TARGET=fields/field*/target_value"},
    {"Normaliser",
     "NAME=fields/field*/name VALUE=fields/field*/value NORMALISED=fields/field*/norm"},
    {"FieldSplitter",
     "FIELD_TO_SPLIT=splitfield DELIMITER=delimiter ENCLOSURE=enclosure "
     "NAME=fields/field*/name ID=fields/field*/id REMOVE_ID=fields/field*/idrem "
     "DATA_TYPE=fields/field*/type FORMAT=fields/field*/format GROUPING=fields/field*/group "
     "DECIMAL=fields/field*/decimal CURRENCY=fields/field*/currency "
     "LENGTH=fields/field*/length PRECISION=fields/field*/precision "
     "NULL_IF=fields/field*/nullif DEFAULT=fields/field*/ifnull "
     "TRIM_TYPE=fields/field*/trimtype"},
    {"SplitFieldToRows3",
     "FIELD_TO_SPLIT=splitfield DELIMITER=delimiter NEW_FIELD_NAME=newfield "
     "INCLUDE_ROWNUM=rownum ROWNUM_FIELD_NAME=rownum_field RESET_ROWNUM=resetrownumber "
     "DELIMITER_IS_REGEX=delimiter_is_regex"},
    {"IfNull", "SELECT_FIELDS=selectFields REPLACE_ALL_BY_VALUE=replaceAllByValue "
               "REPLACE_ALL_MASK=replaceAllMask SET_EMPTY_STRING_ALL=setEmptyStringAll "
               "FIELD_NAME=fields/field*/name REPLACE_VALUE=fields/field*/value "
               "REPLACE_MASK=fields/field*/mask SET_EMPTY_STRING=fields/field*/set_empty_string"},
    {"NullIf", "FIELDNAME=fields/field*/name FIELDVALUE=fields/field*/value"},
    {"SetValueField",
     "FIELD_NAME=fields/field*/name REPLACE_BY_FIELD_VALUE=fields/field*/replaceby"},
    {"ExecSQL", "SQL=sql CONNECTIONNAME=connection"},
};

static Setting *
find_step(const Setting *root, const char *name)
{
    SettingList steps = setting_list(root, "step");
    for (int i = 0; i < steps.count; i++)
        if (setting_is(steps.items[i], "name", name))
            return steps.items[i];
    return NULL;
}

/* Refuses the file, and gives no text, if there is no such step or key. */
static Str
find_path(KettleFile *file, const char *blamed, const Setting *step, const char *key)
{
    const char *type = setting_text(step, "type");
    Str rest = str_of(KETTLE_LOOK_UP(keys, type)), entry, name;
    while (str_split(&rest, ' ', &entry))
        if (str_split(&entry, '=', &name) && str_equal(name, str_of(key)))
            return entry;
    if (type)
        kettle_file_refuse(file, blamed, step->line,
                           "MetaInject: injecting %s into %s is not supported", key, type);
    else
        kettle_file_refuse(file, blamed, 0, "MetaInject: the template lacks a step that it names");
    return (Str){0};
}

void
kettle_inject_check(KettleFile *file, const char *caller, const Setting *root, const char *step,
                    const char *key)
{
    find_path(file, caller, find_step(root, step), key);
}

static Setting *
add_child(Setting *parent, const char *tag)
{
    Setting *child = NEW(parent->arena, Setting);
    *child = (Setting){.tag = tag, .arena = parent->arena, .line = parent->line};
    return *LIST_ADD(parent->arena, &parent->children) = child;
}

/* Sets the path's `item`, from 0, or all that exist for -1. What is missing is made. */
static void
put(Setting *at, Str path, int item, const char *value)
{
    Str written;
    if (!str_split(&path, '/', &written)) {
        at->text = *value ? value : NULL;
        return;
    }
    bool repeats = str_ends_with(written, STR("*"));
    const char *tag = arena_text(at->arena, str_slice(written, 0, written.len - repeats));
    SettingList found = setting_list(at, tag);
    int first = repeats ? MAX(item, 0) : 0;
    while (found.count <= first)
        *LIST_ADD(at->arena, &found) = add_child(at, tag);
    for (int i = first; i < (repeats && item < 0 ? found.count : first + 1); i++)
        put(found.items[i], path, item, value);
}

/* Lists go first, so that a single value reaches all their items. */
static void
inject_value(KettleFile *file, Pair variable, bool lists)
{
    char *step = arena_text(file->arena, str_of(variable.name + strlen(INJECT_PREFIX)));
    char *key = strrchr(step, '/');
    int64_t number = 0;
    if (key && int_parse(str_of(key + 1), &number)) {
        *key = '\0';
        key = strrchr(step, '/');
    }
    if (!key || (number > 0) != lists || number > LIMIT_COLUMNS)
        return;
    *key++ = '\0';
    Setting *target = find_step(file->root, step);
    Str path = find_path(file, step, target, key);
    if (path.len && (number <= 1 || memchr(path.ptr, '*', path.len)))
        put(target, path, (int)number - 1, variable.value);
}

static void
attach(KettleFile *file, const char *variable, const char *type, const char *own_end,
       const char *other_end)
{
    const char *other = pairs_get(&file->input->scope->variables, variable);
    if (!other)
        return;
    Setting *step = add_child(file->root, "step"), *order = setting_find(file->root, "order");
    order = order ? order : add_child(file->root, "order");
    SettingList hops = setting_list(order, "hop");
    int outputs = 0;
    for (int i = 0; i < hops.count; i++)
        outputs += setting_is(hops.items[i], other_end, other);
    Setting *neighbour = find_step(file->root, other), *hop = add_child(order, "hop");
    put(step, STR("name"), 0, variable);
    put(step, STR("type"), 0, type);
    put(hop, str_of(own_end), 0, variable);
    put(hop, str_of(other_end), 0, other);
    if (!neighbour)
        kettle_file_refuse(file, other, 0, "MetaInject: the template lacks a step that it names");
    else if (*own_end == 't' && outputs > 1 && setting_is_on_or(neighbour, "distribute", true))
        kettle_file_refuse(file, other, neighbour->line,
                           "MetaInject: reading a step that distributes its rows is not supported");
    else if (*own_end == 't')
        put(neighbour, STR("distribute"), 0, "N");
}

void
kettle_inject(KettleFile *file)
{
    const PairList *given = &file->input->scope->variables;
    for (int lists = 1; lists >= 0; lists--)
        for (int i = 0; i < given->count; i++)
            if (str_starts_with(str_of(given->items[i].name), STR(INJECT_PREFIX)))
                inject_value(file, given->items[i], lists);
    attach(file, INJECT_INPUT, "RowsFromResult", "from", "to");
    attach(file, INJECT_OUTPUT, "RowsToResult", "to", "from");
}
