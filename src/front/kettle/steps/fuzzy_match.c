/* FuzzyMatch: each row is joined with its candidates, which then are reduced to one row again. */
#include "front/kettle/compute.h"

typedef enum { DISTANCE, SIMILARITY, SOUND } Measure;

static const struct {
    const char *name, *function;
    Measure measure;
} algorithms[] = {
    {"levenshtein", "java_levenshtein", DISTANCE},
    {"needlemanwunsch", "java_levenshtein", DISTANCE},
    {"dameraulevenshtein", "damerau_levenshtein", DISTANCE},
    {"jaro", "java_fuzzy_jaro", SIMILARITY},
    {"jarowinkler", "java_fuzzy_jaro_winkler", SIMILARITY},
    {"soundex", "soundex", SOUND},
    {"refinedsoundex", "refined_soundex", SOUND},
};

typedef struct {
    KettleStep *step;
    TextList private_names;
    const char *line, *candidate;
} Matching;

/* The other stream: the candidate, and then the values under the private names that follow. */
static const char *
add_candidates(Matching *matching, const TextList *values)
{
    KettleStep *step = matching->step;
    Node *select = kettle_add_aside(step, "select", NULL,
                                    kettle_info_input(step, setting_text(step->settings, "from")));
    Node *columns = kettle_main(select, NODE_LIST);
    for (int i = -1; i < values->count; i++) {
        Node *column = node_add(columns, NULL, NODE_MAP);
        node_add_text(column, "column",
                      i < 0 ? kettle_get_template(step, step->settings, "lookupfield")
                            : values->items[i]);
        node_add_text(column, "as",
                      i < 0 ? matching->candidate
                            : kettle_private_column(step, &matching->private_names, "value"));
    }
    return kettle_reference(step, select, NULL);
}

static const char *
within_bounds(KettleStep *step, Measure measure, const char *score)
{
    const char *least =
        kettle_quote(step, kettle_get_template(step, step->settings, "minimalValue"));
    const char *most =
        kettle_quote(step, kettle_get_template(step, step->settings, "maximalValue"));
    return KETTLE_FILL(
        step,
        measure == DISTANCE
            ? "$1 between coalesce(try_cast($2 as int), 0) and coalesce(try_cast($3 as int), 5)"
            : "$1 between greatest(try_cast($2 as double), 1e-300) and coalesce(try_cast($3 as "
              "double), 1)",
        score, least, most);
}

/* Keeps the candidates that are better than all before them, so the last is the first best one. */
static void
keep_improvements(Matching *matching, Measure measure, const char *score)
{
    KettleStep *step = matching->step;
    const char *best = kettle_private_column(step, &matching->private_names, "best");
    Node *window = kettle_add(step, "window", matching->line);
    node_add_bool(window, "neighbours", true);
    node_add_printf(node_add(window, "add", NODE_MAP), best, "running_%s(%s)",
                    measure == DISTANCE ? "min" : "max", score);
    Node *distinct = kettle_add(step, "distinct", NULL);
    kettle_add_list(distinct, "distinct", &(TextList){(const char *[]){matching->line, best}, 2});
    node_add_bool(distinct, "neighbours", true);
}

static void
add_results(Matching *matching, const char *match, const char *score, int value_count)
{
    KettleStep *step = matching->step;
    const char *score_as = kettle_get_template(step, step->settings, "outputvaluefield");
    Node *columns = kettle_add_entries(step);
    kettle_append_text(columns, kettle_get_template(step, step->settings, "outputmatchfield"),
                       kettle_column(step, match), -1);
    if (score_as && setting_is_on(step->settings, "closervalue"))
        kettle_append(columns, score_as, score);
    SettingList values = setting_list(step->settings, "lookup/value");
    for (int i = 0; i < value_count; i++) {
        const char *name = kettle_get(step, values.items[i],
                                      setting_text(values.items[i], "rename") ? "rename" : "name");
        kettle_append(columns, name, kettle_column(step, matching->private_names.items[i + 2]));
    }
    kettle_add_drop(step, &matching->private_names);
}

void
kettle_lower_fuzzy_match(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *name = setting_text_or(settings, "algorithm", "levenshtein");
    size_t index = 0;
    while (index < COUNT_OF(algorithms) && !text_equal_nocase(name, algorithms[index].name))
        index++;
    if (index == COUNT_OF(algorithms)) {
        kettle_refuse(step, "the algorithm %s is not supported", name);
        return;
    }
    Measure measure = algorithms[index].measure;
    bool picks_one = setting_is_on(settings, "closervalue") || measure == SOUND;
    Matching matching = {step};
    matching.line = kettle_private_column(step, &matching.private_names, "line");
    matching.candidate = kettle_private_column(step, &matching.private_names, "candidate");
    TextList values = picks_one ? kettle_names(step, "lookup/value", "name") : (TextList){0};
    const char *candidates = add_candidates(&matching, &values),
               *function = algorithms[index].function;
    const char *fold =
        measure == DISTANCE && setting_is_on(settings, "caseSensitive") ? "" : "lower";
    const char *own = kettle_column(step, kettle_get_template(step, settings, "mainstreamfield"));
    const char *score =
        KETTLE_FILL(step, measure == SOUND ? "$1($4)" : "$1($2(java_text($3)), $2($4))", function,
                    fold, own, kettle_column(step, matching.candidate));

    node_add_text(node_add(kettle_add(step, "window", NULL), "add", NODE_MAP), matching.line,
                  "row_number()");
    Node *join = kettle_add(step, "join", candidates);
    node_add_text(join, "type", "left");
    node_add_text(join, "where",
                  measure == SOUND ? KETTLE_FILL(step, "$1 = $2($3)", score, function, own)
                                   : within_bounds(step, measure, score));
    if (picks_one && measure != SOUND)
        keep_improvements(&matching, measure, score);
    Node *group = kettle_add(step, "group", matching.line);
    node_add_bool(group, "neighbours", true);
    node_add_text(group, "keep", "last");
    const char *match = picks_one ? matching.candidate
                                  : kettle_private_column(step, &matching.private_names, "matches");
    if (!picks_one)
        node_add_printf(node_add(group, "aggregate", NODE_MAP), match, "string_agg(%s, %s)",
                        kettle_column(step, matching.candidate),
                        kettle_quote(step, kettle_get_template(step, settings, "separator")));
    add_results(&matching, match, score, values.count);
    setting_ignore(settings, "lookup separator caseSensitive minimalValue maximalValue");
}
