/* Writes and reads part files. */
#include "cluster/parts.h"

#include "base/file.h"
#include "data/spool.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    int64_t size_bytes, rows;
} FrameHeader;

void
parts_put(Buf *out, const Part *parts, int count)
{
    for (int i = 0; i < count; i++) {
        PARCEL_PUT(out, parts[i]);
        parcel_put_text(out, parts[i].path);
    }
}

Parts
parts_take(Parcel *parcel)
{
    Parts parts = {0};
    while (parcel->rest.len && !parcel->cut_short) {
        Part *part = LIST_ADD(parcel->arena, &parts);
        PARCEL_TAKE(parcel, *part);
        part->path = parcel_take_text(parcel);
    }
    return parts;
}

int64_t
parts_size_bytes(const Parts *parts)
{
    int64_t size_bytes = 0;
    for (int i = 0; i < parts->count; i++)
        size_bytes += parts->items[i].end - parts->items[i].start;
    return size_bytes;
}

int64_t
parts_row_count(const Parts *parts)
{
    int64_t rows = 0;
    for (int i = 0; i < parts->count; i++)
        rows += parts->items[i].rows;
    return rows;
}

/* ---- Writing ---- */

static Status
write_part(ByteSink *sink, Str bytes, Error *err)
{
    PartWriter *writer = (PartWriter *)sink;
    if (!bytes.len)
        return OK;
    if (writer->fd < 0)
        writer->fd = open(writer->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (writer->fd < 0)
        return error_system(err,
                            "workers must be able to write in the folder that --spark-folder "
                            "names, under the same path; cannot make %s",
                            writer->path);
    writer->size_bytes += (int64_t)bytes.len;
    return file_write(writer->fd, writer->path, bytes, err);
}

Status
part_writer_close(PartWriter *writer, Error *err)
{
    int fd = writer->fd;
    writer->fd = -1;
    return fd >= 0 && close(fd) != 0 ? error_system(err, "cannot write %s", writer->path) : OK;
}

static void
abandon(void *writer)
{
    (void)!part_writer_close(writer, &(Error){0});
}

PartWriter *
part_writer_new(Arena *arena, const char *path)
{
    PartWriter *writer = NEW(arena, PartWriter);
    *writer = (PartWriter){{write_part}, path, -1};
    arena_defer(arena, abandon, writer);
    return writer;
}

void
part_add_frame(Buf *out, Batch *batch)
{
    size_t start = out->len;
    FrameHeader header = {0, (int64_t)batch->rows};
    PARCEL_PUT(out, header);
    spool_pack(out, batch);
    header.size_bytes = (int64_t)(out->len - start - sizeof header);
    memcpy(out->data + start, &header, sizeof header);
}

/* ---- Reading ---- */

void
part_reader_close(PartReader *reader)
{
    if (reader->is_open && reader->parts.items[reader->next].path)
        close(reader->fd);
    reader->next += reader->is_open;
    reader->is_open = false;
}

static Status
open_part(PartReader *reader, const Part *part, Error *err)
{
    reader->fd = part->path ? open(part->path, O_RDONLY | O_CLOEXEC) : part->fd;
    if (reader->fd < 0)
        return error_system(
            err, "all machines must share the folder that --spark-folder names; cannot read %s",
            part->path);
    reader->is_open = true;
    reader->offset = part->start;
    reader->rank = part->first_rank;
    return OK;
}

Status
part_reader_next(PartReader *reader, Arena *arena, int64_t skip_bytes, Frame *frame, Error *err)
{
    *frame = (Frame){0};
    while (!frame->bytes && reader->next < reader->parts.count) {
        const Part *part = &reader->parts.items[reader->next];
        const char *name = part->path ? part->path : "the shuffled rows";
        if (!reader->is_open)
            TRY(open_part(reader, part, err));
        FrameHeader header;
        TRY(file_read_at(reader->fd, name, &header, sizeof header, reader->offset, err));
        reader->offset += (int64_t)sizeof header;
        skip_bytes -= header.size_bytes;
        if (skip_bytes < 0) {
            size_t size_bytes = (size_t)header.size_bytes;
            *frame = (Frame){arena_alloc(arena, size_bytes), size_bytes, part, reader->rank};
            TRY(file_read_at(reader->fd, name, frame->bytes, size_bytes, reader->offset, err));
        }
        reader->offset += header.size_bytes;
        reader->rank += header.rows;
        if (reader->offset >= part->end)
            part_reader_close(reader);
    }
    return OK;
}

Batch *
frame_batch(Arena *arena, const Frame *frame)
{
    const Part *part = frame->part;
    Batch *batch = spool_unpack(arena, frame->bytes);
    int64_t *origins = batch->origin.column ? batch->origin.column->ints : NULL;
    for (size_t row = 0; origins && part->input_shift && row < batch->rows; row++)
        if (origin_input(origins[row]) > part->known_inputs)
            origins[row] += origin_at(part->input_shift, 0);
    if (!part->is_ranked)
        return batch;
    Column *ranks = column_new(arena, TYPE_OF(TYPE_INT), batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        ranks->ints[row] = frame->first_rank + (int64_t)row;
    batch = batch_extend(batch, 1);
    batch_set(batch, batch->count - 1, ranks);
    return batch;
}
