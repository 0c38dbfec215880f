/* Columns to JSON and back. */
#include "steps/script/crossing.h"

#include "data/calendar.h"
#include "data/json_text.h"
#include "data/number.h"
#include "steps/script/engine.h"
#include "json/value.h"

#include <math.h>

Status
crossing_init(Crossing *crossing, Arena *arena, const Field *field, Error *err)
{
    Type type = field->type, text = TYPE_OF(TYPE_TEXT), instant = TYPE_OF(TYPE_INSTANT);
    Format format = {.mask = type.kind == TYPE_BINARY ? "hex" : NULL, .timezone = "local"};
    *crossing = (Crossing){.field = field};
    if (!type_is_temporal(type) || type.kind == TYPE_TIME) {
        TRY(cast_new(arena, type, text, &format, &crossing->to_text, err));
        return cast_new(arena, text, type, &format, &crossing->from_text, err);
    }
    TRY(cast_new(arena, type, instant, &format, &crossing->to_instant, err));
    return cast_new(arena, instant, type, &format, &crossing->from_instant, err);
}

void
crossing_describe(Buf *json, Arena *arena, const Field *field)
{
    JavaType type = field->type.kind == TYPE_TIME ? JAVA_STRING : java_type_of(field);
    buf_add_text(json, "{\"name\":");
    json_add_text(json, field->name);
    buf_printf(json, ",\"type\":\"%s\",\"length\":%d,\"precision\":%d}", java_type_name(type),
               field->length ? field->length : -1, field->length ? field->precision : -1);
}

void
crossing_send(const Crossing *crossing, Buf *json, Arena *arena, const Column *column, size_t rows)
{
    Type type = column->type;
    bool is_bare = type.kind == TYPE_BOOL || type.kind == TYPE_INT || type.kind == TYPE_DOUBLE;
    const Column *sent =
        is_bare ? column
                : cast_apply(crossing->to_instant ? crossing->to_instant : crossing->to_text, arena,
                             column, rows, NULL, NULL);
    buf_add_char(json, '[');
    for (size_t row = 0; row < rows; row++) {
        char *at = buf_reserve(json, VALUE_TEXT_BYTES);
        if (column_is_null(sent, row))
            buf_add_text(json, "null");
        else if (crossing->to_instant)
            json->len += (size_t)(int_print(at, script_milliseconds(sent->moments[row])) - at);
        else if (!is_bare)
            buf_add_str(json, json_quote(arena, sent->texts[row]));
        else if (type.kind == TYPE_DOUBLE && !isfinite(sent->doubles[row]))
            buf_add_quoted(json, value_to_text(arena, type, column_get(sent, row)), '"');
        else
            json->len += (size_t)(value_print(at, type, column_get(sent, row)) - at);
        buf_add_char(json, ',');
    }
    json->len -= rows > 0;
    buf_add_char(json, ']');
}

static const Column *
moments_of(const Crossing *crossing, Arena *arena, const Column *texts, size_t rows,
           RowErrors *errors)
{

    Column *instants = column_new_null(arena, TYPE_OF(TYPE_INSTANT), rows);
    for (size_t row = 0; row < rows; row++) {
        int64_t milliseconds = 0;
        if (texts->nulls[row])
            continue;
        if (int_parse(texts->texts[row], &milliseconds) &&
            seconds_in_range(floor_div(milliseconds, 1000)))
            column_put(instants, row, (Value){.moment = moment_from_units(milliseconds, 1000)});
        else
            row_errors_add(errors, row, crossing->field->name, "'%s' is not a valid date",
                           SHOW(texts->texts[row]));
    }
    return cast_apply(crossing->from_instant, arena, instants, rows, crossing->field->name, errors);
}

const Column *
crossing_receive(const Crossing *crossing, Arena *arena, Str array, size_t rows,
                 const Column *before, RowErrors *errors)
{
    Column *texts = column_new_null(arena, TYPE_OF(TYPE_TEXT), rows);
    uint8_t *kept = NULL;
    JsonWalk walk = json_walk(array);
    for (size_t row = 0; row < rows && json_next(&walk); row++) {
        JsonKind kind = json_kind(walk.value);
        if (kind == JSON_OBJECT)
            (kept = kept ? kept : arena_zalloc(arena, rows))[row] = 1;
        else if (kind != JSON_NULL)
            column_put(texts, row,
                       (Value){.text = kind == JSON_STRING ? json_unquote(arena, walk.value)
                                                           : walk.value});
    }
    const Column *values = crossing->from_instant ? moments_of(crossing, arena, texts, rows, errors)
                                                  : cast_apply(crossing->from_text, arena, texts,
                                                               rows, crossing->field->name, errors);
    if (!kept || !before)
        return values;
    Column *merged = column_new_null(arena, values->type, rows);
    for (size_t row = 0; row < rows; row++)
        column_put(merged, row, column_get(kept[row] ? before : values, row));
    return merged;
}
