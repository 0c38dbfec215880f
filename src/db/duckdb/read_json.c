/* Spells DuckDB's lists, arrays, structs, maps and unions as JSON, with numbers kept exact. */
#include "data/cast.h"
#include "data/json_text.h"
#include "db/duckdb/vector.h"

#include <math.h>

static bool
add_scalar(const DuckType *type, Arena *arena, duckdb_vector vector, size_t row, Buf *json)
{
    Value value;
    if (!duck_read_value(type, arena, duck.duckdb_vector_get_data(vector), row, &value))
        return false;
    TypeKind kind = type->ours.kind;
    Str text = value_to_text(arena, type->ours, value);
    if (kind == TYPE_DOUBLE ? isfinite(value.real)
                            : kind == TYPE_BOOL || kind == TYPE_JSON || type_is_number(type->ours))
        buf_add_str(json, text);
    else
        json_add_string(json, text);
    return true;
}

static bool
add_array(const DuckType *element, Arena *arena, duckdb_vector elements, duckdb_list_entry range,
          Buf *json)
{
    buf_add_char(json, '[');
    for (size_t i = 0; i < range.length; i++) {
        buf_add_text(json, i ? "," : "");
        if (!duck_read_json(element, arena, elements, range.offset + i, json))
            return false;
    }
    buf_add_char(json, ']');
    return true;
}

/* A key that is not a JSON string already becomes one. */
static bool
add_map(const DuckType *entry, Arena *arena, duckdb_vector entries, duckdb_list_entry range,
        Buf *json)
{
    duckdb_vector keys = duck.duckdb_struct_vector_get_child(entries, 0);
    duckdb_vector values = duck.duckdb_struct_vector_get_child(entries, 1);
    buf_add_char(json, '{');
    for (size_t i = 0; i < range.length; i++) {
        buf_add_text(json, i ? "," : "");
        size_t start = json->len;
        if (!duck_read_json(&entry->members.items[0], arena, keys, range.offset + i, json))
            return false;
        if (json->data[start] != '"') {
            Str key = str_slice(buf_str(json), start, json->len);
            json->len = start;
            json_add_string(json, arena_str(arena, key)); /* `key` lies in `json` */
        }
        buf_add_char(json, ':');
        if (!duck_read_json(&entry->members.items[1], arena, values, range.offset + i, json))
            return false;
    }
    buf_add_char(json, '}');
    return true;
}

/* The members from `first` to before `end`. A struct without names, from row(), is an array. */
static bool
add_members(const DuckType *type, Arena *arena, duckdb_vector vector, size_t row, int first,
            int end, Buf *json)
{
    bool named = *type->members.items[first].name;
    buf_add_char(json, named ? '{' : '[');
    for (int i = first; i < end; i++) {
        const DuckType *member = &type->members.items[i];
        buf_add_text(json, i > first ? "," : "");
        if (named) {
            json_add_string(json, str_of(member->name));
            buf_add_char(json, ':');
        }
        duckdb_vector values = duck.duckdb_struct_vector_get_child(vector, (idx_t)i);
        if (!duck_read_json(member, arena, values, row, json))
            return false;
    }
    buf_add_char(json, named ? '}' : ']');
    return true;
}

bool
duck_read_json(const DuckType *type, Arena *arena, duckdb_vector vector, size_t row, Buf *json)
{
    if (type->id == DUCKDB_TYPE_SQLNULL ||
        duck_is_null(duck.duckdb_vector_get_validity(vector), row)) {
        buf_add_text(json, "null");
        return true;
    }
    const duckdb_list_entry *ranges = duck.duckdb_vector_get_data(vector);
    const DuckType *inner = type->members.items;
    switch (type->id) {
    case DUCKDB_TYPE_LIST:
        return add_array(inner, arena, duck.duckdb_list_vector_get_child(vector), ranges[row],
                         json);
    case DUCKDB_TYPE_MAP:
        return add_map(inner, arena, duck.duckdb_list_vector_get_child(vector), ranges[row], json);
    case DUCKDB_TYPE_ARRAY:
        return add_array(inner, arena, duck.duckdb_array_vector_get_child(vector),
                         (duckdb_list_entry){row * type->array_size, type->array_size}, json);
    case DUCKDB_TYPE_STRUCT:
        return add_members(type, arena, vector, row, 0, type->members.count, json);
    case DUCKDB_TYPE_UNION: {
        const uint8_t *tags =
            duck.duckdb_vector_get_data(duck.duckdb_struct_vector_get_child(vector, 0));
        return add_members(type, arena, vector, row, tags[row] + 1, tags[row] + 2, json);
    }
    default:
        return add_scalar(type, arena, vector, row, json);
    }
}
