/* Batches are packed into one run of bytes each, the same in memory and on disk:
 *
 *     Header, then for each column (the origins last): ColumnHeader, NULL flags, values, text
 *
 * Every part starts on a 16-byte boundary, so unpacking points columns at it. Text is stored as
 * 32-bit lengths and then the bytes. Origins that count up are left out. The format never outlives
 * the run. */
#include "data/spool.h"

#include "base/file.h"
#include "base/mem.h"

#include <pthread.h>
#include <unistd.h>

#define SPOOL_NAME "a temporary file (set TMPDIR to move it)"

enum { SMALLEST_SLAB_BYTES = 16 << 20, LARGEST_SLAB_BYTES = 32 << 20, MOST_SLABS = 8 };

typedef struct {
    size_t rows;
    int count;
    bool has_origins;
    int64_t first_origin; /* of those that are left out, or 0 */
} Header;

typedef struct {
    Type type;
    bool has_nulls;
} ColumnHeader;

typedef struct {
    char *memory; /* NULL when it is in the file */
    bool is_in_slab;
    off_t offset;
    size_t size_bytes;
} Entry;

/* Much memory is taken in slabs, which can have huge pages: those are far quicker to get and to
 * give back. One thread at a time fills a slab, or each would wait for the other's page faults. */
typedef struct {
    char *next;
    size_t left_bytes;
    bool is_busy;
} Slab;

struct Spool {
    Budget *budget;
    pthread_mutex_t lock;
    Arena arena;
    LIST(Entry) entries;
    size_t rows;
    int fd;
    off_t file_bytes;
    size_t kept_bytes;
    Slab slabs[MOST_SLABS];
};

static size_t
aligned(size_t size_bytes)
{
    return (size_bytes + 15) & ~(size_t)15;
}

static void *
pack_part(Buf *out, const void *bytes, size_t size_bytes)
{
    char *part = buf_reserve(out, aligned(size_bytes));
    if (bytes)
        memcpy(part, bytes, size_bytes);
    memset(part + size_bytes, 0, aligned(size_bytes) - size_bytes);
    out->len += aligned(size_bytes);
    return part;
}

static void
pack_column(Buf *out, const Column *column, size_t rows)
{
    pack_part(out, &(ColumnHeader){column->type, column->nulls != NULL}, sizeof(ColumnHeader));
    if (column->nulls)
        pack_part(out, column->nulls, rows);
    if (!type_is_stored_as_text(column->type)) {
        pack_part(out, column->values, rows * type_width(column->type));
        return;
    }
    uint32_t *lengths = pack_part(out, NULL, rows * sizeof *lengths);
    size_t total = 0;
    for (size_t row = 0; row < rows; row++)
        total += lengths[row] = (uint32_t)column->texts[row].len;
    char *text = pack_part(out, NULL, total);
    for (size_t row = 0; row < rows; text += lengths[row++]) {
        if (lengths[row] > 16)
            memcpy(text, column->texts[row].ptr, lengths[row]);
        else if (lengths[row])
            memcpy(text, column->texts[row].ptr, 16); /* both are padded */
    }
}

static bool
counts_up(const int64_t *origins, size_t rows)
{
    bool counts = rows > 0 && origins[0] != 0;
    for (size_t row = 1; row < rows; row++)
        counts &= origins[row] == origins[row - 1] + 1;
    return counts;
}

void
spool_pack(Buf *out, Batch *batch)
{
    buf_reserve(out, batch_size_bytes(batch) + 80 * ((size_t)batch->count + 2));
    const int64_t *origins = batch_origins(batch);
    Header header = {batch->rows, batch->count};
    if (origins && counts_up(origins, batch->rows))
        header.first_origin = origins[0];
    else
        header.has_origins = origins != NULL;
    pack_part(out, &header, sizeof header);
    for (int i = 0; i < batch->count; i++)
        pack_column(out, batch_column(batch, i), batch->rows);
    if (header.has_origins)
        pack_column(out, batch->origin.column, batch->rows);
}

static void *
unpack_part(char **next, size_t size_bytes)
{
    char *part = *next;
    *next += aligned(size_bytes);
    return part;
}

static Column *
unpack_column(Arena *arena, char **next, size_t rows)
{
    const ColumnHeader *header = unpack_part(next, sizeof *header);
    Column *column = NEW(arena, Column);
    column->type = header->type;
    if (header->has_nulls)
        column->nulls = unpack_part(next, rows);
    if (!type_is_stored_as_text(column->type)) {
        column->values = unpack_part(next, rows * type_width(column->type));
        return column;
    }
    const uint32_t *lengths = unpack_part(next, rows * sizeof *lengths);
    column->texts = RAW_ARRAY(arena, Str, rows);
    size_t total = 0;
    for (size_t row = 0; row < rows; total += lengths[row++])
        column->texts[row] = (Str){lengths[row] ? *next + total : NULL, lengths[row]};
    unpack_part(next, total);
    return column;
}

Batch *
spool_unpack(Arena *arena, char *bytes)
{
    char *next = bytes;
    const Header *header = unpack_part(&next, sizeof *header);
    Batch *batch = batch_new(arena, header->rows, header->count);
    for (int i = 0; i < batch->count; i++)
        batch_set(batch, i, unpack_column(arena, &next, batch->rows));
    if (header->has_origins)
        batch->origin.column = unpack_column(arena, &next, batch->rows);
    else if (header->first_origin)
        batch_set_origins(batch, header->first_origin);
    return batch;
}

Spool *
spool_new(Budget *budget)
{
    Spool *spool = mem_alloc(sizeof *spool);
    *spool = (Spool){.budget = budget, .lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1};
    return spool;
}

void
spool_free(Spool *spool)
{
    if (!spool)
        return;
    for (int i = 0; i < spool->entries.count; i++) {
        if (spool->entries.items[i].memory)
            budget_refund(spool->budget, spool->entries.items[i].size_bytes);
        if (!spool->entries.items[i].is_in_slab)
            free(spool->entries.items[i].memory);
    }
    if (spool->fd >= 0)
        close(spool->fd);
    arena_free(&spool->arena);
    free(spool);
}

/* Call it with the lock. NULL if a batch of that size is better left where it is. */
static Slab *
claim_slab(Spool *spool, size_t size_bytes)
{
    spool->kept_bytes += size_bytes;
    Slab *slab = spool->slabs;
    while (slab < spool->slabs + MOST_SLABS && slab->is_busy)
        slab++;
    if (spool->kept_bytes < SMALLEST_SLAB_BYTES || size_bytes > SMALLEST_SLAB_BYTES / 8 ||
        slab == spool->slabs + MOST_SLABS)
        return NULL;
    if (size_bytes > slab->left_bytes) {
        slab->left_bytes = MIN(spool->kept_bytes, LARGEST_SLAB_BYTES);
        slab->next = mem_alloc(slab->left_bytes);
        mem_expect_random_access(slab->next);
        arena_defer(&spool->arena, free, slab->next);
    }
    slab->is_busy = true;
    return slab;
}

static char *
keep_packed(Spool *spool, Buf *packed, bool *is_in_slab)
{
    size_t size_bytes = packed->len + TEXT_PADDING;
    pthread_mutex_lock(&spool->lock);
    Slab *slab = claim_slab(spool, size_bytes);
    pthread_mutex_unlock(&spool->lock);
    *is_in_slab = slab;
    if (!slab)
        return mem_realloc(packed->data, size_bytes);
    char *kept = memcpy(slab->next, packed->data, packed->len);
    buf_free(packed);
    pthread_mutex_lock(&spool->lock);
    *slab = (Slab){kept + size_bytes, slab->left_bytes - size_bytes};
    pthread_mutex_unlock(&spool->lock);
    return kept;
}

static Status
store(Spool *spool, Batch *batch, bool may_keep, size_t *number, Error *err)
{
    Buf packed = {0};
    spool_pack(&packed, batch);
    Entry entry = {.size_bytes = packed.len};
    bool keep = may_keep && budget_try_charge(spool->budget, packed.len);
    if (keep)
        entry.memory = keep_packed(spool, &packed, &entry.is_in_slab);

    pthread_mutex_lock(&spool->lock);
    Status st = keep || spool->fd >= 0 ? OK : file_open_temp(&spool->fd, err);
    entry.offset = spool->file_bytes;
    spool->file_bytes += keep ? 0 : (off_t)packed.len;
    spool->rows += batch->rows;
    if (number)
        *number = (size_t)spool->entries.count;
    *LIST_ADD(&spool->arena, &spool->entries) = entry;
    pthread_mutex_unlock(&spool->lock);

    if (keep)
        return OK;
    if (st == OK)
        st = file_write_at(spool->fd, SPOOL_NAME, buf_str(&packed), entry.offset, err);
    buf_free(&packed);
    return st;
}

Status
spool_add(Spool *spool, Batch *batch, Error *err)
{
    return store(spool, batch, true, NULL, err);
}

Status
spool_keep(Spool *spool, Batch *batch, size_t *number, Error *err)
{
    return store(spool, batch, true, number, err);
}

Status
spool_spill(Spool *spool, Batch *batch, size_t *number, Error *err)
{
    return store(spool, batch, false, number, err);
}

size_t
spool_batch_count(const Spool *spool)
{
    return (size_t)spool->entries.count;
}

size_t
spool_row_count(const Spool *spool)
{
    return spool->rows;
}

static Entry
entry_at(Spool *spool, size_t number)
{
    pthread_mutex_lock(&spool->lock);
    Entry entry = spool->entries.items[number];
    pthread_mutex_unlock(&spool->lock);
    return entry;
}

bool
spool_is_in_memory(Spool *spool, size_t number)
{
    return entry_at(spool, number).memory != NULL;
}

Status
spool_get(Spool *spool, size_t number, Arena *arena, Batch **batch, Error *err)
{
    Entry entry = entry_at(spool, number);
    if (!entry.memory) {
        entry.memory = arena_alloc(arena, entry.size_bytes);
        TRY(file_read_at(spool->fd, SPOOL_NAME, entry.memory, entry.size_bytes, entry.offset, err));
    }
    *batch = spool_unpack(arena, entry.memory);
    return OK;
}
