/* libFuzzer's entry points. FUZZ_TARGET names the target, and the program must be started in a
 * folder of its own: see campaign.py. */
#include "base/file.h"
#include "base/mem.h"
#include "base/utf8.h"
#include "cli/cli.h"
#include "fuzz/fuzz.h"
#include "io/remote.h"

#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

/* A hang is measured in processor time, so that a busy machine cannot cause one. */
enum { HANG_SECONDS = 20 };

typedef struct {
    const char *name, *libraries;
    void (*run)(Arena *arena, Str input);
} Target;

static const Target targets[] = {
#define TARGET(name, libraries) {#name, libraries, fuzz_##name},
#include "fuzz/targets.def"
#undef TARGET
};

static const Target *target;

void
fuzz_fail(const char *file, int line, const char *what)
{
    char summary[512];
    (void)snprintf(summary, sizeof summary, "SUMMARY: %s:%d: expected %s", basename(file), line,
                   what);
    __sanitizer_report_error_summary(summary);
    abort();
}

const char *
fuzz_take_line(Arena *arena, Str *input)
{
    const char *end = memchr(input->ptr, '\n', input->len);
    Str line = {input->ptr, end ? (size_t)(end - input->ptr) : input->len};
    *input = str_slice(*input, line.len + (end != NULL), input->len);
    return arena_text(arena, line);
}

size_t
fuzz_take_choice(Str *input, size_t count)
{
    size_t choice = (unsigned char)input->ptr[0] % count;
    *input = str_slice(*input, input->len > 0, input->len);
    return choice;
}

bool
fuzz_is_utf8(Str text)
{
    return utf8_is_valid(text.ptr, text.len);
}

void
fuzz_write(const char *path, Str content)
{
    Error err;
    unlink(path); /* truncating would make some file systems flush it */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    EXPECT(fd >= 0 && file_write(fd, path, content, &err) == OK && close(fd) == 0);
}

Status
fuzz_command(Arena *arena, const char *const *arguments, Error *err)
{
    const Command *const *command = commands;
    while (!text_equal((*command)->name, arguments[0]))
        command++;
    Cli cli = {.arena = arena};
    EXPECT(cli_parse_arguments(&cli, *command, (char **)arguments + 1, err) == OK);
    return (*command)->run(&cli, err);
}

static void
report_hang(int signal_number)
{
    fuzz_fail(__FILE__, __LINE__, "no hang");
}

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (text_equal(targets[i].name, getenv("FUZZ_TARGET")))
            target = &targets[i];
    EXPECT(target != NULL);
    EXPECT(signal(SIGPROF, report_hang) != SIG_ERR);
    remote_stay_offline();
    sandbox_enter(target->libraries);
    return 0;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = HANG_SECONDS}, NULL);
    Arena arena = {0};
    char *copy = mem_alloc(size + TEXT_PADDING);
    memcpy(copy, data, size);
    memset(copy + size, '7', TEXT_PADDING);
    copy[size] = '\0';
    target->run(&arena, (Str){copy, size});
    arena_free(&arena);
    free(copy);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return 0;
}
