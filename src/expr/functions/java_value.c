/* Kettle's view of a value: how it compares, when it is NULL, and the description that travels
 * with it. All of it is settled at bind, into the ordinary nodes. */
#include "base/key_table.h"
#include "expr/functions/java_cast.h"

static JavaType
type_of(const Expr *call, int index)
{
    return java_type_of(&call->args[index]->field);
}

static Status
describe_as(Binder *binder, Expr *call, Field field)
{
    field.type = expr_type(call->args[0]);
    function_replace(call, expr_with_field(binder, call->args[0], field));
    return OK;
}

static Field
bare_field(Binder *binder, const Expr *value)
{
    Field field = {.type = expr_type(value), .precision = -1};
    if (java_type_of(&value->field) == JAVA_TIMESTAMP)
        field.format.mask = java_mask(binder->arena, JAVA_TIMESTAMP, NULL);
    if (field.type.kind == TYPE_INSTANT)
        field.format.timezone = "local";
    return field;
}

static Status
bind_bare(Binder *binder, Expr *call, Error *err)
{
    TRY(expr_java_cast(binder, &call->args[0], type_of(call, 0), err));
    return describe_as(binder, call, bare_field(binder, call->args[0]));
}

static Status
bind_as(Binder *binder, Expr *call, Error *err)
{
    Field field = call->args[1]->field;
    if (type_of(call, 0) != type_of(call, 1) || expr_type(call->args[0]).kind != field.type.kind)
        TRY(expr_java_cast(binder, &call->args[0], type_of(call, 1), err));
    if (expr_type(call->args[0]).kind != field.type.kind)
        field = java_field_retyped(binder->arena, &field, type_of(call, 1));
    return describe_as(binder, call, field);
}

static Status
bind_mask_of(Binder *binder, Expr *call, Error *err)
{
    Field field = bare_field(binder, call->args[0]);
    const Field *other = &call->args[1]->field;
    if (java_pattern_of(other))
        field.format.mask = java_mask(binder->arena, type_of(call, 0), java_pattern_of(other));
    return describe_as(binder, call, field);
}

static Status
bind_key(Binder *binder, Expr *call, Error *err)
{
    Field field = call->args[0]->field;
    field.empty_is_null = true;
    if (call->count > 1)
        field.ignore_case = call->args[1]->value.boolean;
    if (call->count > 2)
        field.descending = call->args[2]->value.boolean;
    return describe_as(binder, call, field);
}

static Status
bind_widen(Binder *binder, Expr *call, Error *err)
{
    Field field = call->args[0]->field;
    field.length = (int)MAX(field.length, MIN(call->args[1]->value.integer, INT32_MAX));
    return describe_as(binder, call, field);
}

static Status
bind_sort_key(Binder *binder, Expr *call, Error *err)
{
    bool is_text = expr_type(call->args[0]).kind == TYPE_TEXT;
    return function_rewrite(binder, call, is_text ? "java_collation_key(java_or_null($1))" : "$1",
                            err);
}

static Status
bind_column_or_null(Binder *binder, Expr *call, Error *err)
{
    const Schema *schema = binder->env->schema;
    int index = schema ? schema_find(schema, function_text_arg(call, 0)) : -1;
    function_replace(call, index < 0 ? expr_null(binder, TYPE_OF(TYPE_NULL))
                                     : expr_column(binder, index));
    return OK;
}

static Status
bind_row_string(Binder *binder, Expr *call, Error *err)
{
    int count = binder->env->schema ? binder->env->schema->count : 0;
    const Expr **parts = NEW_ARRAY(binder->arena, const Expr *, count + 1), *joined = NULL;
    parts[0] = call->args[0];
    for (int i = 0; i < count; i++) {
        const Expr *pair[] = {expr_column(binder, i), call->args[1]};
        TRY(function_call(binder, "java_string", pair, 1, &pair[0], err));
        TRY(function_call(binder, "coalesce", pair, 2, &parts[i + 1], err));
    }
    TRY(function_call(binder, "concat_ws", parts, count + 1, &joined, err));
    function_replace(call, joined);
    return OK;
}

static Status
bind_type(Binder *binder, Expr *call, Error *err)
{
    function_replace(call, expr_text(binder, str_of(java_type_name(type_of(call, 0)))));
    return OK;
}

static Status
bind_number(Binder *binder, Expr *call, Error *err)
{
    JavaType type = type_is_number(expr_type(call->args[0])) ? type_of(call, 0) : JAVA_NUMBER;
    TRY(expr_java_cast(binder, &call->args[0], type, err));
    function_replace(call, call->args[0]);
    return OK;
}

static Status
bind_day(Binder *binder, Expr *call, Error *err)
{
    if (type_of(call, 0) == JAVA_DATE)
        return function_rewrite(binder, call, "java_text(java_format($1, 'yyyy-MM-dd'))", err);
    function_replace(call, call->args[0]);
    return OK;
}

enum { AS_KETTLE, AS_JAVA };

static Status
bind_spelling(Binder *binder, Expr *call, Error *err)
{
    static const char *const spellings[][JAVA_TIMESTAMP + 1] = {
        [AS_KETTLE] = {[JAVA_INTEGER] = "$1::text",
                       [JAVA_NUMBER] = "cast($1 as text format 'java-plain')",
                       [JAVA_DATE] = "java_text(java_bare($1))"},
        [AS_JAVA] = {[JAVA_INTEGER] = "$1::text",
                     [JAVA_BIGNUMBER] = "$1::text",
                     [JAVA_BOOLEAN] = "$1::text",
                     [JAVA_NUMBER] = "cast($1 as text format 'java-plain')",
                     [JAVA_DATE] =
                         "java_text(java_format(java_bare($1), 'EEE MMM dd HH:mm:ss zzz yyyy'))",
                     [JAVA_TIMESTAMP] = ("java_replace(java_text(java_format(java_bare($1), "
                                         "'yyyy-MM-dd HH:mm:ss.SSSSSSSSS')), '(?<!\\.)0+$', '')")}};
    const char *spelling = spellings[call->variant][type_of(call, 0)];
    if (spelling)
        call->args[0] = expr_with_field(binder, call->args[0], bare_field(binder, call->args[0]));
    TRY(function_rewrite(binder, call, spelling ? spelling : "java_text($1)", err));
    call->field = (Field){.type = TYPE_OF(TYPE_TEXT)};
    return OK;
}

static const Column *
run_or_null(const Expr *call, Eval *eval)
{
    return column_empty_as_null(eval->arena, eval_column(call->args[0], eval), eval->rows);
}

static Status
bind_or_null(Binder *binder, Expr *call, Error *err)
{
    call->field = call->args[0]->field;
    if (expr_type(call).kind != TYPE_TEXT)
        function_replace(call, call->args[0]);
    return OK;
}

/* The text under a NULL is empty already. */
static const Column *
run_or_empty(const Expr *call, Eval *eval)
{
    Column *out = NEW(eval->arena, Column);
    *out = *eval_column(call->args[0], eval);
    out->nulls = NULL;
    return out;
}

static Status
bind_compare(Binder *binder, Expr *call, Error *err)
{
    static const char *const operators[] = {"=", "<>", "<", "<=", ">", ">="};
    const char *sign = function_text_arg(call, 1);
    size_t index = 0;
    while (index < COUNT_OF(operators) && !text_equal(sign, operators[index]))
        index++;
    if (index == COUNT_OF(operators))
        return error_set(err, ERR_USAGE, "'%s' is not =, <>, <, <=, > or >=", SHOW(str_of(sign)));
    JavaType type = type_of(call, 0);
    if (type == JAVA_INTEGER && type_of(call, 2) == JAVA_NUMBER)
        type = JAVA_NUMBER;
    TRY(expr_java_cast(binder, &call->args[0], type, err));
    TRY(expr_java_cast(binder, &call->args[2], type, err));
    const char *fold = call->args[0]->field.ignore_case ? "casefold" : "", *text = NULL;
    if (expr_type(call->args[0]).kind != TYPE_TEXT)
        text = arena_printf(binder->arena,
                            "coalesce($1 %s $3, ($1 is not null) %s ($3 is not null))", sign, sign);
    else if (index < 2)
        text =
            arena_printf(binder->arena, "%s(or_empty($1)) %s %s(or_empty($3))", fold, sign, fold);
    else
        text =
            arena_printf(binder->arena, "java_compare_to(%s(or_empty($1)), %s(or_empty($3))) %s 0",
                         fold, fold, sign);
    return function_rewrite(binder, call, text, err);
}

/* Databases sort text in their own ways, and put NULL at either end. */
static Status
bind_in_order(Binder *binder, Expr *call, Error *err)
{
    if (call->args[1]->field.descending) {
        const Expr *later = call->args[1];
        call->args[1] = call->args[0];
        call->args[0] = later;
    }
    return function_rewrite(binder, call,
                            expr_type(call->args[0]).kind != TYPE_TEXT
                                ? "coalesce($1 <= $2, true)"
                                : "$1 is null or java_is_null($2) or java_compare($1, '<=', $2) or "
                                  "casefold(strip_accents($1)) <= casefold(strip_accents($2)) or "
                                  "java_collation_key($1) <= java_collation_key($2)",
                            err);
}

static Status
bind_if_null(Binder *binder, Expr *call, Error *err)
{
    const char *type = function_text_arg(call, 2);
    if (type && java_type_parse(type) != type_of(call, 0)) {
        function_replace(call, call->args[0]);
        return OK;
    }
    return function_rewrite(binder, call, "java_as(coalesce(java_or_null(java_bare($1)), $2), $1)",
                            err);
}

typedef struct {
    KeyTable keys;
    Column *values; /* by key */
} Recoding;

static void
release_keys(void *keys)
{
    key_table_free(keys);
}

static const Column *
run_recode(const Expr *call, Eval *eval)
{
    const Recoding *recoding = call->data;
    const Column *in = eval_column(call->args[0], eval);
    uint32_t *ids = RAW_ARRAY(eval->arena, uint32_t, eval->rows);
    key_table_find(&recoding->keys, in->texts, eval->rows, ids);
    for (size_t row = 0; in->nulls && row < eval->rows; row++)
        ids[row] = in->nulls[row] ? NO_ROW : ids[row];
    return column_gather(eval->arena, recoding->values, ids, eval->rows);
}

static Status
bind_recode(Binder *binder, Expr *call, Error *err)
{
    if (call->count % 2 == 0)
        return error_set(err, ERR_USAGE, "recode takes the old and the new texts in pairs");
    Recoding *recoding = NEW(binder->arena, Recoding);
    arena_defer(binder->arena, release_keys, &recoding->keys);
    recoding->values = column_new(binder->arena, TYPE_OF(TYPE_TEXT), (size_t)call->count / 2);
    for (int i = 1; i < call->count; i += 2)
        recoding->values->texts[key_table_insert_one(&recoding->keys, call->args[i]->value.text)] =
            call->args[i + 1]->value.text;
    call->count = 1;
    call->data = recoding;
    return OK;
}

static const Function functions[] = {
    {"java_bare", "value any -> any", "The same value, with its type's default format.",
     .bind = bind_bare},
    {"java_as", "value any, other any -> any",
     "Converted to the type of `other`, and then given its format.", .bind = bind_as},
    {"java_mask_of", "value any, other any -> any",
     "The same value, with only the pattern of `other`.", .bind = bind_mask_of},
    {"java_key", "value any, ignore_case const bool?, descending const bool? -> any",
     "The same value, marked for the steps below: as a key, empty text is NULL.", .bind = bind_key},
    {"java_widen", "value any, length const int -> any",
     "The same value, with at least that length.", .bind = bind_widen},
    {"java_sort_key", "value any -> any", "`java_collation_key` of text; any other value as it is.",
     .bind = bind_sort_key},
    {"column_or_null", "name const text -> any",
     "The column of that name, or NULL if there is none.", .bind = bind_column_or_null},
    {"java_type", "value any -> text", "Kettle's name for its type.", .bind = bind_type},
    {"java_number", "value any -> any", "A number as it is, and anything else as a `Number`.",
     .bind = bind_number},
    {"java_date", "value any -> any", "As a `Date` in the local time zone.",
     .rewrite = "java_bare(java_cast($1, 'Date'))"},
    {"java_day", "value any -> any", "A `Date` as the text of its day; any other value as it is.",
     .bind = bind_day},
    {"java_plain", "value any -> text",
     "As text, with no pattern for an `Integer`, `Number` or `Date`.", .bind = bind_spelling,
     .variant = AS_KETTLE},
    {"java_string", "value any -> text", "As Java's `toString` spells it.", .bind = bind_spelling,
     .variant = AS_JAVA},
    {"java_row_string", "separator const text, null_text const text -> text",
     "Every column spelt so, and joined.", .bind = bind_row_string},
    {"java_or_null", "value any -> same", "NULL for empty text.", .vector = run_or_null,
     .bind = bind_or_null, .is_cheap = true},
    {"java_is_null", "value any -> bool", "Whether it is NULL or empty text.",
     .rewrite = "java_or_null($1) is null"},
    {"java_if_null", "value any, new any, type const text? -> any",
     "`new` where it is NULL or empty text; with `type`, only if it has that type.",
     .bind = bind_if_null},
    {"java_compare", "a any, operator const text, b any -> bool",
     "Compares in the type of `a`. NULL and empty text are equal, and below all else.",
     .bind = bind_compare},
    {"java_in_order", "earlier any, later any -> bool",
     "Whether they may be neighbours in a sorted column, by any usual collation.",
     .bind = bind_in_order},
    {"or_empty", "text -> text", "Empty text for NULL.", .vector = run_or_empty, .is_cheap = true},
    {"recode", "text, pairs const text... -> text",
     "Given old and new texts in turn, the new one for the last old one that equals it, or NULL.",
     .vector = run_recode, .bind = bind_recode},
    {0},
};

const FunctionFamily function_family_java_value = {"Kettle's values", functions};
