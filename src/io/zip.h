/* Zip archives, read and written front to back through libarchive, which loads on first use. */
#pragma once

#include "io/stream.h"

/* Loads the library now. */
MUST_USE Status zip_preload(Error *err);

typedef struct ZipReader ZipReader;

/* Borrows `raw` and `name`. Close the reader even if this fails. */
MUST_USE Status zip_reader_open(ByteSource *raw, const char *name, ZipReader **reader, Error *err);
/* The same for an archive in memory, which is borrowed. Passing over a member costs nothing. */
MUST_USE Status zip_reader_open_bytes(Str bytes, const char *name, ZipReader **reader, Error *err);
/* The next file in the archive and its path there, or NULL after the last. Both last until the next
 * call; closing the source does nothing. Folders and hidden files are passed over. */
MUST_USE Status zip_reader_next(ZipReader *reader, ByteSource **member, const char **path,
                                Error *err);
/* The same, with hidden files. */
MUST_USE Status zip_reader_next_any(ZipReader *reader, ByteSource **member, const char **path,
                                    Error *err);
void zip_reader_close(ZipReader *reader);

typedef struct ZipWriter ZipWriter;

/* Starts an archive with one member. Borrows `to`. Close the writer even if this fails. */
MUST_USE Status zip_writer_open(ByteSink *to, const char *member, ZipWriter **writer, Error *err);
/* The same with no member yet, quickly packed, and without the 64-bit fields that office programs
 * refuse: so for at most 4 GB. */
MUST_USE Status zip_writer_open_package(ByteSink *to, ZipWriter **writer, Error *err);
/* Ends that member, and starts another. */
MUST_USE Status zip_writer_next(ZipWriter *writer, const char *member, Error *err);
ByteSink *zip_writer_sink(ZipWriter *writer);
MUST_USE Status zip_writer_finish(ZipWriter *writer, Error *err);
void zip_writer_close(ZipWriter *writer);
