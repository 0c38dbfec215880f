/* The vector scanners against the portable one, on seeded text, with a block's edge at every byte.
 */
#include "base/buf.h"
#include "io/csv_field.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { TEXTS = 400 };

static uint32_t
random_below(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % bound;
}

/* Well-formed fields, with noise between them at a rate that differs from text to text. */
static Str
random_text(Arena *arena, uint64_t *seed)
{
    static const char *const fields[] = {
        "abc,",
        ",",
        "12345678\n",
        "\"a,b\",",
        "\"x\"\"y\"\r\n",
        "\"two\nlines\"\n",
        "z\r",
        "\"\",",
        "\"{\"\"key\"\":\"\"a value long enough to cross a word\"\",\"\"k\"\":\"\"\"\"}\","};
    static const char noise[] = "\"\"\\\\ \t#,\r\nx";
    Buf text = {0};
    uint32_t rarity = 1U << random_below(seed, 8);
    for (uint32_t count = random_below(seed, 60); count; count--) {
        while (random_below(seed, rarity + 1) == 0)
            buf_add_char(&text, noise[random_below(seed, sizeof noise - 1)]);
        buf_add_text(&text, fields[random_below(seed, COUNT_OF(fields))]);
    }
    size_t size = text.len;
    for (size_t at = random_below(seed, 3) ? size : 0; at < size; at++) /* none in a third */
        text.data[at] = (char)(text.data[at] == '"' ? 'q' : text.data[at]);
    return (Str){buf_finish(&text, arena), size};
}

static CsvDialect
random_dialect(uint64_t *seed)
{
    CsvDialect dialect = {.delimiter = random_below(seed, 8) ? STR(",") : STR(",,")};
    dialect.quote = random_below(seed, 8) ? '"' : 0;
    dialect.escape = random_below(seed, 3) ? 0 : '\\';
    dialect.escape_unquoted = dialect.escape && random_below(seed, 2);
    dialect.trim = !random_below(seed, 3);
    dialect.comment = random_below(seed, 3) ? STR("") : STR("#");
    return dialect;
}

static void
describe(Arena *arena, const CsvDialect *dialect, Str text, bool with_lines, Buf *out)
{
    CsvTable table = csv_scan(arena, dialect, text);
    for (const CsvRecord *record = table.records; record < table.records + table.count; record++) {
        buf_printf(out, "\nrecord %u:", with_lines ? record->line : 0);
        for (size_t i = 0; i < record->count; i++) {
            CsvValue value = csv_field_value(arena, dialect, csv_raw_field(&table, record, i));
            buf_printf(out, " %d%d<%.*s>", value.quoted, value.malformed, STR_ARG(value.text));
        }
    }
    if (table.unterminated)
        buf_add_text(out, " unterminated");
}

static void
vector_scans_equal_the_portable_one(void **unused)
{
    uint64_t seed = 1;
    for (int i = 0; i < 10 * TEXTS; i++) {
        Arena arena = {0};
        CsvDialect dialect = random_dialect(&seed);
        Str text = random_text(&arena, &seed);
        Buf expected = {0};
        describe(&arena, &dialect, text, true, &expected);
        for (dialect.simd = SIMD_AVX2; dialect.simd <= process_simd_level(); dialect.simd++) {
            Buf found = {0};
            describe(&arena, &dialect, text, true, &found);
            assert_string_equal(buf_finish(&found, &arena), buf_text(&expected));
        }
        buf_free(&expected);
        arena_free(&arena);
    }
}

/* The text arrives as `edge` bytes, then as all but a few, and is cut where the splitter says. */
static void
describe_in_blocks(Arena *arena, const CsvDialect *dialect, Str text, size_t edge, Buf *out)
{
    CsvState state = {0};
    size_t start = 0;
    size_t edges[] = {edge, MAX(edge, text.len - edge % 7)};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        size_t size = csv_split(dialect, &state, str_slice(text, start, edges[i]));
        describe(arena, dialect, str_slice(text, start, start + size), false, out);
        start += size;
    }
    describe(arena, dialect, str_slice(text, start, text.len), false, out);
}

static void
an_edge_at_any_byte_changes_nothing(void **unused)
{
    uint64_t seed = 2;
    for (int i = 0; i < TEXTS / 8; i++) {
        Arena arena = {0};
        CsvDialect dialect = random_dialect(&seed);
        Str text = random_text(&arena, &seed);
        Buf expected = {0};
        describe(&arena, &dialect, text, false, &expected);
        for (size_t edge = 0; edge <= text.len; edge++) {
            ArenaMark mark = arena_mark(&arena);
            dialect.simd = (SimdLevel)((edge + (size_t)i) % (process_simd_level() + 1));
            Buf found = {0};
            describe_in_blocks(&arena, &dialect, text, edge, &found);
            assert_string_equal(buf_finish(&found, &arena), buf_text(&expected));
            arena_release(&arena, mark);
        }
        buf_free(&expected);
        arena_free(&arena);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(vector_scans_equal_the_portable_one),
                                       cmocka_unit_test(an_edge_at_any_byte_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
