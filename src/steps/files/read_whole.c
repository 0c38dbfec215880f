/* read_whole and read_properties: readers that take each file in one piece. */
#include "steps/common/file_feed.h"

#include "base/key_table.h"
#include "data/scan.h"
#include "plan/properties.h"

typedef struct {
    FileFeedConfig files;
    const char *as, *value, *section_column, *section;
    bool binary, skip_empty, ini, expand;
} WholeConfig;

typedef struct {
    FileFeed *feed;
} Whole;

/* A row before it is put into columns. */
typedef struct {
    Str texts[3];
    int64_t origin;
} Entry;

typedef LIST(Entry) Entries;

static void
emit_entries(Task *task, FileBlock block, Entries entries, int count, Type type)
{
    size_t rows = (size_t)entries.count;
    if (!rows)
        return;
    Batch *batch = batch_new(task->arena, rows, step_output(task->step)->count);
    Column *origins = column_new(task->arena, TYPE_OF(TYPE_INT), rows);
    for (size_t row = 0; row < rows; row++)
        origins->ints[row] = entries.items[row].origin;
    batch->origin.column = origins;
    for (int i = 0; i < count; i++) {
        Column *column = column_new(task->arena, type, rows);
        for (size_t row = 0; row < rows; row++)
            column->texts[row] = entries.items[row].texts[i];
        batch_set(batch, i, column);
    }
    file_feed_fill_columns(((const Whole *)task->step->state)->feed, block, batch);
    task->step->counters.rows_read += (int64_t)rows;
    task_emit(task, PORT_MAIN, batch);
}

/* ---- read_whole ---- */

static const Option read_whole_options[] = {
    {OPTION_GROUP(WholeConfig, files, file_feed_options)},
    {OPTION(WholeConfig, as, OPT_TEXT), .fallback = "content", .help = "The column."},
    {OPTION(WholeConfig, binary, OPT_BOOL), .help = "Reads bytes rather than text."},
    {OPTION(WholeConfig, skip_empty, OPT_BOOL), .help = "Gives no row for an empty file."},
    {0},
};

static Status
parse_whole(Task *task, FileBlock block, Error *err)
{
    const WholeConfig *config = task->step->config;
    Entries entries = {0};
    for (const FileChunk *chunk = block.items; chunk < block.items + block.count; chunk++)
        if (chunk->text.len || !config->skip_empty)
            *LIST_ADD(task->arena, &entries) = (Entry){{chunk->text}, origin_at(chunk->input, 1)};
    emit_entries(task, block, entries, 1, TYPE_OF(config->binary ? TYPE_BINARY : TYPE_TEXT));
    return OK;
}

static Status
read_whole_bind(Step *step, Error *err)
{
    static const FileFormat formats[] = {{.parse = parse_whole},
                                         {.parse = parse_whole, .binary = true}};
    const WholeConfig *config = step->config;
    Whole *state = step->state;
    TRY(file_feed_bind(step, &config->files, &formats[config->binary], &state->feed, err));
    schema_add(step->arena, step_output(step), config->as,
               TYPE_OF(config->binary ? TYPE_BINARY : TYPE_TEXT));
    return file_feed_add_columns(state->feed, err);
}

const StepType step_type_read_whole = {
    .name = "read_whole",
    .help = "Gives a row for each file, with all of its content.",
    .options = read_whole_options,
    .config_size = sizeof(WholeConfig),
    .state_size = sizeof(Whole),
    .bind = read_whole_bind,
    FILE_FEED_STEP,
};

/* ---- read_properties ---- */

static const Option read_properties_options[] = {
    {OPTION_GROUP(WholeConfig, files, file_feed_options)},
    {OPTION(WholeConfig, as, OPT_TEXT), .fallback = "key", .help = "The column of keys."},
    {OPTION(WholeConfig, value, OPT_TEXT), .fallback = "value", .help = "The column of values."},
    {OPTION(WholeConfig, ini, OPT_BOOL), .help = "Reads INI files, not Java's properties."},
    {OPTION(WholeConfig, section, OPT_TEXT), .help = "Reads only this section of them."},
    {OPTION(WholeConfig, section_column, OPT_TEXT),
     .help = "Adds a column with each key's section."},
    {OPTION(WholeConfig, expand, OPT_BOOL), .help = "Replaces known parameters in the values."},
    {0},
};

static void
add_ini_entries(Task *task, const FileChunk *chunk, Entries *entries)
{
    const WholeConfig *config = task->step->config;
    Str rest = chunk->text, section = {0};
    int64_t number = 1;
    for (Str line; str_split(&rest, '\n', &line); number++) {
        line = str_trim(line);
        if (str_starts_with(line, STR("[")) && str_ends_with(line, STR("]"))) {
            section = str_trim(str_slice(line, 1, line.len - 1));
            continue;
        }
        if (!line.len || *line.ptr == ';' || *line.ptr == '#' ||
            (config->section && !str_equal(section, str_of(config->section))))
            continue;
        size_t end = 0;
        while (end < line.len && line.ptr[end] != '=' && line.ptr[end] != ':')
            end++;
        Str value = str_slice(line, MIN(end + 1, line.len), line.len);
        *LIST_ADD(task->arena, entries) =
            (Entry){{str_trim(str_slice(line, 0, end)), str_trim(value), section},
                    origin_at(chunk->input, number)};
    }
}

static Str
expanded(Task *task, Str text)
{
    Buf out = {0};
    while (text.len) {
        const char *end = str_starts_with(text, STR("${")) ? memchr(text.ptr, '}', text.len) : NULL;
        size_t size = end ? (size_t)(end + 1 - text.ptr) : 1;
        const char *value = end ? scope_get(task->step->scope,
                                            arena_text(task->arena, str_slice(text, 2, size - 1)))
                                : NULL;
        buf_add_str(&out, value ? str_of(value) : str_slice(text, 0, size));
        scan_skip(&text, size);
    }
    return str_of(buf_finish(&out, task->arena));
}

enum { SLICE_ROWS = 4096 };

static Entries
slice_of(Entries entries, int first)
{
    return (Entries){entries.items + first, MIN(entries.count - first, SLICE_ROWS)};
}

/* A key that is there twice keeps its first place and its last value. */
static void
drop_repeated_keys(Arena *arena, Entries *entries)
{
    Str *names = RAW_ARRAY(arena, Str, MIN(entries->count, SLICE_ROWS));
    uint32_t *ids = RAW_ARRAY(arena, uint32_t, MIN(entries->count, SLICE_ROWS));
    KeyTable keys = {0};
    key_table_reserve(&keys, (size_t)entries->count);
    for (int first = 0; first < entries->count; first += SLICE_ROWS) {
        Entries slice = slice_of(*entries, first);
        for (int i = 0; i < slice.count; i++) {
            const Str *texts = slice.items[i].texts;
            names[i] = texts[2].len ? str_of(arena_printf(arena, "%.*s\n%.*s", STR_ARG(texts[2]),
                                                          STR_ARG(texts[0])))
                                    : texts[0];
        }
        key_table_insert(&keys, names, (size_t)slice.count, ids);
        for (int i = 0; i < slice.count; i++)
            entries->items[ids[i]] = slice.items[i];
    }
    entries->count = (int)keys.count;
    key_table_free(&keys);
}

static Entries
file_entries(Task *task, const FileChunk *chunk)
{
    const WholeConfig *config = task->step->config;
    Entries entries = {0};
    if (config->ini) {
        add_ini_entries(task, chunk, &entries);
    } else {
        PairList pairs = properties_parse(task->arena, chunk->text);
        entries = (Entries){RAW_ARRAY(task->arena, Entry, pairs.count), pairs.count};
        for (int i = 0; i < pairs.count; i++)
            entries.items[i] = (Entry){{str_of(pairs.items[i].name), str_of(pairs.items[i].value)},
                                       origin_at(chunk->input, 1)};
    }
    drop_repeated_keys(task->arena, &entries);
    for (int i = 0; config->expand && i < entries.count; i++)
        entries.items[i].texts[1] = expanded(task, entries.items[i].texts[1]);
    return entries;
}

static Status
parse_properties(Task *task, FileBlock block, Error *err)
{
    const WholeConfig *config = task->step->config;
    for (int i = 0; i < block.count; i++) {
        Entries entries = file_entries(task, &block.items[i]);
        for (int first = 0; first < entries.count; first += SLICE_ROWS) {
            ArenaMark mark = arena_mark(task->arena);
            emit_entries(task, block, slice_of(entries, first), config->section_column ? 3 : 2,
                         TYPE_OF(TYPE_TEXT));
            if (first + SLICE_ROWS < entries.count)
                TRY(task_flush(task, mark, err));
        }
    }
    return OK;
}

static Status
read_properties_bind(Step *step, Error *err)
{
    static const FileFormat format = {.parse = parse_properties};
    const WholeConfig *config = step->config;
    Whole *state = step->state;
    TRY(file_feed_bind(step, &config->files, &format, &state->feed, err));
    const char *names[] = {config->as, config->value, config->section_column};
    for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++)
        schema_add(step->arena, step_output(step), names[i], TYPE_OF(TYPE_TEXT));
    return file_feed_add_columns(state->feed, err);
}

const StepType step_type_read_properties = {
    .name = "read_properties",
    .help = "Gives a row for each key of Java properties files or INI files.",
    .extensions = "properties",
    .options = read_properties_options,
    .config_size = sizeof(WholeConfig),
    .state_size = sizeof(Whole),
    .bind = read_properties_bind,
    FILE_FEED_STEP,
};
