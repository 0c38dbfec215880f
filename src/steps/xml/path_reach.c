/* Reads XPath only as far as is needed to bound it: each `..` is taken to climb one more level,
 * wherever it stands in its path, and an absolute path, a sideways axis or id() to reach anywhere.
 */
#include "steps/xml/path_reach.h"

#include "io/xml_text.h"

enum { ANYWHERE = 1 << 20 };

static bool
is_name_part(char c)
{
    return char_is_alnum(c) || (c & 0x80) || (c && strchr("_-.", c));
}

/* Takes a name, a number, a quoted text or a symbol. Empty at the end. */
static Str
next_token(const char **rest)
{
    const char *start = *rest + strspn(*rest, " \t\r\n"), *at = start;
    if (*at == '"' || *at == '\'') {
        at = strchrnul(at + 1, *at);
        at += *at != '\0';
    } else if (*at && strchr("./:", *at)) {
        at += 1 + (at[1] == *at);
    } else if (*at != '-' && is_name_part(*at)) {
        while (is_name_part(*at))
            at++;
    } else {
        at += *at != '\0';
    }
    *rest = at;
    return (Str){start, (size_t)(at - start)};
}

/* After a `..`: whether the path only climbs on to an attribute, and if so goes past that. */
static bool
skip_to_attribute(const char **rest)
{
    const char *at = *rest;
    while (!strncmp(at, "/..", 3))
        at += 3;
    if (strncmp(at, "/@", 2) != 0)
        return false;
    const char *end = at + 2;
    while (is_name_part(*end) || *end == ':' || *end == '*')
        end++;
    end += strspn(end, " \t\r\n");
    if (*end == '/' || *end == '[' || strstr(end, ".."))
        return false;
    *rest = at + 1;
    return true;
}

/* How many levels above its start an expression may read elements and text. */
static int
levels_climbed(const char *rest)
{
    int levels = 0;
    bool is_any_name = false;
    for (Str before = {0}, token; (token = next_token(&rest)).len; before = token) {
        Str after = next_token(&(const char *){rest});
        bool follows_step =
            before.len && !str_is_among(before, "and or div mod") &&
            (xml_is_name(before) || str_is_among(before, ") ] . ..") || is_any_name);
        /* Where no step starts, * multiplies. */
        is_any_name =
            str_is_among(token, "*") && (!before.len || str_is_among(before, "/ // ( [ , @ : ::"));
        if (str_is_among(token, "/ //") && !follows_step)
            return ANYWHERE;
        if (str_is_among(after, "::") &&
            !str_is_among(token, "child attribute self descendant descendant-or-self"))
            return ANYWHERE;
        if (str_is_among(token, "id") && str_is_among(after, "("))
            return ANYWHERE;
        if (str_is_among(token, "..") && !skip_to_attribute(&rest))
            levels++;
    }
    return levels;
}

typedef struct {
    Str name; /* the local one, or * */
    bool is_descendant;
} RowStep;

typedef LIST(RowStep) RowSteps;

/* From after a [ to after its ]. Gives what the unit must hold: 0 for the step's element, 1 for its
 * parent, and so on; or -1 for a test of one attribute, which needs nothing. */
static int
predicate_reach(Arena *arena, const char **rest)
{
    const char *start = *rest;
    bool has_comparison = false, has_position = false;
    int tokens = 0;
    Str last = {0};
    for (int open = 1; open && **rest; tokens++) {
        Str token = next_token(rest);
        open += str_is_among(token, "[") - str_is_among(token, "]") + str_is_among(token, "(") -
                str_is_among(token, ")");
        has_comparison |= open == 1 && str_is_among(token, "= < >");
        has_position |= str_is_among(token, "position last");
        last = open ? token : last;
    }
    const char *inside = arena_text(arena, (Str){start, (size_t)(*rest - 1 - start)});
    if (*inside == '@' &&
        (tokens == 3 || (tokens == 5 && has_comparison && strchr("'\"", *last.ptr))))
        return -1;
    /* Anything but a comparison may be a number, which is a position among the siblings. */
    bool is_test = (has_comparison && !has_position) || xml_is_name(str_of(inside));
    return MAX(levels_climbed(inside), !is_test);
}

/* The index of the last step that may be the unit, or a negative number. */
static int
read_row_steps(Arena *arena, const char *rest, RowSteps *steps)
{
    int last = ANYWHERE;
    for (Str token = next_token(&rest); token.len;) {
        RowStep *step = LIST_ADD(arena, steps);
        if (!str_is_among(token, "/ //"))
            return -1;
        step->is_descendant = token.len == 2;
        step->name = next_token(&rest);
        token = next_token(&rest);
        if (str_is_among(token, ":")) {
            step->name = next_token(&rest);
            token = next_token(&rest);
        }
        if (!xml_is_name(step->name) && !str_is_among(step->name, "*"))
            return -1;
        for (; str_is_among(token, "["); token = next_token(&rest)) {
            int reach = predicate_reach(arena, &rest);
            last = reach < 0 ? last : MIN(last, steps->count - 1 - reach);
        }
    }
    return last;
}

static void
add_prefixes(Arena *arena, PathReach *reach, const char *path, bool is_of_rows)
{
    const char *rest = path;
    for (Str before = {0}, token; (token = next_token(&rest)).len; before = token)
        if (str_is_among(token, ":") && !str_is_among(before, "xml"))
            *LIST_ADD(arena, &reach->prefixes) =
                (PathPrefix){arena_text(arena, before), path, is_of_rows};
}

PathReach
path_reach(Arena *arena, const char *rows, const TextList *columns)
{
    RowSteps steps = {0};
    int unit = read_row_steps(arena, rows, &steps);
    unit = MIN(unit, steps.count - 1);
    for (int i = 0; i < columns->count; i++) {
        int highest = steps.count - 1 - levels_climbed(columns->items[i]);
        unit = MIN(unit, highest);
    }
    bool at_any_depth = false;
    for (int i = 0; i <= unit; i++)
        at_any_depth |= steps.items[i].is_descendant;
    PathReach reach = {0};
    if (unit < 0 || (at_any_depth && str_is_among(steps.items[unit].name, "*")))
        return reach;
    if (at_any_depth)
        reach.unit_name = arena_text(arena, steps.items[unit].name);
    else
        reach.unit_depth = unit + 1;
    add_prefixes(arena, &reach, rows, true);
    for (int i = 0; i < columns->count; i++)
        add_prefixes(arena, &reach, columns->items[i], false);
    return reach;
}
