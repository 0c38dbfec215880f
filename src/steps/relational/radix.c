/* A most-significant-digit radix sort, and the sort of records on top of it, which goes through
 * their keys eight bytes at a time. */
#include "steps/relational/radix.h"

#include "base/mem.h"
#include "steps/relational/record.h"

enum { FEW_ENTRIES = 24, MAX_DIGIT_BITS = 11, MAX_LEVELS = 64 };

static void
insertion_sort(RadixEntry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        RadixEntry entry = entries[i];
        size_t at = i;
        for (; at && entries[at - 1].word > entry.word; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

void
radix_sort(RadixEntry *entries, RadixEntry *spare, size_t count)
{
    if (count <= FEW_ENTRIES) {
        insertion_sort(entries, count);
        return;
    }
    uint64_t low = entries[0].word, high = low;
    bool disordered = false;
    for (size_t i = 1; i < count; i++) {
        disordered |= entries[i].word < high;
        low = MIN(low, entries[i].word);
        high = MAX(high, entries[i].word);
    }
    if (!disordered)
        return;

    int bits = MIN(64 - __builtin_clzll(count), MAX_DIGIT_BITS);
    int shift = MAX(64 - __builtin_clzll(high - low) - bits, 0);
    size_t buckets = ((high - low) >> shift) + 1;
    size_t ends[(1 << MAX_DIGIT_BITS) + 1];
    memset(ends, 0, (buckets + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[((entries[i].word - low) >> shift) + 1]++;
    for (size_t i = 1; i < buckets; i++)
        ends[i] += ends[i - 1];
    for (size_t i = 0; i < count; i++)
        spare[ends[(entries[i].word - low) >> shift]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
    if (!shift)
        return;
    for (size_t i = 0, start = 0; i < buckets; start = ends[i++])
        if (ends[i] - start > FEW_ENTRIES)
            radix_sort(entries + start, spare, ends[i] - start);
    insertion_sort(entries, count); /* finishes the small buckets */
}

static int
compare_entries(const void *a, const void *b)
{
    return str_compare(record_rank(((const RadixEntry *)a)->item),
                       record_rank(((const RadixEntry *)b)->item));
}

/* Loads the word at `depth` of each rank, and gives the bits in which any two differ. Ranks that
 * are equal up to `depth` are either all longer than that or all the same. */
static uint64_t
load_words(RadixEntry *entries, size_t count, size_t depth)
{
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        Str rank = record_rank(entries[i].item);
        uint64_t word;
        memcpy(&word, rank.ptr + depth, sizeof word);
        entries[i].word = __builtin_bswap64(word);
        differences |= entries[i].word ^ entries[0].word;
    }
    return differences;
}

/* The ranks are equal in their first `depth` bytes. Bytes past the end of a rank only ever decide
 * between records whose order does not matter. */
static void
sort_from(RadixEntry *entries, RadixEntry *spare, size_t count, size_t depth, int level)
{
    if (level == MAX_LEVELS) {
        qsort(entries, count, sizeof *entries, compare_entries);
        return;
    }
    for (;; depth += 8) {
        if (depth >= record_rank(entries[0].item).len)
            return;
        if (load_words(entries, count, depth))
            break;
    }
    radix_sort(entries, spare, count);
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && entries[end].word == entries[start].word;)
            end++;
        __builtin_prefetch(entries[MIN(end + 8, count - 1)].item);
        if (end - start > 1)
            sort_from(entries + start, spare, end - start, depth + 8, level + 1);
    }
}

void
records_sort(const Record **records, size_t count)
{
    if (count < 2)
        return;
    RadixEntry *entries = mem_alloc(2 * count * sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        entries[i].item = records[i];
        __builtin_prefetch(records[i], 0, 2);
    }
    sort_from(entries, entries + count, count, 0, 0);
    for (size_t i = 0; i < count; i++)
        records[i] = entries[i].item;
    free(entries);
}
