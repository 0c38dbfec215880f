/* Starts the JVM with a socket as its input and output, and says why when it ends too soon. */
#include "steps/script/rhino.h"

#include "base/file.h"
#include "base/process.h"
#include "base/program.h"
#include "steps/java/jvm.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_BYTES = 16 << 10, STOP_CHECK_MS = 200 };

static Status
start(Rhino *rhino, Arena *arena, Error *err)
{
    *rhino = (Rhino){
        .budget = rhino->budget, .started = true, .channel = -1, .source = -1, .errors = -1};
    TRY(file_open_temp(&rhino->source, err));
    TRY(file_open_temp(&rhino->errors, err));
    TRY(file_write(rhino->source, "a temporary file", str_of(jvm_rhino_source), err));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(err, "cannot make a socket");
    rhino->channel = ends[0];
    const char *own = getenv("CLASSPATH");
    Program program = {.arguments = jvm_command(arena, rhino->budget, rhino->source)};
    *LIST_ADD(arena, &program.environment) = arena_printf(
        arena, "CLASSPATH=%s%s/usr/share/java/rhino.jar", own ? own : "", own ? ":" : "");
    Status st = program_start(arena, &program, ends[1], rhino->errors, &rhino->pid, err);
    close(ends[1]);
    return st == OK ? OK
                    : error_set(err, ERR_OFFLINE,
                                "the script needs Java and Rhino: install default-jdk-headless "
                                "and librhino-java");
}

static Status
explain_end(Rhino *rhino, Arena *arena, Error *err)
{
    TRY(process_check_stop(err));
    char *said = NEW_ARRAY(arena, char, READ_BYTES + 1);
    if (pread(rhino->errors, said, READ_BYTES, 0) <= 0)
        return error_set(err, ERR_RUN, "Java ended before the script had finished");
    if (strstr(said, "org.mozilla.javascript does not exist"))
        return error_set(err, ERR_OFFLINE,
                         "the script needs Rhino: install librhino-java, or put it on the "
                         "CLASSPATH");
    if (strstr(said, "jdk.compiler"))
        return error_set(err, ERR_OFFLINE,
                         "the script needs a Java development kit: install default-jdk-headless");
    return error_set(err, ERR_RUN, "%.*s", STR_ARG(str_trim(str_of(said))));
}

static Status
receive(Rhino *rhino, Arena *arena, Buf *line, Error *err)
{
    while (!line->len || line->data[line->len - 1] != '\n') {
        TRY(process_check_stop(err));
        if (poll(&(struct pollfd){rhino->channel, POLLIN}, 1, STOP_CHECK_MS) <= 0)
            continue;
        ssize_t got = read(rhino->channel, buf_reserve(line, READ_BYTES), READ_BYTES);
        if (got == 0 || (got < 0 && errno != EINTR))
            return explain_end(rhino, arena, err);
        line->len += (size_t)MAX(got, 0);
    }
    return OK;
}

static Status
exchange(Rhino *rhino, Arena *arena, const char *line, const char **answer, Error *err)
{
    if (!rhino->started)
        TRY(start(rhino, arena, err));
    if (file_write(rhino->channel, "Java", str_of(line), err) != OK)
        return explain_end(rhino, arena, err);
    Buf received = {0};
    Status st = receive(rhino, arena, &received, err);
    *answer = buf_finish(&received, arena);
    return st;
}

Status
rhino_exchange(Rhino *rhino, Arena *arena, const char *line, const char **answer, Error *err)
{
    if (rhino->status == OK)
        rhino->status = exchange(rhino, arena, line, answer, &rhino->failure);
    if (rhino->status != OK)
        *err = rhino->failure;
    return rhino->status;
}

void
rhino_close(Rhino *rhino)
{
    if (!rhino->started)
        return;
    if (rhino->pid > 0 && rhino->status != OK)
        kill(rhino->pid, SIGKILL);
    close(rhino->channel); /* at which Java ends */
    if (rhino->pid > 0)
        program_wait(rhino->pid);
    close(rhino->source);
    close(rhino->errors);
}
