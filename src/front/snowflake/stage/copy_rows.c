/* Binds what COPY loads, and finds the rows that cannot be loaded.
 *
 * DuckDB cannot skip a bad row, nor undo part of a transaction. So where ON_ERROR allows bad rows,
 * the files are read twice: once to try every column's expression, and once to load the rest. */
#include "front/snowflake/stage/copy.h"

static bool
is_bad(const SfCopy *copy, int64_t file, int64_t row)
{
    int low = 0, high = copy->bad.count;
    while (low < high) {
        const SfBadRow *bad = &copy->bad.items[(low + high) / 2];
        if (bad->file == file && bad->row == row)
            return true;
        if (bad->file == file ? bad->row < row : bad->file < file)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return false;
}

static Status
is_loaded(DuckRow *row, Error *err)
{
    const SfCopy *copy = row->context;
    int64_t file = row->args[0].integer;
    row->result.boolean = !copy->outcomes[file].failed && !is_bad(copy, file, row->args[1].integer);
    return OK;
}

/* ---- A term for each column ---- */

/* A value of the record, converted as the file format says. */
static SfTerm
read_as(SfBinder *b, const SfScan *scan, NestOrigin from, SfType type)
{
    bool is_csv = scan->format.type == SF_CSV;
    SfTarget to = {type, b->wide, .doubts_epochs = type.kind == SF_DATE || sf_is_timestamp(type)};
    if (type.kind == SF_TEXT || (is_csv && sf_is_semi_structured(type)))
        to.type = sf_type(SF_TEXT);
    Error err;
    sf_keep(b, sf_file_format_mask(b->arena, &scan->format, type.kind, &to.format, &err), &err);
    return sf_nest_output(b, from, to);
}

static SfTerm
named_value(SfBinder *b, const SfCopy *copy, const SfScan *scan, const SfColumn *column)
{
    const SfFileFormat *format = &scan->format;
    NestOrigin from = {scan->nest, .root = SCAN_FIELDS};
    *LIST_ADD(b->arena, &from.path) =
        (VariantStep){str_of(column->name), .any_case = copy->match == MATCH_ANY_CASE};
    if (format->type == SF_CSV || sf_is_semi_structured(column->type) ||
        (!format->null_if.count && !format->trim_space))
        return read_as(b, scan, from, column->type);
    SfTerm text = read_as(b, scan, from, sf_type(SF_TEXT));
    if (format->trim_space)
        text = SF_CALL(b, text.at, "TRIM", text);
    for (int i = 0; i < format->null_if.count; i++)
        text =
            SF_CALL(b, text.at, "NULLIF", text, sf_text_term(b, text.at, format->null_if.items[i]));
    if (column->type.kind == SF_TEXT)
        return text;
    SfTerm value = read_as(b, scan, from, column->type);
    value.sql = sf_sql(b, "(CASE WHEN %s IS NOT NULL THEN %s END)", text.sql, value.sql);
    return value;
}

static SfTerm *
bind_values(SfBinder *b, const SfCopy *copy, SfScan *scan, SfRelation *relation)
{
    const SfQuery *query = copy->syntax->query;
    query = query && sf_selects_everything(query) ? NULL : query;
    int count = copy->columns.count;
    sf_scan_bind(b, scan, query ? query->highest_position : count, relation);
    for (int i = 0; query && i < relation->columns.count; i++)
        relation->columns.items[i].table = query->from->alias;
    SfTerm *values = NEW_ARRAY(b->arena, SfTerm, count);
    for (int i = 0; i < count; i++) {
        const SfColumn *column = &copy->table->columns.items[copy->columns.items[i]];
        SfTerm value =
            query ? sf_bind_over(b, relation, query->items.items[i], "COPY")
            : copy->match
                ? named_value(b, copy, scan, column)
                : read_as(b, scan, (NestOrigin){scan->nest, .root = SCAN_FIELDS + i}, column->type);
        if (query && query->items.items[i]->kind == SF_EXPR_POSITION &&
            scan->format.type == SF_CSV && b->status == OK) {
            int position = 0;
            while (!text_equal(relation->columns.items[position].term.sql, value.sql))
                position++;
            value = read_as(b, scan, (NestOrigin){scan->nest, .root = SCAN_FIELDS + position},
                            column->type);
        }
        if (value.type.kind == SF_TEXT && sf_is_semi_structured(column->type))
            value = SF_CALL(b, value.at, "PARSE_JSON", value);
        if (copy->truncates && column->type.kind == SF_TEXT && column->type.size) {
            value = sf_cast(b, value, sf_type(SF_TEXT));
            value.sql = sf_sql(b, "left(%s, %d)", value.sql, column->type.size);
        }
        values[i] = value;
    }
    return values;
}

SfRows
sf_copy_rows(SfBinder *b, const SfCopy *copy, SfScan *scan)
{
    SfRelation relation = {0};
    scan->tolerant = copy->bad.count > 0;
    const SfTerm *values = bind_values(b, copy, scan, &relation);
    SfRows rows = {0};
    Buf items = {0};
    bool is_volatile = false;
    for (int i = 0; i < copy->columns.count; i++) {
        is_volatile |= values[i].is_volatile;
        const SfColumn *column = &copy->table->columns.items[copy->columns.items[i]];
        SfTerm value = values[i].origin ? sf_coerce(b, values[i], column->type) : values[i];
        *LIST_ADD(b->arena, &rows.fields) = (SfField){column->name, value.type};
        buf_printf(&items, "%s%s AS item%d", i ? ", " : "", value.sql, i + 1);
    }
    const char *list = buf_finish(&items, b->arena), *condition = "TRUE";
    if (scan->tolerant) {
        SfTerm place[] = {sf_scan_term(b, scan, SCAN_FILE_INDEX, SF_NUMBER),
                          sf_scan_term(b, scan, SCAN_ROW_NUMBER, SF_NUMBER)};
        condition =
            sf_kernel(b, "is loaded", (DuckScalar){is_loaded, copy}, place, 2, sf_type(SF_BOOLEAN))
                .sql;
    }
    const char *from =
        sf_sql(b, " FROM %s", sf_relation_sql(b, &relation, sf_sql(b, "%s %s", list, condition)));
    rows.sql = sf_sql(b, "SELECT %s%s WHERE %s", list, from, condition);
    rows.nest = scan->tolerant || is_volatile ? NULL : sf_plain_nest(&relation, list, from);
    return rows;
}

/* ---- Bad rows ---- */

enum {
    FILE_INDEX,
    ROW_NUMBER,
    LINE,
    HOPELESS,
    RECORD,
    PROBLEM,
    CAST_PROBLEM,
    COLUMN,
    IS_NULL,
    VALUE
};

/* Gives those columns for each row that is broken or has a column that fails. */
static const char *
bad_rows_sql(SfBinder *b, const SfCopy *copy, SfScan *scan)
{
    SfRelation relation = {0};
    const SfTerm *values = bind_values(b, copy, scan, &relation);
    Buf failing = {0}, nulls = {0}, shown = {0}, items = {0};
    for (int i = 0; i < copy->columns.count; i++) {
        const SfColumn *column = &copy->table->columns.items[copy->columns.items[i]];
        if (values[i].is_volatile)
            continue;
        const char *is_null =
            sf_sql(b, "TRY(%s IS NULL)", sf_coerce(b, values[i], column->type).sql);
        buf_printf(&failing, " WHEN %s IS %s THEN %d", is_null,
                   column->not_null ? "NOT FALSE" : "NULL", i);
        buf_printf(&nulls, " WHEN %d THEN %s", i, is_null);
        if (!sf_is_semi_structured(values[i].type))
            buf_printf(&shown, " WHEN %d THEN TRY(%s)", i,
                       sf_cast(b, values[i], sf_type(SF_TEXT)).sql);
    }
    static const ScanRoot roots[] = {SCAN_FILE_INDEX, SCAN_ROW_NUMBER, SCAN_LINE,
                                     SCAN_HOPELESS,   SCAN_RECORD,     SCAN_PROBLEM};
    for (int i = 0; i <= PROBLEM; i++)
        buf_printf(&items, "%s, ",
                   sf_scan_term(b, scan, roots[i], i < RECORD ? SF_NUMBER : SF_TEXT).sql);
    buf_printf(
        &items,
        "%s, failing, CASE failing WHEN -1 THEN FALSE%s END, CASE failing WHEN -1 THEN ''%s END",
        sf_nest_first_problem(b, scan->nest).sql, buf_finish(&nulls, b->arena),
        buf_finish(&shown, b->arena));
    const char *list = buf_finish(&items, b->arena);
    const char *test =
        sf_sql(b, "CASE WHEN %s IS NOT NULL THEN -1%s END",
               sf_scan_term(b, scan, SCAN_PROBLEM, SF_TEXT).sql, buf_finish(&failing, b->arena));
    return sf_sql(b, "SELECT %s FROM (SELECT *, %s AS failing FROM %s) WHERE failing IS NOT NULL",
                  list, test, sf_relation_sql(b, &relation, sf_sql(b, "%s %s", list, test)));
}

static const char *
column_reason(const SfCopy *copy, Batch *found, size_t row, int index)
{
    SfSession *session = copy->session;
    SfType type = copy->table->columns.items[copy->columns.items[index]].type;
    const char *value = db_result_text(found, VALUE, row),
               *problem = db_result_text(found, CAST_PROBLEM, row);
    Value unused;
    Error err;
    if (batch_column(found, IS_NULL)->bools[row])
        return "the value is NULL, and the column is NOT NULL";
    if (value && !sf_is_semi_structured(type) &&
        sf_text_to_value(found->arena, str_of(value), type, true, NULL, &unused, &err) != OK)
        return sf_format(session, "%s", err.message);
    if (problem)
        return sf_format(session, "%s", problem);
    if (!copy->syntax->query)
        return sf_format(session, "the field is no %s", sf_type_name(found->arena, type));
    return sf_format(session, "%.*s fails, or gives no %s",
                     STR_ARG(copy->syntax->query->items.items[index]->written),
                     sf_type_name(found->arena, type));
}

static void
add_bad_row(SfCopy *copy, Batch *found, size_t row)
{
    Arena *arena = copy->session->statement;
    SfBadRow bad = {
        (int)batch_column(found, FILE_INDEX)->ints[row], batch_column(found, ROW_NUMBER)->ints[row],
        batch_column(found, LINE)->ints[row], .hopeless = batch_column(found, HOPELESS)->ints[row]};
    const SfBadRow *last = copy->bad.count ? &copy->bad.items[copy->bad.count - 1] : NULL;
    if (last && last->file == bad.file && last->hopeless)
        return;
    int index = (int)batch_column(found, COLUMN)->ints[row];
    bad.record = arena_str(arena, batch_column(found, RECORD)->texts[row]);
    bad.column = index < 0 ? NULL : copy->table->columns.items[copy->columns.items[index]].name;
    bad.reason = index < 0 ? arena_text(arena, batch_column(found, PROBLEM)->texts[row])
                           : column_reason(copy, found, row, index);
    *LIST_ADD(arena, &copy->bad) = bad;
}

Status
sf_copy_find_bad(SfCopy *copy, bool only_first, Error *err)
{
    SfSession *session = copy->session;
    SfBinder b = sf_binder(session, err);
    b.wide = true; /* a large number is no fault of its row */
    SfScan *scan = memcpy(NEW(b.arena, SfScan), &copy->scan, sizeof *scan);
    scan->tolerant = true;
    const char *sql = bad_rows_sql(&b, copy, scan);
    TRY(b.status);
    DbQuery *query;
    Arena arena = {0};
    session->executed = true;
    TRY(db_query_open(session->db, only_first ? sf_sql(&b, "%s LIMIT 1", sql) : sql, &query, err));
    Status st = db_query_start(query, NULL, err);
    for (Batch *found; st == OK && (st = db_query_next(query, &arena, &found, err)) == OK && found;
         arena_reset(&arena)) {
        for (size_t row = 0; row < found->rows; row++)
            add_bad_row(copy, found, row);
        if (b.arena->size_bytes > session->settings->budget->limit_bytes)
            st = error_set(err, ERR_RUN,
                           "there are too many bad rows to keep; the first is in %s, line %lld: %s",
                           scan->files.items[copy->bad.items->file].shown,
                           (long long)copy->bad.items->line, copy->bad.items->reason);
    }
    db_query_close(query);
    arena_free(&arena);
    for (int i = 0; st == OK && !only_first && i < scan->files.count; i++)
        copy->outcomes[i].parsed = scan->record_counts[i];
    return sf_duckdb_outcome(session, st, err);
}
