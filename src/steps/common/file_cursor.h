/* The inside of a FileFeed, which file_feed.c, file_cursor.c and file_splits.c share. */
#pragma once

#include "base/process.h"
#include "steps/common/file_feed.h"

/* Opening a file costs about as much as reading this many bytes. */
enum { FILE_COST_BYTES = 1024 };
enum { LONG_RECORD_BYTES = 8 << 20 };

typedef struct {
    int next_file, end_file;
    Input *input;
    int64_t counted_bytes; /* of `input`, in the progress counter */
    ByteSource *text;      /* NULL between inputs */
    bool ended;
    FileChunk next; /* all of the next chunk but its text */
    Buf tail;       /* read, but not part of a chunk yet */
    void *state;    /* the splitter's */
    Arena *arena;   /* for names and headers */
} Cursor;

/* A block in the making. Its chunks' texts lie end to end in `bytes`, which may still move. */
typedef struct {
    Cursor cursor;
    Buf bytes;
    LIST(FileChunk) chunks;
    Arena headers; /* the cursor's */
} Lane;

struct FileFeed {
    Step *step;
    const FileFeedConfig *config;
    const FileFormat *format;
    InputOptions options;
    SimdLevel simd;
    FileList files;
    FileList stand_in; /* the last that the paths name: it shows the columns when none is new */
    bool listed, started;
    ByteSource **kept; /* for each file: one that was sampled, and cannot be opened again */
    Cursor cursor;
    Arena headers;
    Lane *lanes;
    /* With `path_column`: the rows that named the files, one for each. */
    int path_index;
    bool expects_files; /* a look ahead saw one */
    Arena taken;
    LIST(Batch *) naming;
    Batch *named_by;
    int64_t stop_offset; /* in a task that has a range of a file: where it ends; else 0 */
};

/* ---- file_feed.c ---- */

/* Fills `feed->files`, the first time that it is called. */
MUST_USE Status file_feed_find(FileFeed *feed, Error *err);

/* ---- file_cursor.c ---- */

/* Opens the next input, unless one is open. Leaves `cursor->text` NULL when there is none. */
MUST_USE Status cursor_find_input(FileFeed *feed, Cursor *cursor, Error *err);
/* Adds the next chunk of the cursor's input to the lane. */
MUST_USE Status cursor_cut_chunk(FileFeed *feed, Cursor *cursor, Lane *lane, Arena *arena,
                                 Error *err);
/* Reads no more of the file that is open. */
void cursor_close_file(Cursor *cursor);

/* ---- file_splits.c, in a task ---- */

/* The files that the driver found. */
FileList file_split_list(Step *step);
/* Moves the feed's cursor to the start of the task's split, and makes it stop at the end. */
MUST_USE Status file_split_enter(FileFeed *feed, Error *err);
