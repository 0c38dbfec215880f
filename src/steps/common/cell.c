/* Resolves each column's spelling at bind, and applies it a column at a time. */
#include "steps/common/cell.h"

#include "data/number.h"
#include "data/utf8.h"

/* Longer lengths stand for text of any size, as those of a database's CLOB do. */
enum { MOST_WIDTH = 1 << 20 };

const Option cell_options[] = {
    {OPTION(CellSpec, name, OPT_COLUMN), .required = true, .help = "The column."},
    {OPTION_GROUP(CellSpec, format, format_options)},
    {OPTION(CellSpec, length, OPT_INT), .max = INT32_MAX,
     .help = "Text is padded or cut to it, and numbers with an empty pattern get as many digits."},
    {OPTION(CellSpec, precision, OPT_INT), .min = -1, .max = INT32_MAX,
     .help = "How many of those digits are decimals."},
    {OPTION(CellSpec, trim, OPT_CHOICE), TRIM_CHOICES, .help = "Where text loses its spaces."},
    {OPTION(CellSpec, null_text, OPT_TEXT), .help = "What stands for NULL and empty text."},
    {0},
};

static void
apply_spec(Arena *arena, const CellSpec *spec, Cell *cell)
{
    Field *field = &cell->field;
    const char *pattern = java_pattern_of(&(Field){.format = spec->format});
    Format kept = {.mask = field->format.mask,
                   .timezone = field->format.timezone,
                   .locale = field->format.locale};
    field->format = format_inherit(spec->format, &kept);
    if (pattern)
        field->format.mask = java_mask(arena, cell->type, pattern);
    field->length = (int)spec->length;
    field->precision = (int)spec->precision;
    cell->trim = cell->type == JAVA_STRING && !cell->is_dump ? (Trim)spec->trim : TRIM_NONE;
    cell->null_text = arena_str(arena, str_of(spec->null_text));
    cell->pads_nulls = true;
}

static Format
dump_format(const Cell *cell)
{
    const char *mask = cell->type == JAVA_NUMBER      ? "java-plain"
                       : cell->type == JAVA_DATE      ? "java:EEE MMM dd HH:mm:ss zzz yyyy"
                       : cell->type == JAVA_TIMESTAMP ? "java-nanos:yyyy-MM-dd HH:mm:ss.SSSSSSSSS"
                                                      : NULL;
    return (Format){.mask = mask, .timezone = "local"};
}

static bool
is_plain_for_ints(const char *mask)
{
    return !mask || text_equal(mask, "java:#") || text_equal(mask, "java:0") ||
           text_equal(mask, "java:####0") || text_equal(mask, "java:#;-#");
}

static Status
bind_cast(Arena *arena, Cell *cell, Error *err)
{
    const Field *field = &cell->field;
    if (cell->type == JAVA_STRING || cell->type == JAVA_BINARY) {
        bool has_width = cell->type == JAVA_STRING && !cell->is_dump && field->length <= MOST_WIDTH;
        cell->width = has_width ? (size_t)field->length : 0;
        return OK;
    }
    bool is_own = field->format.mask && !str_starts_with(str_of(field->format.mask), STR("java"));
    Format format = cell->is_dump ? dump_format(cell)
                    : is_own      ? field->format
                                  : java_format(arena, field, JAVA_STRING);
    if (cell->type == JAVA_INTEGER && is_plain_for_ints(format.mask) && !cell->null_text.len)
        return OK;
    Status st = cast_new(arena, field->type, TYPE_OF(TYPE_TEXT), &format, &cell->cast, err);
    return error_context(err, st, "column '%s'", field->name);
}

/* Text that was left unparsed is written as it was read, unless it is a number or gets another
 * pattern. */
static Status
bind_unparsed(Arena *arena, Cell *cell, const Field *read, Error *err)
{
    bool is_same = text_equal(java_pattern_of(read), java_pattern_of(&cell->field));
    if (cell->is_dump || (is_same && !type_is_number(cell->field.type)))
        return OK;
    TRY(cast_new(arena, read->type, cell->field.type, &read->format, &cell->parse, err));
    return bind_cast(arena, cell, err);
}

Status
cells_bind(Step *step, const CellSpecs *specs, bool is_dump, Cells *cells, Error *err)
{
    const Schema *schema = step->inputs.items[0];
    for (int i = 0; i < (specs->count ? specs->count : schema->count); i++) {
        Cell cell = {.source = i, .is_dump = is_dump};
        if (specs->count)
            TRY(step_column(step, specs->items[i].name, &cell.source, err));
        const Field *read = &schema->items[cell.source];
        cell.field = *read;
        cell.field.type = read->unparsed ? TYPE_OF(read->unparsed) : read->type;
        cell.type = java_type_of(&cell.field);
        if (specs->count)
            apply_spec(step->arena, &specs->items[i], &cell);
        TRY(read->unparsed ? bind_unparsed(step->arena, &cell, read, err)
                           : bind_cast(step->arena, &cell, err));
        cell.field.type = read->type;
        *LIST_ADD(step->arena, cells) = cell;
    }
    return OK;
}

static bool
is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

Str
trim_text(Str text, Trim trim)
{
    while ((trim & TRIM_LEFT) && text.len && is_blank(*text.ptr))
        text = (Str){text.ptr + 1, text.len - 1};
    while ((trim & TRIM_RIGHT) && text.len && is_blank(text.ptr[text.len - 1]))
        text.len--;
    return text;
}

static Str
at_width(Arena *arena, Str text, size_t width)
{
    size_t length = utf8_length(text);
    if (length >= width)
        return length == width ? text : str_slice(text, 0, utf8_skip(text, width));
    char *to = arena_text_begin(arena, text.len + width);
    memset(text.len ? mempcpy(to, text.ptr, text.len) : to, ' ', width - length);
    return arena_text_end(arena, text.len + width - length);
}

/* Java writes a BigDecimal below a millionth with an exponent. */
static Str
with_exponent(Arena *arena, Str plain)
{
    size_t sign = *plain.ptr == '-', first = sign + 2;
    if (plain.len < sign + 9 || memcmp(plain.ptr + sign, "0.000000", 8) != 0)
        return plain;
    while (first < plain.len - 1 && plain.ptr[first] == '0')
        first++;
    Str rest = str_slice(plain, first + 1, plain.len);
    return str_of(arena_printf(arena, "%s%c%s%.*sE-%zu", sign ? "-" : "", plain.ptr[first],
                               rest.len ? "." : "", STR_ARG(rest), first - sign - 1));
}

static Str
as_dumped(const Cell *cell, Arena *arena, Str text)
{
    if (cell->type == JAVA_BIGNUMBER)
        return with_exponent(arena, text);
    while (cell->type == JAVA_TIMESTAMP && text.ptr[text.len - 1] == '0' &&
           text.ptr[text.len - 2] != '.')
        text.len--;
    return text;
}

const Column *
cell_spell(const Cell *cell, Batch *batch, RowErrors *errors)
{
    Arena *arena = batch->arena;
    const Column *from = batch_column(batch, cell->source);
    from = cast_apply(cell->parse, arena, from, batch->rows, cell->field.name, errors);
    if (cell->cast)
        from = cast_apply(cell->cast, arena, from, batch->rows, cell->field.name, errors);
    bool respells = cell->is_dump && !cell->field.unparsed &&
                    (cell->type == JAVA_BIGNUMBER || cell->type == JAVA_TIMESTAMP);
    if (!cell->trim && !cell->width && !cell->null_text.len && !respells)
        return from;
    Column *to = column_new(arena, TYPE_OF(TYPE_TEXT), batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        Str text = from->texts[row];
        if (!text.len && cell->null_text.len)
            text = cell->null_text;
        else if (cell->width && (cell->pads_nulls || !column_is_null(from, row)))
            text = at_width(arena, trim_text(text, cell->trim), cell->width);
        else
            text =
                respells && text.len ? as_dumped(cell, arena, text) : trim_text(text, cell->trim);
        to->texts[row] = text;
    }
    return to;
}
