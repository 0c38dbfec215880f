/* The paths are merged into one tree of names, which the parser's events walk. A column takes the
 * first element or attribute that matches, and an element's value is all the text inside it. */
#include "steps/xml/plain_rows.h"

#include "io/xml_text.h"

typedef struct {
    int column;
    const char *attribute; /* NULL: the element's text */
} Wanted;

typedef struct Branch Branch;
struct Branch {
    const char *name; /* NULL for * */
    Branch *parent;
    LIST(Branch *) children;
    LIST(Wanted) wanted;
    bool wants_text;
};

struct PlainRows {
    Branch top, *row;
    int column_count;
    bool missing_is_empty;
};

/* A place in the text, or in the attributes, of a Walk. */
typedef struct {
    size_t start, end;

    bool is_found, is_open, is_text;
} Cell;

typedef struct {
    XmlListener listener;
    const PlainRows *plain;
    const Document *document;
    const Branch *at;
    int strayed; /* open elements below `at` that no path names */
    int open_texts, line;
    Buf text, attributes;
    Cell *cells;
    LIST(size_t) attribute_marks; /* for the row and each of its ancestors */
    bool in_row;
} Walk;

static bool
is_plain_name(Str name)
{
    return xml_is_name(name) && !memchr(name.ptr, ':', name.len);
}

static Branch *
add_child(Arena *arena, Branch *parent, const char *name)
{
    for (int i = 0; i < parent->children.count; i++)
        if (text_equal(parent->children.items[i]->name, name))
            return parent->children.items[i];
    Branch *child = NEW(arena, Branch);
    *child = (Branch){name, parent};
    return *LIST_ADD(arena, &parent->children) = child;
}

static bool
add_column(Arena *arena, PlainRows *plain, int column, Str path)
{
    Branch *at = plain->row;
    bool is_above = false;
    for (Str step; str_split(&path, '/', &step);) {
        if (str_equal(step, STR("."))) {
            continue;
        } else if (str_equal(step, STR("..")) && (is_above || at == plain->row) && at->parent) {
            at = at->parent;
            is_above = true;
        } else if (str_starts_with(step, STR("@")) && !path.ptr) {
            Str name = str_slice(step, 1, step.len);
            *LIST_ADD(arena, &at->wanted) = (Wanted){column, arena_text(arena, name)};
            return is_plain_name(name);
        } else if (is_plain_name(step) && !is_above) {
            at = add_child(arena, at, arena_text(arena, step));
        } else {
            return false;
        }
    }
    *LIST_ADD(arena, &at->wanted) = (Wanted){column};
    at->wants_text = true;
    return !is_above;
}

const PlainRows *
plain_rows_new(Arena *arena, const char *rows, const TextList *columns, bool missing_is_empty)
{
    PlainRows *plain = NEW(arena, PlainRows);
    *plain = (PlainRows){.row = &plain->top, columns->count, missing_is_empty};
    for (Str rest = str_of(rows + (*rows == '/')), step; str_split(&rest, '/', &step);) {
        bool is_any = str_equal(step, STR("*"));
        if (!is_any && !is_plain_name(step))
            return NULL;
        plain->row = add_child(arena, plain->row, is_any ? NULL : arena_text(arena, step));
    }
    for (int i = 0; i < columns->count; i++)
        if (!add_column(arena, plain, i, str_of(columns->items[i])))
            return NULL;
    return plain;
}

static const Branch *
find_child(const Branch *parent, const XmlElement *element)
{
    for (int i = 0; i < parent->children.count; i++) {
        const char *name = parent->children.items[i]->name;
        if (!name || (*name == *element->name && !element->prefix && !strcmp(name, element->name)))
            return parent->children.items[i];
    }
    return NULL;
}

static void
take_attribute(Walk *walk, const XmlElement *element, const Wanted *wanted)
{
    const char **each = (const char **)element->attributes;
    for (int i = 0; i < element->attribute_count; i++, each += 5) {
        if (each[1] || strcmp(each[0], wanted->attribute) != 0)
            continue;
        size_t start = walk->attributes.len;
        buf_add(&walk->attributes, each[3], (size_t)(each[4] - each[3]));
        walk->cells[wanted->column] = (Cell){start, walk->attributes.len, true};
        return;
    }
}

static Status
on_start(XmlListener *listener, const XmlElement *element, Error *err)
{
    Walk *walk = (Walk *)listener;
    const Branch *branch = walk->strayed ? NULL : find_child(walk->at, element);
    if (!branch) {
        walk->strayed++;
        return OK;
    }
    walk->at = branch;
    if (!walk->in_row) {
        walk->attribute_marks.items[walk->attribute_marks.count++] = walk->attributes.len;
        walk->in_row = branch == walk->plain->row;
        walk->line = listener->parser->input->line;
    }
    walk->open_texts += branch->wants_text;
    for (int i = 0; i < branch->wanted.count; i++) {
        const Wanted *wanted = &branch->wanted.items[i];
        if (walk->cells[wanted->column].is_found)
            continue;
        if (wanted->attribute)
            take_attribute(walk, element, wanted);
        else
            walk->cells[wanted->column] = (Cell){walk->text.len, 0, true, true, true};
    }
    return OK;
}

static Status
add_row(Walk *walk, Error *err)
{
    TRY(extract_add_row(walk->document, MAX(walk->line, 1), err));
    for (int i = 0; i < walk->plain->column_count; i++) {
        const Cell *cell = &walk->cells[i];
        Str all = buf_str(cell->is_text ? &walk->text : &walk->attributes);
        if (cell->is_found || walk->plain->missing_is_empty)
            extract_set(walk->document, i, str_slice(all, cell->start, cell->end));
    }
    walk->text.len = 0;
    return OK;
}

static void
forget(Walk *walk, const Branch *branch)
{
    for (int i = 0; i < branch->wanted.count; i++)
        walk->cells[branch->wanted.items[i].column] = (Cell){0};
    for (int i = 0; i < branch->children.count; i++)
        forget(walk, branch->children.items[i]);
}

static Status
on_end(XmlListener *listener, xmlNode *node, Error *err)
{
    Walk *walk = (Walk *)listener;
    if (walk->strayed) {
        walk->strayed--;
        return OK;
    }
    const Branch *branch = walk->at;
    walk->at = branch->parent;
    walk->open_texts -= branch->wants_text;
    for (int i = 0; i < branch->wanted.count; i++) {
        Cell *cell = &walk->cells[branch->wanted.items[i].column];
        cell->end = cell->is_open ? walk->text.len : cell->end;
        cell->is_open = false;
    }
    if (branch == walk->plain->row)
        TRY(add_row(walk, err));
    else if (walk->in_row)
        return OK;
    walk->in_row = false;
    walk->attributes.len = walk->attribute_marks.items[--walk->attribute_marks.count];
    forget(walk, branch);
    return OK;
}

static void
on_text(XmlListener *listener, Str text)
{
    Walk *walk = (Walk *)listener;
    if (walk->open_texts)
        buf_add_str(&walk->text, text);
}

Status
plain_rows_extract(const PlainRows *plain, const Document *document, Error *err)
{
    Arena *scratch = document->scratch;
    Walk walk = {{on_start, on_end, on_text},
                 plain,
                 document,
                 &plain->top,
                 .cells = NEW_ARRAY(scratch, Cell, plain->column_count)};
    size_t depth = 0;
    for (const Branch *branch = plain->row; branch; branch = branch->parent)
        depth++;
    walk.attribute_marks.items = RAW_ARRAY(scratch, size_t, depth);
    (void)buf_reserve(&walk.text, 1);
    (void)buf_reserve(&walk.attributes, 1);
    Status st =
        xml_parse(scratch, extract_xml_text(document), &walk.listener, &(xmlDoc *){NULL}, err);
    buf_free(&walk.text);
    buf_free(&walk.attributes);
    return st;
}
