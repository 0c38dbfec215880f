/* samovar serve: checks the options, starts the server, and waits for a signal. */
#include "base/log.h"
#include "base/process.h"
#include "cli/cli.h"
#include "server/runs.h"
#include "server/scheduler.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>

enum { USUAL_PORT = 8765, TOKEN_BYTES = 24, SHORTEST_TOKEN = 16, LONGEST_TOKEN = 200 };

static Status
choose_token(Arena *arena, const char **token, Error *err)
{
    *token = getenv("SAMOVAR_TOKEN");
    if (*token) {
        size_t length = 0;
        while (char_is_alnum((*token)[length]) ||
               ((*token)[length] && strchr("-_.", (*token)[length])))
            length++;
        if ((*token)[length] || length < SHORTEST_TOKEN || length > LONGEST_TOKEN)
            return error_set(err, ERR_USAGE, "SAMOVAR_TOKEN takes %d to %d letters, digits and -_.",
                             SHORTEST_TOKEN, LONGEST_TOKEN);
        return OK;
    }
    unsigned char bytes[TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0)
        return error_system(err, "cannot make a token");
    Buf digits = {0};
    buf_add_hex(&digits, (Str){(const char *)bytes, sizeof bytes});
    *token = buf_finish(&digits, arena);
    return OK;
}

static Status
choose_address(const Cli *cli, Server *server, Error *err)
{
    const char *address = cli_flag(cli, "bind"), *certificate = cli_flag(cli, "tls-cert");
    struct in_addr parsed;
    server->address = address && !text_equal(address, "localhost") ? address : "127.0.0.1";
    if (inet_pton(AF_INET, server->address, &parsed) != 1)
        return error_set(err, ERR_USAGE, "--bind takes an IPv4 address, not '%s'", address);
    server->behind_proxy = cli_flag(cli, "behind-proxy") != NULL;
    if (ntohl(parsed.s_addr) >> 24 != IN_LOOPBACKNET && !certificate && !server->behind_proxy)
        return error_set(err, ERR_USAGE,
                         "on %s the token would cross the network in the clear; give --tls-cert "
                         "FILE, or --behind-proxy if a proxy does TLS",
                         address);
    if (certificate) {
        char *real = realpath(certificate, NULL);
        if (!real)
            return error_set(err, ERR_USAGE, "there is no certificate file %s", certificate);
        server->certificate = arena_text(cli->arena, str_of(real));
        free(real);
    }
    TRY(cli_flag_count(cli, "port", &server->port, err));
    return server->port <= UINT16_MAX ? OK : error_set(err, ERR_USAGE, "--port takes 0 to 65535");
}

static Status
share_flags(const Cli *cli, Server *server, Error *err)
{
    for (int i = 0; i < cli->flags.count; i++) {
        Pair flag = cli->flags.items[i];
        if (text_equal(flag.name, "host"))
            *LIST_ADD(cli->arena, &server->host_names) = flag.value;
        if (text_is_among(flag.name, "connection param rejects report"))
            return error_set(err, ERR_USAGE, "serve does not take --%s; see docs/serve.md",
                             flag.name);
        if (text_is_among(flag.name, "warehouse map-path encoding threads memory"))
            *LIST_ADD(cli->arena, &server->shared_flags) =
                arena_printf(cli->arena, "--%s=%s", flag.name, flag.value);
    }
    return OK;
}

static Status
run_server(Cli *cli, Server *server, Error *err)
{
    TRY(server_open(server, cli->operands.count ? cli->operands.items[0] : ".", err));
    TRY(http_start(server, err));
    TRY(scheduler_start(server, err));
    const char *host = server->host_names.count                 ? server->host_names.items[0]
                       : text_equal(server->address, "0.0.0.0") ? "127.0.0.1"
                                                                : server->address;
    if (!cli->settings.quiet)
        log_line("Serving %s. Open this link, and keep it to yourself:", server->root);
    TRY(cli_print(
        str_of(arena_printf(cli->arena, "http%s://%s:%" PRId64 "/?token=%s\n",
                            server->certificate ? "s" : "", host, server->port, server->token)),
        err));
    while (process_sleep_ms(1000, err) == OK)
        continue;
    return OK;
}

static Status
serve(Cli *cli, Error *err)
{
    Server server = {.port = USUAL_PORT, .warehouse = cli->settings.warehouse};
    TRY(choose_address(cli, &server, err));
    TRY(choose_token(cli->arena, &server.token, err));
    TRY(share_flags(cli, &server, err));
    Status st = run_server(cli, &server, err);
    server.stopping = true;
    scheduler_stop(&server);
    http_stop(&server);
    runs_wait_for_all(&server);
    server_close(&server);
    return st;
}

const Command command_serve = {
    .name = "serve",
    .usage = "[DIR]",
    .help = "Serves the designer, the scheduler and the run history for a folder.",
    .max_operands = 1,
    .flags =
        (const Flag[]){{"port", 0, "N", "8765 by default; 0 takes any that is free"},
                       {"bind", 0, "ADDRESS", "where to listen; 127.0.0.1 by default"},
                       {"tls-cert", 0, "FILE", "serve HTTPS, with this PEM key and certificate"},
                       {"behind-proxy", 0, NULL, "a proxy does TLS, so any address will do"},
                       {"host", 0, "NAME", "a name by which browsers reach it; may be repeated"},
                       {0}},
    .run = serve,
};
