/* Each worker grows a shape of its own, and they are merged at the end. */
#include "steps/load/survey.h"

#include "io/csv_header.h"
#include "steps/load/tokens.h"

typedef struct {
    _Alignas(64) ShapeMaker maker;
    Shape *root;
    Buf file; /* Scalars, for each field of the untyped file that is being read */
} Surveyor;

static const char *observe_items(ShapeMaker *maker, Shape *shape, Tokens tokens);

JSON_INLINE void
observe(ShapeMaker *maker, Shape *shape, Tokens *tokens)
{
    char first = tokens_peek(tokens);
    shape_count(maker, shape, json_kind((Str){&first, 1}));
    if (first == '"')
        scalars_add_string(&shape->scalars, tokens_string(tokens));
    else if (first == '{' || first == '[')
        tokens->at = observe_items(maker, shape, *tokens);
    else if (first == 'n')
        tokens_word(tokens);
    else
        scalars_add_token(&shape->scalars, tokens_word(tokens));
}

/* Gives the end of the container. The tokens are a copy, so that they stay in registers. */
static const char *
observe_items(ShapeMaker *maker, Shape *shape, Tokens tokens)
{
    Shape *elements = *tokens.at == '[' ? shape_add_elements(maker, shape) : NULL;
    shape->objects += !elements;
    for (int next = 0; tokens_next_item(&tokens);) {
        Str key = {0};
        Shape *item = elements ? elements : tokens_member(&tokens, shape, &next, &key);
        observe(maker, item ? item : shape_add_member(maker, shape, key), &tokens);
    }
    return tokens.at;
}

static Shape *
field_shape(Surveyor *surveyor, const Field *field, const SourceField *own)
{
    Shape *shape = shape_pin_member(&surveyor->maker, surveyor->root, str_of(own->key));
    shape_count(&surveyor->maker, shape, field->type.kind == TYPE_JSON ? JSON_NULL : JSON_STRING);
    return shape;
}

/* A name that is new goes to the column that has it in another case, unless this file has both. */
static void
find_keys(Arena *scratch, const Shape *root, const Schema *schema, SourceField *fields)
{
    CsvNames known = {0};
    bool *taken = NEW_ARRAY(scratch, bool, root->members.count);
    Str *keys = RAW_ARRAY(scratch, Str, root->members.count);
    for (int i = 0; i < root->members.count; i++)
        keys[i] = root->members.items[i]->key;
    for (int i = 0, next = 0; i < schema->count; i++) {
        const Shape *same = shape_find(root, str_of(schema->items[i].name), &next);
        fields[i].key = same ? same->key.ptr : NULL;
    }
    for (int i = 0; i < schema->count; i++) {
        if (fields[i].key)
            continue;
        if (!known.slots)
            known = csv_names_new(scratch, keys, root->members.count);
        int at = csv_names_find(&known, schema->items[i].name);
        if (at < 0 || taken[at] || !str_equal(keys[at], str_of(known.list.items[at])))
            continue;
        int holder = schema_find(schema, keys[at].ptr);
        taken[at] = holder < 0 || holder == i;
        fields[i].key = taken[at] ? keys[at].ptr : NULL;
    }
}

/* A file with no rows still has its columns. */
static Status
survey_bind(Step *step, Error *err)
{
    const SourcePass *pass = step->config;
    Surveyor *surveyor = pass->context;
    const Schema *schema = step->inputs.items[0];
    surveyor->maker.now.source = pass->number;
    surveyor->maker.now.block = 0;
    if (pass->first->is_json)
        return OK;
    Arena *arena = pass->owner->arena;
    SourceField *fields = pass->first->fields = NEW_ARRAY(arena, SourceField, schema->count);
    find_keys(step->arena, surveyor->root, schema, fields);
    size_t size_bytes = sizeof(Scalars) * (size_t)schema->count;
    for (int i = 0; i < pass->owner->settings->threads; i++)
        memset(buf_reserve(&surveyor[i].file, size_bytes), 0, size_bytes);
    for (int i = 0; i < schema->count; i++) {
        const Field *field = &schema->items[i];
        if (!fields[i].key)
            fields[i].key = arena_text(arena, str_of(field->name));
        Scalars *scalars = &field_shape(surveyor, field, &fields[i])->scalars;
        if (!pass->first->is_untyped && !pass->first->is_workbook && field->type.kind != TYPE_JSON)
            scalars_add_typed(scalars, &(Column){field->type}, 0);
    }
    return OK;
}

static Status
survey_push(Task *task, Batch *batch, Error *err)
{
    const SourcePass *pass = task->step->config;
    Surveyor *surveyor = (Surveyor *)pass->context + task->worker_index;
    const Schema *schema = task->step->inputs.items[0];
    surveyor->maker.now.source = pass->number;
    surveyor->maker.now.block = task->block + 1;
    for (int i = 0; i < batch->count; i++) {
        const Column *column = batch_column(batch, i);
        if (pass->first->is_untyped ||
            (pass->first->is_workbook && column->type.kind == TYPE_TEXT)) {
            scalars_add_text((Scalars *)surveyor->file.data + i, column, batch->rows,
                             pass->first->is_untyped ? *pass->first->delimiter : ',');
            continue;
        }
        Shape *shape = pass->first->is_json
                           ? surveyor->root
                           : field_shape(surveyor, &schema->items[i], &pass->first->fields[i]);
        if (pass->first->is_workbook && type_is_number(column->type))
            scalars_add_numbers(&shape->scalars, task->arena, column, batch->rows);
        else if (column->type.kind != TYPE_JSON)
            scalars_add_typed(&shape->scalars, column, batch->rows);
        for (size_t row = 0; column->type.kind == TYPE_JSON && row < batch->rows; row++) {
            Str text = column->texts[row];
            if (text.len)
                observe(&surveyor->maker, shape,
                        &(Tokens){text.ptr, text.ptr + text.len, task->arena});
        }
    }
    if (surveyor->maker.arena.size_bytes > task->step->settings->budget->limit_bytes / 4)
        return error_set(err, ERR_RUN,
                         "the records have too many different keys to keep track of; raise "
                         "--memory, or choose the values with a pipeline");
    return OK;
}

static Status
survey_finish(Step *step, Error *err)
{
    const SourcePass *pass = step->config;
    Surveyor *surveyors = pass->context;
    const Schema *schema = step->inputs.items[0];
    for (int i = 0; !pass->first->is_json && i < schema->count; i++) {
        SourceField *own = &pass->first->fields[i];
        Scalars file = {0}, *all = &field_shape(surveyors, &schema->items[i], own)->scalars;
        for (int worker = 0; worker < pass->owner->settings->threads; worker++)
            scalars_merge(&file, (Scalars *)surveyors[worker].file.data + i);
        Format format = scalars_add_file(step->arena, all, &file, source_spellings(pass->config));
        if (format.mask || format.decimal_mark || format.group_mark)
            own->format = memcpy(NEW(pass->owner->arena, Format), &format, sizeof format);
    }
    return OK;
}

static const StepType survey_type = {
    .name = "survey", .bind = survey_bind, .push = survey_push, .finish = survey_finish};

static void
free_shapes(void *surveyor)
{
    arena_free(&((Surveyor *)surveyor)->maker.arena);
    buf_free(&((Surveyor *)surveyor)->file);
}

Status
survey_run(Step *step, const SourceConfig *config, const Sources *sources, const Shape *known,
           Shape **shape, Error *err)
{
    int threads = step->settings->threads;
    Surveyor *surveyors = arena_zalloc_lines(step->arena, sizeof(Surveyor) * (size_t)threads);
    for (int i = 0; i < threads; i++) {
        arena_defer(step->arena, free_shapes, &surveyors[i]);
        surveyors[i].root = shape_new(&surveyors[i].maker);
        if (known)
            shape_merge(&surveyors[i].maker, surveyors[i].root, known);
    }
    SourcePass pass = {step, config, (const StepType *const[]){&survey_type, NULL}, surveyors,
                       true};
    TRY(sources_read(&pass, sources, err));
    *shape = surveyors->root;
    for (int i = 1; i < threads; i++)
        shape_merge(&surveyors->maker, *shape, surveyors[i].root);
    shape_settle(&surveyors->maker, *shape, true);
    return OK;
}
