/* Parses a Kettle file into settings, and reads them. */
#include "front/kettle/settings.h"

#include "base/buf.h"
#include "data/number.h"
#include "io/xml.h"

static Setting *
setting_new(Arena *arena, const char *tag, const xmlNode *content, int line)
{
    Setting *setting = NEW(arena, Setting);
    *setting = (Setting){.tag = tag, .arena = arena, .line = line};
    Buf text = {0};
    bool is_leaf = true;
    for (; content; content = content->next) {
        is_leaf &= content->type != XML_ELEMENT_NODE;
        if (content->type == XML_TEXT_NODE || content->type == XML_CDATA_SECTION_NODE)
            buf_add_text(&text, (const char *)content->content);
    }
    if (is_leaf && text.len)
        setting->text = arena_text(arena, buf_str(&text));
    buf_free(&text);
    return setting;
}

static Setting *
from_element(Arena *arena, const xmlNode *element)
{
    int line = (int)libxml.xmlGetLineNo(element);
    Setting *setting = setting_new(arena, arena_text(arena, str_of((const char *)element->name)),
                                   element->children, line);
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        Setting *child =
            setting_new(arena, arena_printf(arena, "@%s", (const char *)attribute->name),
                        attribute->children, line);
        *LIST_ADD(arena, &setting->children) = child;
    }
    for (const xmlNode *node = element->children; node; node = node->next) {
        if (node->type == XML_ELEMENT_NODE) {
            Setting *child = from_element(arena, node);
            *LIST_ADD(arena, &setting->children) = child;
        }
    }
    return setting;
}

Status
settings_parse(Arena *arena, const char *file, Str xml, Setting **root, Error *err)
{
    TRY(xml_start(err));
    Arena scratch = {0};
    xmlDoc *document = NULL;
    Status st = xml_parse(&scratch, (XmlText){xml}, NULL, &document, err);
    *root = st == OK ? from_element(arena, libxml.xmlDocGetRootElement(document)) : NULL;
    arena_free(&scratch);
    return st == OK ? OK : error_context(err, ERR_USAGE, "%s: malformed XML", file);
}

/* Adds what the path names. With `all`, every element of each tag counts, not just the first. */
static void
collect(const Setting *from, Str path, bool all, SettingList *found)
{
    Str tag = {0};
    if (!path.len) {
        *LIST_ADD(from->arena, found) = (Setting *)from;
        return;
    }
    str_split(&path, '/', &tag);
    for (int i = 0; i < from->children.count; i++) {
        const Setting *child = from->children.items[i];
        if (!str_equal_nocase(str_of(child->tag), tag))
            continue;
        collect(child, path, all, found);
        if (path.len && !all)
            return;
    }
}

SettingList
setting_list(const Setting *from, const char *path)
{
    SettingList found = {0};
    if (from)
        collect(from, str_of(path), false, &found);
    return found;
}

Setting *
setting_find(const Setting *from, const char *path)
{
    SettingList found = setting_list(from, path);
    return found.count ? found.items[0] : NULL;
}

const char *
setting_text(const Setting *from, const char *path)
{
    SettingList found = setting_list(from, path);
    for (int i = 0; i < found.count; i++) /* Kettle too reads the first of a repeated tag */
        found.items[i]->read = true;
    return found.count ? found.items[0]->text : NULL;
}

const char *
setting_text_or(const Setting *from, const char *path, const char *fallback)
{
    const char *text = setting_text(from, path);
    return text ? text : fallback;
}

bool
setting_is(const Setting *from, const char *path, const char *word)
{
    return text_equal_nocase(setting_text(from, path), word);
}

bool
setting_is_on(const Setting *from, const char *path)
{
    return setting_is(from, path, "Y") || setting_is(from, path, "true");
}

bool
setting_is_on_or(const Setting *from, const char *path, bool fallback)
{
    return setting_text(from, path) ? setting_is_on(from, path) : fallback;
}

int64_t
setting_int(const Setting *from, const char *path, int64_t fallback)
{
    int64_t value = 0;
    return int_parse(str_of(setting_text(from, path)), &value) ? value : fallback;
}

static void
mark_read(Setting *setting)
{
    setting->read = true;
    for (int i = 0; i < setting->children.count; i++)
        mark_read(setting->children.items[i]);
}

void
setting_ignore(const Setting *from, const char *paths)
{
    SettingList found = {0};
    for (Str rest = str_of(paths), path; from && str_split(&rest, ' ', &path);)
        collect(from, path, true, &found);
    for (int i = 0; i < found.count; i++)
        mark_read(found.items[i]);
}

static bool
is_off(const Setting *setting)
{
    Str text = str_trim(str_of(setting->text));
    return !text.len || str_is_among_nocase(text, "N false 0 -1 none");
}

static void
add_unread(const Setting *from, const char *prefix, TextList *paths)
{
    for (int i = 0; i < from->children.count; i++) {
        const Setting *child = from->children.items[i];
        if (child->children.count)
            add_unread(child, arena_printf(from->arena, "%s%s/", prefix, child->tag), paths);
        if (child->read || is_off(child))
            continue;
        const char *path = arena_printf(from->arena, "%s%s", prefix, child->tag);
        bool known = false;
        for (int j = 0; j < paths->count; j++)
            known |= text_equal(paths->items[j], path);
        if (!known)
            *LIST_ADD(from->arena, paths) = path;
    }
}

TextList
settings_unread(const Setting *from)
{
    TextList paths = {0};
    add_unread(from, "", &paths);
    return paths;
}
