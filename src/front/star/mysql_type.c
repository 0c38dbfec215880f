/* From MySQL's column types to ours. */
#include "front/star/mysql_type.h"

#include "base/suggest.h"

static const struct {
    const char *name;
    Type type;
    bool is_sized; /* what stands in brackets bounds the values */
} types[] = {
    {"int", {TYPE_INT, 32, 0}, false},
    {"varchar", {TYPE_TEXT, 0, 0}, true},
    {"decimal", {TYPE_DECIMAL, 10, 0}, true},
    {"datetime", {TYPE_TIMESTAMP, 0, 0}, false},
    {"date", {TYPE_DATE, 0, 0}, false},
    {"bigint", {TYPE_INT, 0, 0}, false},
    {"double", {TYPE_DOUBLE, 0, 0}, false},
    {"text", {TYPE_TEXT, 0, 0}, false},
    {"tinyint", {TYPE_INT, 8, 0}, false},
    {"smallint", {TYPE_INT, 16, 0}, false},
    {"mediumint", {TYPE_INT, 32, 0}, false},
    {"integer", {TYPE_INT, 32, 0}, false},
    {"year", {TYPE_INT, 16, 0}, false},
    {"bit", {TYPE_INT, 0, 0}, false},
    {"numeric", {TYPE_DECIMAL, 10, 0}, true},
    {"dec", {TYPE_DECIMAL, 10, 0}, true},
    {"float", {TYPE_DOUBLE, 0, 0}, false},
    {"real", {TYPE_DOUBLE, 0, 0}, false},
    {"bool", {TYPE_BOOL, 0, 0}, false},
    {"boolean", {TYPE_BOOL, 0, 0}, false},
    {"char", {TYPE_TEXT, 1, 0}, true},
    {"nchar", {TYPE_TEXT, 1, 0}, true},
    {"nvarchar", {TYPE_TEXT, 0, 0}, true},
    {"tinytext", {TYPE_TEXT, 0, 0}, false},
    {"mediumtext", {TYPE_TEXT, 0, 0}, false},
    {"longtext", {TYPE_TEXT, 0, 0}, false},
    {"enum", {TYPE_TEXT, 0, 0}, false},
    {"set", {TYPE_TEXT, 0, 0}, false},
    {"timestamp", {TYPE_TIMESTAMP, 0, 0}, false},
    {"time", {TYPE_TIME, 0, 0}, false},
    {"json", {TYPE_JSON, 0, 0}, false},
    {"binary", {TYPE_BINARY, 0, 0}, false},
    {"varbinary", {TYPE_BINARY, 0, 0}, false},
    {"blob", {TYPE_BINARY, 0, 0}, false},
    {"tinyblob", {TYPE_BINARY, 0, 0}, false},
    {"mediumblob", {TYPE_BINARY, 0, 0}, false},
    {"longblob", {TYPE_BINARY, 0, 0}, false},
};

static Status
apply_modifiers(Str rest, Type *type, bool *is_unsigned, Error *err)
{
    for (Str word = {0}; str_split(&rest, ' ', &word);) {
        if (str_is_among_nocase(word, "unsigned zerofill"))
            *is_unsigned = true;
        else if (word.len && !str_is_among_nocase(word, "signed precision"))
            return error_set(err, ERR_USAGE, "'%s' is no part of a type; leave it out", SHOW(word));
    }
    if (*is_unsigned && type->kind == TYPE_INT)
        *type = type->size ? (Type){TYPE_INT, type->size * 2 % 64, 0} : (Type){TYPE_DECIMAL, 20, 0};
    return OK;
}

Status
mysql_type_parse(Arena *arena, const char *text, Type *type, bool *is_unsigned, Error *err)
{
    *is_unsigned = false;
    Str all = str_trim(str_of(text));
    size_t name_end = 0;
    while (name_end < all.len && char_is_alpha(all.ptr[name_end]))
        name_end++;
    Str rest = str_trim(str_slice(all, name_end, all.len)), bounds = {0};
    const char *close = strrchr(text, ')');
    if (str_starts_with(rest, STR("(")) && close) {
        bounds = str_slice(rest, 0, (size_t)(close - rest.ptr) + 1);
        rest = str_slice(rest, bounds.len, rest.len);
    }
    const char *name = arena_text(arena, str_slice(all, 0, name_end));
    Suggestion guess = suggest_for(name);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        suggest_offer(&guess, types[i].name);
        if (!text_equal_nocase(name, types[i].name))
            continue;
        *type = types[i].type;
        if (types[i].is_sized && bounds.len) {
            const char *ours = arena_printf(
                arena, "%s%.*s", type->kind == TYPE_TEXT ? "text" : "decimal", STR_ARG(bounds));
            if (type_parse(str_of(ours), type, err) != OK)
                return error_set(err, ERR_USAGE,
                                 "bad size in data_type '%s'; a decimal has up to 38 digits",
                                 SHOW(all));
        }
        return apply_modifiers(rest, type, is_unsigned, err);
    }
    error_format(err, "unknown data_type '%s'", SHOW(all));
    suggest_append(&guess, err);
    return ERR_USAGE;
}
