/* What scripts ask of us: Java's masks, variables, the log and files. */
#include "base/file.h"
#include "base/log.h"
#include "base/obfuscated.h"
#include "base/process.h"
#include "base/utf8.h"
#include "data/calendar.h"
#include "data/cast.h"
#include "data/number.h"
#include "data/zone.h"
#include "steps/script/crossing.h"
#include "steps/script/engine.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    ScriptHost *host;
    Arena *arena;
    const char *const *argument;
    const char *result;
} Request;

static int64_t
whole(const char *text)
{
    int64_t value = 0;
    return int_parse(str_of(text), &value) ? value : 0;
}

/* Converts by a pattern, a locale and a zone or (for numbers) a decimal and a group mark. */
static Status
convert(Request *request, TypeKind from, TypeKind to, Value value, Value *result, Error *err)
{
    ScriptHost *host = request->host;
    const char *const *argument = request->argument;
    Buf key = {0};
    for (int i = 1; i < HOST_ARGUMENTS; i++)
        buf_printf(&key, "%d %d %s\n", from, to, argument[i] ? argument[i] : "");
    uint32_t id = key_table_insert_one(&host->cast_keys, buf_str(&key));
    buf_free(&key);
    if ((int)id == host->casts.count)
        *LIST_ADD(&host->arena, &host->casts) = NULL;
    if (!host->casts.items[id]) {
        const char *own[HOST_ARGUMENTS] = {0};
        for (int i = 1; i < HOST_ARGUMENTS; i++)
            own[i] = argument[i] ? arena_text(&host->arena, str_of(argument[i])) : NULL;
        Format format = {.mask = arena_printf(&host->arena, "java:%s", own[1] ? own[1] : ""),
                         .locale = own[2],
                         .lenient = true};
        if (from == TYPE_INSTANT || to == TYPE_INSTANT) {
            format.timezone = own[3] ? own[3] : "local";
            format.lenient = !own[4];
        } else {
            format.decimal_mark = own[3];
            format.group_mark = own[4];
            format.currency = own[5];
        }
        TRY(cast_new(&host->arena, TYPE_OF(from), TYPE_OF(to), &format, &host->casts.items[id],
                     err));
    }
    return cast_value(host->casts.items[id], request->arena, value, result, err);
}

static Status
format_date(Request *request, Error *err)
{
    Value text;
    TRY(convert(request, TYPE_INSTANT, TYPE_TEXT,
                (Value){.moment = moment_from_units(whole(request->argument[0]), 1000)}, &text,
                err));
    request->result = arena_text(request->arena, text.text);
    return OK;
}

static Status
parse_date(Request *request, Error *err)
{
    Value date;
    TRY(convert(request, TYPE_TEXT, TYPE_INSTANT, (Value){.text = str_of(request->argument[0])},
                &date, err));
    request->result = arena_printf(request->arena, "%" PRId64, script_milliseconds(date.moment));
    return OK;
}

static Status
format_number(Request *request, Error *err)
{
    Value number = {0}, text;
    if (!double_parse(str_of(request->argument[0]), &number.real))
        return error_set(err, ERR_ROW, "'%s' is not a number", SHOW(str_of(request->argument[0])));
    TRY(convert(request, TYPE_DOUBLE, TYPE_TEXT, number, &text, err));
    request->result = arena_text(request->arena, text.text);
    return OK;
}

static Status
parse_number(Request *request, Error *err)
{
    Value number;
    TRY(convert(request, TYPE_TEXT, TYPE_DOUBLE, (Value){.text = str_of(request->argument[0])},
                &number, err));
    request->result =
        arena_text(request->arena, value_to_text(request->arena, TYPE_OF(TYPE_DOUBLE), number));
    return OK;
}

static Status
offset_of_zone(Request *request, Error *err)
{
    const Zone *zone = NULL;
    TRY(zone_find(request->argument[0], &zone, err));
    request->result = arena_printf(
        request->arena, "%d",
        zone_offset(zone, moment_from_units(whole(request->argument[1]), 1000).seconds));
    return OK;
}

static Status
get_variable(Request *request, Error *err)
{
    request->result = scope_get(request->host->scope, request->argument[0]);
    return OK;
}

/* The third argument is a Reach. */
static Status
set_variable(Request *request, Error *err)
{
    Reach reach = (Reach)MIN(MAX(whole(request->argument[2]), REACH_JOB), REACH_ROOT);
    call_set_variable(request->host->call, reach, request->argument[0],
                      request->argument[1] ? request->argument[1] : "");
    return OK;
}

static Status
obfuscate(Request *request, Error *err)
{
    request->result = obfuscated_digits(request->arena, request->argument[0]);
    return request->result ? OK : error_set(err, ERR_RUN, "the seed for passwords is no number");
}

static Status
reveal(Request *request, Error *err)
{
    request->result = obfuscated_decode(request->arena, request->argument[0]);
    return OK;
}

static Status
write_log(Request *request, Error *err)
{
    log_line("%s: %s", request->host->name, request->argument[0]);
    return OK;
}

static Status
pause_for(Request *request, Error *err)
{
    int64_t duration_ms = MAX(whole(request->argument[0]), 0);
    return process_sleep_ms(MIN(duration_ms, INT32_MAX * INT64_C(1000)), err);
}

static const char *
path_at(const Request *request, int index)
{
    return scope_map_path(request->host->scope, request->arena,
                          request->argument[index] ? request->argument[index] : "");
}

static Status
read_file(Request *request, Error *err)
{
    Str content = {0};
    TRY(file_slurp(request->arena, path_at(request, 0), &content, err));
    request->result = content.ptr;
    return utf8_is_valid(content.ptr, content.len)
               ? OK
               : error_set(err, ERR_ROW, "%s is not UTF-8", path_at(request, 0));
}

/* "[is a folder, bytes, modified]", or nothing. */
static Status
describe_file(Request *request, Error *err)
{
    struct stat info;
    if (stat(path_at(request, 0), &info) == 0)
        request->result =
            arena_printf(request->arena, "[%d,%" PRId64 ",%" PRId64 "]", S_ISDIR(info.st_mode),
                         (int64_t)info.st_size,
                         script_milliseconds((Moment){info.st_mtim.tv_sec, info.st_mtim.tv_nsec}));
    return OK;
}

static Status
append_file(Request *request, Error *err)
{
    const char *path = path_at(request, 0);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_system(err, "cannot write %s", path);
    Status st = file_write(fd, path, str_of(request->argument[1]), err);
    return close(fd) != 0 && st == OK ? error_system(err, "cannot write %s", path) : st;
}

static Status
delete_file(Request *request, Error *err)
{
    return unlink(path_at(request, 0)) == 0
               ? OK
               : error_system(err, "cannot delete %s", path_at(request, 0));
}

static Status
move_file(Request *request, Error *err)
{
    return rename(path_at(request, 0), path_at(request, 1)) == 0
               ? OK
               : error_system(err, "cannot move %s", path_at(request, 0));
}

static Status
create_folder(Request *request, Error *err)
{
    return mkdir(path_at(request, 0), 0777) == 0
               ? OK
               : error_system(err, "cannot create %s", path_at(request, 0));
}

static Status
tell_rhino(Request *request, Error *err)
{
    return rhino_exchange(&request->host->rhino, request->arena, request->argument[0],
                          &request->result, err);
}

static Status
lack_library(Request *request, Error *err)
{
    Rhino *rhino = &request->host->rhino;
    rhino->status = error_set(err, ERR_OFFLINE, "%s", request->argument[0]);
    rhino->failure = *err;
    return rhino->status;
}

static const struct {
    const char *name;
    Status (*serve)(Request *request, Error *err);
    bool writes;
} services[] = {
    {"formatDate", format_date},
    {"parseDate", parse_date},
    {"formatNumber", format_number},
    {"parseNumber", parse_number},
    {"zoneOffset", offset_of_zone},
    {"getVariable", get_variable},
    {"setVariable", set_variable},
    {"obfuscate", obfuscate},
    {"reveal", reveal},
    {"log", write_log},
    {"rhino", tell_rhino},
    {"lack", lack_library},
    {"sleep", pause_for},
    {"readFile", read_file},
    {"describeFile", describe_file},
    {"appendFile", append_file, true},
    {"deleteFile", delete_file, true},
    {"moveFile", move_file, true},
    {"createFolder", create_folder, true},
};

Status
script_host_call(ScriptHost *host, Arena *arena, const char *name, const char *const *arguments,
                 const char **result, Error *err)
{
    Request request = {host, arena, arguments, NULL};
    for (size_t i = 0; i < COUNT_OF(services); i++) {
        if (!text_equal(services[i].name, name))
            continue;
        if (!arguments[0])
            return error_set(err, ERR_ROW, "%s was given null", name);
        if (!services[i].writes || host->settings->mode == MODE_RUN)
            TRY(services[i].serve(&request, err));
        *result = request.result;
        return OK;
    }
    return error_set(err, ERR_RUN, "the host has no such service");
}

void
script_host_free(ScriptHost *host)
{
    rhino_close(&host->rhino);
    key_table_free(&host->cast_keys);
    arena_free(&host->arena);
}
