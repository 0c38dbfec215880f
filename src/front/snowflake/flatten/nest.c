/* Collects what a query asks of a nest, and plans that. */
#include "front/snowflake/flatten/nest.h"

#include "data/number.h"

SfNest *
sf_nest_new(SfBinder *b)
{
    SfNest *nest = NEW(b->arena, SfNest);
    nest->problems = sf_fresh_name(b);
    return nest;
}

NestOrigin *
sf_nest_add_root(SfBinder *b, SfNest *nest, SfTerm value)
{
    NestOrigin *origin = NEW(b->arena, NestOrigin);
    *origin = (NestOrigin){nest, .root = nest->roots.count};
    *LIST_ADD(b->arena, &nest->roots) = value;
    return origin;
}

bool
nest_origins_equal(const NestOrigin *a, const NestOrigin *b)
{
    bool same = a->level == b->level && a->root == b->root && a->part == b->part &&
                a->path.count == b->path.count;
    for (int i = 0; same && i < a->path.count; i++) {
        const VariantStep *left = &a->path.items[i], *right = &b->path.items[i];
        same = !left->key.ptr == !right->key.ptr && str_equal(left->key, right->key) &&
               left->index == right->index && left->any_case == right->any_case;
    }
    return same;
}

static bool
same_target(SfTarget a, SfTarget b)
{
    return a.type.kind == b.type.kind && a.type.size == b.type.size &&
           a.type.scale == b.type.scale && !a.type.element == !b.type.element &&
           (!a.type.element ||
            same_target((SfTarget){*a.type.element}, (SfTarget){*b.type.element})) &&
           a.try == b.try && a.doubts_epochs == b.doubts_epochs && a.format == b.format;
}

/* Problems are lines of an output's number, a space and a message. A negative number takes any. */
static Str
find_problem(Str problems, int64_t number)
{
    for (Str line, digits; str_split(&problems, '\n', &line);) {
        int64_t found;
        if (str_split(&line, ' ', &digits) && int_parse(digits, &found) &&
            (number < 0 || found == number))
            return line;
    }
    return (Str){0};
}

static Status
raise_problem(DuckRow *row, Error *err)
{
    Str message = find_problem(row->args[0].text, row->args[1].integer);
    row->result.boolean = true;
    return message.len ? error_set(err, ERR_ROW, "%.*s", STR_ARG(message)) : OK;
}

static Status
first_problem(DuckRow *row, Error *err)
{
    row->result.text = find_problem(row->args[0].text, -1);
    return OK;
}

static SfTerm
problems_of(const SfNest *nest)
{
    return (SfTerm){nest->problems, sf_type(SF_TEXT), .varies = true};
}

SfTerm
sf_nest_first_problem(SfBinder *b, const SfNest *nest)
{
    SfTerm problems = problems_of(nest);
    return sf_kernel(b, "first problem", (DuckScalar){first_problem}, &problems, 1,
                     sf_type(SF_TEXT));
}

SfTerm
sf_nest_output(SfBinder *b, NestOrigin from, SfTarget to)
{
    SfNest *nest = from.nest;
    int number = 0;
    while (number < nest->outputs.count &&
           !(nest_origins_equal(&nest->outputs.items[number].from, &from) &&
             same_target(nest->outputs.items[number].to, to)))
        number++;
    if (number == nest->outputs.count)
        *LIST_ADD(b->arena, &nest->outputs) = (NestOutput){from, to, sf_fresh_name(b), number};
    SfTerm term = {nest->outputs.items[number].name, to.type, .varies = true};
    if (to.type.kind == SF_VARIANT) {
        term.origin = memcpy(NEW(b->arena, NestOrigin), &from, sizeof from);
    } else if (to.type.kind != SF_TEXT && from.part <= NEST_THIS) {
        SfTerm args[] = {problems_of(nest), {sf_sql(b, "%d", number), sf_number(9, 0)}};
        SfTerm check = sf_kernel(b, "raise problem", (DuckScalar){raise_problem}, args, 2,
                                 sf_type(SF_BOOLEAN));
        term.sql = sf_sql(b, "(CASE WHEN %s IS NULL THEN %s WHEN %s THEN %s END)", nest->problems,
                          term.sql, check.sql, term.sql);
    }
    return term;
}

static SfTerm
output_at(SfBinder *b, SfTerm value, NestOrigin from, SfTarget to)
{
    SfTerm output = sf_nest_output(b, from, to), term = sf_derive(value, to.type, output.sql);
    term.origin = output.origin;
    return term;
}

SfTerm
sf_nest_path(SfBinder *b, SfTerm value, const VariantPath *path)
{
    const NestOrigin *origin = value.origin;
    NestOrigin from = *origin;
    from.path = (VariantPath){0};
    for (int i = 0; i < origin->path.count + path->count; i++)
        *LIST_ADD(b->arena, &from.path) =
            i < origin->path.count ? origin->path.items[i] : path->items[i - origin->path.count];
    return output_at(b, value, from, (SfTarget){sf_type(SF_VARIANT)});
}

SfTerm
sf_nest_cast(SfBinder *b, SfTerm value, SfTarget to)
{
    return output_at(b, value, *(const NestOrigin *)value.origin, to);
}

static void
plan_outputs(SfBinder *b, const SfNest *nest, const char *users, NestPlan *plan)
{
    for (int level = 0; level <= plan->level_count; level++) {
        for (int i = 0; i < nest->outputs.count; i++) {
            const NestOutput *output = &nest->outputs.items[i];
            if (output->from.level != level || !sf_mentions(users, output->name))
                continue;
            plan->types[plan->outputs.count] = sf_type_physical(output->to.type, output->to.wide);
            *LIST_ADD(b->arena, &plan->outputs) = *output;
            plan->uses_root[output->from.root] |= level == 0;
        }
        plan->level_starts[level + 1] = plan->outputs.count;
    }
    plan->types[plan->outputs.count] = TYPE_OF(TYPE_TEXT);
}

static const char *
emit(SfBinder *b, const SfRelation *relation, const char *users)
{
    SfNest *nest = relation->state;
    Buf counted = {0};
    for (int i = 0; i < nest->levels.count; i++) {
        if (!sf_mentions(users, nest->sequences.items[i]))
            continue;
        SfTerm first = sf_nest_output(b, (NestOrigin){nest, i + 1, .part = NEST_FIRST},
                                      (SfTarget){sf_number(9, 0)});
        buf_printf(&counted, ", CAST(sum(%s) OVER (ROWS UNBOUNDED PRECEDING) AS BIGINT) AS %s",
                   first.sql, nest->sequences.items[i]);
    }
    const char *sequences = buf_finish(&counted, b->arena);
    users = sf_sql(b, "%s%s", users, sequences);

    NestPlan *plan = NEW(b->arena, NestPlan);
    *plan = (NestPlan){nest->levels.items,
                       nest->levels.count,
                       nest->roots.count,
                       .level_starts = NEW_ARRAY(b->arena, int, nest->levels.count + 2),
                       .types = NEW_ARRAY(b->arena, Type, nest->outputs.count + 1),
                       .uses_root = NEW_ARRAY(b->arena, bool, nest->roots.count)};
    if (plan->level_count)
        plan->uses_root[plan->levels[0].input.root] = true;
    plan_outputs(b, nest, users, plan);
    const char *sql = nest->sql = b->status == OK ? nest->emit(b, nest, plan, users) : "";
    return *sequences ? sf_sql(b, "(SELECT *%s FROM %s)", sequences, sql) : sql;
}

void
sf_nest_attach(SfNest *nest, SfRelation *relation)
{
    relation->emit = emit;
    relation->state = nest;
}

SfNest *
sf_nest_of(const SfRelation *relation)
{
    return relation && relation->emit == emit ? relation->state : NULL;
}
