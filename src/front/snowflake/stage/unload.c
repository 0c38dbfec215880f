/* COPY INTO a stage: writes a query's rows to one file there. */
#include "base/file.h"
#include "front/snowflake/stage/copy.h"
#include "io/csv_write.h"

#include <sys/stat.h>

typedef struct {
    const SfOption *format;
    bool overwrite, single, header;
} Choices;

static const SfSetting settings[] = {
    {"FILE_FORMAT", SETTING_OPTION, offsetof(Choices, format)},
    {"OVERWRITE", SETTING_BOOL, offsetof(Choices, overwrite)},
    {"SINGLE", SETTING_BOOL, offsetof(Choices, single)},
    {"HEADER", SETTING_BOOL, offsetof(Choices, header)},
    {"INCLUDE_QUERY_ID DETAILED_OUTPUT", SETTING_FALSE},
    {"MAX_FILE_SIZE CREDENTIALS STORAGE_INTEGRATION ENCRYPTION", SETTING_IGNORED},
    {0},
};

typedef struct {
    SfSession *session;
    Choices choices;
    SfFileFormat format;
    SfRows rows; /* as they are written: all text, but for Parquet */
    int fd;
    const char *path;
    int64_t count;
} Unload;

static SfTerm
as_written(SfBinder *b, const SfFileFormat *format, SfTerm value)
{
    if (sf_is_semi_structured(value.type))
        return SF_CALL(b, value.at, "TO_JSON", value);
    if (format->type == SF_PARQUET)
        return value;
    const SfFormat *mask;
    Error err;
    if (sf_keep(b, sf_file_format_mask(b->arena, format, value.type.kind, &mask, &err), &err) &&
        mask)
        return SF_CALL(b, value.at, "TO_CHAR", value, sf_text_term(b, value.at, mask->text));
    return sf_cast(b, value, sf_type(SF_TEXT));
}

static Status
bind_rows(Unload *unload, const SfStatement *statement, Error *err)
{
    const SfCopySyntax *syntax = statement->body;
    SfBinder b = sf_binder(unload->session, err);
    b.consumes = true;
    SfRelation *source = NEW(b.arena, SfRelation);
    if (syntax->query) {
        SfRows rows = sf_bind_query(&b, syntax->query);
        sf_relation_of_rows(&b, &rows, source);
    } else {
        source = sf_bind_from(&b, &(SfFrom){SF_FROM_NAME, statement->at, .name = syntax->table});
    }
    TRY(b.status);
    if (unload->format.type == SF_JSON &&
        (source->columns.count != 1 || !sf_is_semi_structured(source->columns.items->term.type)))
        return sf_error(statement->at, err,
                        "JSON takes one VARIANT column; select OBJECT_CONSTRUCT(*)");
    Buf items = {0};
    for (int i = 0; i < source->columns.count; i++) {
        const SfBoundColumn *column = &source->columns.items[i];
        const char *name = unload->choices.header ? column->name : sf_sql(&b, "_COL_%d", i);
        *LIST_ADD(b.arena, &unload->rows.fields) = (SfField){name, column->term.type};
        buf_printf(&items, "%s%s AS %s", i ? ", " : "",
                   as_written(&b, &unload->format, column->term).sql,
                   sf_quote_name(b.session, name));
    }
    const char *list = buf_finish(&items, b.arena);
    unload->rows.sql = sf_sql(&b, "SELECT %s FROM %s", list, sf_relation_sql(&b, source, list));
    return b.status;
}

static Status
write_batch(Unload *unload, Batch *batch, Buf *text, Error *err)
{
    const SfFileFormat *format = &unload->format;
    const Column **columns = NEW_ARRAY(batch->arena, const Column *, batch->count);
    for (int i = 0; i < batch->count; i++)
        columns[i] = batch_column(batch, i);
    text->len = 0;
    for (size_t row = 0; format->type == SF_JSON && row < batch->rows; row++) {
        buf_add_str(text, column_is_null(columns[0], row) ? STR("null") : columns[0]->texts[row]);
        buf_add_char(text, '\n');
    }
    CsvStyle style = {str_of(format->field_delimiter),
                      str_of(format->record_delimiter),
                      str_of(format->null_if.count ? format->null_if.items[0] : ""),
                      .quote = *format->quote,
                      .escape = *(*format->quote ? format->escape : format->unenclosed_escape),
                      .quoting = *format->quote ? QUOTING_MINIMAL : QUOTING_NONE,
                      .quote_empty = *format->quote,
                      .simd = process_simd_level()};
    CsvUnwritable bad;
    if (format->type == SF_CSV &&
        !csv_write_rows(&style, columns, batch->count, batch->rows, text, &bad))
        return error_set(err, ERR_RUN,
                         "'%s' would break its record; set FIELD_OPTIONALLY_ENCLOSED_BY",
                         SHOW(columns[bad.column]->texts[bad.row]));
    return file_write(unload->fd, "a temporary file", buf_str(text), err);
}

static Batch *
header_row(Arena *arena, const SfFields *fields)
{
    Batch *names = batch_new(arena, 1, fields->count);
    for (int i = 0; i < fields->count; i++)
        batch_set(
            names, i,
            column_new_constant(arena, TYPE_OF(TYPE_TEXT), 1,
                                (Value){.text = arena_str(arena, str_of(fields->items[i].name))}));
    return names;
}

static Status
write_text(Unload *unload, Error *err)
{
    DbQuery *query;
    TRY(db_query_open(unload->session->db, unload->rows.sql, &query, err));
    Arena arena = {0};
    Buf text = {0};
    Status st = db_query_start(query, NULL, err);
    if (st == OK && unload->choices.header && unload->format.type == SF_CSV)
        st = write_batch(unload, header_row(&arena, &unload->rows.fields), &text, err);
    for (Batch *batch; st == OK && (st = db_query_next(query, &arena, &batch, err)) == OK && batch;
         arena_reset(&arena)) {
        st = write_batch(unload, batch, &text, err);
        unload->count += (int64_t)batch->rows;
    }
    db_query_close(query);
    arena_free(&arena);
    buf_free(&text);
    return sf_duckdb_outcome(unload->session, st, err);
}

/* Snowflake numbers its files by thread; there is one here. */
static SfUpload
name_file(const Unload *unload, const SfLocation *location)
{
    static const char *const types[] = {".csv", ".json", ".snappy.parquet"}, *const endings[] = {
                                                                                 "", "", ".gz",
                                                                                 ".zst", ".bz2"};
    const SfFileFormat *format = &unload->format;
    SfSession *session = unload->session;
    Compression compression = format->type == SF_PARQUET ? COMPRESSION_NONE
                              : format->compression      ? (Compression)format->compression
                                                         : COMPRESSION_GZIP;
    bool is_folder = !*location->path || str_ends_with(str_of(location->path), STR("/"));
    const char *path = is_folder ? sf_location_join(session, location, "data") : location->path;
    const char *own = format->file_extension;
    if (!unload->choices.single)
        path = sf_format(session, "%s_0_0_0%s%s", path,
                         own ? sf_format(session, "%s%s", *own && *own != '.' ? "." : "", own)
                             : types[format->type],
                         own ? "" : endings[compression]);
    return (SfUpload){unload->path, path, compression};
}

Status
sf_unload(SfSession *session, const SfStatement *statement, Error *err)
{
    const SfCopySyntax *syntax = statement->body;
    Unload unload = {session};
    SfLocation location;
    SfStagedFiles present;
    if (syntax->from_location)
        return sf_error(statement->at, err, "COPY from one stage to another is not supported");
    TRY(sf_settings_read(session->statement, settings, &syntax->options, "COPY INTO a stage",
                         &unload.choices, err));
    TRY(sf_location_find(session, syntax->to_location, statement->at, &location, err));
    sf_location_sign_in(session, &location, &syntax->options);
    TRY(sf_location_format(session, &location, unload.choices.format, &unload.format, err));
    if (unload.format.encoding &&
        !text_is_among(sf_upper(session->statement, str_of(unload.format.encoding)), "UTF8 UTF-8"))
        return sf_error(statement->at, err,
                        "unloading in an ENCODING other than UTF-8 is not supported");
    TRY(bind_rows(&unload, statement, err));
    if (session->checking)
        return OK;
    TRY(sf_temporary_file(session->statement, &unload.fd, &unload.path, err));
    SfUpload upload = name_file(&unload, &location);
    TRY(sf_stage_list(session, &location, NULL, &present, err));
    SfStagedFile *old = sf_staged_find(&present, str_of(upload.path));
    if (old && !unload.choices.overwrite)
        return error_set(err, ERR_RUN, "%s is there already; say OVERWRITE = TRUE to replace it",
                         old->shown);
    if (unload.format.type == SF_PARQUET)
        TRY(sf_execute(session,
                       sf_format(session, "COPY (%s) TO '%s' (FORMAT parquet, USE_TMP_FILE false)",
                                 unload.rows.sql, unload.path),
                       &unload.count, err));
    else
        TRY(write_text(&unload, err));
    if (old && !location.folder)
        TRY(sf_stage_remove(session, &location, &(SfStagedFiles){old, 1}, err));
    if (unload.count || old)
        TRY(sf_stage_upload(session, &location, &(SfUploads){&upload, 1}, err));
    struct stat info = {0};
    fstat(unload.fd, &info);
    return sf_show_counts(session, "rows_unloaded#,input_bytes#,output_bytes#",
                          (int64_t[]){unload.count, info.st_size, upload.stored_bytes}, err);
}
