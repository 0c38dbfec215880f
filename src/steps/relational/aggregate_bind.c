/* Turns a call into an Aggregate: its function, its types, and how it must be fed. */
#include "base/suggest.h"
#include "steps/relational/aggregate.h"

enum { AVERAGE_EXTRA_DECIMALS = 6 };

const Option aggregate_options[] = {
    {OPTION(AggregateConfig, sum_in_order, OPT_BOOL),
     .help = "Adds doubles one by one, rounding each time, rather than exactly."},
    {OPTION(AggregateConfig, truncate_average, OPT_BOOL),
     .help = "Makes the average of integers an integer, cut towards zero."},
    {0},
};

typedef struct {
    const char *name;
    AggregateKind kind;
    int least, most; /* arguments */
} Function;

static const Function functions[] = {
    {"count", AGGREGATE_COUNT, 0, 1},
    {"sum", AGGREGATE_SUM, 1, 1},
    {"avg", AGGREGATE_AVG, 1, 1},
    {"min", AGGREGATE_MIN, 1, 1},
    {"max", AGGREGATE_MAX, 1, 1},
    {"first", AGGREGATE_FIRST, 1, 1},
    {"last", AGGREGATE_LAST, 1, 1},
    {"single", AGGREGATE_SINGLE, 1, 1},
    {"string_agg", AGGREGATE_STRING_AGG, 1, 2},
    {"median", AGGREGATE_PERCENTILE, 1, 1},
    {"percentile", AGGREGATE_PERCENTILE, 2, 2},
    {"stddev", AGGREGATE_STDDEV, 1, 1},
    {"stddev_samp", AGGREGATE_STDDEV, 1, 1},
    {"stddev_pop", AGGREGATE_STDDEV_POP, 1, 1},
    {"percentile_exclusive", AGGREGATE_PERCENTILE_EXCLUSIVE, 2, 2},
    {"percentile_nearest", AGGREGATE_PERCENTILE_NEAREST, 2, 2},
};

static Status
find_function(Step *step, const Call *call, const char *const *other_names, AggregateKind *kind,
              Error *err)
{
    Suggestion guess = suggest_for(call->function);
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        *kind = functions[i].kind;
        if (text_equal(functions[i].name, call->function))
            return call_check_count(step, call, functions[i].least, functions[i].most, err);
        suggest_offer(&guess, functions[i].name);
    }
    for (; other_names && *other_names; other_names++)
        suggest_offer(&guess, *other_names);
    error_format(err, "no aggregate function '%s'", call->function);
    suggest_append(&guess, err);
    return call_blame(step, call, err);
}

static Status
bind_argument(Step *step, Aggregate *aggregate, Arguments *arguments, const Call *call, Error *err)
{
    if (call->filter)
        TRY(arguments_add(step, arguments, call, call->filter, TYPE_BOOL, &aggregate->filter, err));
    if (!call->arguments.count)
        return OK;
    AggregateKind kind = aggregate->kind;
    const char *text = call->arguments.items[0];
    ExprEnv env = step_expr_env(step, step->inputs.items[0]);
    const Expr *expr;
    if (expr_compile(&env, text, &expr, err) != OK)
        return call_blame(step, call, err);
    Type type = expr_field(expr)->type;
    bool adds = kind == AGGREGATE_SUM || kind == AGGREGATE_AVG, spreads = kind >= AGGREGATE_STDDEV;
    if ((adds || spreads) && !type_is_number(type) && type.kind != TYPE_NULL)
        return call_error(step, call, err, "%s needs numbers, but %s is %s; declare or cast it",
                          call->function, text, TYPE_NAME(type));
    TypeKind wanted = TYPE_NULL;
    if (spreads || (adds && type.kind == TYPE_NULL))
        wanted = TYPE_DOUBLE;
    else if (kind == AGGREGATE_STRING_AGG)
        wanted = TYPE_TEXT;
    /* A row that the filter leaves out must not fail in the argument. */
    if (call->filter && (expr_column_index(expr) < 0 || wanted != TYPE_NULL))
        text = arena_printf(step->arena, "case when %s then %s end", call->filter, text);
    return arguments_add(step, arguments, call, text, wanted, &aggregate->argument, err);
}

static void
choose_sum(Aggregate *aggregate, const AggregateConfig *config)
{
    Type input = aggregate->input, *output = &aggregate->output.type;
    bool averages = aggregate->kind == AGGREGATE_AVG;
    *output = TYPE_OF(input.kind);
    aggregate->state = STATE_EXACT;
    if (input.kind == TYPE_INT) {
        if (averages && !config->truncate_average)
            *output = TYPE_OF(TYPE_DOUBLE);
    } else if (input.kind == TYPE_DECIMAL) {
        int scale = input.scale + (averages ? AVERAGE_EXTRA_DECIMALS : 0);
        *output = (Type){TYPE_DECIMAL, DECIMAL_MAX_DIGITS, MAX(MIN(scale, 18), input.scale)};
    } else if (input.kind == TYPE_DOUBLE && !config->sum_in_order) {
        aggregate->state = STATE_REAL;
    } else {
        aggregate->state = input.kind == TYPE_DOUBLE ? STATE_RUNNING : STATE_KEPT;
        aggregate->feed = FEED_IN_ORDER;
    }
}

static void
choose_state(Aggregate *aggregate, const Field *field, const AggregateConfig *config)
{
    AggregateKind kind = aggregate->kind;
    aggregate->state = STATE_KEPT;
    aggregate->output.type = aggregate->input;
    if (kind == AGGREGATE_COUNT) {
        aggregate->state = STATE_COUNT;
        aggregate->output.type = TYPE_OF(TYPE_INT);
    } else if (kind == AGGREGATE_SUM || kind == AGGREGATE_AVG) {
        choose_sum(aggregate, config);
    } else if (kind == AGGREGATE_STRING_AGG) {
        aggregate->feed = FEED_IN_ORDER;
    } else if (kind == AGGREGATE_STDDEV || kind == AGGREGATE_STDDEV_POP) {
        aggregate->state = STATE_RUNNING;
        aggregate->feed = FEED_IN_ORDER;
    } else if (kind >= AGGREGATE_PERCENTILE) {
        aggregate->state = STATE_PERCENTILE;
        aggregate->feed = FEED_SORTED;
    } else {
        aggregate->output = *field;
    }
    if ((kind == AGGREGATE_MIN || kind == AGGREGATE_MAX) && aggregate->ignore_case) {
        aggregate->descending = kind == AGGREGATE_MAX;
        aggregate->kind = AGGREGATE_FIRST;
        aggregate->feed = FEED_SORTED;
    }
    if (aggregate->distinct)
        aggregate->feed = FEED_SORTED;
}

static Status
bind_constants(Step *step, Aggregate *aggregate, const Call *call, Error *err)
{
    if (aggregate->kind == AGGREGATE_STRING_AGG) {
        Value separator = {.text = STR(",")};
        TRY(call_constant(step, call, 1, TYPE_OF(TYPE_TEXT), &separator, err));
        aggregate->separator = separator.text;
    } else if (aggregate->kind >= AGGREGATE_PERCENTILE) {
        Value fraction = {.real = 0.5};
        TRY(call_constant(step, call, 1, TYPE_OF(TYPE_DOUBLE), &fraction, err));
        if (fraction.null || !(fraction.real >= 0 && fraction.real <= 1))
            return call_error(step, call, err, "a percentile is from 0 to 1, such as 0.95");
        aggregate->fraction = fraction.real;
    }
    return OK;
}

static void
append(Step *step, Aggregates *aggregates, Aggregate aggregate)
{
    Type input = aggregate.input;
    aggregate.is_narrow = type_width(input) <= sizeof(int64_t) ||
                          (aggregate.state == STATE_EXACT && input.size && input.size <= 18);
    aggregate.offset = aggregates->state_bytes;
    aggregates->state_bytes += aggregate_state_bytes(&aggregate);
    *LIST_ADD(step->arena, &aggregates->list) = aggregate;
}

Status
aggregates_add_call(Step *step, Aggregates *aggregates, Arguments *arguments, const Call *call,
                    const AggregateConfig *config, const char *const *other_names, Error *err)
{
    Aggregate aggregate = {.argument = -1, .filter = -1, .distinct = call->distinct};
    TRY(find_function(step, call, other_names, &aggregate.kind, err));
    AggregateKind kind = aggregate.kind;
    if (call->distinct &&
        (!call->arguments.count || (kind > AGGREGATE_AVG && kind != AGGREGATE_STRING_AGG)))
        return call_error(step, call, err,
                          "`distinct` goes before a value in count, sum, avg or string_agg");
    aggregate.keeps_nulls =
        (kind == AGGREGATE_FIRST || kind == AGGREGATE_LAST) && !call->ignore_nulls;
    TRY(bind_argument(step, &aggregate, arguments, call, err));
    TRY(bind_constants(step, &aggregate, call, err));
    Field field = aggregate.argument < 0 ? (Field){0} : arguments->schema.items[aggregate.argument];
    aggregate.input = field.type;
    aggregate.ignore_case = field.ignore_case && field.type.kind == TYPE_TEXT;
    choose_state(&aggregate, &field, config);
    aggregate.output.name = call->name;
    append(step, aggregates, aggregate);
    return OK;
}

void
aggregates_add_field(Step *step, Aggregates *aggregates, int column, const Field *field,
                     AggregateKind kind)
{
    append(step, aggregates,
           (Aggregate){.kind = kind,
                       .state = STATE_KEPT,
                       .argument = column,
                       .filter = -1,
                       .input = field->type,
                       .output = *field,
                       .keeps_nulls = true});
}

void
aggregates_add_column(Step *step, Aggregates *aggregates, int column, AggregateKind kind)
{
    aggregates_add_field(step, aggregates, column, &step->inputs.items[0]->items[column], kind);
}
