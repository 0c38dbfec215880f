/* Renders a template, while noting where each line of the result came from. */
#include "front/embulk/liquid.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/suggest.h"
#include "data/number.h"
#include "front/embulk/liquid_parse.h"
#include "front/embulk/liquid_value.h"

enum { MAX_PIECES_RENDERED = 2000000 };

typedef enum { FLOW_ON, FLOW_BREAK, FLOW_CONTINUE } LoopFlow;

typedef struct {
    LiquidEnv env;
    Str folder; /* of the outermost file, with its slash */
    Buf out;
    LIST(Place) lines; /* one for each line of `out` */
    bool line_is_blank;
    LoopFlow flow;
    int depth, rendered;
    bool blamed;
} Renderer;

/* ---- Rendering ---- */

static Status render_body(Renderer *renderer, const Piece *block, Error *err);
static Status render_template(Renderer *renderer, const char *path, Str text, Error *err);

/* A line belongs to the place of its first character that is not space. */
static void
emit(Renderer *renderer, const char *text, Place place, bool advances)
{
    buf_add_text(&renderer->out, text);
    for (; *text; text++) {
        if (*text == '\n') {
            place.line += advances;
            *LIST_ADD(renderer->env.arena, &renderer->lines) = place;
            renderer->line_is_blank = true;
        } else if (renderer->line_is_blank && !char_is_space(*text)) {
            renderer->lines.items[renderer->lines.count - 1] = place;
            renderer->line_is_blank = false;
        }
    }
}

static void
push_variable(Renderer *renderer, const char *name, LiquidValue value)
{
    *LIST_ADD(renderer->env.arena, &renderer->env.variables) = (LiquidVariable){name, value};
}

/* Ends the life of the variables from `first` up to `end`. Those assigned since then outlive them.
 */
static void
drop_variables(Renderer *renderer, int first, int end)
{
    LiquidVariable *items = renderer->env.variables.items;
    for (int i = end; i < renderer->env.variables.count; i++)
        items[first + i - end] = items[i];
    renderer->env.variables.count -= end - first;
}

static void
assign(Renderer *renderer, const char *name, LiquidValue value)
{
    for (int i = renderer->env.variables.count - 1; i >= 0; i--) {
        if (text_equal(renderer->env.variables.items[i].name, name)) {
            renderer->env.variables.items[i].value = value;
            return;
        }
    }
    push_variable(renderer, name, value);
}

static Status
render_output(Renderer *renderer, const Piece *piece, Error *err)
{
    const char *at = piece->text;
    LiquidValue value;
    TRY(liquid_filtered(&renderer->env, &at, &value, err));
    emit(renderer, value.text, piece->place, false);
    return liquid_end(at, err);
}

static Status
render_assign(Renderer *renderer, const Piece *piece, Error *err)
{
    const char *at = piece->text, *name = liquid_take_name(renderer->env.arena, &at);
    LiquidValue value;
    if (!*name || !liquid_take(&at, "="))
        return error_set(err, ERR_USAGE, "write it as {%% assign name = value %%}");
    TRY(liquid_filtered(&renderer->env, &at, &value, err));
    assign(renderer, name, value);
    return liquid_end(at, err);
}

static Status
render_capture(Renderer *renderer, const Piece *piece, Error *err)
{
    const char *at = piece->text, *name = liquid_take_name(renderer->env.arena, &at);
    size_t start = renderer->out.len;
    int lines = renderer->lines.count;
    TRY(liquid_end(at, err));
    TRY(render_body(renderer, piece, err));
    Str text = str_slice(buf_str(&renderer->out), start, renderer->out.len);
    assign(renderer, name, liquid_text(arena_text(renderer->env.arena, text)));
    renderer->out.len = start;
    renderer->lines.count = lines;
    return OK;
}

static Status
render_if(Renderer *renderer, const Piece *piece, Error *err)
{
    for (; piece; piece = piece->branch) {
        const char *at = piece->text;
        bool holds = true;
        if (!text_equal(piece->tag, "else"))
            TRY(liquid_condition(&renderer->env, &at, &holds, err));
        TRY(liquid_end(at, err));
        if (holds != text_equal(piece->tag, "unless"))
            return render_body(renderer, piece, err);
    }
    return OK;
}

static Status
render_case(Renderer *renderer, const Piece *piece, Error *err)
{
    const char *at = piece->text;
    LiquidValue subject, value;
    TRY(liquid_term(&renderer->env, &at, &subject, err));
    for (bool matched = false; (piece = piece->branch);) {
        bool is_else = text_equal(piece->tag, "else"), holds = is_else && !matched;
        at = piece->text;
        for (bool more = !is_else; more; more = liquid_take(&at, ",") || liquid_take(&at, "or")) {
            TRY(liquid_term(&renderer->env, &at, &value, err));
            holds |= liquid_equal(subject, value);
        }
        matched |= holds;
        TRY(holds ? render_body(renderer, piece, err) : OK);
    }
    return OK;
}

static Status
render_iteration(Renderer *renderer, const Piece *piece, LiquidVariable item, int64_t index,
                 int64_t count, Error *err)
{
    Arena *arena = renderer->env.arena;
    int first = renderer->env.variables.count;
    push_variable(renderer, item.name, item.value);
    push_variable(renderer, "forloop.index", liquid_int(arena, index + 1));
    push_variable(renderer, "forloop.index0", liquid_int(arena, index));
    push_variable(renderer, "forloop.rindex", liquid_int(arena, count - index));
    push_variable(renderer, "forloop.rindex0", liquid_int(arena, count - index - 1));
    push_variable(renderer, "forloop.length", liquid_int(arena, count));
    push_variable(renderer, "forloop.first", liquid_bool(index == 0));
    push_variable(renderer, "forloop.last", liquid_bool(index == count - 1));
    int end = renderer->env.variables.count;
    Status st = render_body(renderer, piece, err);
    drop_variables(renderer, first, end);
    return st;
}

static Status
render_for(Renderer *renderer, const Piece *piece, Error *err)
{
    const char *at = piece->text, *name = liquid_take_name(renderer->env.arena, &at);
    LiquidValue all, limit = liquid_text(NULL), offset = limit;
    if (!*name || !liquid_take(&at, "in"))
        return error_set(err, ERR_USAGE, "write it as {%% for name in list %%}");
    TRY(liquid_term(&renderer->env, &at, &all, err));
    bool reversed = liquid_take(&at, "reversed");
    for (bool is_limit; (is_limit = liquid_take(&at, "limit")) || liquid_take(&at, "offset");) {
        liquid_take(&at, ":");
        TRY(liquid_term(&renderer->env, &at, is_limit ? &limit : &offset, err));
    }
    TRY(liquid_end(at, err));
    if (all.kind == LIQUID_TEXT && *all.text)
        *LIST_ADD(renderer->env.arena, &all.list) = liquid_text(all.text);
    int64_t start = MAX(liquid_to_int(offset), 0), count = all.list.count - start;
    count = limit.kind ? MIN(count, liquid_to_int(limit)) : count;
    if (count <= 0 && piece->branch)
        return render_body(renderer, piece->branch, err);
    for (int64_t i = 0; i < count && renderer->flow != FLOW_BREAK; i++) {
        LiquidVariable item = {name, all.list.items[start + (reversed ? count - 1 - i : i)]};
        renderer->flow = FLOW_ON;
        TRY(render_iteration(renderer, piece, item, i, count, err));
    }
    renderer->flow = FLOW_ON;
    return OK;
}

/* `include 'dir/x'` reads dir/_x.yml.liquid, from the folder of the outermost file. */
static Status
render_include(Renderer *renderer, const Piece *piece, Error *err)
{
    Arena *arena = renderer->env.arena;
    const char *at = piece->text;
    LiquidValue name, value;
    TRY(liquid_term(&renderer->env, &at, &name, err));
    const char *slash = strrchr(name.text, '/'), *base = slash ? slash + 1 : name.text;
    if (!*base || *name.text == '/' || strchr(name.text, '.'))
        return error_set(err, ERR_USAGE,
                         "cannot include '%s': write 'folder/name' for folder/_name.yml.liquid",
                         name.text);
    int first = renderer->env.variables.count;
    for (bool with = liquid_take(&at, "with");; with = false) {
        liquid_take(&at, ",");
        const char *key = with ? base : liquid_take_name(arena, &at);
        if (!*key)
            break;
        if (!with && !liquid_take(&at, ":"))
            return error_set(err, ERR_USAGE, "expected ':' after '%s'", key);
        TRY(liquid_term(&renderer->env, &at, &value, err));
        push_variable(renderer, key, value);
    }
    TRY(liquid_end(at, err));
    int end = renderer->env.variables.count;
    const char *path = arena_printf(arena, "%.*s%.*s_%s.yml.liquid", STR_ARG(renderer->folder),
                                    (int)(base - name.text), name.text, base);
    Str text;
    Status st = file_slurp(arena, path, &text, err) == OK
                    ? render_template(renderer, path, text, err)
                    : ERR_USAGE;
    drop_variables(renderer, first, end);
    return st;
}

static Status
render_jump(Renderer *renderer, const Piece *piece, Error *err)
{
    renderer->flow = *piece->tag == 'b' ? FLOW_BREAK : FLOW_CONTINUE;
    return OK;
}

static Status
render_piece(Renderer *renderer, const Piece *piece, Error *err)
{
    static const struct {
        const char *name;
        Status (*render)(Renderer *renderer, const Piece *piece, Error *err);
    } tags[] = {{"if", render_if},
                {"unless", render_if},
                {"case", render_case},
                {"for", render_for},
                {"break", render_jump},
                {"continue", render_jump},
                {"assign", render_assign},
                {"capture", render_capture},
                {"include", render_include},
                {"raw", render_body},
                {"comment", NULL}};
    if (!piece->tag) {
        emit(renderer, piece->text, piece->place, true);
        return OK;
    }
    if (!*piece->tag)
        return render_output(renderer, piece, err);
    Suggestion guess = suggest_for(piece->tag);
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        if (text_equal(tags[i].name, piece->tag))
            return tags[i].render ? tags[i].render(renderer, piece, err) : OK;
        suggest_offer(&guess, tags[i].name);
    }
    error_format(err, "the Liquid tag '%s' is out of place, or not supported", piece->tag);
    suggest_append(&guess, err);
    return ERR_USAGE;
}

static Status
render_body(Renderer *renderer, const Piece *block, Error *err)
{
    if (renderer->depth >= MAX_DEPTH)
        return error_set(err, ERR_USAGE, "tags and includes are nested deeper than %d", MAX_DEPTH);
    if (++renderer->rendered > MAX_PIECES_RENDERED || renderer->out.len > LIMIT_PIPELINE_BYTES ||
        renderer->env.arena->size_bytes > LIQUID_LIMIT_BYTES)
        return error_set(err, ERR_USAGE, "the template grows past the limit of a pipeline file");
    Status st = OK;
    renderer->depth++;
    for (int i = 0; st == OK && i < block->body.count && renderer->flow == FLOW_ON; i++) {
        st = render_piece(renderer, block->body.items[i], err);
        if (st != OK && !renderer->blamed)
            st = liquid_blame(block->body.items[i]->place, st, err);
        renderer->blamed = st != OK;
    }
    renderer->depth--;
    return st;
}

static Status
render_template(Renderer *renderer, const char *path, Str text, Error *err)
{
    Piece whole = {0};
    Status st = liquid_parse(renderer->env.arena, path, text.ptr, &whole, err);
    renderer->blamed = st != OK;
    return st == OK ? render_body(renderer, &whole, err) : st;
}

/* ---- Back from the rendered text to the template ---- */

static Place
place_of(const Renderer *renderer, int64_t line)
{
    return renderer->lines.items[MAX(MIN(line, renderer->lines.count), 1) - 1];
}

static void
restore_places(const Renderer *renderer, Node *node)
{
    if (!*node->file) { /* a merged member is reached twice */
        Place place = place_of(renderer, node->line);
        node->file = place.file;
        node->line = place.line;
    }
    for (int i = 0; i < node->child.count; i++)
        restore_places(renderer, node->child.items[i]);
}

/* The text was parsed with no file name, so the message starts with ":LINE: " or ": ". */
static Status
restore_error(const Renderer *renderer, Error *err)
{
    Error plain = *err;
    Str digits = {plain.message + 1, strspn(plain.message + 1, "0123456789")};
    int64_t line = 1;
    bool has_line = int_parse(digits, &line);
    error_format(err, "%s", digits.ptr + digits.len + (has_line ? 2 : 1));
    return liquid_blame(place_of(renderer, has_line ? line : 1), ERR_USAGE, err);
}

Status
liquid_parse_yaml(Arena *arena, const Scope *scope, const char *path, Str text, Node **root,
                  Error *err)
{
    const char *slash = strrchr(path, '/');
    Renderer renderer = {.env = {arena, scope},
                         .folder = {path, slash ? (size_t)(slash + 1 - path) : 0},
                         .line_is_blank = true};
    *LIST_ADD(arena, &renderer.lines) = (Place){path, 1};
    Status st = render_template(&renderer, path, text, err);
    if (st == OK && node_parse_yaml(arena, "", buf_str(&renderer.out), root, err) != OK)
        st = restore_error(&renderer, err);
    if (st == OK)
        restore_places(&renderer, *root);
    buf_free(&renderer.out);
    return st;
}
