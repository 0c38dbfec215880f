/* tidy_html: repairs each row's HTML into well-formed XML, with HTML Tidy. */
#include "base/dynlib.h"
#include "steps/common/step_expr.h"

#include <tidy/tidy.h>
#include <tidy/tidybuffio.h>

/* clang-format off */
#define LIBTIDY_FUNCTIONS(X)                                                                       \
    X(tidyCreate) X(tidyRelease) X(tidyOptSetBool) X(tidyOptSetInt) X(tidySetCharEncoding)         \
    X(tidySetErrorBuffer) X(tidyParseString) X(tidyCleanAndRepair) X(tidySaveBuffer)               \
    X(tidyBufInit) X(tidyBufFree)
/* clang-format on */
DYNLIB_DECLARE(libtidy, LIBTIDY_FUNCTIONS)
DYNLIB_DEFINE(libtidy, "libtidy.so.5deb1", LIBTIDY_FUNCTIONS)

typedef struct {
    const char *html, *as;
    bool xhtml;
} RepairConfig;

typedef struct {
    const Expr *html;
} Tidier;

static const Option tidy_options[] = {
    {OPTION(RepairConfig, html, OPT_EXPR), .required = true, .help = "The page, as text."},
    {OPTION(RepairConfig, as, OPT_TEXT), .fallback = "xml", .help = "The column to add."},
    {OPTION(RepairConfig, xhtml, OPT_BOOL), .help = "Gives XHTML, with its namespace."},
    {0},
};

static Status
tidy_bind(Step *step, Error *err)
{
    const RepairConfig *config = step->config;
    Tidier *state = step->state;
    TRY(step_expr(step, NULL, config->html, &state->html, err));
    if (expr_field(state->html)->type.kind != TYPE_TEXT)
        return error_set(err, ERR_USAGE, "the page must be text");
    step_pass_through(step);
    step_add_column(step, config->as, TYPE_OF(TYPE_TEXT));
    return OK;
}

static Status
tidy_open(Step *step, Error *err)
{
    return libtidy_load(err);
}

static Value
repair(Task *task, Str html, size_t row)
{
    const RepairConfig *config = task->step->config;
    TidyBuffer xml, faults;
    libtidy.tidyBufInit(&xml);
    libtidy.tidyBufInit(&faults);
    TidyDoc page = libtidy.tidyCreate();
    libtidy.tidySetErrorBuffer(page, &faults);
    libtidy.tidySetCharEncoding(page, "utf8");
    libtidy.tidyOptSetBool(page, config->xhtml ? TidyXhtmlOut : TidyXmlOut, yes);
    libtidy.tidyOptSetBool(page, TidyNumEntities, yes);
    libtidy.tidyOptSetBool(page, TidyShowWarnings, no);
    libtidy.tidyOptSetBool(page, TidyMark, no);
    libtidy.tidyOptSetInt(page, TidyWrapLen, 0);
    libtidy.tidyParseString(page, arena_text(task->arena, html));
    libtidy.tidyCleanAndRepair(page);
    libtidy.tidySaveBuffer(page, &xml);
    Value result = {.text = arena_str(task->arena, (Str){(const char *)xml.bp, xml.size})};
    if (!xml.size)
        row_errors_add(&task->errors, row, NULL, "the HTML cannot be repaired: %s",
                       SHOW(str_trim((Str){(const char *)faults.bp, faults.size})));
    libtidy.tidyRelease(page);
    libtidy.tidyBufFree(&xml);
    libtidy.tidyBufFree(&faults);
    return result;
}

/* In turn, since the library sets a global table each time that it makes a document. */
static Status
tidy_push(Task *task, Batch *batch, Error *err)
{
    const Tidier *state = task->step->state;
    const Column *pages = expr_eval(state->html, batch, NULL, &task->errors);
    Column *results = column_new_null(task->arena, TYPE_OF(TYPE_TEXT), batch->rows);
    TRY(task_wait_turn(task, err));
    for (size_t row = 0; row < batch->rows; row++) {
        Str html = pages->texts[row];
        if (html.len && memchr(html.ptr, 0, html.len))
            row_errors_add(&task->errors, row, NULL, "the HTML has a NUL character");
        else if (!column_is_null(pages, row))
            column_put(results, row, repair(task, html, row));
    }
    Batch *out = batch_extend(batch, 1);
    batch_set(out, batch->count, results);
    return task_emit_valid(task, batch, out, err);
}

const StepType step_type_tidy_html = {
    .name = "tidy_html",
    .help = "Repairs each row's HTML into well-formed XML.",
    .options = tidy_options,
    .config_size = sizeof(RepairConfig),
    .state_size = sizeof(Tidier),
    .ordered = true,
    .bind = tidy_bind,
    .open = tidy_open,
    .push = tidy_push,
};
