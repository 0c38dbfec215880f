/* Writes a pipeline from the shape of the records. */
#include "steps/load/guess.h"

#include "base/file.h"
#include "base/log.h"
#include "steps/load/survey.h"

#include <unistd.h>

enum { MOST_REPEATED_ELEMENTS = 20 };

typedef struct {
    SourceConfig source;
    bool star;
} GuessConfig;

static const Option guess_options[] = {
    {OPTION_GROUP(GuessConfig, source, source_options)},
    {OPTION(GuessConfig, star, OPT_BOOL), .help = "Proposes a star model."},
    {0},
};

ScalarType
guess_type(const Guess *guess, const Shape *shape)
{
    ScalarType type =
        scalars_type(guess->step->arena, &shape->scalars, source_spellings(guess->config));
    if (type.extent.type.kind == TYPE_NULL)
        type.extent.type = TYPE_OF(TYPE_TEXT);
    return type;
}

/* ---- Flat files ---- */

static void
add_csv_columns(const Guess *guess, Node *reader)
{
    const Source *first = guess->sources.items;
    node_remove(reader, "delimiter");
    node_remove(reader, "header");
    bool is_common = true;
    for (int i = 1; i < guess->sources.count; i++)
        is_common &= text_equal(first[i].delimiter, first->delimiter);
    if (is_common)
        node_add_text(reader, "delimiter",
                      text_equal(first->delimiter, "\t") ? "tab" : first->delimiter);
    node_add_bool(reader, "header", first->has_header);
    Node *columns = node_add(reader, "columns", NODE_MAP);
    for (int i = 0; i < guess->root->members.count; i++) {
        const Shape *member = guess->root->members.items[i];
        const char *name = scope_escape(reader->arena, member->key.ptr);
        ScalarType found = guess_type(guess, member);
        Type type = found.extent.type;
        const Format *format = &found.format;
        bool marked = found.spelling && (format->decimal_mark || format->group_mark ||
                                         member->scalars.separator == ';');
        if (found.doubt || found.amount)
            log_line("column '%s' is left as text: %s", member->key.ptr,
                     found.doubt ? found.doubt : found.amount);
        if (type.kind == TYPE_TEXT || (!format->mask && !marked)) {
            node_add_text(columns, name, TYPE_NAME(type));
            continue;
        }
        Node *column = node_add(columns, name, NODE_MAP);
        node_add_text(column, "type", TYPE_NAME(type));
        node_add_text(column, "format", format->mask);
        if (type_is_number(type))
            node_add_text(column, "decimal_mark", format->decimal_mark ? "," : ".");
        node_add_text(column, "group_mark", format->group_mark);
    }
}

/* ---- JSON ---- */

/* An array on the way from the record to the rows. The record itself has no `outer`. */
typedef struct Level Level;
struct Level {
    const Level *outer;
    const Shape *array, *rows;
    const char *name, *path;
    int64_t values; /* scalars in all its rows */
};

typedef struct {
    const Guess *guess;
    Arena *arena;
    const Level *last;
    Node *columns;
    Schema names;
} Flattening;

static bool
is_word(Str key)
{
    for (size_t i = 0; i < key.len; i++)
        if (!char_is_alpha(key.ptr[i]) && key.ptr[i] != '_' && (!i || !char_is_digit(key.ptr[i])))
            return false;
    return key.len;
}

static bool
holds_only(const Shape *shape, JsonKind kind)
{
    return (shape->kinds & ~SHAPE_KIND(JSON_NULL)) == SHAPE_KIND(kind) && !shape->entries;
}

static bool
has_level(const Level *level, const char *name, const Shape *array)
{
    for (; level->outer; level = level->outer)
        if (text_equal_nocase(level->name, name) || level->array == array)
            return true;
    return false;
}

static int64_t
count_values(const Shape *shape)
{
    int64_t values = shape_has_scalars(shape) ? shape->count : 0;
    for (int i = 0; i < shape->members.count; i++)
        values += count_values(shape->members.items[i]);
    return values;
}

/* Finds the array whose elements hold the most values. One of plain values, such as tags, must
 * hold more than what it belongs to, which would be repeated for each. */
static void
find_rows(Arena *arena, const Level *level, const Shape *shape, const char *path,
          const Level **best)
{
    for (int i = 0; i < shape->members.count; i++) {
        const Shape *member = shape->members.items[i];
        if (!is_word(member->key))
            continue;
        const char *below = arena_printf(arena, "%s%s%s", path, *path ? "." : "", member->key.ptr);
        if (holds_only(member, JSON_OBJECT))
            find_rows(arena, level, member, below, best);
        if (!holds_only(member, JSON_ARRAY) || has_level(level, member->key.ptr, NULL))
            continue;
        Level *inner = NEW(arena, Level);
        *inner = (Level){level,
                         member,
                         member->elements,
                         member->key.ptr,
                         arena_printf(arena, "%s[]", below),
                         count_values(member->elements)};
        bool is_minor = !inner->rows->objects && inner->values <= count_values(level->rows);
        *best = !is_minor && inner->values > (*best)->values ? inner : *best;
        if (holds_only(inner->rows, JSON_OBJECT))
            find_rows(arena, inner, inner->rows, inner->path, best);
    }
}

static void
add_json_column(Flattening *flat, const Level *level, const Shape *shape, const char *name,
                const char *path)
{
    bool nested = shape->elements || shape->objects;
    Type type = nested ? TYPE_OF(TYPE_JSON) : guess_type(flat->guess, shape).extent.type;
    if (level->outer && name != level->name && schema_find(&flat->names, name) >= 0)
        name = arena_printf(flat->arena, "%s_%s", level->name, name);
    name = schema_free_name(flat->arena, &flat->names, *name ? name : "column");
    schema_add(flat->arena, &flat->names, name, type);
    const char *key = scope_escape(flat->arena, name);
    if (level == flat->last && text_equal(name, path)) {
        node_add_text(flat->columns, key, TYPE_NAME(type));
        return;
    }
    Node *column = node_add(flat->columns, key, NODE_MAP);
    if (level != flat->last && !level->outer)
        path = arena_printf(flat->arena, "$%s%s", *path == '[' ? "" : ".", path);
    node_add_text(column, "path", scope_escape(flat->arena, *path ? path : "."));
    if (level != flat->last && level->outer)
        node_add_text(column, "of", level->name);
    node_add_text(column, "type", TYPE_NAME(type));
}

static const char *
path_to_member(Arena *arena, const char *path, Str key)
{
    if (is_word(key))
        return arena_printf(arena, "%s%s%s", path, *path ? "." : "", key.ptr);
    Buf text = {0};
    buf_printf(&text, "%s['", path);
    for (size_t i = 0; i < key.len; i++)
        buf_printf(&text, key.ptr[i] == '\'' || key.ptr[i] == '\\' ? "\\%c" : "%c", key.ptr[i]);
    buf_add_text(&text, "']");
    return buf_finish(&text, arena);
}

/* Other arrays, maps and places of mixed kinds stay whole, as json columns. */
static void
add_json_columns(Flattening *flat, const Level *level, const Shape *shape, const char *name,
                 const char *path)
{
    if (has_level(flat->last, NULL, shape))
        return;
    if (level != flat->last && shape->elements &&
        shape->elements->objects > MOST_REPEATED_ELEMENTS * shape->count) {
        log_line("'%s' is left out: it is a long array that every row would repeat", path);
        return;
    }
    if (!holds_only(shape, JSON_OBJECT) || !shape->members.count) {
        add_json_column(flat, level, shape, name ? name : level->name, path);
        return;
    }
    for (int i = 0; i < shape->members.count; i++) {
        const Shape *member = shape->members.items[i];
        add_json_columns(flat, level, member,
                         name ? arena_printf(flat->arena, "%s_%s", name, member->key.ptr)
                              : member->key.ptr,
                         path_to_member(flat->arena, path, member->key));
    }
}

static void
add_level(Flattening *flat, const Level *level)
{
    if (level->outer) {
        add_level(flat, level->outer);
        const char *name = schema_free_name(flat->arena, &flat->names,
                                            arena_printf(flat->arena, "%s_index", level->name));
        schema_add(flat->arena, &flat->names, name, TYPE_OF(TYPE_INT));
        node_add_text(node_add(flat->columns, name, NODE_MAP), "index", level->name);
    }
    add_json_columns(flat, level, level->rows, NULL, "");
}

static void
add_json_steps(const Guess *guess, Node *document, Node *reader)
{
    Level record = {.rows = guess->root, .name = "value"};
    Flattening flat = {guess, document->arena, &record};
    if (holds_only(guess->root, JSON_OBJECT))
        find_rows(flat.arena, &record, guess->root, "", &flat.last);
    Node *step = reader;
    if (flat.last->outer) {
        node_add_text(reader, "as", "doc");
        step = plan_document_add_step(document, "flatten", flat.last->path, 0);
        node_add_bool(step, "outer", true);
    }
    flat.columns = node_add(step, "columns", NODE_MAP);
    add_level(&flat, flat.last);
}

/* ---- The step ---- */

static Status
guess_pipeline(const Guess *guess, Buf *out, Error *err)
{
    const Source *first = guess->sources.items;
    Node *document = plan_document_new(guess->step->arena, NULL);
    Node *reader = source_add_reader(document, guess->config, first, &guess->config->path);
    if (first->is_json)
        add_json_steps(guess, document, reader);
    else if (first->is_untyped)
        add_csv_columns(guess, reader);
    Node *names = first->is_json || first->is_untyped
                      ? NULL
                      : plan_document_add_step(document, "select", NULL, 0)->child.items[0];
    for (int i = 0; names && i < guess->root->members.count; i++) {
        names->kind = NODE_LIST;
        node_add_text(names, NULL,
                      scope_escape(names->arena, guess->root->members.items[i]->key.ptr));
    }
    plan_document_add_step(document, "write", "-", 0);
    return node_print_yaml(document, out, err);
}

static Status
guess_finish(Step *step, Error *err)
{
    const GuessConfig *config = step->config;
    Guess guess = {step, &config->source};
    TRY(sources_find(step, guess.config, &guess.sources, err));
    for (int i = 1; i < guess.sources.count; i++)
        if (guess.sources.items[i].reader != guess.sources.items->reader)
            return error_set(err, ERR_USAGE, "%s and %s have different formats; name one kind",
                             guess.sources.items->entry.path, guess.sources.items[i].entry.path);
    TRY(survey_run(step, guess.config, &guess.sources, NULL, &guess.root, err));
    if (!guess.root->count && !guess.root->members.count)
        return error_set(err, ERR_RUN, "%s has no records to guess from",
                         config->source.path.items[0]);
    Buf out = {0};
    Status st = (config->star ? guess_star : guess_pipeline)(&guess, &out, err);
    if (st == OK)
        st = file_write(STDOUT_FILENO, "standard output", buf_str(&out), err);
    buf_free(&out);
    return st;
}

const StepType guess_step_type = {.name = "guess",
                                  .options = guess_options,
                                  .config_size = sizeof(GuessConfig),
                                  .input = INPUT_NONE,
                                  .writes = true,
                                  .previews = true,
                                  .bind = source_bind_nothing,
                                  .finish = guess_finish};
