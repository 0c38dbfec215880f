/* Reports a failed run, by webhook or by mail. */
#include "base/percent.h"
#include "cli/inspect/inspect.h"
#include "io/http.h"
#include "io/mail.h"

#include <inttypes.h>
#include <stdlib.h>

enum { TIMEOUT_MS = 15000 };

/* `text` is what chat services show. */
static Status
post(Arena *arena, const char *url, const char *text, const char *run, Error *err)
{
    Buf body = {0};
    message_open(&body, NULL, '{');
    message_text(&body, "text", text);
    message_raw(&body, "run", run);
    message_close(&body, '}');
    HttpClient client = {0};
    HttpExchange exchange = {
        .method = "POST", .url = url, .body = str_of(buf_finish(&body, arena))};
    (void)!http_add_header(arena, &exchange, "Content-Type", STR("application/json"));
    Status st =
        http_perform(&client, &(HttpOptions){.timeout_ms = TIMEOUT_MS}, arena, &exchange, 1, err);
    http_client_close(&client);
    if (st == OK && exchange.failure)
        return error_set(err, ERR_RUN, "%s", exchange.failure);
    if (st == OK && exchange.status / 100 != 2)
        return error_set(err, ERR_RUN, "it answered with status %" PRId64, exchange.status);
    return st;
}

/* smtp://user:password@host:port, or smtps:// for TLS from the start. */
static Status
find_mail_server(Arena *arena, Mail *mail, Error *err)
{
    const char *url = getenv("SAMOVAR_SMTP_URL"), *start = url ? strstr(url, "://") : NULL;
    mail->from = getenv("SAMOVAR_MAIL_FROM");
    if (!start || !mail->from)
        return error_set(
            err, ERR_USAGE,
            "set SAMOVAR_MAIL_FROM, and SAMOVAR_SMTP_URL to smtp://user:password@host:port");
    start += strlen("://");
    const char *at = strrchr(start, '@'), *place = at ? at + 1 : start;
    Str login = {start, at ? (size_t)(at - start) : 0}, address = {place, strcspn(place, "/")};
    Str user = {0}, host = {0};
    str_split(&login, ':', &user);
    str_split(&address, ':', &host);
    mail->security = str_starts_with(str_of(url), STR("smtps:")) ? MAIL_TLS : MAIL_AUTO;
    mail->server = arena_text(arena, host);
    mail->port = address.len                  ? arena_text(arena, address)
                 : mail->security == MAIL_TLS ? "465"
                                              : NULL;
    mail->user = user.len ? percent_decode(arena, user) : NULL;
    mail->password = login.len ? percent_decode(arena, login) : NULL;
    return OK;
}

Status
inspect_notify(Inquiry *inquiry, Error *err)
{
    Arena *arena = inquiry->arena;
    const char *json = NULL, *path = NULL, *webhook = node_get_text(inquiry->request, "webhook");
    Node *run = NULL;
    TRY(message_need(inquiry->request, "run", &json, err));
    TRY(message_parse(arena, str_of(json), &run, err));
    TRY(message_need(run, "path", &path, err));
    const char *subject = arena_printf(arena, "Samovar: %s failed", SHOW(str_of(path)));
    const char *text = arena_printf(arena, "%s (run %" PRId64 "): %.*s", subject,
                                    message_count(node_get_text(run, "id"), 0),
                                    STR_ARG(str_of(node_get_text(run, "error"))));
    if (webhook)
        return post(arena, webhook, text, json, err);
    Mail mail = {.subject = subject, .body = text};
    TRY(message_need(inquiry->request, "mail", &mail.to, err));
    TRY(find_mail_server(arena, &mail, err));
    return mail_send(&mail, err);
}
