/* Entries that measure or read files: measure_files, same_content and well_formed_xml. */
#include "actions/selection.h"
#include "base/file.h"
#include "io/xml.h"

#include <stdio.h>
#include <sys/stat.h>

enum { MEASURE_COUNT, MEASURE_BYTES, MEASURE_KB, MEASURE_MB, MEASURE_GB };
enum { EQUAL, DIFFERENT, LESS, AT_MOST, MORE, AT_LEAST, BETWEEN };
enum { LIST_NONE, LIST_ALL, LIST_GOOD, LIST_BAD };
enum { COMPARE_BLOCK_BYTES = 1 << 16 };

typedef struct {
    Selection selection;
    int measure, compare;
    int64_t amount, up_to;
} MeasureConfig;

typedef struct {
    const char *path, *other;
    bool list;
} SameConfig;

typedef struct {
    Selection selection;
    int list;
} WellFormedConfig;

static const Option measure_options[] = {
    {OPTION_GROUP(MeasureConfig, selection, selection_options)},
    {OPTION(MeasureConfig, measure, OPT_CHOICE), CHOICES("count", "bytes", "kb", "mb", "gb"),
     .help = "Their number, or their size in all. A kb is 1024 bytes."},
    {OPTION(MeasureConfig, compare, OPT_CHOICE),
     CHOICES("=", "<>", "<", "<=", ">", ">=", "between"),
     .help = "How that must compare with the amount."},
    {OPTION(MeasureConfig, amount, OPT_INT), .max = INT64_MAX, .help = "The amount; 0 by default."},
    {OPTION(MeasureConfig, up_to, OPT_INT), .max = INT64_MAX, .help = "The upper end of between."},
    {0},
};

static const Option same_options[] = {
    {OPTION(SameConfig, path, OPT_PATH), .required = true, .help = "One file."},
    {OPTION(SameConfig, other, OPT_PATH), .required = true, .help = "The other."},
    {OPTION(SameConfig, list, OPT_BOOL), .help = "Lists both for later entries."},
    {0},
};

static const Option well_formed_options[] = {
    {OPTION_GROUP(WellFormedConfig, selection, selection_options)},
    {OPTION(WellFormedConfig, list, OPT_CHOICE), CHOICES("none", "all", "good", "bad"),
     .help = "Which of the files to list for later entries."},
    {0},
};

/* An amount that is too large to hold is above any total. */
static int64_t
in_units(int measure, int64_t amount)
{
    int shift = measure > MEASURE_BYTES ? 10 * (measure - MEASURE_BYTES) : 0;
    return amount > INT64_MAX >> shift ? INT64_MAX : amount << shift;
}

static Status
measure_run(Action *action, Error *err)
{
    const MeasureConfig *config = action->config;
    SelectedList files = {0};
    TRY(selection_list(action, &config->selection, false, &files, err));
    int64_t total = 0, amount = in_units(config->measure, config->amount);
    for (int i = 0; i < files.count; i++) {
        struct stat info;
        if (stat(files.items[i].path, &info) != 0)
            return error_system(err, "cannot read %s", files.items[i].path);
        total += config->measure == MEASURE_COUNT ? 1 : info.st_size;
    }
    const bool holds[] = {
        [EQUAL] = total == amount,
        [DIFFERENT] = total != amount,
        [LESS] = (total < amount),
        [AT_MOST] = total <= amount,
        [MORE] = (total > amount),
        [AT_LEAST] = total >= amount,
        [BETWEEN] = total >= amount && total <= in_units(config->measure, config->up_to),
    };
    action->result->failed = !holds[config->compare];
    return OK;
}

static Status
compare_streams(Action *action, FILE *one, FILE *other, Error *err)
{
    const SameConfig *config = action->config;
    char *these = arena_alloc(action->arena, COMPARE_BLOCK_BYTES);
    char *those = arena_alloc(action->arena, COMPARE_BLOCK_BYTES);
    Str a, b;
    do {
        a = (Str){these, fread(these, 1, COMPARE_BLOCK_BYTES, one)};
        b = (Str){those, fread(those, 1, COMPARE_BLOCK_BYTES, other)};
        if (ferror(one) || ferror(other))
            return error_system(err, "cannot read %s", ferror(one) ? config->path : config->other);
    } while (a.len == COMPARE_BLOCK_BYTES && str_equal(a, b));
    action->result->failed = !str_equal(a, b);
    return OK;
}

static Status
same_run(Action *action, Error *err)
{
    const SameConfig *config = action->config;
    FILE *one = fopen(config->path, "rbe");
    if (!one)
        return error_system(err, "cannot read %s", config->path);
    FILE *other = fopen(config->other, "rbe");
    Status st = other ? compare_streams(action, one, other, err)
                      : error_system(err, "cannot read %s", config->other);
    (void)fclose(one);
    if (other)
        (void)fclose(other);
    if (st == OK && config->list) {
        result_add_file(action->result, config->path, NULL, action->name);
        result_add_file(action->result, config->other, NULL, action->name);
    }
    return st;
}

static Status
parse_file(const char *path, Error *err)
{
    Arena scratch = {0};
    Str text;
    xmlDoc *document = NULL;
    Status st = file_slurp(&scratch, path, &text, err);
    if (st == OK)
        st = xml_parse(&scratch, (XmlText){text}, NULL, &document, err);
    arena_free(&scratch);
    return st;
}

static Status
well_formed_run(Action *action, Error *err)
{
    const WellFormedConfig *config = action->config;
    SelectedList files = {0};
    TRY(selection_list(action, &config->selection, true, &files, err));
    TRY(xml_start(err));
    Status first = OK;
    for (int i = 0; i < files.count; i++) {
        const char *path = files.items[i].path;
        Error later = {0};
        bool is_good = parse_file(path, first == OK ? err : &later) == OK;
        if (!is_good && first == OK)
            first = error_context(err, ERR_RUN, "%s", path);
        if (config->list == LIST_ALL || config->list == (is_good ? LIST_GOOD : LIST_BAD))
            result_add_file(action->result, path, NULL, action->name);
    }
    return first;
}

const ActionType action_type_measure_files = {
    .name = "measure_files",
    .help = "Succeeds if the number or size of the files is as expected.",
    .options = measure_options,
    .config_size = sizeof(MeasureConfig),
    .run = measure_run,
};

const ActionType action_type_same_content = {
    .name = "same_content",
    .help = "Succeeds if two files hold the same bytes.",
    .options = same_options,
    .config_size = sizeof(SameConfig),
    .run = same_run,
};

const ActionType action_type_well_formed_xml = {
    .name = "well_formed_xml",
    .help = "Fails, naming the first fault, unless all the files are well-formed XML.",
    .options = well_formed_options,
    .config_size = sizeof(WellFormedConfig),
    .run = well_formed_run,
};
