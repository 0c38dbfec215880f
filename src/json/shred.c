/* The shredder. Each worker turns the plan into a trie of *shapes*, one for each place in a
 * document that a path passes through, and walks the trie and the text together.
 *
 * Documents of one source look alike, so the text between two values of an object (comma, line
 * break, indentation, key and colon) is nearly always what it was the last time. Each shape
 * remembers the few *gaps* that have followed it. A gap that matches byte for byte was validated
 * when it was learnt, and already names the next member: one comparison stands for all the
 * scanning and the key lookup. Places that no path wants get shapes too, up to a limit. What is
 * remembered changes only the speed, never the result. */
#include "json/shred.h"

#include "base/limits.h"
#include "base/mem.h"
#include "json/shred_trie.h"

/* ---- The tables ---- */

void
json_shredder_reset(JsonShredder *shredder)
{
    for (int i = 0; i < shredder->plan->levels.count; i++)
        shredder->levels[i].table.count = 0;
    shredder->doubts.len = 0;
}

const Str *
json_shredder_doubts(const JsonShredder *shredder, size_t *count)
{
    *count = shredder->doubts.len / sizeof(Str);
    return (const Str *)shredder->doubts.data;
}

/* Takes the place of the doubts within it. Gives `end`, which is NULL after a failure. */
static const char *
note_doubt(JsonShredder *shredder, const char *start, const char *end)
{
    Buf *doubts = &shredder->doubts;
    if (!shredder->plan->notes_doubts || !end)
        return end;
    while (doubts->len && ((const Str *)(doubts->data + doubts->len))[-1].ptr >= start)
        doubts->len -= sizeof(Str);
    buf_add(doubts, &(Str){start, (size_t)(end - start)}, sizeof(Str));
    return end;
}

const JsonTable *
json_shredder_table(const JsonShredder *shredder, int level)
{
    return &shredder->levels[level].table;
}

static size_t
parent_row_count(const JsonShredder *shredder, int level)
{
    return shredder->levels[shredder->plan->levels.items[level].parent].table.count;
}

JSON_INLINE JsonRow *
row_add(JsonShredder *shredder, int number, size_t index)
{
    Level *level = &shredder->levels[number];
    JsonTable *table = &level->table;
    if (table->count == level->capacity) {
        level->capacity = MAX(level->capacity * 2, 16);
        table->rows = mem_realloc(table->rows, level->capacity * table->row_bytes);
    }
    JsonRow *row = memset(json_table_row(table, table->count++), 0, table->row_bytes);
    row->parent = number ? (uint32_t)parent_row_count(shredder, number) - 1 : 0;
    row->index = (uint32_t)index;
    return row;
}

static void
drop_children_from(JsonShredder *shredder, int level, size_t parent)
{
    JsonTable *table = &shredder->levels[level].table;
    while (table->count && json_table_row(table, table->count - 1)->parent >= parent)
        table->count--;
}

static void
drop_orphans(JsonShredder *shredder)
{
    for (int i = 1; i < shredder->plan->levels.count; i++)
        drop_children_from(shredder, i, parent_row_count(shredder, i));
}

/* Undoes what an earlier member with the same key left in the current row and below it. */
static void
forget(JsonShredder *shredder, const Shape *shape, JsonCell *cells)
{
    for (; shape; shape = shape->also) {
        if (shape->field != NONE)
            cells[shape->field] = (JsonCell){0};
        if (shape->level != NONE) {
            drop_children_from(shredder, shape->level,
                               parent_row_count(shredder, shape->level) - 1);
            drop_orphans(shredder);
        }
        for (int i = 0; i < shape->members.count; i++)
            forget(shredder, shape->members.items[i], cells);
        for (int i = 0; i < shape->elements.count; i++) {
            if (!shape->elements.items[i].shape->parent) /* else it is a member too */
                forget(shredder, shape->elements.items[i].shape, cells);
        }
    }
}

/* Marks each row from `first` on whose key comes again later. */
static void
mark_replaced_members(JsonShredder *shredder, const JsonTable *table, size_t first)
{
    JsonKeySet seen = json_key_set(&shredder->scratch, table->count - first);
    for (size_t i = table->count; i-- > first;) {
        JsonRow *row = json_table_row(table, i);
        if (!json_key_set_add(&seen, json_unquote(&shredder->scratch, json_cell_text(row->key))))
            row->index = JSON_ROW_REPLACED;
    }
    uint32_t index = 0;
    for (size_t i = first; i < table->count; i++) {
        if (json_table_row(table, i)->index != JSON_ROW_REPLACED)
            json_table_row(table, i)->index = index++;
    }
    arena_reset(&shredder->scratch);
}

/* ---- Scanning ---- */

static const char *scan_container(JsonShredder *shredder, Shape *shape, const char *at,
                                  JsonCell *cells, int depth);
static void scan_again(JsonShredder *shredder, Shape *shape, const char *at, JsonCell *cells);

/* `at` may be on space, but not past the end. */
JSON_INLINE const char *
scan_value(JsonShredder *shredder, Shape *shape, const char *at, JsonCell *cells, int depth)
{
    const char *end = shredder->end, *after;
    bool escaped = false;
    if (__builtin_expect(at == end || (unsigned char)*at <= ' ', 0) &&
        (at = json_skip_long_space(at, end)) == end)
        return json_fail(shredder->fault, at, "expected a value");
    if (*at == '"')
        after = json_scan_string(at, end, &escaped, shredder->fault);
    else if (char_is_digit(*at) || *at == '-')
        after = json_scan_number(at, end, shredder->fault);
    else if (*at == '{' || *at == '[')
        after = scan_container(shredder, shape, at, cells, depth);
    else
        after = json_scan_word(at, end, shredder->fault);
    if (!after)
        return NULL;
    if (shape->field != NONE)
        cells[shape->field] = (JsonCell){at, (uint32_t)(after - at), escaped};
    if (__builtin_expect(shape->also != NULL, 0))
        scan_again(shredder, shape->also, at, cells);
    return after;
}

/* The value at `at` has been validated, so this cannot fail. */
static void
scan_again(JsonShredder *shredder, Shape *shape, const char *at, JsonCell *cells)
{
    scan_value(shredder, shape, at, cells, 0);
}

JSON_INLINE uint64_t
equal_bytes_32(const char *a, const char *b)
{
    uint64_t bits = 0;
#ifdef __SSE2__
    for (int i = 0; i < 32; i += 16) {
        __m128i same = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(a + i)),
                                      _mm_loadu_si128((const __m128i *)(b + i)));
        bits |= (uint64_t)_mm_movemask_epi8(same) << i;
    }
#else
    for (int i = 0; i < 32; i++)
        bits |= (uint64_t)(a[i] == b[i]) << i;
#endif
    return bits;
}

JSON_INLINE bool
gap_matches(const Gap *gap, const char *at, const char *end)
{
    uint64_t differing = gap->mask & ~equal_bytes_32(gap->text, at);
    if (differing && !(uint32_t)differing)
        differing &= ~(equal_bytes_32(gap->text + 32, at + 32) << 32);
    return !differing && gap->len <= (size_t)(end - at);
}

/* Whether a place that no path wants may have a shape of its own. */
static bool
may_learn(JsonShredder *shredder)
{
    if (shredder->learnt_shapes == LEARNT_SHAPES_MAX)
        return false;
    shredder->learnt_shapes++;
    return true;
}

static Shape *
find_member(JsonShredder *shredder, Shape *shape, Str quoted, bool escaped)
{
    Str key =
        escaped ? json_unquote(&shredder->scratch, quoted) : str_slice(quoted, 1, quoted.len - 1);
    Shape **slot = member_slot(shredder, shape, key);
    if (!*slot && !shape->others && key.len < GAP_BYTES &&
        shape->learnt_members < LEARNT_MEMBERS_MAX && may_learn(shredder)) {
        shape->learnt_members++;
        *slot = shred_member_new(shredder, shape, key);
    }
    if (escaped)
        arena_reset(&shredder->scratch);
    return *slot ? *slot : shape->others ? shape->others : shredder->stranger;
}

/* From an object's opening brace, or the end of a member, to the next member's value or past the
 * closing brace. `key` is left empty for the latter. */
static const char *
scan_gap(JsonShredder *shredder, const char *at, bool first, Str *key, bool *escaped)
{
    const char *end = shredder->end;
    at = json_skip_space(at + first, end);
    if (at < end && *at == '}')
        return at + 1;
    if (!first && (at == end || *at != ','))
        return json_fail(shredder->fault, at, json_after_member);
    return json_scan_key(at + !first, end, key, escaped, shredder->fault);
}

/* Reads a gap that is not among `gaps`, and remembers it there. */
static __attribute__((noinline)) const char *
learn_gap(JsonShredder *shredder, Shape *shape, Gap *gaps, const char *at, Shape **member)
{
    Str key = {0};
    bool escaped = false;
    const char *after = scan_gap(shredder, at, gaps == shape->opening, &key, &escaped);
    if (!after)
        return NULL;
    *member = key.len ? find_member(shredder, shape, key, escaped) : NULL;
    size_t length = (size_t)(after - at);
    /* The stranger is shared by all objects, so what follows it in one says nothing of another. */
    if (length < GAP_BYTES && gaps != shredder->stranger->following) {
        int slot = 0;
        while (slot < GAPS_REMEMBERED && gaps[slot].len != SIZE_MAX)
            slot++;
        if (slot == GAPS_REMEMBERED) {
            slot = 0;
            memmove(gaps + 1, gaps, (GAPS_REMEMBERED - 1) * sizeof *gaps);
        }
        gaps[slot] = (Gap){.mask = (UINT64_C(1) << length) - 1, .len = length, .member = *member};
        memcpy(gaps[slot].text, at, length);
    }
    return after;
}

JSON_INLINE const char *
scan_object(JsonShredder *shredder, Shape *shape, const char *at, JsonCell *cells, int depth)
{
    const char *start = at, *end = shredder->end;
    uint64_t object = ++shredder->objects;
    bool doubtful = false;
    for (Gap *gaps = shape->opening;;) {
        Shape *member;
        const Gap *gap = gaps;
        if (gap_matches(gap, at, end) || gap_matches(++gap, at, end) ||
            gap_matches(++gap, at, end)) {
            at += gap->len;
            member = gap->member;
        } else {
            Shape *found = NULL;
            if (!(at = learn_gap(shredder, shape, gaps, at, &found)))
                return NULL;
            member = found;
        }
        if (!member)
            return doubtful ? note_doubt(shredder, start, at) : at;
        if (__builtin_expect(member->object == object, 0)) {
            doubtful = true;
            if (member->has_parts)
                forget(shredder, member, cells);
        }
        member->object = object;
        if (!(at = scan_value(shredder, member, at, cells, depth)))
            return NULL;
        gaps = member->following;
    }
}

/* The same for an object whose members are the rows of a level. */
static const char *
scan_object_rows(JsonShredder *shredder, Shape *shape, const char *at, int depth)
{
    const JsonTable *table = &shredder->levels[shape->level].table;
    size_t first = table->count;
    for (;;) {
        Str key = {0};
        bool escaped = false;
        if (!(at = scan_gap(shredder, at, table->count == first, &key, &escaped)))
            return NULL;
        if (!key.len)
            break;
        JsonRow *row = row_add(shredder, shape->level, 0);
        row->key = (JsonCell){key.ptr, (uint32_t)key.len, escaped};
        if (!(at = scan_value(shredder, shape->rest, at, row->cells, depth)))
            return NULL;
    }
    mark_replaced_members(shredder, table, first);
    return at;
}

/* Negative indexes sort first. They can be placed only once the array has ended. */
static __attribute__((noinline)) void
scan_from_end(JsonShredder *shredder, const Shape *shape, Str array, size_t count, JsonCell *cells)
{
    for (int i = 0; i < shape->elements.count && shape->elements.items[i].index < 0; i++) {
        int64_t index = shape->elements.items[i].index + (int64_t)count;
        if (index >= 0)
            scan_again(shredder, shape->elements.items[i].shape, json_element(array, index).ptr,
                       cells);
    }
}

static const char *
scan_array(JsonShredder *shredder, Shape *shape, const char *at, JsonCell *cells, int depth)
{
    const char *start = at, *end = shredder->end;
    at = json_skip_space(at + 1, end);
    if (at < end && *at == ']')
        return at + 1;
    if (!shape->rest)
        shape->rest = may_learn(shredder) ? shred_shape_new(shredder) : shredder->stranger;
    int listed = 0;
    while (listed < shape->elements.count && shape->elements.items[listed].index < 0)
        listed++;
    bool from_end = listed > 0;

    size_t count = 0;
    for (;; at = json_skip_space(at + 1, end)) {
        Shape *element = shape->rest;
        if (shape->level != NONE)
            cells = row_add(shredder, shape->level, count)->cells;
        else if (listed < shape->elements.count &&
                 shape->elements.items[listed].index == (int64_t)count)
            element = shape->elements.items[listed++].shape;
        if (!(at = scan_value(shredder, element, at, cells, depth)))
            return NULL;
        count++;
        at = json_skip_space(at, end);
        if (at == end || *at != ',')
            break;
    }
    if (at == end || *at != ']')
        return json_fail(shredder->fault, at, json_after_element);
    if (from_end)
        scan_from_end(shredder, shape, (Str){start, (size_t)(at + 1 - start)}, count, cells);
    return at + 1;
}

static const char *
scan_container(JsonShredder *shredder, Shape *shape, const char *at, JsonCell *cells, int depth)
{
    if (depth >= LIMIT_NESTING)
        return json_fail(shredder->fault, at, json_too_deep);
    bool is_object = *at == '{', is_level = shape->level != NONE;
    if (shape == shredder->stranger ||
        (is_level && shape->each == (is_object ? PATH_ELEMENTS : PATH_MEMBERS)))
        return note_doubt(shredder, at, json_scan_value(at, shredder->end, depth, shredder->fault));
    if (!is_object)
        return scan_array(shredder, shape, at, cells, depth + 1);
    if (is_level)
        return scan_object_rows(shredder, shape, at, depth + 1);
    return scan_object(shredder, shape, at, cells, depth + 1);
}

size_t
json_shred_first(JsonShredder *shredder, Str text, int depth, JsonFault *fault)
{
    shredder->end = text.ptr + text.len;
    shredder->fault = fault;
    JsonRow *row = row_add(shredder, 0, 0);
    const char *after =
        scan_value(shredder, shredder->levels[0].shape, text.ptr, row->cells, depth);
    if (after)
        return (size_t)(after - text.ptr);
    json_shred_undo(shredder);
    return 0;
}

bool
json_shred(JsonShredder *shredder, Str text, JsonFault *fault)
{
    size_t length = json_shred_first(shredder, text, 0, fault);
    if (!length)
        return false;
    if (length == text.len || json_scan_end(text.ptr + length, text.ptr + text.len, fault))
        return true;
    json_shred_undo(shredder);
    return false;
}

void
json_shred_nothing(JsonShredder *shredder)
{
    row_add(shredder, 0, 0);
}

void
json_shred_undo(JsonShredder *shredder)
{
    shredder->levels[0].table.count--;
    drop_orphans(shredder);
}
