/* Data files. The input is only ever the data: the pipeline that reads it is one of those below. */
#include "base/file.h"
#include "fuzz/fuzz.h"
#include "io/excel/workbook.h"

#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

/* The rows as JSON, or no pointer if the run fails. */
static Str
read_rows(Arena *arena, const char *block_size, const char *portable)
{
    Error err;
    Str rows = {0};
    setenv("SAMOVAR_BLOCK_SIZE", block_size, true);
    setenv("SAMOVAR_PORTABLE", portable, true);
    Status st = FUZZ_COMMAND(arena, &err, "run", "read.yml", "-q", "--threads=1", "--memory=512M",
                             "--rejects=rejects.jsonl");
    if (st == OK)
        EXPECT(file_slurp(arena, "rows.jsonl", &rows, &err) == OK);
    EXPECT(st == OK || !str_starts_with(str_of(err.message), STR("read.yml:2:"))); /* options */
    EXPECT(fuzz_is_utf8(rows));
    unlink("rows.jsonl");
    unlink("rejects.jsonl");
    return rows;
}

/* Small blocks and the portable scanner must give the same rows. */
static void
read_both_ways(Arena *arena, const char *step, const char *options, Str input)
{
    fuzz_write("input", input);
    fuzz_write("read.yml", str_of(arena_printf(arena,
                                               "{steps: [{\n%s: input, compression: none, %s},\n"
                                               "{write: rows.jsonl}]}\n",
                                               step, options)));
    Str usual = read_rows(arena, "262144", "0"), small = read_rows(arena, "7", "1");
    EXPECT(!usual.ptr == !small.ptr);
    EXPECT(str_equal(usual, small));
}

void
fuzz_csv(Arena *arena, Str input)
{
    static const char *const options[] = {
        "",
        "line_column: line",
        "sniff: false, infer: false",
        "delimiter: ';', decimal_mark: ',', group_mark: '.'",
        "delimiter: '||', quote: \"'\", allow_missing: true, allow_extra: true",
        "escape: '\\', header: no, infer: false",
        "escape: '\\', escape_unquoted: true, quote: none, null_text: ['\\N']",
        "comment: '#', trim: true, skip_lines: 1, keep_empty_rows: true",
        "after_quote: strip, allow_missing: true, blank_lines: keep",
        "after_quote: split, footer_lines: 1, header_lines: 2",
        "columns: {a: int, b: 'decimal(8,2)', c: date, d: double}, match: position",
        "filters: [{text: x, at: 1}], totals: skip",
        "fixed_width: true, header: no, columns: [{name: a, length: 2}, {name: b, length: 3}]",
        "encoding: UTF-16LE",
        "encoding: Shift_JIS",
        "encoding: windows-1252",
    };
    const char *chosen = options[fuzz_take_choice(&input, COUNT_OF(options))];
    read_both_ways(arena, "read_csv", chosen, input);
}

void
fuzz_json_file(Arena *arena, Str input)
{
    static const char *const options[] = {
        "",
        "as: document, compact: true, line_column: line",
        "lines: true",
        "root: $.a",
        "split_arrays: false, as: document",
        "objects_only: true, bad_escapes: unescape, java_numbers: true",
        "bad_escapes: drop, as: document",
        "columns: {a: int, b: text, c: json, d: double}, truncate: true, parse_strings: true",
    };
    const char *chosen = options[fuzz_take_choice(&input, COUNT_OF(options))];
    read_both_ways(arena, "read_json", chosen, input);
}

void
fuzz_dbf(Arena *arena, Str input)
{
    read_both_ways(arena, "read_dbf", "", input);
}

void
fuzz_cube(Arena *arena, Str input)
{
    read_both_ways(arena, "read_cube", "", input);
}

static void
read_sheet(Workbook *book, int sheet)
{
    enum { MOST_CELLS = 100000 }; /* a few bytes may rightly repeat a cell far more often */
    Arena arena = {0};
    Error err;
    SheetRow row;
    Status st = workbook_select(book, sheet, &err);
    for (int cells = 0; st == OK && cells < MOST_CELLS; cells += row.count + 1) {
        if (workbook_next(book, &arena, &row, &err) != OK || !row.number)
            break;
        for (int i = 0; i < row.count; i++) {
            EXPECT(row.cells[i].column >= 0 && row.cells[i].column < SHEET_MOST_COLUMNS);
            EXPECT(fuzz_is_utf8(row.cells[i].text));
        }
        arena_reset(&arena);
    }
    arena_free(&arena);
}

void
fuzz_xls(Arena *arena, Str input)
{
    Workbook book = {0};
    Error err;
    if (workbook_open(&book, input, "input", &err) == OK)
        for (int sheet = 0; sheet < MIN(book.sheets.count, 4); sheet++)
            read_sheet(&book, sheet);
    workbook_close(&book);
}

/* What a member's two headers share, for one that is stored as it is. */
static void
add_member_fields(Buf *out, Str path, Str content)
{
    uint32_t sizes[] = {(uint32_t)crc32(0, (const Bytef *)content.ptr, (uInt)content.len),
                        (uint32_t)content.len, (uint32_t)content.len, (uint32_t)path.len};
    buf_add_str(out, STR("\x0a\0\0\0\0\0\0\0\x21\0"));
    buf_add(out, sizes, sizeof sizes);
}

/* The input is the parts of an .xlsx or .ods, each a line with its path and then its content, with
 * form feeds between. They are zipped here, since no mutation would survive the checksums. */
void
fuzz_xlsx(Arena *arena, Str input)
{
    Buf archive = {0}, directory = {0};
    uint32_t count = 0;
    for (Str part; count < 12 && str_split(&input, '\f', &part); count++) {
        Str path = str_of(fuzz_take_line(arena, &part));
        buf_add_str(&directory, STR("PK\1\2\x0a\0"));
        add_member_fields(&directory, path, part);
        buf_add(&directory, (char[10]){0}, 10);
        buf_add(&directory, &(uint32_t){(uint32_t)archive.len}, sizeof(uint32_t));
        buf_add_str(&directory, path);
        buf_add_str(&archive, STR("PK\3\4"));
        add_member_fields(&archive, path, part);
        buf_add_str(&archive, path);
        buf_add_str(&archive, part);
    }
    uint32_t end[] = {
        0x06054b50, 0, count << 16 | count, (uint32_t)directory.len, (uint32_t)archive.len, 0};
    buf_add_str(&archive, buf_str(&directory));
    buf_add(&archive, end, sizeof end - 2);
    fuzz_xls(arena, buf_str(&archive));
    buf_free(&archive);
    buf_free(&directory);
}
