/* What every statement that writes rows shares: conversions, defaults, counters and checks. */
#include "data/number.h"
#include "front/snowflake/bind/scope.h"
#include "front/snowflake/flatten/nest.h"
#include "front/snowflake/stream.h"

#include <stdatomic.h>

typedef struct SfCounter {
    const SfObject *object;
    const char *property; /* that holds `first` between statements */
    int64_t first, step;
    atomic_int_fast64_t taken;
} SfCounter;

static int64_t
number_property(const SfObject *object, const char *name, int64_t fallback)
{
    int64_t value;
    return int_parse(str_of(sf_property(object, name)), &value) ? value : fallback;
}

static SfCounter *
counter_of(SfSession *session, const SfObject *object, const SfColumn *column)
{
    const char *property = column ? sf_format(session, "next %s", column->name) : "next";
    for (int i = 0; i < session->counters.count; i++) {
        SfCounter *counter = session->counters.items[i];
        if (text_equal(sf_property(counter->object, "id"), sf_property(object, "id")) &&
            text_equal(counter->property, property))
            return counter;
    }
    SfCounter *counter = NEW(session->statement, SfCounter);
    *counter =
        (SfCounter){object, property, number_property(object, property, column ? column->start : 1),
                    column ? column->step : number_property(object, "increment", 1)};
    return *LIST_ADD(session->statement, &session->counters) = counter;
}

static Status
count_to(const SfCounter *counter, int64_t taken, int64_t *value, Error *err)
{
    if (__builtin_mul_overflow(taken, counter->step, value) ||
        __builtin_add_overflow(*value, counter->first, value))
        return error_set(err, ERR_RUN, "the numbers of %s have run out", counter->object->name);
    return OK;
}

static Status
take_next(DuckRow *row, Error *err)
{
    SfCounter *counter = (SfCounter *)row->context;
    return count_to(counter, counter->taken++, &row->result.integer, err);
}

SfTerm
sf_next_value(SfBinder *b, const SfObject *object, const SfColumn *column)
{
    SfCounter *counter = counter_of(b->session, object, column);
    SfTerm term = sf_kernel(b, sf_sql(b, "next %p", (void *)counter),
                            (DuckScalar){take_next, counter, .is_volatile = true}, NULL, 0,
                            sf_number(SF_NARROW_DIGITS, 0));
    term.type = sf_type(SF_NUMBER);
    return term;
}

Status
sf_counters_save(SfSession *session, Error *err)
{
    for (int i = 0; i < session->counters.count; i++) {
        const SfCounter *counter = session->counters.items[i];
        const SfObject *object = counter->object;
        object =
            sf_catalog_get(session, object->kind, object->database, object->schema, object->name);
        if (!counter->taken || !object)
            continue;
        int64_t next;
        TRY(count_to(counter, counter->taken, &next, err));
        SfObject *changed = sf_object_copy(session, object);
        sf_property_set(session, changed, counter->property, sf_number_text(session, next));
        TRY(sf_catalog_put(session, changed, err));
    }
    return OK;
}

Status
sf_write_begin(SfSession *session, SfTable *table, Error *err)
{
    for (int i = 0; session->width == SF_WIDE_COLUMNS && i < table->columns.count; i++) {
        SfColumn *column = &table->columns.items[i];
        Type wide = sf_type_physical(column->type, true);
        if (column->physical.kind != TYPE_INT || wide.kind == TYPE_INT)
            continue;
        column->physical = wide;
        TRY(sf_executef(session, err, "ALTER TABLE %s ALTER %s TYPE DECIMAL(38,0)", table->sql,
                        column->stored));
    }
    return OK;
}

const char *
sf_write_value(SfBinder *b, const SfColumn *column, SfTerm value)
{
    value =
        sf_convert(b, value, column->type, (SfCastRules){.implicit = true, .column = column->name});
    if (column->physical.kind == TYPE_JSON)
        value = SF_CALL(b, value.at, "TO_JSON", value);
    return sf_sql(b, "CAST(%s AS %s)", value.sql, sf_physical_sql(b->session, column->physical));
}

SfTerm
sf_literal_for_column(SfBinder *b, const SfColumn *column, SfTerm literal)
{
    bool is_json = literal.type.kind == SF_TEXT && sf_is_semi_structured(column->type);
    return is_json ? SF_CALL(b, literal.at, "PARSE_JSON", literal) : literal;
}

/* Stored SQL names things as its table's schema would. */
static SfTerm
bind_stored(SfBinder *b, const SfTable *table, const SfRelation *columns, const char *text,
            const char *clause)
{
    Error err;
    SfSession *session = b->session;
    SfParser p = sf_parser_of(b->arena, table->object->name, text, &err);
    const SfExpr *expr = sf_parse_expr(&p);
    sf_keep(b, p.status, &err);
    const char *database = session->database, *schema = session->schema;
    session->database = table->object->database;
    session->schema = table->object->schema;
    SfTerm term = sf_bind_over(b, columns, expr, clause);
    session->database = database;
    session->schema = schema;
    return term;
}

const char *
sf_write_default(SfBinder *b, const SfTable *table, const SfColumn *column)
{
    if (column->autoincrement)
        return sf_write_value(b, column, sf_next_value(b, table->object, column));
    if (column->fallback)
        return sf_write_value(b, column, bind_stored(b, table, NULL, column->fallback, "DEFAULT"));
    return sf_write_value(b, column, sf_null(column->at));
}

Status
sf_write_end(SfSession *session, const SfTable *table, Error *err)
{
    TRY(sf_streams_after(session, table, err));
    for (int i = 0; i < table->constraints.count; i++) {
        const SfConstraint *constraint = &table->constraints.items[i];
        if (constraint->kind != SF_CHECK)
            continue;
        SfBinder b = sf_binder(session, err);
        SfRelation rows = {0};
        sf_table_bind(&b, table, table->sql, &rows);
        SfTerm holds = sf_coerce(&b, bind_stored(&b, table, &rows, constraint->check, "CHECK"),
                                 sf_type(SF_BOOLEAN));
        Batch *broken;
        TRY(b.status);
        TRY(sf_fetch(session,
                     sf_sql(&b, "SELECT count(*) FROM %s WHERE NOT %s", rows.sql, holds.sql),
                     &broken, err));
        if (batch_column(broken, 0)->ints[0])
            return error_set(err, ERR_RUN, "%lld row(s) of %s would break CHECK (%s)",
                             (long long)batch_column(broken, 0)->ints[0], table->object->name,
                             constraint->check);
    }
    return OK;
}

/* AUTOINCREMENT numbers rows densely and in order, where a counter would race between threads. */
static const char *
omitted_value(SfBinder *b, const SfTable *table, const SfColumn *column)
{
    if (!column->autoincrement)
        return column->fallback ? sf_write_default(b, table, column) : NULL;
    const SfCounter *counter = counter_of(b->session, table->object, column);
    const char *sql =
        sf_sql(b, "((%lld) + (row_number() OVER () - 1 + %lld) * (%lld))",
               (long long)counter->first, (long long)counter->taken, (long long)counter->step);
    return sf_write_value(b, column, (SfTerm){sql, sf_type(SF_NUMBER), .varies = true});
}

Status
sf_write_insert(SfBinder *b, SfTable *table, const IntList *columns, const SfRows *rows,
                int64_t *inserted)
{
    SfSession *session = b->session;
    TRY(b->status);
    if (rows->fields.count != columns->count)
        return error_set(b->err, ERR_USAGE, "%d values are given for %d columns of %s",
                         rows->fields.count, columns->count, table->object->name);
    TRY(sf_write_begin(session, table, b->err));
    TRY(sf_streams_before(session, table, true, b->err));
    SfRelation source = {0};
    sf_relation_of_rows(b, rows, &source);
    const SfTerm **given = NEW_ARRAY(b->arena, const SfTerm *, table->columns.count);
    for (int i = 0; i < columns->count; i++)
        given[columns->items[i]] = &source.columns.items[i].term;
    Buf names = {0}, values = {0};
    const SfNest *nest = rows->nest;
    for (int i = 0; i < table->columns.count; i++) {
        const SfColumn *column = &table->columns.items[i];
        const char *value =
            given[i] ? sf_write_value(b, column, *given[i]) : omitted_value(b, table, column);
        if (value) {
            nest = given[i] ? nest : NULL; /* a default may count rows */
            buf_printf(&names, "%s%s", names.len ? ", " : "", column->stored);
            buf_printf(&values, "%s%s", values.len ? ", " : "", value);
        }
    }
    SfInsertSql sql = {
        sf_sql(b, "INSERT INTO %s (%s)", table->sql, buf_finish(&names, b->arena)),
        .select = sf_sql(b, "SELECT %s FROM %s", buf_finish(&values, b->arena), source.sql)};
    TRY(b->status);
    TRY(sf_nest_insert(session, nest, sql, inserted, b->err));
    for (int i = 0; i < table->columns.count; i++)
        if (!given[i] && table->columns.items[i].autoincrement)
            counter_of(session, table->object, &table->columns.items[i])->taken += *inserted;
    return sf_write_end(session, table, b->err);
}

Status
sf_write_truncate(SfSession *session, const SfTable *table, Error *err)
{
    SfTable tracked = *table;
    TRY(sf_streams_before(session, &tracked, false, err));
    TRY(sf_executef(session, err, "DELETE FROM %s", table->sql));
    TRY(sf_streams_after(session, &tracked, err));
    SfObject *object = sf_object_copy(session, table->object);
    sf_property_set(session, object, "truncated",
                    sf_number_text(session, number_property(object, "truncated", 0) + 1));
    return sf_catalog_put(session, object, err);
}

static Status
drop_held(SfSession *session, void *name, Error *err)
{
    return sf_executef(session, err, "DROP TABLE temp.%s", (const char *)name);
}

Status
sf_rows_hold(SfSession *session, SfRows *rows, Error *err)
{
    char *name = arena_printf(&session->arena, "samovar_held_%d", ++session->serial);
    TRY(sf_executef(session, err, "CREATE TEMP TABLE %s AS FROM (%s)%s", name, rows->sql,
                    session->checking ? " LIMIT 0" : ""));
    sf_on_commit(session, SF_BEFORE_COMMIT, drop_held, name);
    rows->sql = sf_format(session, "FROM temp.%s", name);
    return OK;
}

Status
sf_show_counts(SfSession *session, const char *columns, const int64_t *counts, Error *err)
{
    SfListing listing = sf_listing(session, columns);
    for (int i = 0; i < listing.fields.count; i++)
        *LIST_ADD(session->statement, &listing.cells) = sf_number_text(session, counts[i]);
    return sf_listing_show(&listing, err);
}
