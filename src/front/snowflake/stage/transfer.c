/* PUT, GET, LIST and REMOVE. */
#include "base/key_table.h"
#include "base/nettle.h"
#include "data/calendar.h"
#include "front/snowflake/stage/stage.h"
#include "io/file_copy.h"
#include "io/file_list.h"

#include <stdlib.h>

typedef struct {
    const char *local, *location;
    SfOptions options;
} Transfer;

typedef struct {
    const char *pattern;
    bool auto_compress, overwrite;
} Choices;

static const SfSetting put_settings[] = {
    {"AUTO_COMPRESS", SETTING_BOOL, offsetof(Choices, auto_compress)},
    {"OVERWRITE", SETTING_BOOL, offsetof(Choices, overwrite)},
    {"PARALLEL SOURCE_COMPRESSION", SETTING_IGNORED},
    {0},
};

static const SfSetting other_settings[] = {
    {"PATTERN", SETTING_TEXT, offsetof(Choices, pattern)},
    {"PARALLEL", SETTING_IGNORED},
    {0},
};

static void
parse(SfParser *p, SfStatement *statement)
{
    Transfer *transfer = statement->body;
    if (text_equal(statement->phrase, "PUT"))
        transfer->local = sf_parse_location(p);
    transfer->location = sf_parse_location(p);
    if (text_equal(statement->phrase, "GET"))
        transfer->local = sf_parse_location(p);
    transfer->options = sf_parse_options(p);
}

static const char *
local_path(SfSession *session, const Transfer *transfer)
{
    return scope_map_path(session->settings->scope, session->statement, transfer->local);
}

/* ---- PUT ---- */

static Status
sniff(const FileEntry *entry, const char **compression, Error *err)
{
    static const char *const names[] = {"NONE", "NONE", "GZIP", "ZSTD", "BZIP2", "ZIP"};
    ByteSource *source;
    Str head = {0};
    TRY(file_entry_open(entry, &source, err));
    Status st = source_peek(&source, COMPRESSION_MAGIC_BYTES, &head, err);
    *compression =
        str_starts_with(head, STR("PAR1")) ? "PARQUET" : names[compression_of_content(head)];
    source_close(source);
    return st;
}

static int
compare_names(const void *a, const void *b)
{
    return strcmp(basename(((const FileEntry *)a)->path), basename(((const FileEntry *)b)->path));
}

static Status
find_sources(SfSession *session, const SfStatement *statement, FileList *sources, Error *err)
{
    const char *pattern = local_path(session, statement->body);
    TRY(file_list_add(session->statement, sources, pattern, err));
    if (!sources->count)
        return error_set(err, ERR_RUN, "no file matches %s", pattern);
    qsort(sources->items, (size_t)sources->count, sizeof *sources->items, compare_names);
    for (int i = 0; i < sources->count; i++) {
        const FileEntry *entry = &sources->items[i];
        if (entry->size_bytes < 0)
            return error_set(err, ERR_RUN, "PUT takes only regular files, and %s is not one",
                             file_entry_name(entry));
        if (i && !compare_names(entry - 1, entry))
            return error_set(err, ERR_RUN,
                             "%s and %s would have one name in the stage; PUT each folder under a "
                             "path of its own",
                             entry[-1].path, entry->path);
    }
    return OK;
}

static Status
run_put(SfSession *session, const SfStatement *statement, Error *err)
{
    const Transfer *transfer = statement->body;
    Arena *arena = session->statement;
    Choices choices = {.auto_compress = true};
    SfLocation location;
    FileList sources = {0};
    SfStagedFiles present, replaced = {0};
    TRY(sf_settings_read(arena, put_settings, &transfer->options, "PUT", &choices, err));
    TRY(sf_location_find(session, transfer->location, statement->at, &location, err));
    if (location.folder)
        return sf_error(statement->at, err,
                        "PUT takes an internal stage; copy files into %s yourself",
                        location.folder);
    TRY(find_sources(session, statement, &sources, err));
    TRY(sf_stage_list(session, &location, NULL, &present, err));

    SfUploads uploads = {0};
    const char **compressions = NEW_ARRAY(arena, const char *, sources.count);
    const char **targets = NEW_ARRAY(arena, const char *, sources.count);
    KeyTable planned = {0};
    Status st = OK;
    for (int i = 0;
         i < sources.count && (st = sniff(&sources.items[i], &compressions[i], err)) == OK; i++) {
        bool compresses = choices.auto_compress && text_equal(compressions[i], "NONE");
        targets[i] = sf_location_join(
            session, &location,
            sf_format(session, "%s%s", basename(sources.items[i].path), compresses ? ".gz" : ""));
        if (key_table_insert_one(&planned, str_of(targets[i])) != (uint32_t)i) {
            st = error_set(err, ERR_RUN, "two files would both become %s", targets[i]);
            break;
        }
        const SfStagedFile *old = sf_staged_find(&present, str_of(targets[i]));
        if (old && choices.overwrite)
            *LIST_ADD(arena, &replaced) = *old;
        if (!old || choices.overwrite)
            *LIST_ADD(arena, &uploads) =
                (SfUpload){sources.items[i].path, targets[i],
                           compresses ? COMPRESSION_GZIP : COMPRESSION_NONE};
    }
    key_table_free(&planned);
    TRY(st);
    TRY(sf_stage_remove(session, &location, &replaced, err));
    TRY(sf_stage_upload(session, &location, &uploads, err));

    SfListing listing = sf_listing(session, "source,target,source_size#,target_size#,source_"
                                            "compression,target_compression,status,message");
    for (int i = 0, next = 0; i < sources.count; i++) {
        const SfUpload *upload = next < uploads.count && uploads.items[next].path == targets[i]
                                     ? &uploads.items[next++]
                                     : NULL;
        bool compressed = choices.auto_compress && text_equal(compressions[i], "NONE");
        sf_listing_add(
            &listing, basename(sources.items[i].path), basename(targets[i]),
            sf_number_text(session, sources.items[i].size_bytes),
            sf_number_text(session, upload ? upload->stored_bytes : 0), compressions[i],
            compressed ? "GZIP" : compressions[i], upload ? "UPLOADED" : "SKIPPED",
            upload ? "" : "the stage has a file of this name; say OVERWRITE = TRUE to replace it");
    }
    return sf_listing_show(&listing, err);
}

/* ---- The others ---- */

static Status
find_files(SfSession *session, const SfStatement *statement, SfLocation *location,
           SfStagedFiles *files, Error *err)
{
    const Transfer *transfer = statement->body;
    Choices choices = {0};
    TRY(sf_settings_read(session->statement, other_settings, &transfer->options, statement->phrase,
                         &choices, err));
    TRY(sf_location_find(session, transfer->location, statement->at, location, err));
    return sf_stage_list(session, location, choices.pattern, files, err);
}

static Status
run_get(SfSession *session, const SfStatement *statement, Error *err)
{
    SfLocation location;
    SfStagedFiles files;
    TRY(find_files(session, statement, &location, &files, err));
    KeyTable names = {0};
    int distinct = 0;
    while (distinct < files.count &&
           key_table_insert_one(&names, str_of(basename(files.items[distinct].path))) ==
               (uint32_t)distinct)
        distinct++;
    key_table_free(&names);
    if (distinct < files.count)
        return error_set(err, ERR_RUN,
                         "two files are called %s; GET each path into a folder of its own",
                         basename(files.items[distinct].path));
    TRY(sf_stage_fetch(session, &location, &files, err));
    const char *folder = local_path(session, statement->body);
    SfListing listing = sf_listing(session, "file,size#,status,message");
    for (int i = 0; i < files.count; i++) {
        const char *name = basename(files.items[i].path);
        TRY(sf_staged_save(&files.items[i],
                           sf_format(session, "%s/%s", *folder ? folder : ".", name), err));
        sf_listing_add(&listing, name, sf_number_text(session, files.items[i].size_bytes),
                       "DOWNLOADED", "");
    }
    return sf_listing_show(&listing, err);
}

static Status
add_to_md5(void *state, Str piece, Error *err)
{
    libnettle.nettle_lookup_hash("md5")->update(state, piece.len, (const uint8_t *)piece.ptr);
    return OK;
}

static Status
md5_of(SfSession *session, const SfStagedFile *file, const char **text, Error *err)
{
    const struct nettle_hash *md5 = libnettle.nettle_lookup_hash("md5");
    void *state = arena_alloc(session->statement, md5->context_size);
    uint8_t *digest = arena_alloc(session->statement, md5->digest_size);
    char *hex = arena_zalloc(session->statement, 2 * md5->digest_size + 1);
    ByteSource *source;
    md5->init(state);
    TRY(sf_staged_open(file, &source, err));
    TRY(stream_drain(source, COPY_BYTES, add_to_md5, state, err));
    md5->digest(state, md5->digest_size, digest);
    libnettle.nettle_base16_encode_update(hex, md5->digest_size, digest);
    *text = hex;
    return OK;
}

/* Sat, 5 Nov 2022 16:10:03 GMT */
static const char *
time_text(SfSession *session, int64_t nanos)
{
    int64_t days = floor_div(nanos, NANOS_PER_DAY);
    int seconds = (int)(floor_mod(nanos, NANOS_PER_DAY) / NANOS_PER_SECOND);
    Civil date = civil_from_days(days);
    return sf_format(session, "%.3s, %d %.3s %d %02d:%02d:%02d GMT",
                     weekday_names[days_weekday(days) - 1], date.day, month_names[date.month - 1],
                     date.year, seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static Status
run_list(SfSession *session, const SfStatement *statement, Error *err)
{
    SfLocation location;
    SfStagedFiles files;
    TRY(find_files(session, statement, &location, &files, err));
    TRY(sf_stage_fetch(session, &location, &files, err));
    TRY(libnettle_load(err));
    SfListing listing = sf_listing(session, "name,size#,md5,last_modified");
    for (int i = 0; i < files.count; i++) {
        const SfStagedFile *file = &files.items[i];
        const char *md5;
        TRY(md5_of(session, file, &md5, err));
        sf_listing_add(&listing, file->shown, sf_number_text(session, file->size_bytes), md5,
                       time_text(session, file->modified_ns));
    }
    return sf_listing_show(&listing, err);
}

static Status
run_remove(SfSession *session, const SfStatement *statement, Error *err)
{
    SfLocation location;
    SfStagedFiles files;
    TRY(find_files(session, statement, &location, &files, err));
    TRY(sf_stage_remove(session, &location, &files, err));
    SfListing listing = sf_listing(session, "name,result");
    for (int i = 0; i < files.count; i++)
        sf_listing_add(&listing, files.items[i].shown, "removed");
    return sf_listing_show(&listing, err);
}

const SfStatementKind sf_statement_put = {"PUT", SF_OUTSIDE, sizeof(Transfer), parse, run_put};
const SfStatementKind sf_statement_get = {"GET", SF_OUTSIDE, sizeof(Transfer), parse, run_get};
const SfStatementKind sf_statement_list = {"LIST|LS", 0, sizeof(Transfer), parse, run_list};
const SfStatementKind sf_statement_remove = {"REMOVE|RM", 0, sizeof(Transfer), parse, run_remove};
