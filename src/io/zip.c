/* libarchive's streaming zip reader and writer, over our sources and sinks. */
#include "io/zip.h"

#include "base/dynlib.h"
#include "base/mem.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <time.h>

/* clang-format off */
#define ARCHIVE_FUNCTIONS(X)                                                                       \
    X(archive_read_new) X(archive_read_support_format_zip_streamable) X(archive_read_open)         \
    X(archive_read_next_header) X(archive_read_data) X(archive_read_free) X(archive_error_string)  \
    X(archive_entry_pathname) X(archive_entry_filetype) X(archive_entry_new) X(archive_entry_free) \
    X(archive_entry_set_pathname) X(archive_entry_set_mode) X(archive_entry_set_mtime)             \
    X(archive_write_new) X(archive_write_set_format_zip) X(archive_write_set_bytes_in_last_block)  \
    X(archive_write_open) X(archive_write_header) X(archive_write_data) X(archive_write_close)     \
    X(archive_write_free) X(archive_read_support_format_zip_seekable) X(archive_read_open_memory)  \
    X(archive_write_set_options)
/* clang-format on */
DYNLIB_DECLARE(libarchive, ARCHIVE_FUNCTIONS)
DYNLIB_DEFINE(libarchive, "libarchive.so.13", ARCHIVE_FUNCTIONS)

/* The end record lies within this distance of an archive's end. */
enum { RAW_BYTES = 64 << 10, END_RECORD_REACH = 22 + 0xffff };

/* What a callback leaves for the caller of libarchive. */
typedef struct {
    Status status;
    Error error;
} Failure;

static Status
zip_failure(struct archive *archive, const Failure *failure, const char *what, Error *err)
{
    if (failure->status != OK) {
        *err = failure->error;
        return failure->status;
    }
    const char *cause = libarchive.archive_error_string(archive);
    return error_set(err, ERR_RUN, "%s: the zip archive is damaged or cut short (%s)", what,
                     cause ? SHOW(str_trim(str_of(cause))) : "no cause given");
}

/* libarchive converts names to the thread's locale, and has none for those that do not fit. */
static locale_t
use_utf8_names(void)
{
    return uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL));
}

static void
restore_locale(locale_t before)
{
    locale_t ours = uselocale(before);
    if (ours != before)
        freelocale(ours);
}

struct ZipReader {
    ByteSource member, *raw;
    const char *name;
    struct archive *archive;
    Buf packed;
    int64_t raw_bytes, end_record_at;
    bool raw_ended;
    Failure failure;
};

static la_ssize_t
read_raw(struct archive *archive, void *context, const void **bytes)
{
    static const Str end_mark = {"PK\5\6", 4};
    ZipReader *reader = context;
    Buf *packed = &reader->packed;
    size_t overlap = MIN(packed->len, end_mark.len - 1);
    if (overlap)
        memmove(packed->data, packed->data + packed->len - overlap, overlap);
    packed->len = overlap;
    if (!reader->raw_ended)
        reader->failure.status =
            source_read(reader->raw, packed, RAW_BYTES, &reader->raw_ended, &reader->failure.error);
    if (reader->failure.status != OK)
        return -1;
    reader->raw_bytes += (int64_t)(packed->len - overlap);
    if (memmem(packed->data, packed->len, end_mark.ptr, end_mark.len))
        reader->end_record_at = reader->raw_bytes;
    *bytes = packed->data + overlap;
    return (la_ssize_t)(packed->len - overlap);
}

static Status
member_read(ByteSource *source, char *to, size_t size_bytes, size_t *got, Error *err)
{
    ZipReader *reader = (ZipReader *)source;
    la_ssize_t size = libarchive.archive_read_data(reader->archive, to, size_bytes);
    if (size < 0)
        return zip_failure(reader->archive, &reader->failure, reader->name, err);
    *got = (size_t)size;
    return OK;
}

static void
member_close(ByteSource *source)
{
}

static ZipReader *
reader_new(ByteSource *raw, const char *name)
{
    ZipReader *zip = mem_alloc(sizeof *zip);
    *zip = (ZipReader){{member_read, member_close}, raw, name, libarchive.archive_read_new()};
    if (!zip->archive)
        mem_exhausted();
    return zip;
}

Status
zip_reader_open(ByteSource *raw, const char *name, ZipReader **reader, Error *err)
{
    TRY(libarchive_load(err));
    ZipReader *zip = *reader = reader_new(raw, name);
    libarchive.archive_read_support_format_zip_streamable(zip->archive);
    if (libarchive.archive_read_open(zip->archive, zip, NULL, read_raw, NULL) != ARCHIVE_OK)
        return zip_failure(zip->archive, &zip->failure, name, err);
    return OK;
}

Status
zip_reader_open_bytes(Str bytes, const char *name, ZipReader **reader, Error *err)
{
    TRY(libarchive_load(err));
    ZipReader *zip = *reader = reader_new(NULL, name);
    libarchive.archive_read_support_format_zip_seekable(zip->archive);
    if (libarchive.archive_read_open_memory(zip->archive, bytes.ptr, bytes.len) != ARCHIVE_OK)
        return zip_failure(zip->archive, &zip->failure, name, err);
    return OK;
}

/* An archive that was cut between two members reads well, but has no end record. */
static Status
check_end(ZipReader *reader, Error *err)
{
    const void *bytes = NULL;
    while (!reader->raw_ended)
        if (read_raw(reader->archive, reader, &bytes) < 0)
            return zip_failure(reader->archive, &reader->failure, reader->name, err);
    if (!reader->end_record_at || reader->raw_bytes - reader->end_record_at > END_RECORD_REACH)
        return error_set(err, ERR_RUN, "%s is cut short: the zip archive has no end", reader->name);
    return OK;
}

Status
zip_reader_next_any(ZipReader *reader, ByteSource **member, const char **path, Error *err)
{
    for (*member = NULL; !*member;) {
        struct archive_entry *entry = NULL;
        locale_t before = use_utf8_names();
        int result = libarchive.archive_read_next_header(reader->archive, &entry);
        bool found = result == ARCHIVE_OK || result == ARCHIVE_WARN;
        *path = found ? libarchive.archive_entry_pathname(entry) : NULL;
        restore_locale(before);
        if (result == ARCHIVE_EOF)
            return reader->raw ? check_end(reader, err) : OK;
        if (!found)
            return zip_failure(reader->archive, &reader->failure, reader->name, err);
        *path = *path ? *path : "unnamed";
        if (libarchive.archive_entry_filetype(entry) == AE_IFREG)
            *member = &reader->member;
    }
    return OK;
}

Status
zip_reader_next(ZipReader *reader, ByteSource **member, const char **path, Error *err)
{
    do
        TRY(zip_reader_next_any(reader, member, path, err));
    while (*member && *basename(*path) == '.');
    return OK;
}

void
zip_reader_close(ZipReader *reader)
{
    if (!reader)
        return;
    libarchive.archive_read_free(reader->archive);
    buf_free(&reader->packed);
    free(reader);
}

struct ZipWriter {
    ByteSink member, *to;
    struct archive *archive;
    Failure failure;
};

static la_ssize_t
write_raw(struct archive *archive, void *context, const void *bytes, size_t size_bytes)
{
    ZipWriter *writer = context;
    if (writer->to && writer->failure.status == OK)
        writer->failure.status =
            writer->to->write(writer->to, (Str){bytes, size_bytes}, &writer->failure.error);
    return writer->failure.status == OK ? (la_ssize_t)size_bytes : -1;
}

static Status
check_write(ZipWriter *writer, bool succeeded, Error *err)
{
    return succeeded ? OK : zip_failure(writer->archive, &writer->failure, "cannot write", err);
}

static Status
member_write(ByteSink *sink, Str bytes, Error *err)
{
    ZipWriter *writer = (ZipWriter *)sink;
    while (bytes.len) {
        la_ssize_t size = libarchive.archive_write_data(writer->archive, bytes.ptr, bytes.len);
        TRY(check_write(writer, size > 0, err));
        bytes = str_slice(bytes, (size_t)size, bytes.len);
    }
    return OK;
}

Status
zip_writer_next(ZipWriter *writer, const char *member, Error *err)
{
    struct archive_entry *entry = libarchive.archive_entry_new();
    if (!entry)
        mem_exhausted();
    locale_t before = use_utf8_names();
    libarchive.archive_entry_set_pathname(entry, member);
    libarchive.archive_entry_set_mode(entry, AE_IFREG | 0644);
    libarchive.archive_entry_set_mtime(entry, time(NULL), 0);
    bool started = libarchive.archive_write_header(writer->archive, entry) >= ARCHIVE_WARN;
    restore_locale(before);
    libarchive.archive_entry_free(entry);
    return check_write(writer, started, err);
}

static Status
start_writer(ByteSink *to, const char *options, ZipWriter **writer, Error *err)
{
    TRY(libarchive_load(err));
    ZipWriter *zip = *writer = mem_alloc(sizeof *zip);
    *zip = (ZipWriter){{member_write}, to, libarchive.archive_write_new()};
    if (!zip->archive)
        mem_exhausted();
    libarchive.archive_write_set_format_zip(zip->archive);
    libarchive.archive_write_set_bytes_in_last_block(zip->archive, 1);
    bool opened =
        libarchive.archive_write_set_options(zip->archive, options) == ARCHIVE_OK &&
        libarchive.archive_write_open(zip->archive, zip, NULL, write_raw, NULL) == ARCHIVE_OK;
    return check_write(zip, opened, err);
}

Status
zip_writer_open(ByteSink *to, const char *member, ZipWriter **writer, Error *err)
{
    TRY(start_writer(to, NULL, writer, err));
    return zip_writer_next(*writer, member, err);
}

Status
zip_writer_open_package(ByteSink *to, ZipWriter **writer, Error *err)
{
    return start_writer(to, "zip:!zip64,zip:compression-level=1", writer, err);
}

ByteSink *
zip_writer_sink(ZipWriter *writer)
{
    return &writer->member;
}

Status
zip_writer_finish(ZipWriter *writer, Error *err)
{
    return check_write(writer, libarchive.archive_write_close(writer->archive) == ARCHIVE_OK, err);
}

void
zip_writer_close(ZipWriter *writer)
{
    if (!writer)
        return;
    writer->to = NULL; /* freeing flushes, and an unfinished archive must not look whole */
    libarchive.archive_write_free(writer->archive);
    free(writer);
}

Status
zip_preload(Error *err)
{
    return libarchive_load(err);
}
