/* JSON Lines are cut at a line break found from the end, which costs nothing and survives broken
 * lines. Indented objects are cut at unindented braces. Anything else is skimmed from the start,
 * following only strings and brackets. */
#include "io/json_split.h"

#include "data/json_skim.h"
#include "data/utf8.h"

JsonLines
json_sniff_lines(const JsonLayout *layout, Str head, bool whole)
{
    enum { SNIFF_BYTES = 1 << 20, SNIFF_LINES = 3 };
    if (layout->lines)
        return JSON_LINES_YES;
    bool cut = head.len > SNIFF_BYTES;
    Str rest = str_slice(head, 0, MIN(head.len, SNIFF_BYTES)), line;
    for (int seen = 0; seen < SNIFF_LINES && str_split(&rest, '\n', &line);) {
        if (!rest.ptr && (cut || !whole))
            return cut ? JSON_LINES_NO : JSON_LINES_UNKNOWN;
        Str text = str_trim(line);
        if (!text.len)
            continue;
        char first = text.ptr[0], last = text.ptr[text.len - 1];
        bool closed = (first == '{' && last == '}') || (first == '[' && last == ']');
        if (seen++ ? closed && text.ptr == line.ptr : closed || (first != '{' && first != '['))
            return JSON_LINES_YES;
        if (seen == 1 && (first == '[' || last == '[' || last == '{'))
            break;
    }
    return JSON_LINES_NO;
}

int64_t
json_column_after(Str text, int64_t before)
{
    const char *line_break = text.len ? memrchr(text.ptr, '\n', text.len) : NULL;
    int64_t column = line_break ? 0 : before;
    size_t at = line_break ? (size_t)(line_break + 1 - text.ptr) : 0;
#ifdef __SSE2__
    __m128i sums = _mm_setzero_si128();
    for (; at + 16 <= text.len; at += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text.ptr + at));
        __m128i starts = _mm_cmpgt_epi8(bytes, _mm_set1_epi8((char)0xBF));
        sums += _mm_sad_epu8(starts & _mm_set1_epi8(1), _mm_setzero_si128());
    }
    column += sums[0] + sums[1];
#endif
    return column + (int64_t)utf8_length(str_slice(text, at, text.len));
}

static bool
is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* No valid value goes on over a line break that has no punctuation on either side. */
static size_t
split_lines(JsonSplitter *splitter, Str text)
{
    const char *floor = text.ptr + splitter->scanned, *end = text.ptr + text.len;
    while (end > floor && json_is_space(end[-1]))
        end--;
    splitter->scanned = (size_t)(end - text.ptr);
    for (const char *at = end; (at = memrchr(floor, '\n', (size_t)(at - floor)));) {
        size_t cut = (size_t)(at + 1 - text.ptr);
        char next = *json_skip_space(at, end);
        while (at > floor && json_is_space(at[-1]))
            at--;
        if (!is_one_of(next, ",:]}") && (at == text.ptr || !is_one_of(at[-1], ",:[{")))
            return cut;
    }
    return 0;
}

const char *
json_find_document_end(const char *start, const char *at, const char *end)
{
    while ((at = memchr(at, '}', (size_t)(end - at)))) {
        bool unindented = at > start && at[-1] == '\n';
        const char *next = json_skip_space(++at, end);
        if (next < end && *next == '{' && (unindented || next[-1] == '\n'))
            return at;
    }
    return NULL;
}

/* Indented objects are cut where the reader would end a broken one, so that it is set aside in the
 * same way whatever the size of blocks. Where that gives no cut for long, skimming takes over. */
static size_t
split_documents(JsonSplitter *splitter, Str text)
{
    enum { PATIENCE_BYTES = 4 << 20 };
    const char *end = text.ptr + text.len, *cut = text.ptr;
    for (const char *at = text.ptr + splitter->scanned;
         (at = json_find_document_end(text.ptr, at, end));)
        cut = json_skip_space(at, end);
    Str filled = str_trim(text);
    splitter->skimming = cut == text.ptr && text.len > PATIENCE_BYTES;
    splitter->scanned = splitter->skimming ? 0 : (size_t)(filled.ptr - text.ptr) + filled.len - 1;
    return (size_t)(cut - text.ptr);
}

/* Goes to just past the closing quote, or else to the end or one past it. */
static size_t
skim_string(const JsonLayout *layout, JsonSplitter *splitter, Str text, size_t at)
{
    while (at < text.len) {
        unsigned plain = json_plain_bytes(text.ptr + at);
        at += plain;
        if (at >= text.len)
            return text.len;
        if (plain == 16)
            continue;
        if (text.ptr[at] != '"') {
            at += 1 + (text.ptr[at] == '\\');
            continue;
        }
        splitter->in_string = false;
        int level = splitter->on_path;
        if (level && level == splitter->depth && level <= layout->root.steps.count) {
            const JsonStep *step = &layout->root.steps.items[level - 1];
            Str key = str_slice(text, splitter->string_start, at + 1);
            JsonFault fault;
            splitter->key_matches = json_scan_value(key.ptr, key.ptr + key.len, 0, &fault) &&
                                    json_step_takes_key(step, key);
        }
        return at + 1;
    }
    return at;
}

static void
skim_open(const JsonLayout *layout, JsonSplitter *splitter, bool is_object)
{
    int level = splitter->on_path;
    if (splitter->depth++ != level || level > layout->root.steps.count)
        return;
    if (level) {
        const JsonStep *step = &layout->root.steps.items[level - 1];
        bool in_object = splitter->objects >> (level - 1) & 1;
        if (in_object ? !splitter->key_matches : !json_step_takes_index(step, splitter->index))
            return;
    }
    splitter->objects = (splitter->objects & ~(UINT64_MAX << level)) | (uint64_t)is_object << level;
    splitter->on_path++;
    splitter->index = 0;
}

static void
skim_close(JsonSplitter *splitter)
{
    if (!splitter->depth || splitter->depth-- != splitter->on_path)
        return;
    splitter->on_path--;
    splitter->index = INT64_MIN; /* the root has been passed */
}

/* Inside a container that is off the root path only brackets matter. It stops after that container,
 * at a backslash, or near the end. */
static size_t
skim_container(JsonSplitter *splitter, Str text, size_t at)
{
    int64_t open = splitter->depth - splitter->on_path;
    Str whole_words = str_slice(text, at, text.len - (text.len - at) % 64);
    at += json_skim(whole_words, &open, &splitter->in_string);
    splitter->depth = splitter->on_path + open;
    return at;
}

static size_t
split_values(const JsonLayout *layout, JsonSplitter *splitter, Str text)
{
    int root_steps = layout->root.steps.count;
    size_t at = splitter->scanned, cut = 0;
    while (at < text.len) {
        if (splitter->in_string) {
            at = skim_string(layout, splitter, text, at);
            continue;
        }
        char c = text.ptr[at++];
        if (c == '"') {
            splitter->in_string = true;
            splitter->string_start = at - 1;
        } else if (c == '\n') {
            at = (size_t)(json_skip_space(text.ptr + at, text.ptr + text.len) - text.ptr);
        } else if (c == ',' && splitter->depth == splitter->on_path) {
            splitter->index++;
            if (layout->split_arrays && splitter->on_path > root_steps &&
                at > layout->least_bytes && !(splitter->objects >> root_steps & 1)) {
                cut = at;
                splitter->cut.in_array = true;
                splitter->cut.index = splitter->index;
                splitter->cut.objects = splitter->objects;
            }
        } else if (c == '{' || c == '[') {
            if (!splitter->depth && at > 1) {
                cut = at - 1;
                splitter->cut.in_array = false;
            }
            skim_open(layout, splitter, c == '{');
            at = skim_container(splitter, text, at);
        } else if (c == '}' || c == ']') {
            skim_close(splitter);
        }
    }
    splitter->scanned = at;
    return cut;
}

size_t
json_split(const JsonLayout *layout, JsonSplitter *splitter, Str text)
{
    if (!splitter->lines && !(splitter->lines = json_sniff_lines(layout, text, false)))
        return 0;
    size_t cut = 0;
    if (splitter->lines == JSON_LINES_YES) {
        cut = split_lines(splitter, text);
    } else {
        splitter->skimming |=
            layout->root.steps.count || !str_starts_with(str_trim(text), STR("{"));
        if (!splitter->skimming)
            cut = split_documents(splitter, text);
        if (splitter->skimming)
            cut = split_values(layout, splitter, text);
    }
    splitter->scanned -= cut;
    splitter->string_start -= MIN(cut, splitter->string_start);
    splitter->cut.column = json_column_after(str_slice(text, 0, cut), splitter->cut.column);
    return cut;
}
