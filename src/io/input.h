/* A file as the streams of text in it: decompressed, decoded to UTF-8 and without a byte order
 * mark. A zip archive holds one for each member; any other file holds one. Text that was UTF-8
 * already is not validated here (see text_check_utf8), so that readers can do that in parallel. */
#pragma once

#include "io/compression.h"

typedef struct {
    int compression;      /* Compression; AUTO goes by the content */
    const char *encoding; /* NULL: UTF-8, or what a byte order mark says */
    bool binary;          /* leave the bytes as they are */
} InputOptions;

typedef struct Input Input;

/* Takes over `raw`, also on failure. Borrows `name`. */
MUST_USE Status input_open(ByteSource *raw, const char *name, const InputOptions *options,
                           Input **input, Error *err);
/* The next stream and its name, or NULL after the last. Both last until the next call. */
MUST_USE Status input_next(Input *input, ByteSource **text, const char **name, Error *err);
/* The size of the byte order mark that was removed from that stream. */
size_t input_mark_bytes(const Input *input);
/* Whether that stream is the file's own bytes, so that a place in one is a place in the other. */
bool input_is_verbatim(const Input *input);
/* How much of the file itself was read. */
int64_t input_raw_bytes(const Input *input);
/* NULL is fine. */
void input_close(Input *input);
