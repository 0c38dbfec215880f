/* Entries that measure or read files: measure_files, same_content and well_formed_xml. */
#include "actions/selection.h"
#include "base/process.h"
#include "io/file_copy.h"
#include "io/file_list.h"
#include "io/xml.h"

enum { MEASURE_COUNT, MEASURE_BYTES, MEASURE_KB, MEASURE_MB, MEASURE_GB };
enum { EQUAL, DIFFERENT, LESS, AT_MOST, MORE, AT_LEAST, BETWEEN };
enum { LIST_NONE, LIST_ALL, LIST_GOOD, LIST_BAD };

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
        FileList found = {0};
        TRY(file_list_add_matching(action->arena, &found, &(FileQuery){files.items[i].path}, err));
        if (!found.count)
            return error_set(err, ERR_RUN, "%s does not exist", files.items[i].path);
        total += config->measure == MEASURE_COUNT ? 1 : MAX(found.items->size_bytes, 0);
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
compare_streams(ByteSource *one, ByteSource *other, bool *differ, Error *err)
{
    Buf these = {0}, those = {0};
    Status st = OK;
    *differ = false;
    for (bool ended = false; st == OK && !ended && !*differ; these.len = those.len = 0) {
        st = source_read(one, &these, COPY_BYTES, &ended, err);
        if (st == OK)
            st = source_read(other, &those, COPY_BYTES, &(bool){false}, err);
        *differ = !str_equal(buf_str(&these), buf_str(&those));
    }
    buf_free(&these);
    buf_free(&those);
    return st;
}

static Status
same_run(Action *action, Error *err)
{
    const SameConfig *config = action->config;
    ByteSource *one = NULL, *other = NULL;
    TRY(file_entry_open(&(FileEntry){config->path}, &one, err));
    Status st = file_entry_open(&(FileEntry){config->other}, &other, err);
    if (st == OK)
        st = compare_streams(one, other, &action->result->failed, err);
    source_close(one);
    source_close(other);
    if (st == OK && config->list) {
        result_add_file(action->result, config->path, NULL, action->name);
        result_add_file(action->result, config->other, NULL, action->name);
    }
    return st;
}

static Status
pass_start(XmlListener *listener, const XmlElement *element, Error *err)
{
    return OK;
}

static Status
pass_end(XmlListener *listener, xmlNode *node, Error *err)
{
    return OK;
}

static void
pass_text(XmlListener *listener, Str text)
{
}

/* It builds no tree, so a file may have any size. */
static Status
parse_file(const char *path, Error *err)
{
    ByteSource *source = NULL;
    TRY(file_entry_open(&(FileEntry){path}, &source, err));
    Arena scratch = {0};
    Buf head = {0};
    bool ended = false;
    Status st = source_read(source, &head, COPY_BYTES, &ended, err);
    if (st == OK)
        st = xml_parse(&scratch, (XmlText){buf_str(&head), .rest = ended ? NULL : source},
                       &(XmlListener){pass_start, pass_end, pass_text}, &(xmlDoc *){NULL}, err);
    arena_free(&scratch);
    buf_free(&head);
    source_close(source);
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
        TRY(process_check_stop(err));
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
