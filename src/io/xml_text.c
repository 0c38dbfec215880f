/* Escapes text for XML, and walks over tags without building anything. */
#include "io/xml_text.h"

#include "data/number.h"

#include <stdlib.h>
#include <utf8proc.h>

static const char *
escape_of(char c, bool in_attribute)
{
    switch (c) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '\r':
        return "&#13;";
    case '"':
        return in_attribute ? "&quot;" : "\"";
    case '\n':
        return in_attribute ? "&#10;" : "\n";
    case '\t':
        return in_attribute ? "&#9;" : "\t";
    default:
        return NULL;
    }
}

bool
xml_escape(Buf *out, Str text, bool in_attribute)
{
    size_t start = 0;
    for (size_t at = 0; at < text.len; at++) {
        unsigned char c = (unsigned char)text.ptr[at];
        if (c == 0xef && at + 2 < text.len && text.ptr[at + 1] == '\xbf' &&
            (unsigned char)text.ptr[at + 2] >= 0xbe)
            return false;
        if (c > '>' || (c >= ' ' && c != '&' && c != '<' && c != '>' && c != '"'))
            continue;
        const char *escape = escape_of((char)c, in_attribute);
        if (!escape)
            return false;
        buf_add_str(out, str_slice(text, start, at));
        buf_add_text(out, escape);
        start = at + 1;
    }
    buf_add_str(out, str_slice(text, start, text.len));
    return true;
}

bool
xml_is_name(Str name)
{
    for (size_t at = 0; at < name.len; at++) {
        char c = name.ptr[at];
        bool starts = char_is_alpha(c) || c == '_' || c == ':' || (c & 0x80);
        if (!starts && !(at && (char_is_digit(c) || c == '-' || c == '.')))
            return false;
    }
    return name.len;
}

/* Past the comment, CDATA or instruction at `at`; NULL if it does not end. */
static const char *
skip_special(const char *at, const char *end)
{
    Str rest = {at, (size_t)(end - at)};
    const char *mark = str_starts_with(rest, STR("<!--"))  ? "-->"
                       : str_starts_with(rest, STR("<![")) ? "]]>"
                                                           : ">";
    const char *found = memmem(at, rest.len, mark, strlen(mark));
    return found ? found + strlen(mark) : NULL;
}

bool
xml_next_tag(Str *rest, XmlTag *tag)
{
    if (!rest->len)
        return false;
    const char *at = rest->ptr, *end = at + rest->len;
    for (;;) {
        while (at < end && *at != '<')
            at++;
        if (end - at < 3)
            return false;
        if (at[1] != '!' && at[1] != '?')
            break;
        at = skip_special(at, end);
        if (!at)
            return false;
    }
    const char *start = at;
    tag->closes = at[1] == '/';
    const char *name = at += 1 + tag->closes;
    for (; at < end && *at != '>' && *at != '/' && (unsigned char)*at > ' '; at++)
        name = *at == ':' ? at + 1 : name;
    const char *name_end = at;
    for (char quote = 0; at < end && (quote || *at != '>'); at++)
        if (*at == '"' || *at == '\'')
            quote = (char)(!quote ? *at : quote == *at ? 0 : quote);
    if (at == end)
        return false;
    tag->is_empty = at[-1] == '/' && !tag->closes;
    tag->name = (Str){name, (size_t)(name_end - name)};
    tag->attributes = (Str){name_end, (size_t)(at - tag->is_empty - name_end)};
    tag->before = (Str){rest->ptr, (size_t)(start - rest->ptr)};
    tag->whole = (Str){start, (size_t)(at + 1 - start)};
    *rest = (Str){at + 1, (size_t)(end - at - 1)};
    return true;
}

bool
xml_find_tag(Str *rest, const char *name, XmlTag *tag)
{
    while (xml_next_tag(rest, tag))
        if (!tag->closes && xml_tag_is(tag, name))
            return true;
    return false;
}

bool
xml_take_content(Str *rest, const XmlTag *tag, Str *content)
{
    *content = (Str){rest->ptr, 0};
    for (XmlTag inner; !tag->is_empty;) {
        if (!xml_next_tag(rest, &inner))
            return false;
        content->len = (size_t)(inner.whole.ptr - content->ptr);
        if (inner.closes && str_equal(inner.name, tag->name))
            break;
    }
    return true;
}

bool
xml_next_attribute(Str *rest, Str *name, Str *value)
{
    const char *at = rest->ptr, *end = at + rest->len, *start = at;
    for (; at < end && *at != '='; at++)
        if (*at == ':' || (at == start && char_is_space(*at)))
            start = at + 1;
    *name = (Str){start, (size_t)(at - start)};
    while (name->len && char_is_space(start[name->len - 1]))
        name->len--;
    while (at < end && *at != '"' && *at != '\'')
        at++;
    if (at == end)
        return false;
    char quote = *at++;
    for (start = at; at < end && *at != quote;)
        at++;
    if (at == end)
        return false;
    *value = (Str){start, (size_t)(at - start)};
    *rest = (Str){at + 1, (size_t)(end - at - 1)};
    return true;
}

Str
xml_attribute(const XmlTag *tag, const char *name)
{
    for (Str rest = tag->attributes, key, value; xml_next_attribute(&rest, &key, &value);)
        if (str_equal(key, str_of(name)))
            return value;
    return (Str){0};
}

int64_t
xml_attribute_int(const XmlTag *tag, const char *name, int64_t fallback)
{
    int64_t value = 0;
    return int_parse(xml_attribute(tag, name), &value) ? value : fallback;
}

/* `text` starts with &. Gives the bytes used. */
static size_t
add_reference(Buf *out, Str text)
{
    static const char *const names[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (str_starts_with(text, str_of(names[i]))) {
            buf_add_char(out, "&<>\"'"[i]);
            return strlen(names[i]);
        }
    }
    const char *end = memchr(text.ptr, ';', MIN(text.len, 16));
    long code = 0;
    if (end && text.ptr[1] == '#')
        code = text.ptr[2] == 'x' ? strtol(text.ptr + 3, NULL, 16) : strtol(text.ptr + 2, NULL, 10);
    if (code <= 0 || code > 0x10ffff || !utf8proc_codepoint_valid((int32_t)code)) {
        buf_add_char(out, '&');
        return 1;
    }
    buf_add_code_point(out, (int32_t)code);
    return (size_t)(end + 1 - text.ptr);
}

void
xml_unescape(Buf *out, Str raw)
{
    while (raw.len) {
        size_t used = 0;
        while (used < raw.len && raw.ptr[used] != '&' && raw.ptr[used] != '<' &&
               raw.ptr[used] != '\r')
            used++;
        if (used) {
            buf_add(out, raw.ptr, used);
        } else if (*raw.ptr == '&') {
            used = add_reference(out, raw);
        } else if (*raw.ptr == '\r') {
            buf_add_char(out, '\n');
            used = str_starts_with(raw, STR("\r\n")) ? 2 : 1;
        } else {
            const char *end = skip_special(raw.ptr, raw.ptr + raw.len);
            used = end ? (size_t)(end - raw.ptr) : raw.len;
            if (end && str_starts_with(raw, STR("<![CDATA[")))
                buf_add_str(out, str_slice(raw, 9, used - 3));
        }
        raw = str_slice(raw, used, raw.len);
    }
}

const char *
xml_attribute_text(Arena *arena, const XmlTag *tag, const char *name)
{
    Buf text = {0};
    xml_unescape(&text, xml_attribute(tag, name));
    return buf_finish(&text, arena);
}
