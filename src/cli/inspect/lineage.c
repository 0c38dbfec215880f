/* Where a column came from. No step says so itself: it is read off the option tables. A list entry
 * whose `name` or `as` is the column defines it, from the columns that the entry's other options
 * mention. Any other column is passed on if an input has it, and else is made by the whole step. */
#include "cli/inspect/inspect.h"

typedef struct {
    int step;
    const char *column;
} Place;
typedef LIST(Place) Places;

typedef struct {
    Arena *arena;
    const Step *step;
    Places from;
    const char *detail;
} Search;

static void
add_place(Arena *arena, Places *places, Place place)
{
    for (int i = 0; i < places->count; i++)
        if (places->items[i].step == place.step &&
            text_equal(places->items[i].column, place.column))
            return;
    *LIST_ADD(arena, places) = place;
}

/* In the first input that has it, or in all that do if they are joined end to end. */
static bool
add_input_column(Search *search, const char *name)
{
    bool found = false, many = search->step->plan->type->input == INPUT_MANY;
    for (int i = 0; i < search->step->inputs.count && (many || !found); i++) {
        const Schema *schema = search->step->inputs.items[i];
        int at = schema ? schema_find(schema, name) : -1;
        if (at >= 0)
            add_place(search->arena, &search->from,
                      (Place){search->step->plan->inputs.items[i].step, schema->items[at].name});
        found |= at >= 0;
    }
    return found;
}

/* An option's values in a configuration. */
typedef struct {
    const char *items;
    int count;
} Values;

static Values
values_of(const Option *option, const char *config)
{
    Values values = {config + option->offset, 1};
    if (option->list)
        memcpy(&values, config + option->offset, sizeof values);
    return values;
}

static bool
is_named(const Option *table, const char *config, const char *column)
{
    bool named = false;
    for (const Option *option = table; option_exists(option); option++) {
        const void *value = config + option->offset;
        if (option->kind == OPT_GROUP)
            named |= is_named(option->members, value, column);
        else if (option->kind == OPT_TEXT && !option->list &&
                 text_is_among(option->name, "name as"))
            named |= text_equal(*(const char *const *)value, column);
    }
    return named;
}

typedef struct {
    const Option *table;
    const char *config;
} Entry;

/* The last entry that defines the column, of those before `before` if that is in the same list. */
static Entry
find_entry(const Option *table, const char *config, const char *column, const char *before)
{
    Entry found = {0};
    for (const Option *option = table; option_exists(option); option++) {
        if (option->kind == OPT_GROUP && !found.table)
            found = find_entry(option->members, config + option->offset, column, before);
        Values values = values_of(option, config);
        for (int i = 0; option->kind == OPT_STRUCT && option->list && i < values.count; i++) {
            const char *item = values.items + option->size * (size_t)i;
            if (item == before)
                break;
            if (is_named(option->members, item, column))
                found = (Entry){option->members, item};
        }
    }
    return found;
}

static void add_mentions(Search *search, Entry entry, int depth);

static void
add_name(Search *search, const char *name, Entry within, int depth)
{
    enum { LONGEST_CHAIN = 8 };
    const Step *step = search->step;
    Entry earlier = find_entry(step->plan->type->options, step->config, name, within.config);
    bool sees_earlier = text_equal(step->plan->type->name, "compute") && depth < LONGEST_CHAIN;
    if (earlier.table && sees_earlier)
        add_mentions(search, earlier, depth + 1);
    else
        add_input_column(search, name);
}

/* Its words and quoted names, but not its text literals or its functions. */
static void
add_expression(Search *search, const char *text, Entry within, int depth)
{
    for (const char *at = text; *at;) {
        const char *end = at + 1;
        if (*at == '\'' || *at == '"') {
            end = strchrnul(end, *at);
            if (*at == '"')
                add_name(search, arena_text(search->arena, (Str){at + 1, (size_t)(end - at - 1)}),
                         within, depth);
            end += *end != '\0';
        } else if (char_is_word(*at)) {
            while (char_is_word(*end))
                end++;
            if (end[strspn(end, " ")] != '(')
                add_name(search, arena_text(search->arena, (Str){at, (size_t)(end - at)}), within,
                         depth);
        }
        at = end;
    }
}

static void
add_mentions(Search *search, Entry entry, int depth)
{
    for (const Option *option = entry.table; option_exists(option); option++) {
        Values values = values_of(option, entry.config);
        if (option->kind == OPT_GROUP)
            add_mentions(search, (Entry){option->members, values.items}, depth);
        if (option->kind != OPT_COLUMN && option->kind != OPT_EXPR)
            continue;
        for (int i = 0; i < values.count; i++) {
            const char *text = ((const char *const *)values.items)[i];
            search->detail = search->detail ? search->detail : text;
            if (text && option->kind == OPT_COLUMN)
                add_input_column(search, text);
            else if (text)
                add_expression(search, text, entry, depth);
        }
    }
}

/* The input that a step names in an option, as a join does its right side; or -1. */
static int
side_input(const Step *step)
{
    for (const Option *option = step->plan->type->options; option_exists(option); option++)
        if (option->kind == OPT_STREAM && !option->list && option->required)
            return *(const int *)((const char *)step->config + option->offset);
    return -1;
}

/* A column that such a step adds: one that an entry renames, or that clashed and got a number. */
static bool
add_side_column(Search *search, const char *column, Entry entry)
{
    const Step *step = search->step;
    int side = side_input(step);
    if (side <= 0 || schema_find(step->inputs.items[0], column) >= 0)
        return false;
    const char *mark = strrchr(column, '_'), *name = NULL;
    if (entry.table && entry.table->kind == OPT_TEXT)
        name = *(const char *const *)(entry.config + entry.table->offset);
    else if (mark && char_is_digit(mark[1]))
        name = arena_text(search->arena, (Str){column, (size_t)(mark - column)});
    const Schema *other = step->inputs.items[side];
    bool is_own = !entry.table && name && schema_find(other, column) >= 0 &&
                  schema_find(step->inputs.items[0], name) < 0;
    int at = name && !is_own ? schema_find(other, name) : -1;
    if (at >= 0)
        add_place(search->arena, &search->from,
                  (Place){step->plan->inputs.items[side].step, other->items[at].name});
    return at >= 0;
}

static const char *
trace(Search *search, const char *column)
{
    const Step *step = search->step;
    Entry whole = {step->plan->type->options, step->config};
    Entry entry = find_entry(whole.table, whole.config, column, NULL);
    if (!step->inputs.count || (step->inputs.count == 1 && !step->inputs.items[0])) {
        const Node *head = step->plan->node->child.count ? step->plan->node->child.items[0] : NULL;
        search->detail = head && whole.table->kind != OPT_CONNECTION ? head->text : NULL;
        return "read";
    }
    if (add_side_column(search, column, entry))
        return "passed";
    if (entry.table)
        add_mentions(search, entry, 0);
    if (search->detail)
        return "made";
    if (add_input_column(search, column))
        return "passed";
    add_mentions(search, whole, 0);
    const Schema *input = step->inputs.items[0];
    for (int i = 0; input && !search->from.count && i < input->count; i++)
        if (input->items[i].type.kind == TYPE_JSON && text_equal(step->plan->type->name, "flatten"))
            add_input_column(search, input->items[i].name);
    return "made";
}

static void
write_trail(Inquiry *inquiry, const Run *run, Place start)
{
    Buf *out = &inquiry->out;
    Places trail = {0};
    add_place(inquiry->arena, &trail, start);
    buf_add_text(out, "{\"trail\":[");
    for (int i = 0; i < trail.count; i++) {
        Place place = trail.items[i];
        Search search = {inquiry->arena, run_step(run, place.step)};
        message_open(out, NULL, '{');
        message_text(out, "step", search.step->name);
        message_text(out, "column", place.column);
        message_text(out, "how", trace(&search, place.column));
        if (search.detail)
            message_text(out, "detail", search.detail);
        message_open(out, "from", '[');
        for (int j = 0; j < search.from.count; j++) {
            message_open(out, NULL, '{');
            message_text(out, "step", run_step(run, search.from.items[j].step)->name);
            message_text(out, "column", search.from.items[j].column);
            message_close(out, '}');
            add_place(inquiry->arena, &trail, search.from.items[j]);
        }
        buf_add_text(out, "]}");
    }
    buf_add_text(out, "]}");
}

static void
ignore_problem(void *context, const char *step, Status status, const char *message)
{
}

Status
inspect_lineage(Inquiry *inquiry, Error *err)
{
    Settings *settings = &inquiry->cli->settings;
    FrontInput input;
    Node *document = NULL;
    Plan *plan = NULL;
    const char *name = NULL;
    Place start = {0};
    settings->mode = MODE_PREVIEW;
    TRY(message_need(inquiry->request, "step", &name, err));
    TRY(message_need(inquiry->request, "column", &start.column, err));
    TRY(inquiry_source(inquiry, &input, err));
    TRY(front_load(&input, NULL, &document, err));
    TRY(plan_build_draft(inquiry->arena, document, settings->step_types, settings->scope, &plan,
                         err));
    Status st = plan_find_step(plan, name, &start.step, err);
    if (st != OK && strchr(name, '.')) /* step.port */
        st = plan_find_step(
            plan, arena_text(inquiry->arena, (Str){name, (size_t)(strrchr(name, '.') - name)}),
            &start.step, err);
    TRY(st);
    Run *run = run_new(plan, settings, NULL);
    run_check(run, ignore_problem, NULL);
    if (run_step_is_bound(run, start.step))
        write_trail(inquiry, run, start);
    else
        st = error_set(err, ERR_USAGE, "'%s', or a step above it, has a fault", name);
    run_free(run);
    return st;
}
