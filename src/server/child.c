/* Starts children, and gathers what they write. */
#include "server/child.h"

#include "base/file.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ASK_SECONDS = 60, LARGEST_ANSWER_BYTES = 64 << 20, MESSAGE_BYTES = 64 << 10 };
enum { TICK_MS = 100, READ_BYTES = 64 << 10, LOWEST_SPARE_FD = 8 };

typedef struct {
    TextList argv, environment;
    int given[1 + CHILD_STREAMS]; /* become its descriptors 0 to 3 */
    struct pollfd taken[CHILD_STREAMS];
} Launch;

static void
list_arguments(Arena *arena, const Server *server, const ChildSpec *spec, Launch *launch)
{
    *LIST_ADD(arena, &launch->argv) = "samovar";
    *LIST_ADD(arena, &launch->argv) = spec->arguments[0];
    for (int i = 0; i < server->shared_flags.count; i++)
        *LIST_ADD(arena, &launch->argv) = server->shared_flags.items[i];
    for (const char *const *each = spec->arguments + 1; *each; each++)
        *LIST_ADD(arena, &launch->argv) = *each;
    *LIST_ADD(arena, &launch->argv) = NULL;
    for (int i = 0; i < spec->variables.count; i++)
        *LIST_ADD(arena, &launch->environment) = spec->variables.items[i];
    for (char **each = environ; *each; each++)
        if (!str_starts_with(str_of(*each), STR("SAMOVAR_TOKEN=")))
            *LIST_ADD(arena, &launch->environment) = *each;
    *LIST_ADD(arena, &launch->environment) = NULL;
}

static Status
open_streams(Launch *launch, Str input, Error *err)
{
    launch->given[0] = memfd_create("input", MFD_CLOEXEC);
    if (launch->given[0] < 0)
        return error_system(err, "cannot start a process");
    TRY(file_write_at(launch->given[0], "a child's input", input, 0, err));
    for (int i = 0; i < CHILD_STREAMS; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return error_system(err, "cannot start a process");
        launch->taken[i] = (struct pollfd){ends[0], POLLIN, 0};
        launch->given[i + 1] = ends[1];
    }
    return OK;
}

/* Between fork and exec, so only system calls. */
static _Noreturn void
become_child(Launch *launch, pid_t parent)
{
    bool ready = setsid() >= 0 && prctl(PR_SET_PDEATHSIG, SIGUSR2) == 0 &&
                 signal(SIGUSR2, SIG_DFL) != SIG_ERR && signal(SIGTERM, SIG_DFL) != SIG_ERR &&
                 getppid() == parent;
    for (int i = 0; i <= CHILD_STREAMS; i++)
        launch->given[i] = fcntl(launch->given[i], F_DUPFD, LOWEST_SPARE_FD);
    for (int i = 0; i <= CHILD_STREAMS; i++)
        ready &= dup2(launch->given[i], i) == i;
    closefrom(CHILD_STREAMS + 1);
    if (ready)
        execve("/proc/self/exe", (char **)launch->argv.items, (char **)launch->environment.items);
    _exit(127);
}

/* Passes on what is waiting, and says whether there was anything. */
static bool
relay(Launch *launch, const ChildSpec *spec, char *buffer, int timeout_ms)
{
    if (poll(launch->taken, CHILD_STREAMS, timeout_ms) <= 0)
        return false;
    for (int i = 0; i < CHILD_STREAMS; i++) {
        struct pollfd *stream = &launch->taken[i];
        ssize_t got = stream->revents ? read(stream->fd, buffer, READ_BYTES) : -1;
        if (got > 0)
            spec->receive(spec->context, (ChildStream)i, (Str){buffer, (size_t)got});
        if (got == 0) {
            close(stream->fd);
            stream->fd = -1;
        }
    }
    return true;
}

/* Its end is that of the process, not of its output, which a program that it left may hold open. */
static int
watch(Launch *launch, const ChildSpec *spec, pid_t pid, char *buffer)
{
    enum { MOST_LAST_READS = 64 };
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        int wanted = spec->signal(spec->context);
        if (wanted)
            kill(wanted == SIGKILL ? -pid : pid, wanted);
        relay(launch, spec, buffer, launch->taken[CHILD_ERR].fd < 0 ? 1 : TICK_MS);
    }
    if (!WIFEXITED(status))
        kill(-pid, SIGKILL);
    for (int i = 0; i < MOST_LAST_READS && relay(launch, spec, buffer, 0); i++)
        continue;
    return status;
}

Status
child_run(const Server *server, const ChildSpec *spec, int *wait_status, Error *err)
{
    Arena arena = {0};
    Launch launch = {.given = {-1, -1, -1, -1}, .taken = {{-1}, {-1}, {-1}}};
    list_arguments(&arena, server, spec, &launch);
    Status st = open_streams(&launch, spec->input, err);
    pid_t parent = getpid(), pid = st == OK ? fork() : -1;
    if (pid == 0)
        become_child(&launch, parent);
    if (st == OK && pid < 0)
        st = error_system(err, "cannot start a process");
    for (int i = 0; i <= CHILD_STREAMS; i++)
        if (launch.given[i] >= 0)
            close(launch.given[i]);
    if (st == OK)
        *wait_status = watch(&launch, spec, pid, arena_alloc(&arena, READ_BYTES));
    for (int i = 0; i < CHILD_STREAMS; i++)
        if (launch.taken[i].fd >= 0)
            close(launch.taken[i].fd);
    arena_free(&arena);
    return st;
}

void
child_explain(int wait_status, Str messages, Error *err)
{
    static const Str mark = {"samovar: ", sizeof "samovar: " - 1};
    if (WIFSIGNALED(wait_status)) {
        error_format(err, "the process was ended by signal %d (%s)", WTERMSIG(wait_status),
                     sigdescr_np(WTERMSIG(wait_status)));
        return;
    }
    error_format(err, "the process ended with status %d", WEXITSTATUS(wait_status));
    for (size_t at = 0; at < messages.len; at++)
        if ((!at || messages.ptr[at - 1] == '\n') &&
            str_starts_with(str_slice(messages, at, messages.len), mark))
            error_format(err, "%.*s",
                         STR_ARG(str_trim(str_slice(messages, at + mark.len, messages.len))));
}

typedef struct {
    const Server *server;
    Buf answer, messages;
    int64_t deadline_ns;
    bool late, flooded;
} Question;

static void
gather(void *context, ChildStream stream, Str bytes)
{
    Question *question = context;
    if (stream == CHILD_ERR && question->messages.len > MESSAGE_BYTES)
        question->messages.len = 0;
    question->flooded |= question->answer.len > LARGEST_ANSWER_BYTES;
    if (!question->flooded)
        buf_add_str(stream == CHILD_OUT ? &question->answer : &question->messages, bytes);
}

static int
enforce_limits(void *context)
{
    Question *question = context;
    question->late |= process_clock_ns() > question->deadline_ns || question->server->stopping;
    return question->late || question->flooded ? SIGKILL : 0;
}

Status
child_ask(const Server *server, Arena *arena, const char *const *arguments, Str input, Str *answer,
          Error *err)
{
    Question question = {server,
                         .deadline_ns = process_clock_ns() + ASK_SECONDS * INT64_C(1000000000)};
    ChildSpec spec = {arguments, {0}, input, gather, enforce_limits, &question};
    int status = 0;
    Status st = child_run(server, &spec, &status, err);
    if (st == OK && question.flooded)
        st = error_set(err, ERR_USAGE, "the answer is over %d MiB; ask for fewer rows",
                       LARGEST_ANSWER_BYTES >> 20);
    else if (st == OK && status && question.late)
        st = error_set(err, ERR_CANCELLED, "there was no answer within %d seconds", ASK_SECONDS);
    else if (st == OK && status) {
        child_explain(status, buf_str(&question.messages), err);
        st = ERR_USAGE;
    }
    answer->len = question.answer.len;
    answer->ptr = buf_finish(&question.answer, arena);
    buf_free(&question.messages);
    return st;
}
