/* Turns a user's code into a class, and builds and runs the JVM's command line. */
#include "steps/java/jvm.h"

#include "base/embed.h"
#include "base/limits.h"
#include "base/program.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

EMBED_TEXT(java_values, "steps/java/runtime/Values.java");
EMBED_TEXT(java_wire, "steps/java/runtime/Wire.java");
EMBED_TEXT(java_step, "steps/java/runtime/Step.java");
EMBED_TEXT(jvm_rhino_source, "steps/java/runtime/Rhino.java");
EMBED_TEXT(java_utilities, "steps/java/runtime/Utilities.java");

static const char kettle_package[] = "org.pentaho.di.";

/* The length of the comment or literal that starts there, or 0. */
static size_t
inert_length(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end - at) + 2 : strlen(at);
    }
    if (*at != '"' && *at != '\'')
        return 0;
    size_t length = 1;
    while (at[length] && at[length] != *at && at[length] != '\n')
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return length + (at[length] == *at);
}

static size_t
name_length(const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || (at[length] & 0x80) ||
           (at[length] && strchr("_$.", at[length])))
        length++;
    return length;
}

bool
jvm_code_names(const char *code, const char *variable)
{
    for (const char *at = code; *at;) {
        size_t inert = inert_length(at), length = inert ? inert : name_length(at);
        if (!inert && !isdigit((unsigned char)*at) &&
            str_equal((Str){at, MIN(length, strcspn(at, "."))}, str_of(variable)) && *variable &&
            !text_is_among(
                variable,
                "new null true false int long double float char byte short boolean instanceof"))
            return true;
        at += MAX(length, 1);
    }
    return false;
}

/* Imports move to `imports`. Our API has no packages, so Kettle's are taken off its names. */
static void
split_class(Arena *arena, const char *code, Buf *imports, Buf *body, const char **library)
{
    for (const char *at = code; *at;) {
        size_t inert = inert_length(at), length = inert ? inert : MAX(name_length(at), 1);
        Str word = {at, length};
        if (!inert && str_equal(word, STR("import")) && strchr(at, ';')) {
            Str name = str_trim((Str){at + length, strcspn(at + length, ";")});
            const char *text = arena_text(arena, name);
            const char *path = str_starts_with(name, STR("static ")) ? text + 7 : text;
            if (!str_starts_with(str_of(path), str_of(kettle_package))) {
                buf_printf(imports, "import %.*s; ", STR_ARG(name));
                if (!str_starts_with(str_of(path), STR("java")) &&
                    !str_starts_with(str_of(path), STR("org.w3c.")) &&
                    !str_starts_with(str_of(path), STR("org.xml.")))
                    *library = path;
            }
            at = strchr(at, ';') + 1;
            continue;
        }
        if (!inert && str_starts_with(word, str_of(kettle_package)))
            while (word.len && !isupper((unsigned char)*word.ptr))
                word = (Str){word.ptr + 1, word.len - 1};
        buf_add_str(body, word);
        at += length;
    }
}

Status
jvm_source(Arena *arena, const char *code, const PairList *classes, Str *source, Error *err)
{
    Buf imports = {0}, body = {0};
    const char *library = NULL;
    /* The user's code starts on line 1, so the compiler's line numbers are theirs. */
    buf_add_text(&body, "class Launch { public static void main(String[] files) { if (files.length "
                        "> 0) TransformClassBase.launch(files); } } "
                        "class Processor extends TransformClassBase { ");
    split_class(arena, code, &imports, &body, &library);
    for (int i = 0; i < classes->count; i++) {
        const Pair *helper = &classes->items[i];
        buf_printf(&body, "\n} class %s { ", helper->name);
        split_class(arena, helper->value ? helper->value : "", &imports, &body, &library);
    }
    buf_printf(&imports, "%s\n}\n%s%s%s%s", buf_text(&body), java_values, java_wire, java_step,
               java_utilities);
    buf_free(&body);
    *source = str_of(buf_finish(&imports, arena));
    if (library && !getenv("CLASSPATH"))
        return error_set(err, ERR_OFFLINE, "the code needs Java, with %s on the CLASSPATH",
                         library);
    return OK;
}

static const char *
path_of(Arena *arena, int fd)
{
    return arena_printf(arena, "/proc/%d/fd/%d", (int)getpid(), fd);
}

/* The compiler's first complaint, from "PATH:LINE: error: TEXT" and the lines on its symbol. */
static Status
blame_code(Arena *arena, const char *output, Error *err)
{
    const char *mark = strstr(output, ": error: "), *line = mark;
    if (!mark)
        return error_set(err, ERR_OFFLINE, "the code needs a Java development kit, 11 or later: %s",
                         SHOW(str_of(output)));
    while (line > output && line[-1] != ':')
        line--;
    const char *text = mark + strlen(": error: "), *symbol = strstr(text, "  symbol:");
    if (!strncmp(text, "package org.", strlen("package org.")) ||
        !strncmp(text, "package com.", strlen("package com.")))
        return error_set(err, ERR_OFFLINE, "the code needs Java, with %.*s on the CLASSPATH",
                         (int)strcspn(text + strlen("package "), " "), text + strlen("package "));
    const char *next = strstr(text, ": error: "), *detail = "";
    if (symbol && (!next || symbol < next)) {
        symbol += strlen("  symbol:");
        detail =
            arena_printf(arena, ": %.*s", STR_ARG(str_trim((Str){symbol, strcspn(symbol, "\n")})));
    }
    return error_set(err, ERR_USAGE, "line %.*s of the Java code: %.*s%s", (int)(mark - line), line,
                     (int)strcspn(text, "\n"), text, detail);
}

TextList
jvm_command(Arena *arena, const Budget *budget, int source)
{
    size_t heap_bytes = MAX(budget->limit_bytes, LIMIT_LEAST_SCRIPT_BYTES);
    const char *const words[] = {"java",
                                 "-Dfile.encoding=UTF-8",
                                 "-Duser.language=en", /* as our own masks, on any machine */
                                 "-Duser.country=US",
                                 "-XX:+UseSerialGC",
                                 arena_printf(arena, "-Xmx%zum", heap_bytes >> 20),
                                 "-XX:-UsePerfData",
                                 "-Xlog:disable",
                                 "--source",
                                 "11",
                                 path_of(arena, source)};
    TextList command = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        *LIST_ADD(arena, &command) = words[i];
    return command;
}

Status
jvm_run(Arena *arena, const Budget *budget, int source, const int *files, int count, Error *err)
{
    Buf output = {0};
    Program program = {.arguments = jvm_command(arena, budget, source),
                       .errors = count ? NULL : &output};
    for (int i = 0; i < count; i++)
        *LIST_ADD(arena, &program.arguments) = path_of(arena, files[i]);
    int exit_status = 0;
    Status st = program_run(arena, &program, &exit_status, err);
    const char *said = buf_finish(&output, arena);
    if (st == ERR_RUN && !count)
        return error_set(err, ERR_OFFLINE, "the code needs Java: install default-jdk-headless");
    TRY(st);
    if (exit_status && !count)
        return blame_code(arena, said, err);
    return exit_status ? error_set(err, ERR_RUN, "Java ended with status %d", exit_status) : OK;
}
