/* COPY INTO a table: chooses the files, applies ON_ERROR, loads and reports. */
#include "front/snowflake/stage/copy.h"

#include "data/number.h"
#include "data/scan.h"

typedef struct {
    const SfOption *format, *on_error, *validation;
    const char *pattern;
    TextList files;
    int64_t size_limit;
    int match;
    bool force, purge, truncates, enforces_length, only_failed;
    /* From ON_ERROR: a file fails at so many errors, or above that percentage. */
    int64_t error_limit;
    bool aborts, in_percent;
} Choices;

#define AT(member) offsetof(Choices, member)

static const SfSetting settings[] = {
    {"FILE_FORMAT", SETTING_OPTION, AT(format)},
    {"ON_ERROR", SETTING_OPTION, AT(on_error)},
    {"VALIDATION_MODE", SETTING_OPTION, AT(validation)},
    {"PATTERN", SETTING_TEXT, AT(pattern)},
    {"FILES", SETTING_TEXTS, AT(files)},
    {"SIZE_LIMIT", SETTING_COUNT, AT(size_limit)},
    {"MATCH_BY_COLUMN_NAME", SETTING_CHOICE, AT(match), "NONE CASE_SENSITIVE CASE_INSENSITIVE"},
    {"FORCE", SETTING_BOOL, AT(force)},
    {"PURGE", SETTING_BOOL, AT(purge)},
    {"TRUNCATECOLUMNS", SETTING_BOOL, AT(truncates)},
    {"ENFORCE_LENGTH", SETTING_BOOL, AT(enforces_length)},
    {"RETURN_FAILED_ONLY", SETTING_BOOL, AT(only_failed)},
    {"LOAD_UNCERTAIN_FILES CREDENTIALS STORAGE_INTEGRATION ENCRYPTION", SETTING_IGNORED},
    {0},
};

static bool
at_location(const SfParser *p)
{
    return p->token.kind == SF_TOKEN_LOCATION || p->token.kind == SF_TOKEN_STRING;
}

static void
parse(SfParser *p, SfStatement *statement)
{
    SfCopySyntax *syntax = statement->body;
    if (at_location(p)) {
        syntax->to_location = sf_parse_location(p);
        sf_expect(p, "FROM");
    } else {
        syntax->table = sf_parse_name(p);
        if (sf_peek(p, "("))
            syntax->columns = sf_parse_column_list(p);
    }
    bool has_source = syntax->to_location || sf_accept(p, "FROM");
    if (has_source && sf_accept(p, "(")) {
        if (at_location(p))
            syntax->from_location = sf_parse_location(p);
        else
            syntax->query = sf_parse_query(p);
        sf_expect(p, ")");
    } else if (syntax->to_location) {
        syntax->table = sf_parse_name(p);
    } else if (has_source) {
        syntax->from_location = sf_parse_location(p);
    }
    sf_refuse_words(p, "PARTITION");
    syntax->options = sf_parse_options(p);
    if (sf_accept(p, "HEADER"))
        *LIST_ADD(p->arena, &syntax->options) =
            (SfOption){statement->at, "HEADER", .value = "TRUE"};
}

/* ---- Planning ---- */

static Status
read_on_error(SfSession *session, Choices *choices, Error *err)
{
    const SfOption *option = choices->on_error;
    const char *word =
        option ? sf_upper(session->statement, str_of(option->value)) : "ABORT_STATEMENT";
    Str rest = str_of(word);
    choices->aborts = text_equal(word, "ABORT_STATEMENT");
    choices->error_limit = text_equal(word, "CONTINUE") ? INT64_MAX : 1;
    if (text_is_among(word, "ABORT_STATEMENT CONTINUE SKIP_FILE"))
        return OK;
    choices->in_percent = str_ends_with(rest, STR("%"));
    rest.len -= choices->in_percent;
    if (scan_str(&rest, STR("SKIP_FILE_")) && int_parse(rest, &choices->error_limit) &&
        choices->error_limit >= 0)
        return OK;
    return sf_error(
        option->at, err,
        "ON_ERROR is ABORT_STATEMENT, CONTINUE, SKIP_FILE, SKIP_FILE_n or 'SKIP_FILE_n%%'");
}

static Status
check_transform(const SfQuery *query, const SfCopy *copy, Error *err)
{
    if (query->kind != SF_QUERY_SELECT || !query->from || query->from->kind != SF_FROM_STAGE ||
        query->with.count || query->distinct || query->where || query->group_by.count ||
        query->group_by_all || query->having || query->qualify || query->order_by.count ||
        query->limit)
        return sf_error(
            query->at, err,
            "COPY takes only SELECT ... FROM @stage; for anything more, use INSERT ... SELECT");
    if (!sf_selects_everything(query) && query->items.count != copy->columns.count)
        return sf_error(query->at, err, "%d values are given for %d columns of %s",
                        query->items.count, copy->columns.count, copy->table->object->name);
    return OK;
}

static Status
check_shape(SfCopy *copy, SfPlace at, Error *err)
{
    const SfFileFormat *format = &copy->scan.format;
    if (copy->match && (copy->syntax->query || copy->syntax->columns.count))
        return sf_error(
            at, err, "MATCH_BY_COLUMN_NAME cannot be combined with a select or a list of columns");
    if (format->type == SF_CSV && format->parse_header != (copy->match != MATCH_NONE))
        return sf_error(at, err,
                        "for CSV, MATCH_BY_COLUMN_NAME and PARSE_HEADER = TRUE go together");
    copy->scan.as_objects = copy->match;
    if (copy->syntax->query || copy->match)
        return OK;
    copy->scan.expected_fields = copy->columns.count;
    if (format->type != SF_CSV &&
        (copy->columns.count != 1 ||
         !sf_is_semi_structured(copy->table->columns.items[copy->columns.items[0]].type)))
        return sf_error(
            at, err,
            "this format fills exactly one VARIANT, OBJECT or ARRAY column; for others, "
            "use MATCH_BY_COLUMN_NAME or FROM (SELECT $1:name ... FROM @stage)");
    return OK;
}

static Status
keep_named_files(SfCopy *copy, const Choices *choices, Error *err)
{
    SfSession *session = copy->session;
    SfScan *scan = &copy->scan;
    bool *named = NEW_ARRAY(session->statement, bool, scan->files.count);
    for (int i = 0; i < choices->files.count && !session->checking; i++) {
        const char *name = choices->files.items[i] + strspn(choices->files.items[i], "/");
        const char *path = sf_location_join(session, &scan->location, name);
        const SfStagedFile *file = sf_staged_find(&scan->files, str_of(path));
        if (file)
            named[file - scan->files.items] = true;
        else if (choices->aborts)
            return error_set(err, ERR_RUN, "FILES names %s%s, which is not there%s",
                             scan->location.shown, path,
                             sf_staged_find(&scan->files, str_of(sf_format(session, "%s.gz", path)))
                                 ? "; PUT added .gz to its name"
                                 : "");
        else
            sf_notice(session, "FILES names %s%s, which is not there.", scan->location.shown, path);
    }
    int kept = 0;
    for (int i = 0; i < scan->files.count; i++)
        if (named[i])
            scan->files.items[kept++] = scan->files.items[i];
    scan->files.count = kept;
    return OK;
}

/* The stage's COPY_OPTIONS, then the options of the select's stage, then the statement's own. */
static Status
read_choices(SfCopy *copy, Choices *choices, Error *err)
{
    const SfOption *defaults = sf_option(&copy->scan.location.options, "COPY_OPTIONS");
    const SfOptions *layers[] = {defaults ? &defaults->list : NULL,
                                 copy->syntax->query ? &copy->syntax->query->from->options : NULL,
                                 &copy->syntax->options};
    *choices = (Choices){.size_limit = INT64_MAX, .enforces_length = true};
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        if (layers[i])
            TRY(sf_settings_read(copy->session->statement, settings, layers[i], "COPY INTO a table",
                                 choices, err));
    copy->match = choices->match;
    copy->truncates = choices->truncates || !choices->enforces_length;
    return read_on_error(copy->session, choices, err);
}

static Status
plan(SfCopy *copy, SfPlace at, Choices *choices, Error *err)
{
    SfSession *session = copy->session;
    const SfCopySyntax *syntax = copy->syntax;
    SfScan *scan = &copy->scan;
    TRY(sf_table_find(session, syntax->table, &copy->table, err));
    TRY(sf_table_columns(session, copy->table, &syntax->columns, &copy->columns, err));
    if (syntax->query)
        TRY(check_transform(syntax->query, copy, err));
    const char *location = syntax->query ? syntax->query->from->location : syntax->from_location;
    scan->location = (SfLocation){copy->table->object, NULL, "", "", ""};
    if (location)
        TRY(sf_location_find(session, location, at, &scan->location, err));
    sf_location_sign_in(session, &scan->location, &syntax->options);
    TRY(read_choices(copy, choices, err));
    TRY(sf_location_format(session, &scan->location, choices->format, &scan->format, err));
    TRY(check_shape(copy, at, err));
    TRY(sf_stage_list(session, &scan->location, choices->files.count ? NULL : choices->pattern,
                      &scan->files, err));
    if (choices->files.count)
        TRY(keep_named_files(copy, choices, err));
    TRY(sf_history_filter(copy, choices->force, err));
    int count = 0;
    for (int64_t size_bytes = 0; count < scan->files.count && size_bytes <= choices->size_limit;)
        size_bytes += scan->files.items[count++].size_bytes;
    scan->files.count = count;
    copy->outcomes = NEW_ARRAY(session->statement, SfFileOutcome, count);
    scan->fetched = true;
    return sf_stage_fetch(session, &scan->location, &scan->files, err);
}

/* ---- Running ---- */

static Status
refuse_first_bad(const SfCopy *copy, Error *err)
{
    const SfBadRow *bad = copy->bad.items;
    return error_set(
        err, ERR_RUN,
        "%s, line %lld%s%s: %s; nothing was loaded (ON_ERROR = CONTINUE skips such rows)",
        copy->scan.files.items[bad->file].shown, (long long)bad->line,
        bad->column ? ", column " : "", bad->column ? bad->column : "", bad->reason);
}

/* DuckDB's error knows no file or line, so the row is looked for. The transaction is lost already;
 * the one begun here is rolled back by the session. */
static Status
explain_failure(SfCopy *copy, Status status, Error *err)
{
    Error other;
    Db *db = copy->session->db;
    if (status == ERR_CANCELLED || copy->bad.count || db_rollback(db, &other) != OK ||
        db_begin(db, &other) != OK || sf_copy_find_bad(copy, true, &other) != OK ||
        !copy->bad.count)
        return status;
    return refuse_first_bad(copy, err);
}

static void
judge_files(SfCopy *copy, const Choices *choices)
{
    for (int i = copy->bad.count; i-- > 0;) {
        const SfBadRow *bad = &copy->bad.items[i];
        SfFileOutcome *outcome = &copy->outcomes[bad->file];
        outcome->errors++;
        outcome->first_error = bad;
        outcome->parsed = bad->hopeless ? bad->row : outcome->parsed;
        outcome->failed |= bad->hopeless || outcome->errors == outcome->parsed ||
                           (choices->in_percent ? (int128)outcome->errors * 100 >
                                                      (int128)choices->error_limit * outcome->parsed
                                                : outcome->errors >= choices->error_limit);
    }
}

static Status
load(SfCopy *copy, Error *err)
{
    SfBinder b = sf_binder(copy->session, err);
    SfScan *scan = memcpy(NEW(b.arena, SfScan), &copy->scan, sizeof *scan);
    SfRows rows = sf_copy_rows(&b, copy, scan);
    int64_t inserted, expected = 0;
    Status st = sf_write_insert(&b, copy->table, &copy->columns, &rows, &inserted);
    if (st != OK)
        return b.status == OK ? explain_failure(copy, st, err) : st;
    for (int i = 0; i < scan->files.count; i++) {
        SfFileOutcome *outcome = &copy->outcomes[i];
        outcome->parsed = outcome->errors ? outcome->parsed : scan->record_counts[i];
        expected += outcome->failed ? 0 : outcome->parsed - outcome->errors;
    }
    return inserted == expected
               ? OK
               : error_set(err, ERR_RUN,
                           "the files changed while they were read; nothing was loaded");
}

static Status
validate(SfCopy *copy, const SfOption *mode, Error *err)
{
    SfSession *session = copy->session;
    const char *word = sf_upper(session->statement, str_of(mode->value));
    Str rest = str_of(word);
    int64_t count = -1;
    if (!text_is_among(word, "RETURN_ERRORS RETURN_ALL_ERRORS") &&
        !(scan_str(&rest, STR("RETURN_")) && str_ends_with(rest, STR("_ROWS")) &&
          int_parse(str_slice(rest, 0, rest.len - strlen("_ROWS")), &count) && count >= 0))
        return sf_error(mode->at, err,
                        "VALIDATION_MODE is RETURN_ERRORS, RETURN_ALL_ERRORS or RETURN_n_ROWS");
    TRY(sf_copy_find_bad(copy, false, err));
    if (count < 0) {
        SfListing listing =
            sf_listing(session, "ERROR,FILE,LINE#,COLUMN_NAME,ROW_NUMBER#,REJECTED_RECORD");
        for (const SfBadRow *bad = copy->bad.items; bad && bad < copy->bad.items + copy->bad.count;
             bad++)
            sf_listing_add(&listing, bad->reason, copy->scan.files.items[bad->file].shown,
                           sf_number_text(session, bad->line), bad->column,
                           sf_number_text(session, bad->row),
                           arena_text(session->statement, bad->record));
        return sf_listing_show(&listing, err);
    }
    int64_t first_bad = copy->bad.count ? copy->bad.items->row : INT64_MAX;
    for (int i = 0; copy->bad.count && i < copy->bad.items->file; i++)
        first_bad += copy->outcomes[i].parsed;
    if (first_bad <= count)
        return refuse_first_bad(copy, err);
    SfBinder b = sf_binder(session, err);
    SfRows rows = sf_copy_rows(&b, copy, &copy->scan);
    rows.sql = sf_sql(&b, "%s LIMIT %lld", rows.sql, (long long)count);
    TRY(b.status);
    return sf_result(session, &rows, err);
}

static Status
report(const SfCopy *copy, const Choices *choices, Error *err)
{
    SfSession *session = copy->session;
    SfListing listing = sf_listing(
        session, "file,status,rows_parsed#,rows_loaded#,error_limit#,errors_seen#,first_error,"
                 "first_error_line#,first_error_character#,first_error_column_name");
    for (int i = 0; i < copy->scan.files.count; i++) {
        const SfFileOutcome *outcome = &copy->outcomes[i];
        const SfBadRow *bad = outcome->first_error;
        int64_t limit = choices->in_percent ? MIN(choices->error_limit, 100) * outcome->parsed / 100
                        : choices->error_limit == INT64_MAX ? outcome->parsed
                                                            : choices->error_limit;
        if (bad || !choices->only_failed)
            sf_listing_add(
                &listing, copy->scan.files.items[i].shown, sf_outcome_status(outcome),
                sf_number_text(session, outcome->parsed),
                sf_number_text(session, outcome->failed ? 0 : outcome->parsed - outcome->errors),
                sf_number_text(session, limit), sf_number_text(session, outcome->errors),
                bad ? bad->reason : NULL, bad ? sf_number_text(session, bad->line) : NULL,
                (const char *)NULL, bad ? bad->column : NULL);
    }
    if (copy->bad.count)
        sf_notice(
            session,
            "%d bad row(s); list them with SELECT * FROM TABLE(VALIDATE(%s, JOB_ID => '_last')).",
            copy->bad.count, sf_spell_name(session->statement, copy->table->object->name));
    return sf_listing_show(&listing, err);
}

/* Only files that were loaded whole. */
static Status
purge(const SfCopy *copy, Error *err)
{
    SfStagedFiles loaded = {0};
    for (int i = 0; i < copy->scan.files.count; i++)
        if (!copy->outcomes[i].errors)
            *LIST_ADD(copy->session->statement, &loaded) = copy->scan.files.items[i];
    return sf_stage_remove(copy->session, &copy->scan.location, &loaded, err);
}

static Status
run(SfSession *session, const SfStatement *statement, Error *err)
{
    SfCopy *copy = NEW(session->statement, SfCopy);
    *copy = (SfCopy){session, statement->body};
    if (copy->syntax->to_location)
        return sf_unload(session, statement, err);
    Choices choices;
    TRY(plan(copy, statement->at, &choices, err));
    if (choices.validation)
        return validate(copy, choices.validation, err);
    if (!choices.aborts && copy->scan.files.count)
        TRY(sf_copy_find_bad(copy, false, err));
    judge_files(copy, &choices);
    TRY(load(copy, err));
    if (!copy->scan.files.count) {
        SfListing listing = sf_listing(session, "status");
        sf_listing_add(&listing, "Copy executed with 0 files processed.");
        return sf_listing_show(&listing, err);
    }
    TRY(sf_history_record(copy, err));
    if (choices.purge)
        TRY(purge(copy, err));
    return report(copy, &choices, err);
}

const SfStatementKind sf_statement_copy = {"COPY INTO", 0, sizeof(SfCopySyntax), parse, run};
