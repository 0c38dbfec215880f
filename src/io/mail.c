/* Builds a message's header, and leaves MIME and SMTP to libcurl. */
#include "io/mail.h"

#include "base/mem.h"
#include "data/calendar.h"
#include "data/utf8.h"
#include "io/libcurl.h"

#include <time.h>

enum { TIMEOUT_MS = 60000, WORD_BYTES = 60 };

/* Plain if it is short and harmless, else as encoded words. Line breaks become spaces. */
static const char *
header_text(Arena *arena, const char *text, const char *special)
{
    text = text ? text : "";
    bool is_plain = strlen(text) < 900 && !strstr(text, "=?") && !strpbrk(text, special);
    for (const char *c = text; *c; c++)
        is_plain &= *c >= ' ' && *c <= '~';
    if (is_plain)
        return text;
    Buf out = {0};
    buf_add_text(&out, "=?UTF-8?Q?");
    for (size_t start = 0; *text; text++) {
        if (out.len - start > WORD_BYTES && !utf8_is_continuation(*text)) {
            start = out.len + 4;
            buf_add_text(&out, "?=\r\n =?UTF-8?Q?");
        }
        if (char_is_alnum(*text))
            buf_add_char(&out, *text);
        else
            buf_printf(&out, "=%02X", char_is_space(*text) ? ' ' : (unsigned char)*text);
    }
    buf_add_text(&out, "?=");
    return buf_finish(&out, arena);
}

/* Adds the addresses to `all`, and a header with them unless `name` is NULL. */
static Status
add_addresses(Arena *arena, const char *name, const char *text, TextList *all, TextList *headers,
              Error *err)
{
    const char *line = NULL;
    for (const char *at = text; at && *(at += strspn(at, " ,;\t"));) {
        size_t size = strcspn(at, " ,;\t"), marks = at[0] == '<' && at[size - 1] == '>';
        const char *address = arena_text(arena, (Str){at + marks, size - 2 * marks});
        if (!strchr(address, '@') || strpbrk(address, "\r\n<>\"():"))
            return error_set(err, ERR_ROW, "'%s' is not a mail address", SHOW(str_of(address)));
        *LIST_ADD(arena, all) = arena_printf(arena, "<%s>", address);
        line = line ? arena_printf(arena, "%s,\r\n %s", line, address)
                    : arena_printf(arena, "%s: %s", name ? name : "", address);
        at += size;
    }
    if (name && line)
        *LIST_ADD(arena, headers) = line;
    return OK;
}

static Status
set_envelope(Arena *arena, CURL *handle, const Mail *mail, Error *err)
{
    TextList headers = {0}, sender = {0}, recipients = {0};
    TRY(add_addresses(arena, NULL, mail->from, &sender, &headers, err));
    TRY(add_addresses(arena, "To", mail->to, &recipients, &headers, err));
    TRY(add_addresses(arena, "Cc", mail->cc, &recipients, &headers, err));
    TRY(add_addresses(arena, NULL, mail->bcc, &recipients, &headers, err));
    TRY(add_addresses(arena, "Reply-To", mail->reply_to, &(TextList){0}, &headers, err));
    if (sender.count != 1 || !recipients.count)
        return error_set(err, ERR_ROW, "a mail needs one sender and at least one recipient");
    int64_t now = time(NULL), second = now % SECONDS_PER_DAY;
    Civil day = civil_from_days(now / SECONDS_PER_DAY);
    *LIST_ADD(arena, &headers) = arena_printf(
        arena, "Date: %d %.3s %d %02d:%02d:%02d +0000", day.day, month_names[day.month - 1],
        day.year, (int)second / 3600, (int)second / 60 % 60, (int)second % 60);
    *LIST_ADD(arena, &headers) =
        arena_printf(arena, "From: %s %s", header_text(arena, mail->from_name, "()<>[]:;@\\,.\""),
                     sender.items[0]);
    *LIST_ADD(arena, &headers) =
        arena_printf(arena, "Subject: %s", header_text(arena, mail->subject, ""));
    if (mail->importance)
        *LIST_ADD(arena, &headers) =
            arena_printf(arena, "Importance: %s", header_text(arena, mail->importance, ""));
    if (mail->sensitivity)
        *LIST_ADD(arena, &headers) =
            arena_printf(arena, "Sensitivity: %s", header_text(arena, mail->sensitivity, ""));
    CURL_SET(handle, MAIL_FROM, sender.items[0]);
    CURL_SET(handle, MAIL_RCPT, curl_list_of(arena, &recipients));
    CURL_SET(handle, HTTPHEADER, curl_list_of(arena, &headers));
    return OK;
}

static void
free_content(void *content)
{
    libcurl.curl_mime_free(content);
}

static Status
set_content(Arena *arena, CURL *handle, const Mail *mail, Error *err)
{
    curl_mime *content = libcurl.curl_mime_init(handle);
    if (!content)
        mem_exhausted();
    arena_defer(arena, free_content, content);
    curl_mimepart *part = libcurl.curl_mime_addpart(content);
    libcurl.curl_mime_data(part, mail->body ? mail->body : "", CURL_ZERO_TERMINATED);
    libcurl.curl_mime_type(part,
                           mail->html ? "text/html; charset=UTF-8" : "text/plain; charset=UTF-8");
    libcurl.curl_mime_encoder(part, "base64");
    for (int i = 0; i < mail->attachments.count; i++) {
        const MailAttachment *attachment = &mail->attachments.items[i];
        part = libcurl.curl_mime_addpart(content);
        if (!attachment->path)
            libcurl.curl_mime_data(part, attachment->content.len ? attachment->content.ptr : "",
                                   attachment->content.len);
        else if (libcurl.curl_mime_filedata(part, attachment->path) != CURLE_OK)
            return error_set(err, ERR_ROW, "cannot read the attachment %s", attachment->path);
        const char *name = attachment->name   ? attachment->name
                           : attachment->path ? basename(attachment->path)
                                              : "attachment";
        char *line = arena_text(arena, str_of(header_text(arena, name, "")));
        for (char *c = line; (c = strpbrk(c, "\r\n"));)
            *c = ' ';
        libcurl.curl_mime_filename(part, line);
        libcurl.curl_mime_encoder(part, "base64");
    }
    CURL_SET(handle, MIMEPOST, content);
    return OK;
}

static Status
send_with(Arena *arena, const Mail *mail, Error *err)
{
    bool is_tls = mail->security == MAIL_TLS ||
                  (mail->security == MAIL_AUTO && text_equal(mail->port, "465"));
    const char *port = mail->port && *mail->port ? mail->port
                       : is_tls                  ? "465"
                                                 : "25",
               *cause = NULL;
    if (!mail->server || !*mail->server || strpbrk(mail->server, "/@?#") ||
        port[strspn(port, "0123456789")])
        return error_set(err, ERR_ROW, "'%s' and '%s' are not a mail server and its port",
                         SHOW(str_of(mail->server)), SHOW(str_of(port)));
    CURL *handle = curl_transfer_new(arena, "smtp,smtps", TIMEOUT_MS, &cause);
    CURL_SET(handle, URL,
             arena_printf(arena, "%s://%s:%s", is_tls ? "smtps" : "smtp", mail->server, port));
    CURL_SET(handle, USE_SSL,
             (long)(mail->security == MAIL_PLAIN                     ? CURLUSESSL_NONE
                    : mail->security == MAIL_AUTO && !mail->password ? CURLUSESSL_TRY
                                                                     : CURLUSESSL_ALL));
    CURL_SET(handle, USERNAME, mail->user);
    CURL_SET(handle, PASSWORD, mail->user ? mail->password : NULL);
    if (mail->ca_file)
        CURL_SET(handle, CAINFO, mail->ca_file);
    TRY(set_envelope(arena, handle, mail, err));
    TRY(set_content(arena, handle, mail, err));
    CURLcode code = libcurl.curl_easy_perform(handle);
    long reply = 0;
    (libcurl.curl_easy_getinfo)(handle, CURLINFO_RESPONSE_CODE, &reply);
    bool is_refused = reply >= 550 && reply <= 554; /* an address or the message: RFC 5321 */
    if (code != CURLE_OK)
        return error_set(err, is_refused ? ERR_ROW : ERR_RUN, "cannot send mail through %s: %s",
                         mail->server, *cause ? cause : libcurl.curl_easy_strerror(code));
    return OK;
}

Status
mail_send(const Mail *mail, Error *err)
{
    TRY(curl_start(err));
    Arena arena = {0};
    Status st = send_with(&arena, mail, err);
    arena_free(&arena);
    return st;
}
