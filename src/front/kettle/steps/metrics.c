/* StepsMetrics: a row of counts for each step that it watches, which is lowered before it. Kettle
 * counts a row once for each hop that it takes. */
#include "front/kettle/compute.h"

static const char *
add_term(KettleStep *step, const char *sum, const char *reference, const char *column)
{
    return !reference
               ? sum
               : kettle_printf(step, "%s + if(name = %s, %s, 0)", sum,
                               kettle_quote(step, kettle_literal(step->file, reference)), column);
}

static const char *
over_chain(KettleStep *step, const KettleStep *watched, const char *column)
{
    const Node *chain = node_get(watched->chain, "steps");
    const char *sum = "0";
    for (int i = 0; i < chain->child.count; i++)
        sum = add_term(step, sum, node_get_text(chain->child.items[i], "name"), column);
    return sum;
}

static const char *
rows_sent(KettleStep *step, const KettleStep *watched, bool errors)
{
    const char *sum = "0";
    int hops = 0;
    for (int i = 0; i < watched->out.count; i++) {
        if (watched->out.items[i]->is_error != errors)
            continue;
        sum = add_term(step, sum, watched->out.items[i]->reference, "rows");
        hops++;
    }
    return hops || errors ? sum : add_term(step, sum, watched->label, "rows");
}

static const char *
rows_taken(KettleStep *step, const KettleStep *watched)
{
    if (text_is_among(watched->type, "RowsFromResult FilesFromResult"))
        return add_term(step, "0", watched->label, "rows");
    const char *sum = "0";
    for (int i = 0; i < watched->in.count; i++)
        sum = add_term(step, sum, watched->in.items[i]->reference, "rows");
    return sum;
}

static const char *
add_row(KettleStep *step, const KettleStep *watched)
{
    Node *counts = kettle_add_aside(step, "step_counts", NULL, NULL),
         *after = kettle_wait(step, counts);
    node_add_text(after, NULL, watched->name);
    for (int i = 0; i < watched->in.count; i++)
        node_add_text(after, NULL, watched->in.items[i]->from->name);
    bool updates = text_is_among(
        watched->type,
        "Update InsertUpdate Delete DimensionLookup SynchronizeAfterMerge ExecSQL ExecSQLRow");
    const Pair fields[] = {
        {"stepnamefield", kettle_quote(step, kettle_literal(step->file, watched->name))},
        {"stepidfield", kettle_quote(step, watched->type)},
        {"steplinesinputfield", over_chain(step, watched, "rows_read")},
        {"steplinesoutputfield", over_chain(step, watched, "rows_written")},
        {"steplinesreadfield", rows_taken(step, watched)},
        {"steplinesupdatedfield", updates ? "cast(null as int)" : "0"},
        {"steplineswrittentfield", rows_sent(step, watched, false)},
        {"steplineserrorsfield", rows_sent(step, watched, true)},
        {"stepsecondsfield", over_chain(step, watched, "milliseconds")}};
    Node *group = kettle_add_aside(step, "group", NULL, kettle_reference(step, counts, NULL));
    Node *totals = node_add(group, "aggregate", NODE_MAP);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const char *name = kettle_get_template(step, step->settings, fields[i].name);
        if (name)
            node_add_printf(totals, name, "%s(%s)", i < 2 ? "min" : "sum", fields[i].value);
    }
    return kettle_reference(step, group, NULL);
}

void
kettle_lower_steps_metrics(KettleStep *step)
{
    SettingList listed = setting_list(step->settings, "steps/step");
    TextList rows = {0};
    for (int i = 0; i < listed.count; i++) {
        int before = rows.count;
        for (int j = 0; j < step->file->steps.count; j++) {
            const KettleStep *watched = step->file->steps.items[j];
            if (setting_is(listed.items[i], "name", watched->name) && watched->tail &&
                setting_int(listed.items[i], "copyNr", 0) == watched->copy) {
                if (watched->copies > 1 && !watched->is_copy)
                    kettle_refuse(step, "the copies of a step that it watches run as one here");
                *LIST_ADD(step->arena, &rows) = add_row(step, watched);
            }
        }
        if (rows.count == before && setting_is_on(listed.items[i], "stepRequired"))
            kettle_refuse(step, "a step that it requires does not run");
    }
    setting_ignore(step->settings, "steps");
    if (rows.count)
        kettle_continue_from(step, kettle_mixed(step, &rows));
    else
        kettle_refuse(step, "it watches no step that runs");
}
