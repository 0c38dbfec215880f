/* Part files: what one task wrote for one step, in the run's shared folder. Each attempt of a task
 * names its files anew and only one attempt's are ever read, so a retry doubles nothing. A part of
 * rows is a series of *frames*, each a size and a packed batch. */
#pragma once

#include "base/parcel.h"
#include "data/batch.h"
#include "io/stream.h"

typedef struct {
    const char *path; /* or NULL, and then `fd` is borrowed */
    int fd;
    int64_t start, end, rows;
    /* Origins past the first `known_inputs` have their writer's own numbers: add `input_shift`. */
    int known_inputs, input_shift;
    bool is_ranked; /* reading adds a column that numbers the rows from `first_rank` */
    int64_t first_rank;
} Part;
typedef LIST(Part) Parts;

void parts_put(Buf *out, const Part *parts, int count);
Parts parts_take(Parcel *parcel);
int64_t parts_size_bytes(const Parts *parts);
int64_t parts_row_count(const Parts *parts);

/* The file is made at the first byte. */
typedef struct {
    ByteSink sink;
    const char *path;
    int fd;
    int64_t size_bytes;
} PartWriter;

/* Borrows `path`. Releasing the arena closes it. */
PartWriter *part_writer_new(Arena *arena, const char *path);
MUST_USE Status part_writer_close(PartWriter *writer, Error *err);
void part_add_frame(Buf *out, Batch *batch);

typedef struct {
    char *bytes; /* NULL after the last */
    size_t size_bytes;
    const Part *part;
    int64_t first_rank;
} Frame;

/* Reads parts one after another. Set `parts`, and zero the rest. */
typedef struct {
    Parts parts;
    int next;
    bool is_open;
    int fd;
    int64_t offset, rank;
} PartReader;

/* The next frame that is at least `skip_bytes` on, in the arena. */
MUST_USE Status part_reader_next(PartReader *reader, Arena *arena, int64_t skip_bytes, Frame *frame,
                                 Error *err);
void part_reader_close(PartReader *reader);
/* May run in parallel. */
Batch *frame_batch(Arena *arena, const Frame *frame);
