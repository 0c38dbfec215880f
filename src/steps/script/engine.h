/* JavaScript, on JavaScriptCore. An engine is one global scope with the files of runtime/ loaded in
 * it. C calls the functions of its object `samovar` with JSON text and gets JSON text back, so a
 * whole batch crosses at once. One thread at a time may use an engine. */
#pragma once

#include "base/key_table.h"
#include "engine/call.h"
#include "steps/common/time_limit.h"
#include "steps/script/rhino.h"

typedef struct ScriptEngine ScriptEngine;

/* What scripts can reach outside. */
typedef struct {
    const char *name; /* of the step or entry, for its log lines */
    const Settings *settings;
    const Scope *scope;
    CallFrame *call;
    int64_t time_limit_s; /* of processor time on one row */

    Arena arena; /* the rest is host.c's */
    KeyTable cast_keys;
    LIST(const struct Cast *) casts;
    Rhino rhino;
} ScriptHost;

/* The host is copied. */
MUST_USE Status script_engine_new(const ScriptHost *host, ScriptEngine **engine, Error *err);
/* NULL is fine. */
void script_engine_free(ScriptEngine *engine);

/* Whether a script has had to be given to a JVM. */
bool script_engine_uses_java(const ScriptEngine *engine);

/* ERR_RUN with what the function threw; ERR_OFFLINE if it needs something of Java's that is not
 * installed. The result is padded, in the arena. */
MUST_USE Status script_engine_call(ScriptEngine *engine, const char *function, Buf *json,
                                   Arena *arena, Str *result, Error *err);

/* host.c: serves `host(name, ...)` in a script. Arguments and the result are text, or NULL. */
enum { HOST_ARGUMENTS = 6 };
MUST_USE Status script_host_call(ScriptHost *host, Arena *arena, const char *name,
                                 const char *const *arguments, const char **result, Error *err);
void script_host_free(ScriptHost *host);
