/* Turns the records of a block into the roots of a nest, and walks that into rows. */
#include "base/mem.h"
#include "base/utf8.h"
#include "data/calendar.h"
#include "data/utf8.h"
#include "front/snowflake/stage/scan.h"
#include "io/csv_field.h"
#include "io/text.h"

struct ScanParser {
    const SfScan *scan;
    const NestPlan *plan;
    NestWalk *walk;
    VariantParser json;
    ScanShredder *shredder;
    int shredder_credit; /* it is given up once most blocks have needed the general route too */
    CsvDialect dialect;
    Arena scratch;
    /* Of the block being parsed. */
    const ScanBlock *block;
    ScanRows *rows;
    Variant *roots;
    bool valid;          /* all of it is UTF-8 */
    const char *counted; /* its lines are counted up to here */
    int64_t line;
};

ScanParser *
scan_parser_new(const SfScan *scan, const NestPlan *plan)
{
    enum { FIRST_CREDIT = 8 };
    ScanParser *parser = mem_alloc(sizeof *parser);
    *parser = (ScanParser){scan,
                           plan,
                           nest_walk_new(plan),
                           {scan->format.allow_duplicate, scan->format.strip_null_values},
                           scan_shredder_new(scan, plan),
                           FIRST_CREDIT,
                           sf_csv_dialect(&scan->format)};
    return parser;
}

void
scan_parser_free(ScanParser *parser)
{
    nest_walk_free(parser->walk);
    variant_parser_free(&parser->json);
    scan_shredder_free(parser->shredder);
    arena_free(&parser->scratch);
    free(parser);
}

/* ---- Roots and rows ---- */

static void
describe_file(ScanParser *parser)
{
    const SfScan *scan = parser->scan;
    const SfStagedFile *file = &scan->files.items[parser->block->file];
    Arena *arena = &parser->scratch;
    Variant *roots = parser->roots = NEW_ARRAY(arena, Variant, parser->plan->root_count);
    roots[SCAN_FILENAME] = variant_of_text(
        arena, str_of(arena_printf(arena, "%s%s", scan->location.within, file->path)));
    roots[SCAN_CONTENT_KEY] = variant_of_text(arena, str_of(file->checksum));
    roots[SCAN_LAST_MODIFIED] =
        variant_of_value(arena, TYPE_OF(TYPE_TIMESTAMP),
                         (Value){.moment.seconds = floor_div(file->modified_ns, NANOS_PER_SECOND)});
    roots[SCAN_START_TIME] =
        variant_of_value(arena, TYPE_OF(TYPE_INSTANT), (Value){.moment = scan->session->now});
    roots[SCAN_FILE_INDEX] = variant_of_int(arena, parser->block->file);
}

/* Each byte that is no part of a character becomes U+FFFD. */
static void
add_repaired(Buf *to, Str text)
{
    for (size_t at = 0, start = 0; at < text.len; start = at)
        buf_add_str(to,
                    utf8_next(text, &at) < 0 ? STR("\xEF\xBF\xBD") : str_slice(text, start, at));
}

static Variant
readable(ScanParser *parser, Str text)
{
    if (parser->valid)
        return variant_of_text(&parser->scratch, text);
    Buf repaired = {0};
    add_repaired(&repaired, text);
    Variant value = variant_of_text(&parser->scratch, buf_str(&repaired));
    buf_free(&repaired);
    return value;
}

static void
describe_record(ScanParser *parser, Str text)
{
    const bool *used = parser->plan->uses_root;
    parser->rows->records++;
    if (used[SCAN_ROW_NUMBER])
        parser->roots[SCAN_ROW_NUMBER] = variant_of_int(&parser->scratch, parser->rows->records);
    if (used[SCAN_LINE])
        parser->roots[SCAN_LINE] = variant_of_int(&parser->scratch, parser->line);
    if (used[SCAN_RECORD])
        parser->roots[SCAN_RECORD] = readable(parser, text);
}

static void
make_room(ScanParser *parser, size_t capacity)
{
    ScanRows *rows = parser->rows;
    Column **columns = nest_columns(parser->plan, &rows->arena, capacity);
    for (int i = 0; rows->count && i <= parser->plan->outputs.count; i++)
        column_paste(&rows->arena, columns[i], capacity, 0, rows->columns[i], rows->count);
    rows->columns = columns;
    rows->capacity = capacity;
}

static void
add_rows(ScanParser *parser, Str text)
{
    ScanRows *rows = parser->rows;
    describe_record(parser, text);
    const char *name =
        parser->scan->tolerant ? NULL : parser->scan->files.items[parser->block->file].shown;
    nest_walk_start(parser->walk, parser->roots, &rows->arena, (NestPlace){name, parser->line});
    while (nest_walk_next(parser->walk)) {
        if (rows->count == rows->capacity)
            make_room(parser, MAX(4 * rows->capacity, 4));
        nest_walk_put(parser->walk, rows->columns, rows->count++);
    }
}

/* `err` says what is wrong with the record. */
static Status
add_broken(ScanParser *parser, Str text, bool hopeless, Error *err)
{
    if (!parser->scan->tolerant)
        return error_context(err, ERR_RUN, "%s, line %lld",
                             parser->scan->files.items[parser->block->file].shown,
                             (long long)parser->line);
    Variant *roots = parser->roots;
    for (int i = SCAN_FIELDS; i < parser->plan->root_count; i++)
        roots[i] = VARIANT_NONE;
    roots[SCAN_PROBLEM] = readable(parser, str_of(err->message));
    roots[SCAN_HOPELESS] = variant_of_int(&parser->scratch, hopeless);
    add_rows(parser, text);
    roots[SCAN_PROBLEM] = roots[SCAN_HOPELESS] = VARIANT_NONE;
    return OK;
}

static Status
check_text(const ScanParser *parser, Str text, Error *err)
{
    if (parser->valid || utf8_is_valid(text.ptr, text.len))
        return OK;
    return error_set(
        err, ERR_ROW,
        "the text is not UTF-8; give the format's ENCODING, or REPLACE_INVALID_CHARACTERS = TRUE");
}

/* ---- JSON ---- */

typedef struct {
    const char *at, *end;
    bool in_array;
} JsonPlace;

/* Moves to the start of the next record, and gives whether there is one. */
static bool
seek_record(ScanParser *parser, JsonPlace *place)
{
    for (; (place->at = json_skip_space(place->at, place->end)) < place->end; place->at++) {
        char c = *place->at;
        if (c == (place->in_array ? ']' : '[') && parser->scan->format.strip_outer_array)
            place->in_array = !place->in_array;
        else if (c != ',')
            break;
    }
    return place->at < place->end;
}

static void
count_lines_to(ScanParser *parser, const char *at)
{
    parser->line += text_count_lines((Str){parser->counted, (size_t)(at - parser->counted)},
                                     parser->dialect.simd);
    parser->counted = at;
}

static JsonPlace
start_json(ScanParser *parser)
{
    Str text = buf_str(&parser->block->text);
    parser->counted = text.ptr;
    parser->line = parser->block->line;
    parser->rows->records = 0;
    return (JsonPlace){text.ptr, text.ptr + text.len, parser->block->cut.in_array};
}

static bool
may_follow_record(JsonPlace place, const char *at)
{
    return !place.in_array || (at = json_skip_space(at, place.end)) == place.end || *at == ',' ||
           *at == ']';
}

static bool
shred_json(ScanParser *parser)
{
    JsonPlace place = start_json(parser);
    Buf roots = {0};
    scan_shredder_reset(parser->shredder);
    bool plain = true;
    while (plain && seek_record(parser, &place)) {
        size_t length =
            scan_shredder_add(parser->shredder, (Str){place.at, (size_t)(place.end - place.at)});
        if (parser->plan->uses_root[SCAN_LINE])
            count_lines_to(parser, place.at);
        describe_record(parser, (Str){place.at, length});
        buf_add(&roots, parser->roots, SCAN_FIELDS * sizeof *parser->roots);
        plain = length && may_follow_record(place, place.at += length);
    }
    plain = plain && !(place.in_array && parser->block->last) &&
            scan_shredder_rows(parser->shredder, (const Variant *)roots.data, parser->rows);
    buf_free(&roots);
    return plain;
}

/* In JSON Lines, only that line is lost. */
static Status
pass_broken_json(ScanParser *parser, JsonPlace *place, const JsonFault *fault, Error *err)
{
    const ScanBlock *block = parser->block;
    Str rest = {place->at, (size_t)(place->end - place->at)};
    int64_t column = json_column_after(
        (Str){block->text.data, (size_t)(rest.ptr - block->text.data)}, block->cut.column);
    const char *line_end = memchr(rest.ptr, '\n', rest.len);
    Str line = {rest.ptr, line_end ? (size_t)(line_end - rest.ptr) : rest.len};
    json_fault_describe(fault, block->json_lines ? line : rest, parser->line, column + 1, err);
    if (fault->problem == variant_duplicate_key)
        error_append(err, "; ALLOW_DUPLICATE = TRUE takes the last");
    bool hopeless = !block->json_lines || place->in_array;
    place->at = hopeless ? place->end : line.ptr + line.len;
    place->in_array = false;
    return add_broken(parser, str_trim(line), hopeless, err);
}

static Status
parse_json(ScanParser *parser, Error *err)
{
    if (parser->shredder && parser->shredder_credit > 0 && parser->valid) {
        bool shredded = shred_json(parser);
        parser->shredder_credit += shredded ? 1 : -1;
        if (shredded)
            return OK;
    }
    JsonPlace place = start_json(parser);
    JsonFault fault;
    for (ArenaMark mark = arena_mark(&parser->scratch); seek_record(parser, &place);
         arena_release(&parser->scratch, mark)) {
        count_lines_to(parser, place.at);
        const char *after = variant_parse_first(&parser->json, place.at, place.end,
                                                &parser->roots[SCAN_FIELDS], &fault);
        if (after && !may_follow_record(place, after))
            after = json_fail(&fault, json_skip_space(after, place.end), json_after_element);
        if (!after) {
            TRY(pass_broken_json(parser, &place, &fault, err));
            continue;
        }
        Str text = {place.at, (size_t)(after - place.at)};
        place.at = after;
        if (check_text(parser, text, err) == OK)
            add_rows(parser, text);
        else
            TRY(add_broken(parser, text, false, err));
    }
    if (!place.in_array || !parser->block->last)
        return OK;
    count_lines_to(parser, place.end);
    error_format(err, "the file ends before its array does");
    return add_broken(parser, STR(""), true, err);
}

/* ---- CSV ---- */

/* Outside quotes, the escape counts only before a character that would otherwise be special. */
static Str
unescape(ScanParser *parser, Str text)
{
    const CsvDialect *dialect = &parser->dialect;
    const char special[] = {dialect->bare_escape, *dialect->delimiter.ptr, '\r', '\n',
                            dialect->quote};
    char *to = arena_text_begin(&parser->scratch, text.len);
    size_t length = 0;
    for (size_t at = 0; at < text.len; at++) {
        at += text.ptr[at] == dialect->bare_escape && at + 1 < text.len &&
              memchr(special, text.ptr[at + 1], sizeof special);
        to[length++] = text.ptr[at];
    }
    return arena_text_end(&parser->scratch, length);
}

static inline bool
is_null_field(const SfFileFormat *format, CsvValue field)
{
    bool null = !field.text.len && !field.quoted && format->empty_field_as_null;
    for (int i = 0; i < format->null_if.count && !null; i++)
        null = field.text.len ? *field.text.ptr == *format->null_if.items[i] &&
                                    str_equal(field.text, str_of(format->null_if.items[i]))
                              : !*format->null_if.items[i];
    return null;
}

static Status
read_field(ScanParser *parser, Str raw, bool has_escapes, Variant *value, Error *err)
{
    CsvValue field = csv_field_value(&parser->scratch, &parser->dialect, raw);
    if (field.malformed)
        return error_set(err, ERR_ROW, "something follows the closing quote in %s", SHOW(raw));
    bool null = is_null_field(&parser->scan->format, field);
    if (has_escapes && !field.quoted)
        field.text = unescape(parser, field.text);
    *value = null ? VARIANT_NONE : variant_of_text(&parser->scratch, field.text);
    return OK;
}

static Status
check_field_count(const ScanParser *parser, const CsvTable *table, const CsvRecord *record,
                  Error *err)
{
    const SfScan *scan = parser->scan;
    int expected =
        scan->as_objects ? scan->headers[parser->block->file].count : scan->expected_fields;
    if (!expected || !scan->format.error_on_column_count || record->count == (size_t)expected)
        return OK;
    Str text = csv_raw_record(table, record);
    const char *advice = "check FIELD_DELIMITER, or say ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE";
    if (!text.len)
        advice = "it is blank; say SKIP_BLANK_LINES = TRUE";
    else if (!parser->dialect.quote && memchr(text.ptr, '"', text.len))
        advice = "for quoted fields, say FIELD_OPTIONALLY_ENCLOSED_BY = '\"'";
    return error_set(err, ERR_ROW, "the record has %u field%s where %d are expected; %s",
                     record->count, record->count == 1 ? "" : "s", expected, advice);
}

static Status
read_record(ScanParser *parser, const CsvTable *table, const CsvRecord *record, bool has_escapes,
            Error *err)
{
    TRY(check_text(parser, csv_raw_record(table, record), err));
    TRY(check_field_count(parser, table, record, err));
    Variant *fields = parser->roots + SCAN_FIELDS;
    if (!parser->scan->as_objects) {
        for (size_t i = 0; i < (size_t)(parser->plan->root_count - SCAN_FIELDS); i++) {
            fields[i] = VARIANT_NONE;
            if (i < record->count && parser->plan->uses_root[SCAN_FIELDS + i])
                TRY(read_field(parser, csv_raw_field(table, record, i), has_escapes, &fields[i],
                               err));
        }
        return OK;
    }
    const TextList *header = &parser->scan->headers[parser->block->file];
    size_t count = header->count ? MIN((size_t)header->count, record->count) : record->count;
    VariantEntry *entries = NEW_ARRAY(&parser->scratch, VariantEntry, count);
    for (size_t i = 0; i < count; i++) {
        entries[i].key = str_of(header->count ? header->items[i]
                                              : arena_printf(&parser->scratch, "c%zu", i + 1));
        TRY(read_field(parser, csv_raw_field(table, record, i), has_escapes, &entries[i].value,
                       err));
        entries[i].value = entries[i].value.len ? entries[i].value : VARIANT_JSON_NULL;
    }
    return variant_object(&parser->scratch, entries, count, fields, err);
}

/* False if the field is malformed, or does not convert. */
static bool
put_field(ScanParser *parser, Str raw, bool has_escapes, const SfTarget *to, Column *column,
          size_t row)
{
    Arena *arena = &parser->rows->arena;
    CsvValue field = csv_field_value(&parser->scratch, &parser->dialect, raw);
    Variant variant;
    Error ignored;
    bool is_plain = !field.malformed && (!has_escapes || field.quoted) &&
                    !is_null_field(&parser->scan->format, field);
    if (is_plain && to->type.kind == SF_TEXT) {
        column->texts[row] = arena_str(arena, field.text);
        return true;
    }
    return (is_plain && scan_put_integer(field.text, to, column, row)) ||
           (read_field(parser, raw, has_escapes, &variant, &ignored) == OK &&
            scan_put_variant(arena, variant, to, column, row));
}

/* NULL if put_field fails. `table` has text that lasts as long as the rows. */
static Column *
field_column(ScanParser *parser, const CsvTable *table, int index, bool has_escapes)
{
    const SfFileFormat *format = &parser->scan->format;
    const NestOutput *output = &parser->plan->outputs.items[index];
    const SfTarget to = output->to;
    size_t field = (size_t)(output->from.root - SCAN_FIELDS);
    Column *column = column_new(&parser->rows->arena, parser->plan->types[index], table->count);
    column->nulls = arena_zalloc(&parser->rows->arena, table->count);
    bool special[UINT8_MAX + 1]; /* the first bytes of fields that may not be just their text */
    memset(special, has_escapes || format->trim_space, sizeof special);
    special[(uint8_t)*format->quote] = true;
    for (int i = 0; i < format->null_if.count; i++)
        special[(uint8_t)*format->null_if.items[i]] = true;
    for (size_t row = 0; row < table->count; row++) {
        Str raw = csv_raw_field(table, &table->records[row], field);
        bool is_bare = raw.len && !special[(uint8_t)*raw.ptr];
        if (is_bare && to.type.kind == SF_TEXT)
            column->texts[row] = raw;
        else if (!(is_bare && scan_put_integer(raw, &to, column, row)) &&
                 !put_field(parser, raw, has_escapes, &to, column, row))
            return NULL;
    }
    return column;
}

/* Whether every output is a field, which every record has, and no record is broken or blank. */
static bool
is_plain_table(const ScanParser *parser, const CsvTable *table)
{
    const SfScan *scan = parser->scan;
    const NestPlan *plan = parser->plan;
    bool plain = parser->valid && !table->unterminated && !scan->as_objects && !plan->level_count;
    size_t fields = 1;
    for (int i = 0; plain && i < plan->outputs.count; i++) {
        const NestOrigin *from = &plan->outputs.items[i].from;
        plain = from->root >= SCAN_FIELDS && !from->path.count;
        fields = MAX(fields, (size_t)(from->root - SCAN_FIELDS + 1));
    }
    for (size_t i = 0; plain && i < table->count; i++) {
        const CsvRecord *record = &table->records[i];
        plain = record->count >= fields &&
                (!scan->expected_fields || record->count == (size_t)scan->expected_fields) &&
                (record->count > 1 || csv_raw_record(table, record).len);
    }
    return plain;
}

/* The fast route, a column at a time. False if the block needs the general one. */
static bool
take_columns(ScanParser *parser, const CsvTable *table, bool has_escapes)
{
    ScanRows *rows = parser->rows;
    int count = parser->plan->outputs.count;
    if (!is_plain_table(parser, table))
        return false;
    CsvTable kept = *table;
    kept.text = arena_str(&rows->arena, table->text);
    for (int i = 0; i < count; i++)
        if (!(rows->columns[i] = field_column(parser, &kept, i, has_escapes)))
            return false;
    rows->columns[count] = column_new_null(&rows->arena, TYPE_OF(TYPE_TEXT), table->count);
    rows->records = (int64_t)(rows->count = table->count);
    return true;
}

static Status
parse_csv(ScanParser *parser, Error *err)
{
    Str text = buf_str(&parser->block->text);
    bool has_escapes =
        parser->dialect.bare_escape && memchr(text.ptr, parser->dialect.bare_escape, text.len);
    CsvTable table = csv_scan(&parser->scratch, &parser->dialect, text);
    if (take_columns(parser, &table, has_escapes))
        return OK;
    make_room(parser, table.count + 1);
    ArenaMark mark = arena_mark(&parser->scratch);
    for (size_t i = 0; i < table.count; i++, arena_release(&parser->scratch, mark)) {
        const CsvRecord *record = &table.records[i];
        Str raw = csv_raw_record(&table, record);
        parser->line = parser->block->line + record->line;
        if (!raw.len && parser->scan->format.skip_blank_lines)
            continue;
        if (read_record(parser, &table, record, has_escapes, err) == OK)
            add_rows(parser, raw);
        else
            TRY(add_broken(parser, raw, false, err));
    }
    if (!table.unterminated)
        return OK;
    const CsvRecord *open = &table.records[table.count];
    parser->line = parser->block->line + open->line;
    error_format(err, "a quote opens here and never closes");
    return add_broken(parser, str_slice(text, open->start, text.len), true, err);
}

/* ---- Parquet ---- */

static Status
parse_rows(ScanParser *parser, Error *err)
{
    Batch *batch = parser->block->batch;
    const TextList *names = &parser->scan->headers[parser->block->file];
    Arena *arena = &parser->scratch;
    ArenaMark mark = arena_mark(arena);
    for (size_t row = 0; batch && row < batch->rows; row++, arena_release(arena, mark)) {
        VariantEntry *entries = NEW_ARRAY(arena, VariantEntry, batch->count);
        for (int i = 0; i < batch->count; i++) {
            const Column *column = batch_column(batch, i);
            entries[i].key = str_of(names->items[i]);
            TRY(variant_of_any(arena, column->type, column_get(column, row), &entries[i].value,
                               err));
        }
        TRY(variant_object(arena, entries, (size_t)batch->count, &parser->roots[SCAN_FIELDS], err));
        parser->line = parser->block->line + (int64_t)row;
        add_rows(parser, parser->plan->uses_root[SCAN_RECORD]
                             ? variant_to_text(arena, parser->roots[SCAN_FIELDS], VARIANT_STRICT)
                             : STR(""));
    }
    return OK;
}

Status
scan_parse(ScanParser *parser, ScanBlock *block, ScanRows *rows, Error *err)
{
    const SfFileFormat *format = &parser->scan->format;
    arena_reset(&parser->scratch);
    parser->block = block;
    parser->rows = rows;
    rows->columns = NEW_ARRAY(&rows->arena, Column *, parser->plan->outputs.count + 1);
    buf_reserve(&block->text, 1);
    parser->valid = utf8_is_valid(block->text.data, block->text.len);
    if (!parser->valid && format->replace_invalid) {
        Buf repaired = {0};
        add_repaired(&repaired, buf_str(&block->text));
        buf_free(&block->text);
        block->text = repaired;
        parser->valid = true;
    }
    describe_file(parser);
    return (format->type == SF_JSON  ? parse_json
            : format->type == SF_CSV ? parse_csv
                                     : parse_rows)(parser, err);
}
