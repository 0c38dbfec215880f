/* Runs a nest over the rows of other sources.
 *
 * DuckDB hands a function 2048 rows at once, and the rows that as many documents expand to may not
 * fit in memory. So there are two functions. The first keeps a copy of its documents, still packed,
 * and gives for each a list of *tickets*, one for each row that it will make. DuckDB unnests those
 * in the select list, and the second function redeems them, a vector at a time:
 *
 *     SELECT *, redeem(t) AS s FROM (SELECT *, unnest(issue(roots...)) AS t FROM left)
 *
 * A ticket is the number of the kept documents and that of the row among theirs. */
#include "base/mem.h"
#include "db/duckdb/function.h"
#include "front/snowflake/flatten/kept.h"

#include <pthread.h>

enum { ROW_BITS = 36 };

typedef struct {
    const NestPlan *plan;
    bool may_use_threads;
    pthread_mutex_t lock;
    Arena arena;
    LIST(Kept *) kept; /* NULL once all is redeemed */
} Expansion;

static void
expansion_release(void *object)
{
    Expansion *expansion = object;
    for (int i = 0; i < expansion->kept.count; i++)
        kept_free(expansion->kept.items[i]);
    arena_free(&expansion->arena);
}

static Kept *
keep_documents(const Expansion *expansion, duckdb_data_chunk chunk)
{
    const NestPlan *plan = expansion->plan;
    Arena arena = {0};
    size_t roots = (size_t)plan->root_count, count = duck.duckdb_data_chunk_get_size(chunk);
    Str *stored = NEW_ARRAY(&arena, Str, count * roots);
    for (size_t root = 0, given = 0; root < roots; root++) {
        if (!plan->uses_root[root])
            continue;
        DuckInput input = duck_input(duck.duckdb_data_chunk_get_vector(chunk, given++));
        for (size_t row = 0; row < count; row++)
            stored[row * roots + root] = arena_str(&arena, duck_input_text(input, row));
    }
    return kept_new(plan, &arena, stored, count, expansion->may_use_threads);
}

static Status
issue(void *context, Arena *arena, duckdb_data_chunk chunk, duckdb_vector output, Error *err)
{
    Expansion *expansion = context;
    Kept *kept = keep_documents(expansion, chunk);
    duckdb_list_entry *lists = duck.duckdb_vector_get_data(output);
    uint64_t total = 0;
    Status st = OK;
    for (size_t i = 0, count = duck.duckdb_data_chunk_get_size(chunk), rows = 0;
         i < count && st == OK; i++) {
        st = kept_count(kept, i, &rows, err);
        lists[i] = (duckdb_list_entry){total, rows};
        total += rows;
    }
    if (st != OK || !total) {
        kept_free(kept);
        return st;
    }
    pthread_mutex_lock(&expansion->lock);
    uint64_t number = (uint64_t)expansion->kept.count;
    *LIST_ADD(&expansion->arena, &expansion->kept) = kept;
    pthread_mutex_unlock(&expansion->lock);
    if (duck.duckdb_list_vector_reserve(output, total) != DuckDBSuccess)
        mem_exhausted();
    duck.duckdb_list_vector_set_size(output, total);
    uint64_t *tickets = duck.duckdb_vector_get_data(duck.duckdb_list_vector_get_child(output));
    for (uint64_t i = 0; i < total; i++)
        tickets[i] = number << ROW_BITS | i;
    return OK;
}

static Kept *
find_kept(Expansion *expansion, uint64_t ticket, bool takes)
{
    pthread_mutex_lock(&expansion->lock);
    Kept **slot = &expansion->kept.items[ticket >> ROW_BITS], *kept = *slot;
    *slot = takes ? NULL : kept;
    pthread_mutex_unlock(&expansion->lock);
    return kept;
}

static Status
redeem(void *context, Arena *arena, duckdb_data_chunk chunk, duckdb_vector output, Error *err)
{
    Expansion *expansion = context;
    const uint64_t *tickets =
        duck.duckdb_vector_get_data(duck.duckdb_data_chunk_get_vector(chunk, 0));
    for (size_t at = 0, count = duck.duckdb_data_chunk_get_size(chunk), run; at < count;
         at += run) {
        uint64_t row = tickets[at] & ((UINT64_C(1) << ROW_BITS) - 1);
        Kept *kept = find_kept(expansion, tickets[at], false);
        const KeptRows *rows = NULL;
        if (kept)
            TRY(kept_rows(kept, row, &rows, err));
        if (!rows || row < rows->first)
            return error_set(err, ERR_RUN, "DuckDB asked for a row of FLATTEN twice");
        size_t first = row - rows->first;
        for (run = 1; at + run < count && first + run < rows->count &&
                      tickets[at + run] == tickets[at] + run;)
            run++;
        for (int i = 0; i <= expansion->plan->outputs.count; i++)
            duck_fill_vector(duck.duckdb_struct_vector_get_child(output, (idx_t)i), at,
                             rows->columns[i], first, run, true);
        if (rows->last && first + run == rows->count)
            kept_free(find_kept(expansion, tickets[at], true));
    }
    return OK;
}

static duckdb_logical_type
row_type(SfBinder *b, const SfNest *nest, const NestPlan *plan)
{
    int width = plan->outputs.count + 1;
    duckdb_logical_type *types = NEW_ARRAY(b->arena, duckdb_logical_type, width);
    const char **names = NEW_ARRAY(b->arena, const char *, width);
    for (int i = 0; i < width; i++) {
        types[i] = duck_logical_of(plan->types[i]);
        names[i] = i < plan->outputs.count ? plan->outputs.items[i].name : nest->problems;
    }
    duckdb_logical_type row = duck.duckdb_create_struct_type(types, names, (idx_t)width);
    for (int i = 0; i < width; i++)
        duck.duckdb_destroy_logical_type(&types[i]);
    return row;
}

const char *
sf_nest_expand(SfBinder *b, SfNest *nest, const NestPlan *plan, const char *users)
{
    Expansion *expansion = NEW(b->arena, Expansion);
    *expansion = (Expansion){plan, b->session->settings->threads > 1, PTHREAD_MUTEX_INITIALIZER};
    arena_defer(b->arena, expansion_release, expansion);
    DuckFunction function = {issue, expansion, .is_volatile = true,
                             .takes = NEW_ARRAY(b->arena, duckdb_logical_type, plan->root_count),
                             .gives = duck_logical_list(duck_logical_of(TYPE_OF(TYPE_INT)))};
    Buf text = {0};
    for (int i = 0; i < plan->root_count; i++) {
        if (!plan->uses_root[i])
            continue;
        buf_printf(&text, "%s%s", function.count ? ", " : "", nest->roots.items[i].sql);
        function.takes[function.count++] = duck_logical_of(TYPE_OF(TYPE_BINARY));
    }
    const char *roots = buf_finish(&text, b->arena), *ticket = sf_fresh_name(b),
               *row = sf_fresh_name(b);
    nest->relay = sf_nest_table_relay(b, nest, plan, roots, users);
    Error err;
    if (!sf_keep(
            b,
            duck_function_register(b->session->db, sf_sql(b, "issue_%s", ticket), function, &err),
            &err))
        return "";
    function.compute = redeem;
    function.count = 1;
    function.takes[0] = duck_logical_of(TYPE_OF(TYPE_INT));
    function.gives = row_type(b, nest, plan);
    sf_keep(b,
            duck_function_register(b->session->db, sf_sql(b, "redeem_%s", ticket), function, &err),
            &err);
    return sf_sql(b,
                  "(SELECT * EXCLUDE (%s), %s.* FROM (SELECT * EXCLUDE (%s), redeem_%s(%s) AS %s "
                  "FROM (SELECT *, unnest(issue_%s(%s)) AS %s FROM %s)))",
                  row, row, ticket, ticket, ticket, row, ticket, roots, ticket,
                  sf_relation_sql(b, nest->left, sf_sql(b, "%s %s", users, roots)));
}
