/* What a step's lowering function builds its chain with. */
#include "front/kettle/step.h"

Node *
kettle_add_aside(KettleStep *step, const char *type, const char *main, const char *from)
{
    Node *added = plan_document_add_step(step->chain, type, main, step->settings->line);
    node_add_printf(added, "name", "%s (%d)", step->label,
                    node_get(step->chain, "steps")->child.count);
    node_add_text(added, "from", from);
    return added;
}

const char *
kettle_reference(KettleStep *step, const Node *added, const char *port)
{
    step->tail_is_named |= added == step->tail;
    const char *name = node_get_text(added, "name");
    return port ? arena_printf(step->arena, "%s.%s", name, port) : name;
}

Node *
kettle_add(KettleStep *step, const char *type, const char *main)
{
    const char *from = step->output;
    if (!from && step->tail)
        from = kettle_reference(step, step->tail, NULL);
    Node *added = kettle_add_aside(step, type, main, from);
    if (!from)
        step->head = added;
    if (!step->fallible)
        step->fallible = added;
    step->tail = added;
    step->tail_is_named = false;
    step->output = NULL;
    return added;
}

void
kettle_continue_from(KettleStep *step, const char *reference)
{
    step->output = reference;
}

const char *
kettle_mixed(KettleStep *step, const TextList *references)
{
    if (references->count == 1)
        return references->items[0];
    Node *mixer = kettle_add_aside(step, "union", NULL, NULL);
    node_add_text(mixer, "by", "position");
    if (step->named_by_last)
        node_add_text(mixer, "names", "last");
    /* A last Dummy looks at no field, so rows of any layouts may end there. */
    if (text_equal_nocase(step->type, "Dummy") && !step->out.count) {
        node_add_bool(mixer, "fill", true);
        node_add_bool(mixer, "mixed_as_text", true);
    }
    Node *from = node_add(mixer, "from", NODE_LIST);
    for (int i = 0; i < references->count; i++)
        node_add_text(from, NULL, references->items[i]);
    return kettle_reference(step, mixer, NULL);
}

Node *
kettle_wait(KettleStep *step, Node *added)
{
    return *LIST_ADD(step->arena, &step->file->waits) = node_add(added, "after", NODE_LIST);
}

bool
kettle_has_input(const KettleStep *step)
{
    for (int i = 0; i < step->in.count; i++)
        if (!step->in.items[i]->is_taken && step->in.items[i]->reference)
            return true;
    return false;
}

const char *
kettle_info_input(KettleStep *step, const char *from)
{
    TextList references = {0}; /* one for each copy */
    for (int i = 0; i < step->in.count; i++) {
        KettleHop *hop = step->in.items[i];
        if (text_equal_nocase(hop->from->name, from) && hop->reference) {
            hop->is_taken = true;
            *LIST_ADD(step->arena, &references) = hop->reference;
        }
    }
    if (references.count)
        return kettle_mixed(step, &references);
    kettle_refuse(step, "no enabled hop brings rows from the step that it is set to read");
    return NULL;
}

void
kettle_send_to(KettleStep *step, const char *target, const char *reference)
{
    for (int i = 0; i < step->out.count; i++) {
        KettleHop *hop = step->out.items[i];
        if (!text_equal_nocase(hop->to->name, target))
            continue;
        hop->is_directed = true;
        if (!hop->reference || text_equal(hop->reference, reference)) {
            hop->reference = reference;
            continue;
        }
        Node *both = kettle_add_aside(step, "union", NULL, NULL);
        Node *from = node_add(both, "from", NODE_LIST);
        node_add_text(from, NULL, hop->reference);
        node_add_text(from, NULL, reference);
        hop->reference = kettle_reference(step, both, NULL);
    }
}

void
kettle_errors_from(KettleStep *step, Node *added, const char *code)
{
    step->fallible = added;
    step->error_code = code;
}

bool
kettle_has_error_hop(const KettleStep *step)
{
    for (int i = 0; i < step->out.count; i++)
        if (step->out.items[i]->is_error)
            return true;
    return false;
}

void
kettle_refuse(KettleStep *step, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *message = arena_vprintf(step->arena, format, args);
    va_end(args);
    kettle_file_refuse(step->file, step->name, step->settings->line, "%s: %s", step->type, message);
}

const char *
kettle_get(KettleStep *step, const Setting *from, const char *path)
{
    return kettle_literal(step->file, setting_text(from, path));
}

const char *
kettle_get_template(KettleStep *step, const Setting *from, const char *path)
{
    return kettle_template(step->file, setting_text(from, path));
}

const char *
kettle_get_path(KettleStep *step, const Setting *from, const char *path)
{
    return kettle_path(step->file, setting_text(from, path));
}

void
kettle_start_with_one_row(KettleStep *step)
{
    if (kettle_has_input(step))
        return;
    Node *source = kettle_add(step, "values", NULL);
    if (step->in.count) /* it has an input, by which no row can come */
        node_add_int(source, "repeat", 0);
}
