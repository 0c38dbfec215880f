/* From the options of a star step to its tables, their columns and the order of its dimensions. */
#include "steps/star/model.h"

typedef struct {
    StarModel *model;
    Step *step;
    const StarConfig *config;
    Arena *arena;
    uint8_t *states; /* RoleState, by role */
    bool *is_taken;  /* by working column: a dimension stores it */
} Binder;

typedef enum { ROLE_UNBOUND, ROLE_BINDING, ROLE_BOUND } RoleState;

/* A table as one role, or the fact, describes it. */
typedef struct {
    StarTable table;
    LIST(Source) sources;
    LIST(const StarColumnConfig *) configs;
} Draft;

#define blame(binder, value, err, ...)                                                             \
    step_blame((binder)->step, value, error_set(err, ERR_USAGE, __VA_ARGS__), err)

static Status bind_role(Binder *binder, int index, Error *err);

/* ---- Columns ---- */

/* "teacher_key" for "dim_teacher" or "shop.teacher_dim". */
static const char *
key_name_for(Arena *arena, const char *table)
{
    const char *dot = strrchr(table, '.');
    Str name = str_of(dot ? dot + 1 : table);
    if (str_starts_with(name, STR("dim_")))
        name = str_slice(name, 4, name.len);
    else if (str_ends_with(name, STR("_dim")))
        name.len -= 4;
    return arena_printf(arena, "%.*s_key", STR_ARG(name));
}

static Status
start_draft(const Binder *binder, Draft *draft, const char *name, Error *err)
{
    TRY(step_blame(binder->step, name, db_name_parse(binder->arena, name, &draft->table.name, err),
                   err));
    draft->table.shown = db_name_shown(binder->arena, draft->table.name);
    draft->table.id = -1;
    return OK;
}

/* Adds a column, or gives its use to one that `columns` has placed and typed. */
static Status
declare(const Binder *binder, Draft *draft, const StarColumnConfig *config, ColumnUse use,
        Error *err)
{
    StarTable *table = &draft->table;
    int at = star_table_find(table, config->name);
    if (at < 0) {
        at = star_table_add(binder->arena, table, (StarColumn){.name = config->name, .use = use});
        *LIST_ADD(binder->arena, &draft->configs) = config;
    } else if (use == USE_TRACKED || table->columns.items[at].use != USE_TRACKED) {
        return blame(binder, config->name, err, "column '%s' of %s is given twice, or two uses",
                     config->name, table->shown);
    } else if (config->from || config->type.kind != TYPE_NULL) {
        draft->configs.items[at] = config;
    }
    table->columns.items[at].use = use;
    if (use == USE_KEY)
        *LIST_ADD(binder->arena, &table->key) = at;
    if (use == USE_ID)
        table->id = at;
    return OK;
}

static Status
declare_list(const Binder *binder, Draft *draft, const StarColumnConfigs *list, ColumnUse use,
             Error *err)
{
    for (int i = 0; i < list->count; i++)
        TRY(declare(binder, draft, &list->items[i], use, err));
    return OK;
}

static Status
declare_name(const Binder *binder, Draft *draft, const char *name, ColumnUse use, Error *err)
{
    if (!name)
        return OK;
    StarColumnConfig *config = NEW(binder->arena, StarColumnConfig);
    config->name = name;
    return declare(binder, draft, config, use, err);
}

static bool
lists(const StarColumnConfigs *list, const char *name)
{
    for (int i = 0; i < list->count; i++)
        if (text_equal_nocase(list->items[i].name, name))
            return true;
    return false;
}

/* The id and the key come first in the table, unless `columns` places them. */
static Status
declare_parts(const Binder *binder, Draft *draft, const StarTableConfig *parts, const char *id,
              Error *err)
{
    bool id_is_placed = id && lists(&parts->columns, id);
    if (!id_is_placed)
        TRY(declare_name(binder, draft, id, USE_ID, err));
    for (int i = 0; i < parts->key.count; i++)
        if (!lists(&parts->columns, parts->key.items[i].name))
            TRY(declare(binder, draft, &parts->key.items[i], USE_TRACKED, err));
    TRY(declare_list(binder, draft, &parts->columns, USE_TRACKED, err));
    TRY(declare_list(binder, draft, &parts->key, USE_KEY, err));
    TRY(declare_list(binder, draft, &parts->untracked, USE_UNTRACKED, err));
    return id_is_placed ? declare_name(binder, draft, id, USE_ID, err) : OK;
}

static const char *
source_name(const StarColumnConfig *config)
{
    return config->from ? config->from : config->name;
}

/* A dimension's key hides an input column of the same name. */
static Status
find_input(const Binder *binder, const char *name, int *index, Error *err)
{
    const StarModel *model = binder->model;
    for (int i = 0; i < model->roles.count; i++) {
        if (text_equal_nocase(model->roles.items[i].key_name, name)) {
            *index = model->input_count + i;
            return OK;
        }
    }
    Schema visible = {model->schema.items, model->input_count + model->roles.count};
    return step_column_of(binder->step, &visible, name, index, err);
}

/* Finds where a column comes from, and with that its type. `date` is the input for valid_from. */
static Status
resolve_column(Binder *binder, Draft *draft, int at, int date, Error *err)
{
    const StarModel *model = binder->model;
    const StarColumnConfig *config = draft->configs.items[at];
    StarColumn *column = &draft->table.columns.items[at];
    Source source = {.input = -1, .role = -1};
    Type type = TYPE_OF(column->use == USE_CURRENT ? TYPE_BOOL : TYPE_INT);
    if (column->use == USE_VALID_FROM || column->use == USE_VALID_TO) {
        type = model->schema.items[date].type;
        if (type.kind == TYPE_TEXT || type.kind == TYPE_NULL)
            type = TYPE_OF(TYPE_TIMESTAMP);
        source.input = column->use == USE_VALID_FROM ? date : -1;
    } else if (column->use < USE_VALID_FROM) {
        TRY(find_input(binder, source_name(config), &source.input, err));
        type = model->schema.items[source.input].type;
        int role = source.input - model->input_count;
        if (role >= 0) {
            TRY(bind_role(binder, role, err));
            column->parent = model->roles.items[role].dimension;
        }
        if (column->parent) {
            source.role = role;
            type = column->parent->table.columns.items[column->parent->table.id].declared;
            *LIST_ADD(binder->arena, &draft->table.references) = at;
        }
    }
    if (config->type.kind != TYPE_NULL)
        type = config->type;
    column->declared = type.kind == TYPE_NULL ? TYPE_OF(TYPE_TEXT) : type;
    if ((column->parent || column->use == USE_ID) && type.kind != TYPE_INT &&
        type.kind != TYPE_DECIMAL)
        return blame(binder, config->name, err, "%s.%s holds surrogate keys, so it cannot be %s",
                     draft->table.shown, column->name, TYPE_NAME(type));
    *LIST_ADD(binder->arena, &draft->sources) = source;
    return OK;
}

static Status
resolve_columns(Binder *binder, Draft *draft, int date, Error *err)
{
    for (int i = 0; i < draft->table.columns.count; i++)
        TRY(resolve_column(binder, draft, i, date, err));
    return OK;
}

/* ---- Dimensions ---- */

static bool
same_name(DbName a, DbName b)
{
    return text_equal_nocase(a.name, b.name) && text_equal_nocase(a.schema, b.schema);
}

static Status
add_table(const Binder *binder, StarTable *table, const char *written, Error *err)
{
    StarModel *model = binder->model;
    for (int i = 0; i < model->tables.count; i++)
        if (same_name(model->tables.items[i]->name, table->name))
            return blame(binder, written, err, "%s is used as two kinds of table", table->shown);
    *LIST_ADD(binder->arena, &model->tables) = table;
    return OK;
}

static Status
new_dimension(const Binder *binder, Role *role, const Draft *draft, Error *err)
{
    Dimension *dimension = role->dimension = NEW(binder->arena, Dimension);
    StarTable *table = &dimension->table;
    *table = draft->table;
    role->sources = draft->sources.items;
    dimension->valid_from = star_table_find_use(table, USE_VALID_FROM);
    dimension->valid_to = star_table_find_use(table, USE_VALID_TO);
    dimension->current = star_table_find_use(table, USE_CURRENT);
    dimension->feed_date = STAMP_MIN;
    dimension->reuse = role->config->reuse;
    dimension->retire = role->config->retire;
    for (int i = 0; i < table->columns.count; i++) {
        const StarColumn *column = &table->columns.items[i];
        if (column->use == USE_OVERWRITE)
            *LIST_ADD(binder->arena, &dimension->overwrite) = i;
        if (column->parent && column->use <= USE_TRACKED)
            *LIST_ADD(binder->arena, &dimension->tracked_references) = i;
    }
    dimension->has_history = star_table_find_use(table, USE_TRACKED) >= 0 ||
                             dimension->tracked_references.count || !dimension->reuse;
    *LIST_ADD(binder->arena, &binder->model->dimensions) = dimension;
    return add_table(binder, table, role->config->name, err);
}

/* A further role of a dimension: the first one laid the table out. */
static Status
share_dimension(const Binder *binder, Role *role, Dimension *dimension, const Draft *draft,
                Error *err)
{
    const StarTable *table = &dimension->table;
    role->dimension = dimension;
    role->sources = NEW_ARRAY(binder->arena, Source, table->columns.count);
    bool agrees = draft->table.columns.count == table->columns.count &&
                  role->config->reuse == dimension->reuse;
    for (int i = 0; agrees && i < table->columns.count; i++) {
        const StarColumn *column = &table->columns.items[i];
        int at = star_table_find(&draft->table, column->name);
        agrees = at >= 0 && draft->table.columns.items[at].use == column->use &&
                 draft->table.columns.items[at].parent == column->parent;
        if (agrees)
            role->sources[i] = draft->sources.items[at];
    }
    dimension->retire |= role->config->retire;
    if (!agrees)
        return blame(binder, role->config->name, err,
                     "the roles of %s must name the same columns in the same ways, as in "
                     "`key: {%s: INPUT_COLUMN}`",
                     table->shown, table->columns.items[table->key.items[0]].name);
    return OK;
}

/* The input that dates a role's values, or -1. */
static Status
find_date(const Binder *binder, const DimensionConfig *config, int *date, Error *err)
{
    const char *as_of = config->as_of ? config->as_of : binder->config->as_of;
    if (as_of)
        return step_column(binder->step, as_of, date, err);
    bool is_dated =
        binder->config->feed_date || config->valid_from || config->valid_to || config->retire;
    binder->model->uses_feed_date |= is_dated;
    *date = is_dated ? binder->model->schema.count - 1 : -1;
    return OK;
}

static Status
draft_dimension(Binder *binder, const DimensionConfig *config, Draft *draft, Error *err)
{
    if (!config->parts.key.count)
        return blame(binder, config->name, err,
                     "dimension %s needs a `key`: the columns that tell its members apart",
                     config->name);
    int date = -1;
    TRY(find_date(binder, config, &date, err));
    const char *id = config->parts.id;
    TRY(declare_parts(binder, draft, &config->parts,
                      id ? id : key_name_for(binder->arena, draft->table.name.name), err));
    TRY(declare_list(binder, draft, &config->overwrite, USE_OVERWRITE, err));
    const char *valid_from = config->valid_from ? config->valid_from : "valid_from";
    TRY(declare_name(binder, draft, date < 0 ? NULL : valid_from, USE_VALID_FROM, err));
    const char *valid_to = !config->valid_to && config->retire ? "valid_to" : config->valid_to;
    TRY(declare_name(binder, draft, valid_to, USE_VALID_TO, err));
    TRY(declare_name(binder, draft, config->current, USE_CURRENT, err));
    TRY(resolve_columns(binder, draft, date, err));
    for (int i = 0; i < draft->sources.count; i++)
        if (draft->table.columns.items[i].use < USE_VALID_FROM)
            binder->is_taken[draft->sources.items[i].input] = true;
    return OK;
}

static Status
bind_calendar(const Binder *binder, Role *role, const Draft *draft, Error *err)
{
    const DimensionConfig *config = role->config;
    StarModel *model = binder->model;
    if (config->parts.key.count || config->parts.columns.count || config->parts.untracked.count ||
        config->overwrite.count || config->as_of || config->valid_from || config->valid_to ||
        config->current || config->retire)
        return blame(binder, config->name, err,
                     "the columns of a calendar are generated: it takes only table, id and as");
    TRY(step_column(binder->step, config->calendar, &role->calendar_input, err));
    const Field *field = &model->schema.items[role->calendar_input];
    if (field->type.kind == TYPE_TEXT || field->type.kind == TYPE_NULL)
        TRY(cast_new(binder->arena, field->type, TYPE_OF(TYPE_TIMESTAMP), &field->format,
                     &role->calendar_cast, err));
    else if (field->type.kind != TYPE_DATE && field->type.kind < TYPE_TIMESTAMP)
        return blame(binder, config->calendar, err, "a calendar needs dates, but '%s' is %s",
                     field->name, TYPE_NAME(field->type));
    for (int i = 0; i < model->calendars.count; i++)
        if (same_name(model->calendars.items[i]->table.name, draft->table.name))
            role->calendar = model->calendars.items[i];
    if (role->calendar)
        return OK;
    role->calendar = NEW(binder->arena, CalendarTable);
    role->calendar->table = draft->table;
    const char *id = config->parts.id;
    calendar_table_init(role->calendar, binder->arena,
                        id ? id : key_name_for(binder->arena, draft->table.name.name));
    *LIST_ADD(binder->arena, &model->calendars) = role->calendar;
    return add_table(binder, &role->calendar->table, config->name, err);
}

/* Binds the roles that it refers to first, which gives the order in which rows are resolved. */
static Status
bind_role(Binder *binder, int index, Error *err)
{
    StarModel *model = binder->model;
    Role *role = &model->roles.items[index];
    const DimensionConfig *config = role->config;
    if (binder->states[index] == ROLE_BOUND)
        return OK;
    if (binder->states[index] == ROLE_BINDING)
        return blame(binder, config->name, err,
                     "dimension %s depends on its own key, %s; if an input column is meant, "
                     "rename the key with `as` and `id`",
                     config->name, role->key_name);
    binder->states[index] = ROLE_BINDING;
    Draft draft = {0};
    TRY(start_draft(binder, &draft, config->table ? config->table : config->name, err));
    TRY(config->calendar ? bind_calendar(binder, role, &draft, err)
                         : draft_dimension(binder, config, &draft, err));
    binder->states[index] = ROLE_BOUND;
    if (config->calendar)
        return OK;
    *LIST_ADD(binder->arena, &model->order) = index;
    for (int i = 0; i < model->dimensions.count; i++)
        if (same_name(model->dimensions.items[i]->table.name, draft.table.name))
            return share_dimension(binder, role, model->dimensions.items[i], &draft, err);
    return new_dimension(binder, role, &draft, err);
}

/* ---- The fact ---- */

static bool
draft_takes(const Draft *draft, const char *source)
{
    for (int i = 0; i < draft->configs.count; i++)
        if (draft->table.columns.items[i].use != USE_ID &&
            text_equal_nocase(source_name(draft->configs.items[i]), source))
            return true;
    return false;
}

static Status
declare_other_inputs(const Binder *binder, Draft *draft, Error *err)
{
    const StarModel *model = binder->model;
    for (int i = 0; i < model->input_count; i++) {
        const char *name = model->schema.items[i].name;
        int found = 0;
        TRY(find_input(binder, name, &found, err));
        if (found != i)
            return error_set(err, ERR_USAGE,
                             "the input has a column '%s', as a dimension's key is called; rename "
                             "the key with `as`, or list the fact's `columns`",
                             name);
        if (!binder->is_taken[i] && !draft_takes(draft, name))
            TRY(declare_name(binder, draft, name, USE_TRACKED, err));
    }
    return OK;
}

/* With no key of its own a fact is known by its `id`, or else by all that is tracked. */
static void
default_fact_key(const Binder *binder, Facts *facts)
{
    StarTable *table = &facts->table;
    int id = star_table_find(table, "id");
    facts->is_counted = id < 0 || table->columns.items[id].use != USE_TRACKED;
    for (int i = 0; i < table->columns.count; i++) {
        if (facts->is_counted ? table->columns.items[i].use == USE_TRACKED : i == id) {
            table->columns.items[i].use = USE_KEY;
            *LIST_ADD(binder->arena, &table->key) = i;
        }
    }
}

static bool
is_as_of(const StarConfig *config, const char *input)
{
    for (int i = 0; i < config->dimensions.count; i++)
        if (text_equal_nocase(config->dimensions.items[i].as_of, input))
            return true;
    return text_equal_nocase(config->as_of, input);
}

/* A tracked date is the fact's own, which a later row may correct to an earlier day. */
static int
find_sync_column(const Binder *binder, const Facts *facts)
{
    for (int i = 0; i < facts->table.columns.count; i++)
        if (facts->table.columns.items[i].use == USE_UNTRACKED &&
            is_as_of(binder->config, binder->model->schema.items[facts->sources[i].input].name))
            return i;
    return -1;
}

static Status
bind_facts(Binder *binder, Error *err)
{
    const StarConfig *config = binder->config;
    StarModel *model = binder->model;
    Draft draft = {0};
    TRY(start_draft(binder, &draft, config->table, err));
    TRY(declare_parts(binder, &draft, &config->parts, config->parts.id, err));
    for (int i = 0; i < model->roles.count; i++) {
        const Role *role = &model->roles.items[i];
        if (role->config->in_fact && !draft_takes(&draft, role->key_name))
            TRY(declare_name(binder, &draft, role->key_name, USE_TRACKED, err));
    }
    if (!config->parts.columns.count)
        TRY(declare_other_inputs(binder, &draft, err));
    TRY(resolve_columns(binder, &draft, -1, err));
    Facts *facts = model->facts = NEW(binder->arena, Facts);
    facts->table = draft.table;
    facts->sources = draft.sources.items;
    facts->sync_column = find_sync_column(binder, facts);
    if (!facts->table.key.count)
        default_fact_key(binder, facts);
    if (!facts->table.key.count)
        return blame(binder, config->table, err, "%s has no column by which to know its facts",
                     facts->table.shown);
    return add_table(binder, &facts->table, config->table, err);
}

/* ---- The whole ---- */

static Status
bind_feed_date(const Binder *binder, Error *err)
{
    StarModel *model = binder->model;
    const char *text = binder->config->feed_date;
    Type type = TYPE_OF(TYPE_TIMESTAMP);
    schema_add(binder->arena, &model->schema, "feed_date", type);
    model->feed_date.moment = run_started_at(binder->step->run);
    if (!text)
        return OK;
    const Cast *cast = NULL;
    TRY(cast_new(binder->arena, TYPE_OF(TYPE_TEXT), type, NULL, &cast, err));
    if (cast_value(cast, binder->arena, (Value){.text = str_of(text)}, &model->feed_date, err))
        return step_blame(binder->step, text, error_context(err, ERR_USAGE, "feed_date"), err);
    return OK;
}

static Status
add_roles(const Binder *binder, Error *err)
{
    StarModel *model = binder->model;
    Schema *output = step_pass_through(binder->step);
    for (int i = 0; i < binder->config->dimensions.count; i++) {
        const DimensionConfig *config = &binder->config->dimensions.items[i];
        const char *name = config->as ? config->as : key_name_for(binder->arena, config->name);
        for (int j = 0; j < i; j++)
            if (text_equal_nocase(model->roles.items[j].key_name, name))
                return blame(binder, config->name, err,
                             "two dimensions call their key '%s'; rename one with `as`", name);
        Type type = {.kind = TYPE_INT, .size = config->calendar ? 32 : 0};
        schema_add(binder->arena, &model->schema, name, type);
        int at = schema_find(output, name);
        if (at < 0)
            schema_add(binder->arena, output, name, type);
        else
            output->items[at] = (Field){.name = name, .type = type};
        *LIST_ADD(binder->arena, &model->roles) =
            (Role){.config = config, .key_name = name, .output = at < 0 ? output->count - 1 : at};
    }
    return OK;
}

Status
star_model_bind(StarModel *model, Step *step, Error *err)
{
    Arena *arena = step->arena;
    const StarConfig *config = step->config;
    Binder binder = {.model = model, .step = step, .config = config, .arena = arena};
    const StarTableConfig *parts = &config->parts;
    if (!config->table && (!config->dimensions.count || parts->key.count || parts->columns.count ||
                           parts->untracked.count || parts->id))
        return error_set(err, ERR_USAGE, "name the fact table, as in `star: fact_sales`");
    model->schema = schema_copy(arena, step->inputs.items[0]);
    model->input_count = model->schema.count;
    TRY(add_roles(&binder, err));
    TRY(bind_feed_date(&binder, err));
    binder.states = NEW_ARRAY(arena, uint8_t, model->roles.count);
    binder.is_taken = NEW_ARRAY(arena, bool, model->schema.count);
    for (int i = 0; i < model->roles.count; i++)
        TRY(bind_role(&binder, i, err));
    model->fact_output = -1;
    if (!config->table)
        return OK;
    TRY(bind_facts(&binder, err));
    if (parts->id) {
        Schema *output = step_output(step);
        model->fact_output = output->count;
        schema_add(arena, output, schema_free_name(arena, output, parts->id), TYPE_OF(TYPE_INT));
    }
    return OK;
}

Status
star_model_bind_sources(StarModel *model, Error *err)
{
    for (int i = 0; i < model->order.count; i++) {
        const Role *role = &model->roles.items[model->order.items[i]];
        TRY(star_table_bind_sources(&role->dimension->table, &model->schema, role->sources, err));
    }
    Facts *facts = model->facts;
    return facts ? star_table_bind_sources(&facts->table, &model->schema, facts->sources, err) : OK;
}
