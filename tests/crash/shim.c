/* Preloaded into the program under test, to break its N-th call. It counts the calls that change
 * the disk or send to a server, whichever library makes them; or else the program's own
 * allocations.
 *
 *     FAULT_AT=N    from 1
 *     FAULT_LOG     a file that gets a line for each call, and "!" when the fault happens
 *     FAULT=kill    SIGKILL: half way through a write, after a send, before any other call
 *           fail    the call fails with EIO, or the connection breaks
 *           full    this and every later call that needs room fails with ENOSPC
 *           lose    the send succeeds, and the connection breaks as the reply arrives
 *           pause   SIGSTOP before the call
 *           memory  the allocation fails */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum { NONE, KILL, FAIL, FULL, LOSE, PAUSE, MEMORY } Fault;
typedef enum { FREES_ROOM, NEEDS_ROOM, SENDS, ALLOCATES } Kind;

static Fault fault;
static long fault_at;
static atomic_long calls;
static int log_fd = -1;
static const char *code_start, *code_end; /* of the program itself */

static int
find_program(struct dl_phdr_info *info, size_t size, void *unused)
{
    for (int i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == PT_LOAD && info->dlpi_phdr[i].p_flags & PF_X) {
            code_start = (const char *)info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
            code_end = code_start + info->dlpi_phdr[i].p_memsz;
        }
    }
    return 1;
}

__attribute__((constructor)) static void
start(void)
{
    static const char *const names[] = {"", "kill", "fail", "full", "lose", "pause", "memory"};
    dl_iterate_phdr(find_program, NULL);
    log_fd = open(getenv("FAULT_LOG"), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    fault_at = strtol(getenv("FAULT_AT"), NULL, 10);
    for (Fault each = KILL; each <= MEMORY; each++)
        fault = strcmp(getenv("FAULT"), names[each]) == 0 ? each : fault;
    unsetenv("LD_PRELOAD");
}

static bool
is_counted(Kind kind)
{
    if (fault == FULL || fault == LOSE || fault == MEMORY)
        return kind == (fault == FULL ? NEEDS_ROOM : fault == LOSE ? SENDS : ALLOCATES);
    return fault != NONE && kind != ALLOCATES;
}

/* What is to befall this call. */
static Fault
meet(Kind kind, const char *call, const char *object)
{
    if (!is_counted(kind))
        return NONE;
    long number = ++calls;
    bool is_due = fault_at && (number == fault_at || (fault == FULL && number > fault_at));
    char line[PATH_MAX + 64];
    int size = snprintf(line, sizeof line, "%s %s\n%s", call, object, is_due ? "!\n" : "");
    syscall(SYS_write, log_fd, line, size);
    if (is_due && fault == PAUSE)
        raise(SIGSTOP);
    return is_due && fault != PAUSE ? fault : NONE;
}

static Fault
meet_file(Kind kind, const char *call, int fd)
{
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 ? meet(kind, call, path) : NONE;
}

static int
strike(Fault due)
{
    if (due == KILL)
        raise(SIGKILL);
    errno = due == FULL ? ENOSPC : EIO;
    return -1;
}

ssize_t
send(int fd, const void *bytes, size_t size, int flags)
{
    enum { REPLY_WAIT_MS = 200 };
    Fault due =
        meet(SENDS, "send",
             memmem(bytes, size, "COMMIT", 6) && size < 64 && !memmem(bytes, size, "COMMITTED", 9)
                 ? "COMMIT"
                 : "");
    ssize_t sent = due == FAIL ? -1 : syscall(SYS_sendto, fd, bytes, size, flags, NULL, 0);
    if (due == KILL)
        strike(due);
    if (due == LOSE)
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, REPLY_WAIT_MS);
    if (due != NONE) {
        shutdown(fd, SHUT_RDWR);
        for (char reply[4096]; recv(fd, reply, sizeof reply, MSG_DONTWAIT) > 0;)
            ;
        errno = ECONNRESET;
    }
    return sent;
}

static ssize_t
write_to_file(long call, int fd, const void *bytes, size_t size, off_t offset)
{
    struct stat info;
    bool is_file = fd != STDERR_FILENO && fstat(fd, &info) == 0 && S_ISREG(info.st_mode);
    Fault due = is_file ? meet_file(NEEDS_ROOM, "write", fd) : NONE;
    if (due == NONE)
        return syscall(call, fd, bytes, size, offset);
    /* A kill can end a write only between pages, which is what databases rely on. */
    if (call == SYS_write)
        syscall(call, fd, bytes, size / 2, offset);
    return strike(due);
}

ssize_t
write(int fd, const void *bytes, size_t size)
{
    return write_to_file(SYS_write, fd, bytes, size, 0);
}

ssize_t
pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    return write_to_file(SYS_pwrite64, fd, bytes, size, offset);
}

ssize_t
pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    return write_to_file(SYS_pwrite64, fd, bytes, size, offset);
}

#define WRAP(name, parameters, arguments, meeting)                                                 \
    int name parameters                                                                            \
    {                                                                                              \
        Fault due = meeting;                                                                       \
        return due ? strike(due) : ((__typeof__(&name))dlsym(RTLD_NEXT, #name))arguments;          \
    }

/* clang-format off */
WRAP(rename, (const char *from, const char *to), (from, to), meet(NEEDS_ROOM, "rename", to))
WRAP(link, (const char *from, const char *to), (from, to), meet(NEEDS_ROOM, "link", to))
WRAP(linkat, (int at, const char *from, int to_at, const char *to, int flags),
     (at, from, to_at, to, flags), meet(NEEDS_ROOM, "link", to))
WRAP(mkdir, (const char *path, mode_t mode), (path, mode), meet(NEEDS_ROOM, "mkdir", path))
WRAP(unlink, (const char *path), (path), access(path, F_OK) ? NONE : meet(FREES_ROOM, "unlink", path))
WRAP(rmdir, (const char *path), (path), meet(FREES_ROOM, "rmdir", path))
WRAP(ftruncate, (int fd, off_t size), (fd, size), meet_file(FREES_ROOM, "truncate", fd))
WRAP(ftruncate64, (int fd, off64_t size), (fd, size), meet_file(FREES_ROOM, "truncate", fd))
/* clang-format on */

/* The machine stays up, so nothing need wait for the disk; the log shows the order of the calls. */
int
fsync(int fd)
{
    Fault due = meet_file(NEEDS_ROOM, "sync", fd);
    return due ? strike(due) : 0;
}

int
fdatasync(int fd)
{
    return fsync(fd);
}

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static bool
is_refused(const char *caller)
{
    return caller >= code_start && caller < code_end && meet(ALLOCATES, "allocate", "") != NONE;
}

void *
malloc(size_t size)
{
    return is_refused(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *
calloc(size_t count, size_t size)
{
    return is_refused(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *
realloc(void *old, size_t size)
{
    return is_refused(__builtin_return_address(0)) ? NULL : __libc_realloc(old, size);
}
