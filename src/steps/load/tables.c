/* Turns a shape into tables, and makes the database's tables fit it. */
#include "steps/load/tables.h"

#include "base/limits.h"
#include "db/sql.h"

#include <float.h>

enum { MOST_TABLES = 1000 };

/* ---- Layout ---- */

static LoadColumn *
add_column(LoadTables *all, LoadTable *table, Role role, const char *place, const char *wanted)
{
    Arena *arena = all->step->arena;
    Type type = TYPE_OF(role == ROLE_KEY || role == ROLE_FILE ? TYPE_TEXT : TYPE_INT);
    schema_add(arena, &table->schema,
               catalog_column(all->catalog, role, place, table->name.name, wanted), type);
    LoadColumn *column = LIST_ADD(arena, &table->columns);
    *column = (LoadColumn){role, .place = place, .found.extent = extent_of(type)};
    return column;
}

static const char *
table_word(Arena *arena, const char *name)
{
    char *word = arena_text(arena, str_of(name));
    for (char *at = word; *at; at++)
        *at = char_is_alnum(*at) || *at & 0x80 ? char_lower(*at) : '_';
    return word;
}

static Status lay_out(LoadTables *all, int table, Shape *shape, const char *place, const char *name,
                      Error *err);

static Status
add_child(LoadTables *all, int parent, Shape *rows, const char *place, const char *name, Error *err)
{
    Arena *arena = all->step->arena;
    if (all->tables.count >= MOST_TABLES)
        return error_set(err, ERR_RUN, "the records need more than the limit of %d tables",
                         MOST_TABLES);
    LoadTable *table = NEW(arena, LoadTable);
    *table = (LoadTable){all->tables.items[parent]->name, place, parent};
    const char *wanted = arena_printf(arena, "%s__%s", table->name.name, table_word(arena, name));
    TRY(catalog_table(all->catalog, place, wanted, &table->name.name, err));
    rows->table = all->tables.count;
    *LIST_ADD(arena, &all->tables) = table;
    add_column(all, table, ROLE_ID, place, "_row_id");
    add_column(all, table, ROLE_PARENT, place, "_parent_id");
    add_column(all, table, ROLE_INDEX, place, "_index");
    if (str_ends_with(str_of(place), STR("{}")))
        add_column(all, table, ROLE_KEY, place, "_key");
    return lay_out(all, rows->table, rows, place, NULL, err);
}

/* `name` joins the keys from the table's row down to `shape`, and is NULL at the row itself. */
static Status
lay_out(LoadTables *all, int table, Shape *shape, const char *place, const char *name, Error *err)
{
    Arena *arena = all->step->arena;
    LoadTable *into = all->tables.items[table];
    if (shape_has_scalars(shape)) {
        add_column(all, into, ROLE_VALUE, place, name ? name : "value")->shape = shape;
        shape->column = all->value_count++;
    }
    if (into->columns.count > LIMIT_COLUMNS)
        return error_set(err, ERR_RUN, "table %s needs more than the limit of %d columns",
                         into->name.name, LIMIT_COLUMNS);
    for (int i = 0; i < shape->members.count; i++) {
        Shape *member = shape->members.items[i];
        const char *key = member->key.ptr;
        if (member->count)
            TRY(lay_out(
                all, table, member,
                arena_printf(arena, "%s%.*s", place, STR_ARG(json_quote(arena, member->key))),
                name ? arena_printf(arena, "%s__%s", name, key) : key, err));
    }
    if (shape->entries && shape->entries->count)
        TRY(add_child(all, table, shape->entries, arena_printf(arena, "%s{}", place),
                      name ? name : "entries", err));
    if (shape->kinds & SHAPE_KIND(JSON_ARRAY))
        TRY(add_child(all, table, shape->elements, arena_printf(arena, "%s[]", place),
                      name ? name : "value", err));
    return OK;
}

static bool
has_children(const Shape *shape)
{
    for (int i = 0; i < shape->members.count; i++)
        if (has_children(shape->members.items[i]))
            return true;
    return shape->elements || shape->entries;
}

/* ---- Types ---- */

static Status
query_column(const LoadTables *all, const LoadTable *table, const char *column, Batch **ends,
             Error *err)
{
    Db *db = all->catalog->db;
    Arena *arena = all->step->arena;
    column = db_quoted(db, arena, column);
    const char *sql = arena_printf(arena, "SELECT MIN(%s), MAX(%s) FROM %s", column, column,
                                   db_quoted_table(db, arena, table->name));
    return db_query_all(db, arena, sql, NULL, NULL, ends, err);
}

/* How far the values that a column holds now reach. */
static Status
measure(const LoadTables *all, const LoadTable *table, const DbColumn *column, Extent *extent,
        Error *err)
{
    *extent = extent_of(column->type);
    bool exact = column->type.kind == TYPE_INT || column->type.kind == TYPE_DECIMAL;
    if (!exact && column->type.kind != TYPE_TEXT)
        return OK;
    Batch *ends = NULL;
    TRY(query_column(all, table, column->name, &ends, err));
    if (column_is_null(batch_column(ends, 0), 0) && !exact)
        *extent = (Extent){0};
    if (!exact)
        return OK;
    extent->whole_digits = 1;
    for (int i = 0; i < 2 && !column_is_null(batch_column(ends, i), 0); i++) {
        const Column *end = batch_column(ends, i);
        Extent reach = extent_of_number(value_to_text(ends->arena, end->type, column_get(end, 0)));
        extent->whole_digits = MAX(extent->whole_digits, reach.whole_digits);
    }
    extent->past_double = extent->whole_digits + extent->scale > DBL_DIG;
    return OK;
}

static Type
column_type(Extent extent)
{
    return extent.type.kind == TYPE_NULL ? TYPE_OF(TYPE_TEXT) : extent.type;
}

/* Gives a column that exists a type that holds both its values and the new ones. */
static Status
widen(LoadTables *all, const LoadTable *table, const LoadColumn *column, const DbColumn *old,
      bool untyped, Error *err)
{
    Extent found = column->found.extent, held;
    if (column->found.doubt && old->type.kind != TYPE_TEXT)
        return error_set(err, ERR_RUN,
                         "column %s is %s, but '%s' can be read in two ways; say which with "
                         "--date-order or --decimal-mark",
                         old->name, TYPE_NAME(old->type), column->found.example);
    bool too_short = old->type.kind == TYPE_TEXT && old->type.size && column->shape &&
                     column->shape->scalars.longest_bytes > (size_t)old->type.size;
    if (found.type.kind == TYPE_NULL || (extent_fits(found, old->type) && !untyped && !too_short))
        return OK;
    TRY(measure(all, table, old, &held, err));
    DbColumn wider = {.name = old->name, .type = extent_join(held, found).type};
    if (type_equal(wider.type, old->type))
        return OK;
    wider.not_null = old->not_null;
    if (held.type.kind != TYPE_NULL)
        step_note(all->step, "widened %s.%s from %s to %s", table->name.name, old->name,
                  TYPE_NAME(old->type), TYPE_NAME(wider.type));
    return db_widen_column(all->catalog->db, table->name, &wider, err);
}

/* Finds the type of a column's new values. True if it had no values before. */
static bool
find_type(LoadTables *all, LoadColumn *column, Field *field, bool is_new)
{
    const char *kept = catalog_get(all->catalog, ROLE_SPELLING, column->place);
    Spellings spellings = all->spellings;
    spellings.earlier = kept;
    ScalarType *found = &column->found;
    *found = scalars_type(all->step->arena, &column->shape->scalars, spellings);
    field->type = column_type(found->extent);
    bool untyped = text_equal(kept, NO_VALUES_YET), empty = found->extent.type.kind == TYPE_NULL;
    if (found->spelling || (empty ? is_new : untyped))
        catalog_set(all->catalog, ROLE_SPELLING, column->place,
                    found->spelling ? found->spelling
                    : empty         ? NO_VALUES_YET
                                    : "");
    if (found->doubt && (is_new || untyped))
        step_note(all->step,
                  "column %s is text, since '%s' can be read in two ways; say which with "
                  "--date-order or --decimal-mark, and --replace",
                  field->name, column->found.example);
    if (found->amount && (is_new || untyped))
        step_note(all->step, "column %s is text, since %s", field->name, found->amount);
    return untyped;
}

static Status
define_table(LoadTables *all, LoadTable *table, Error *err)
{
    Db *db = all->catalog->db;
    Arena *arena = all->step->arena;
    DbTable *old = NULL;
    TRY(db_describe(db, arena, table->name, &old, err));
    for (int i = 0; i < table->columns.count; i++) {
        LoadColumn *column = &table->columns.items[i];
        Field *field = &table->schema.items[i];
        int at = old ? db_table_find(old, field->name) : -1;
        bool untyped = column->shape && find_type(all, column, field, at < 0);
        if (at >= 0)
            TRY(widen(all, table, column, &old->columns.items[at], untyped, err));
        else if (old)
            TRY(db_add_column(db, table->name, &(DbColumn){field->name, field->type}, err));
        if (old && at < 0)
            step_note(all->step, "added the column %s.%s", table->name.name, field->name);
        Batch *ends = NULL;
        if (column->role == ROLE_ID && at >= 0) {
            TRY(query_column(all, table, field->name, &ends, err));
            if (batch_column(ends, 1)->type.kind != TYPE_INT)
                return error_set(err, ERR_RUN, "its column %s must hold integers", field->name);
            table->next_id = batch_column(ends, 1)->ints[0];
        }
    }
    table->next_id++;
    return OK;
}

static Status
open_load(LoadTables *all, LoadTable *table, Error *err)
{
    Db *db = all->catalog->db;
    Arena *arena = all->step->arena;
    DbTable *described = NULL;
    TRY(db_ensure_table(db, arena, db_table_from_schema(arena, table->name, &table->schema),
                        &described, NULL, err));
    for (int i = 0; i < table->columns.count; i++) {
        LoadColumn *column = &table->columns.items[i];
        Field *field = &table->schema.items[i];
        if (!column->shape)
            continue;
        field->type = described->columns.items[db_table_find(described, field->name)].type;
        if (field->type.kind != TYPE_TEXT)
            TRY(cast_new(arena, TYPE_OF(TYPE_TEXT), field->type, &column->found.format,
                         &column->from_text, err));
    }
    return db_load_open(db, described, &table->schema, &table->load, err);
}

Status
load_tables_open(LoadTables *all, Error *err)
{
    Arena *arena = all->step->arena;
    LoadTable *first = *LIST_ADD(arena, &all->tables) = NEW(arena, LoadTable);
    *first = (LoadTable){all->catalog->root, "", -1};
    if (has_children(all->root)) {
        add_column(all, first, ROLE_ID, "", "_row_id");
        add_column(all, first, ROLE_FILE, "", "_file");
    }
    TRY(lay_out(all, 0, all->root, "", NULL, err));
    if (!first->columns.count && all->root->count) /* nothing but empty objects */
        add_column(all, first, ROLE_ID, "", "_row_id");
    all->tables.count = first->columns.count ? all->tables.count : 0;
    for (int i = 0; i < all->tables.count; i++) {
        LoadTable *table = all->tables.items[i];
        Status st = define_table(all, table, err);
        st = st == OK ? open_load(all, table, err) : st;
        TRY(error_context(err, st, "table %s", table->name.name));
    }
    return OK;
}

void
load_tables_close(LoadTables *all)
{
    for (int i = 0; i < all->tables.count; i++)
        db_load_close(all->tables.items[i]->load);
    all->tables.count = 0;
}
