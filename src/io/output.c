/* Staged local files. Until it is published, a file has no name (O_TMPFILE), so even a killed run
 * leaves nothing behind; where the file system cannot do that, it has one in base/scratch.h. */
#include "io/output.h"

#include "base/file.h"
#include "base/mem.h"
#include "io/file_copy.h"
#include "io/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

struct Output {
    ByteSink sink;
    Arena arena;
    OutputOptions options;
    const char *name;   /* as given */
    const char *target; /* NULL when written directly */
    const char *folder; /* the nearest one above the target that exists */
    const char *staged; /* the staged file's name, while it has one */
    Scratch scratch;    /* which that name belongs to */
    Upload *upload;     /* if the target is a URL */
    int fd;
    off_t size_bytes; /* so far, with what is appended to */
    char last_byte;
    TextList made_folders;
};

static Status
cannot_write(const Output *output, Error *err)
{
    return error_system(err, "cannot write %s", output->name);
}

/* The descriptor that the path stands for, or -1. Opening such a path anew would lose the position
 * of a file that the shell redirected it to. */
static int
inherited_descriptor(const char *path)
{
    if (text_equal(path, "-") || text_equal(path, "/dev/stdout"))
        return STDOUT_FILENO;
    if (text_equal(path, "/dev/stderr"))
        return STDERR_FILENO;
    const char *number = strrchr(path, '/');
    if (str_starts_with(str_of(path), STR("/dev/fd/")) && char_is_digit(number[1]))
        return (int)strtol(number + 1, NULL, 10);
    return -1;
}

/* Follows links, even to a file that does not exist yet, and finds the folder to stage in. */
static Status
find_target(Output *output, Error *err)
{
    Arena *arena = &output->arena;
    const char *path = output->name;
    char found[PATH_MAX];
    for (int links = 0; links < MAX_LINKS; links++) {
        ssize_t size = readlink(path, found, sizeof found);
        if (size <= 0)
            break;
        const char *next = arena_text(arena, (Str){found, (size_t)size});
        path = *next == '/' ? next : arena_printf(arena, "%s/%s", file_folder(arena, path), next);
    }
    const char *rest = basename(path);
    if (!*rest)
        return error_set(err, ERR_RUN, "cannot write '%s': it names no file", output->name);
    for (path = file_folder(arena, path); !realpath(path, found); path = file_folder(arena, path)) {
        if (errno != ENOENT || text_equal(path, "."))
            return cannot_write(output, err);
        rest = arena_printf(arena, "%s/%s", basename(path), rest);
    }
    output->folder = arena_text(arena, str_of(found));
    output->target = arena_printf(arena, "%s/%s", found[1] ? found : "", rest);
    return OK;
}

static Status
take_name(Output *output, Error *err)
{
    if (!scratch_open(&output->arena, output->folder, &output->scratch))
        return cannot_write(output, err);
    output->staged = output->scratch.path;
    return OK;
}

static Status
open_staged(Output *output, mode_t mode, Error *err)
{
    scratch_sweep(&output->arena, output->folder, NULL);
    if (!output->options.named && access("/proc/self/fd", X_OK) == 0)
        output->fd = open(output->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (output->fd >= 0)
        return OK;
    TRY(take_name(output, err));
    output->fd = open(output->staged, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    return output->fd >= 0 ? OK : cannot_write(output, err);
}

static Status
read_last_byte(Output *output, Error *err)
{
    int fd = open(output->target, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return cannot_write(output, err);
    Status st = file_read_at(fd, output->name, &output->last_byte, 1, output->size_bytes - 1, err);
    close(fd);
    return st;
}

Status
output_look_again(Output *output, Error *err)
{
    struct stat info;
    if (!output->options.append || !output->target || output->upload)
        return OK;
    output->size_bytes = stat(output->target, &info) == 0 ? info.st_size : 0;
    return output->size_bytes ? read_last_byte(output, err) : OK;
}

/* To append, it starts as a copy of what the server has. */
static Status
open_remote(Output *output, Error *err)
{
    output->target = output->name;
    output->folder = file_temp_folder();
    TRY(remote_upload_new(&output->arena, output->name, &output->upload, err));
    TRY(open_staged(output, 0600, err));
    PathKind kind = PATH_ABSENT;
    if (output->options.append)
        TRY(path_kind(output->name, &kind, err));
    if (kind == PATH_ABSENT)
        return OK;
    ByteSource *old = NULL;
    TRY(remote_open(output->name, &old, err));
    Status st = stream_copy(old, &output->sink, err);
    source_close(old);
    return st;
}

static Status
open_file(Output *output, Error *err)
{
    struct stat info;
    int inherited = inherited_descriptor(output->name);
    bool exists = inherited < 0 && stat(output->name, &info) == 0;
    if (inherited < 0 && !exists && errno != ENOENT)
        return cannot_write(output, err);
    if (inherited >= 0 || (exists && !S_ISREG(info.st_mode))) {
        output->fd = inherited >= 0 ? fcntl(inherited, F_DUPFD_CLOEXEC, 0)
                                    : open(output->name, O_WRONLY | O_CLOEXEC);
        if (output->fd < 0)
            return cannot_write(output, err);
        output->folder = file_temp_folder();
        if (output->options.named)
            TRY(take_name(output, err));
        if (output->staged && mknod(output->staged, S_IFREG | 0600, 0) != 0)
            return cannot_write(output, err);
        return OK;
    }
    TRY(find_target(output, err));
    if (exists && access(output->target, W_OK) != 0)
        return cannot_write(output, err);
    TRY(output_look_again(output, err));
    return open_staged(output, exists ? (info.st_mode & 0666) | 0600 : 0666, err);
}

static Status
sink_write(ByteSink *sink, Str bytes, Error *err)
{
    return output_write((Output *)sink, bytes, err);
}

Status
output_open(const char *path, const OutputOptions *options, Output **output, Error *err)
{
    Output *out = mem_alloc(sizeof *out);
    *out = (Output){.sink = {sink_write}, .options = *options, .fd = -1};
    out->name = arena_text(&out->arena, str_of(path));
    Status st = path_is_remote(path) ? open_remote(out, err) : open_file(out, err);
    if (text_equal(path, "-"))
        out->name = "standard output";
    if (st != OK)
        output_close(out);
    *output = st == OK ? out : NULL;
    return st;
}

ByteSink *
output_sink(Output *output)
{
    return &output->sink;
}

Status
output_write(Output *output, Str bytes, Error *err)
{
    if (bytes.len)
        output->last_byte = bytes.ptr[bytes.len - 1];
    output->size_bytes += (off_t)bytes.len;
    return file_write(output->fd, output->name, bytes, err);
}

const char *
output_staged_path(const Output *output)
{
    return output->staged;
}

const char *
output_target(const Output *output)
{
    return output->target;
}

bool
output_is_empty(const Output *output)
{
    return output->size_bytes == 0;
}

bool
output_at_line_start(const Output *output)
{
    return output->size_bytes == 0 || output->last_byte == '\n' || output->last_byte == '\r';
}

static Status
make_folders(Output *output, Error *err)
{
    const char *slash = output->target + strlen(output->folder);
    while ((slash = strchr(slash + 1, '/'))) {
        const char *folder =
            arena_text(&output->arena, (Str){output->target, (size_t)(slash - output->target)});
        if (mkdir(folder, 0777) == 0)
            *LIST_ADD(&output->arena, &output->made_folders) = folder;
        else if (errno != EEXIST)
            return error_system(err, "cannot make the folder %s", folder);
    }
    return OK;
}

static Status
give_name(Output *output, Error *err)
{
    TRY(take_name(output, err));
    const char *unnamed = arena_printf(&output->arena, "/proc/self/fd/%d", output->fd);
    if (linkat(AT_FDCWD, unnamed, AT_FDCWD, output->staged, AT_SYMLINK_FOLLOW) != 0)
        return cannot_write(output, err);
    return OK;
}

static Status
sync_if_durable(const Output *output, const char *path, Error *err)
{
    return output->options.durable ? file_sync_all(&(TextList){&path, 1}, err) : OK;
}

static Status
send_staged(Output *output, Error *err)
{
    if (output->staged) { /* a library may have replaced it */
        close(output->fd);
        if ((output->fd = open(output->staged, O_RDONLY | O_CLOEXEC)) < 0)
            return cannot_write(output, err);
    }
    return remote_upload_send(output->upload, output->fd, err);
}

Status
output_prepare(Output *output, Error *err)
{
    if (output->upload)
        return send_staged(output, err);
    if (!output->target)
        return OK;
    TRY(make_folders(output, err));
    if (!output->staged)
        TRY(give_name(output, err));
    int fd = output->fd;
    output->fd = -1;
    if (close(fd) != 0)
        return cannot_write(output, err);
    TRY(sync_if_durable(output, output->staged, err));
    struct stat info;
    if (output->options.append || stat(output->target, &info) != 0)
        return OK;
    /* Only root may give a file away; others can still keep its group. */
    if (chown(output->staged, info.st_uid, info.st_gid) != 0)
        (void)!chown(output->staged, (uid_t)-1, info.st_gid);
    return chmod(output->staged, info.st_mode & 0777) == 0 ? OK : cannot_write(output, err);
}

bool
output_staged_file(Output *output, StagedFile *file)
{
    *file = (StagedFile){output->scratch.ticket, output->target, &output->scratch,
                         output->options.append};
    return output->target && !output->upload;
}

static Status
copy_staged(const char *staged, int to, const char *name, Error *err)
{
    int from = open(staged, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return error_system(err, "cannot write %s", name);
    char *bytes = mem_alloc(COPY_BYTES);
    Status st = OK;
    for (size_t got = COPY_BYTES; st == OK && got == COPY_BYTES;) {
        st = file_read(from, name, bytes, COPY_BYTES, &got, err);
        if (st == OK)
            st = file_write(to, name, (Str){bytes, got}, err);
    }
    free(bytes);
    close(from);
    return st;
}

/* The lock keeps two runs' rows apart, and makes it safe to take back a failed copy. */
static Status
append_staged(const char *staged, const char *target, Error *err)
{
    int fd = open(target, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return error_system(err, "cannot write %s", target);
    (void)flock(fd, LOCK_EX);
    off_t size_before = lseek(fd, 0, SEEK_END);
    Status st = copy_staged(staged, fd, target, err);
    if (st != OK && ftruncate(fd, size_before) != 0)
        error_append(err, "; some rows were appended");
    if (close(fd) != 0 && st == OK)
        st = error_system(err, "cannot write %s", target);
    return st;
}

Status
output_place(const char *staged, const char *target, bool append, Error *err)
{
    if (append && access(target, F_OK) == 0)
        return append_staged(staged, target, err);
    return rename(staged, target) == 0 ? OK : error_system(err, "cannot write %s", target);
}

Status
output_publish(Output *output, Error *err)
{
    if (output->upload)
        return remote_upload_publish(output->upload, err);
    if (!output->target)
        return output->staged ? copy_staged(output->staged, output->fd, output->name, err) : OK;
    TRY(output_place(output->staged, output->target, output->options.append, err));
    return sync_if_durable(output, output->target, err);
}

void
output_close(Output *output)
{
    if (!output)
        return;
    if (output->fd >= 0)
        close(output->fd);
    scratch_close(&output->scratch);
    for (int i = output->made_folders.count - 1; i >= 0; i--)
        rmdir(output->made_folders.items[i]); /* unless the file was published there */
    arena_free(&output->arena);
    free(output);
}

Status
output_end(Output *output, Status st, Error *err)
{
    if (st == OK)
        st = output_prepare(output, err);
    if (st == OK)
        st = output_publish(output, err);
    output_close(output);
    return st;
}
