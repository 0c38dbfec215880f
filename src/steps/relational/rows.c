/* Positions, runs of keys and other small things that the steps of this family share. */
#include "steps/relational/rows.h"

#include "data/cast.h"

/* A position is a block's number, then a row's within it. */
enum { POSITION_ROW_BITS = 34 };

Rows
rows_filter(Rows rows, const uint8_t *flags, bool wanted)
{
    Batch *batch = batch_filter(rows.batch, flags, wanted);
    if (batch->rows == rows.batch->rows)
        return rows;
    Str *keys = rows.keys ? RAW_ARRAY(batch->arena, Str, batch->rows) : NULL;
    int64_t *positions = RAW_ARRAY(batch->arena, int64_t, batch->rows);
    for (size_t row = 0, kept = 0; kept < batch->rows; row++) {
        if (keys)
            keys[kept] = rows.keys[row];
        positions[kept] = rows.positions[row];
        kept += flags[row] == wanted;
    }
    return (Rows){batch, keys, positions};
}

const int64_t *
positions_from(Arena *arena, int64_t first, int64_t step, size_t rows)
{
    int64_t *positions = RAW_ARRAY(arena, int64_t, rows);
    for (size_t row = 0; row < rows; row++)
        positions[row] = first + step * (int64_t)row;
    return positions;
}

const int64_t *
positions_next(const Task *task, Numbering *numbering, size_t rows)
{
    if (numbering->block != task->block)
        *numbering = (Numbering){.block = task->block};
    int64_t first = (int64_t)(task->block << POSITION_ROW_BITS) + numbering->rows + 1;
    numbering->rows += (int64_t)rows;
    return positions_from(task->arena, first, 1, rows);
}

const Str *
keys_framed(Arena *arena, const Str *keys, const Str *tails, size_t rows)
{
    Str *framed = RAW_ARRAY(arena, Str, rows);
    for (size_t row = 0; row < rows; row++) {
        Str key = keys[row], tail = tails ? tails[row] : (Str){0};
        uint32_t length = (uint32_t)key.len;
        size_t size = sizeof length + key.len + tail.len;
        char *to = arena_text_begin(arena, size);
        memcpy(to, &length, sizeof length);
        if (key.len)
            memcpy(to + sizeof length, key.ptr, key.len);
        if (tail.len)
            memcpy(to + sizeof length + key.len, tail.ptr, tail.len);
        framed[row] = arena_text_end(arena, size);
    }
    return framed;
}

uint8_t *
neighbours_mark(Neighbours *neighbours, Arena *arena, const Str *keys, size_t rows)
{
    uint8_t *starts = RAW_ARRAY(arena, uint8_t, rows);
    for (size_t row = 0; row < rows; row++) {
        Str before = row ? keys[row - 1] : buf_str(&neighbours->last_key);
        starts[row] = !neighbours->runs || !str_equal(keys[row], before);
        neighbours->runs += starts[row];
    }
    if (rows) {
        neighbours->last_key.len = 0;
        buf_add_str(&neighbours->last_key, keys[rows - 1]);
    }
    return starts;
}

const Str *
neighbours_number(Neighbours *neighbours, Arena *arena, const Str *keys, size_t rows)
{
    uint64_t run = (uint64_t)neighbours->runs;
    const uint8_t *starts = neighbours_mark(neighbours, arena, keys, rows);
    uint64_t *big_endian = RAW_ARRAY(arena, uint64_t, rows);
    Str *numbers = RAW_ARRAY(arena, Str, rows);
    for (size_t row = 0; row < rows; row++) {
        run += starts[row];
        big_endian[row] = __builtin_bswap64(run);
        numbers[row] = (Str){(const char *)&big_endian[row], sizeof run};
    }
    return numbers;
}

void
neighbours_free(Neighbours *neighbours)
{
    buf_free(&neighbours->last_key);
}

Status
key_parts_bind(Step *step, const TextList *names, bool ignore_case, KeyParts *parts, Error *err)
{
    const Schema *input = step->inputs.items[0];
    bool all = names->count == 1 && text_equal(names->items[0], "*") && schema_find(input, "*") < 0;
    for (int i = 0; i < (all ? step_input_width(step, 0) : names->count); i++) {
        int column = i;
        if (!all)
            TRY(step_column(step, names->items[i], &column, err));
        KeyPart *part = LIST_ADD(step->arena, parts);
        *part = key_part_of(input, column);
        part->ignore_case |= ignore_case;
    }
    return OK;
}

const char *
key_describe(Batch *batch, const Schema *schema, const KeyParts *parts, size_t row)
{
    Buf text = {0};
    for (int i = 0; i < parts->count; i++) {
        const Column *column = batch_column(batch, parts->items[i].column);
        Value value = column_get(column, row);
        const char *quote = value.null || type_is_number(column->type) ? "" : "'";
        Str shown = value.null ? STR("NULL") : value_to_text(batch->arena, column->type, value);
        buf_printf(&text, "%s%s = %s%s%s", i ? ", " : "",
                   schema->items[parts->items[i].column].name, quote, SHOW(shown), quote);
    }
    return buf_finish(&text, batch->arena);
}

bool
budget_track(Budget *budget, size_t *charged_bytes, size_t size_bytes)
{
    if (size_bytes < *charged_bytes)
        budget_refund(budget, *charged_bytes - size_bytes);
    else if (size_bytes > *charged_bytes && !budget_try_charge(budget, size_bytes - *charged_bytes))
        return false;
    *charged_bytes = size_bytes;
    return true;
}

Spread
spread_by_key(bool has_key, bool neighbours,
              const Str *(*keys)(const Step *step, int input, Batch *batch))
{
    if (!has_key)
        return spread_none("it has no key to split by");
    if (neighbours)
        return spread_none("it compares each row with the one before");
    return (Spread){SPREAD_BY_KEY, .keys = keys};
}
