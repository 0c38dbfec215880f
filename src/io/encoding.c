/* iconv as a stream, and the names and byte order marks that choose an encoding. */
#include "io/encoding.h"

#include "base/mem.h"
#include "io/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <utf8proc.h>

enum { RAW_BYTES = 64 << 10, NAME_BYTES = 64, MAX_GROWTH = 16, MARK_BYTES = 4 };

/* Names without their punctuation. Shift_JIS is read as Windows reads it, since iconv's own table
 * turns the backslash into a yen sign. */
static const struct {
    const char *name, *iconv_name;
    bool marked;
} aliases[] = {
    {"utf8", "UTF-8"},
    {"utf8mb4", "UTF-8"},
    {"utf8sig", "UTF-8", true},
    {"utf8bom", "UTF-8", true},
    {"utf16", "UTF-16BE", true},
    {"unicode", "UTF-16BE", true},
    {"utf32", "UTF-32BE", true},
    {"unicodebig", "UTF-16BE", true},
    {"unicodelittle", "UTF-16LE", true},
    {"utf16lebom", "UTF-16LE", true},
    {"unicodebigunmarked", "UTF-16BE"},
    {"unicodelittleunmarked", "UTF-16LE"},
    {"latin1", "ISO-8859-1"},
    {"88591", "ISO-8859-1"},
    {"shiftjis", "CP932"},
    {"sjis", "CP932"},
    {"macroman", "MACINTOSH"},
    {"windows949", "CP949"},
    {"ms949", "CP949"},
    {"windows950", "CP950"},
    {"ms950", "CP950"},
    {"ms874", "CP874"},
    {"mswin936", "GBK"},
};

typedef struct {
    char text[NAME_BYTES];
    bool marked;
} IconvName;

static IconvName
iconv_name(const char *encoding)
{
    if (!encoding)
        encoding = "UTF-8";
    if (char_lower(encoding[0]) == 'x' && encoding[1] == '-')
        encoding += 2;
    IconvName name = {0};
    char bare[NAME_BYTES] = {0};
    for (size_t i = 0, size = 0; encoding[i] && i < NAME_BYTES - 1; i++) {
        name.text[i] = (char)(encoding[i] == '_' ? '-' : encoding[i]);
        if (name.text[i] != '-')
            bare[size++] = encoding[i];
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (text_equal_nocase(bare, aliases[i].name)) {
            (void)snprintf(name.text, sizeof name.text, "%s", aliases[i].iconv_name);
            name.marked = aliases[i].marked;
        }
    return name;
}

bool
encoding_is_utf8(const char *encoding)
{
    return text_equal(iconv_name(encoding).text, "UTF-8");
}

bool
encoding_needs_mark(const char *encoding)
{
    return iconv_name(encoding).marked;
}

static Status
converter_open(const char *encoding, bool to_utf8, iconv_t *converter, Error *err)
{
    IconvName ours = iconv_name(encoding);
    const char *names[] = {ours.text, encoding};
    /* A suffix such as //IGNORE would drop characters, and no name at all means the locale's. */
    for (size_t i = 0; i < COUNT_OF(names) && *ours.text && !strchr(encoding, '/'); i++) {
        iconv_t opened = to_utf8 ? iconv_open("UTF-8", names[i]) : iconv_open(names[i], "UTF-8");
        if ((intptr_t)opened != -1) {
            *converter = opened;
            return OK;
        }
    }
    return error_set(err, ERR_USAGE, "unknown encoding '%s'; `iconv -l` lists the names",
                     SHOW(str_of(encoding)));
}

Status
encoding_check(const char *encoding, Error *err)
{
    if (encoding_is_utf8(encoding))
        return OK;
    iconv_t converter = NULL;
    TRY(converter_open(encoding, true, &converter, err));
    iconv_close(converter);
    return OK;
}

/* Converts as much of `*rest` as it can, and gives iconv's errno, or 0. With `last`, it also ends
 * any shift state. */
static int
convert(iconv_t converter, Str *rest, bool last, Buf *to)
{
    int error = E2BIG;
    while (error == E2BIG) {
        size_t room = 2 * rest->len + MAX_GROWTH;
        char *out = buf_reserve(to, room);
        char *in = (char *)rest->ptr;
        error = rest->len && iconv(converter, &in, &rest->len, &out, &room) == SIZE_MAX ? errno : 0;
        if (!error && last && iconv(converter, NULL, NULL, &out, &room) == SIZE_MAX)
            error = errno;
        rest->ptr = in;
        to->len = (size_t)(out - to->data);
    }
    return error;
}

typedef struct {
    ByteSource source, *raw;
    iconv_t converter;
    const char *encoding;
    Buf encoded, decoded;
    size_t given_bytes; /* of `decoded` */
    TextPlace place;    /* of the first byte of `encoded` */
    SimdLevel simd;
    bool raw_ended, after_return, stuck;
} Decoder;

static Status
decode_more(Decoder *decoder, Error *err)
{
    Buf *encoded = &decoder->encoded;
    TRY(source_read(decoder->raw, encoded, RAW_BYTES, &decoder->raw_ended, err));
    Str rest = buf_str(encoded);
    decoder->decoded.len = decoder->given_bytes = 0;
    int error = convert(decoder->converter, &rest, decoder->raw_ended, &decoder->decoded);
    Str text = buf_str(&decoder->decoded);
    decoder->place.line += text_count_lines(text, decoder->simd) -
                           (decoder->after_return && str_starts_with(text, STR("\n")));
    decoder->after_return = str_ends_with(text, STR("\r"));
    decoder->place.offset += (int64_t)(encoded->len - rest.len);
    decoder->stuck = error && (error != EINVAL || decoder->raw_ended);
    memmove(encoded->data, rest.ptr, rest.len);
    encoded->len = rest.len;
    return OK;
}

static Status
decoder_read(ByteSource *source, char *to, size_t size_bytes, size_t *got, Error *err)
{
    Decoder *decoder = (Decoder *)source;
    while (decoder->given_bytes == decoder->decoded.len) {
        if (decoder->stuck)
            return text_bad_byte(decoder->place, decoder->encoded.data[0], decoder->encoding, err);
        if (decoder->raw_ended)
            break;
        TRY(decode_more(decoder, err));
    }
    *got = MIN(size_bytes, decoder->decoded.len - decoder->given_bytes);
    memcpy(to, decoder->decoded.data + decoder->given_bytes, *got);
    decoder->given_bytes += *got;
    return OK;
}

static void
decoder_close(ByteSource *source)
{
    Decoder *decoder = (Decoder *)source;
    iconv_close(decoder->converter);
    buf_free(&decoder->encoded);
    buf_free(&decoder->decoded);
    source_close(decoder->raw);
    free(decoder);
}

Status
decoder_open(ByteSource **source, const char *encoding, const char *name, size_t *mark_bytes,
             Error *err)
{
    static const struct {
        Str bytes;
        const char *encoding;
    } marks[] = {{{"\xef\xbb\xbf", 3}, "UTF-8"},
                 {{"\xff\xfe\0\0", 4}, "UTF-32LE"},
                 {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
                 {{"\xff\xfe", 2}, "UTF-16LE"},
                 {{"\xfe\xff", 2}, "UTF-16BE"}};
    Str head = {0};
    TRY(source_peek(source, MARK_BYTES, &head, err));
    *mark_bytes = 0;
    for (size_t i = 0; i < COUNT_OF(marks) && !*mark_bytes; i++)
        if (str_starts_with(head, marks[i].bytes)) {
            char mark[MARK_BYTES];
            encoding = marks[i].encoding;
            TRY((*source)->read(*source, mark, marks[i].bytes.len, mark_bytes, err));
        }
    if (encoding_is_utf8(encoding))
        return OK;
    iconv_t converter = NULL;
    TRY(converter_open(encoding, true, &converter, err));
    Decoder *decoder = mem_alloc(sizeof *decoder);
    *decoder = (Decoder){.source = {decoder_read, decoder_close},
                         .raw = *source,
                         .converter = converter,
                         .encoding = encoding,
                         .place = {name, 1, (int64_t)*mark_bytes},
                         .simd = process_simd_level()};
    *source = &decoder->source;
    return OK;
}

bool
source_is_decoder(const ByteSource *source)
{
    return source->read == decoder_read;
}

struct Encoder {
    iconv_t converter;
    const char *encoding;
};

Status
encoder_new(const char *encoding, Encoder **encoder, Error *err)
{
    iconv_t converter = NULL;
    TRY(converter_open(encoding, false, &converter, err));
    *encoder = mem_alloc(sizeof **encoder);
    **encoder = (Encoder){converter, encoding};
    return OK;
}

Status
encoder_add(Encoder *encoder, Str text, Buf *to, Error *err)
{
    Str rest = text;
    if (!convert(encoder->converter, &rest, true, to))
        return OK;
    const char *before = memrchr(text.ptr, '\n', text.len - rest.len);
    const char *after = memchr(rest.ptr, '\n', rest.len);
    const char *start = before ? before + 1 : text.ptr;
    Str line = {start, (size_t)((after ? after : text.ptr + text.len) - start)};
    size_t size = (size_t)utf8proc_utf8class[(uint8_t)*rest.ptr];
    return error_set(err, ERR_RUN,
                     "%s has no character '%s', in the line '%s'; write UTF-8 instead",
                     encoder->encoding, SHOW(str_slice(rest, 0, MIN(size, rest.len))), SHOW(line));
}

void
encoder_free(Encoder *encoder)
{
    if (encoder)
        iconv_close(encoder->converter);
    free(encoder);
}
