/* Reads TLS and timeout options from a server's URL. */
#include "db/server/settings.h"

#include "data/number.h"

#include <arpa/inet.h>

enum { CONNECT_TIMEOUT_S = 20, LONGEST_TIMEOUT_S = 1000000 };

const char *const tls_mode_names[] = {"disable", "prefer", "require", "verify-ca", "verify-full"};

static bool
is_this_machine(const char *host)
{
    struct in_addr address;
    if (!host || (*host == '/' && !strchr(host, ',')) || text_equal_nocase(host, "localhost") ||
        text_equal(host, "::1"))
        return true;
    return inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127;
}

static Status
read_seconds(const DbUrl *url, const char *name, unsigned *seconds, Error *err)
{
    const char *text = db_url_option(url, name);
    int64_t value = *seconds;
    if (text && (!int_parse(str_of(text), &value) || value < 0 || value > LONGEST_TIMEOUT_S))
        return error_set(err, ERR_USAGE, "%s must be a number of seconds, or 0 for no limit", name);
    *seconds = (unsigned)value;
    return OK;
}

Status
server_settings_read(const DbUrl *url, const char *host, const char *usual_mode,
                     ServerSettings *settings, Error *err)
{
    *settings = (ServerSettings){.root_certificate = db_url_option(url, "sslrootcert"),
                                 .certificate = db_url_option(url, "sslcert"),
                                 .key = db_url_option(url, "sslkey"),
                                 .connect_timeout_s = CONNECT_TIMEOUT_S};
    TRY(read_seconds(url, "connect_timeout", &settings->connect_timeout_s, err));
    TRY(read_seconds(url, "read_timeout", &settings->read_timeout_s, err));
    const char *mode = db_url_option(url, "sslmode");
    mode = mode ? mode : usual_mode;
    if (!mode) {
        bool plain = is_this_machine(host) && !settings->root_certificate && !settings->certificate;
        settings->tls = plain ? TLS_DISABLE : TLS_VERIFY_FULL;
        settings->tls_by_default = true;
        return OK;
    }
    if (text_equal_nocase(mode, "allow")) /* libpq's, which also takes either kind of connection */
        mode = "prefer";
    for (settings->tls = TLS_DISABLE; settings->tls <= TLS_VERIFY_FULL; settings->tls++)
        if (text_equal_nocase(mode, tls_mode_names[settings->tls]))
            return OK;
    return error_set(err, ERR_USAGE,
                     "sslmode must be disable, prefer, require, verify-ca or verify-full");
}

void
server_settings_advise(const ServerSettings *settings, Error *err)
{
    static const char *const signs[] = {"SSL", "TLS", "certificate", "encryption", "insecure"};
    bool about_tls = false;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        about_tls |= strstr(err->message, signs[i]) != NULL;
    if (!about_tls || !settings->tls_by_default)
        return;
    if (settings->tls == TLS_DISABLE)
        error_append(err, "; to encrypt, add ?sslmode=require to the URL");
    else
        error_append(err, "; add ?sslrootcert=FILE to the URL to name who signed the server's "
                          "certificate, ?sslmode=require to encrypt without checking it, or "
                          "?sslmode=disable on a network that you trust");
}
