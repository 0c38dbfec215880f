/* Finds a load's files, tells their formats, and runs the pipelines that read them. */
#include "steps/load/source.h"

#include "base/file.h"
#include "base/process.h"
#include "base/scratch.h"
#include "io/excel/workbook.h"
#include "io/file_copy.h"
#include "io/remote.h"
#include "steps/csv/reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = 4096, MOST_NOTES = 10, JSON_BLOCK_FACTOR = 8 };
enum { SMALL_FILE_BYTES = 64 << 10 };

static const char *const headers[] = {"auto", "true", "false", NULL};
static const char *const totals[] = {"auto", "skip", "keep", NULL};
static const char *const date_orders[] = {"auto", "day-first", "month-first", NULL};
static const char *const decimal_marks[] = {"auto", "point", "comma", NULL};

const Option source_options[] = {
    {OPTION(SourceConfig, path, OPT_PATH), .list = true, .required = true,
     .help = "Files, folders or globs, or - for standard input."},
    {OPTION(SourceConfig, format, OPT_TEXT),
     .help = "csv, json, jsonl, parquet... Default: by each file's ending, or else its content."},
    {OPTION(SourceConfig, root, OPT_TEXT), .help = "Where in each JSON document the records are."},
    {OPTION(SourceConfig, sheet, OPT_TEXT),
     .help = "A workbook's sheet, or * for all. Default: the first that holds anything."},
    {OPTION(SourceConfig, encoding, OPT_TEXT), .help = "The files' encoding. Default: UTF-8."},
    {OPTION(SourceConfig, delimiter, OPT_TEXT),
     .help = "What separates CSV fields, if not guessed."},
    {OPTION(SourceConfig, header, OPT_CHOICE), .choices = headers,
     .help = "Whether the first row of a CSV file names its columns."},
    {OPTION(SourceConfig, totals, OPT_CHOICE), .choices = totals,
     .help = "What becomes of a CSV row such as Total,,12. Default: it is a bad row."},
    {OPTION(SourceConfig, date_order, OPT_CHOICE), .choices = date_orders,
     .help = "How to read 01/02/2024 where no other value shows it."},
    {OPTION(SourceConfig, decimal_mark, OPT_CHOICE), .choices = decimal_marks,
     .help = "How to read 1,234 where no other value shows it."},
    {0},
};

Spellings
source_spellings(const SourceConfig *config)
{
    return (Spellings){config->date_order ? date_orders[config->date_order] : NULL,
                       config->decimal_mark ? decimal_marks[config->decimal_mark] : NULL};
}

/* ---- Finding ---- */

static const char *
word_of(Arena *arena, Str text, bool drop_last_digits)
{
    char *name = arena_text(arena, text), *end = name;
    for (const char *at = name; *at; at++) {
        if (char_is_alnum(*at) || *at & 0x80)
            *end++ = char_lower(*at);
        else if (end > name && end[-1] != '_')
            *end++ = '_';
    }
    while (end > name && (end[-1] == '_' || (drop_last_digits && char_is_digit(end[-1]))))
        end--;
    *end = '\0';
    return name;
}

const char *
source_table_name(Arena *arena, const SourceConfig *config)
{
    const char *first = config->path.items[0];
    size_t fixed = access(first, F_OK) == 0 ? strlen(first) : strcspn(first, "*?[{");
    for (int i = 1; i < config->path.count; i++)
        while (strncmp(first, config->path.items[i], fixed) != 0)
            fixed--;
    const char *slash = memrchr(first, '/', fixed), *base = slash ? slash + 1 : first;
    Str stem = {base, MIN(strcspn(base, "."), (size_t)(first + fixed - base))};
    const char *name = word_of(arena, stem, first[fixed] && base[stem.len] != '.');
    char folder[PATH_MAX];
    if (!*name && !text_equal(first, "-") &&
        realpath(arena_printf(arena, "%.*s.", (int)(base - first), first), folder))
        name = word_of(arena, str_of(strrchr(folder, '/') + 1), false);
    const char *sheet = word_of(arena, str_of(config->sheet), false);
    if (*sheet)
        name = *name ? arena_printf(arena, "%s_%s", name, sheet) : sheet;
    return !*name ? "data" : char_is_digit(*name) ? arena_printf(arena, "t_%s", name) : name;
}

/* The copy keeps the name, for messages. */
static Status
copy_to_disk(Arena *arena, FileEntry *entry, Error *err)
{
    const char *folder = NULL;
    TRY(scratch_open_temp(arena, &folder, err));
    if (mkdir(folder, 0700) != 0)
        return error_system(err, "cannot make a folder in %s", file_temp_folder());
    char *path = arena_printf(arena, "%s/%s", folder, basename(file_entry_name(entry)));
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_system(err, "cannot create %s", path);
    ByteSource *source = NULL;
    Status st = file_entry_open(entry, &source, err);
    if (st == OK)
        st = stream_drain_to_temp(source, fd, err);
    if (close(fd) != 0 && st == OK)
        st = error_system(err, "cannot write %s", path);
    FileList copy = {0};
    TRY(st);
    TRY(file_list_add(arena, &copy, path, err));
    *entry = copy.items[0];
    return OK;
}

/* Gives "json" or "parquet" where the content shows it, and the name of what is in an archive. */
static Status
look_inside(Arena *arena, Source *source, const char **name, Error *err)
{
    const FileEntry *entry = &source->entry;
    ByteSource *raw = NULL, *content = NULL;
    Input *input = NULL;
    Buf bytes = {0};
    const char *inner = NULL;
    TRY(file_entry_open(entry, &raw, err));
    TRY(input_open(raw, entry->path, &(InputOptions){.binary = true}, &input, err));
    Status st = input_next(input, &content, &inner, err);
    if (st == OK && content)
        st = source_read(content, &bytes, HEAD_BYTES, &(bool){false}, err);
    const char *at = buf_text(&bytes), *end = at + bytes.len;
    *name = strncmp(at, "PAR1", 4) == 0 ? ".parquet" : arena_text(arena, str_of(inner));
    /* Past a byte order mark, space, and the zero bytes of UTF-16. */
    while (at < end && (char_is_space(*at) || strchr("\xef\xbb\xbf\xfe\xff", *at)))
        at++;
    if (*at == '{' || (*at == '[' && !char_is_alpha(at[1])))
        *name = ".json";
    bool starts_array = *at == '[';
    if (st == OK && starts_array)
        st = source_read(content, &bytes, COPY_BYTES, &(bool){false}, err);
    source->has_array_lines =
        starts_array && (strstr(buf_text(&bytes), "]\n[") || strstr(buf_text(&bytes), "]\r\n["));
    buf_free(&bytes);
    input_close(input);
    return st;
}

static bool
has_ending(const char *path, const char *ending)
{
    Str name = compression_strip_ending(path), wanted = str_of(ending);
    return str_equal_nocase(str_slice(name, name.len - MIN(name.len, wanted.len), name.len),
                            wanted);
}

static Status
find_format(Step *step, const SourceConfig *config, Source *source, Error *err)
{
    const StepType *const *types = step->settings->step_types;
    const StepType *csv = plan_type_for_path(types, "read", ".csv");
    const char *name =
        config->format ? arena_printf(step->arena, ".%s", config->format) : source->entry.path;
    if (plan_type_for_path(types, "read", name) == csv && !has_ending(name, ".csv") &&
        !has_ending(name, ".tsv")) {
        if (config->format)
            return error_set(err, ERR_USAGE, "unknown format '%s'", config->format);
        TRY(look_inside(step->arena, source, &name, err));
    }
    source->reader = plan_type_for_path(types, "read", name);
    source->is_untyped = source->reader == csv;
    source->is_json = source->reader == plan_type_for_path(types, "read", ".json");
    source->is_workbook = source->reader == plan_type_for_path(types, "read", ".xlsx");
    if (source->reader == plan_type_for_path(types, "read", ".xml") || has_ending(name, ".yml") ||
        has_ending(name, ".yaml"))
        return error_set(err, ERR_USAGE,
                         "%s: the columns of XML and YAML are not guessed; declare them in a "
                         "pipeline, with read_xml or read_yaml",
                         source->entry.path);
    if (config->sheet && !source->is_workbook)
        return error_set(err, ERR_USAGE, "%s is not a workbook, and has no sheets",
                         source->entry.path);
    source->sheet = config->sheet;
    if (source->sheet && source->identity)
        source->identity = arena_printf(step->arena, "%s#%s", source->identity, source->sheet);
    bool lines = has_ending(name, ".jsonl") || has_ending(name, ".ndjson");
    return lines ? look_inside(step->arena, source, &name, err) : OK;
}

/* What folders of data often hold besides the data. */
static bool
is_description(const char *path)
{
    static const char *const names[] = {"README",  "README.txt",  "README.md",
                                        "LICENSE", "LICENSE.txt", "_SUCCESS"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal_nocase(basename(path), names[i]))
            return true;
    return false;
}

Status
sources_find(Step *step, const SourceConfig *config, Sources *sources, Error *err)
{
    FileList files = {0};
    TRY(file_feed_list(step, &(FileFeedConfig){.path = config->path}, &files, err));
    for (int i = 0, described = 0; i < files.count; i++) {
        Source source = {files.items[i]};
        char real[PATH_MAX];
        if (files.count > 1 && is_description(source.entry.path)) {
            if (!described++)
                step_note(step, "passed over %s and its like, which hold no data",
                          source.entry.path);
            continue;
        }
        if (path_is_remote(source.entry.path))
            source.identity = source.entry.path;
        if (source.entry.size_bytes < 0 || source.identity)
            TRY(copy_to_disk(step->arena, &source.entry, err));
        else if (realpath(source.entry.path, real))
            source.identity = arena_text(step->arena, str_of(real));
        TRY(find_format(step, config, &source, err));
        *LIST_ADD(step->arena, sources) = source;
    }
    return sources->count ? OK
                          : error_set(err, ERR_RUN, "%s has no data files", config->path.items[0]);
}

Status
sources_check_unchanged(const Sources *sources, Error *err)
{
    Arena arena = {0};
    Status st = OK;
    for (int i = 0; st == OK && i < sources->count; i++) {
        const FileEntry *before = &sources->items[i].entry;
        FileList now = {0};
        st = file_list_add(&arena, &now, before->path, err);
        if (st == OK && (now.count != 1 || now.items->size_bytes != before->size_bytes ||
                         now.items->modified_ns != before->modified_ns))
            st = error_set(err, ERR_RUN, "%s changed while it was being loaded; load it again",
                           before->path);
    }
    arena_free(&arena);
    return st;
}

/* ---- Reading ---- */

static void
add_escaped(Node *map, const char *key, const char *text)
{
    node_add_text(map, key, text ? scope_escape(map->arena, text) : NULL);
}

Node *
source_add_reader(Node *document, const SourceConfig *config, const Source *first,
                  const TextList *paths)
{
    Node *step = plan_document_add_step(document, first->reader->name, NULL, 0);
    Node *path = step->child.items[0];
    path->kind = paths->count == 1 ? NODE_TEXT : NODE_LIST;
    if (paths->count == 1)
        path->text = scope_escape(step->arena, paths->items[0]);
    for (int i = 0; paths->count > 1 && i < paths->count; i++)
        add_escaped(path, NULL, paths->items[i]);
    if (first->is_json || first->is_untyped)
        add_escaped(step, "encoding", config->encoding);
    if (first->is_json)
        add_escaped(step, "root", config->root);
    if (first->has_array_lines && !config->root)
        node_add_bool(step, "split_arrays", false);
    if (first->is_untyped) {
        add_escaped(step, "delimiter", config->delimiter);
    }
    add_escaped(step, "sheets", first->sheet);
    if (first->is_workbook)
        node_add_text(step, "sample_rows", arena_printf(step->arena, "%d", SHEET_MOST_ROWS));
    if (first->is_untyped || first->is_workbook) {
        node_add_text(step, "header", config->header ? headers[config->header] : NULL);
        node_add_text(step, "totals", config->totals ? totals[config->totals] : NULL);
    }
    return step;
}

Status
source_bind_nothing(Step *step, Error *err)
{
    return OK;
}

static Status
build_plan(Arena *arena, SourcePass *pass, Plan **plan, Error *err)
{
    TextList paths = {0};
    for (int i = 0; i < pass->count; i++)
        *LIST_ADD(arena, &paths) = pass->first[i].entry.path;
    Node *document = plan_document_new(arena, NULL);
    Node *reader = source_add_reader(document, pass->config, pass->first, &paths);
    node_add_text(reader, "name", pass->owner->name);
    if (pass->first->is_json) {
        node_add_text(reader, "as", "record");
        /* A record's hash must not depend on how its file is laid out. */
        node_add_bool(reader, "compact", !pass->rehearsal);
    }
    if (pass->first->is_untyped)
        node_add_bool(reader, "infer", false);
    if (pass->owner->plan->on_error == ON_ERROR_REJECT)
        node_add_text(reader, "on_error", "reject");
    LIST(const StepType *) types = {0};
    *LIST_ADD(arena, &types) = pass->first->reader;
    for (const StepType *const *sink = pass->sinks; *sink; sink++) {
        plan_document_add_step(document, (*sink)->name, NULL, 0);
        *LIST_ADD(arena, &types) = *sink;
    }
    *LIST_ADD(arena, &types) = NULL;
    /* An empty scope, since the paths have been mapped already. */
    TRY(plan_build(arena, document, types.items, scope_new(arena, NULL), plan, err));
    for (int i = 1; i < (*plan)->steps.count; i++)
        (*plan)->steps.items[i].config = pass;
    return OK;
}

static Status
run_pass(Arena *arena, SourcePass *pass, int *notes, Error *err)
{
    Step *owner = pass->owner;
    Plan *plan = NULL;
    TRY(build_plan(arena, pass, &plan, err));
    Settings settings = *owner->settings;
    settings.mode = pass->rehearsal ? MODE_PREVIEW : settings.mode;
    /* A block's rows are spread over many tables, and each piece has its cost. */
    if (pass->first->is_json && !pass->rehearsal)
        settings.block_bytes *= JSON_BLOCK_FACTOR;
    /* Starting a thread takes longer than reading a small file. */
    if (pass->count == 1 && pass->first->entry.size_bytes < SMALL_FILE_BYTES)
        settings.threads = 1;
    settings.bytes_read = &owner->counters.work_done;
    Run *run = run_new(plan, &settings, pass->rehearsal ? NULL : owner->run);
    Status st = run_bind(run, err);
    if (st == OK && pass->first->is_untyped) {
        const CsvLayout *layout = &((const CsvReader *)run_step(run, 0)->state)->layout;
        pass->first->delimiter = arena_text(owner->arena, layout->dialect.delimiter);
        pass->first->has_header = layout->has_header;
    }
    if (st == OK)
        st = run_execute(run, err);
    if (!pass->rehearsal) {
        owner->counters.rows_read += run_step(run, 0)->counters.rows_read;
        owner->counters.rows_rejected += run_step(run, 0)->counters.rows_rejected;
        for (int i = 0; i < run_notes(run)->count && (*notes)++ < MOST_NOTES; i++)
            step_note(owner, "%s", run_notes(run)->items[i]);
    }
    run_free(run);
    return st;
}

static bool
reads_with(const Source *a, const Source *b)
{
    return a->is_json && b->is_json && a->has_array_lines == b->has_array_lines && !a->changed &&
           !b->changed;
}

Status
sources_read(SourcePass *pass, const Sources *sources, Error *err)
{
    Arena arena = {0};
    Status st = OK;
    for (int at = 0, notes = 0; st == OK && at < sources->count; at += pass->count) {
        pass->first = &sources->items[at];
        pass->number = at;
        pass->count = 1;
        while (at + pass->count < sources->count &&
               reads_with(pass->first, pass->first + pass->count))
            pass->count++;
        st = run_pass(&arena, pass, &notes, err);
        arena_reset(&arena);
    }
    arena_free(&arena);
    return st;
}
