/* What every step that writes a text file shares. Workers spell, encode and compress their batches
 * in parallel, and write them in turn. The step is `ordered` and `writes`.
 *
 *     bind:    TRY(file_sink_bind(step, &config->file, &state->sink, err));
 *     open:    TRY(file_sink_open(sink, err));
 *              if (file_sink_is_empty(sink)) TRY(file_sink_put(sink, header, err));
 *     push:    Buf *text = file_sink_buffer(sink, task);  ...fill it...
 *              TRY(file_sink_write(sink, task, batch, STR(""), err));
 *     finish:  TRY(file_sink_put(sink, footer, err));  return file_sink_finish(sink, err);
 *
 * The sink is freed with the step's arena; the file appears when the run commits. */
#pragma once

#include "engine/spread.h"
#include "io/output.h"

typedef struct {
    const char *path;
    const char *encoding, *member_ending;
    int compression;
    bool append, bom, durable, needs_input, needs_rows;
} FileSinkConfig;

/* For an OPTION_GROUP, first in the step's table, so that `path` is its main option. */
extern const Option file_sink_options[];

typedef struct FileSink FileSink;

/* Borrows `config`. */
MUST_USE Status file_sink_bind(Step *step, const FileSinkConfig *config, FileSink **sink,
                               Error *err);
/* One like it for another path, for a step that writes several files. It is freed with `arena`, and
 * takes its text only through file_sink_put, which may then be called during a turn. */
FileSink *file_sink_sibling(const FileSink *sink, Arena *arena, const char *path);
/* Borrowed text that goes before the first rows, and is not written if none come. */
void file_sink_set_opening(FileSink *sink, Str text);
MUST_USE Status file_sink_open(FileSink *sink, Error *err);
/* Right after opening: false when appending to a file that has something in it. */
bool file_sink_is_empty(const FileSink *sink);
/* Adds to `text` about the first `size_bytes` of the file that is appended to, as UTF-8. */
MUST_USE Status file_sink_read_start(const FileSink *sink, size_t size_bytes, Buf *text,
                                     Error *err);
/* Right after opening: ends the last line of a file that is appended to, if it has no end. */
MUST_USE Status file_sink_start_line(FileSink *sink, Str newline, Error *err);
/* Makes the first row fail for this reason. */
void file_sink_refuse_rows(FileSink *sink, const Error *reason);
/* Writes UTF-8 text from `open` or `finish`. */
MUST_USE Status file_sink_put(FileSink *sink, Str text, Error *err);

/* This worker's buffer, emptied, for the UTF-8 text of one batch. */
Buf *file_sink_buffer(FileSink *sink, Task *task);
/* Writes that buffer in turn, after `between` unless it is the first that holds anything. Counts
 * the batch's rows as written, and passes it on. */
MUST_USE Status file_sink_write(FileSink *sink, Task *task, Batch *batch, Str between, Error *err);
MUST_USE Status file_sink_finish(FileSink *sink, Error *err);

/* For the `spread` of a step whose text for a row depends on no other row. `sink` may be NULL. */
Spread file_sink_spread(FileSink *sink);

/* For any step that writes a file, from `open` on: an output that the run's commit publishes and
 * frees. It is an error if another step is writing the same file. */
MUST_USE Status file_sink_stage(Step *step, const char *path, const OutputOptions *options,
                                Output **output, Error *err);
