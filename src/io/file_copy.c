/* Copies go through a staged output; a move is a rename where it can be. */
#include "io/file_copy.h"

#include "base/file.h"
#include "base/process.h"
#include "io/file_list.h"
#include "io/output.h"
#include "io/remote.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static Status
take_pieces(ByteSource *from, size_t piece_bytes, PieceTaker take, void *context, Error *err)
{
    Buf piece = {0};
    Status st = OK;
    for (bool ended = false; st == OK && !ended; piece.len = 0) {
        st = source_read(from, &piece, piece_bytes, &ended, err);
        if (st == OK)
            st = take(context, buf_str(&piece), err);
        if (st == OK)
            st = process_check_stop(err);
    }
    buf_free(&piece);
    return st;
}

static Status
add_to_sink(void *sink, Str piece, Error *err)
{
    ByteSink *to = sink;
    return to->write(to, piece, err);
}

Status
stream_copy(ByteSource *from, ByteSink *to, Error *err)
{
    return take_pieces(from, COPY_BYTES, add_to_sink, to, err);
}

Status
stream_drain(ByteSource *from, size_t piece_bytes, PieceTaker take, void *context, Error *err)
{
    Status st = take_pieces(from, piece_bytes, take, context, err);
    source_close(from);
    return st;
}

static Status
add_to_file(void *fd, Str piece, Error *err)
{
    return file_write(*(int *)fd, "a temporary file", piece, err);
}

Status
stream_drain_to_temp(ByteSource *from, int fd, Error *err)
{
    return stream_drain(from, COPY_BYTES, add_to_file, &fd, err);
}

static Status
add_to_digest(void *state, Str piece, Error *err)
{
    XXH3_128bits_update(state, piece.ptr, piece.len);
    return OK;
}

Status
stream_drain_to_digest(Arena *arena, ByteSource *from, const char **digest, Error *err)
{
    XXH3_state_t state = {0};
    XXH3_128bits_reset(&state);
    TRY(stream_drain(from, COPY_BYTES, add_to_digest, &state, err));
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    *digest = arena_printf(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return OK;
}

Status
stream_save(ByteSource *from, const char *path, Error *err)
{
    Output *output = NULL;
    Status st = output_open(path, &(OutputOptions){0}, &output, err);
    if (st == OK)
        st = stream_copy(from, output_sink(output), err);
    return output_end(output, st, err);
}

Status
file_copy(const char *from, const char *to, Error *err)
{
    struct stat info = {0};
    bool is_local = !path_is_remote(from);
    if (is_local && stat(from, &info) != 0)
        return error_system(err, "cannot read %s", from);
    ByteSource *source = NULL;
    TRY(file_entry_open(&(FileEntry){from, info.st_size}, &source, err));
    Status st = stream_save(source, to, err);
    source_close(source);
    if (st == OK && is_local && !path_is_remote(to) && chmod(to, info.st_mode & 0777) != 0 &&
        errno != EPERM)
        return error_system(err, "cannot set the permissions of %s", to);
    return st;
}

Status
file_move(const char *from, const char *to, Error *err)
{
    bool renamed = false;
    if (path_is_remote(from) && path_is_remote(to)) {
        TRY(remote_rename(from, to, &renamed, err));
    } else if (!path_is_remote(from) && !path_is_remote(to)) {
        TRY(file_make_parent(to, err));
        renamed = rename(from, to) == 0;
        if (!renamed && errno != EXDEV)
            return error_system(err, "cannot move %s to %s", from, to);
    }
    if (renamed)
        return OK;
    TRY(file_copy(from, to, err));
    return path_delete(from, err);
}

Status
path_delete(const char *path, Error *err)
{
    if (path_is_remote(path))
        return remote_delete(path, err);
    return unlink(path) == 0 || errno == ENOENT ? OK : error_system(err, "cannot delete %s", path);
}
