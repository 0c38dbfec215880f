/* The rename filter: the `columns` map, and then each of the `rules`. Lengths count characters. */
#define PCRE2_CODE_UNIT_WIDTH 8

#include "base/suggest.h"
#include "data/utf8.h"
#include "front/embulk/plugin.h"

#include <inttypes.h>
#include <pcre2.h>

enum { LONGEST_NAME_BYTES = 4096 };

typedef struct {
    const char *match, *replace, *prefix, *pass_characters, *delimiter;
    TextList pass_types;
    int64_t max_length, digits, offset;
} Rule;

typedef struct {
    Arena *arena;
    Rule rule;
    const Node *place;
    EmbulkColumns *columns;
    int variant;
} Renaming;

static Status
change_case(const Renaming *renaming, Error *err)
{
    for (int i = 0; i < renaming->columns->count; i++) {
        const char **name = &renaming->columns->items[i].name;
        *name = arena_text(renaming->arena,
                           utf8_change_case(renaming->arena, str_of(*name), renaming->variant));
    }
    return OK;
}

static const char *
first_characters(Arena *arena, const char *name, int64_t count)
{
    return arena_text(arena, (Str){name, utf8_skip(str_of(name), (size_t)MAX(count, 0))});
}

static Status
truncate_names(const Renaming *renaming, Error *err)
{
    for (int i = 0; i < renaming->columns->count; i++) {
        const char **name = &renaming->columns->items[i].name;
        *name = first_characters(renaming->arena, *name, renaming->rule.max_length);
    }
    return OK;
}

static bool
passes(const Rule *rule, Str character)
{
    for (int i = 0; i < rule->pass_types.count; i++)
        if (*character.ptr >= rule->pass_types.items[i][0] &&
            *character.ptr <= rule->pass_types.items[i][2])
            return true;
    return memmem(rule->pass_characters, strlen(rule->pass_characters), character.ptr,
                  character.len);
}

enum { EVERY_CHARACTER, FIRST_CHARACTER };

static Status
replace_characters(const Renaming *renaming, Error *err)
{
    const Rule *rule = &renaming->rule;
    const char *mark = rule->prefix ? rule->prefix : rule->replace;
    if (!rule->prefix == !rule->replace || utf8_length(str_of(mark)) != 1)
        return node_error(renaming->place, err, "the rule needs one character as `replace`%s",
                          renaming->variant == FIRST_CHARACTER ? ", or else as `prefix`" : "");
    for (int i = 0; i < rule->pass_types.count; i++) {
        const char *type = rule->pass_types.items[i];
        if (!text_is_among(type, "a-z A-Z 0-9"))
            return node_error(renaming->place, err, "pass_types are a-z, A-Z and 0-9, not '%s'",
                              type);
    }
    for (int i = 0; i < renaming->columns->count; i++) {
        Str name = str_of(renaming->columns->items[i].name);
        Buf out = {0};
        for (size_t start = 0, end = 0; start < name.len; start = end) {
            utf8_next(name, &end);
            Str character = str_slice(name, start, end);
            bool kept = (start && renaming->variant == FIRST_CHARACTER) || passes(rule, character);
            if (!kept)
                buf_add_text(&out, mark);
            if (kept || rule->prefix)
                buf_add_str(&out, character);
        }
        renaming->columns->items[i].name = buf_finish(&out, renaming->arena);
    }
    return OK;
}

/* Java's replacement text in PCRE2's terms: there a backslash makes any character plain. */
static const char *
replacement(Arena *arena, const char *java)
{
    Buf out = {0};
    for (const char *at = java; *at; at++) {
        bool escaped = *at == '\\' && at[1];
        at += escaped;
        if (*at == '$' && !escaped && char_is_digit(at[1]))
            buf_printf(&out, "${%c}", *++at);
        else
            buf_add_str(&out, escaped && *at == '$' ? STR("$$") : (Str){at, 1});
    }
    return buf_finish(&out, arena);
}

static Status
replace_matches(const Renaming *renaming, Error *err)
{
    const char *with = replacement(renaming->arena, renaming->rule.replace);
    PCRE2_UCHAR text[LONGEST_NAME_BYTES];
    PCRE2_SIZE size;
    int outcome;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)renaming->rule.match, PCRE2_ZERO_TERMINATED,
                                     PCRE2_UTF, &outcome, &size, NULL);
    bool failed = !code;
    for (int i = 0; !failed && i < renaming->columns->count; i++) {
        const char **name = &renaming->columns->items[i].name;
        size = sizeof text;
        outcome = pcre2_substitute(code, (PCRE2_SPTR)*name, PCRE2_ZERO_TERMINATED, 0,
                                   PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY, NULL,
                                   NULL, (PCRE2_SPTR)with, PCRE2_ZERO_TERMINATED, text, &size);
        if (!(failed = outcome < 0))
            *name = arena_text(renaming->arena, (Str){(const char *)text, size});
    }
    pcre2_code_free(code);
    if (!failed)
        return OK;
    pcre2_get_error_message(outcome, text, sizeof text);
    return node_error(renaming->place, err, "cannot replace '%s': %s", renaming->rule.match, text);
}

/* The first column of a name keeps it and counts as number `offset`; the others count on. */
static Status
number_repeats(const Renaming *renaming, Error *err)
{
    Arena *arena = renaming->arena;
    const Rule *rule = &renaming->rule;
    const EmbulkColumns *given = renaming->columns;
    if (utf8_length(str_of(rule->delimiter)) != 1 || char_is_digit(*rule->delimiter))
        return node_error(renaming->place, err, "`delimiter` takes one character, and no digit");
    int64_t longest = rule->max_length ? rule->max_length : INT32_MAX;
    int64_t *counts = NEW_ARRAY(arena, int64_t, given->count);
    EmbulkColumns settled = {0};
    for (int i = 0; i < given->count; i++) {
        EmbulkColumn column = given->items[i];
        int64_t *count = &counts[embulk_find(given, column.name) - given->items];
        const char *name = first_characters(arena, column.name, longest);
        bool taken = embulk_find(&settled, name);
        *count += !taken;
        for (; taken; taken = embulk_find(&settled, name) || embulk_find(given, name)) {
            const char *suffix = arena_printf(arena, "%s%0*" PRId64, rule->delimiter,
                                              (int)rule->digits, rule->offset + (*count)++);
            int64_t room = longest - (int64_t)utf8_length(str_of(suffix));
            name = arena_printf(arena, "%s%s", first_characters(arena, column.name, room), suffix);
        }
        column.name = name;
        *LIST_ADD(arena, &settled) = column;
    }
    *renaming->columns = settled;
    return OK;
}

#define PASSED                                                                                     \
    {OPTION(Rule, pass_types, OPT_TEXT), .list = true},                                            \
    {                                                                                              \
        OPTION(Rule, pass_characters, OPT_TEXT), .fallback = ""                                    \
    }

static const struct {
    const char *name;
    Status (*apply)(const Renaming *renaming, Error *err);
    int variant;
    const Option *options;
} rules[] = {
    {"upper_to_lower", change_case, CASE_LOWER},
    {"lower_to_upper", change_case, CASE_UPPER},
    {"character_types", replace_characters, EVERY_CHARACTER,
     (const Option[]){PASSED, {OPTION(Rule, replace, OPT_TEXT), .fallback = "_"}, {0}}},
    {"first_character_types", replace_characters, FIRST_CHARACTER,
     (const Option[]){
         PASSED, {OPTION(Rule, replace, OPT_TEXT)}, {OPTION(Rule, prefix, OPT_TEXT)}, {0}}},
    {"regex_replace", replace_matches, 0,
     (const Option[]){{OPTION(Rule, match, OPT_TEXT), .required = true},
                      {OPTION(Rule, replace, OPT_TEXT), .required = true},
                      {0}}},
    {"truncate", truncate_names, 0,
     (const Option[]){{OPTION(Rule, max_length, OPT_INT), .max = INT32_MAX, .fallback = "128"},
                      {0}}},
    {"unique_number_suffix", number_repeats, 0,
     (const Option[]){{OPTION(Rule, delimiter, OPT_TEXT), .fallback = "_"},
                      {OPTION(Rule, digits, OPT_INT), .min = 1, .max = LONGEST_NAME_BYTES},
                      {OPTION(Rule, max_length, OPT_INT), .min = 8, .max = INT32_MAX},
                      {OPTION(Rule, offset, OPT_INT), .max = INT32_MAX, .fallback = "1"},
                      {0}}},
};

static Status
apply_rule(Lowering *lowering, const Node *entry, Error *err)
{
    const char *name = node_get_text(entry, "rule");
    Suggestion guess = suggest_for(name ? name : "");
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        suggest_offer(&guess, rules[i].name);
        if (!text_equal(rules[i].name, name))
            continue;
        Renaming renaming = {lowering->arena, {0}, entry, &lowering->columns, rules[i].variant};
        TRY(embulk_read_options(lowering, rules[i].options, entry, "rule", &renaming.rule, err));
        return rules[i].apply(&renaming, err);
    }
    error_format(err, "there is no rule '%s'", guess.typo);
    suggest_append(&guess, err);
    return node_blame(entry, ERR_USAGE, err);
}

typedef struct {
    const Node *columns;
    LIST(const Node *) rules;
} RenameConfig;

static const Option rename_options[] = {
    {OPTION(RenameConfig, columns, OPT_NODE)},
    {OPTION(RenameConfig, rules, OPT_NODE), .list = true},
    {0},
};

static Status
lower_rename(Lowering *lowering, const void *options, Error *err)
{
    const RenameConfig *config = options;
    const Node *map = config->columns;
    if (map && map->kind != NODE_MAP)
        return node_error(map, err, "`columns` is a map, as {old: new}");
    for (int i = 0; map && i < map->child.count; i++) {
        const Node *entry = map->child.items[i];
        EmbulkColumn *column;
        TRY(embulk_require(lowering, entry, entry->key, &column, err));
        if (!entry->text)
            return node_error(entry, err, "'%s' needs a new name", entry->key);
    }
    for (int i = 0; i < lowering->columns.count; i++) {
        const char **name = &lowering->columns.items[i].name, *given = node_get_text(map, *name);
        *name = given ? given : *name;
    }
    for (int i = 0; i < config->rules.count; i++)
        TRY(apply_rule(lowering, config->rules.items[i], err));
    embulk_select(lowering, &lowering->columns);
    return OK;
}

const EmbulkPlugin embulk_rename = {ROLE_FILTER, "rename", rename_options, sizeof(RenameConfig),
                                    lower_rename};
