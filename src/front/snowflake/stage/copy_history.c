/* Which files a table has loaded, and which rows it has refused. */
#include "base/key_table.h"
#include "engine/rejects_file.h"
#include "front/snowflake/stage/copy.h"

const char *
sf_outcome_status(const SfFileOutcome *outcome)
{
    return outcome->failed ? "LOAD_FAILED" : outcome->errors ? "PARTIALLY_LOADED" : "LOADED";
}

/* History from before a TRUNCATE does not count. */
static const char *
truncations(const SfCopy *copy)
{
    const char *count = sf_property(copy->table->object, "truncated");
    return count ? count : "0";
}

/* An external file with the size and time that it was loaded with need not be read again. */
static Status
filter_files(SfCopy *copy, const KeyTable *loaded, Error *err)
{
    SfSession *session = copy->session;
    SfStagedFiles *files = &copy->scan.files;
    int kept = 0;
    for (int i = 0; i < files->count; i++) {
        SfStagedFile *file = &files->items[i];
        const char *stamp = sf_format(session, "%lld %lld %s", (long long)file->size_bytes,
                                      (long long)file->modified_ns, file->shown);
        if (file->local && key_table_find_one(loaded, str_of(stamp)) != KEY_MISSING)
            continue;
        TRY(sf_stage_checksum(session, file, err));
        if (key_table_find_one(loaded, str_of(sf_format(session, "%s %s", file->checksum,
                                                        file->shown))) == KEY_MISSING)
            files->items[kept++] = *file;
    }
    files->count = kept;
    return OK;
}

Status
sf_history_filter(SfCopy *copy, bool force, Error *err)
{
    SfSession *session = copy->session;
    Batch *rows;
    TRY(sf_own_table(session, copy->table->object, SF_OWN_LOADS, &copy->loads, err));
    TRY(sf_fetch(
        session,
        sf_format(
            session,
            "SELECT unnest([concat_ws(' ', size, modified_ns, file), checksum || ' ' || file]) "
            "FROM %s WHERE truncations = '%s' AND status <> 'LOAD_FAILED' AND %s",
            copy->loads.sql, truncations(copy), force ? "FALSE" : "TRUE"),
        &rows, err));
    KeyTable loaded = {0};
    for (size_t row = 0; row < rows->rows; row++)
        key_table_insert_one(&loaded, batch_column(rows, 0)->texts[row]);
    Status st = filter_files(copy, &loaded, err);
    key_table_free(&loaded);
    return st;
}

static Status
record_files(SfCopy *copy, int64_t job, Error *err)
{
    SfAppender appender;
    Status st = sf_append_begin(copy->session, &copy->loads, &appender, err);
    for (int i = 0; i < copy->scan.files.count && st == OK; i++) {
        const SfStagedFile *file = &copy->scan.files.items[i];
        const SfFileOutcome *outcome = &copy->outcomes[i];
        Value row[] = {{.integer = job},
                       sf_text_value(truncations(copy)),
                       sf_text_value(file->shown),
                       sf_text_value(file->checksum),
                       {.integer = file->size_bytes},
                       {.integer = file->modified_ns},
                       {.moment = copy->session->now},
                       sf_text_value(sf_outcome_status(outcome)),
                       {.integer = outcome->parsed},
                       {.integer = outcome->failed ? 0 : outcome->parsed - outcome->errors},
                       {.integer = outcome->errors},
                       sf_text_value(outcome->errors ? outcome->first_error->reason : NULL)};
        st = sf_append(&appender, row, err);
    }
    return sf_append_end(&appender, st, err);
}

static Status
record_bad_rows(SfCopy *copy, int64_t job, Error *err)
{
    SfOwnTable rejects;
    SfAppender appender;
    TRY(sf_own_table(copy->session, copy->table->object, SF_OWN_REJECTS, &rejects, err));
    Status st = sf_append_begin(copy->session, &rejects, &appender, err);
    for (int i = 0; i < copy->bad.count && st == OK; i++) {
        const SfBadRow *bad = &copy->bad.items[i];
        Value row[] = {{.integer = job},
                       sf_text_value(bad->reason),
                       sf_text_value(copy->scan.files.items[bad->file].shown),
                       {.integer = bad->line},
                       sf_text_value(bad->column),
                       {.integer = bad->row},
                       {.text = bad->record}};
        st = sf_append(&appender, row, err);
    }
    return sf_append_end(&appender, st, err);
}

static void
free_rejects(void *rejects)
{
    rejects_free(rejects);
}

static Status
write_rejects_file(SfCopy *copy, Error *err)
{
    SfSession *session = copy->session;
    if (!session->rejects) {
        session->rejects = rejects_new(&(Plan){0}, session->settings);
        arena_defer(&session->arena, free_rejects, session->rejects);
        TRY(rejects_begin(session->settings, err));
    }
    Arena arena = {0};
    Buf entry = {0};
    Status st = OK;
    const char *step = sf_format(session, "COPY INTO %s", copy->table->object->name);
    for (int i = 0; i < copy->bad.count && st == OK; i++, entry.len = 0, arena_reset(&arena)) {
        const SfBadRow *bad = &copy->bad.items[i];
        Batch *record = batch_new(&arena, 1, 1);
        batch_set(record, 0,
                  column_new_constant(&arena, TYPE_OF(TYPE_TEXT), 1, (Value){.text = bad->record}));
        rejects_format(session->rejects,
                       &(RejectedRow){step, copy->scan.files.items[bad->file].shown, bad->line,
                                      str_of(bad->column), str_of(bad->reason), &(Schema){0},
                                      record},
                       &entry);
        st = rejects_write(session->rejects, buf_str(&entry), err);
    }
    buf_free(&entry);
    arena_free(&arena);
    return st == OK ? rejects_sync(session->rejects, err) : st;
}

Status
sf_history_record(SfCopy *copy, Error *err)
{
    SfSession *session = copy->session;
    Batch *last;
    TRY(sf_fetch(session, sf_format(session, "SELECT max(job) FROM %s", copy->loads.sql), &last,
                 err));
    int64_t job = batch_column(last, 0)->ints[0] + 1;
    TRY(record_files(copy, job, err));
    if (copy->bad.count)
        TRY(record_bad_rows(copy, job, err));
    return session->settings->rejects ? write_rejects_file(copy, err) : OK;
}

/* ---- VALIDATE and COPY_HISTORY ---- */

static const char *
argument_text(SfBinder *b, const SfExpr *call, const SfExpr *arg, const char *what)
{
    const char *text = arg ? sf_constant_text(b, sf_bind_over(b, NULL, arg, what), what) : NULL;
    if (!text)
        sf_fail(b, call->at, "%s is missing", what);
    return text;
}

/* Finds the table that the argument names, bare or as text, and its two hidden ones. */
static bool
find_history(SfBinder *b, const SfExpr *call, const SfExpr *arg, SfOwnTable *loads,
             SfOwnTable *rejects)
{
    SfName name = arg ? arg->name : (SfName){0};
    if (!arg || arg->kind != SF_EXPR_COLUMN) {
        const char *text = argument_text(b, call, arg, "the table's name");
        if (text && !sf_name_parse(b->arena, text, arg->at, &name))
            sf_fail(b, arg->at, "'%s' is not the name of a table", text);
    }
    SfTable *table;
    Error err;
    return b->status == OK && sf_keep(b, sf_table_find(b->session, name, &table, &err), &err) &&
           sf_keep(b, sf_own_table(b->session, table->object, SF_OWN_LOADS, loads, &err), &err) &&
           sf_keep(b, sf_own_table(b->session, table->object, SF_OWN_REJECTS, rejects, &err), &err);
}

static void
bind_validate(SfBinder *b, const SfExpr *call, const SfRelation *left, SfRelation *relation)
{
    const SfExpr *args[2];
    SfOwnTable loads, rejects;
    sf_match_arguments(b, call, "TABLE JOB_ID", args);
    const char *job = argument_text(b, call, args[1], "JOB_ID");
    bool all = text_equal_nocase(job, "_all");
    if (!all && !text_equal_nocase(job, "_last"))
        sf_fail(b, call->at, "a JOB_ID other than '_last' or '_all' is not supported");
    if (!find_history(b, call, args[0], &loads, &rejects))
        return;
    SfRows rows = {
        sf_sql(b, "SELECT * EXCLUDE (job) FROM %s WHERE job >= (SELECT %s(job) FROM %s)",
               rejects.sql, all ? "min" : "max", loads.sql),
        sf_listing(b->session, "ERROR,FILE,LINE#,COLUMN_NAME,ROW_NUMBER#,REJECTED_RECORD").fields};
    sf_relation_of_rows(b, &rows, relation);
}

static void
bind_copy_history(SfBinder *b, const SfExpr *call, const SfRelation *left, SfRelation *relation)
{
    const SfExpr *args[3];
    SfOwnTable loads, rejects;
    sf_match_arguments(b, call, "TABLE_NAME START_TIME END_TIME", args);
    const char *bounds[] = {"loaded_at", "loaded_at"};
    for (int i = 0; i < 2; i++)
        if (args[i + 1])
            bounds[i] = sf_cast(b, sf_bind_over(b, NULL, args[i + 1], "COPY_HISTORY"),
                                sf_type(SF_TIMESTAMP_LTZ))
                            .sql;
    if (!find_history(b, call, args[0], &loads, &rejects))
        return;
    SfRows rows = {
        sf_sql(b,
               "SELECT file, loaded_at, rows_loaded, rows_parsed, size, first_error, errors, "
               "left(status, 1) || lower(replace(substr(status, 2), '_', ' ')) FROM %s WHERE "
               "loaded_at BETWEEN %s AND %s",
               loads.sql, bounds[0], bounds[1]),
        sf_listing(b->session, "FILE_NAME,LAST_LOAD_TIME@,ROW_COUNT#,ROW_PARSED#,FILE_SIZE#,FIRST_"
                               "ERROR_MESSAGE,ERROR_COUNT#,STATUS")
            .fields};
    sf_relation_of_rows(b, &rows, relation);
}

const SfTableFunction sf_source_validate = {"VALIDATE", false, bind_validate};
const SfTableFunction sf_source_copy_history = {"COPY_HISTORY", false, bind_copy_history};
