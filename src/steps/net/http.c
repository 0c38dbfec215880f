/* http: a request for each row. Requests go out in the rows' order, a few at once where they only
 * read, and none is sent after one that fails the run. */
#include "io/http.h"

#include "base/percent.h"
#include "base/utf8.h"
#include "data/json_text.h"
#include "engine/step.h"
#include "io/encoding.h"
#include "steps/common/step_expr.h"

#include <inttypes.h>

typedef struct {
    const char *name, *expr;
} Named;

typedef LIST(Named) NamedList;

typedef struct {
    const char *url, *url_column, *method, *method_column, *body, *content_type, *encoding;
    NamedList query, form, headers;
    const char *as, *status_column, *time_column, *headers_column, *reached_column;
    HttpOptions options;
    int64_t parallel;
    bool any_status, needs_login, binary;
} HttpConfig;

typedef struct {
    /* The URL, method and body, which may be NULL; then the query, form and headers. */
    LIST(const Expr *) exprs;
    HttpClient client;
} Http;

enum { HELD_ANSWER_BYTES = 4 << 20 };
enum { URL, METHOD, BODY, FIRST_NAMED };
enum { CONTENT, STATUS, TIME, HEADERS, REACHED, ANSWER_COUNT };

static const Option named_options[] = {
    {OPTION(Named, name, OPT_TEXT), .required = true, .help = "Its name."},
    {OPTION(Named, expr, OPT_EXPR), .required = true, .help = "Its value for the row."},
    {0},
};

#define NAMED(member)                                                                              \
    OPTION(HttpConfig, member, OPT_STRUCT), .list = true, .members = named_options,                \
                                            .size = sizeof(Named)
#define CLIENT(member, option_kind)                                                                \
    .name = #member, .kind = (option_kind), .offset = offsetof(HttpConfig, options.member)
static const Option http_options[] = {
    {OPTION(HttpConfig, url, OPT_TEXT), .help = "The address."},
    {OPTION(HttpConfig, url_column, OPT_COLUMN), .help = "The column that has it instead."},
    {OPTION(HttpConfig, method, OPT_TEXT),
     .help = "Default: POST if there is a body or a form, else GET."},
    {OPTION(HttpConfig, method_column, OPT_COLUMN), .help = "The column that has it instead."},
    {NAMED(query), .help = "Parameters to encode into the address, as expressions."},
    {NAMED(headers), .help = "Headers, as expressions."},
    {NAMED(form), .help = "Fields to send as a form, as expressions."},
    {OPTION(HttpConfig, body, OPT_EXPR), .help = "What to send."},
    {OPTION(HttpConfig, content_type, OPT_TEXT), .fallback = "application/json",
     .help = "Its type."},
    {OPTION(HttpConfig, as, OPT_TEXT), .fallback = "response",
     .help = "The column for the answer; '' for none."},
    {OPTION(HttpConfig, binary, OPT_BOOL), .help = "Keeps the answer as bytes."},
    {OPTION(HttpConfig, encoding, OPT_TEXT),
     .help = "The answer's encoding. Default: what it names, or UTF-8."},
    {OPTION(HttpConfig, status_column, OPT_TEXT),
     .help = "Adds the status, which then may be any."},
    {OPTION(HttpConfig, time_column, OPT_TEXT), .help = "Adds the milliseconds that it took."},
    {OPTION(HttpConfig, headers_column, OPT_TEXT), .help = "Adds the answer's headers, as JSON."},
    {OPTION(HttpConfig, reached_column, OPT_TEXT),
     .help = "Adds whether the request succeeded; no failure is then an error."},
    {OPTION(HttpConfig, any_status, OPT_BOOL), .help = "A status other than 2xx is not a bad row."},
    {OPTION(HttpConfig, needs_login, OPT_BOOL), .help = "Status 401 is a bad row all the same."},
    {OPTION(HttpConfig, parallel, OPT_INT), .fallback = "4", .min = 1, .max = 64,
     .help = "How many GET or HEAD requests run at once."},
    {CLIENT(timeout_ms, OPT_INT), .fallback = "60000", .min = 1, .max = INT32_MAX,
     .help = "How long the server may be silent."},
    {CLIENT(user, OPT_TEXT), .help = "The user, for basic authentication."},
    {CLIENT(password, OPT_TEXT), .help = "The password; take it from the environment."},
    {CLIENT(proxy, OPT_TEXT), .help = "A proxy, as host:port."},
    {CLIENT(ca_file, OPT_PATH), .help = "The certificates to trust, in place of the system's."},
    {0},
};

static Status
add_expr(Step *step, const char *text, Error *err)
{
    const Expr *expr = NULL;
    ExprEnv env = step_expr_env(step, NULL);
    if (text)
        TRY(step_expr(step, NULL, text, &expr, err));
    if (expr && expr_field(expr)->type.kind != TYPE_BINARY)
        TRY(expr_convert(&env, &expr, TYPE_OF(TYPE_TEXT), NULL, err));
    *LIST_ADD(step->arena, &((Http *)step->state)->exprs) = expr;
    return OK;
}

static const char *
answer_name(const HttpConfig *config, int answer)
{
    const char *names[] = {config->as, config->status_column, config->time_column,
                           config->headers_column, config->reached_column};
    return names[answer] && *names[answer] ? names[answer] : NULL;
}

static Type
answer_type(const HttpConfig *config, int answer)
{
    TypeKind kinds[] = {config->binary ? TYPE_BINARY : TYPE_TEXT, TYPE_INT, TYPE_INT, TYPE_TEXT,
                        TYPE_BOOL};
    return TYPE_OF(kinds[answer]);
}

static Status
http_bind(Step *step, Error *err)
{
    const HttpConfig *config = step->config;
    if (!config->url == !config->url_column)
        return error_set(err, ERR_USAGE, "give either `url` or `url_column`");
    TRY(encoding_check(config->encoding, err));
    const char *columns[] = {config->url_column, config->method_column};
    for (int i = URL; i <= METHOD; i++)
        TRY(add_expr(step, columns[i] ? expr_quote_name(step->arena, columns[i]) : NULL, err));
    TRY(add_expr(step, config->body, err));
    const NamedList *lists[] = {&config->query, &config->form, &config->headers};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (int j = 0; j < lists[i]->count; j++)
            TRY(add_expr(step, lists[i]->items[j].expr, err));
    step_pass_through(step);
    for (int i = 0; i < ANSWER_COUNT; i++)
        if (answer_name(config, i))
            step_add_column(step, answer_name(config, i), answer_type(config, i));
    return OK;
}

static const char *
encode_pairs(Arena *arena, const NamedList *pairs, const Column *const *values, size_t row)
{
    Buf out = {0};
    for (int i = 0; i < pairs->count; i++)
        buf_printf(&out, "%s%s=%s", i ? "&" : "", percent_encode(arena, pairs->items[i].name),
                   percent_encode(arena, arena_text(arena, values[i]->texts[row])));
    return buf_finish(&out, arena);
}

static const char *
fixed_method(const HttpConfig *config)
{
    return config->method ? config->method : config->body || config->form.count ? "POST" : "GET";
}

static HttpExchange
make_request(Arena *arena, const HttpConfig *config, const Column *const *values, size_t row)
{
    HttpExchange request = {
        values[METHOD] ? arena_text(arena, values[METHOD]->texts[row]) : fixed_method(config),
        values[URL] ? arena_text(arena, str_trim(values[URL]->texts[row])) : config->url};
    const Column *const *query = values + FIRST_NAMED, *const *form = query + config->query.count;
    int end = (int)strcspn(request.url, "#");
    if (config->query.count)
        request.url = arena_printf(arena, "%.*s%c%s", end, request.url,
                                   memchr(request.url, '?', (size_t)end) ? '&' : '?',
                                   encode_pairs(arena, &config->query, query, row));
    const char *type = config->form.count && !values[BODY] ? "application/x-www-form-urlencoded"
                                                           : config->content_type;
    if (values[BODY] || config->form.count)
        request.body = values[BODY] ? values[BODY]->texts[row]
                                    : str_of(encode_pairs(arena, &config->form, form, row));
    for (int i = 0; i < config->headers.count; i++) {
        const char *name = config->headers.items[i].name;
        type = text_equal_nocase(name, "Content-Type") ? NULL : type;
        if (!http_add_header(arena, &request, name, form[config->form.count + i]->texts[row]))
            request.failure =
                arena_printf(arena, "the header '%s' has a line break or a bad name", name);
    }
    if (type && (request.body.ptr || *request.method == 'P') &&
        !http_add_header(arena, &request, "Content-Type", str_of(type)))
        request.failure = "the content type has a line break";
    return request;
}

typedef struct {
    Str name;
    LIST(Str) values;
} Header;

/* A header that comes more than once is an array. */
static Str
headers_json(Arena *arena, Str head)
{
    LIST(Header) headers = {0};
    for (Str line, name; str_split(&head, '\n', &line);) {
        if (!utf8_is_valid(line.ptr, line.len) || !str_split(&line, ':', &name) || !line.ptr)
            continue;
        int at = 0;
        while (at < headers.count && !str_equal(headers.items[at].name, name))
            at++;
        Header *header = at < headers.count ? &headers.items[at] : LIST_ADD(arena, &headers);
        header->name = name;
        *LIST_ADD(arena, &header->values) = json_quote(arena, str_trim(line));
    }
    Buf out = {0};
    for (int i = 0; i < headers.count; i++) {
        const Header *header = &headers.items[i];
        Str key = json_quote(arena, header->name);
        buf_printf(&out, "%s%.*s:%s", i ? "," : "", STR_ARG(key),
                   header->values.count > 1 ? "[" : "");
        for (int j = 0; j < header->values.count; j++)
            buf_printf(&out, "%s%.*s", j ? "," : "", STR_ARG(header->values.items[j]));
        buf_add_text(&out, header->values.count > 1 ? "]" : "");
    }
    return str_of(arena_printf(arena, "{%s}", buf_finish(&out, arena)));
}

typedef struct {
    ByteSource source;
    Str rest;
} Bytes;

static Status
bytes_read(ByteSource *source, char *to, size_t size_bytes, size_t *got, Error *err)
{
    Str *rest = &((Bytes *)source)->rest;
    *got = MIN(size_bytes, rest->len);
    if (*got)
        memcpy(to, rest->ptr, *got);
    *rest = str_slice(*rest, *got, rest->len);
    return OK;
}

static void
bytes_close(ByteSource *source)
{
}

static Status
decode(Arena *arena, const char *encoding, HttpExchange *answer, Error *err)
{
    const char *type = strcasestr(arena_text(arena, answer->head), "\ncontent-type:");
    const char *named =
        type ? strcasestr(arena_text(arena, (Str){type, strcspn(type + 1, "\r\n") + 1}), "charset=")
             : NULL;
    named = named ? named + 8 + (named[8] == '"') : NULL;
    encoding =
        encoding || !named ? encoding : arena_text(arena, (Str){named, strcspn(named, "\"; ")});
    TRY(encoding_check(encoding, err));
    Bytes bytes = {{bytes_read, bytes_close}, answer->content};
    ByteSource *source = &bytes.source;
    Buf text = {0};
    Status st = decoder_open(&source, encoding, "the answer", &(size_t){0}, err);
    for (bool ended = false; st == OK && !ended;)
        st = source_read(source, &text, 1 << 16, &ended, err);
    source_close(source);
    answer->content = arena_str(arena, buf_str(&text));
    buf_free(&text);
    if (st == OK && !utf8_is_valid(answer->content.ptr, answer->content.len))
        return error_set(err, ERR_ROW,
                         "the answer is not UTF-8; say its `encoding`, or `binary: true`");
    return st;
}

/* The server is failing or busy, or does not accept our login. */
static bool
is_outage(const HttpExchange *answer)
{
    int64_t status = answer->status;
    return answer->is_outage || status >= 500 || status == 401 || status == 407 || status == 408 ||
           status == 429;
}

static Status
put_answer(Task *task, Batch *batch, HttpExchange *answer, Column **columns, size_t row, Error *err)
{
    const HttpConfig *config = task->step->config;
    bool is_good = !answer->failure && answer->status / 100 == 2;
    Error error;
    column_put(columns[REACHED], row, (Value){.boolean = is_good});
    bool takes_status = (config->any_status || config->status_column) &&
                        !(config->needs_login && answer->status == 401);
    if (!answer->failure && !is_good && !takes_status)
        answer->failure =
            arena_printf(task->arena, "the server answered with status %" PRId64, answer->status);
    if (!answer->failure && *config->as && !config->binary &&
        decode(task->arena, config->encoding, answer, &error) != OK)
        answer->failure = arena_text(task->arena, str_of(error.message));
    if (answer->failure && !config->reached_column) {
        if (is_outage(answer))
            return task_note_outage(task, batch, row, config->url_column, answer->failure, err);
        row_errors_add(&task->errors, row, config->url_column, "%s", answer->failure);
    }
    if (answer->failure)
        return OK;
    column_put(columns[CONTENT], row, (Value){.text = answer->content});
    column_put(columns[STATUS], row, (Value){.integer = answer->status});
    column_put(columns[TIME], row, (Value){.integer = answer->elapsed_ms});
    if (config->headers_column)
        column_put(columns[HEADERS], row, (Value){.text = headers_json(task->arena, answer->head)});
    return OK;
}

static const Column **
evaluate(Task *task, Batch *batch)
{
    const Http *http = task->step->state;
    const Column **values = NEW_ARRAY(task->arena, const Column *, http->exprs.count);
    for (int i = 0; i < http->exprs.count; i++)
        if (http->exprs.items[i])
            values[i] = expr_eval(http->exprs.items[i], batch, NULL, &task->errors);
    return values;
}

static Status
send_rows(Task *task, Batch *batch, const Column *const *values, bool only_reads, Error *err)
{
    const HttpConfig *config = task->step->config;
    HttpExchange *exchanges = RAW_ARRAY(task->arena, HttpExchange, batch->rows);
    Column *columns[ANSWER_COUNT];
    for (int i = 0; i < ANSWER_COUNT; i++)
        columns[i] = column_new_null(task->arena, answer_type(config, i), batch->rows);
    if (only_reads || task->step->settings->mode == MODE_RUN) {
        for (size_t row = 0; row < batch->rows; row++)
            exchanges[row] = make_request(task->arena, config, values, row);
        TRY(http_perform(&((Http *)task->step->state)->client, &config->options, task->arena,
                         exchanges, batch->rows, err));
        for (size_t row = 0; row < batch->rows; row++)
            TRY(put_answer(task, batch, &exchanges[row], columns, row, err));
    }
    Batch *out = batch_extend(batch, step_output(task->step)->count - batch->count);
    for (int i = 0, slot = batch->count; i < ANSWER_COUNT; i++)
        if (answer_name(config, i))
            batch_set(out, slot++, columns[i]);
    return task_emit_valid(task, batch, out, err);
}

static Status
http_push(Task *task, Batch *batch, Error *err)
{
    const HttpConfig *config = task->step->config;
    evaluate(task, batch);
    TRY(task_reject(task, batch, &batch, err));
    TRY(task_wait_turn(task, err));
    bool only_reads = !config->method_column && text_is_among(fixed_method(config), "GET HEAD");
    size_t width = only_reads ? (size_t)config->parallel : 1;
    ArenaMark mark = arena_mark(task->arena);
    size_t most_bytes = task->arena->size_bytes + HELD_ANSWER_BYTES;
    for (size_t row = 0; row < batch->rows; row += width) {
        if (task->arena->size_bytes > most_bytes)
            TRY(task_flush(task, mark, err));
        Batch *some = batch_slice(batch, row, MIN(width, batch->rows - row));
        TRY(send_rows(task, some, evaluate(task, some), only_reads, err));
    }
    return OK;
}

static void
http_close(Step *step)
{
    http_client_close(&((Http *)step->state)->client);
}

const StepType step_type_http = {
    .name = "http",
    .help = "Sends an HTTP request for each row, and adds the answer. A preview sends only GET and "
            "HEAD.",
    .options = http_options,
    .config_size = sizeof(HttpConfig),
    .state_size = sizeof(Http),
    .ordered = true,
    .writes = true,
    .previews = true,
    .bind = http_bind,
    .push = http_push,
    .close = http_close,
};
