/* A nest over a table of few, large documents, as the source of a relay. DuckDB would give such a
 * table one thread. So the documents are fetched first, still packed, and then walked in order. */
#include "db/duckdb/function.h"
#include "front/snowflake/flatten/kept.h"

#define LEAST_BYTES ((size_t)1 << 20)

typedef struct {
    SfSession *session;
    const NestPlan *plan;
    const char *table, *roots;
    DuckSource source;
    Kept *kept;
    uint64_t next_row;
    bool ended;
} TableSource;

static Status
fill_vectors(void *context, const duckdb_vector *vectors, size_t *count, Error *err)
{
    TableSource *own = context;
    const KeptRows *rows;
    *count = 0;
    if (own->ended)
        return OK;
    TRY(kept_rows(own->kept, own->next_row, &rows, err));
    for (int i = 0; i < own->source.count; i++)
        duck_fill_vector(vectors[i], 0, rows->columns[i], 0, rows->count, false);
    own->next_row += *count = rows->count;
    own->ended = rows->last;
    return OK;
}

static void
add_roots(const NestPlan *plan, Batch *batch, Buf *all)
{
    size_t size_bytes = batch->rows * (size_t)plan->root_count * sizeof(Str);
    Str *roots = memset(buf_reserve(all, size_bytes), 0, size_bytes);
    all->len += size_bytes;
    for (int root = 0, given = 0; root < plan->root_count; root++) {
        const Column *column = plan->uses_root[root] ? batch_column(batch, given++) : NULL;
        for (size_t row = 0; column && row < batch->rows; row++)
            roots[row * (size_t)plan->root_count + (size_t)root] = column->texts[row];
    }
}

/* Stops early once the arena is larger than `most_bytes`. */
static Status
fetch_roots(const TableSource *own, Arena *arena, size_t most_bytes, Buf *roots, Error *err)
{
    SfSession *session = own->session;
    DbQuery *query;
    Arena fetched = {0};
    TRY(db_query_open(session->db,
                      sf_format(session, "SELECT COLUMNS(*)::BLOB FROM (SELECT %s FROM %s)",
                                own->roots, own->table),
                      &query, err));
    Status st = db_query_start(query, NULL, err);
    for (size_t count; st == OK && arena->size_bytes <= most_bytes; arena_reset(&fetched)) {
        DbRows *rows;
        if ((st = db_query_fetch(query, &fetched, 1, &rows, &count, err)) != OK || !count)
            break;
        add_roots(own->plan, db_query_decode(query, arena, rows, count, &(RowErrors){arena}),
                  roots);
    }
    arena_free(&fetched);
    db_query_close(query);
    return st;
}

static Status
open_source(void *state, DuckSource **source, Error *err)
{
    TableSource *own = state;
    SfSession *session = own->session;
    Batch *counted;
    TRY(sf_fetch(session, sf_format(session, "SELECT count(*) FROM %s", own->table), &counted,
                 err));
    if (batch_column(counted, 0)->ints[0] > DUCK_ROW_GROUP_ROWS)
        return OK;
    Arena arena = {0};
    Buf roots = {0};
    size_t most_bytes = session->settings->budget->limit_bytes / 4;
    Status st = fetch_roots(own, &arena, most_bytes, &roots, err);
    if (st == OK && arena.size_bytes >= LEAST_BYTES && arena.size_bytes <= most_bytes) {
        size_t count = roots.len / sizeof(Str) / (size_t)own->plan->root_count;
        const Str *copy = memcpy(arena_alloc(&arena, roots.len), roots.data, roots.len);
        own->kept = kept_new(own->plan, &arena, copy, count, true);
        kept_skip_counting(own->kept);
        *source = &own->source;
    }
    buf_free(&roots);
    arena_free(&arena);
    return sf_duckdb_outcome(session, st, err);
}

static void
release(void *own)
{
    kept_free(((TableSource *)own)->kept);
}

NestRelay
sf_nest_table_relay(SfBinder *b, const SfNest *nest, const NestPlan *plan, const char *roots,
                    const char *users)
{
    const SfRelation *left = nest->left;
    bool stands_alone = left && !left->emit && left->sql == left->table_sql;
    for (int i = 0; stands_alone && i < left->columns.count; i++)
        stands_alone = !sf_mentions(users, left->columns.items[i].term.sql);
    for (int i = 0; i < nest->roots.count; i++)
        stands_alone &= !nest->roots.items[i].is_volatile;
    if (!stands_alone)
        return (NestRelay){0};
    TableSource *own = NEW(b->arena, TableSource);
    *own = (TableSource){b->session, plan, left->sql, roots, nest_source(b->arena, nest, plan)};
    own->source.fill = fill_vectors;
    own->source.context = own;
    arena_defer(b->arena, release, own);
    return (NestRelay){open_source, own};
}
