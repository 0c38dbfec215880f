/* The sample has a fixed size, so that the columns do not depend on the size of blocks. */
#include "steps/json/sample.h"

#include "base/limits.h"
#include "data/infer.h"

enum { SAMPLE_BYTES = 1 << 20 };

typedef struct {
    Str key;
    unsigned kinds; /* a bit for each JsonKind but null */
    Inference numbers;
} Observed;

typedef LIST(Observed) ObservedList;

/* Keys mostly come in the same order, so the search starts after the last one found. */
static Observed *
find_key(Arena *arena, ObservedList *seen, int *hint, Str key)
{
    for (int i = 0; i < seen->count; i++) {
        int at = (*hint + i) % seen->count;
        if (str_equal(seen->items[at].key, key)) {
            *hint = at + 1;
            return &seen->items[at];
        }
    }
    if (seen->count == LIMIT_COLUMNS)
        return NULL;
    Observed *added = LIST_ADD(arena, seen);
    added->key = key;
    return added;
}

static Status
observe(Arena *arena, ObservedList *seen, Str record, Error *err)
{
    int hint = 0;
    for (JsonWalk walk = json_walk(record); walk.is_object && json_next(&walk);) {
        Observed *column = find_key(arena, seen, &hint, json_unquote(arena, walk.key));
        if (!column)
            return error_set(err, ERR_RUN,
                             "the records have more than %d different keys; declare `columns`, or "
                             "read whole records with `as: doc`",
                             LIMIT_COLUMNS);
        JsonKind kind = json_kind(walk.value);
        column->kinds |= kind == JSON_NULL ? 0 : 1u << kind;
        if (kind == JSON_NUMBER)
            infer_observe(&column->numbers, walk.value);
    }
    return OK;
}

/* The head's whole records. */
static Status
read_head(JsonRecords *records, const FileHead *head, Error *err)
{
    FileChunk chunk = {.text = head->text, .name = head->name, .line = 1, .last = head->whole};
    if (!head->whole)
        chunk.text.len = json_split(records->layout, &(JsonSplitter){0}, head->text);
    bool lines = json_sniff_lines(records->layout, head->text, head->whole) == JSON_LINES_YES;
    return json_records_add(records, chunk, (JsonCut){0}, lines, err);
}

static Status
observe_records(Arena *arena, const JsonRecords *records, ObservedList *seen, Error *err)
{
    uint8_t *bad = NEW_ARRAY(arena, uint8_t, records->texts.count);
    for (int i = 0; i < records->errors->list.count; i++)
        bad[records->errors->list.items[i].row] = 1;
    for (int i = 0; i < records->texts.count; i++) {
        if (!bad[i])
            TRY(observe(arena, seen, records->texts.items[i], err));
    }
    return OK;
}

static Status
observe_sample(Arena *arena, FileFeed *feed, JsonRecords *records, ObservedList *seen, Error *err)
{
    FileSample sample = {0};
    for (size_t size = SAMPLE_BYTES; !records->texts.count;
         size = MIN(4 * size, LIMIT_RECORD_BYTES)) {
        TRY(file_feed_sample(feed, size, &sample, err));
        for (int i = 0; i < sample.count; i++)
            TRY(read_head(records, &sample.items[i], err));
        if (!sample.count || sample.items[sample.count - 1].whole)
            break;
        if (!records->texts.count && size == LIMIT_RECORD_BYTES)
            return error_set(err, ERR_RUN,
                             "%s: the first record is longer than the limit of %zu MB; if the "
                             "records are in an array inside it, name that with `root`",
                             sample.items[0].name, LIMIT_RECORD_BYTES >> 20);
    }
    TRY(observe_records(arena, records, seen, err));
    if (seen->count || !records->errors->list.count)
        return OK;
    error_format(err, "no columns can be inferred: %s", records->errors->list.items[0].message);
    return error_context(err, ERR_RUN, "%s", sample.items[0].name);
}

static SampledColumn
conclude(Arena *arena, const Observed *seen)
{
    Str key = {arena_text(arena, seen->key), seen->key.len};
    if (seen->kinds == 1u << JSON_STRING)
        return (SampledColumn){key, TYPE_OF(TYPE_TEXT), JSON_STRING};
    if (seen->kinds == 1u << JSON_BOOL)
        return (SampledColumn){key, TYPE_OF(TYPE_BOOL), JSON_BOOL};
    if (seen->kinds == 1u << JSON_NUMBER) {
        Type type = infer_result(arena, &seen->numbers, ',').type;
        return (SampledColumn){key, type_is_number(type) ? type : TYPE_OF(TYPE_JSON), JSON_NUMBER};
    }
    return (SampledColumn){key, TYPE_OF(TYPE_JSON), JSON_MISSING};
}

Status
json_sample_columns(Step *step, FileFeed *feed, const JsonLayout *layout, SampledColumns *columns,
                    Error *err)
{
    Arena scratch = {0};
    RowErrors errors = {.arena = &scratch};
    JsonRecords records = {layout, json_shredder_new(json_plan_new(&scratch)), &errors, true};
    ObservedList seen = {0};
    Status status = observe_sample(&scratch, feed, &records, &seen, err);
    for (int i = 0; status == OK && i < seen.count; i++) {
        SampledColumn column = conclude(step->arena, &seen.items[i]);
        *LIST_ADD(step->arena, columns) = column;
    }
    json_shredder_free(records.shredder);
    arena_free(&scratch);
    return status;
}
