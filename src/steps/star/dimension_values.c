/* The values of a dimension's versions. Those that a load compares or changes are columns in
 * memory. The others are *fixed*: they are only needed to write a version or to copy it, so they go
 * to a spool, in small pieces, and to disk if memory is short. */
#include "steps/star/dimension.h"

#include "base/mem.h"

enum { PIECE_ROWS = 512 };

void
values_open(Dimension *dimension)
{
    const StarTable *table = &dimension->table;
    Arena *arena = table->step->arena;
    dimension->values = NEW_ARRAY(arena, Column, table->schema.count);
    for (int i = 0; i < table->schema.count; i++) {
        const StarColumn *column = &table->columns.items[i];
        dimension->values[i].type = table->schema.items[i].type;
        if (column->use == USE_ID || column->use == USE_VALID_FROM)
            continue;
        bool is_fixed = !column->parent && column->use < USE_OVERWRITE;
        IntList *list = is_fixed ? &dimension->fixed : &dimension->held;
        *LIST_ADD(arena, list) = i;
    }
}

void
values_grow(Dimension *dimension)
{
    size_t capacity = dimension->value_capacity = MAX(dimension->value_capacity * 2, (size_t)64);
    for (int i = 0; i < dimension->held.count; i++) {
        Column *column = &dimension->values[dimension->held.items[i]];
        column->values = mem_realloc(column->values, capacity * type_width(column->type));
        column->nulls = mem_realloc(column->nulls, capacity);
    }
}

/* ---- Fixed values ---- */

static const uint32_t *
piece_starts(const Dimension *dimension)
{
    return (const uint32_t *)(void *)dimension->piece_starts.data;
}

static size_t
piece_of(const Dimension *dimension, uint32_t version)
{
    size_t low = 0, high = spool_batch_count(dimension->pieces);
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(piece_starts(dimension)[middle] <= version ? &low : &high) = middle;
    }
    return low;
}

/* Lays fixed columns out as the table does. The other slots stay empty. */
static Batch *
spread_fixed(const Dimension *dimension, const Batch *fixed)
{
    Batch *rows = batch_derive(fixed, dimension->table.columns.count);
    for (int i = 0; i < fixed->count; i++)
        rows->slots[dimension->fixed.items[i]] = fixed->slots[i];
    return rows;
}

/* Makes a copy's source a row of a batch, as those of other versions are. */
static Status
find_original(const Dimension *dimension, VersionSource *source, Arena *arena, Error *err)
{
    uint32_t original = source->row;
    if (original >= dimension->spooled_count) {
        *source =
            ((VersionSource *)(void *)dimension->sources.data)[original - dimension->spooled_count];
        return OK;
    }
    size_t number = piece_of(dimension, original);
    Arena scratch = {0};
    Batch *piece;
    Status status = spool_get(dimension->pieces, number, &scratch, &piece, err);
    if (status == OK) {
        Batch *row = batch_slice(piece, original - piece_starts(dimension)[number], 1);
        *source = (VersionSource){spread_fixed(dimension, batch_copy(arena, row)), 0};
    }
    arena_free(&scratch);
    return status;
}

static Column *
gather_fixed(Arena *arena, int index, const VersionSource *sources, size_t count)
{
    const Column *from = batch_column(sources[0].rows, index);
    Column *column = column_new_null(arena, from->type, count);
    for (size_t i = 0; i < count; i++) {
        if (i && sources[i].rows != sources[i - 1].rows)
            from = batch_column(sources[i].rows, index);
        column_put(column, i, column_get(from, sources[i].row));
    }
    if (!memchr(column->nulls, 1, count))
        column->nulls = NULL;
    return column;
}

static Status
add_piece(Dimension *dimension, const VersionSource *sources, size_t count, Arena *arena,
          Error *err)
{
    Batch *piece = batch_new(arena, count, dimension->fixed.count);
    for (int i = 0; i < piece->count; i++)
        batch_set(piece, i, gather_fixed(arena, dimension->fixed.items[i], sources, count));
    Budget *budget = dimension->table.step->settings->budget;
    if (!dimension->pieces)
        dimension->pieces = spool_new(budget);
    buf_add(&dimension->piece_starts, &dimension->spooled_count, sizeof(uint32_t));
    dimension->spooled_count += (uint32_t)count;
    /* Most of the budget is left to the members, which cannot spill. */
    return budget->used_bytes < budget->limit_bytes / 8
               ? spool_add(dimension->pieces, piece, err)
               : spool_spill(dimension->pieces, piece, NULL, err);
}

Status
values_keep(Dimension *dimension, Arena *arena, Error *err)
{
    VersionSource *sources = (VersionSource *)(void *)dimension->sources.data;
    size_t count = dimension->sources.len / sizeof *sources;
    for (size_t i = 0; i < count; i++)
        if (!sources[i].rows)
            TRY(find_original(dimension, &sources[i], arena, err));
    for (size_t first = 0; first < count; first += PIECE_ROWS)
        TRY(add_piece(dimension, sources + first, MIN(count - first, PIECE_ROWS), arena, err));
    dimension->sources.len = 0;
    return OK;
}

static void
drop_pieces(Dimension *dimension)
{
    spool_free(dimension->pieces);
    dimension->pieces = NULL;
    buf_free(&dimension->piece_starts);
}

void
values_forget_written(Dimension *dimension)
{
    if (dimension->valid_from >= 0)
        return; /* a late row may need a copy of any version */
    drop_pieces(dimension);
    dimension->sources.len = 0;
    dimension->spooled_count = dimension->version_count;
}

/* ---- Rows for the table ---- */

void
values_fill(const Dimension *dimension, const uint32_t *versions, Batch *rows)
{
    for (int i = 0; i < dimension->held.count; i++) {
        int column = dimension->held.items[i];
        rows->slots[column] = (Slot){&dimension->values[column], versions};
    }
    batch_set(rows, dimension->table.id,
              dimension_keys(dimension, rows->arena, versions, rows->rows));
    if (dimension->valid_from < 0)
        return;
    Column *dates =
        column_new_null(rows->arena, dimension->values[dimension->valid_from].type, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        column_put(dates, row, stamp_value(dates->type, version_from(dimension, versions[row])));
    batch_set(rows, dimension->valid_from, dates);
}

Status
values_unwritten(const Dimension *dimension, size_t wanted, Arena *arena, Batch **rows, Error *err)
{
    LIST(Batch *) pieces = {0};
    size_t number = piece_of(dimension, dimension->written_count), count = 0;
    for (; number < spool_batch_count(dimension->pieces) && count < wanted; number++) {
        Batch **piece = LIST_ADD(arena, &pieces);
        TRY(spool_get(dimension->pieces, number, arena, piece, err));
        count += (*piece)->rows;
    }
    uint32_t *versions = RAW_ARRAY(arena, uint32_t, count);
    for (size_t row = 0; row < count; row++)
        versions[row] = dimension->written_count + (uint32_t)row;
    *rows = spread_fixed(dimension, batch_concat(arena, pieces.items, (size_t)pieces.count));
    values_fill(dimension, versions, *rows);
    return OK;
}

size_t
values_size_bytes(const Dimension *dimension)
{
    size_t row_bytes = 0;
    for (int i = 0; i < dimension->held.count; i++)
        row_bytes += type_width(dimension->values[dimension->held.items[i]].type) + 1;
    return dimension->version_count * row_bytes;
}

void
values_release(Dimension *dimension)
{
    for (int i = 0; i < dimension->held.count; i++) {
        Column *column = &dimension->values[dimension->held.items[i]];
        free(column->values);
        free(column->nulls);
        *column = (Column){.type = column->type};
    }
    dimension->value_capacity = dimension->spooled_count = 0;
    drop_pieces(dimension);
    buf_free(&dimension->sources);
}
