/* Building and searching schemas. */
#include "data/schema.h"

#include "base/mem.h"
#include "base/suggest.h"
#include "data/number.h"
#include "data/scan.h"

Field *
schema_add(Arena *arena, Schema *schema, const char *name, Type type)
{
    Field *field = LIST_ADD(arena, schema);
    *field = (Field){.name = name, .type = type};
    return field;
}

Schema
schema_copy(Arena *arena, const Schema *schema)
{
    Schema copy = {0};
    for (int i = 0; i < schema->count; i++)
        *LIST_ADD(arena, &copy) = schema->items[i];
    return copy;
}

/* How many fields have the name in any case. `*index` is the exact one, or else the last. */
static int
count_matches(const Schema *schema, const char *name, int *index)
{
    int matches = 0;
    for (int i = 0; i < schema->count; i++) {
        const char *own = schema->items[i].name;
        if (char_lower(own[0]) != char_lower(name[0]) || !text_equal_nocase(own, name))
            continue;
        *index = i;
        if (text_equal(own, name))
            return 1;
        matches++;
    }
    return matches;
}

int
schema_find(const Schema *schema, const char *name)
{
    int index = -1;
    return count_matches(schema, name, &index) == 1 ? index : -1;
}

Status
schema_require(const Schema *schema, const char *name, int *index, Error *err)
{
    *index = schema_find(schema, name);
    if (*index >= 0)
        return OK;
    Suggestion guess = suggest_for(name);
    for (int i = 0; i < schema->count; i++)
        suggest_offer(&guess, schema->items[i].name);
    error_format(err, "no column '%s'", name);
    suggest_append(&guess, err);
    if (strchr(name, '('))
        error_append(err, " (only a name goes here; add the column with `compute` first)");
    else if (strchr(name, ','))
        error_append(err, " (a list needs brackets: [%s])", name);
    else if (strstr(name, " as ") || strstr(name, " AS "))
        error_append(err, " (to rename a column, say `rename: {old: new}`)");
    return ERR_USAGE;
}

const char *
schema_free_name(Arena *arena, const Schema *schema, const char *name)
{
    if (!count_matches(schema, name, &(int){0}))
        return name;
    /* One pass finds the numbers that are taken. Some number up to the count of fields is free. */
    Str base = str_of(name);
    bool *taken = mem_zalloc((size_t)schema->count + 1);
    for (int i = 0; i < schema->count; i++) {
        Str rest = str_of(schema->items[i].name);
        int64_t number = 0;
        if (scan_str_nocase(&rest, base) && scan_char(&rest, '_') && scan_peek(rest, 0) > '0' &&
            int_parse(rest, &number) && number <= schema->count)
            taken[number] = true;
    }
    int number = 1;
    while (taken[number])
        number++;
    free(taken);
    return arena_printf(arena, "%s_%d", name, number);
}
