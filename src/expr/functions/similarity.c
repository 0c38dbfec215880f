/* How alike two texts are, and how one sounds. */
#include "base/limits.h"
#include "data/utf8.h"
#include "expr/function.h"

/* From UNIT_EDITS on they are Kettle's, and count UTF-16 units. Its Calculator gives Winkler's
 * bonus for any length of prefix, and its FuzzyMatch looks half as far as the shorter text is long.
 */
enum { EDITS, EDITS_AND_SWAPS, JARO, WINKLER, UNIT_EDITS, LONG_PREFIX, NEAR_JARO, NEAR_WINKLER };

typedef struct {
    int32_t *codes;
    size_t count;
} Characters;

/* Both arguments, the shorter first. They lie in the arena. */
static Status
decode(RowCall *call, const Value *args, Characters texts[2])
{
    for (int i = 0; i < 2; i++) {
        texts[i] = (Characters){RAW_ARRAY(call->arena, int32_t, args[i].text.len), 0};
        for (size_t at = 0; at < args[i].text.len;) {
            int32_t code = utf8_next(args[i].text, &at);
            if (code > 0xFFFF && call->expr->variant >= UNIT_EDITS)
                texts[i].codes[texts[i].count++] = 0xD7C0 + (code >> 10);
            texts[i].codes[texts[i].count++] = code;
        }
    }
    if (texts[0].count > texts[1].count) {
        Characters longer = texts[0];
        texts[0] = texts[1];
        texts[1] = longer;
    }
    if (texts[0].count * texts[1].count > LIMIT_EDIT_DISTANCE_CELLS)
        return error_set(call->err, ERR_ROW, "the texts are too long to compare");
    return OK;
}

static double
edit_distance(Arena *arena, Characters a, Characters b, int variant)
{
    for (; a.count && a.codes[a.count - 1] == b.codes[b.count - 1]; b.count--)
        a.count--; /* a shared end or start needs no edit */
    for (; a.count && *a.codes == *b.codes; a.codes++, b.codes++) {
        a.count--;
        b.count--;
    }
    uint32_t *rows[3];
    for (int i = 0; i < 3; i++)
        rows[i] = RAW_ARRAY(arena, uint32_t, a.count + 1);
    for (size_t i = 0; i <= a.count; i++)
        rows[0][i] = (uint32_t)i;
    for (size_t j = 1; j <= b.count; j++) {
        uint32_t *row = rows[j % 3], *above = rows[(j + 2) % 3], *earlier = rows[(j + 1) % 3];
        uint32_t cost = row[0] = (uint32_t)j;
        int32_t code = b.codes[j - 1];
        bool swaps = variant == EDITS_AND_SWAPS && j > 1;
        for (size_t i = 1; i <= a.count; i++) {
            uint32_t least = MIN(above[i] + 1, above[i - 1] + (a.codes[i - 1] != code));
            if (swaps && i > 1 && a.codes[i - 1] == b.codes[j - 2] && a.codes[i - 2] == code)
                least = MIN(least, earlier[i - 2] + 1);
            row[i] = cost = MIN(least, cost + 1);
        }
    }
    return (double)rows[b.count % 3][a.count];
}

/* Those of `a` that have an unused match in `b`, from `before` places earlier to `after` later. */
static Characters
common_characters(Arena *arena, Characters a, Characters b, size_t before, size_t after)
{
    Characters common = {RAW_ARRAY(arena, int32_t, a.count), 0};
    bool *used = NEW_ARRAY(arena, bool, b.count);
    for (size_t i = 0; i < a.count; i++) {
        size_t j = i - MIN(i, before), end = MIN(i + after + 1, b.count);
        while (j < end && (used[j] || a.codes[i] != b.codes[j]))
            j++;
        if (j < end) {
            used[j] = true;
            common.codes[common.count++] = a.codes[i];
        }
    }
    return common;
}

static double
jaro(Arena *arena, Characters a, Characters b, int variant)
{
    bool near = variant >= NEAR_JARO;
    size_t reach = near ? a.count / 2 : MAX(b.count / 2, 1) - 1, moved = 0, prefix = 0;
    Characters common = common_characters(arena, a, b, reach + near, reach);
    Characters others = common_characters(arena, b, a, reach + near, reach);
    if (!common.count || common.count != others.count)
        return 0;
    for (size_t i = 0; i < common.count; i++)
        moved += common.codes[i] != others.codes[i];
    size_t swaps = moved / 2;
    double matches = (double)common.count;
    double score = (matches / (double)a.count + matches / (double)b.count +
                    (matches - (double)swaps) / matches) /
                   3;
    while (prefix < a.count && a.codes[prefix] == b.codes[prefix])
        prefix++;
    if (variant == JARO || variant == NEAR_JARO || (score < 0.7 && variant != NEAR_WINKLER))
        return score;
    double weight = variant == LONG_PREFIX ? MIN(0.1, 1.0 / (double)b.count) : 0.1;
    return score +
           weight * (double)(variant == LONG_PREFIX ? prefix : MIN(prefix, 4)) * (1 - score);
}

static Status
measure(RowCall *call, const Value *args, Value *out)
{
    ArenaMark mark = arena_mark(call->arena);
    Characters texts[2];
    int variant = call->expr->variant;
    bool counts = expr_type(call->expr).kind == TYPE_INT;
    TRY(decode(call, args, texts));
    out->real = (counts ? edit_distance : jaro)(call->arena, texts[0], texts[1], variant);
    if (counts)
        out->integer = (int64_t)out->real;
    arena_release(call->arena, mark);
    return OK;
}

enum { PLAIN, REFINED };

static Status
soundex(RowCall *call, const Value *args, Value *out)
{
    static const char *const digits[] = {"01230120022455012623010202",
                                         "01360240043788015936020505"};
    bool refined = call->expr->variant == REFINED;
    Buf *code = row_buffer(call);
    char last = 0;
    for (size_t at = 0; at < args[0].text.len && (refined || code->len < 4); at++) {
        char letter = char_lower(args[0].text.ptr[at]);
        if (!char_is_alpha(letter) || (!refined && code->len && (letter == 'h' || letter == 'w')))
            continue;
        char digit = digits[refined][letter - 'a'];
        bool is_first = !code->len;
        if (is_first)
            buf_add_char(code, (char)(letter - 'a' + 'A'));
        if (digit != last && (refined || (!is_first && digit != '0')))
            buf_add_char(code, digit);
        last = digit;
    }
    while (!refined && code->len && code->len < 4)
        buf_add_char(code, '0');
    out->text = arena_str(call->arena, buf_str(code));
    return OK;
}

#define SIMILARITY(name, kind, help)                                                               \
    {                                                                                              \
        name, "a text, b text -> double", help, .row = measure, .variant = (kind)                  \
    }

static const Function functions[] = {
    {"levenshtein", "a text, b text -> int",
     "How many characters must be added, removed or changed.", .row = measure, .variant = EDITS},
    {"damerau_levenshtein", "a text, b text -> int",
     "As `levenshtein`, but swapping neighbours counts as one.", .row = measure,
     .variant = EDITS_AND_SWAPS},
    SIMILARITY("jaro", JARO, "Jaro's similarity, from 0 to 1."),
    SIMILARITY("jaro_winkler", WINKLER, "The same, with a bonus for a common start."),
    {"java_levenshtein", "a text, b text -> int", "`levenshtein` in UTF-16 units.", .row = measure,
     .variant = UNIT_EDITS},
    SIMILARITY("java_jaro_winkler", LONG_PREFIX, "`jaro_winkler` as Kettle's Calculator gives it."),
    SIMILARITY("java_fuzzy_jaro", NEAR_JARO, "`jaro` as Kettle's FuzzyMatch gives it."),
    SIMILARITY("java_fuzzy_jaro_winkler", NEAR_WINKLER, "The same for `jaro_winkler`."),
    {"soundex", "text -> text", "A letter and three digits for how it sounds in English.",
     .row = soundex},
    {"refined_soundex", "text -> text", "A finer code, of any length.", .row = soundex,
     .variant = REFINED},
    {0},
};

const FunctionFamily function_family_similarity = {"Text", functions};
