/* SIMPLE_EVAL: compares a variable, or a field of the first previous row, with a value. */
#include "expr/expr.h"
#include "front/kettle/entry.h"

typedef struct {
    const char *code, *form; /* # is the value, and @ what it is compared with */
} Comparison;

static const Comparison comparisons[] = {
    {"equal", "# = @"},
    {"different", "# <> @"},
    {"smaller", "# < @"},
    {"smallequal", "# <= @"},
    {"greater", "# > @"},
    {"greaterequal", "# >= @"},
    {"contains", "contains(#, @)"},
    {"notcontains", "not contains(#, @)"},
    {"startswith", "starts_with(#, @)"},
    {"notstatwith", "not starts_with(#, @)"},
    {"endswith", "ends_with(#, @)"},
    {"notendwith", "not ends_with(#, @)"},
    {"regexp", "regexp_full_match(#, @)"},
};

static const char *
fill(Arena *arena, const char *code, const char *value, const char *other)
{
    const char *form = comparisons[0].form;
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        form = text_equal_nocase(code, comparisons[i].code) ? comparisons[i].form : form;
    Buf out = {0};
    for (; *form; form++)
        buf_add_str(&out, *form == '#'   ? str_of(value)
                          : *form == '@' ? str_of(other)
                                         : (Str){form, 1});
    return buf_finish(&out, arena);
}

static const char *
quoted(KettleEntry *entry, const char *text)
{
    return expr_quote_text(entry->arena, kettle_template(entry->file, text ? text : ""));
}

static const char *
typed(KettleEntry *entry, const char *text)
{
    const Setting *settings = entry->settings;
    const char *mask = setting_text_or(settings, "mask", "M/d/yy h:mm a");
    if (setting_is(settings, "fieldtype", "number"))
        return arena_printf(entry->arena, "cast(trim(%s) as double)", text);
    if (setting_is(settings, "fieldtype", "datetime"))
        return arena_printf(entry->arena, "strptime(%s, %s)", text,
                            quoted(entry, arena_printf(entry->arena, "java:%s", mask)));
    return text;
}

/* A list of text may come from a variable; one of numbers or dates must be written out. */
static const char *
in_list(KettleEntry *entry, const char *value, const char *list, bool is_text)
{
    if (is_text)
        return arena_printf(entry->arena,
                            "(not contains(%s, ',') and contains(regexp_replace(',' || %s || ',', "
                            "'\\s*,\\s*', ',', 'g'), ',' || %s || ','))",
                            value, quoted(entry, list), value);
    Buf out = {0};
    buf_printf(&out, "%s in (", value);
    Str rest = str_of(list ? list : ""), item;
    while (str_split(&rest, ',', &item))
        buf_printf(&out, "%s%s",
                   typed(entry, quoted(entry, arena_text(entry->arena, str_trim(item)))),
                   rest.ptr ? ", " : ")");
    return buf_finish(&out, entry->arena);
}

static const char *
condition_on(KettleEntry *entry, const char *text)
{
    Arena *arena = entry->arena;
    const Setting *settings = entry->settings;
    if (setting_is(settings, "fieldtype", "boolean"))
        return arena_printf(arena, "upper(%s) %sin ('Y', 'YES', 'TRUE', '1')", text,
                            setting_is(settings, "successbooleancondition", "false") ? "not " : "");
    const char *value = typed(entry, text), *other = setting_text(settings, "comparevalue");
    const char *code =
        setting_text(settings, value == text ? "successcondition" : "successnumbercondition");
    if (text_equal(code, "between"))
        return arena_printf(arena, "%s between %s and %s", value,
                            typed(entry, quoted(entry, setting_text(settings, "minvalue"))),
                            typed(entry, quoted(entry, setting_text(settings, "maxvalue"))));
    if (text_equal(code, "inlist") || text_equal(code, "notinlist"))
        return arena_printf(arena, "%s%s", *code == 'n' ? "not " : "",
                            in_list(entry, value, other, value == text));
    return fill(arena, code, value, typed(entry, quoted(entry, other)));
}

/* The setting may be a name, or a reference to it. */
static const char *
bare_name(Arena *arena, const char *written)
{
    Str name = str_trim(str_of(written));
    if (str_starts_with(name, STR("${")) && str_ends_with(name, STR("}")))
        name = str_slice(name, 2, name.len - 1);
    else if (name.len > 4 && str_starts_with(name, STR("%%")) && str_ends_with(name, STR("%%")))
        name = str_slice(name, 2, name.len - 2);
    return arena_text(arena, name);
}

static void
test_variable(KettleEntry *entry)
{
    Arena *arena = entry->arena;
    const Setting *settings = entry->settings;
    const char *written = setting_text_or(settings, "variablename", "");
    const char *name = bare_name(arena, written);
    if (setting_is_on(settings, "successwhenvarset")) {
        node_add_text(kettle_action(entry, "test", NULL), "is_set",
                      kettle_literal(entry->file, name));
        return;
    }
    if (!strstr(written, "${") && !strstr(written, "%%"))
        written = arena_printf(arena, "${%s}", written);
    const char *text = quoted(entry, written), *condition = condition_on(entry, text);
    /* A variable that is not set stays as its reference, and that equals the empty text. */
    if (text_equal(condition, arena_printf(arena, "%s = ''", text)))
        condition = arena_printf(arena, "%s in ('', %s)", text,
                                 expr_quote_text(arena, arena_printf(arena, "$${%s}", name)));
    kettle_action(entry, "test", condition);
}

void
kettle_entry_simple_eval(KettleEntry *entry)
{
    const char *field = kettle_entry_template(entry, "fieldname");
    if (setting_is(entry->settings, "valuetype", "variable")) {
        test_variable(entry);
    } else if (field) {
        kettle_action(entry, "test",
                      condition_on(entry, arena_printf(entry->arena, "coalesce(java_text(%s), '')",
                                                       text_quoted(entry->arena, field, '"'))));
    } else {
        kettle_action(entry, "test", "false");
    }
    setting_ignore(entry->settings, "variablename fieldtype mask comparevalue minvalue maxvalue "
                                    "successcondition successnumbercondition "
                                    "successbooleancondition successwhenvarset");
}
