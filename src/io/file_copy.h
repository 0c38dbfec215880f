/* Copying and moving. A target appears whole or not at all, with the folders above it, and replaces
 * a file of its name. */
#pragma once

#include "io/stream.h"

enum { COPY_BYTES = 256 << 10 };

/* Writes all of `from` to `to`. */
MUST_USE Status stream_copy(ByteSource *from, ByteSink *to, Error *err);
MUST_USE Status stream_save(ByteSource *from, const char *path, Error *err);

/* These pass all of `from` on, a piece at a time, and close it whatever happens. */
typedef Status (*PieceTaker)(void *context, Str piece, Error *err);
MUST_USE Status stream_drain(ByteSource *from, size_t piece_bytes, PieceTaker take, void *context,
                             Error *err);
MUST_USE Status stream_drain_to_temp(ByteSource *from, int fd, Error *err);
/* XXH3's 128 bits, in hex. */
MUST_USE Status stream_drain_to_digest(Arena *arena, ByteSource *from, const char **digest,
                                       Error *err);

MUST_USE Status file_copy(const char *from, const char *to, Error *err);
/* The source goes only once its copy is there. */
MUST_USE Status file_move(const char *from, const char *to, Error *err);
/* A local file that is gone already is no failure. */
MUST_USE Status path_delete(const char *path, Error *err);
