/* Functions that parse, print, inspect and enter VARIANTs. */
#include "front/snowflake/flatten/nest.h"
#include "front/snowflake/storage.h"

static Status
parse_json(DuckRow *row, Error *err)
{
    bool duplicates = row->count > 1 && str_equal_nocase(row->args[1].text, STR("d"));
    if (row->count > 1 && !duplicates && !str_equal_nocase(row->args[1].text, STR("s")))
        return error_set(err, ERR_ROW, "the second argument of PARSE_JSON is 'd' or 's'");
    Status st = variant_parse(row->arena, row->args[0].text, duplicates, &row->result.text, err);
    return text_equal(row->context, "TRY_PARSE_JSON") ? OK : st;
}

static Status
check_json(DuckRow *row, Error *err)
{
    Variant value;
    row->result.null = variant_parse(row->arena, row->args[0].text, false, &value, err) == OK;
    if (!row->result.null)
        row->result.text = arena_str(row->arena, str_of(err->message));
    return OK;
}

static Status
to_json(DuckRow *row, Error *err)
{
    row->result.null = !sf_arg(row, 0).len;
    row->result.text = variant_to_text(row->arena, sf_arg(row, 0), VARIANT_COMPACT);
    return OK;
}

static Status
type_of(DuckRow *row, Error *err)
{
    row->result =
        (Value){.text = str_of(sf_variant_type_name(sf_arg(row, 0))), .null = !sf_arg(row, 0).len};
    return OK;
}

static Status
strip_null_value(DuckRow *row, Error *err)
{
    row->result.text = variant_is_something(sf_arg(row, 0)) ? sf_arg(row, 0) : VARIANT_NONE;
    return OK;
}

static SfTerm
bind_to(SfBinder *b, SfCall *call)
{
    char gives = call->function->gives;
    return sf_variant_cast(b, call->args[0],
                           sf_type(gives == 'a'   ? SF_ARRAY
                                   : gives == 'o' ? SF_OBJECT
                                                  : SF_VARIANT),
                           false);
}

/* ---- IS_ and AS_ ---- */

#define KIND(name) (1u << VARIANT_##name)

typedef struct {
    const char *names;
    unsigned kinds;
    SfKind gives;
} Class;

static const Class classes[] = {
    {"ARRAY", KIND(ARRAY), SF_ARRAY},
    {"BINARY", KIND(BINARY), SF_BINARY},
    {"BOOLEAN", KIND(BOOL), SF_BOOLEAN},
    {"CHAR VARCHAR", KIND(TEXT), SF_TEXT},
    {"DATE DATE_VALUE", KIND(DATE), SF_DATE},
    {"DECIMAL NUMBER", KIND(INTEGER) | KIND(DECIMAL), SF_NUMBER},
    {"DOUBLE REAL", KIND(INTEGER) | KIND(DECIMAL) | KIND(DOUBLE), SF_FLOAT},
    {"INTEGER", KIND(INTEGER), SF_NUMBER},
    {"NULL_VALUE", KIND(NULL), SF_VARIANT},
    {"OBJECT", KIND(OBJECT), SF_OBJECT},
    {"TIME", KIND(TIME), SF_TIME},
    {"TIMESTAMP_LTZ", KIND(INSTANT), SF_TIMESTAMP_LTZ},
    {"TIMESTAMP_NTZ", KIND(TIMESTAMP), SF_TIMESTAMP_NTZ},
    {"TIMESTAMP_TZ", KIND(ZONED), SF_TIMESTAMP_TZ},
};

static Status
test_class(DuckRow *row, Error *err)
{
    Variant value = sf_arg(row, 0);
    bool belongs = ((const Class *)row->context)->kinds >> variant_kind(value) & 1;
    if (row->gives.kind == TYPE_BOOL)
        row->result = (Value){.boolean = belongs, .null = !value.len};
    else if (belongs)
        row->result.text = value;
    return OK;
}

static SfTerm
bind_class(SfBinder *b, SfCall *call)
{
    const Class *class = classes;
    while (!text_is_among(call->name + strlen("IS_"), class->names))
        class ++;
    bool tests = call->function->gives == 'b';
    SfTerm kept = sf_semi_kernel(b, call->name, (SfSemiKernel){".", test_class, class}, call->args,
                                 1, sf_type(tests ? SF_BOOLEAN : SF_VARIANT));
    if (tests)
        return kept;
    int64_t bounds[] = {DECIMAL_MAX_DIGITS, 0};
    for (int i = 1; i < call->count; i++)
        bounds[i - 1] = sf_constant_int(b, call->args[i], "a precision or a scale");
    if (bounds[0] < 1 || bounds[0] > DECIMAL_MAX_DIGITS || bounds[1] < 0 || bounds[1] > bounds[0])
        return sf_fail(b, call->at, "a precision is 1 to 38, and a scale no larger");
    return sf_cast(b, kept,
                   class->gives == SF_NUMBER ? sf_number((int)bounds[0], (int)bounds[1])
                                             : sf_type(class->gives));
}

/* ---- Paths ---- */

static Status
get(DuckRow *row, Error *err)
{
    Value step;
    Type type = variant_scalar(sf_arg(row, 1), &step);
    if (type.kind == TYPE_INT && step.integer < 0)
        return error_set(err, ERR_ROW,
                         "an array's index cannot be negative; count from ARRAY_SIZE");
    if (type.kind == TYPE_INT)
        row->result.text = variant_element(sf_arg(row, 0), step.integer);
    else if (type.kind == TYPE_TEXT)
        row->result.text = variant_member(sf_arg(row, 0), step.text);
    return OK;
}

static SfTerm
bind_get(SfBinder *b, SfCall *call)
{
    if (sf_is_numeric(call->args[1].type))
        call->args[1] = sf_cast(b, call->args[1], sf_type(SF_NUMBER));
    return sf_bind_semi(b, call);
}

static Status
get_ignore_case(DuckRow *row, Error *err)
{
    row->result.text = variant_member_any_case(sf_arg(row, 0), row->args[1].text);
    return OK;
}

static Status
get_path(DuckRow *row, Error *err)
{
    VariantPath path;
    TRY(variant_path_parse(row->arena, row->args[1].text, &path, err));
    row->result.text = variant_follow(sf_arg(row, 0), &path);
    return OK;
}

static SfTerm
bind_get_path(SfBinder *b, SfCall *call)
{
    VariantPath path;
    Error err;
    if (!call->args[1].literal ||
        variant_path_parse(b->arena, str_of(call->args[1].literal), &path, &err) != OK)
        return sf_bind_semi(b, call);
    return sf_variant_cast(b, sf_variant_follow(b, call->args[0], &path), sf_type(SF_VARIANT),
                           false);
}

static SfTerm
bind_extract_text(SfBinder *b, SfCall *call)
{
    SfTerm value = call->args[0];
    if (!sf_is_semi_structured(value.type))
        value = SF_CALL(b, call->at, "PARSE_JSON", value);
    return sf_cast(b, SF_CALL(b, call->at, "GET_PATH", value, call->args[1]), sf_type(SF_TEXT));
}

const SfFunction sf_functions_variant[] = {
    SEMI_FUNCTION("PARSE_JSON TRY_PARSE_JSON", "t?t", 'v', parse_json),
    SEMI_FUNCTION("CHECK_JSON", "t", 't', check_json),
    SEMI_FUNCTION("TO_JSON", ".", 't', to_json),
    SEMI_FUNCTION("TYPEOF", ".", 't', type_of),
    SEMI_FUNCTION("STRIP_NULL_VALUE", ".", 'v', strip_null_value),
    {"TO_VARIANT", ".", 'v', .bind = bind_to},
    {"TO_ARRAY", ".", 'a', .bind = bind_to},
    {"TO_OBJECT", ".", 'o', .bind = bind_to},
    {"IS_ARRAY IS_BINARY IS_BOOLEAN IS_CHAR IS_VARCHAR IS_DATE IS_DATE_VALUE IS_DECIMAL IS_DOUBLE "
     "IS_REAL IS_INTEGER IS_NULL_VALUE IS_OBJECT IS_TIME IS_TIMESTAMP_LTZ IS_TIMESTAMP_NTZ "
     "IS_TIMESTAMP_TZ",
     ".", 'b', .bind = bind_class},
    {"AS_ARRAY AS_BINARY AS_BOOLEAN AS_CHAR AS_VARCHAR AS_DATE AS_DOUBLE AS_REAL AS_INTEGER "
     "AS_OBJECT AS_TIME AS_TIMESTAMP_LTZ AS_TIMESTAMP_NTZ AS_TIMESTAMP_TZ",
     ".", 'v', .bind = bind_class},
    {"AS_DECIMAL AS_NUMBER", ".?ii", 'v', .bind = bind_class},
    {"GET", "v.", 'v', .bind = bind_get, .kernel = get},
    SEMI_FUNCTION("GET_IGNORE_CASE", "vt", 'v', get_ignore_case),
    {"GET_PATH", "vt", 'v', .bind = bind_get_path, .kernel = get_path},
    {"JSON_EXTRACT_PATH_TEXT", ".t", 't', .bind = bind_extract_text},
    {0},
};
