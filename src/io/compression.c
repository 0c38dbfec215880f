/* gzip, zstd and bzip2, each through its own library. */
#include "io/compression.h"

#include "base/mem.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <limits.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { RAW_BYTES = 64 << 10, GZIP_LEVEL = 6, ZSTD_LEVEL = 3, BZIP2_LEVEL = 9 };
/* bzip2 counts in 32 bits. */
static const size_t MAX_MEMBER_BYTES = (size_t)1 << 30;

const char *const compression_names[] = {"auto", "none", "gzip", "zstd", "bzip2", "zip", NULL};

Compression
compression_of_content(Str head)
{
    if (str_starts_with(head, STR("\x1f\x8b")))
        return COMPRESSION_GZIP;
    bool skippable_frame = head.len >= 4 && (head.ptr[0] & 0xf0) == 0x50 &&
                           str_equal(str_slice(head, 1, 4), STR("\x2a\x4d\x18"));
    if (skippable_frame || str_starts_with(head, STR("\x28\xb5\x2f\xfd")))
        return COMPRESSION_ZSTD;
    if (head.len >= 10 && str_starts_with(head, STR("BZh")) &&
        (str_equal(str_slice(head, 4, 10), STR("1AY&SY")) ||
         str_equal(str_slice(head, 4, 10), STR("\x17\x72\x45\x38\x50\x90"))))
        return COMPRESSION_BZIP2;
    if (str_starts_with(head, STR("PK\3\4")) || str_starts_with(head, STR("PK\5\6")))
        return COMPRESSION_ZIP;
    return COMPRESSION_NONE;
}

Compression
compression_of_path(const char *path)
{
    static const struct {
        const char *ending;
        Compression compression;
    } endings[] = {{".gz", COMPRESSION_GZIP},   {".gzip", COMPRESSION_GZIP},
                   {".zst", COMPRESSION_ZSTD},  {".zstd", COMPRESSION_ZSTD},
                   {".bz2", COMPRESSION_BZIP2}, {".zip", COMPRESSION_ZIP}};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_equal_nocase(strrchr(path, '.'), endings[i].ending))
            return endings[i].compression;
    return COMPRESSION_NONE;
}

static const struct {
    const char *name, *ending, *magic;
    size_t magic_at;
} unsupported[] = {
    {"xz", ".xz", "\3757zXZ"},  {"lz4", ".lz4", "\4\"M\30"},   {"7z", ".7z", "7z\274\257"},
    {"rar", ".rar", "Rar!\32"}, {"tar", ".tar", "ustar", 257}, {"tar", ".tgz"},
    {"brotli", ".br"},
};

const char *
compression_unsupported_content(Str head)
{
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        size_t at = unsupported[i].magic_at;
        /* A word may be anywhere in text, but in tar's header it follows padding. */
        if (unsupported[i].magic && at < head.len && (!at || !head.ptr[at - 1]) &&
            str_starts_with(str_slice(head, at, head.len), str_of(unsupported[i].magic)))
            return unsupported[i].name;
    }
    return NULL;
}

const char *
compression_unsupported_path(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (str_ends_with(compression_strip_ending(path), str_of(unsupported[i].ending)))
            return unsupported[i].name;
    return NULL;
}

Str
compression_strip_ending(const char *path)
{
    if (compression_of_path(path) == COMPRESSION_NONE)
        return str_of(path);
    return (Str){path, (size_t)(strrchr(path, '.') - path)};
}

/* ---- Reading ---- */

typedef enum { MEMBER_GOES_ON, MEMBER_ENDED, MEMBER_DAMAGED, MEMBER_TOO_WIDE } Progress;

typedef struct {
    ByteSource source, *raw;
    Compression compression;
    const char *name;
    Buf packed;
    Str unread; /* of `packed` */
    bool raw_ended, in_member;
    struct inflate_state *gzip;
    struct isal_gzip_header gzip_header;
    bool in_gzip_header;
    bz_stream bzip2;
    ZSTD_DCtx *zstd;
} Decompressor;

static void
leave_unread(Decompressor *reader, size_t size_bytes)
{
    reader->unread = str_slice(reader->unread, reader->unread.len - size_bytes, reader->unread.len);
}

static Progress
gzip_step(Decompressor *reader, char *to, unsigned size_bytes, size_t *got)
{
    if (!reader->gzip)
        reader->gzip = mem_alloc(sizeof *reader->gzip);
    struct inflate_state *stream = reader->gzip;
    if (!reader->in_member) {
        if (*reader->unread.ptr != '\x1f') /* it would call a few stray bytes a header cut short */
            return MEMBER_DAMAGED;
        isal_inflate_init(stream);
        stream->crc_flag = ISAL_GZIP_NO_HDR_VER;
        isal_gzip_header_init(&reader->gzip_header);
        reader->in_gzip_header = true;
    }
    stream->next_in = (uint8_t *)reader->unread.ptr;
    stream->avail_in = (uint32_t)reader->unread.len;
    stream->next_out = (uint8_t *)to;
    stream->avail_out = size_bytes;
    int result = reader->in_gzip_header ? isal_read_gzip_header(stream, &reader->gzip_header)
                                        : isal_inflate(stream);
    leave_unread(reader, stream->avail_in);
    *got = size_bytes - stream->avail_out;
    reader->in_gzip_header &= result == ISAL_END_INPUT;
    if (result != ISAL_DECOMP_OK && result != ISAL_END_INPUT)
        return MEMBER_DAMAGED;
    return stream->block_state == ISAL_BLOCK_FINISH ? MEMBER_ENDED : MEMBER_GOES_ON;
}

static Progress
bzip2_step(Decompressor *reader, char *to, unsigned size_bytes, size_t *got)
{
    bz_stream *stream = &reader->bzip2;
    if (!reader->in_member) {
        BZ2_bzDecompressEnd(stream);
        if (BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
            mem_exhausted();
    }
    stream->next_in = (char *)reader->unread.ptr;
    stream->avail_in = (unsigned)reader->unread.len;
    stream->next_out = to;
    stream->avail_out = size_bytes;
    int result = BZ2_bzDecompress(stream);
    leave_unread(reader, stream->avail_in);
    *got = size_bytes - stream->avail_out;
    if (result == BZ_STREAM_END)
        return MEMBER_ENDED;
    return result == BZ_OK ? MEMBER_GOES_ON : MEMBER_DAMAGED;
}

static Progress
zstd_step(Decompressor *reader, void *to, unsigned size_bytes, size_t *got)
{
    if (!reader->zstd && !(reader->zstd = ZSTD_createDCtx()))
        mem_exhausted();
    ZSTD_inBuffer in = {reader->unread.ptr, reader->unread.len, 0};
    ZSTD_outBuffer out = {to, size_bytes, 0};
    size_t result = ZSTD_decompressStream(reader->zstd, &out, &in);
    leave_unread(reader, in.size - in.pos);
    *got = out.pos;
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return MEMBER_TOO_WIDE;
    if (ZSTD_isError(result))
        return MEMBER_DAMAGED;
    return result == 0 ? MEMBER_ENDED : MEMBER_GOES_ON;
}

static Progress
decompress_step(Decompressor *reader, char *to, unsigned size_bytes, size_t *got)
{
    switch (reader->compression) {
    case COMPRESSION_GZIP:
        return gzip_step(reader, to, size_bytes, got);
    case COMPRESSION_BZIP2:
        return bzip2_step(reader, to, size_bytes, got);
    default:
        return zstd_step(reader, to, size_bytes, got);
    }
}

static Status
decompressor_read(ByteSource *source, char *to, size_t size_bytes, size_t *got, Error *err)
{
    Decompressor *reader = (Decompressor *)source;
    const char *kind = compression_names[reader->compression];
    for (*got = 0; *got == 0;) {
        if (!reader->unread.len && !reader->raw_ended) {
            reader->packed.len = 0;
            TRY(source_read(reader->raw, &reader->packed, RAW_BYTES, &reader->raw_ended, err));
            reader->unread = buf_str(&reader->packed);
        }
        bool drained = !reader->unread.len;
        if (drained && !reader->in_member)
            break;
        if (!reader->in_member && reader->unread.ptr[0] == 0) {
            leave_unread(reader, reader->unread.len - 1); /* padding, as tape-sized blocks have */
            continue;
        }
        Progress progress = decompress_step(reader, to, (unsigned)MIN(size_bytes, INT_MAX), got);
        if (progress == MEMBER_TOO_WIDE)
            return error_set(err, ERR_RUN,
                             "%s needs a window past the limit of 128 MB; unpack it with `zstd -d "
                             "--long=31`, which can feed standard input",
                             reader->name);
        if (progress == MEMBER_DAMAGED)
            return error_set(err, ERR_RUN, "%s is damaged: it is not valid %s data", reader->name,
                             kind);
        reader->in_member = progress == MEMBER_GOES_ON;
        if (drained && reader->in_member && *got == 0)
            return error_set(err, ERR_RUN, "%s is cut short: its %s data ends too early",
                             reader->name, kind);
    }
    return OK;
}

static void
decompressor_close(ByteSource *source)
{
    Decompressor *reader = (Decompressor *)source;
    free(reader->gzip);
    BZ2_bzDecompressEnd(&reader->bzip2);
    ZSTD_freeDCtx(reader->zstd);
    buf_free(&reader->packed);
    source_close(reader->raw);
    free(reader);
}

ByteSource *
decompressor_new(Compression compression, ByteSource *raw, const char *name)
{
    Decompressor *reader = mem_alloc(sizeof *reader);
    *reader = (Decompressor){{decompressor_read, decompressor_close}, raw, compression, name};
    return &reader->source;
}

/* ---- Writing ---- */

struct Compressor {
    Compression compression;
    struct libdeflate_compressor *gzip;
    ZSTD_CCtx *zstd;
};

Compressor *
compressor_new(Compression compression)
{
    Compressor *compressor = mem_zalloc(sizeof *compressor);
    compressor->compression = compression;
    if (compression == COMPRESSION_GZIP &&
        !(compressor->gzip = libdeflate_alloc_compressor(GZIP_LEVEL)))
        mem_exhausted();
    if (compression == COMPRESSION_ZSTD) {
        if (!(compressor->zstd = ZSTD_createCCtx()))
            mem_exhausted();
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1);
    }
    return compressor;
}

/* The member's size, or 0 on failure. */
static size_t
compress_member(Compressor *compressor, Str block, char *to, size_t room_bytes)
{
    if (compressor->gzip)
        return libdeflate_gzip_compress(compressor->gzip, block.ptr, block.len, to, room_bytes);
    if (compressor->zstd) {
        size_t size = ZSTD_compress2(compressor->zstd, to, room_bytes, block.ptr, block.len);
        return ZSTD_isError(size) ? 0 : size;
    }
    unsigned size = (unsigned)room_bytes;
    int result = BZ2_bzBuffToBuffCompress(to, &size, (char *)block.ptr, (unsigned)block.len,
                                          BZIP2_LEVEL, 0, 0);
    return result == BZ_OK ? size : 0;
}

Status
compressor_add(Compressor *compressor, Str block, Buf *to, Error *err)
{
    do {
        Str member = str_slice(block, 0, MIN(block.len, MAX_MEMBER_BYTES));
        size_t room_bytes = member.len + member.len / 64 + 1024;
        size_t size = compress_member(compressor, member, buf_reserve(to, room_bytes), room_bytes);
        if (!size)
            return error_set(err, ERR_RUN, "%s compression failed",
                             compression_names[compressor->compression]);
        to->len += size;
        block = str_slice(block, member.len, block.len);
    } while (block.len);
    return OK;
}

void
compressor_free(Compressor *compressor)
{
    if (!compressor)
        return;
    libdeflate_free_compressor(compressor->gzip);
    ZSTD_freeCCtx(compressor->zstd);
    free(compressor);
}
