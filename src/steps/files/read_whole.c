/* read_whole and read_properties: readers that take each file in one piece. */
#include "steps/common/file_feed.h"

#include "base/buf.h"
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

enum { KEY, VALUE, SECTION, SLICE_ROWS = 4096 };

/* Rows as they are found: `width` columns of text, and their origins. */
typedef struct {
    int width;
    size_t count;
    Buf texts[3], origins;
} Entries;

static void
entries_free(void *object)
{
    Entries *entries = object;
    for (int i = 0; i < entries->width; i++)
        buf_free(&entries->texts[i]);
    buf_free(&entries->origins);
}

/* They last as the arena does. */
static Entries *
entries_new(Arena *arena, int width)
{
    Entries *entries = NEW(arena, Entries);
    entries->width = width;
    arena_defer(arena, entries_free, entries);
    return entries;
}

static inline void
entries_add(Entries *entries, const Str texts[3], int64_t origin)
{
    for (int i = 0; i < entries->width; i++)
        buf_add(&entries->texts[i], &texts[i], sizeof(Str));
    buf_add(&entries->origins, &origin, sizeof origin);
    entries->count++;
}

static Str *
texts_of(const Entries *entries, int column)
{
    return (Str *)(void *)entries->texts[column].data;
}

static int64_t *
origins_of(const Entries *entries)
{
    return (int64_t *)(void *)entries->origins.data;
}

/* The rows from `first` on, up to SLICE_ROWS, with their first `width` columns. */
static void
emit_slice(Task *task, FileBlock block, const Entries *entries, size_t first, int width)
{
    const Schema *schema = step_output(task->step);
    size_t rows = MIN(entries->count - first, SLICE_ROWS);
    Batch *batch = batch_new(task->arena, rows, schema->count);
    Column *columns = RAW_ARRAY(task->arena, Column, width + 1);
    for (int i = 0; i < width; i++) {
        columns[i] = (Column){.type = schema->items[i].type, .texts = texts_of(entries, i) + first};
        batch_set(batch, i, &columns[i]);
    }
    columns[width] = (Column){.type = TYPE_OF(TYPE_INT), .ints = origins_of(entries) + first};
    batch->origin.column = &columns[width];
    file_feed_fill_columns(((const Whole *)task->step->state)->feed, block, batch);
    task->step->counters.rows_read += (int64_t)rows;
    task_emit(task, PORT_MAIN, batch);
}

static Status
emit_entries(Task *task, FileBlock block, const Entries *entries, int width, Error *err)
{
    ArenaMark mark = arena_mark(task->arena);
    for (size_t first = 0; first < entries->count; first += SLICE_ROWS) {
        if (first)
            TRY(task_flush(task, mark, err));
        emit_slice(task, block, entries, first, width);
    }
    return OK;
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
    Entries *entries = entries_new(task->arena, 1);
    for (const FileChunk *chunk = block.items; chunk < block.items + block.count; chunk++)
        if (chunk->text.len || !config->skip_empty)
            entries_add(entries, (Str[3]){chunk->text}, origin_at(chunk->input, 1));
    return emit_entries(task, block, entries, 1, err);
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
        entries_add(entries, (Str[]){str_trim(str_slice(line, 0, end)), str_trim(value), section},
                    origin_at(chunk->input, number));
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

/* A key that is there twice keeps its first place and its last value. */
static void
drop_repeated_keys(Arena *arena, Entries *entries)
{
    Str *qualified = RAW_ARRAY(arena, Str, MIN(entries->count, SLICE_ROWS));
    uint32_t *ids = RAW_ARRAY(arena, uint32_t, MIN(entries->count, SLICE_ROWS));
    bool has_sections = entries->width > SECTION;
    KeyTable keys = {0};
    key_table_reserve(&keys, entries->count);
    for (size_t first = 0; first < entries->count; first += SLICE_ROWS) {
        size_t count = MIN(entries->count - first, SLICE_ROWS);
        const Str *names = texts_of(entries, KEY) + first;
        for (size_t i = 0; has_sections && i < count; i++)
            qualified[i] = str_of(arena_printf(arena, "%.*s\n%.*s",
                                               STR_ARG(texts_of(entries, SECTION)[first + i]),
                                               STR_ARG(names[i])));
        key_table_insert(&keys, has_sections ? qualified : names, count, ids);
        for (size_t i = 0; keys.count < first + count && i < count; i++) {
            for (int column = 0; column < entries->width; column++)
                texts_of(entries, column)[ids[i]] = texts_of(entries, column)[first + i];
            origins_of(entries)[ids[i]] = origins_of(entries)[first + i];
        }
    }
    entries->count = keys.count;
    key_table_free(&keys);
}

static Entries *
file_entries(Task *task, const FileChunk *chunk)
{
    const WholeConfig *config = task->step->config;
    Entries *entries = entries_new(task->arena, config->ini || config->section_column ? 3 : 2);
    if (config->ini) {
        add_ini_entries(task, chunk, entries);
    } else {
        Str rest = chunk->text, texts[3] = {0};
        while (properties_next(task->arena, &rest, &texts[KEY], &texts[VALUE]))
            entries_add(entries, texts, origin_at(chunk->input, 1));
    }
    drop_repeated_keys(task->arena, entries);
    for (size_t i = 0; config->expand && i < entries->count; i++)
        texts_of(entries, VALUE)[i] = expanded(task, texts_of(entries, VALUE)[i]);
    return entries;
}

static Status
parse_properties(Task *task, FileBlock block, Error *err)
{
    const WholeConfig *config = task->step->config;
    for (int i = 0; i < block.count; i++)
        TRY(emit_entries(task, block, file_entries(task, &block.items[i]),
                         config->section_column ? 3 : 2, err));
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
