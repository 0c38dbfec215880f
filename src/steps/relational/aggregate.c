/* The states of aggregates: adding to them, merging them and reading their results. */
#include "steps/relational/aggregate.h"

#include "base/limits.h"
#include "base/mem.h"
#include "data/bigdec.h"
#include "steps/relational/real_sum.h"

#include <math.h>

enum { BIG_AVERAGE_DIGITS = 34 };

/* States lie on 8-byte boundaries, and take only as much of these as their type needs. */

/* `wraps` counts passes over the ends of an int128, so that only the final sum can overflow. A sum
 * of narrow values has none. */
typedef struct __attribute__((packed, aligned(8))) {
    int128 sum;
    int64_t count, wraps;
} Exact;

typedef struct {
    int64_t count;
    double total;   /* for a spread, the mean */
    double squares; /* of the distances from it */
} Running;

typedef struct __attribute__((packed, aligned(8))) {
    uint64_t position : 62; /* 0 while empty. For a sum or a string_agg, the number of values */
    uint64_t null : 1, failed : 1;
    union {
        int64_t word; /* a narrow value */
        int128 bits;
        Str text;
    };
    uint64_t capacity; /* of text */
} Kept;

typedef struct {
    int64_t total, seen; /* the total is first, to be counted like a count */
    double low, high;
} Percentile;

static inline void *
state_of(const Aggregate *aggregate, const char *group)
{
    return (char *)group + aggregate->offset;
}

static bool
holds_text(const Aggregate *aggregate)
{
    return aggregate->state == STATE_KEPT && type_is_stored_as_text(aggregate->input);
}

size_t
aggregate_state_bytes(const Aggregate *aggregate)
{
    static const size_t sizes[] = {sizeof(int64_t), sizeof(Exact), sizeof(RealSum),
                                   sizeof(Running), sizeof(Kept),  sizeof(Percentile)};
    if (aggregate->state == STATE_EXACT && aggregate->is_narrow)
        return offsetof(Exact, wraps);
    if (aggregate->state == STATE_KEPT && !holds_text(aggregate))
        return offsetof(Kept, word) + (aggregate->is_narrow ? sizeof(int64_t) : sizeof(int128));
    return sizes[aggregate->state];
}

static inline Value
kept_value(const Aggregate *aggregate, const Kept *kept)
{
    return (Value){.decimal = aggregate->is_narrow ? (uint64_t)kept->word : kept->bits,
                   .null = kept->null};
}

/* ---- Adding one value ---- */

static inline void
exact_add(Exact *exact, int128 value, int64_t count, bool is_narrow)
{
    int128 sum;
    if (__builtin_add_overflow(exact->sum, value, &sum) && !is_narrow)
        exact->wraps += value > 0 ? 1 : -1;
    exact->sum = sum;
    exact->count += count;
}

/* Puts `text` after the first `at` bytes of what is kept. */
static void
write_text(Kept *kept, size_t at, Str text, Arena *home)
{
    size_t size = at + text.len;
    if (size > LIMIT_RECORD_BYTES) {
        kept->failed = true;
        return;
    }
    if (size > kept->capacity) {
        kept->capacity = MAX(size, 2 * kept->capacity);
        char *larger = arena_text_begin(home, kept->capacity);
        if (at)
            memcpy(larger, kept->text.ptr, at);
        kept->text = arena_text_end(home, kept->capacity);
    }
    if (text.len)
        memcpy((char *)kept->text.ptr + at, text.ptr, text.len);
    kept->text.len = size;
}

static void
add_big_decimal(Kept *kept, Str value, Arena *home)
{
    Error unused;
    ArenaMark mark = arena_mark(home);
    if (kept->position++ && bigdec_add(home, kept->text, value, &value, &unused) != OK)
        kept->failed = true;
    bool fits = value.len <= kept->capacity;
    if (value.ptr != kept->text.ptr)
        write_text(kept, 0, value, home);
    if (fits)
        arena_release(home, mark);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int
compare_values(Type type, Value a, Value b)
{
    switch (type.kind) {
    case TYPE_NULL:
    case TYPE_BOOL:
        return COMPARE(a.boolean, b.boolean);
    case TYPE_INT:
    case TYPE_DATE:
    case TYPE_TIME:
        return COMPARE(a.integer, b.integer);
    case TYPE_DOUBLE:
        return isunordered(a.real, b.real) ? !!isnan(a.real) - !!isnan(b.real)
                                           : COMPARE(a.real, b.real);
    case TYPE_DECIMAL:
        return COMPARE(a.decimal, b.decimal);
    case TYPE_BIGDEC:
        return bigdec_compare(a.text, b.text);
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        return 2 * COMPARE(a.moment.seconds, b.moment.seconds) +
               COMPARE(a.moment.nanos, b.moment.nanos);
    default:
        return str_compare(a.text, b.text);
    }
}

/* Of equal values the earliest is kept, since 1.5 and 1.50 are equal but look different. */
static void
offer(const Aggregate *aggregate, Kept *kept, Value value, int64_t position, Arena *home)
{
    AggregateKind kind = aggregate->kind;
    if (kept->position) {
        int order = kind == AGGREGATE_FIRST || kind == AGGREGATE_LAST
                        ? 0
                        : compare_values(aggregate->input, value, kept_value(aggregate, kept));
        kept->failed |= kind == AGGREGATE_SINGLE && order;
        if (!order)
            order = COMPARE(position, (int64_t)kept->position) * (kind == AGGREGATE_MAX ? -1 : 1);
        if (kind == AGGREGATE_MAX || kind == AGGREGATE_LAST ? order < 0 : order > 0)
            return;
    }
    kept->position = (uint64_t)position;
    kept->null = value.null;
    if (holds_text(aggregate))
        write_text(kept, 0, value.text, home);
    else if (aggregate->is_narrow)
        kept->word = value.integer;
    else
        kept->bits = value.decimal;
}

static void
add_kept(const Aggregate *aggregate, Kept *kept, Value value, int64_t position, Arena *home)
{
    if (aggregate->kind == AGGREGATE_STRING_AGG) {
        if (kept->position++)
            write_text(kept, kept->text.len, aggregate->separator, home);
        write_text(kept, kept->text.len, value.text, home);
    } else if (aggregate->kind == AGGREGATE_SUM || aggregate->kind == AGGREGATE_AVG) {
        add_big_decimal(kept, value.text, home);
    } else {
        offer(aggregate, kept, value, position, home);
    }
}

/* The spread is by Welford's method. */
static void
add_running(const Aggregate *aggregate, Running *running, double value)
{
    running->count++;
    if (aggregate->kind < AGGREGATE_STDDEV) {
        running->total += value;
        return;
    }
    double distance = value - running->total;
    running->total += distance / (double)running->count;
    running->squares += distance * (value - running->total);
}

/* Where the result lies among `total` sorted values, counting from 0. */
static double
percentile_place(const Aggregate *aggregate, int64_t total)
{
    double count = (double)total, place = aggregate->fraction * (count - 1);
    if (aggregate->kind == AGGREGATE_PERCENTILE_EXCLUSIVE)
        place = aggregate->fraction * (count + 1) - 1;
    else if (aggregate->kind == AGGREGATE_PERCENTILE_NEAREST)
        place = ceil(aggregate->fraction * count * (1 - 0x1p-50)) - 1; /* 0.07 * 100 exceeds 7 */
    return fmax(0, fmin(place, count - 1));
}

static void
add_percentile(const Aggregate *aggregate, Percentile *percentile, double value)
{
    int64_t below = (int64_t)percentile_place(aggregate, percentile->total);
    if (percentile->seen == below)
        percentile->low = value;
    if (percentile->seen++ <= below + 1)
        percentile->high = value;
}

int64_t *
percentile_scratch(const Aggregate *aggregate, char *group)
{
    return &((Percentile *)state_of(aggregate, group))->seen;
}

size_t
percentile_rank(const Aggregate *aggregate, const char *group)
{
    return (size_t)percentile_place(aggregate, ((Percentile *)state_of(aggregate, group))->total);
}

void
percentile_set(const Aggregate *aggregate, char *group, double low, double high)
{
    Percentile *percentile = state_of(aggregate, group);
    percentile->low = low;
    percentile->high = high;
}

void
aggregate_add(const Aggregate *aggregate, char *group, Value value, int64_t position, Arena *home)
{
    void *state = state_of(aggregate, group);
    switch (aggregate->state) {
    case STATE_COUNT:
        ++*(int64_t *)state;
        break;
    case STATE_EXACT:
        exact_add(state, aggregate->input.kind == TYPE_INT ? value.integer : value.decimal, 1,
                  aggregate->is_narrow);
        break;
    case STATE_REAL:
        real_sum_add(state, value.real);
        break;
    case STATE_RUNNING:
        add_running(aggregate, state, value.real);
        break;
    case STATE_KEPT:
        add_kept(aggregate, state, value, position, home);
        break;
    case STATE_PERCENTILE:
        add_percentile(aggregate, state, value.real);
        break;
    }
}

/* The same for a row that comes after all those that the group has had. `column` is NULL for a
 * count of rows. */
static inline __attribute__((always_inline)) void
add_row(const Aggregate *aggregate, char *group, const Column *column, size_t row, int64_t position,
        Arena *home)
{
    void *state = state_of(aggregate, group);
    Kept *kept = state;
    if (!column) {
        ++*(int64_t *)state;
    } else if (aggregate->state == STATE_EXACT) {
        exact_add(state, column->type.kind == TYPE_INT ? column->ints[row] : column->decimals[row],
                  1, aggregate->is_narrow);
    } else if (aggregate->kind == AGGREGATE_FIRST && kept->position) {
        return;
    } else if ((aggregate->kind == AGGREGATE_FIRST || aggregate->kind == AGGREGATE_LAST) &&
               type_width(column->type) > 1 && !holds_text(aggregate)) {
        kept->position = (uint64_t)position;
        kept->null = column_is_null(column, row);
        if (aggregate->is_narrow)
            kept->word = column->ints[row];
        else
            kept->bits = column->decimals[row];
    } else {
        aggregate_add(aggregate, group, column_get(column, row), position, home);
    }
}

const uint8_t *
aggregate_skips(const Aggregate *aggregate, Batch *batch)
{
    const uint8_t *nulls = aggregate->argument < 0 || aggregate->keeps_nulls
                               ? NULL
                               : batch_column(batch, aggregate->argument)->nulls;
    if (aggregate->filter < 0)
        return nulls;
    const uint8_t *passed = batch_column(batch, aggregate->filter)->bools;
    uint8_t *skips = RAW_ARRAY(batch->arena, uint8_t, batch->rows);
    for (size_t row = 0, rows = batch->rows; row < rows; row++)
        skips[row] = (passed[row] ^ 1) | (nulls ? nulls[row] : 0);
    return skips;
}

/* ---- Results ---- */

static bool
exact_result(const Aggregate *aggregate, const Exact *exact, Value *value)
{
    Type type = aggregate->output.type;
    int128 count = aggregate->kind == AGGREGATE_AVG ? exact->count : 1;
    value->null = !exact->count;
    if (value->null || (!aggregate->is_narrow && exact->wraps) ||
        !decimal_fits(exact->sum, DECIMAL_MAX_DIGITS))
        return value->null;
    if (type.kind == TYPE_DOUBLE) {
        bool small = decimal_fits(exact->sum, 15);
        value->real = small ? (double)(int64_t)exact->sum / (double)exact->count
                            : (double)((long double)exact->sum / (long double)exact->count);
        return true;
    }
    int128 quotient = count == 1 ? exact->sum : exact->sum / count;
    if (type.kind == TYPE_INT) {
        value->integer = (int64_t)quotient;
        return value->integer == quotient;
    }
    value->decimal = quotient;
    return aggregate->kind == AGGREGATE_SUM ||
           decimal_divide(exact->sum, aggregate->input.scale, count, 0, type.scale, ROUND_HALF_UP,
                          &value->decimal);
}

static Value
real_result(const Aggregate *aggregate, const Running *running)
{
    AggregateKind kind = aggregate->kind;
    int64_t count = running->count - (kind == AGGREGATE_STDDEV);
    if (count <= 0)
        return (Value){.null = true};
    if (kind >= AGGREGATE_STDDEV)
        return (Value){.real = sqrt(running->squares / (double)count)};
    return (Value){.real = running->total / (kind == AGGREGATE_AVG ? (double)count : 1)};
}

static Value
percentile_result(const Aggregate *aggregate, const Percentile *percentile)
{
    double place = percentile_place(aggregate, percentile->total), part = place - floor(place);
    /* -0.0 equals 0.0, so either may have come first. */
    double low = percentile->low + 0.0, high = percentile->high + 0.0;
    Value value = {.null = !percentile->total};
    value.real = part == 0 || low == high ? low : low + part * (high - low);
    return value;
}

static Status
kept_result(const Aggregate *aggregate, const Kept *kept, Arena *arena, Value *value, Error *err)
{
    if (kept->failed && aggregate->kind == AGGREGATE_SINGLE)
        return error_set(err, ERR_RUN,
                         "'%s' has several different values in one group; choose among them with "
                         "an aggregate such as sum, first or max",
                         aggregate->output.name);
    if (kept->failed)
        return error_set(err, ERR_RUN, "'%s' is too long for one value", aggregate->output.name);
    *value = kept_value(aggregate, kept);
    value->null |= !kept->position;
    if (value->null || !holds_text(aggregate))
        return OK;
    value->text = arena_str(arena, kept->text);
    if (aggregate->kind != AGGREGATE_AVG)
        return OK;
    Str count = str_of(arena_printf(arena, "%lld", (long long)kept->position));
    return bigdec_divide(arena, value->text, count, BIG_AVERAGE_DIGITS, ROUND_HALF_EVEN,
                         &value->text, err);
}

Status
aggregate_result(const Aggregate *aggregate, const char *group, Arena *arena, Value *value,
                 Error *err)
{
    const void *state = state_of(aggregate, group);
    *value = (Value){0};
    switch (aggregate->state) {
    case STATE_COUNT:
        value->integer = *(const int64_t *)state;
        break;
    case STATE_EXACT:
        if (!exact_result(aggregate, state, value))
            return error_set(err, ERR_RUN,
                             "'%s' is too large for %s; cast the values to bigdecimal",
                             aggregate->output.name, TYPE_NAME(aggregate->output.type));
        break;
    case STATE_REAL:
        *value = real_result(aggregate,
                             &(Running){((const RealSum *)state)->count, real_sum_value(state)});
        break;
    case STATE_RUNNING:
        *value = real_result(aggregate, state);
        break;
    case STATE_KEPT:
        return kept_result(aggregate, state, arena, value, err);
    case STATE_PERCENTILE:
        *value = percentile_result(aggregate, state);
        break;
    }
    return OK;
}

/* ---- Many groups ---- */

void
groups_grow(Groups *groups, size_t count)
{
    size_t extra_bytes = (count - groups->count) * groups->aggregates->state_bytes;
    size_t capacity = groups->states.capacity;
    char *added = buf_reserve(&groups->states, extra_bytes);
    if (groups->states.capacity != capacity)
        mem_expect_random_access(groups->states.data);
    memset(added, 0, extra_bytes);
    groups->states.len += extra_bytes;
    groups->count = count;
}

void
groups_free(Groups *groups)
{
    buf_free(&groups->states);
    arena_free(&groups->home);
    *groups = (Groups){.aggregates = groups->aggregates};
}

size_t
groups_size_bytes(const Groups *groups)
{
    return groups->states.capacity + groups->home.size_bytes;
}

void
groups_prefetch(const Groups *groups, const uint32_t *ids, size_t count)
{
    __asm__ volatile(""); /* or GCC drops the calls, since prefetching has no effect */
    size_t size_bytes = MIN(groups->aggregates->state_bytes, 256);
    for (size_t row = 0; groups->states.len > (256 << 10) && row < count; row++) {
        const char *group = groups_at(groups, ids[row]);
        for (size_t at = 0; at < size_bytes; at += 64)
            __builtin_prefetch(group + at, 1, 2);
        __builtin_prefetch(group + size_bytes - 1, 1, 2);
    }
}

/* The rows of a batch that an aggregate takes. */
typedef struct {
    const uint32_t *rows;
    size_t count;
} Taken;

static Taken
rows_taken(const Aggregate *aggregate, Batch *batch, Taken all)
{
    const uint8_t *skips = aggregate_skips(aggregate, batch);
    if (!skips)
        return all;
    uint32_t *rows = RAW_ARRAY(batch->arena, uint32_t, all.count);
    size_t count = 0;
    for (size_t row = 0; row < all.count; count += !skips[row++])
        rows[count] = (uint32_t)row;
    return (Taken){rows, count};
}

/* `offer` for the least or greatest of whole numbers, with no branch: an empty state, whose word
 * is 0, counts as INT64_MIN. */
static inline void
offer_whole(Kept *kept, int64_t value, int64_t flip)
{
    int64_t held = (kept->word ^ flip) ^ (-(int64_t)!kept->position & (flip ^ INT64_MIN));
    kept->word = MAX(held, value ^ flip) ^ flip;
    kept->position = 1; /* equal ones cannot be told apart, so any will do */
}

static bool
is_whole_extreme(const Aggregate *aggregate)
{
    TypeKind kind = aggregate->input.kind;
    return (aggregate->kind == AGGREGATE_MIN || aggregate->kind == AGGREGATE_MAX) &&
           (kind == TYPE_INT || kind == TYPE_DATE || kind == TYPE_TIME);
}

static void
update_one(Groups *groups, const Aggregate *aggregate, const uint32_t *ids, Batch *batch,
           const int64_t *positions, Taken taken)
{
    char *first = state_of(aggregate, groups->states.data);
    size_t stride = groups->aggregates->state_bytes;
    const uint32_t *row = taken.rows, *end = row + taken.count;
    if (aggregate->state == STATE_COUNT || aggregate->state == STATE_PERCENTILE) {
        for (; row < end; row++)
            ++*(int64_t *)(first + ids[*row] * stride);
        return;
    }
    const Column column = *batch_column(batch, aggregate->argument);
    bool is_narrow = aggregate->is_narrow;
    if (aggregate->state == STATE_EXACT && column.type.kind == TYPE_INT) {
        for (; row < end; row++)
            exact_add((Exact *)(first + ids[*row] * stride), column.ints[*row], 1, true);
    } else if (aggregate->state == STATE_EXACT) {
        for (; row < end; row++)
            exact_add((Exact *)(first + ids[*row] * stride), column.decimals[*row], 1, is_narrow);
    } else if (aggregate->state == STATE_REAL) {
        for (; row < end; row++)
            real_sum_add((RealSum *)(first + ids[*row] * stride), column.doubles[*row]);
    } else if (is_whole_extreme(aggregate)) {
        for (int64_t flip = aggregate->kind == AGGREGATE_MAX ? 0 : -1; row < end; row++)
            offer_whole((Kept *)(first + ids[*row] * stride), column.ints[*row], flip);
    } else {
        for (; row < end; row++)
            add_row(aggregate, groups_at(groups, ids[*row]), &column, *row, positions[*row],
                    &groups->home);
    }
}

void
groups_update(Groups *groups, const uint32_t *ids, Batch *batch, const int64_t *positions,
              bool in_order)
{
    uint32_t *every = RAW_ARRAY(batch->arena, uint32_t, batch->rows);
    uint32_t *firsts = RAW_ARRAY(batch->arena, uint32_t, batch->rows);
    size_t added = 0;
    for (size_t row = 0, rows = batch->rows, known = groups->count; row < rows; row++) {
        every[row] = firsts[added] = (uint32_t)row;
        added += ids[row] == known + added;
    }
    if (!batch->rows)
        return;
    groups_grow(groups, groups->count + added);
    groups_prefetch(groups, ids, batch->rows);
    for (int i = 0; i < groups->aggregates->list.count; i++) {
        const Aggregate *aggregate = &groups->aggregates->list.items[i];
        if (!in_order && aggregate->feed != FEED_ANY && aggregate->state != STATE_PERCENTILE)
            continue;
        bool takes_first_row =
            aggregate->kind == AGGREGATE_FIRST && aggregate->keeps_nulls && aggregate->filter < 0;
        update_one(groups, aggregate, ids, batch, positions,
                   takes_first_row ? (Taken){firsts, added}
                                   : rows_taken(aggregate, batch, (Taken){every, batch->rows}));
    }
}

void
group_merge(const Aggregates *aggregates, char *group, const char *other, Arena *home)
{
    for (int i = 0; i < aggregates->list.count; i++) {
        const Aggregate *aggregate = &aggregates->list.items[i];
        void *state = state_of(aggregate, group);
        const void *from = state_of(aggregate, other);
        const Exact *exact = from;
        const Kept *kept = from;
        if (aggregate->state == STATE_COUNT || aggregate->state == STATE_PERCENTILE) {
            *(int64_t *)state += *(const int64_t *)from;
        } else if (aggregate->state == STATE_EXACT) {
            exact_add(state, exact->sum, exact->count, aggregate->is_narrow);
            if (!aggregate->is_narrow)
                ((Exact *)state)->wraps += exact->wraps;
        } else if (aggregate->state == STATE_REAL) {
            real_sum_merge(state, from);
        } else if (aggregate->state == STATE_KEPT && kept->position) {
            offer(aggregate, state, kept_value(aggregate, kept), (int64_t)kept->position, home);
            ((Kept *)state)->failed |= kept->failed;
        }
    }
}

Str
groups_pack(const Groups *groups, size_t id, Arena *arena)
{
    const Aggregates *aggregates = groups->aggregates;
    const Aggregate *first = aggregates->list.items, *end = first + aggregates->list.count;
    const char *group = groups_at(groups, id);
    size_t size = aggregates->state_bytes;
    for (const Aggregate *each = first; each < end; each++)
        size += holds_text(each) ? ((const Kept *)state_of(each, group))->text.len : 0;
    char *to = mempcpy(arena_text_begin(arena, size), group, aggregates->state_bytes);
    for (const Aggregate *each = first; each < end; each++) {
        const Kept *kept = state_of(each, group);
        if (holds_text(each) && kept->text.len)
            to = mempcpy(to, kept->text.ptr, kept->text.len);
    }
    return arena_text_end(arena, size);
}

void
groups_unpack(const Aggregates *aggregates, Str packed, char *group)
{
    memcpy(group, packed.ptr, aggregates->state_bytes);
    const char *text = packed.ptr + aggregates->state_bytes;
    for (int i = 0; i < aggregates->list.count; i++) {
        Kept *kept = state_of(&aggregates->list.items[i], group);
        if (!holds_text(&aggregates->list.items[i]))
            continue;
        kept->text.ptr = text;
        kept->capacity = kept->text.len;
        text += kept->text.len;
    }
}

void
groups_keep_last(Groups *groups)
{
    Arena home = {0};
    Str packed = groups_pack(groups, groups->count - 1, &home);
    arena_free(&groups->home);
    groups->home = home;
    groups->count = 1;
    groups->states.len = groups->aggregates->state_bytes;
    groups_unpack(groups->aggregates, packed, groups->states.data);
}

int64_t
group_position(const char *group)
{
    return (int64_t)((const Kept *)group)->position;
}

const char **
groups_list(const Groups *groups, size_t count, Arena *arena)
{
    const char **list = RAW_ARRAY(arena, const char *, count);
    for (size_t id = 0; id < count; id++)
        list[id] = groups_at(groups, id);
    return list;
}

static Status
put_any_result(const Aggregate *aggregate, const char *group, Arena *arena, Column *column,
               size_t row, Error *err)
{
    Value value;
    TRY(aggregate_result(aggregate, group, arena, &value, err));
    column_put(column, row, value);
    return OK;
}

/* The same, but quick for the states that need no more than copying. */
static inline __attribute__((always_inline)) Status
put_result(const Aggregate *aggregate, const char *group, Arena *arena, Column *column, size_t row,
           Error *err)
{
    const void *state = state_of(aggregate, group);
    const Kept *kept = state;
    const Exact *exact = state;
    size_t width = type_width(column->type);
    if (aggregate->state == STATE_COUNT) {
        column->ints[row] = *(const int64_t *)state;
        column->nulls[row] = false;
    } else if (aggregate->state == STATE_KEPT && width > 1 && !holds_text(aggregate) &&
               !kept->failed) {
        if (width == 8)
            column->ints[row] = kept->word;
        else
            column->decimals[row] = kept->bits;
        column->nulls[row] = kept->null | !kept->position;
    } else if (aggregate->state == STATE_EXACT && aggregate->kind == AGGREGATE_SUM &&
               aggregate->is_narrow && exact->sum == (int64_t)exact->sum) {
        if (width == 8)
            column->ints[row] = (int64_t)exact->sum;
        else
            column->decimals[row] = exact->sum;
        column->nulls[row] = !exact->count;
    } else {
        return put_any_result(aggregate, group, arena, column, row, err);
    }
    return OK;
}

Status
groups_run(Groups *groups, const Aggregate *aggregate, const uint32_t *ids, Batch *batch,
           const int64_t *positions, bool lags, Column *results, Error *err)
{
    const uint8_t *skips = aggregate_skips(aggregate, batch);
    const Column *input = aggregate->argument < 0 ? NULL : batch_column(batch, aggregate->argument);
    for (size_t row = 0; row < batch->rows; row++) {
        char *group = groups_at(groups, ids[row]);
        if (lags)
            TRY(put_result(aggregate, group, batch->arena, results, row, err));
        if (!skips || !skips[row])
            add_row(aggregate, group, input, row, positions[row], &groups->home);
        if (!lags)
            TRY(put_result(aggregate, group, batch->arena, results, row, err));
    }
    return OK;
}

Status
groups_results(const Aggregates *aggregates, const char *const *groups, size_t count, Arena *arena,
               Batch **batch, Error *err)
{
    *batch = batch_new(arena, count, aggregates->list.count);
    for (int i = 0; i < (*batch)->count; i++) {
        const Aggregate *aggregate = &aggregates->list.items[i];
        Column *column = column_new_null(arena, aggregate->output.type, count);
        for (size_t row = 0; row < count; row++) {
            __builtin_prefetch(state_of(aggregate, groups[MIN(row + 16, count - 1)]));
            TRY(put_result(aggregate, groups[row], arena, column, row, err));
        }
        if (!memchr(column->nulls, 1, count))
            column->nulls = NULL;
        batch_set(*batch, i, column);
    }
    return OK;
}
