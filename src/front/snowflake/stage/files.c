/* Lists, reads, adds and removes the files of stages.
 *
 * A connection cannot query while it runs a statement, so the files of an internal stage are copied
 * out to a temporary file before the statement that reads them starts. */
#include "base/file.h"
#include "base/mem.h"
#include "base/process.h"
#include "front/snowflake/own_table.h"
#include "front/snowflake/stage/stage.h"
#include "io/file_copy.h"
#include "io/file_list.h"
#include "io/output.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#define XXH_INLINE_ALL
#include <errno.h>
#include <pcre2.h>
#include <unistd.h>
#include <xxhash.h>

/* Pieces are small because DuckDB takes 2048 rows at once, and holds 60 times as many in memory. */
enum { PIECE_BYTES = 4000, READ_BYTES = 1 << 20 };

/* ---- Listing ---- */

static Status
list_external(SfSession *session, const SfLocation *location, SfStagedFiles *files, Error *err)
{
    FileList found = {0};
    TRY(file_list_add_prefix(session->statement, &found,
                             sf_format(session, "%s%s", location->folder, location->path), err));
    for (int i = 0; i < found.count; i++) {
        const FileEntry *entry = &found.items[i];
        *LIST_ADD(session->statement, files) =
            (SfStagedFile){entry->path + strlen(location->folder), .size_bytes = entry->size_bytes,
                           .modified_ns = entry->modified_ns, .local = entry->path};
    }
    return OK;
}

static Status
list_internal(SfSession *session, const SfLocation *location, SfStagedFiles *files, Error *err)
{
    SfOwnTable table;
    Batch *rows;
    TRY(sf_own_table(session, location->owner, SF_OWN_FILES, &table, err));
    TRY(sf_fetch(session,
                 sf_format(session,
                           "SELECT path, position, modified_ns, checksum FROM %s "
                           "WHERE checksum IS NOT NULL AND starts_with(path, %s) ORDER BY path",
                           table.sql, sf_quote_text(session, location->path)),
                 &rows, err));
    for (size_t row = 0; row < rows->rows; row++)
        *LIST_ADD(session->statement, files) =
            (SfStagedFile){db_result_text(rows, 0, row), NULL, batch_column(rows, 1)->ints[row],
                           batch_column(rows, 2)->ints[row], db_result_text(rows, 3, row)};
    return OK;
}

static Status
keep_matching(SfSession *session, const SfLocation *location, const char *pattern,
              SfStagedFiles *files, Error *err)
{
    int code, kept = 0;
    size_t offset;
    pcre2_code *regex = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                      PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_MATCH_INVALID_UTF,
                                      &code, &offset, NULL);
    if (!regex)
        return error_set(err, ERR_USAGE,
                         "PATTERN '%s' is not a regular expression; \"any text\" is .*", pattern);
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    code = PCRE2_ERROR_NOMATCH;
    for (int i = 0; i < files->count && code >= PCRE2_ERROR_NOMATCH; i++) {
        const char *names[] = {sf_format(session, "%s%s", location->within, files->items[i].path),
                               files->items[i].shown};
        code = PCRE2_ERROR_NOMATCH;
        for (size_t k = 0; k < COUNT_OF(names) && code == PCRE2_ERROR_NOMATCH; k++)
            code =
                pcre2_match(regex, (PCRE2_SPTR)names[k], PCRE2_ZERO_TERMINATED, 0, 0, match, NULL);
        if (code >= 0)
            files->items[kept++] = files->items[i];
    }
    files->count = kept;
    pcre2_match_data_free(match);
    pcre2_code_free(regex);
    return code < PCRE2_ERROR_NOMATCH
               ? error_set(err, ERR_USAGE, "PATTERN '%s' takes too long; simplify it", pattern)
               : OK;
}

Status
sf_stage_list(SfSession *session, const SfLocation *location, const char *pattern,
              SfStagedFiles *files, Error *err)
{
    *files = (SfStagedFiles){0};
    if (!session->checking)
        TRY((location->folder ? list_external : list_internal)(session, location, files, err));
    for (int i = 0; i < files->count; i++)
        files->items[i].shown = sf_format(session, "%s%s", location->shown, files->items[i].path);
    return pattern ? keep_matching(session, location, pattern, files, err) : OK;
}

static int
compare_path(const void *path, const void *file)
{
    return str_compare(*(const Str *)path, str_of(((const SfStagedFile *)file)->path));
}

SfStagedFile *
sf_staged_find(const SfStagedFiles *files, Str path)
{
    return files->count ? bsearch(&path, files->items, (size_t)files->count, sizeof *files->items,
                                  compare_path)
                        : NULL;
}

/* ---- Reading ---- */

static void
close_file(void *fd)
{
    close(*(int *)fd);
}

Status
sf_temporary_file(Arena *arena, int *fd, const char **path, Error *err)
{
    int *kept = NEW(arena, int);
    TRY(file_open_temp(kept, err));
    arena_defer(arena, close_file, kept);
    *path = arena_printf(arena, "/proc/self/fd/%d", *fd = *kept);
    return OK;
}

static Status
spool_pieces(DbQuery *query, const SfStagedFiles *files, Error *err)
{
    Arena arena = {0};
    Status st = db_query_start(query, NULL, err);
    for (Batch *rows; st == OK && (st = db_query_next(query, &arena, &rows, err)) == OK && rows;
         arena_reset(&arena)) {
        for (size_t row = 0; row < rows->rows && st == OK; row++) {
            const SfStagedFile *file = sf_staged_find(files, batch_column(rows, 0)->texts[row]);
            if (file)
                st = file_write_at(file->spool, "a temporary file",
                                   batch_column(rows, 2)->texts[row],
                                   file->offset + batch_column(rows, 1)->ints[row], err);
        }
    }
    arena_free(&arena);
    return st;
}

Status
sf_stage_fetch(SfSession *session, const SfLocation *location, const SfStagedFiles *files,
               Error *err)
{
    if (location->folder || !files->count)
        return OK;
    int spool;
    const char *unused;
    TRY(sf_temporary_file(session->statement, &spool, &unused, err));
    for (int64_t i = 0, offset = 0; i < files->count; offset += files->items[i++].size_bytes) {
        files->items[i].spool = spool;
        files->items[i].offset = offset;
    }
    SfOwnTable table;
    DbQuery *query;
    TRY(sf_own_table(session, location->owner, SF_OWN_FILES, &table, err));
    TRY(db_query_open(session->db,
                      sf_format(session,
                                "SELECT path, position, content FROM %s WHERE checksum IS NULL AND "
                                "path BETWEEN %s AND %s",
                                table.sql, sf_quote_text(session, files->items[0].path),
                                sf_quote_text(session, files->items[files->count - 1].path)),
                      &query, err));
    Status st = spool_pieces(query, files, err);
    db_query_close(query);
    return st;
}

typedef struct {
    ByteSource source;
    const SfStagedFile *file;
    int64_t position;
} Spooled;

static Status
spooled_read(ByteSource *source, char *to, size_t size_bytes, size_t *got, Error *err)
{
    Spooled *spooled = (Spooled *)source;
    const SfStagedFile *file = spooled->file;
    *got = MIN(size_bytes, (size_t)(file->size_bytes - spooled->position));
    spooled->position += (int64_t)*got;
    return file_read_at(file->spool, file->shown, to, *got,
                        file->offset + spooled->position - (int64_t)*got, err);
}

static void
spooled_close(ByteSource *source)
{
    free(source);
}

Status
sf_staged_open(const SfStagedFile *file, ByteSource **source, Error *err)
{
    if (file->local)
        return file_entry_open(&(FileEntry){file->local}, source, err);
    Spooled *spooled = mem_alloc(sizeof *spooled);
    *spooled = (Spooled){{spooled_read, spooled_close}, file};
    *source = &spooled->source;
    return OK;
}

Status
sf_staged_path(Arena *arena, const SfStagedFile *file, const char **path, Error *err)
{
    int fd;
    ByteSource *source;
    TRY(sf_temporary_file(arena, &fd, path, err));
    TRY(sf_staged_open(file, &source, err));
    return stream_drain_to_temp(source, fd, err);
}

/* As stream_drain_to_digest spells it. */
static const char *
checksum_text(SfSession *session, const XXH3_state_t *state)
{
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    return sf_format(session, "%016llx%016llx", (unsigned long long)hash.high64,
                     (unsigned long long)hash.low64);
}

Status
sf_stage_checksum(SfSession *session, SfStagedFile *file, Error *err)
{
    if (file->checksum)
        return OK;
    ByteSource *source;
    TRY(sf_staged_open(file, &source, err));
    return stream_drain_to_digest(session->statement, source, &file->checksum, err);
}

/* ---- Writing ---- */

/* Compresses a file, if it must, on its way to a local file or to a stage's table. */
typedef struct {
    XXH3_state_t checksum;
    SfUpload *upload;
    Compressor *compressor;
    Buf compressed;
    Output *output;
    SfAppender *table;
} Writer;

static Status
write_piece(void *context, Str bytes, Error *err)
{
    Writer *writer = context;
    SfUpload *upload = writer->upload;
    if (writer->compressor && (bytes.len || !upload->stored_bytes)) {
        writer->compressed.len = 0;
        TRY(compressor_add(writer->compressor, bytes, &writer->compressed, err));
        bytes = buf_str(&writer->compressed);
    }
    int64_t position = upload->stored_bytes;
    upload->stored_bytes += (int64_t)bytes.len;
    if (writer->output)
        return output_write(writer->output, bytes, err);
    XXH3_128bits_update(&writer->checksum, bytes.ptr, bytes.len);
    for (size_t at = 0; at < bytes.len; at += PIECE_BYTES) {
        Value row[] = {sf_text_value(upload->path),
                       {.integer = position + (int64_t)at},
                       {.text = str_slice(bytes, at, MIN(at + PIECE_BYTES, bytes.len))},
                       {.null = true},
                       {.null = true}};
        TRY(sf_append(writer->table, row, err));
    }
    return OK;
}

static Status
write_file(Writer *writer, const SfStagedFile *from, Error *err)
{
    ByteSource *source;
    TRY(sf_staged_open(from, &source, err));
    XXH3_128bits_reset(&writer->checksum);
    if (writer->upload->compression > COMPRESSION_NONE)
        writer->compressor = compressor_new(writer->upload->compression);
    Status st = stream_drain(source, READ_BYTES, write_piece, writer, err);
    if (writer->compressor)
        compressor_free(writer->compressor);
    buf_free(&writer->compressed);
    return st;
}

static Status
write_local(const SfStagedFile *from, SfUpload *upload, const char *path, Error *err)
{
    Writer writer = {.upload = upload};
    TRY(output_open(path, &(OutputOptions){0}, &writer.output, err));
    Status st = write_file(&writer, from, err);
    return output_end(writer.output, st, err);
}

Status
sf_staged_save(const SfStagedFile *file, const char *path, Error *err)
{
    return write_local(file, &(SfUpload){0}, path, err);
}

static Status
write_internal(SfSession *session, SfAppender *table, SfUpload *upload, Error *err)
{
    Writer writer = {.upload = upload, .table = table};
    TRY(write_file(&writer, &(SfStagedFile){.local = upload->local}, err));
    Value row[] = {sf_text_value(upload->path),
                   {.integer = upload->stored_bytes},
                   {.null = true},
                   {.integer = session->now.seconds * 1000000000},
                   sf_text_value(checksum_text(session, &writer.checksum))};
    return sf_append(table, row, err);
}

Status
sf_stage_upload(SfSession *session, const SfLocation *location, const SfUploads *uploads,
                Error *err)
{
    for (int i = 0; location->folder && i < uploads->count; i++) {
        SfUpload *upload = &uploads->items[i];
        TRY(write_local(&(SfStagedFile){.local = upload->local}, upload,
                        sf_format(session, "%s%s", location->folder, upload->path), err));
    }
    if (location->folder)
        return OK;
    SfOwnTable table;
    SfAppender appender;
    TRY(sf_own_table(session, location->owner, SF_OWN_FILES, &table, err));
    Status st = sf_append_begin(session, &table, &appender, err);
    for (int i = 0; i < uploads->count && st == OK; i++)
        st = write_internal(session, &appender, &uploads->items[i], err);
    return sf_append_end(&appender, st, err);
}

static Status
delete_local(SfSession *session, void *path, Error *err)
{
    return error_context(err, path_delete(path, err), "the statement was committed");
}

Status
sf_stage_remove(SfSession *session, const SfLocation *location, const SfStagedFiles *files,
                Error *err)
{
    for (int i = 0; location->folder && i < files->count; i++)
        sf_on_commit(session, SF_AFTER_COMMIT, delete_local,
                     arena_text(&session->arena, str_of(files->items[i].local)));
    if (location->folder || !files->count)
        return OK;
    SfOwnTable table;
    TRY(sf_own_table(session, location->owner, SF_OWN_FILES, &table, err));
    Buf paths = {0};
    for (int i = 0; i < files->count; i++)
        buf_printf(&paths, "%s%s", i ? ", " : "", sf_quote_text(session, files->items[i].path));
    return sf_executef(session, err, "DELETE FROM %s WHERE path IN (%s)", table.sql,
                       buf_finish(&paths, session->statement));
}
