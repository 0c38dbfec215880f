/* Sends mail by SMTP. Certificates are verified. No text can add a header or a recipient. */
#pragma once

#include "base/buf.h"

/* AUTO is TLS on port 465. Elsewhere it is STARTTLS, which it insists on if there is a password. */
typedef enum { MAIL_AUTO, MAIL_TLS, MAIL_STARTTLS, MAIL_PLAIN } MailSecurity;
#define MAIL_SECURITY_NAMES "auto", "tls", "starttls", "none"

typedef struct {
    const char *name, *path; /* with no path, it is `content` */
    Str content;
} MailAttachment;

/* Any text but the server, `from` and one list of recipients may be NULL. Addresses are separated
 * by commas, semicolons or spaces. */
typedef struct {
    const char *server, *port, *user, *password, *ca_file;
    int security;
    const char *from, *from_name, *to, *cc, *bcc, *reply_to, *subject, *body;
    const char *importance, *sensitivity; /* such as high, and private */
    bool html;
    LIST(MailAttachment) attachments;
} Mail;

/* ERR_ROW if the message is bad or is refused; ERR_RUN if the server would take no other either. */
MUST_USE Status mail_send(const Mail *mail, Error *err);
