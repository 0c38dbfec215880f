/* Starts spark-submit and talks to the script. Each message is a size and a parcel. */
#include "cluster/spark.h"

#include "base/embed.h"
#include "base/file.h"
#include "base/log.h"
#include "base/parcel.h"
#include "base/process.h"
#include "base/program.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

EMBED_TEXT(spark_driver_script, "driver.py");

enum { TICK_MS = 200, READ_BYTES = 64 << 10 };

struct Spark {
    Arena *arena;
    SparkOptions options;
    const char *folder;
    int folder_fd, listener, link, log;
    pid_t pid; /* 0 once it has ended */
    bool is_idle;
    off_t log_offset;
    Buf unread_log;
    const char *first_error, *last_line; /* of the log */
};

/* ---- Starting ---- */

static Status
open_private(const Spark *spark, const char *name, int *fd, Error *err)
{
    *fd = openat(spark->folder_fd, name, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return *fd < 0 ? error_system(err, "cannot write in %s", spark->folder) : OK;
}

static Status
prepare_folder(Spark *spark, Error *err)
{
    char *folder = arena_printf(spark->arena, "%s/samovar-spark-XXXXXX",
                                file_absolute_path(spark->arena, str_of(file_temp_folder())));
    if (!mkdtemp(folder))
        return error_system(err, "cannot make a folder in %s", file_temp_folder());
    spark->folder = folder;
    spark->folder_fd = open(folder, O_PATH | O_CLOEXEC);
    TRY(open_private(spark, "log", &spark->log, err));
    if (symlinkat(spark->options.folder, spark->folder_fd, "parts") != 0)
        return error_system(err, "cannot write in %s", folder);
    int script = -1;
    TRY(open_private(spark, "driver.py", &script, err));
    Status st = file_write(script, folder, str_of(spark_driver_script), err);
    close(script);
    TRY(st);
    /* By the descriptor, since a socket's path must be short. */
    struct sockaddr_un address = {AF_UNIX};
    (void)snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/link",
                   spark->folder_fd);
    spark->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (spark->listener < 0 ||
        bind(spark->listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(spark->listener, 1) != 0)
        return error_system(err, "cannot make a socket in %s", folder);
    return OK;
}

Status
spark_start(Arena *arena, const SparkOptions *options, Spark **made, Error *err)
{
    Spark *spark = *made = NEW(arena, Spark);
    *spark = (Spark){arena, *options, .folder_fd = -1, .listener = -1, .link = -1, .log = -1};
    TRY(prepare_folder(spark, err));
    const char *home = getenv("SPARK_HOME");
    const char *submit =
        home && *home ? arena_printf(arena, "%s/bin/spark-submit", home) : "spark-submit";
    const char *first[] = {submit,   "--master", options->master, "--deploy-mode",
                           "client", "--name",   options->name};
    Program program = {0};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        *LIST_ADD(arena, &program.arguments) = first[i];
    for (int i = 0; i < options->settings.count; i++) {
        *LIST_ADD(arena, &program.arguments) = "--conf";
        *LIST_ADD(arena, &program.arguments) = options->settings.items[i];
    }
    *LIST_ADD(arena, &program.arguments) = arena_printf(arena, "%s/driver.py", spark->folder);
    *LIST_ADD(arena, &program.arguments) = spark->folder;
    Status st = program_start(arena, &program, spark->log, spark->log, &spark->pid, err);
    if (st != OK)
        error_append(err, "; --spark needs it on the PATH, or SPARK_HOME set");
    return st;
}

/* ---- Waiting ---- */

/* The scheduler's warnings tell why a run waits or slows: no free worker, or one that was lost. */
static void
read_log_line(Spark *spark, Str line)
{
    const char *text = arena_text(spark->arena, str_trim(line));
    bool is_error = strstr(text, " ERROR ") != NULL;
    if (strstr(text, " TaskSchedulerImpl: ") && (is_error || strstr(text, " WARN ")))
        log_line("Spark: %s", strstr(text, ": ") + 2);
    if (!spark->first_error && (is_error || strstr(text, "Exception") || strstr(text, "Error")))
        spark->first_error = text;
    if (*text)
        spark->last_line = text;
}

static void
read_log(Spark *spark)
{
    Buf *unread = &spark->unread_log;
    for (ssize_t got; (got = pread(spark->log, buf_reserve(unread, READ_BYTES), READ_BYTES,
                                   spark->log_offset)) > 0;) {
        spark->log_offset += got;
        unread->len += (size_t)got;
        size_t start = 0;
        for (const char *end; (end = memchr(unread->data + start, '\n', unread->len - start));) {
            read_log_line(spark, str_slice(buf_str(unread), start, (size_t)(end - unread->data)));
            start = (size_t)(end - unread->data) + 1;
        }
        unread->len -= start;
        memmove(unread->data, unread->data + start, unread->len);
    }
}

static Status
fail_with_log(Spark *spark, const char *what, Error *err)
{
    read_log(spark);
    error_format(err, "Spark at %s: %s", spark->options.master, what);
    const char *said = spark->first_error ? spark->first_error : spark->last_line;
    if (said)
        error_append(err, "\nIts log says: %s", said);
    return ERR_RUN;
}

static Status
wait_for(Spark *spark, int fd, short event, Error *err)
{
    for (;;) {
        TRY(process_check_stop(err));
        if (poll(&(struct pollfd){fd, event}, 1, spark->pid ? TICK_MS : 0) > 0)
            return OK;
        if (!spark->pid)
            return fail_with_log(spark, "spark-submit ended too soon", err);
        read_log(spark);
        if (waitpid(spark->pid, NULL, WNOHANG) == spark->pid)
            spark->pid = 0;
    }
}

/* Sends or receives all of the bytes. */
static Status
transfer(Spark *spark, short event, void *bytes, size_t size_bytes, Error *err)
{
    for (size_t done = 0; done < size_bytes;) {
        TRY(wait_for(spark, spark->link, event, err));
        char *at = (char *)bytes + done;
        ssize_t moved = event == POLLIN ? read(spark->link, at, size_bytes - done)
                                        : write(spark->link, at, size_bytes - done);
        if (moved <= 0 && (moved == 0 || (errno != EINTR && errno != EAGAIN)))
            return fail_with_log(spark, "its driver has ended", err);
        done += (size_t)MAX(moved, 0);
    }
    return OK;
}

static Status
send_message(Spark *spark, Buf *message, Error *err)
{
    Status st = transfer(spark, POLLOUT, &message->len, sizeof message->len, err);
    if (st == OK)
        st = transfer(spark, POLLOUT, message->data, message->len, err);
    buf_free(message);
    return st;
}

/* ---- The engine ---- */

/* Tasks use the libraries that binding their steps has loaded here. None uses the warehouse. */
static int
put_library(struct dl_phdr_info *library, size_t size_bytes, void *message)
{
    const char *path = library->dlpi_name;
    if (strchr(path, '/') && library->dlpi_addr != getauxval(AT_BASE) && !strstr(path, "libduckdb"))
        parcel_put_str(message, str_of(path));
    return 0;
}

static int
put_loader(struct dl_phdr_info *library, size_t size_bytes, void *message)
{
    if (library->dlpi_addr == getauxval(AT_BASE))
        parcel_put_str(message, str_of(library->dlpi_name));
    return 0;
}

static Status
greet(Spark *spark, Error *err)
{
    TRY(wait_for(spark, spark->listener, POLLIN, err));
    spark->link = accept4(spark->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (spark->link < 0)
        return error_system(err, "cannot talk to Spark's driver");
    char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return error_system(err, "cannot find this program, to send it to the workers");
    Buf message = {0};
    dl_iterate_phdr(put_loader, &message);
    parcel_put_str(&message, str_of(program));
    dl_iterate_phdr(put_library, &message);
    free(program);
    return send_message(spark, &message, err);
}

/* ---- Jobs ---- */

static void
put_work(Buf *message, const SparkWork *work)
{
    Buf packed = {0};
    parcel_put_str(&packed, work->job);
    for (int i = 0; i < work->tasks.count; i++)
        parcel_put_str(&packed, work->tasks.items[i]);
    parcel_put_str(message, buf_str(&packed));
    buf_free(&packed);
}

Status
spark_run(Spark *spark, const char *title, const SparkWork *dealing, const SparkWork *work,
          Str **results, Error *err)
{
    if (spark->link < 0)
        TRY(greet(spark, err));
    spark->is_idle = false;
    Buf message = {0};
    parcel_put_str(&message, str_of(title));
    put_work(&message, dealing);
    put_work(&message, work);
    TRY(send_message(spark, &message, err));
    size_t size_bytes = 0;
    TRY(transfer(spark, POLLIN, &size_bytes, sizeof size_bytes, err));
    char *bytes = arena_alloc(spark->arena, size_bytes);
    TRY(transfer(spark, POLLIN, bytes, size_bytes, err));
    spark->is_idle = true;
    Parcel reply = {spark->arena, {bytes, size_bytes}};
    Str failure = parcel_take_str(&reply);
    if (failure.len)
        return fail_with_log(spark, arena_text(spark->arena, failure), err);
    *results = NEW_ARRAY(spark->arena, Str, work->tasks.count);
    for (int i = 0; i < work->tasks.count; i++)
        (*results)[i] = parcel_take_str(&reply);
    return OK;
}

void
spark_stop(Spark *spark)
{
    if (!spark)
        return;
    /* An idle script ends when the link does. */
    int fds[] = {spark->link, spark->listener, spark->log, spark->folder_fd};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    if (spark->pid && !spark->is_idle)
        kill(spark->pid, SIGTERM);
    if (spark->pid)
        program_wait(spark->pid);
    if (spark->folder)
        (void)!file_remove_folder(spark->folder, &(Error){0});
    buf_free(&spark->unread_log);
}
