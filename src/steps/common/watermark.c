/* Watermarks. They are stored in our plain spelling, so an instant is in UTC whatever the zones. */
#include "steps/common/watermark.h"

#include "data/calendar.h"
#include "data/cast.h"
#include "db/sql.h"
#include "db/state.h"

enum { USUAL_SECONDS = 3600, USUAL_NUMBERS = 10000, FARTHEST_ZONE_SECONDS = 14 * 3600 };

const Option watermark_options[] = {
    {.name = "incremental",
     .kind = OPT_TEXT,
     .offset = offsetof(WatermarkConfig, column),
     .help = "A column that rises with each change; only rows since the last run are read."},
    {OPTION(WatermarkConfig, overlap, OPT_INT), .fallback = "-1", .min = -1, .max = INT32_MAX,
     .help = "How far below the last run's highest value to start again: seconds, days or a count. "
             "-1 is an hour, a day or 10,000."},
    {0},
};

static bool
is_moment(Type type)
{
    return type.kind == TYPE_TIMESTAMP || type.kind == TYPE_INSTANT;
}

static bool
is_above(Type type, Value a, Value b)
{
    if (type.kind == TYPE_DECIMAL)
        return a.decimal > b.decimal;
    if (is_moment(type) && a.moment.seconds == b.moment.seconds)
        return a.moment.nanos > b.moment.nanos;
    return is_moment(type) ? a.moment.seconds > b.moment.seconds : a.integer > b.integer;
}

static Value
step_back(Type type, Value value, int64_t overlap)
{
    int64_t usual = is_moment(type) ? USUAL_SECONDS : type.kind == TYPE_DATE ? 1 : USUAL_NUMBERS;
    overlap = overlap < 0 ? usual : overlap;
    if (is_moment(type)) {
        value.moment = (Moment){value.moment.seconds - overlap, 0};
        value.null = value.moment.seconds < (int64_t)FIRST_DAY * SECONDS_PER_DAY;
    } else if (type.kind == TYPE_DECIMAL) {
        value.decimal -= overlap;
    } else {
        value.null = __builtin_sub_overflow(value.integer, overlap, &value.integer) ||
                     (type.kind == TYPE_DATE && value.integer < FIRST_DAY);
    }
    return value;
}

Status
watermark_load(Watermark *mark, Db *target, Arena *arena, const char *consumer, const char *source,
               const Field *field, int64_t overlap, Moment now, Error *err)
{
    Type type = field->type;
    if (!is_moment(type) && type.kind != TYPE_DATE && type.kind != TYPE_INT &&
        (type.kind != TYPE_DECIMAL || type.scale))
        return error_set(
            err, ERR_USAGE,
            "the incremental column '%s' is %s; it must be a time, a date or a whole number",
            field->name, TYPE_NAME(type));
    *mark = (Watermark){.topic = arena_printf(arena, "watermark %s", consumer),
                        .name = arena_printf(arena, "%s of %s", field->name, source),
                        .field = *field,
                        .highest.null = true,
                        .bound.null = true,
                        .ceiling.null = !type_is_temporal(type)};
    if (is_moment(type))
        mark->ceiling.moment.seconds = now.seconds + FARTHEST_ZONE_SECONDS;
    else
        mark->ceiling.integer = now.seconds / SECONDS_PER_DAY + 1;

    const char *stored = NULL;
    const Cast *parse = NULL;
    TRY(db_state_get(target, arena, mark->topic, mark->name, &stored, err));
    TRY(cast_new(arena, TYPE_OF(TYPE_TEXT), type, NULL, &parse, err));
    /* A mark of another type, from before the column was altered, just means reading everything. */
    if (stored &&
        cast_value(parse, arena, (Value){.text = str_of(stored)}, &mark->highest, err) == OK)
        mark->bound = step_back(type, mark->highest, overlap);
    else
        mark->highest = (Value){.null = true};
    return OK;
}

const char *
watermark_filter(const Watermark *mark, const Db *db, Arena *arena, const char *column, bool older,
                 DbParams *params)
{
    if (mark->bound.null)
        return "";
    *LIST_ADD(arena, params) = (DbParam){mark->field.type, mark->bound};
    const char *quoted = db_quoted(db, arena, column);
    Buf sql = {0};
    buf_printf(&sql, " WHERE %s %s ", quoted, older ? "<" : ">=");
    db_sql_placeholder(db, &sql, params->count);
    if (!older)
        buf_printf(&sql, " OR %s IS NULL", quoted);
    return buf_finish(&sql, arena);
}

void
watermark_observe(Watermark *mark, const Column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        Value value = column_get(column, row);
        if (!value.null && (mark->highest.null || is_above(column->type, value, mark->highest)) &&
            (mark->ceiling.null || !is_above(column->type, value, mark->ceiling)))
            mark->highest = value;
    }
}

Status
watermark_save(const Watermark *mark, Db *target, Arena *arena, Error *err)
{
    if (mark->highest.null)
        return OK;
    const char *text = arena_text(arena, value_to_text(arena, mark->field.type, mark->highest));
    return db_state_put(target, mark->topic, mark->name, text, err);
}
