/* One entry of `steps`: its type, the keys that every step takes, and its own options. */
#include "plan/plan_step.h"

#include "base/suggest.h"
#include "io/file_list.h"
#include "io/remote.h"

typedef struct {
    const char *name, *note;
    TextList from, after, at;
    int on_error;
    ErrorColumns error_columns;
    ErrorLimits max_errors;
    const Node *scope, *fallback;
    bool row_by_row, remember_files;
} Common;

static const Option error_column_options[] = {
    {OPTION(ErrorColumns, message, OPT_TEXT), .help = "Holds the reason."},
    {OPTION(ErrorColumns, column, OPT_TEXT), .help = "Holds the name of the bad column."},
    {OPTION(ErrorColumns, count, OPT_TEXT), .help = "Holds the number of faults in the row."},
    {0},
};

static const Option error_limit_options[] = {
    {OPTION(ErrorLimits, rows, OPT_INT), .min = 1, .max = INT64_MAX, .help = "The most bad rows."},
    {OPTION(ErrorLimits, percent, OPT_INT), .min = 1, .max = 100, .help = "Their largest share."},
    {OPTION(ErrorLimits, min_rows, OPT_INT), .max = INT64_MAX,
     .help = "The share is only judged with at least so many rows."},
    {0},
};

const Option plan_step_options[] = {
    {OPTION(Common, name, OPT_TEXT), .help = "What other steps and messages call this step."},
    {OPTION(Common, from, OPT_TEXT), .list = true,
     .help = "The steps (or step.port) whose rows it takes. Default: the step above."},
    {OPTION(Common, after, OPT_TEXT), .list = true,
     .help = "Steps that must finish, and publish their files, before this one starts."},
    {OPTION(Common, on_error, OPT_CHOICE), CHOICES("stop", "reject"),
     .help = "Whether a bad row stops the run or goes to the rejects file."},
    {OPTION(Common, error_columns, OPT_STRUCT), .members = error_column_options,
     .size = sizeof(ErrorColumns),
     .help = "Columns added to bad rows on the port `errors`. Default: error and error_column."},
    {OPTION(Common, max_errors, OPT_STRUCT), .members = error_limit_options,
     .size = sizeof(ErrorLimits),
     .help = "Fails the run if more bad rows than this are set aside."},
    {OPTION(Common, scope, OPT_NODE),
     .help = "`params`, `variables` and `connections` for this step alone."},
    {OPTION(Common, fallback, OPT_NODE),
     .help = "A step with one input, which takes this one's place if its columns do not suit it."},
    {OPTION(Common, row_by_row, OPT_BOOL),
     .help = "Takes each row through this step and all below it before the next."},
    {OPTION(Common, remember_files, OPT_BOOL),
     .help = "Lists the files that it reads or writes for the next entries of a job."},
    {OPTION(Common, note, OPT_TEXT), .help = "A description for people."},
    {OPTION(Common, at, OPT_TEXT), .list = true, .help = "Its position in a diagram: [x, y]."},
    {0},
};

static const Option *
find_option(const OptionList *options, const char *name)
{
    for (int i = 0; i < options->count; i++)
        if (text_equal(options->items[i]->name, name))
            return options->items[i];
    return NULL;
}

/* The type `verb`_X that the word is the format or a file ending of. */
static const StepType *
type_for_format(const StepType *const *types, const char *verb, Str word)
{
    size_t length = strlen(verb);
    for (; *types; types++) {
        const char *name = (*types)->name;
        if (strncmp(name, verb, length) == 0 && name[length] == '_' &&
            (str_equal_nocase(str_of(name + length + 1), word) ||
             str_is_among_nocase(word, (*types)->extensions)))
            return *types;
    }
    return NULL;
}

const StepType *
plan_type_for_path(const StepType *const *types, const char *verb, const char *path)
{
    bool is_link = path_is_remote(path) && str_starts_with(str_of(path), STR("http"));
    Str rest = {path, strcspn(path, is_link ? "?#" : "")}, part;
    const char *slash = memrchr(path, '/', rest.len);
    rest = str_slice(rest, slash ? (size_t)(slash + 1 - path) : 0, rest.len);
    const StepType *found = NULL;
    str_split(&rest, '.', &part);
    while (str_split(&rest, '.', &part)) { /* the last that is known, so a.csv.gz is CSV */
        const StepType *type = type_for_format(types, verb, part);
        found = type && type->extensions ? type : found;
    }
    return found ? found : type_for_format(types, verb, STR("csv"));
}

/* A folder, or a glob with no ending, is told by the files in it, if they agree. */
static const StepType *
type_for_files(const StepType *const *types, const Scope *scope, const char *path)
{
    const StepType *named = plan_type_for_path(types, "read", path), *found = NULL;
    if (strchr(basename(path), '.') && !text_equal(path, "."))
        return named;
    Arena arena = {0};
    FileList files = {0};
    Error ignored; /* the step reports it */
    path = scope_map_path(scope, &arena, path);
    if (path_is_remote(path) || file_list_add(&arena, &files, path, &ignored) != OK)
        files.count = 0;
    for (int i = 0; i < files.count && found != named; i++) {
        const StepType *type = plan_type_for_path(types, "read", files.items[i].path);
        found = !found || type == found ? type : named;
    }
    arena_free(&arena);
    return found ? found : named;
}

/* An unknown ending means CSV, but not one that promises another format: writing that would make
 * a file that nothing opens, or replace a database. */
static Status
check_written_ending(const char *path, Error *err)
{
    const char *ending = strrchr(basename(path), '.');
    ending = ending ? ending + 1 : NULL;
    if (text_is_among_nocase(ending, "duckdb ddb sqlite sqlite3 db"))
        return error_set(err, ERR_USAGE,
                         "a .%s file is a database, which `write` would replace with CSV; use "
                         "`write_table: NAME`, with `connection: duckdb:FILE` or `sqlite:FILE`",
                         ending);
    if (text_is_among_nocase(ending, "avro orc arrow feather ods xlsm dbf yml yaml pdf"))
        return error_set(err, ERR_USAGE,
                         ".%s files cannot be written; use csv, json, parquet, xlsx or xml, or say "
                         "`format: csv`",
                         ending);
    return OK;
}

/* `read` and `write` mean the type that `format` names, or else the file's ending. */
static Status
resolve_verb(Node *options, const Node *head, const StepType *const *types, const Scope *scope,
             const StepType **type, Error *err)
{
    const Node *format = node_remove(options, "format");
    const Node *source = format ? format : head->child.count ? head->child.items[0] : head;
    if (!source->text)
        return node_error(source, err, "%s needs %s", source->key ? source->key : head->key,
                          format ? "a name, such as csv" : "a file's path");
    const char *text = NULL;
    TRY(node_blame(
        source, scope_expand(scope, options->arena, source->text, EXPAND_TEXT, &text, err), err));
    if (!format && text_equal(head->key, "write"))
        TRY(node_blame(source, check_written_ending(text, err), err));
    *type = format                          ? type_for_format(types, head->key, str_of(text))
            : text_equal(head->key, "read") ? type_for_files(types, scope, text)
                                            : plan_type_for_path(types, head->key, text);
    if (*type)
        return OK;
    Suggestion guess = suggest_for(text);
    for (size_t length = strlen(head->key); *types; types++)
        if ((*types)->extensions && strncmp((*types)->name, head->key, length) == 0)
            suggest_offer(&guess, (*types)->name + length + 1);
    error_format(err, "unknown format '%s'", text);
    suggest_append(&guess, err);
    return node_blame(source, ERR_USAGE, err);
}

static Status
resolve_type(Node *options, const Node *head, const StepType *const *types, const Scope *scope,
             const StepType **type, Error *err)
{
    if (text_equal(head->key, "read") || text_equal(head->key, "write"))
        return resolve_verb(options, head, types, scope, type, err);
    for (const StepType *const *each = types; *each; each++) {
        *type = *each;
        if (text_equal((*each)->name, head->key))
            return OK;
    }
    Suggestion guess = suggest_for(head->key);
    suggest_offer(&guess, "read");
    suggest_offer(&guess, "write");
    for (; *types; types++)
        suggest_offer(&guess, (*types)->name);
    error_format(err, "unknown step '%s'", head->key);
    suggest_append(&guess, err);
    return node_blame(head, ERR_USAGE, err);
}

Status
plan_entry_add_head(Node *options, const Node *head, const Option *table, Error *err)
{
    OptionList flat = options_flatten(options->arena, table), *own = &flat;
    if (head->kind == NODE_NULL)
        return OK;
    if (!own->count)
        return node_error(head, err, "%s takes no value", head->key);
    OptionKind kind = own->items[0]->kind;
    if (head->kind != NODE_MAP || kind == OPT_STRUCT || kind == OPT_NODE) {
        node_add_copy(options, own->items[0]->name, head);
        return OK;
    }
    for (int i = 0; i < head->child.count; i++)
        node_add_copy(options, head->child.items[i]->key, head->child.items[i]);
    return OK;
}

static OptionPlaces
places_of(Arena *arena, const TextList *names, const Node *node)
{
    OptionPlaces places = {0};
    for (int i = 0; i < names->count; i++)
        *LIST_ADD(arena, &places) = (OptionPlace){names->items[i], node};
    return places;
}

const Node *
plan_entry_split(Arena *arena, const Node *entry, const Option *table, Node *common, Node *options)
{
    if (entry->kind == NODE_TEXT) {
        Node *bare = node_new(arena, NODE_NULL, entry->file, entry->line);
        bare->key = entry->text;
        return bare;
    }
    if (entry->kind != NODE_MAP)
        return NULL;
    OptionList shared = options_flatten(arena, table);
    const Node *head = NULL;
    for (int i = 0; i < entry->child.count; i++) {
        Node *member = entry->child.items[i];
        if (find_option(&shared, member->key))
            *LIST_ADD(arena, &common->child) = member;
        else if (head)
            *LIST_ADD(arena, &options->child) = member;
        else
            head = member;
    }
    return head;
}

static Status
read_fallback(Arena *arena, const Node *entry, const StepType *const *types, PlanStep *step,
              Error *err)
{
    PlanStep *fallback = NEW(arena, PlanStep);
    StepLinks links;
    TRY(plan_step_read(arena, entry, types, step->scope, fallback, &links, err));
    if (step->type->input != INPUT_ONE || fallback->type->input != INPUT_ONE ||
        step->type->writes || fallback->type->writes || links.sides.count || links.from.count ||
        links.after.count || fallback->fallback)
        return node_error(entry, err,
                          "a step and its fallback must have one input each and write nothing, "
                          "and the fallback must name no other step");
    step->fallback = fallback;
    return OK;
}

Status
plan_step_read(Arena *arena, const Node *entry, const StepType *const *types, const Scope *scope,
               PlanStep *step, StepLinks *links, Error *err)
{
    Node *common_map = node_new(arena, NODE_MAP, entry->file, entry->line);
    Node *options = node_new(arena, NODE_MAP, entry->file, entry->line);
    const Node *head = plan_entry_split(arena, entry, plan_step_options, common_map, options);
    const Node *names = node_get(common_map, "scope");
    for (int i = 0; names && i < (names->kind == NODE_LIST ? names->child.count : 1); i++) {
        const Node *level = names->kind == NODE_LIST ? names->child.items[i] : names;
        Scope *outer = scope_new(arena, (Scope *)scope), *inner = NULL;
        outer->overriding = OVERRIDE_FILLED;
        TRY(options_parse(&(OptionReader){.arena = arena}, plan_name_options, level,
                          &(PlanNames){0}, err));
        TRY(plan_scope_new(arena, level, outer, &inner, err));
        scope = inner;
    }
    if (!head)
        return node_error(entry, err, "a step starts with its type, such as '- read: in.csv'");
    const StepType *type = NULL;
    TRY(resolve_type(options, head, types, scope, &type, err));
    OptionList own = options_flatten(arena, type->options);
    bool from_is_head = head->kind != NODE_NULL && type->input == INPUT_MANY &&
                        !(own.count && own.items[0]->required);
    if (from_is_head)
        node_add_copy(common_map, "from", head);
    else
        TRY(plan_entry_add_head(options, head, type->options, err));

    Common common = {0};
    OptionReader reader = {.arena = arena};
    TRY(options_parse(&reader, plan_step_options, common_map, &common, err));
    if (!node_get(common_map, "error_columns"))
        common.error_columns = (ErrorColumns){"error", "error_column", NULL};

    void *config = arena_zalloc(arena, type->config_size);
    reader = (OptionReader){.arena = arena, .scope = scope, .also_valid = plan_step_options};
    TRY(options_parse(&reader, type->options, options, config, err));
    *step = (PlanStep){.name = common.name ? common.name : head->key,
                       .type = type,
                       .config = config,
                       .node = entry,
                       .on_error = common.on_error,
                       .error_columns = common.error_columns,
                       .max_errors = common.max_errors,
                       .scope = scope,
                       .remember_files = common.remember_files,
                       .row_by_row = common.row_by_row,
                       .places = reader.places};
    const Node *from = node_get(common_map, "from");
    *links = (StepLinks){.from = places_of(arena, &common.from, from),
                         .after = places_of(arena, &common.after, node_get(common_map, "after")),
                         .sides = reader.streams,
                         .named = common.name != NULL,
                         .unplugged = from && from->kind == NODE_LIST && !from->child.count,
                         .from_is_head = from_is_head};
    return common.fallback ? read_fallback(arena, common.fallback, types, step, err) : OK;
}

void
plan_step_outline(Arena *arena, const Node *entry, const StepType *const *types, PlanStep *step,
                  StepLinks *links)
{
    Node *shared = node_new(arena, NODE_MAP, entry->file, entry->line);
    Node *options = node_new(arena, NODE_MAP, entry->file, entry->line);
    const Node *head = plan_entry_split(arena, entry, plan_step_options, shared, options);
    StepType *type = NEW(arena, StepType);
    type->name = head ? head->key : "step";
    type->input = text_equal(type->name, "read") ? INPUT_OPTIONAL : INPUT_ONE;
    for (; *types; types++)
        if (text_equal((*types)->name, type->name))
            *type = **types;
    Common common = {0};
    Error unused;
    OptionReader reader = {.arena = arena};
    if (options_parse(&reader, plan_step_options, shared, &common, &unused) != OK)
        common.name = node_get_text(shared, "name");
    *step = (PlanStep){.name = common.name ? common.name : type->name, .type = type, .node = entry};
    *links = (StepLinks){.from = places_of(arena, &common.from, entry),
                         .after = places_of(arena, &common.after, entry),
                         .named = common.name != NULL};
    if (head && head->text && type->options && type->options->kind == OPT_STREAM)
        *LIST_ADD(arena, &links->sides) = (OptionPlace){head->text, head};
}

static Status
bind_broken(Step *step, Error *err)
{
    return error_set(err, ERR_USAGE, "its settings have a fault");
}

void
plan_step_break(Arena *arena, PlanStep *step, const Error *err)
{
    static const Option none[] = {{0}};
    StepType *type = NEW(arena, StepType);
    *type = (StepType){
        .name = step->type->name, .input = step->type->input, .options = none, .bind = bind_broken};
    step->type = type;
    if (!step->fault)
        step->fault = arena_text(arena, str_of(err->message));
}
