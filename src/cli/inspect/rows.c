/* Rows as the browser shows them: every value as text, and a profile of each column. */
#include "cli/inspect/inspect.h"
#include "data/cast.h"
#include "data/number.h"

#include <math.h>
#include <stdlib.h>

enum { BARS = 10, LONGEST_CELL_BYTES = 4096 };

typedef struct {
    Str text;
    double place; /* on the axis of a number or a time */
} Cell;

void
inquiry_add_columns(Buf *out, const char *key, const Schema *schema)
{
    if (!schema) {
        message_raw(out, key, NULL);
        return;
    }
    message_open(out, key, '[');
    for (int i = 0; i < schema->count; i++) {
        message_open(out, NULL, '{');
        message_text(out, "name", schema->items[i].name);
        message_text(out, "type", TYPE_NAME(schema->items[i].type));
        message_close(out, '}');
    }
    message_close(out, ']');
}

void
rows_keep(Arena *arena, RowSample *sample, Batch *batch)
{
    size_t rows = MIN(batch->rows, sample->limit + 1 - sample->count);
    Batch *copy = batch_copy(arena, batch_slice(batch, 0, rows));
    *LIST_ADD(arena, &sample->batches) = copy;
    sample->count += rows;
}

static Cell
cell_of(Arena *arena, const Column *column, size_t row)
{
    Value value = column_get(column, row);
    if (value.null)
        return (Cell){0};
    Str text = value_to_text(arena, column->type, value);
    Cell cell = {text.len ? text : STR(""), NAN};
    if (type_is_temporal(column->type))
        cell.place = type_width(column->type) == 16 ? (double)column->moments[row].seconds
                                                    : (double)value.integer;
    else if (type_is_number(column->type) && !double_parse(text, &cell.place))
        cell.place = NAN;
    return cell;
}

/* JSON stays whole, for the explorer. */
static void
add_cell(Arena *arena, Buf *out, const char *key, Str text, bool whole)
{
    if (text.len > LONGEST_CELL_BYTES && !whole) {
        int end = LONGEST_CELL_BYTES;
        while (end && (text.ptr[end] & 0xC0) == 0x80)
            end--;
        text = str_of(arena_printf(arena, "%.*s…", end, text.ptr));
    }
    message_str(out, key, text);
}

/* Those with no place come last. */
static int
compare_cells(const void *left, const void *right)
{
    const Cell *a = left, *b = right;
    if (!isnan(a->place) != !isnan(b->place))
        return isnan(a->place) ? 1 : -1;
    return a->place < b->place ? -1 : a->place > b->place ? 1 : str_compare(a->text, b->text);
}

typedef struct {
    Str label;
    int64_t count;
} Bar;

static int
compare_bars(const void *left, const void *right)
{
    const Bar *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : str_compare(a->label, b->label);
}

/* Equal ranges, each named by the values that fell in it. */
static void
bin(Arena *arena, const Cell *sorted, size_t count, Bar *bars)
{
    double low = sorted[0].place, width = sorted[count - 1].place / BARS - low / BARS;
    for (size_t i = 0, at = 0; i < BARS; i++) {
        size_t first = at;
        while (at < count && (i == BARS - 1 || sorted[at].place < low + width * (double)(i + 1)))
            at++;
        bars[i] = (Bar){at > first ? sorted[first].text : STR(""), (int64_t)(at - first)};
        if (at > first && !str_equal(sorted[first].text, sorted[at - 1].text))
            bars[i].label = str_of(arena_printf(arena, "%.*s – %.*s", STR_ARG(sorted[first].text),
                                                STR_ARG(sorted[at - 1].text)));
    }
}

static void
add_profile(Arena *arena, Buf *out, const Cell *cells, size_t rows)
{
    Cell *sorted = RAW_ARRAY(arena, Cell, rows);
    Bar *bars = RAW_ARRAY(arena, Bar, rows + BARS);
    size_t count = 0, distinct = 0;
    for (size_t row = 0; row < rows; row++)
        if (cells[row].text.ptr)
            sorted[count++] = cells[row];
    qsort(sorted, count, sizeof *sorted, compare_cells);
    for (size_t i = 0; i < count; i++) {
        if (!i || !str_equal(sorted[i].text, sorted[i - 1].text))
            bars[distinct++] = (Bar){sorted[i].text, 0};
        bars[distinct - 1].count++;
    }
    message_int(out, "nulls", (int64_t)(rows - count));
    message_int(out, "distinct", (int64_t)distinct);
    if (count) {
        add_cell(arena, out, "min", sorted[0].text, false);
        add_cell(arena, out, "max", sorted[count - 1].text, false);
    }
    if (!count || isnan(sorted[count - 1].place))
        qsort(bars, distinct, sizeof *bars, compare_bars);
    else if (distinct > BARS)
        bin(arena, sorted, count, bars);
    message_open(out, "histogram", '[');
    for (size_t i = 0; i < MIN(distinct, (size_t)BARS); i++) {
        message_open(out, NULL, '{');
        add_cell(arena, out, "label", bars[i].label, false);
        message_int(out, "count", bars[i].count);
        message_close(out, '}');
    }
    message_close(out, ']');
}

void
rows_write(Arena *arena, const RowSample *sample, bool profile, Buf *out)
{
    const Schema *schema = &sample->schema;
    size_t rows = MIN(sample->count, sample->limit);
    Cell **cells = RAW_ARRAY(arena, Cell *, schema->count);
    Batch *all =
        rows ? batch_concat(arena, sample->batches.items, (size_t)sample->batches.count) : NULL;
    message_open(out, NULL, '{');
    message_open(out, "columns", '[');
    for (int i = 0; i < schema->count; i++) {
        cells[i] = RAW_ARRAY(arena, Cell, rows);
        for (size_t row = 0; row < rows; row++)
            cells[i][row] = cell_of(arena, batch_column(all, i), row);
        message_open(out, NULL, '{');
        message_text(out, "name", schema->items[i].name);
        message_text(out, "type", TYPE_NAME(schema->items[i].type));
        if (profile)
            add_profile(arena, out, cells[i], rows);
        message_close(out, '}');
    }
    message_close(out, ']');
    message_open(out, "rows", '[');
    for (size_t row = 0; row < rows; row++) {
        message_open(out, NULL, '[');
        for (int i = 0; i < schema->count; i++)
            add_cell(arena, out, NULL, cells[i][row].text,
                     row < BARS && schema->items[i].type.kind == TYPE_JSON);
        message_close(out, ']');
    }
    message_close(out, ']');
    message_bool(out, "truncated", sample->count > rows);
    message_close(out, '}');
}
