/* The scanner takes 64 bytes at a time, and marks those that end a field or a record.
 *
 * walk_word defines the syntax, a byte at a time, and is the portable path. match_word gets the
 * same marks from vector comparisons, taking each quote to open or close a field. It checks that
 * guess, and leaves any word with something unusual in it (5" disk, an escape, a comment) to
 * walk_word. */
#include "io/csv_scan.h"

#include "io/byte_masks.h"
#include "io/text.h"

enum { AT_RECORD, AT_FIELD, AFTER_QUOTE, IN_BARE, IN_QUOTES, IN_COMMENT };

typedef struct {
    uint64_t fields, records; /* a record's end is also a field's; CRLF is marked at its CR */
} Marks;

static inline bool
stands_at(Str text, size_t at, Str mark)
{
    return mark.len && text.ptr[at] == mark.ptr[0] &&
           str_starts_with(str_slice(text, at, text.len), mark);
}

static inline void
walk_in_quotes(const CsvDialect *dialect, CsvState *state, Str text, size_t at)
{
    if (text.ptr[at] == dialect->quote)
        state->place = AFTER_QUOTE;
    else if (dialect->escape && text.ptr[at] == dialect->escape && at + 1 < text.len)
        state->skip_bytes =
            text.ptr[at + 1] == dialect->quote || text.ptr[at + 1] == dialect->escape;
}

static __attribute__((noinline)) Marks
walk_word(const CsvDialect *dialect, CsvState *outer, Str text, size_t start, size_t end)
{
    CsvState state = *outer;
    Marks marks = {0};
    for (size_t at = start; at < end; at++) {
        char c = text.ptr[at];
        uint64_t bit = (uint64_t)1 << (at - start);
        if (state.skip_bytes) {
            state.skip_bytes--;
        } else if (state.place == IN_QUOTES) {
            walk_in_quotes(dialect, &state, text, at);
        } else if (c == '\n' || c == '\r') {
            marks.fields |= bit;
            marks.records |= bit;
            state.place = AT_RECORD;
            state.skip_bytes = csv_next_line(text, at) - at - 1;
        } else if (state.place == IN_COMMENT ||
                   (state.place == AT_RECORD && stands_at(text, at, dialect->comment))) {
            state.place = IN_COMMENT;
        } else if (stands_at(text, at, dialect->delimiter)) {
            marks.fields |= bit;
            state.place = AT_FIELD;
            state.skip_bytes = dialect->delimiter.len - 1;
        } else if (c && c == dialect->quote && state.place != IN_BARE) {
            state.place = IN_QUOTES;
        } else if (dialect->trim && csv_is_padding(c) && state.place <= AT_FIELD) {
            state.place = AT_FIELD;
        } else {
            state.place = IN_BARE;
            state.skip_bytes = dialect->escape_unquoted && c && c == dialect->escape &&
                               at + 1 < text.len && csv_escapes_bare(dialect, text.ptr[at + 1]);
            state.skip_bytes |= c && c == dialect->bare_escape;
        }
    }
    *outer = state;
    return marks;
}

/* The bits of a word that only walk_word can judge, because of the dialect's options. */
FOR_AVX2 ALWAYS_INLINE uint64_t
optional_syntax(const CsvDialect *dialect, const char *word, uint64_t quotes, uint64_t line_starts,
                ByteMatcher match)
{
    const uint64_t last = (uint64_t)1 << 63;
    uint64_t bits = dialect->trim && csv_is_padding(word[63]) ? last : 0;
    if (dialect->escape) {
        uint64_t escapes = match(word, dialect->escape);
        bits |= dialect->escape_unquoted ? escapes : escapes & ((quotes | escapes) >> 1 | last);
    }
    if (dialect->bare_escape)
        bits |= match(word, dialect->bare_escape);
    if (dialect->comment.len)
        bits |= match(word, dialect->comment.ptr[0]) & line_starts;
    return bits;
}

/* What the bytes of a word are. A byte is at most one of: inside quotes, a closing quote, an end
 * (of a line too). Only the top bits matter to the next word. */
typedef struct {
    uint64_t inside, closers, ends, line_ends;
} Kinds;

static inline Kinds
kinds_before(unsigned place)
{
    return (Kinds){(uint64_t)(place == IN_QUOTES) << 63, (uint64_t)(place == AFTER_QUOTE) << 63,
                   (uint64_t)(place <= AT_FIELD) << 63, (uint64_t)(place == AT_RECORD) << 63};
}

static inline uint8_t
place_after(Kinds kinds)
{
    return (uint8_t)(IN_BARE + (kinds.inside >> 63) - (kinds.closers >> 63) -
                     2 * (kinds.ends >> 63) - (kinds.line_ends >> 63));
}

/* `last` describes the word before, and then this one. */
FOR_AVX2 ALWAYS_INLINE bool
match_word(const CsvDialect *dialect, char delimiter, bool has_options, Kinds *last,
           const char *word, Marks *marks, ByteMatcher match)
{
    uint64_t quotes = dialect->quote ? match(word, dialect->quote) : 0;
    uint64_t inside = mask_parity(quotes) ^ -(last->inside >> 63);
    uint64_t returns = match(word, '\r') & ~inside;
    uint64_t line_ends = (match(word, '\n') & ~inside) | returns;
    uint64_t ends = (match(word, delimiter) & ~inside) | line_ends;
    uint64_t closers = quotes & ~inside;
    uint64_t may_open = (ends | closers) << 1 | (last->ends | last->closers) >> 63;
    uint64_t unusual = (quotes & inside & ~may_open) | returns >> 63;
    if (has_options)
        unusual |=
            optional_syntax(dialect, word, quotes, line_ends << 1 | last->line_ends >> 63, match);
    if (__builtin_expect(unusual != 0, 0))
        return false;
    uint64_t second_halves = returns << 1 & line_ends & ~returns;
    *marks = (Marks){ends & ~second_halves, line_ends & ~second_halves};
    *last = (Kinds){inside, closers, ends, line_ends};
    return true;
}

/* What a scan collects. With no `ends`, and so no Lister, only the last record's end. */
typedef struct {
    uint32_t *ends, *lasts; /* `lasts` has the index in `ends` of each record's last field */
    size_t end_count, last_count;
    size_t last_record_end; /* plus one; 0 for none */
} Found;

typedef void (*Lister)(uint32_t *to, uint64_t bits, size_t base);

/* Listers write the positions of the bits, and may scribble on 16 more. */
static inline void
list_portable(uint32_t *to, uint64_t bits, size_t base)
{
    for (; bits; bits &= bits - 1)
        *to++ = (uint32_t)base + (uint32_t)__builtin_ctzll(bits);
}

FOR_AVX2 static inline void
list_avx2(uint32_t *to, uint64_t bits, size_t base)
{
    do {
#pragma GCC unroll 12
        for (int i = 0; i < 12; i++, bits &= bits - 1)
            *to++ = (uint32_t)(base + _tzcnt_u64(bits));
    } while (bits);
}

FOR_AVX512 static inline void
list_avx512(uint32_t *to, uint64_t bits, size_t base)
{
    const __m512i numbers = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    __m512i packed = _mm512_mask_compress_epi8(numbers, bits, numbers);
    int left = __builtin_popcountll(bits);
    do {
        __m512i offsets = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed));
        _mm512_storeu_si512(to, _mm512_add_epi32(offsets, _mm512_set1_epi32((int)base)));
        packed = _mm512_alignr_epi32(packed, packed, 4);
        to += 16;
    } while ((left -= 16) > 0);
}

ALWAYS_INLINE void
collect(Found *found, Marks marks, size_t base, Lister list)
{
    if (!list) {
        size_t end = base + WORD_BYTES - (size_t)__builtin_clzll(marks.records | 1);
        found->last_record_end = marks.records ? end : found->last_record_end;
        return;
    }
    if (!marks.fields)
        return;
    list(found->ends + found->end_count, marks.fields, base);
    uint32_t *last = found->lasts + found->last_count;
    found->last_count += (size_t)__builtin_popcountll(marks.records);
    do { /* two at a time, whether or not there are two, so that the branch is predictable */
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++, marks.records &= marks.records - 1)
            *last++ =
                (uint32_t)found->end_count +
                (uint32_t)__builtin_popcountll(marks.fields & ~marks.records & (marks.records - 1));
    } while (marks.records);
    found->end_count += (size_t)__builtin_popcountll(marks.fields);
}

/* Scans the whole words from `at` to `end`, and gives where it stopped. */
FOR_AVX2 ALWAYS_INLINE size_t
scan_words(const CsvDialect *shared, bool has_options, CsvState *state, Str text, size_t at,
           size_t end, Found *outer, ByteMatcher match, Lister list)
{
    const CsvDialect dialect = *shared;
    const char delimiter = dialect.delimiter.ptr[0];
    Found found = *outer;
    while (at + WORD_BYTES <= end) {
        if (!state->skip_bytes && state->place != IN_COMMENT) {
            Kinds last = kinds_before(state->place);
            Marks marks;
            for (; at + WORD_BYTES <= end && match_word(&dialect, delimiter, has_options, &last,
                                                        text.ptr + at, &marks, match);
                 at += WORD_BYTES)
                collect(&found, marks, at, list);
            state->place = place_after(last);
        }
        if (at + WORD_BYTES <= end) {
            collect(&found, walk_word(shared, state, text, at, at + WORD_BYTES), at, list);
            at += WORD_BYTES;
        }
    }
    *outer = found;
    return at;
}

/* Each of the four loops is compiled without what it does not need. */
FOR_AVX2 ALWAYS_INLINE size_t
scan_with(const CsvDialect *dialect, CsvState *state, Str text, size_t at, size_t end, Found *found,
          ByteMatcher match, Lister list)
{
    if (dialect->trim || dialect->escape || dialect->bare_escape || dialect->comment.len)
        return found->ends ? scan_words(dialect, true, state, text, at, end, found, match, list)
                           : scan_words(dialect, true, state, text, at, end, found, match, NULL);
    return found->ends ? scan_words(dialect, false, state, text, at, end, found, match, list)
                       : scan_words(dialect, false, state, text, at, end, found, match, NULL);
}

FOR_AVX2 static size_t
scan_avx2(const CsvDialect *dialect, CsvState *state, Str text, size_t at, size_t end, Found *found)
{
    return scan_with(dialect, state, text, at, end, found, match_avx2, list_avx2);
}

FOR_AVX512 static size_t
scan_avx512(const CsvDialect *dialect, CsvState *state, Str text, size_t at, size_t end,
            Found *found)
{
    return scan_with(dialect, state, text, at, end, found, match_avx512, list_avx512);
}

static void
scan(const CsvDialect *dialect, CsvState *state, Str text, size_t at, size_t end, Found *found)
{
    if (dialect->simd != SIMD_NONE && dialect->delimiter.len == 1)
        at = (dialect->simd == SIMD_AVX512 ? scan_avx512 : scan_avx2)(dialect, state, text, at, end,
                                                                      found);
    for (; at < end; at += WORD_BYTES)
        collect(found, walk_word(dialect, state, text, at, MIN(at + WORD_BYTES, end)), at,
                found->ends ? list_portable : NULL);
}

/* Where nothing can hide a line end, a search for the last record's may start at the last LF. */
static size_t
plain_prefix_bytes(const CsvDialect *dialect, Str text)
{
    if (dialect->simd == SIMD_NONE || dialect->escape_unquoted || dialect->bare_escape ||
        dialect->delimiter.len != 1 || memchr(text.ptr, dialect->quote, text.len))
        return 0;
    const char *last = memrchr(text.ptr, '\n', text.len);
    return last ? (size_t)(last - text.ptr) : 0;
}

size_t
csv_split(const CsvDialect *dialect, CsvState *state, Str text)
{
    /* What a byte means may depend on those after it, so the last few are left for later. */
    size_t lookahead = MAX(dialect->delimiter.len, dialect->comment.len);
    if (text.len <= state->scanned_bytes + lookahead)
        return 0;
    if (!state->scanned_bytes)
        state->scanned_bytes = plain_prefix_bytes(dialect, (Str){text.ptr, text.len - lookahead});
    Found found = {0};
    scan(dialect, state, text, state->scanned_bytes, text.len - lookahead, &found);
    state->scanned_bytes = text.len - lookahead;
    if (!found.last_record_end)
        return 0;
    *state = (CsvState){0};
    return csv_next_line(text, found.last_record_end - 1);
}

/* `one_line_each` says that no record holds a line end. */
static void
list_records(CsvTable *table, const Found *found, bool one_line_each)
{
    const Str text = table->text;
    const Str comment = table->dialect->comment;
    CsvRecord *out = table->records;
    CsvRecord record = {0};
    for (size_t i = 0; i < found->last_count; i++) {
        uint32_t end = found->ends[found->lasts[i]];
        record.count = found->lasts[i] + 1 - record.first;
        *out = record;
        out += !stands_at(text, record.start, comment);
        record.line++;
        if (!one_line_each)
            record.line += (uint32_t)text_count_lines(str_slice(text, record.start, end),
                                                      table->dialect->simd);
        record.start = (uint32_t)csv_next_line(text, end);
        record.first = found->lasts[i] + 1;
    }
    *out = record;
    table->count = (size_t)(out - table->records);
}

CsvTable
csv_scan(Arena *arena, const CsvDialect *dialect, Str text)
{
    enum { SPARE = 32 };
    size_t lines = (size_t)text_count_lines(text, dialect->simd);
    Found found = {.lasts = RAW_ARRAY(arena, uint32_t, lines + SPARE)};
    /* Room for the worst case, of which only the part that gets used is kept. */
    char *room = arena_text_begin(arena, (text.len + SPARE) * sizeof(uint32_t));
    size_t misalignment = -(uintptr_t)room % sizeof(uint32_t);
    found.ends = (uint32_t *)(void *)(room + misalignment);
    CsvState state = {0};
    scan(dialect, &state, text, 0, text.len, &found);
    bool one_line_each = found.last_count == lines;
    if (state.place != AT_RECORD && state.place != IN_QUOTES) {
        found.lasts[found.last_count++] = (uint32_t)found.end_count;
        found.ends[found.end_count++] = (uint32_t)text.len;
    }
    arena_text_end(arena, misalignment + found.end_count * sizeof(uint32_t));
    CsvTable table = {dialect, text, found.ends, RAW_ARRAY(arena, CsvRecord, found.last_count + 1),
                      .unterminated = state.place == IN_QUOTES};
    list_records(&table, &found, one_line_each);
    return table;
}
