/* Reads and writes the names of tables: table, schema.table, and their quoted forms. */
#include "db/driver.h"

/* One part of a dotted name. NULL if it is empty or its quotes do not close. */
static const char *
take_name_part(Arena *arena, const char **text)
{
    const char *at = *text;
    if (*at != '"') {
        size_t len = strcspn(at, ".");
        *text += len;
        return len ? arena_text(arena, (Str){at, len}) : NULL;
    }
    char *part = arena_zalloc(arena, strlen(at)), *to = part;
    for (at++; *at && (*at != '"' || at[1] == '"'); at += 1 + (*at == '"'))
        *to++ = *at;
    *text = at + (*at == '"');
    return *at && *part ? part : NULL;
}

Status
db_name_parse(Arena *arena, const char *text, DbName *name, Error *err)
{
    const char *at = text;
    *name = (DbName){.name = take_name_part(arena, &at)};
    if (name->name && *at == '.') {
        at++;
        name->schema = name->name;
        name->name = take_name_part(arena, &at);
    }
    if (name->name && *at == '.') {
        at++;
        name->schema = arena_printf(arena, "%s.%s", name->schema, name->name);
        name->name = take_name_part(arena, &at);
        name->names_database = true;
    }
    if (name->name && !*at)
        return OK;
    return error_set(err, ERR_USAGE,
                     "bad table name '%s'; write table or schema.table, with double quotes "
                     "around a part that holds a dot",
                     SHOW(str_of(text)));
}

static void
add_name_part(Buf *out, const char *part)
{
    const char *quote = strpbrk(part, ".\"") ? "\"" : "";
    buf_printf(out, "%s%s", out->len ? "." : "", quote);
    for (; *part; part++)
        buf_printf(out, *part == '"' ? "%c\"" : "%c", *part);
    buf_add_text(out, quote);
}

const char *
db_name_written(Arena *arena, DbName name)
{
    Buf out = {0};
    if (name.schema)
        add_name_part(&out, name.schema);
    add_name_part(&out, name.name);
    return buf_finish(&out, arena);
}

const char *
db_name_shown(Arena *arena, DbName name)
{
    return name.schema ? arena_printf(arena, "%s.%s", name.schema, name.name) : name.name;
}
