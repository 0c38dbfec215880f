/* Proposes a dw-etl model. Each column is given to the key that it depends on most closely; a key
 * with its columns is a dimension, which is snowflaked if that key in turn belongs to another. The
 * data cannot tell an id from a name that is just as unique, so names break such ties. */
#include "steps/load/dependencies.h"

typedef struct Part Part;
struct Part {
    const char *name;
    const char *subject; /* its name in lower case, without an ending such as _id or _name */
    Type type;
    size_t longest_bytes, distinct;
    bool is_id, is_name; /* by that ending */
    bool may_be_key;
    Part *key;                     /* that it depends on */
    const char *table, *reference; /* if it is the key of a dimension */
};

typedef struct {
    Arena *arena;
    Dependencies found;
    Part *parts, *end;
    const Part *date;
    const char *auto_id;
    Buf *out;
} Model;

/* "CustomerID" and "Customer Id" both give customer_id. */
static char *
snake_case(Arena *arena, const char *name)
{
    Buf out = {0};
    for (const char *at = name; *at; at++) {
        bool word = char_is_alnum(*at) || *at & 0x80;
        bool hump = at > name && char_lower(*at) != *at && at[-1] >= 'a' && at[-1] <= 'z';
        if (hump || (!word && out.len && out.data[out.len - 1] != '_'))
            buf_add_char(&out, '_');
        if (word)
            buf_add_char(&out, char_lower(*at));
    }
    return buf_finish(&out, arena);
}

static Part
describe(const Guess *guess, const Dependencies *found, int index)
{
    const Shape *shape = guess->root->members.items[index];
    char *subject = snake_case(guess->step->arena, shape->key.ptr), *cut = strrchr(subject, '_');
    const char *ending = cut ? cut + 1 : subject;
    Part part = {shape->key.ptr,
                 subject,
                 guess_type(guess, shape).extent.type,
                 shape->scalars.longest_bytes,
                 found->distinct[index],
                 text_is_among(ending, "id key code number no num nr sku"),
                 text_equal(ending, "name")};
    if (shape->elements || shape->objects)
        part.type = TYPE_OF(TYPE_JSON);
    if (cut && (part.is_id || part.is_name))
        *cut = '\0';
    bool repeats = part.distinct * 10 <= found->rows * (part.is_id ? 9 : 7);
    part.may_be_key =
        repeats && (part.type.kind == TYPE_TEXT || (part.type.kind == TYPE_INT && part.is_id));
    return part;
}

static bool
determines(const Model *model, const Part *a, const Part *b)
{
    return model->found.determines[(a - model->parts) * model->found.count + (b - model->parts)];
}

/* Whether `part` only says again what another, better key says. */
static bool
is_alias(const Model *model, const Part *part)
{
    for (const Part *key = model->parts; key < model->end; key++) {
        if (!key->may_be_key || !determines(model, key, part))
            continue;
        bool better = key->is_id != part->is_id         ? key->is_id
                      : key->distinct != part->distinct ? key->distinct > part->distinct
                                                        : key < part;
        if (better && (determines(model, part, key) || text_equal(key->subject, part->subject)))
            return true;
    }
    return false;
}

static bool
belongs_to(const Part *part, const Part *key)
{
    for (; part; part = part->key)
        if (part == key)
            return true;
    return false;
}

static void
assign_keys(Model *model)
{
    for (Part *part = model->parts; part < model->end; part++)
        part->may_be_key = part->may_be_key && !is_alias(model, part);
    for (Part *part = model->parts; part < model->end; part++) {
        for (Part *key = model->parts; key < model->end; key++) {
            if (!key->may_be_key || !determines(model, key, part) || belongs_to(key, part))
                continue;
            bool named = str_starts_with(str_of(part->subject), str_of(key->subject));
            if (!part->key || named || key->distinct < part->key->distinct)
                part->key = key;
            if (named)
                break;
        }
    }
}

/* The column that dates each row, and so each version of a member. */
static void
choose_date(Model *model)
{
    Part *date = NULL;
    for (Part *part = model->parts; part < model->end; part++) {
        bool named = strstr(part->subject, "sync") || strstr(part->subject, "updated") ||
                     strstr(part->subject, "modified");
        if ((part->type.kind == TYPE_DATE || part->type.kind == TYPE_TIMESTAMP) &&
            !model->found.has_nulls[part - model->parts] && (named || (!date && !part->key)))
            date = part;
    }
    if (date)
        date->key = NULL;
    model->date = date;
}

static bool
is_dimension(const Model *model, const Part *part)
{
    for (const Part *other = model->parts; other < model->end; other++)
        if (other->key == part)
            return true;
    if (!part->may_be_key || !part->key)
        return part->may_be_key;
    /* A course_name that depends on a teacher_id names a thing of its own; a last_name does not. */
    bool names_a_thing =
        part->is_id ||
        (part->is_name &&
         !text_is_among(part->subject, "name first last middle given family full nick user"));
    return names_a_thing && !str_starts_with(str_of(part->subject), str_of(part->key->subject));
}

static void
name_dimensions(Model *model)
{
    Arena *arena = model->arena;
    Schema columns = {0}, tables = {0};
    for (const Part *part = model->parts; part < model->end; part++)
        schema_add(arena, &columns, part->name, part->type);
    model->auto_id = schema_free_name(arena, &columns, "agent_id");
    for (Part *part = model->parts; part < model->end; part++) {
        if (!is_dimension(model, part))
            continue;
        const char *name =
            schema_free_name(arena, &tables, *part->subject ? part->subject : "member");
        schema_add(arena, &tables, name, part->type);
        part->table = arena_printf(arena, "dim_%s", name);
        part->reference =
            schema_free_name(arena, &columns, arena_printf(arena, "%s_agent_id", name));
        schema_add(arena, &columns, part->reference, part->type);
    }
}

/* ---- Writing ---- */

static const char *
quoted(const Model *model, const char *text)
{
    return arena_text(model->arena,
                      json_quote(model->arena, arena_str(model->arena, str_of(text))));
}

static const char *
mysql_type(const Model *model, const Part *part)
{
    static const char *const names[TYPE_KIND_COUNT] = {
        [TYPE_BOOL] = "boolean", [TYPE_INT] = "bigint",        [TYPE_DOUBLE] = "double",
        [TYPE_BINARY] = "blob",  [TYPE_JSON] = "json",         [TYPE_DATE] = "date",
        [TYPE_TIME] = "time",    [TYPE_TIMESTAMP] = "datetime"};
    if (part->type.kind == TYPE_DECIMAL)
        return arena_printf(model->arena, "%s", TYPE_NAME(part->type));
    if (names[part->type.kind])
        return names[part->type.kind];
    return part->longest_bytes > UINT8_MAX ? "longtext" : "varchar(255)";
}

static void
write_copy(const Model *model, const Part *part, const char *name)
{
    buf_printf(model->out, "        {\"col\": %s, \"src_col\": %s, \"data_type\": \"%s\"},\n",
               quoted(model, name), quoted(model, part->name), mysql_type(model, part));
}

/* Those of the dimension with that key, or of the fact table, which refers to every dimension. */
static void
write_columns(const Model *model, const char *table, const Part *key)
{
    buf_printf(model->out, "    {\n      \"table_name\": %s,\n      \"etl_columns\": [\n",
               quoted(model, table));
    for (const Part *part = model->parts; part < model->end; part++) {
        /* A fact is known by a column called id, so one that repeats must not keep that name. */
        bool false_id =
            !key && text_equal_nocase(part->name, "id") && part->distinct < model->found.rows;
        if (part == key || (part->key == key && !part->table) || part == model->date)
            write_copy(model, part, false_id ? "source_id" : part->name);
        else if (part->table && (!key || part->key == key))
            buf_printf(
                model->out,
                "        {\"col\": %s, \"dim_id_from\": \"%s.%s\", \"data_type\": \"bigint\"},\n",
                quoted(model, part->reference), part->table, model->auto_id);
    }
    buf_printf(
        model->out,
        "        {\"col\": \"%s\", \"is_auto_id\": true, \"data_type\": \"bigint\"}\n      ]",
        model->auto_id);
}

static void
write_model(const Model *model, const char *name)
{
    Buf *out = model->out;
    buf_printf(out, "{\n  \"project_name\": \"%s\",\n  \"fact_table\":\n", name);
    write_columns(model, arena_printf(model->arena, "fact_%s", name), NULL);
    buf_add_text(out, "\n    },\n  \"dim_tables\": [");
    const char *between = "\n";
    for (const Part *key = model->parts; key < model->end; key++) {
        if (!key->table)
            continue;
        buf_add_text(out, between);
        between = ",\n";
        write_columns(model, key->table, key);
        buf_printf(out, ",\n      \"unique_check\": {\n        \"unique_key_columns\": [%s],\n",
                   quoted(model, key->name));
        if (model->date)
            buf_printf(out, "        \"unique_key_date_column\": %s,\n",
                       quoted(model, model->date->name));
        buf_add_text(out, "        \"if_exists_skip\": true\n      }\n    }");
    }
    buf_add_text(out, "\n  ]\n}\n");
}

Status
guess_star(const Guess *guess, Buf *out, Error *err)
{
    if (guess->sources.items->is_json)
        return error_set(err, ERR_USAGE,
                         "--star takes a flat file; `samovar guess` without it gives a pipeline "
                         "that makes one of this JSON");
    Model model = {guess->step->arena, .out = out};
    TRY(dependencies_find(guess, &model.found, err));
    model.parts = NEW_ARRAY(model.arena, Part, model.found.count);
    model.end = model.parts + model.found.count;
    for (int i = 0; i < model.found.count; i++)
        model.parts[i] = describe(guess, &model.found, i);
    assign_keys(&model);
    choose_date(&model);
    name_dimensions(&model);
    write_model(&model, source_table_name(model.arena, guess->config));
    return OK;
}
