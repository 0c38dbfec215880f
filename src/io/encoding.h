/* Text encodings, through iconv. Names are iconv's or Java's. A character is never replaced. */
#pragma once

#include "io/stream.h"

/* ERR_USAGE for a name that is not known. NULL means UTF-8. */
MUST_USE Status encoding_check(const char *encoding, Error *err);
bool encoding_is_utf8(const char *encoding);
/* Whether files in it must start with a byte order mark, as those in plain "UTF-16" do. */
bool encoding_needs_mark(const char *encoding);

/* Wraps `*source`, also on failure, so that it gives UTF-8. A byte order mark is removed, and
 * decides the encoding; `*mark_bytes` is its size. Borrows `encoding` and `name`. */
MUST_USE Status decoder_open(ByteSource **source, const char *encoding, const char *name,
                             size_t *mark_bytes, Error *err);

/* Whether decoder_open had to put a converter on top. */
bool source_is_decoder(const ByteSource *source);

/* From UTF-8, for one thread. Blocks are encoded on their own, and may be joined. */
typedef struct Encoder Encoder;
MUST_USE Status encoder_new(const char *encoding, Encoder **encoder, Error *err);
MUST_USE Status encoder_add(Encoder *encoder, Str text, Buf *to, Error *err);
void encoder_free(Encoder *encoder);
