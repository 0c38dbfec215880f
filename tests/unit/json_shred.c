/* The scanner and the shredder against simdjson, on seeded documents of which half are damaged.
 * One shredder reads them all, so what it remembers of one document is tried on the next. */
#include "base/buf.h"
#include "base/limits.h"
#include "json_oracle.h"
#include "json/selector.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

enum { DOCUMENTS = 40000 };

static size_t
random_below(uint64_t *seed, size_t limit)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(*seed >> 33) % limit;
}

#define ONE_OF(seed, choices) ((choices)[random_below(seed, COUNT_OF(choices))])

static void
add_space(uint64_t *seed, Buf *out)
{
    static const char *const spaces[] = {" ", "\n  ", "\t\r\n",
                                         "\n                                  "};
    if (!random_below(seed, 6))
        buf_add_text(out, ONE_OF(seed, spaces));
}

static void
add_value(uint64_t *seed, Buf *out, int depth)
{
    static const char *const keys[] = {"\"a\"",       "\"a\"", "\"b\"", "\"c\"",
                                       "\"\\u0061\"", "\"\"",  "\"ab\""};
    static const char *const scalars[] = {"0",
                                          "7",
                                          "-0",
                                          "-12",
                                          "1.50",
                                          "2.5E+1",
                                          "1e-2",
                                          "1234567890123456",
                                          "true",
                                          "false",
                                          "null",
                                          "\"\"",
                                          "\"x\"",
                                          "\"}],:\"",
                                          "\"\\\"\\\\\"",
                                          "\"\\ud83d\\ude00\\u00e9\\n\\/\"",
                                          "\"fourteen bytes.\"",
                                          "\"a string that is longer than two vectors \\t of it\""};
    size_t kind = random_below(seed, depth ? (size_t)(2 + depth) : 2),
           count = random_below(seed, 4);
    add_space(seed, out);
    if (kind > 1 || depth > 4) {
        buf_add_text(out, ONE_OF(seed, scalars));
    } else {
        buf_add_char(out, "{["[kind]);
        for (size_t i = 0; i < count; i++) {
            buf_add_text(out, i ? "," : "");
            if (kind == 0) {
                add_space(seed, out);
                buf_add_text(out, ONE_OF(seed, keys));
                add_space(seed, out);
                buf_add_char(out, ':');
            }
            add_value(seed, out, depth + 1);
        }
        add_space(seed, out);
        buf_add_char(out, "}]"[kind]);
    }
    add_space(seed, out);
}

/* Cut-off text stays in the padding, where the scanner must not believe it. */
static void
damage(uint64_t *seed, Buf *text)
{
    static const char bytes[] = "{}[],:\"\\ \n01-+.utnf\x01";
    size_t at = random_below(seed, text->len), how = random_below(seed, 4);
    if (how == 0)
        text->len = at;
    else if (how == 1)
        memmove(text->data + at, text->data + at + 1, --text->len - at);
    else
        text->data[at] = ONE_OF(seed, bytes);
}

static JsonPath
path_of(Arena *arena, const char *steps)
{
    JsonPath path = {0};
    for (; *steps; steps++) {
        JsonStep step = {PATH_KEY, .key = {steps, 1}};
        if (*steps == '-' || char_is_digit(*steps))
            step = (JsonStep){PATH_INDEX, .index = *steps == '-' ? -1 : *steps - '0'};
        *LIST_ADD(arena, &path.steps) = step;
    }
    return path;
}

static const char *const fields[] = {"",    "a",   "a", "b",  "aa", "ab", "a0", "a-",
                                     "a1b", "bab", "0", "2a", "-a", "--", "c0a"};

static void
expect_cell(Str text, const char *steps, JsonCell cell)
{
    if (!oracle_agrees(steps, cell.ptr, cell.len))
        fail_msg("%.*s\nat '%s' gave %.*s", STR_ARG(text), steps, STR_ARG(json_cell_text(cell)));
}

/* Level 1 is a[] with the field b, and level 2 is a[].a[] with each element itself. */
static void
expect_levels(const JsonShredder *shredder, Str text)
{
    const JsonTable *outer = json_shredder_table(shredder, 1);
    const JsonTable *inner = json_shredder_table(shredder, 2);
    assert_int_equal(outer->count, oracle_count("a"));
    size_t next = 0;
    for (size_t i = 0; i < outer->count; i++) {
        char digit = (char)('0' + i);
        expect_cell(text, (char[]){'a', digit, 'b', 0}, json_table_row(outer, i)->cells[0]);
        for (size_t j = 0; j < oracle_count((char[]){'a', digit, 'a', 0}); j++) {
            assert_true(next < inner->count);
            const JsonRow *row = json_table_row(inner, next++);
            assert_int_equal(row->parent, i);
            assert_int_equal(row->index, j);
            expect_cell(text, (char[]){'a', digit, 'a', (char)('0' + j), 0}, row->cells[0]);
        }
    }
    assert_int_equal(next, inner->count);
}

static JsonPlan *
make_plan(Arena *arena)
{
    JsonPlan *plan = json_plan_new(arena);
    JsonPath a = path_of(arena, "a"), b = path_of(arena, "b"), itself = {0};
    int outer = json_plan_add_level(plan, 0, &a, PATH_ELEMENTS);
    json_plan_add_field(plan, outer, &b);
    json_plan_add_field(plan, json_plan_add_level(plan, outer, &a, PATH_ELEMENTS), &itself);
    json_plan_add_level(plan, 0, &b, PATH_MEMBERS);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        JsonPath path = path_of(arena, fields[i]);
        json_plan_add_field(plan, 0, &path);
    }
    return plan;
}

static void
expect_values(const JsonShredder *shredder, Str text)
{
    Arena arena = {0};
    const JsonRow *row = json_table_row(json_shredder_table(shredder, 0), 0);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        expect_cell(text, fields[i], row->cells[i]);
        JsonPath path = path_of(&arena, fields[i]);
        Str walked = json_compact(&arena, json_path_get(&path, &arena, str_trim(text), false));
        if (json_kind(walked) == JSON_STRING)
            walked = json_quote(&arena, json_unquote(&arena, walked));
        expect_cell(text, fields[i], (JsonCell){walked.ptr, (uint32_t)walked.len});
    }
    expect_levels(shredder, text);
    arena_free(&arena);
}

/* simdjson 3.0 lets the second half of a surrogate pair be any \u escape. */
static bool
oracle_is_lax(const JsonFault *fault)
{
    return strstr(fault->problem, "surrogate") != NULL;
}

static void
agrees_with_simdjson(void **state)
{
    Arena arena = {0};
    JsonShredder *shredder = json_shredder_new(make_plan(&arena));
    Buf buffer = {0};
    uint64_t seed = 1;
    int broken = 0;
    for (int i = 0; i < DOCUMENTS; i++) {
        buffer.len = 0;
        add_value(&seed, &buffer, 0);
        if (i % 2)
            damage(&seed, &buffer);
        Str text = buf_str(&buffer);
        JsonFault fault;
        Error err;
        json_shredder_reset(shredder);
        bool valid = json_shred(shredder, text, &fault);
        assert_int_equal(valid, json_validate(text, &err) == OK);
        if (valid != oracle_load(text.ptr, text.len) && (valid || !oracle_is_lax(&fault)))
            fail_msg("%s: %.*s", valid ? "accepted" : "refused", STR_ARG(text));
        if (valid)
            expect_values(shredder, text);
        for (int level = 0; !valid && level < 4; level++)
            assert_int_equal(json_shredder_table(shredder, level)->count, 0);
        broken += !valid;
    }
    assert_in_range(broken, DOCUMENTS / 4, DOCUMENTS / 2);
    json_shredder_free(shredder);
    buf_free(&buffer);
    arena_free(&arena);
}

static void
the_selector_gives_what_each_path_selects(void **state)
{
    static const char *const texts[] = {
        "$",       "$.a",        "$.a.b",    "$.a[*]",   "$.a[*].b",    "$.a[*].a", "$.a[*].b",
        "$.*.*.a", "$.*.*.*",    "$[*].a.b", "$.b[0].a", "$.a[-1]",     "$.a[][0]", "$.a{}.c",
        "/a/0",    "$.*.a[*].b", "$..a",     "$.a[0:2]", "$.a.length()"};
    Arena arena = {0};
    JsonPath paths[COUNT_OF(texts)];
    Error err;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(json_path_parse(&arena, texts[i], &paths[i], &err), OK);
    Buf buffer = {0};
    uint64_t seed = 2;
    for (int keep_missing = 0; keep_missing < 2; keep_missing++) {
        const JsonSelector *selector =
            json_selector_new(&arena, paths, COUNT_OF(paths), keep_missing);
        JsonShredder *shredder = json_shredder_new(json_selector_plan(selector));
        for (int round = 0; round < DOCUMENTS / 8; round++) {
            ArenaMark mark = arena_mark(&arena);
            buffer.len = 0;
            add_value(&seed, &buffer, 0);
            Str text = str_trim(buf_str(&buffer));
            json_shredder_reset(shredder);
            assert_true(json_shred(shredder, text, &(JsonFault){0}));
            for (int i = 0; i < (int)COUNT_OF(paths); i++) {
                JsonValues walked = {0};
                json_path_select(&paths[i], &arena, text, keep_missing, &walked);
                JsonValues found = json_selector_values(selector, i, shredder, text, &arena);
                bool same = found.count == walked.count;
                for (int j = 0; same && j < found.count; j++)
                    same = str_equal(found.items[j], walked.items[j]);
                if (!same)
                    fail_msg("%s in %.*s", texts[i], STR_ARG(text));
            }
            arena_release(&arena, mark);
        }
        json_shredder_free(shredder);
    }
    buf_free(&buffer);
    arena_free(&arena);
}

static void
nesting_has_a_limit(void **state)
{
    Arena arena = {0};
    JsonShredder *shredder = json_shredder_new(make_plan(&arena));
    for (size_t depth = LIMIT_NESTING; depth <= LIMIT_NESTING + 1; depth++) {
        char *brackets = arena_alloc(&arena, 2 * depth);
        memset(brackets, '[', depth);
        memset(brackets + depth, ']', depth);
        Str text = {brackets, 2 * depth};
        JsonFault fault;
        Error err;
        assert_int_equal(json_shred(shredder, text, &fault), depth == LIMIT_NESTING);
        assert_int_equal(json_validate(text, &err) == OK, depth == LIMIT_NESTING);
    }
    json_shredder_free(shredder);
    arena_free(&arena);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_simdjson),
                                       cmocka_unit_test(the_selector_gives_what_each_path_selects),
                                       cmocka_unit_test(nesting_has_a_limit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
