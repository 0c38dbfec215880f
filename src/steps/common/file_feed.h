/* What every step that reads files of records shares: finding the files, and feeding their text to
 * the workers in blocks of whole records.
 *
 *     bind:     TRY(file_feed_bind(step, &config->files, &format, &state->feed, err));
 *               TRY(file_feed_sample(state->feed, SAMPLE_BYTES, &sample, err));  // if needed
 *               ...add the columns..., then TRY(file_feed_add_columns(state->feed, err));
 *     claim:    return file_feed_claim(state->feed, task, claimed, err);
 *     produce:  return file_feed_produce(state->feed, task, err);  // calls format->parse
 *
 * The feed is freed with the step's arena. A large file is read and cut under the claim lock; small
 * ones are packed into one block, and are opened and read outside it. */
#pragma once

#include "engine/spread.h"
#include "io/file_list.h"
#include "io/input.h"
#include "steps/common/file_history.h"

typedef struct {
    FileQuery query;
    bool optional;
} FileChoice;

typedef LIST(FileChoice) FileChoices;
extern const Option file_choice_options[];

typedef struct {
    TextList path;
    FileChoices files;
    const char *path_column;
    bool keep_input;
    const char *prefix, *path_match;
    const char *encoding;
    int compression;
    bool optional, skip_unreadable;
    const char *file_column, *line_column;
    FileHistoryConfig history;
} FileFeedConfig;

/* For an OPTION_GROUP, first in the step's table, so that `path` is its main option. */
extern const Option file_feed_options[];

/* Whole records of one input, which is a file or a member of an archive. */
typedef struct {
    Str text; /* valid UTF-8, padded; lasts as task->arena does; `parse` may overwrite it */
    const char *name;
    int input;          /* for origin_at */
    int file;           /* its place among the feed's files */
    int64_t line;       /* of its first byte, from 1 */
    int64_t offset;     /* of its first byte in the input's text */
    bool first, last;   /* of its input. Each input has a last chunk, if only an empty one */
    const void *header; /* what `begin` gave for its input */
    const void *state;  /* a copy, as left by the `split` that chose its start; zeroed if first */
    ByteSource *rest;   /* if the format `streams`: what follows the text; NULL if nothing */
} FileChunk;

typedef struct {
    const FileChunk *items;
    int count;
} FileBlock;

/* The start of an input. */
typedef struct {
    const char *name;
    Str text;   /* padded */
    bool whole; /* otherwise it may end in the middle of a record */
} FileHead;

#define FILE_NEEDS_MORE SIZE_MAX

typedef struct {
    /* Optional. Reads what comes before an input's records, and sets `*used_bytes` to its size; or,
     * unless the head is whole, to FILE_NEEDS_MORE, to be called again with more. It may set
     * `*header` to something in `arena`. Runs in parallel for different inputs. */
    Status (*begin)(const Step *step, Arena *arena, const FileHead *head, size_t *used_bytes,
                    const void **header, Error *err);
    /* Gives the end of the last whole record in `text`, or 0 if there is none. `text` is padded and
     * starts where the last cut was. Earlier calls have seen its first `seen_bytes`, and left in
     * `state` what is needed to go on from there; it is zeroed for each input. The rest of an input
     * that has ended is not split. NULL makes each input one record. */
    size_t (*split)(const Step *step, const void *header, void *state, Str text, size_t seen_bytes);
    size_t state_size;
    /* Emits the rows of a block. Runs in parallel, and counts rows_read. */
    Status (*parse)(Task *task, FileBlock block, Error *err);
    const char *long_record_hint; /* optional: the likely cause of passing LIMIT_RECORD_BYTES */
    bool binary;                  /* not text: neither decoded nor validated */
    bool streams; /* binary, with no `split`: `parse` reads a long input itself, from `rest` */
} FileFormat;

typedef struct FileFeed FileFeed;

/* Borrows both. Files are looked for when first needed, since an earlier step may write them. */
MUST_USE Status file_feed_bind(Step *step, const FileFeedConfig *config, const FileFormat *format,
                               FileFeed **feed, Error *err);
/* The files that a configuration names, in the step's arena. Unless they are optional, a path with
 * no match is an error: ERR_OFFLINE in MODE_CHECK. */
MUST_USE Status file_feed_list(Step *step, const FileFeedConfig *config, FileList *files,
                               Error *err);

/* Adds what the choices name; one that is not optional must name something. */
MUST_USE Status file_choices_list(Step *step, const FileChoices *choices, FindKind kind,
                                  FileList *files, Error *err);
/* The push of a reader that is INPUT_OPTIONAL and `ordered`: collects `path_column`. */
MUST_USE Status file_feed_take(FileFeed *feed, Task *task, Batch *batch, Error *err);
/* The files that the feed reads; with `path_column`, only once the input is done. */
MUST_USE Status file_feed_files(FileFeed *feed, FileList *files, Error *err);

typedef LIST(FileHead) FileSample;
/* In bind: the starts of the first inputs that are not empty, `size_bytes` in all, as valid UTF-8
 * in the step's arena. It may be called again for more. Standard input is still read whole. */
MUST_USE Status file_feed_sample(FileFeed *feed, size_t size_bytes, FileSample *sample, Error *err);

/* The same, but with `path_column` it samples the file that the first row names (see step_peek), or
 * `path` if no row comes. */
MUST_USE Status file_feed_sample_named(FileFeed *feed, size_t size_bytes, FileSample *sample,
                                       Error *err);

/* Adds `file_column` and `line_column`, where asked for, to the end of the step's output, and
 * with `keep_input` the input's columns to its start. */
MUST_USE Status file_feed_add_columns(FileFeed *feed, Error *err);
/* Fills them in a batch with the output's number of slots, which was made of `block`, has its
 * origins set, and has the reader's own columns first. */
void file_feed_fill_columns(const FileFeed *feed, FileBlock block, Batch *batch);

MUST_USE Status file_feed_claim(FileFeed *feed, Task *task, bool *claimed, Error *err);
MUST_USE Status file_feed_produce(FileFeed *feed, Task *task, Error *err);

/* The rest of the StepType of a reader whose state starts with its `FileFeed *`. */
#define FILE_FEED_STEP                                                                             \
    .input = INPUT_OPTIONAL, .ordered = true, .push = file_feed_step_push,                         \
    .claim = file_feed_step_claim, .produce = file_feed_step_produce
MUST_USE Status file_feed_step_push(Task *task, Batch *batch, Error *err);
MUST_USE Status file_feed_step_claim(Task *task, bool *claimed, Error *err);
MUST_USE Status file_feed_step_produce(Task *task, Error *err);

/* The `spread` of a reader whose state starts with its `FileFeed *`, whose rows depend only on
 * their own chunk, and whose splitter's state holds no pointer. */
Spread file_feed_spread(const Step *step);
