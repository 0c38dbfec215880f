/* Partitions rows, and puts the pieces of a partition back in order. */
#include "cluster/shuffle.h"

#include "base/file.h"
#include "base/key_table.h"
#include "base/process.h"

#include <stdlib.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* Rows are dealt so many blocks at a time, so that each partition's share is still a good batch. */
enum { BLOCKS_AT_ONCE = 32, SAMPLES_A_PARTITION = 32, KEYS_A_SAMPLE = 32 };

/* What starts a blob of rows. Frames follow. */
typedef struct {
    int64_t input, task, round;
} Label;

Status
blob_read(Buf *blob, bool *found, Error *err)
{
    size_t size_bytes = 0, got = 0;
    blob->len = 0;
    TRY(file_read(STDIN_FILENO, "the task", &size_bytes, sizeof size_bytes, &got, err));
    *found = got > 0;
    for (bool more = got == sizeof size_bytes; more && blob->len != size_bytes; more = got != 0) {
        size_t wanted = MIN(size_bytes - blob->len, (size_t)1 << 20);
        TRY(file_read(STDIN_FILENO, "the task", buf_reserve(blob, wanted), wanted, &got, err));
        blob->len += got;
    }
    return blob->len == size_bytes ? OK : error_set(err, ERR_RUN, "the task is cut short");
}

Status
blob_write(int64_t partition, Str blob, Error *err)
{
    int64_t head[] = {partition, (int64_t)blob.len};
    TRY(file_write(STDOUT_FILENO, "standard output", (Str){(char *)head, sizeof head}, err));
    return file_write(STDOUT_FILENO, "standard output", blob, err);
}

/* ---- Dealing ---- */

static uint32_t
partition_of(const Partitions *partitions, Str key)
{
    if (!partitions->by_range) /* seeded, lest a partition's keys crowd the step's own table */
        return (uint32_t)(XXH3_64bits_withSeed(key.ptr, key.len, 1) % (uint64_t)partitions->count);
    int low = 0, high = partitions->bounds.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (str_compare(key, partitions->bounds.items[middle]) < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return (uint32_t)low;
}

static Status
deal_batch(const Step *step, Batch *batch, const Partitions *partitions, Label label, Buf *blob,
           Error *err)
{
    Arena *arena = batch->arena;
    const Str *keys = step->plan->type->spread(step).keys(step, (int)label.input, batch);
    uint32_t *targets = RAW_ARRAY(arena, uint32_t, batch->rows);
    uint32_t *pick = RAW_ARRAY(arena, uint32_t, batch->rows);
    size_t *ends = NEW_ARRAY(arena, size_t, partitions->count + 1);
    for (size_t row = 0; row < batch->rows; row++)
        ends[(targets[row] = partition_of(partitions, keys[row])) + 1]++;
    for (int i = 1; i < partitions->count; i++)
        ends[i] += ends[i - 1];
    for (size_t row = 0; row < batch->rows; row++)
        pick[ends[targets[row]]++] = (uint32_t)row;
    size_t at = 0;
    for (int i = 0; i < partitions->count; i++) {
        if (at == ends[i])
            continue;
        blob->len = 0;
        PARCEL_PUT(blob, label);
        for (size_t rows; (rows = MIN(ends[i] - at, step->settings->block_rows)); at += rows)
            part_add_frame(blob, batch_pick(batch, pick + at, rows));
        TRY(blob_write(i, buf_str(blob), err));
    }
    return OK;
}

/* The rows whose keys are not in `seen`. That may forget, since the step finds what it misses. */
static Batch *
drop_repeats(const Step *step, Batch *batch, KeyTable *seen)
{
    enum { BUDGET_SHARE = 4 };
    if (key_table_size_bytes(seen) > step->settings->budget->limit_bytes / BUDGET_SHARE ||
        seen->count > INT32_MAX / 2)
        key_table_free(seen);
    uint32_t *ids = RAW_ARRAY(batch->arena, uint32_t, batch->rows);
    uint8_t *firsts = RAW_ARRAY(batch->arena, uint8_t, batch->rows);
    size_t next_id = seen->count;
    key_table_insert(seen, step->plan->type->spread(step).keys(step, 0, batch), batch->rows, ids);
    for (size_t row = 0; row < batch->rows; row++)
        next_id += firsts[row] = ids[row] == next_id;
    return batch_filter(batch, firsts, true);
}

/* Gives NULL at the end. */
static Status
read_round(PartReader *reader, Arena *arena, size_t room_bytes, Batch **batch, Error *err)
{
    LIST(Batch *) batches = {0};
    TRY(process_check_stop(err));
    for (size_t size_bytes = 0; size_bytes < room_bytes;) {
        Frame frame;
        TRY(part_reader_next(reader, arena, 0, &frame, err));
        if (!frame.bytes)
            break;
        *LIST_ADD(arena, &batches) = frame_batch(arena, &frame);
        size_bytes += frame.size_bytes;
    }
    *batch = batches.count ? batch_concat(arena, batches.items, (size_t)batches.count) : NULL;
    return OK;
}

Status
shuffle_deal(const Step *step, int input, Parts parts, const Partitions *partitions, int number,
             Error *err)
{
    PartReader reader = {parts};
    Arena arena = {0};
    Buf blob = {0};
    KeyTable seen = {0};
    Status st = OK;
    for (Label label = {input, number}; st == OK; label.round++, arena_reset(&arena)) {
        Batch *batch = NULL;
        st = read_round(&reader, &arena, BLOCKS_AT_ONCE * step->settings->block_bytes, &batch, err);
        if (!batch)
            break;
        if (step->plan->type->spread(step).takes_first_only)
            batch = drop_repeats(step, batch, &seen);
        if (batch->rows)
            st = deal_batch(step, batch, partitions, label, &blob, err);
    }
    key_table_free(&seen);
    buf_free(&blob);
    arena_free(&arena);
    part_reader_close(&reader);
    return st;
}

/* ---- Gathering ---- */

typedef struct {
    Label label;
    Part part;
} Arrival;
typedef LIST(Arrival) Arrivals;

static int
compare_arrivals(const void *left, const void *right)
{
    const Label *a = left, *b = right;
    int64_t order = a->task != b->task ? a->task - b->task : a->round - b->round;
    return (order > 0) - (order < 0);
}

static void
close_file(void *fd)
{
    close(*(int *)fd);
}

static Status
keep_blobs(Arena *arena, Buf *blob, Arrivals *arrivals, Error *err)
{
    int *fd = NEW(arena, int);
    for (int64_t end = 0;;) {
        bool found = false;
        TRY(blob_read(blob, &found, err));
        if (!found)
            return OK;
        if (!arrivals->count) {
            TRY(file_open_temp(fd, err));
            arena_defer(arena, close_file, fd);
        }
        Parcel parcel = {arena, buf_str(blob)};
        Arrival *arrival = LIST_ADD(arena, arrivals);
        PARCEL_TAKE(&parcel, arrival->label);
        arrival->part = (Part){.fd = *fd, .start = end, .end = end + (int64_t)parcel.rest.len};
        TRY(file_write(*fd, "a temporary file (set TMPDIR to move it)", parcel.rest, err));
        end = arrival->part.end;
    }
}

Status
shuffle_gather(Arena *arena, Share *shares, Error *err)
{
    Arrivals arrivals = {0};
    Buf bytes = {0};
    Status st = keep_blobs(arena, &bytes, &arrivals, err);
    buf_free(&bytes);
    if (st != OK || !arrivals.count)
        return st;
    /* The tasks of one input are numbered before those of the next. */
    qsort(arrivals.items, (size_t)arrivals.count, sizeof(Arrival), compare_arrivals);
    for (int i = 0; i < arrivals.count; i++) {
        int64_t input = arrivals.items[i].label.input;
        parts_put(&bytes, &arrivals.items[i].part, 1);
        if (i + 1 == arrivals.count || arrivals.items[i + 1].label.input != input)
            shares[input].split = buf_finish_str(&bytes, arena);
    }
    return OK;
}

/* ---- Bounds ---- */

static int
compare_keys(const void *a, const void *b)
{
    return str_compare(*(const Str *)a, *(const Str *)b);
}

Status
shuffle_find_bounds(Arena *arena, const Step *step, Parts parts, Partitions *partitions, Error *err)
{
    int64_t stride_bytes = parts_size_bytes(&parts) / partitions->count / SAMPLES_A_PARTITION;
    PartReader reader = {parts};
    Arena scratch = {0};
    LIST(Str) sample = {0};
    Status st = OK;
    Frame frame;
    while (partitions->count > 1 &&
           (st = part_reader_next(&reader, &scratch, stride_bytes, &frame, err)) == OK &&
           frame.bytes) {
        Batch *batch = frame_batch(&scratch, &frame);
        const Str *keys = step->plan->type->spread(step).keys(step, 0, batch);
        for (size_t row = 0; row < batch->rows; row += batch->rows / KEYS_A_SAMPLE + 1)
            *LIST_ADD(arena, &sample) = arena_str(arena, keys[row]);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    part_reader_close(&reader);
    if (sample.count)
        qsort(sample.items, (size_t)sample.count, sizeof(Str), compare_keys);
    for (int64_t i = 1; sample.count && i < partitions->count; i++)
        *LIST_ADD(arena, &partitions->bounds) = sample.items[i * sample.count / partitions->count];
    return st;
}
