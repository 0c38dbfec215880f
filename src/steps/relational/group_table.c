/* Workers merge one after another, each on all threads. A table's keys are distinct, so no two
 * threads ever reach the same group. */
#include "steps/relational/group_table.h"

#include "base/mem.h"
#include "base/parallel.h"
#include "base/process.h"

enum { RUN = 256, PIECE = 32 * RUN };

static void
forget_keys(GroupTable *table)
{
    key_table_free(&table->keys);
    free(table->homes);
    free(table->yields);
    table->homes = NULL;
    table->yields = NULL;
}

void
group_table_free(GroupTable *table)
{
    forget_keys(table);
    groups_free(&table->groups);
    free(table->listed);
    *table = (GroupTable){.groups = table->groups};
}

static int64_t
position_of(const GroupTables *tables, const char *group)
{
    return tables->has_key ? group_position(group) : 1;
}

typedef struct {
    GroupTables *tables;
    GroupTable *own;
} Merge;

/* Merges those of the groups `ids` that `earlier` has too. Leaves the others, and counts them. */
static size_t
merge_run(const Merge *merge, GroupTable *earlier, uint32_t *ids, size_t count, Arena *texts)
{
    GroupTable *own = merge->own;
    Str keys[RUN];
    uint32_t found[RUN], shared[RUN];
    for (size_t i = 0; i < count; i++)
        keys[i] = key_table_key(&own->keys, ids[i]);
    key_table_find(&earlier->keys, keys, count, found);
    size_t shared_count = 0, left = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_missing = found[i] == KEY_MISSING;
        shared[shared_count] = ids[left] = ids[i];
        found[shared_count] = found[i];
        shared_count += !is_missing;
        left += is_missing;
    }
    groups_prefetch(&earlier->groups, found, shared_count);
    for (size_t i = 0; i < shared_count; i++) {
        char *home = own->homes[shared[i]] = groups_at(&earlier->groups, found[i]);
        int64_t before = position_of(merge->tables, home);
        group_merge(own->groups.aggregates, home, groups_at(&own->groups, shared[i]), texts);
        bool stays = position_of(merge->tables, home) == before;
        own->yields[shared[i]] = stays;
        earlier->yields[found[i]] |= !stays;
    }
    return left;
}

static Status
merge_piece(void *context, size_t piece, int thread, Error *err)
{
    const Merge *merge = context;
    GroupTable *tables = merge->tables->items;
    size_t end = MIN((piece + 1) * PIECE, merge->own->groups.count);
    for (size_t first = piece * PIECE; first < end; first += RUN) {
        uint32_t ids[RUN];
        size_t count = MIN(end - first, RUN);
        for (size_t i = 0; i < count; i++)
            ids[i] = (uint32_t)(first + i);
        for (GroupTable *earlier = tables; count && earlier < merge->own; earlier++)
            count = merge_run(merge, earlier, ids, count, &tables[thread].groups.home);
    }
    return process_check_stop(err);
}

Status
group_tables_merge(GroupTables *tables, Error *err)
{
    for (GroupTable *own = tables->items; own < tables->items + tables->count; own++) {
        size_t count = own->groups.count;
        own->homes = mem_zalloc(count * sizeof *own->homes);
        own->yields = mem_zalloc(count);
        if (own > tables->items)
            TRY(parallel_for((count + PIECE - 1) / PIECE, tables->count, merge_piece,
                             &(Merge){tables, own}, err));
    }
    return OK;
}

static Status
list_table(void *context, size_t index, int thread, Error *err)
{
    const GroupTables *tables = context;
    GroupTable *table = &tables->items[index];
    key_table_free(&table->keys);
    RadixEntry *listed = table->listed = mem_alloc(table->groups.count * sizeof *listed);
    size_t count = 0;
    for (size_t id = 0; id < table->groups.count; id++) {
        if (table->yields[id])
            continue;
        const char *own = groups_at(&table->groups, id);
        const char *home = table->homes[id] ? table->homes[id] : own;
        int64_t position = position_of(tables, own);
        listed[count] = (RadixEntry){(uint64_t)position, home};
        count += position == position_of(tables, home); /* unless a later worker took its place */
    }
    forget_keys(table);
    /* Groups that stand at their first rows are in order already, and then this is not touched. */
    RadixEntry *spare = mem_alloc(count * sizeof *spare);
    radix_sort(listed, spare, count);
    free(spare);
    table->listed_count = count;
    return OK;
}

Status
group_tables_list(GroupTables *tables, Error *err)
{
    int threads = tables->items[0].groups.count > PIECE ? tables->count : 1;
    return parallel_for((size_t)tables->count, threads, list_table, tables, err);
}

static uint64_t
next_position(const GroupTable *table)
{
    return table->taken < table->listed_count ? table->listed[table->taken].word : UINT64_MAX;
}

size_t
group_tables_take(GroupTables *tables, const char **groups, size_t most)
{
    size_t count = 0;
    while (count < most) {
        GroupTable *least = tables->items;
        uint64_t bound = UINT64_MAX; /* the next position of any other */
        for (GroupTable *table = least + 1; table < tables->items + tables->count; table++) {
            bound = MIN(bound, MAX(next_position(table), next_position(least)));
            least = next_position(table) < next_position(least) ? table : least;
        }
        if (least->taken == least->listed_count)
            break;
        do
            groups[count++] = least->listed[least->taken++].item;
        while (count < most && next_position(least) < bound);
    }
    return count;
}
