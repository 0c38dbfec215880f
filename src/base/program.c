/* Spawns a program, and reads its two outputs until both end. */
#include "base/program.h"

#include "base/limits.h"
#include "base/log.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_BYTES = 16 << 10, STOP_CHECK_MS = 200 };

static char **
environment_of(Arena *arena, const TextList *added)
{
    TextList all = {0};
    for (int i = 0; i < added->count; i++)
        *LIST_ADD(arena, &all) = added->items[i];
    for (char **own = environ; *own; own++) {
        bool replaced = false;
        for (int i = 0; i < added->count; i++)
            replaced |= strncmp(added->items[i], *own, strcspn(*own, "=") + 1) == 0;
        if (!replaced)
            *LIST_ADD(arena, &all) = *own;
    }
    *LIST_ADD(arena, &all) = NULL;
    return (char **)all.items;
}

static Status
spawn(Arena *arena, const Program *program, int in, int out, int errors, pid_t *pid, Error *err)
{
    /* A script with no #! line is given to the shell, which takes the first place. */
    const char **argv = NEW_ARRAY(arena, const char *, program->arguments.count + 2);
    argv[0] = "/bin/sh";
    for (int i = 0; i < program->arguments.count; i++)
        argv[i + 1] = program->arguments.items[i];
    char **environment = environment_of(arena, &program->environment);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (in >= 0)
        posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    else
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    if (program->folder)
        posix_spawn_file_actions_addchdir_np(&actions, program->folder);
    posix_spawnattr_t attributes;
    sigset_t ignored;
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int code = posix_spawnp(pid, argv[1], &actions, &attributes, (char **)argv + 1, environment);
    if (code == ENOEXEC)
        code = posix_spawn(pid, argv[0], &actions, &attributes, (char **)argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = code;
    return code ? error_system(err, "cannot run %s", SHOW(str_of(argv[1]))) : OK;
}

static void
log_whole_lines(Buf *text, bool ended)
{
    const char *last = text->len ? memrchr(text->data, '\n', text->len) : NULL;
    size_t used = last ? (size_t)(last - text->data) + 1 : ended ? text->len : 0;
    if (!used)
        return;
    log_line("%.*s", (int)(used - (last != NULL)), text->data);
    text->len -= used;
    memmove(text->data, text->data + used, text->len);
}

static Status
read_outputs(const Program *program, int out, int errors, Error *err)
{
    Buf lines[2] = {0};
    Buf *texts[] = {program->out ? program->out : &lines[0],
                    program->errors ? program->errors : &lines[1]};
    struct pollfd pipes[] = {{out, POLLIN}, {errors, POLLIN}};
    Status st = OK;
    while (st == OK && (pipes[0].fd >= 0 || pipes[1].fd >= 0)) {
        int ready = poll(pipes, 2, STOP_CHECK_MS);
        st = process_check_stop(err);
        for (int i = 0; ready > 0 && i < 2; i++) {
            if (!pipes[i].revents)
                continue;
            ssize_t got = read(pipes[i].fd, buf_reserve(texts[i], READ_BYTES), READ_BYTES);
            texts[i]->len += (size_t)MAX(got, 0);
            if (got < 0 && errno != EINTR)
                st = error_system(err, "cannot read the program's output");
            if (texts[i]->len > LIMIT_RECORD_BYTES)
                st = error_set(err, ERR_RUN, "the program wrote more than the limit of %zu MB",
                               LIMIT_RECORD_BYTES >> 20);
            pipes[i].fd = got ? pipes[i].fd : -1;
            log_whole_lines(&lines[i], !got);
        }
    }
    buf_free(&lines[0]);
    buf_free(&lines[1]);
    return st;
}

/* A process that leads its own session, as a server's run does, has only its descendants in its
 * group, and no terminal to pass a stop on to them. */
static void
stop_program(pid_t pid)
{
    bool is_alone = process_stop_requested() && getsid(0) == getpid();
    kill(is_alone && signal(SIGTERM, SIG_IGN) != SIG_ERR ? 0 : pid, SIGTERM);
}

Status
program_start(Arena *arena, const Program *program, int channel, int errors, pid_t *pid, Error *err)
{
    return spawn(arena, program, channel, channel, errors, pid, err);
}

int
program_wait(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

Status
program_run(Arena *arena, const Program *program, int *exit_status, Error *err)
{
    if (!program->arguments.count)
        return error_set(err, ERR_RUN, "the command is empty");
    int out[] = {-1, -1}, errors[] = {-1, -1};
    pid_t pid = 0;
    Status st = pipe2(out, O_CLOEXEC) || pipe2(errors, O_CLOEXEC)
                    ? error_system(err, "cannot make a pipe")
                    : spawn(arena, program, -1, out[1], errors[1], &pid, err);
    bool started = st == OK;
    close(out[1]);
    close(errors[1]);
    if (started)
        st = read_outputs(program, out[0], errors[0], err);
    close(out[0]);
    close(errors[0]);
    if (started && st != OK)
        stop_program(pid);
    *exit_status = started ? program_wait(pid) : 0;
    return st;
}
