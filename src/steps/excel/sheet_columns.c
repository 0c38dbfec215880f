/* Settles read_excel's columns. What is declared is obeyed; the rest comes from the first rows. */
#include "steps/excel/reader.h"

#include "data/infer.h"
#include "io/remote.h"

#include <math.h>

typedef struct {
    const char *name;
    const ExcelColumnSpec *spec;
    Inference texts, others; /* what text cells hold, and what the rest do */
    bool has_fraction, has_codes;
} Sampled;

typedef LIST(Sampled) Sample;

static void
observe(Sampled *column, Arena *arena, const SheetCell *cell)
{
    if (cell->kind == SHEET_TEXT) {
        infer_observe(&column->texts, cell->text);
    } else if (cell->kind == SHEET_NUMBER) {
        infer_observe(&column->others, STR("2"));
        column->has_codes |=
            cell->digits > 1 && cell->number >= 0 && cell->number < pow(10, cell->digits - 1);
        column->has_fraction |= cell->number != trunc(cell->number) || fabs(cell->number) >= 9e15;
    } else if (cell->kind != SHEET_ERROR) {
        infer_observe(&column->others, sheet_cell_text(arena, cell));
    }
}

static Status
take_sample(SheetWalk *walk, Arena *scratch, Sample *sample, SheetFindings *findings, Error *err)
{
    const ReadExcelConfig *config = walk->step->config;
    Arena *arena = walk->step->arena;
    for (int i = 0; i < walk->files.count; i++)
        if (walk->files.items[i].size_bytes < 0 && !path_is_remote(walk->files.items[i].path))
            return error_set(err, ERR_USAGE,
                             "a workbook in a pipe can be read only once; declare "
                             "its `columns`, and say `only_declared: true`");
    TRY(sheet_walk_next_sheet(walk, err));
    for (int i = 0; i < walk->names.list.count; i++)
        LIST_ADD(arena, sample)->name = arena_text(arena, str_of(walk->names.list.items[i]));
    bool met_totals = false;
    for (int64_t rows = 0; walk->in_sheet && rows < config->sample_rows; rows++) {
        SheetRow row;
        TRY(sheet_walk_next_row(walk, scratch, &row, err));
        bool is_totals = findings->minds_totals && sheet_row_is_totals(&row);
        met_totals |= is_totals;
        if (is_totals)
            continue;
        /* As in statistics, where Total is one category among others. */
        if (met_totals && row.count > 1 && config->totals == EXCEL_TOTALS_AUTO)
            findings->minds_totals = false;
        for (const SheetCell *cell = row.cells; row.count--; cell++) {
            int at = cell->column - walk->first_column;
            while (sample->count <= at) {
                const char *name = arena_printf(arena, "column_%d", sample->count + 1);
                LIST_ADD(arena, sample)->name = name;
            }
            if (at >= 0 && !sheet_cell_is_null(config, cell))
                observe(&sample->items[at], scratch, cell);
        }
        arena_reset(scratch);
    }
    return OK;
}

static bool
has_spelling(const Format *format)
{
    return format->mask || format->decimal_mark || format->group_mark;
}

/* Gives the doubt that leaves the column as text, or NULL. */
static const char *
guess(Step *step, const Sampled *column, Field *field)
{
    Inferred texts = infer_result(step->arena, &column->texts, 0);
    Type others = infer_result(step->arena, &column->others, 0).type;
    bool are_numbers = type_is_number(others);
    if (column->has_fraction && are_numbers)
        others = TYPE_OF(TYPE_DOUBLE);
    if (field->type.kind != TYPE_NULL) {
        if (!infer_is_same_family(field->type, texts.type) || has_spelling(&field->format))
            return NULL;
    } else if (column->has_codes) {
        field->type = TYPE_OF(TYPE_TEXT);
    } else if (!column->texts.count || !column->others.count) {
        field->type = column->texts.count ? texts.type : others;
    } else if (are_numbers && type_is_number(texts.type)) {
        field->type = texts.type.kind == TYPE_INT ? others : TYPE_OF(TYPE_DOUBLE);
    } else if (!type_common(texts.type, others, &field->type)) {
        field->type = TYPE_OF(TYPE_TEXT);
    }
    if (field->type.kind != TYPE_TEXT)
        field->format = format_inherit(field->format, &texts.format);
    return texts.doubt;
}

/* The length of a date mask that is all digits, such as yyyyMMdd; else 0. */
static int
digits_of_mask(const Field *field)
{
    const char *mask = type_is_temporal(field->type) ? java_pattern_of(field) : NULL;
    return mask && !mask[strspn(mask, "yMdDHmsS")] && !strstr(mask, "MMM") ? (int)strlen(mask) : 0;
}

/* With a Java mask a cell converts from its own type, as in Kettle; otherwise through plain text.
 */
static Status
bind_route(Arena *arena, const Field *field, SheetKind kind, bool inferred, CellRoute *route,
           Error *err)
{
    static const TypeKind own[SHEET_KIND_COUNT] = {TYPE_TEXT, TYPE_TEXT,    TYPE_DOUBLE,
                                                   TYPE_BOOL, TYPE_INSTANT, TYPE_TEXT};
    if (str_starts_with(str_of(field->format.mask), STR("java"))) {
        route->digits = kind == SHEET_NUMBER ? digits_of_mask(field) : 0;
        route->from = route->digits ? TYPE_TEXT : own[kind];
        Field from = {field->name, TYPE_OF(route->from), field->format};
        from = java_field_retyped(arena, &from, java_type_of(&(Field){.type = from.type}));
        from.format.mask = java_pattern_of(field) ? from.format.mask : NULL;
        Status st = java_cast_new(arena, &from, java_type_of(field), &route->cast, err);
        return kind == SHEET_TEXT ? st : OK;
    }
    route->from = TYPE_TEXT;
    Format plain = {.timezone = field->format.timezone};
    return cast_new_with(arena, TYPE_OF(TYPE_TEXT), field->type,
                         kind == SHEET_TEXT ? &field->format : &plain,
                         (CastRules){.inferred = inferred}, &route->cast, err);
}

static Status
add_column(Step *step, const Sampled *sampled, ExcelColumns *columns, SheetFindings *findings,
           Error *err)
{
    const ReadExcelConfig *config = step->config;
    ExcelColumn *column = LIST_ADD(step->arena, columns);
    Field *field = &column->field;
    *field = sampled->spec ? column_spec_field(&sampled->spec->spec) : (Field){sampled->name};
    column->trim = sampled->spec ? (Trim)sampled->spec->trim : TRIM_NONE;
    column->declared_format = field->format;
    bool inferred = column->inferred = field->type.kind == TYPE_NULL;
    if (inferred && !config->infer)
        field->type = TYPE_OF(TYPE_TEXT);
    const char *doubt = guess(step, sampled, field);
    if (doubt)
        *LIST_ADD(step->arena, &findings->notes) =
            arena_printf(step->arena, "column '%s' is read as text: %s", field->name, doubt);
    for (SheetKind kind = SHEET_TEXT; kind < SHEET_KIND_COUNT; kind++)
        TRY(error_context(
            err, bind_route(step->arena, field, kind, inferred, &column->routes[kind], err),
            "column '%s'", field->name));
    return OK;
}

Status
sheet_columns_settle(Step *step, FileFeed *feed, ExcelColumns *columns, SheetFindings *findings,
                     Error *err)
{
    const ReadExcelConfig *config = step->config;
    bool is_fixed = config->only_declared;
    for (int i = 0; i < config->columns.count; i++)
        is_fixed &= config->columns.items[i].spec.type.kind != TYPE_NULL || !config->infer;
    findings->minds_totals =
        config->totals == EXCEL_TOTALS_SKIP || (config->totals == EXCEL_TOTALS_AUTO && !is_fixed);
    Sample sample = {0};
    SheetWalk walk = {step};
    Arena scratch = {0};
    Status st = is_fixed ? OK : file_feed_files(feed, &walk.files, err);
    if (st == OK && !is_fixed)
        st = take_sample(&walk, &scratch, &sample, findings, err);
    bool by_name = walk.names.list.count && !config->by_position;
    for (int i = 0; st == OK && i < config->columns.count; i++) {
        const ExcelColumnSpec *spec = &config->columns.items[i];
        int at = by_name ? csv_names_find(&walk.names, spec->spec.name) : i;
        Sampled *column =
            at >= 0 && at < sample.count ? &sample.items[at] : LIST_ADD(step->arena, &sample);
        column->spec = spec;
        if (config->only_declared)
            st = add_column(step, column, columns, findings, err);
    }
    for (int i = 0; st == OK && !config->only_declared && i < sample.count; i++)
        st = add_column(step, &sample.items[i], columns, findings, err);
    sheet_walk_close(&walk);
    arena_free(&scratch);
    return st;
}

Status
sheet_text_cast(const SheetWalk *walk, const ExcelColumn *column, int position, const Cast **cast,
                Error *err)
{
    const Field *field = &column->field;
    Arena *arena = walk->step->arena;
    *cast = column->routes[SHEET_TEXT].cast;
    if (field->type.kind == TYPE_TEXT || has_spelling(&column->declared_format))
        return OK;
    Inference texts = {0};
    for (int row = walk->taken; row < walk->ahead.count; row++)
        for (int i = 0; i < walk->ahead.items[row].count; i++) {
            const SheetCell *cell = &walk->ahead.items[row].cells[i];
            if (cell->column == position && cell->kind == SHEET_TEXT)
                infer_observe(&texts, cell->text);
        }
    Inferred own = infer_result(arena, &texts, 0);
    /* 1.234 alone shows nothing against the first sheet's marks. */
    bool shows_spelling = own.format.mask || texts.point.refused != texts.comma.refused;
    if (!shows_spelling || !infer_is_same_family(own.type, field->type))
        return OK;
    Format format = format_inherit(column->declared_format, &own.format);
    if (text_equal(format.decimal_mark, field->format.decimal_mark) && !format.group_mark)
        format.group_mark = field->format.group_mark;
    return cast_new_with(arena, TYPE_OF(TYPE_TEXT), field->type, &format,
                         (CastRules){.inferred = column->inferred}, cast, err);
}
