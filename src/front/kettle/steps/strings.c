/* The steps that change text: ReplaceString, StringCut and StringOperations. */
#include "front/kettle/compute.h"

enum { NEW_FIELD_LENGTH = 100 };

static Node *
put_result(KettleStep *step, Node *columns, const Setting *field, const char *value, int length)
{
    const char *target = kettle_get_template(step, field, "out_stream_name");
    return target ? kettle_append_text(columns, target, value, length)
                  : kettle_replace(step, columns, kettle_get(step, field, "in_stream_name"), value);
}

static const char *
source_of(KettleStep *step, const Setting *field)
{
    return KETTLE_FILL(step, "java_text($1)", kettle_column_at(step, field, "in_stream_name"));
}

static bool
is_yes(const Setting *field, const char *path)
{
    return setting_is_on(field, path) || setting_is(field, path, "yes");
}

static const char *
replaced(KettleStep *step, const Setting *field)
{
    const char *text = kettle_get_template(step, field, "replace_string");
    const char *new = kettle_get_template(step, field, "replace_by_string");
    const char *other = kettle_get(step, field, "replace_field_by_string");
    bool is_regex = is_yes(field, "use_regex"), whole_word = is_yes(field, "whole_word");
    bool minds_case = is_yes(field, "case_sensitive"), unicode = is_yes(field, "is_unicode");
    text = text ? text : "";
    if (whole_word || (unicode && !is_regex))
        text = kettle_printf(step, "%s%s%s%s%s", whole_word ? "\\b" : "", is_regex ? "" : "\\Q",
                             text, is_regex ? "" : "\\E", whole_word ? "\\b" : "");
    const char *pattern = kettle_quote(step, unicode ? kettle_printf(step, "(?U)%s", text) : text);
    const char *flags = kettle_printf(step, "'%s%s'", minds_case ? "" : "i",
                                      is_regex || whole_word || unicode ? "" : "q");
    if (setting_is_on(field, "set_empty_string"))
        new = other = NULL;
    if (!other)
        return KETTLE_FILL(step, "java_replace($1, $2, $3, $4)", source_of(step, field), pattern,
                           kettle_quote(step, new), flags);
    return KETTLE_FILL(step,
                       "case when $3 is not null then java_replace($1, $2, java_text($3), $4) "
                       "when not java_matches($1, $2, $4) then $1 end",
                       source_of(step, field), pattern, kettle_column(step, other), flags);
}

void
kettle_lower_replace_string(KettleStep *step)
{
    Node *columns = kettle_add_entries(step);
    kettle_errors_from(step, step->tail, "ReplaceString001");
    SettingList fields = setting_list(step->settings, "fields/field");
    for (int i = 0; i < fields.count; i++)
        put_result(step, columns, fields.items[i], replaced(step, fields.items[i]), -1);
}

void
kettle_lower_string_cut(KettleStep *step)
{
    Node *columns = kettle_add_independent_entries(step);
    kettle_errors_from(step, step->tail, "StringCut001");
    SettingList fields = setting_list(step->settings, "fields/field");
    for (int i = 0; i < fields.count; i++) {
        const Setting *field = fields.items[i];
        put_result(step, columns, field,
                   KETTLE_FILL(step, "java_cut($1, $2, $3)", source_of(step, field),
                               kettle_integer_at(step, field, "cut_from", "0"),
                               kettle_integer_at(step, field, "cut_to", "0")),
                   NEW_FIELD_LENGTH);
    }
}

#define SPACES "java_spaces()"

/* In the order in which they apply. $2 and $3 are the length and the filler of a pad. */
static const struct {
    const char *setting, *choice, *pattern;
} operations[] = {
    {"trim_type", "left", "ltrim($1, " SPACES ")"},
    {"trim_type", "right", "rtrim($1, " SPACES ")"},
    {"trim_type", "both", "trim($1, " SPACES ")"},
    {"lower_upper", "lower", "lower($1)"},
    {"lower_upper", "upper", "java_upper($1)"},
    {"padding_type", "left", "java_lpad($1, $2, $3)"},
    {"padding_type", "right", "java_rpad($1, $2, $3)"},
    {"init_cap", "yes", "java_initcap($1)"},
    {"init_cap", "y", "java_initcap($1)"},
    {"mask_xml", "escapexml", "escape_xml($1)"},
    {"mask_xml", "cdata", "'<![CDATA[' || java_or_null($1) || ']]>'"},
    {"mask_xml", "unescapexml", "unescape_xml($1)"},
    {"mask_xml", "escapesql", "replace($1, '''', '''''')"},
    {"mask_xml", "escapehtml", "escape_html($1)"},
    {"mask_xml", "unescapehtml", "unescape_html($1)"},
    {"digits", "digits_only", "java_replace($1, '\\P{Nd}+', '')"},
    {"digits", "only", "java_replace($1, '\\P{Nd}+', '')"},
    {"digits", "remove_digits", "java_replace($1, '\\p{Nd}+', '')"},
    {"digits", "remove", "java_replace($1, '\\p{Nd}+', '')"},
    {"remove_special_characters", "cr", "replace($1, chr(13), '')"},
    {"remove_special_characters", "lf", "replace($1, chr(10), '')"},
    {"remove_special_characters", "crlf", "translate($1, chr(13) || chr(10), '')"},
    {"remove_special_characters", "tab", "replace($1, chr(9), '')"},
    {"remove_special_characters", "espace", "replace($1, ' ', '')"},
};

static const char *
operated(KettleStep *step, const Setting *field)
{
    const char *value = source_of(step, field),
               *length = kettle_integer_at(step, field, "pad_len", "0");
    const char *filler = kettle_quote(step, kettle_get_template(step, field, "pad_char"));
    for (size_t i = 0; i < COUNT_OF(operations);) {
        const char *name = operations[i].setting;
        const char *choice = setting_text_or(field, name, "none");
        bool is_known = text_is_among_nocase(choice, "none no n");
        for (; i < COUNT_OF(operations) && !strcmp(operations[i].setting, name); i++) {
            if (!text_equal_nocase(choice, operations[i].choice))
                continue;
            value = KETTLE_FILL(step, operations[i].pattern, value, length, filler);
            is_known = true;
        }
        if (!is_known)
            kettle_refuse(step, "%s is not a choice for %s", SHOW(str_of(choice)),
                          SHOW(str_of(name)));
    }
    return value;
}

void
kettle_lower_string_operations(KettleStep *step)
{
    Node *columns = kettle_add_independent_entries(step);
    kettle_errors_from(step, step->tail, "StringOperations001");
    SettingList fields = setting_list(step->settings, "fields/field");
    for (int i = 0; i < fields.count; i++) {
        const Setting *field = fields.items[i];
        Node *entry = put_result(step, columns, field, operated(step, field), NEW_FIELD_LENGTH);
        bool pads =
            setting_is(field, "padding_type", "left") || setting_is(field, "padding_type", "right");
        if (pads && !node_get(entry, "beside"))
            node_get(entry, "expr")->text =
                KETTLE_FILL(step, "java_widen($1, $2)", node_get_text(entry, "expr"),
                            kettle_integer_at(step, field, "pad_len", "0"));
    }
}
