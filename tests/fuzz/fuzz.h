/* What the fuzz targets share. A target gets an arena that is freed after each input, and the input
 * in a heap block of its own, with a NUL after it and the padding that our scanners count on. */
#pragma once

#include "base/buf.h"

#define TARGET(name, libraries) void fuzz_##name(Arena *arena, Str input);
#include "fuzz/targets.def"
#undef TARGET

/* Reports a broken promise as a finding. */
#define EXPECT(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *what);

/* Takes the first line off the input, up to any NUL in it. */
const char *fuzz_take_line(Arena *arena, Str *input);
/* Takes the first byte off it, as a number below `count`. */
size_t fuzz_take_choice(Str *input, size_t count);
bool fuzz_is_utf8(Str text);

/* Writes a file in the scratch folder, which is the working directory. */
void fuzz_write(const char *path, Str content);
/* Does what `samovar ARGUMENTS` does. */
MUST_USE Status fuzz_command(Arena *arena, const char *const *arguments, Error *err);
#define FUZZ_COMMAND(arena, err, ...)                                                              \
    fuzz_command(arena, (const char *const[]){__VA_ARGS__, NULL}, err)

/* From here on the process starts no program, loads only those libraries, and writes only under
 * the working directory. */
void sandbox_enter(const char *libraries);
/* What stands in for that function of CivetWeb, or NULL. */
void *http_stand_in(const char *name);
