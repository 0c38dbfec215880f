/* An output file that appears whole or not at all: open, write, prepare, publish, close.
 *
 * Bytes go to a file with no name beside the target, which a rename then replaces; an append is
 * copied onto the target's end at that point. Missing folders are made only then. A symbolic link
 * is followed, and a replaced file keeps its permissions. "-" (standard output), devices and pipes
 * cannot be staged, and are written directly. A file on a server is staged in
 * the temporary folder and uploaded by `prepare`. Steps use file_sink_stage, which joins the
 * commit. */
#pragma once

#include "base/scratch.h"
#include "io/stream.h"

typedef struct {
    bool append;
    bool durable; /* publishing waits until the file is on the disk (fsync) */
    bool named;   /* for a library that writes by name: see output_staged_path */
} OutputOptions;

typedef struct Output Output;

MUST_USE Status output_open(const char *path, const OutputOptions *options, Output **output,
                            Error *err);
ByteSink *output_sink(Output *output);
MUST_USE Status output_write(Output *output, Str bytes, Error *err);

/* With `named`: a hidden, empty file beside the target, to be overwritten or replaced. */
const char *output_staged_path(const Output *output);
/* The target's absolute path, with links resolved; NULL when it is written directly. */
const char *output_target(const Output *output);
/* Whether the next byte written would be the file's first, and whether it would start a line. */
bool output_is_empty(const Output *output);
bool output_at_line_start(const Output *output);

/* A prepared local file, as the commit's journal needs it. */
typedef struct {
    const char *ticket, *target;
    Scratch *scratch; /* that ticket, while the output holds it */
    bool append;
} StagedFile;
/* False if it is written directly or uploaded. */
bool output_staged_file(Output *output, StagedFile *file);
/* Renames a staged file to its target, or appends it if there is one. */
MUST_USE Status output_place(const char *staged, const char *target, bool append, Error *err);
/* Looks at the target again, before anything is written, in case it has been mended. */
MUST_USE Status output_look_again(Output *output, Error *err);

/* Does all that can fail short of changing the target. */
MUST_USE Status output_prepare(Output *output, Error *err);
MUST_USE Status output_publish(Output *output, Error *err);
/* Frees it, and discards what was not published. NULL is fine. */
void output_close(Output *output);
/* For a file outside any commit: publishes it if `st`, the writing's result, is OK, and closes it.
 */
MUST_USE Status output_end(Output *output, Status st, Error *err);
