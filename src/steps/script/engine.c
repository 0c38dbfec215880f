/* Starts JavaScriptCore, calls into it, and stops scripts that run away. */
#include "steps/script/engine.h"

#include "base/dynlib.h"
#include "base/embed.h"
#include "base/limits.h"
#include "base/mem.h"
#include "base/process.h"
#include "data/json_text.h"

#include <JavaScriptCore/JavaScript.h>
#include <inttypes.h>
#include <sys/resource.h>

/* Exported, but in no public header. */
typedef bool (*ShouldTerminate)(JSContextRef context, void *data);
void JSContextGroupSetExecutionTimeLimit(JSContextGroupRef group, double seconds,
                                         ShouldTerminate callback, void *data);
JSObjectRef JSGetMemoryUsageStatistics(JSContextRef context);

#define JSC_FUNCTIONS(X)                                                                           \
    X(JSClassCreate)                                                                               \
    X(JSClassRelease)                                                                              \
    X(JSContextGetGlobalObject)                                                                    \
    X(JSContextGetGroup)                                                                           \
    X(JSContextGroupSetExecutionTimeLimit)                                                         \
    X(JSEvaluateScript)                                                                            \
    X(JSGetMemoryUsageStatistics)                                                                  \
    X(JSValueToNumber)                                                                             \
    X(JSGlobalContextCreate)                                                                       \
    X(JSGlobalContextRelease)                                                                      \
    X(JSObjectCallAsFunction)                                                                      \
    X(JSObjectGetPrivate)                                                                          \
    X(JSObjectGetProperty)                                                                         \
    X(JSObjectMake)                                                                                \
    X(JSObjectMakeError)                                                                           \
    X(JSObjectMakeTypedArrayWithBytesNoCopy)                                                       \
    X(JSObjectSetProperty)                                                                         \
    X(JSStringCreateWithUTF8CString)                                                               \
    X(JSStringGetMaximumUTF8CStringSize)                                                           \
    X(JSStringGetUTF8CString)                                                                      \
    X(JSStringRelease)                                                                             \
    X(JSValueIsNull)                                                                               \
    X(JSValueIsUndefined)                                                                          \
    X(JSValueMakeNull)                                                                             \
    X(JSValueMakeString)                                                                           \
    X(JSValueToStringCopy)
DYNLIB_DECLARE(jsc, JSC_FUNCTIONS)
DYNLIB_DEFINE(jsc, "libjavascriptcoregtk-4.1.so.0", JSC_FUNCTIONS)

EMBED_TEXT(script_runtime_java, "steps/script/runtime/java.js");
EMBED_TEXT(script_runtime_dates, "steps/script/runtime/dates.js");
EMBED_TEXT(script_runtime_functions, "steps/script/runtime/functions.js");
EMBED_TEXT(script_runtime_value, "steps/script/runtime/value.js");
EMBED_TEXT(script_runtime_rhino, "steps/script/runtime/rhino.js");
EMBED_TEXT(script_runtime_program, "steps/script/runtime/program.js");

enum { TICKS_A_SECOND = 20 };

struct ScriptEngine {
    ScriptHost host;
    JSGlobalContextRef context;
    JSObjectRef functions;
    Arena scratch;
    volatile int32_t progress; /* the script counts its rows here */
    int32_t last_progress;
    int64_t idle_ticks;
    size_t weighed_at_bytes; /* the process's peak when the script's heap was last measured */
    bool timed_out, is_too_large;
};

static JSValueRef
make_text(JSContextRef context, const char *text)
{
    if (!text)
        return jsc.JSValueMakeNull(context);
    JSStringRef string = jsc.JSStringCreateWithUTF8CString(text);
    JSValueRef value = jsc.JSValueMakeString(context, string);
    jsc.JSStringRelease(string);
    return value;
}

/* NUL-terminated; the pointer is NULL for null and undefined. */
static Str
text_of(JSContextRef context, JSValueRef value, Arena *arena)
{
    if (jsc.JSValueIsNull(context, value) || jsc.JSValueIsUndefined(context, value))
        return (Str){0};
    JSStringRef string = jsc.JSValueToStringCopy(context, value, NULL);
    if (!string)
        return (Str){0};
    size_t room = jsc.JSStringGetMaximumUTF8CStringSize(string);
    size_t used = jsc.JSStringGetUTF8CString(string, arena_text_begin(arena, room), room);
    jsc.JSStringRelease(string);
    return (Str){arena_text_end(arena, used).ptr, used - 1};
}

static JSValueRef
call_host(JSContextRef context, JSObjectRef function, JSObjectRef self, size_t count,
          const JSValueRef values[], JSValueRef *exception)
{
    ScriptEngine *engine = jsc.JSObjectGetPrivate(function);
    ArenaMark mark = arena_mark(&engine->scratch);
    const char *texts[1 + HOST_ARGUMENTS] = {0}, *result = NULL;
    for (size_t i = 0; i < MIN(count, COUNT_OF(texts)); i++)
        texts[i] = text_of(context, values[i], &engine->scratch).ptr;
    Error err;
    Status st =
        script_host_call(&engine->host, &engine->scratch, texts[0], texts + 1, &result, &err);
    JSValueRef value = make_text(context, st == OK ? result : err.message);
    if (st != OK)
        *exception = jsc.JSObjectMakeError(context, 1, &value, NULL);
    arena_release(&engine->scratch, mark);
    return value;
}

static JSValueRef
get(JSContextRef context, JSObjectRef object, const char *name)
{
    JSStringRef key = jsc.JSStringCreateWithUTF8CString(name);
    JSValueRef value = jsc.JSObjectGetProperty(context, object, key, NULL);
    jsc.JSStringRelease(key);
    return value;
}

static size_t
allowed_bytes(const ScriptEngine *engine)
{
    return MAX(engine->host.settings->budget->limit_bytes, LIMIT_LEAST_SCRIPT_BYTES);
}

/* Measuring the heap is slow, so it is done only as the whole process grows past the budget. */
static bool
is_too_large(ScriptEngine *engine, JSContextRef context)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    size_t peak_bytes = (size_t)usage.ru_maxrss << 10;
    if (peak_bytes < MAX(allowed_bytes(engine), engine->weighed_at_bytes / 8 * 9))
        return false;
    engine->weighed_at_bytes = peak_bytes;
    JSValueRef size = get(context, jsc.JSGetMemoryUsageStatistics(context), "heapSize");
    return jsc.JSValueToNumber(context, size, NULL) > (double)allowed_bytes(engine);
}

static bool
should_stop(JSContextRef context, void *data)
{
    ScriptEngine *engine = data;
    engine->idle_ticks = engine->progress == engine->last_progress ? engine->idle_ticks + 1 : 0;
    engine->last_progress = engine->progress;
    engine->timed_out = engine->idle_ticks >= engine->host.time_limit_s * TICKS_A_SECOND;
    engine->is_too_large |= is_too_large(engine, context);
    if (engine->timed_out || engine->is_too_large || process_stop_requested())
        return true;
    jsc.JSContextGroupSetExecutionTimeLimit(jsc.JSContextGetGroup(context), 1.0 / TICKS_A_SECOND,
                                            should_stop, engine);
    return false;
}

static Status
report(ScriptEngine *engine, JSValueRef exception, Error *err)
{
    TRY(process_check_stop(err));
    if (engine->is_too_large)
        return error_set(err, ERR_RUN, "the script's data does not fit in %zu MB; raise --memory",
                         allowed_bytes(engine) >> 20);
    if (engine->timed_out)
        return error_set(err, ERR_RUN,
                         "the script computed for more than its time_limit of %" PRId64
                         " s on one row",
                         engine->host.time_limit_s);
    return error_set(err, ERR_RUN, "%.*s",
                     STR_ARG(text_of(engine->context, exception, &engine->scratch)));
}

static void
set(JSContextRef context, JSObjectRef object, const char *name, JSValueRef value)
{
    JSStringRef key = jsc.JSStringCreateWithUTF8CString(name);
    jsc.JSObjectSetProperty(context, object, key, value,
                            kJSPropertyAttributeReadOnly | kJSPropertyAttributeDontDelete, NULL);
    jsc.JSStringRelease(key);
}

static Status
evaluate(ScriptEngine *engine, const char *code, Error *err)
{
    JSValueRef exception = NULL;
    JSStringRef source = jsc.JSStringCreateWithUTF8CString(code);
    jsc.JSEvaluateScript(engine->context, source, NULL, NULL, 1, &exception);
    jsc.JSStringRelease(source);
    return exception ? report(engine, exception, err) : OK;
}

Status
script_engine_new(const ScriptHost *host, ScriptEngine **made, Error *err)
{
    TRY(jsc_load(err));
    ScriptEngine *engine = *made = mem_alloc(sizeof *engine);
    *engine = (ScriptEngine){.host = *host, .context = jsc.JSGlobalContextCreate(NULL)};
    engine->host.rhino.budget = host->settings->budget;
    JSContextRef context = engine->context;
    jsc.JSContextGroupSetExecutionTimeLimit(jsc.JSContextGetGroup(context), 1.0 / TICKS_A_SECOND,
                                            should_stop, engine);
    engine->functions = jsc.JSObjectMake(context, NULL, NULL);
    set(context, jsc.JSContextGetGlobalObject(context), "samovar", engine->functions);
    JSClassRef callable = jsc.JSClassCreate(&(JSClassDefinition){.callAsFunction = call_host});
    set(context, engine->functions, "host", jsc.JSObjectMake(context, callable, engine));
    jsc.JSClassRelease(callable);
    set(context, engine->functions, "progress",
        jsc.JSObjectMakeTypedArrayWithBytesNoCopy(context, kJSTypedArrayTypeInt32Array,
                                                  (void *)&engine->progress,
                                                  sizeof engine->progress, NULL, NULL, NULL));
    const char *const files[] = {script_runtime_java,      script_runtime_dates,
                                 script_runtime_functions, script_runtime_value,
                                 script_runtime_rhino,     script_runtime_program};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        TRY(evaluate(engine, files[i], err));
    return OK;
}

void
script_engine_free(ScriptEngine *engine)
{
    if (!engine)
        return;
    jsc.JSGlobalContextRelease(engine->context);
    script_host_free(&engine->host);
    arena_free(&engine->scratch);
    free(engine);
}

bool
script_engine_uses_java(const ScriptEngine *engine)
{
    return engine->host.rhino.started;
}

Status
script_engine_call(ScriptEngine *engine, const char *function, Buf *json, Arena *arena, Str *result,
                   Error *err)
{
    JSContextRef context = engine->context;
    JSValueRef argument = make_text(context, buf_text(json)), exception = NULL;
    JSObjectRef callee = (JSObjectRef)get(context, engine->functions, function);
    JSValueRef value = jsc.JSObjectCallAsFunction(context, callee, NULL, 1, &argument, &exception);
    if (engine->host.rhino.status != OK) {
        *err = engine->host.rhino.failure;
        return engine->host.rhino.status;
    }
    if (!value)
        return report(engine, exception ? exception : make_text(context, "the script was stopped"),
                      err);
    *result = text_of(context, value, arena);
    return OK;
}
