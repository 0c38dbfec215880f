/* Masks, expressions, and the other short texts that a pipeline holds. */
#include "data/cast.h"
#include "data/java_regex.h"
#include "db/url.h"
#include "expr/expr.h"
#include "front/star/mysql_type.h"
#include "fuzz/fuzz.h"
#include "plan/properties.h"
#include "server/cron.h"

enum { ROWS = 3 };

/* A column of each type: an ordinary value, an extreme one, and NULL. */
static const struct {
    const char *name;
    Type type;
    const char *values[ROWS - 1];
} columns[] = {
    {"a", {TYPE_INT}, {"7", "-9223372036854775808"}},
    {"most", {TYPE_INT}, {"0", "9223372036854775807"}},
    {"x", {TYPE_DOUBLE}, {"-2.5", "1.7976931348623157e308"}},
    {"price", {TYPE_DECIMAL, 38, 2}, {"19.99", "-999999999999999999999999999999999999.99"}},
    {"big", {TYPE_BIGDEC}, {"1.500", "-0.00000000000000000000000000000000000000000001"}},
    {"day", {TYPE_DATE}, {"2024-01-31", "0001-01-01"}},
    {"clock", {TYPE_TIME}, {"12:30:00", "23:59:59.999999999"}},
    {"stamp", {TYPE_TIMESTAMP}, {"2024-03-10 02:30:00", "9999-12-31 23:59:59.999999999"}},
    {"at", {TYPE_INSTANT}, {"2024-03-30T11:00:00Z", "1582-10-04T00:00:00Z"}},
    {"yes", {TYPE_BOOL}, {"true", "false"}},
    {"s", {TYPE_TEXT}, {"abc Ünï", ""}},
    {"doc", {TYPE_JSON}, {"{\"a\":[1,\"b\"]}", "null"}},
};

static Column *
make_column(Arena *arena, size_t index)
{
    Column *column = column_new_null(arena, columns[index].type, ROWS);
    const Cast *cast = NULL;
    Error err;
    EXPECT(cast_new(arena, TYPE_OF(TYPE_TEXT), column->type, NULL, &cast, &err) == OK);
    for (size_t row = 0; row < ROWS - 1; row++) {
        Value value = {.text = arena_str(arena, str_of(columns[index].values[row]))};
        EXPECT(cast_value(cast, arena, value, &value, &err) == OK);
        column_put(column, row, value);
    }
    return column;
}

static const char *
take_setting(Arena *arena, Str *input)
{
    const char *line = fuzz_take_line(arena, input);
    return *line ? line : NULL;
}

/* Whatever a mask reads must print plainly, and read back as the same value. */
static void
expect_plain_round_trip(Arena *arena, Type type, Value value)
{
    const Cast *cast = NULL;
    Error err;
    Str text = value_to_text(arena, type, value);
    EXPECT(fuzz_is_utf8(text));
    EXPECT(cast_new(arena, TYPE_OF(TYPE_TEXT), type, NULL, &cast, &err) == OK);
    if (cast_value(cast, arena, (Value){.text = text}, &value, &err) == OK)
        EXPECT(str_equal(value_to_text(arena, type, value), text));
}

/* A byte for the type, and then lines: the mask, a value, the zone, the locale and the marks. */
void
fuzz_mask(Arena *arena, Str input)
{
    size_t choice = fuzz_take_choice(&input, 2 * COUNT_OF(columns));
    if (!fuzz_is_utf8(input))
        return;
    const Column *column = make_column(arena, choice / 2);
    Format format = {.mask = take_setting(arena, &input), .lenient = choice & 1};
    Value text = {.text = str_of(fuzz_take_line(arena, &input))}, value;
    format.timezone = take_setting(arena, &input);
    format.locale = take_setting(arena, &input);
    format.decimal_mark = take_setting(arena, &input);
    format.group_mark = take_setting(arena, &input);
    format.currency = take_setting(arena, &input);
    format.default_date = take_setting(arena, &input);
    const Cast *parse = NULL, *print = NULL;
    Error err;
    if (cast_new(arena, TYPE_OF(TYPE_TEXT), column->type, &format, &parse, &err) != OK ||
        cast_new(arena, column->type, TYPE_OF(TYPE_TEXT), &format, &print, &err) != OK)
        return;
    const Column *printed = cast_apply(print, arena, column, ROWS, NULL, NULL);
    cast_apply(parse, arena, printed, ROWS, NULL, NULL);
    if (cast_value(parse, arena, text, &value, &err) != OK || value.null)
        return;
    expect_plain_round_trip(arena, column->type, value);
    if (cast_value(print, arena, value, &text, &err) == OK)
        EXPECT(fuzz_is_utf8(text.text));
}

void
fuzz_expression(Arena *arena, Str input)
{
    Schema schema = {0};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        schema_add(arena, &schema, columns[i].name, columns[i].type);
    ExprEnv env = {.arena = arena, .schema = &schema};
    const Expr *expr = NULL;
    Error err;
    if (!fuzz_is_utf8(input) || expr_compile(&env, input.ptr, &expr, &err) != OK)
        return;
    Batch *batch = batch_new(arena, ROWS, schema.count);
    for (int i = 0; i < schema.count; i++)
        batch_set(batch, i, make_column(arena, (size_t)i));
    RowErrors errors = {.arena = arena};
    const Column *result = expr_eval(expr, batch, "result", &errors);
    EXPECT(result->type.kind == expr_field(expr)->type.kind);
    for (size_t row = 0; row < ROWS && result->type.kind != TYPE_BINARY; row++)
        EXPECT(fuzz_is_utf8(value_to_text(arena, result->type, column_get(result, row))));
}

void
fuzz_cron(Arena *arena, Str input)
{
    static const char *const zones[] = {"UTC", "America/New_York", "Australia/Lord_Howe"};
    static const int64_t starts[] = {0, 1710053999, 1730611800, 1712414700, 4107542399};
    size_t choice = fuzz_take_choice(&input, COUNT_OF(zones) * COUNT_OF(starts));
    int64_t after = starts[choice % COUNT_OF(starts)], next;
    const Zone *zone = NULL;
    Cron cron;
    Error err;
    EXPECT(zone_find(zones[choice / COUNT_OF(starts)], &zone, &err) == OK);
    if (cron_parse(input.ptr, &cron, &err) != OK)
        return;
    for (int i = 0; i < 3 && cron_next(&cron, zone, after, &next); i++, after = next)
        EXPECT(next > after && next % 60 == 0);
}

/* The small parsers, all on one text: types, URLs, parameters, properties and Java's regexes. */
void
fuzz_phrase(Arena *arena, Str input)
{
    Error err;
    Type type, again;
    bool is_unsigned;
    if (type_parse(input, &type, &err) == OK)
        EXPECT(type_parse(str_of(TYPE_NAME(type)), &again, &err) == OK && type_equal(type, again));
    if (mysql_type_parse(arena, input.ptr, &type, &is_unsigned, &err) == OK)
        EXPECT(type.kind != TYPE_NULL);
    DbUrl url;
    if (db_url_parse(arena, input.ptr, &url, &err) == OK)
        EXPECT(url.driver && url.shown);
    Scope *scope = scope_new(arena, NULL);
    const char *expanded = NULL;
    scope_set(scope, "a", "it's ${a} \\");
    for (ExpandMode mode = EXPAND_TEXT; mode <= EXPAND_SQL; mode++)
        EXPECT(scope_expand(scope, arena, input.ptr, mode, &expanded, &err) != OK || expanded);
    EXPECT(scope_expand(scope, arena, scope_escape(arena, input.ptr), EXPAND_TEXT, &expanded,
                        &err) == OK &&
           text_equal(expanded, input.ptr));
    properties_parse(arena, input);
    Buf regex = {0};
    if (fuzz_is_utf8(input))
        java_regex_translate(input, input.len & 1, false, &regex);
    buf_free(&regex);
}
