/* ssh: runs a command on another machine for each row, in order, over one connection. The server's
 * key must be known. */
#include "base/dynlib.h"
#include "base/limits.h"
#include "base/mem.h"
#include "base/process.h"
#include "base/utf8.h"
#include "steps/common/step_expr.h"

#include <libssh/libssh.h>

/* clang-format off */
#define LIBSSH_FUNCTIONS(X)                                                                        \
    X(ssh_new) X(ssh_free) X(ssh_options_set) X(ssh_connect) X(ssh_disconnect) X(ssh_get_error)    \
    X(ssh_session_is_known_server) X(ssh_userauth_password) X(ssh_userauth_publickey)              \
    X(ssh_pki_import_privkey_file) X(ssh_key_free) X(ssh_channel_new) X(ssh_channel_free)          \
    X(ssh_channel_open_session) X(ssh_channel_request_exec) X(ssh_channel_send_eof)                \
    X(ssh_channel_read_timeout) X(ssh_channel_is_eof) X(ssh_is_connected)
/* clang-format on */
DYNLIB_DECLARE(libssh, LIBSSH_FUNCTIONS)
DYNLIB_DEFINE(libssh, "libssh.so.4", LIBSSH_FUNCTIONS)

enum { OUTPUT, ERRORS, STREAM_COUNT, POLL_MS = 200 };

typedef struct {
    const char *command, *host, *user, *password, *key, *known_hosts, *output, *errors;
    int64_t port, timeout;
} SshConfig;

typedef struct {
    const Expr *command;
    ssh_session session;
} Ssh;

static const Option ssh_options[] = {
    {OPTION(SshConfig, command, OPT_EXPR), .required = true,
     .help = "Gives the command, which the other machine's shell reads."},
    {OPTION(SshConfig, host, OPT_TEXT), .required = true, .help = "The machine."},
    {OPTION(SshConfig, port, OPT_INT), .fallback = "22", .max = 65535, .help = "Its port."},
    {OPTION(SshConfig, user, OPT_TEXT), .required = true, .help = "Who logs in."},
    {OPTION(SshConfig, password, OPT_TEXT),
     .help = "The user's password, or the key's passphrase."},
    {OPTION(SshConfig, key, OPT_PATH), .help = "A private key's file."},
    {OPTION(SshConfig, known_hosts, OPT_PATH),
     .help = "Lists the machine's key. Default: ~/.ssh/known_hosts."},
    {OPTION(SshConfig, timeout, OPT_INT), .fallback = "60", .max = INT32_MAX / 1000,
     .help = "Seconds to wait for the connection."},
    {OPTION(SshConfig, output, OPT_TEXT), .fallback = "output",
     .help = "The new column for what it prints."},
    {OPTION(SshConfig, errors, OPT_TEXT), .fallback = "errors",
     .help = "The one for what it prints on standard error."},
    {0},
};

static Status
remote_bind(Step *step, Error *err)
{
    const SshConfig *config = step->config;
    TRY(step_expr(step, NULL, config->command, &((Ssh *)step->state)->command, err));
    step->commit_point = "what the command does is not undone";
    step_pass_through(step);
    const char *names[] = {config->output, config->errors};
    for (int i = 0; i < STREAM_COUNT; i++)
        step_add_column(step, names[i], TYPE_OF(TYPE_TEXT));
    return OK;
}

static Status
fault(const Step *step, Error *err)
{
    return error_set(err, ERR_RUN, "%s: %s", ((const SshConfig *)step->config)->host,
                     libssh.ssh_get_error(((const Ssh *)step->state)->session));
}

static Status
log_in(Step *step, ssh_session session, Error *err)
{
    const SshConfig *config = step->config;
    const char *password = config->password ? config->password : "";
    ssh_key key = NULL;
    if (config->key &&
        libssh.ssh_pki_import_privkey_file(config->key, password, NULL, NULL, &key) != SSH_OK)
        return error_set(err, ERR_RUN, "%s is no private key, or its passphrase is wrong",
                         config->key);
    int outcome = key ? libssh.ssh_userauth_publickey(session, NULL, key)
                      : libssh.ssh_userauth_password(session, NULL, password);
    libssh.ssh_key_free(key);
    return outcome == SSH_AUTH_SUCCESS ? OK : fault(step, err);
}

static Status
remote_open(Step *step, Error *err)
{
    const SshConfig *config = step->config;
    TRY(libssh_load(err));
    ssh_session session = ((Ssh *)step->state)->session = libssh.ssh_new();
    if (!session)
        mem_exhausted();
    const char *home = getenv("HOME"), *known = config->known_hosts;
    if (!known && home)
        known = arena_printf(step->arena, "%s/.ssh/known_hosts", home);
    if (libssh.ssh_options_set(session, SSH_OPTIONS_HOST, config->host) ||
        libssh.ssh_options_set(session, SSH_OPTIONS_USER, config->user) ||
        libssh.ssh_options_set(session, SSH_OPTIONS_PORT, &(unsigned){(unsigned)config->port}) ||
        libssh.ssh_options_set(session, SSH_OPTIONS_TIMEOUT, &(long){config->timeout}) ||
        libssh.ssh_options_set(session, SSH_OPTIONS_PROCESS_CONFIG, &(bool){false}) ||
        libssh.ssh_options_set(session, SSH_OPTIONS_KNOWNHOSTS, known) ||
        libssh.ssh_connect(session) != SSH_OK)
        return fault(step, err);
    if (libssh.ssh_session_is_known_server(session) != SSH_KNOWN_HOSTS_OK)
        return error_set(
            err, ERR_RUN,
            "the key of %s is not in %s, or differs; check it, and add it with ssh-keyscan",
            config->host, known ? known : "~/.ssh/known_hosts");
    return log_in(step, session, err);
}

static Status
collect(const Step *step, ssh_channel channel, Buf printed[STREAM_COUNT], Error *err)
{
    while (!libssh.ssh_channel_is_eof(channel)) {
        TRY(process_check_stop(err));
        for (int stream = 0; stream < STREAM_COUNT; stream++) {
            char bytes[1 << 15];
            int count = libssh.ssh_channel_read_timeout(channel, bytes, sizeof bytes, stream,
                                                        stream ? 0 : POLL_MS);
            if (count == SSH_ERROR || !libssh.ssh_is_connected(((const Ssh *)step->state)->session))
                return fault(step, err);
            buf_add_str(&printed[stream], (Str){bytes, (size_t)MAX(count, 0)});
            if (printed[stream].len > LIMIT_RECORD_BYTES)
                return error_set(err, ERR_RUN, "the command printed more than the limit of %zu MB",
                                 LIMIT_RECORD_BYTES >> 20);
        }
    }
    return OK;
}

static Status
run_for_row(Task *task, Batch *batch, size_t row, Column **columns, Error *err)
{
    const Ssh *state = task->step->state;
    const char *command = NULL;
    TRY(expr_text_of(state->command, batch_slice(batch, row, 1), "the command", &command, err));
    if (!command || !*command) {
        row_errors_add(&task->errors, row, NULL, "the command is empty");
        return OK;
    }
    Buf printed[STREAM_COUNT] = {0};
    ssh_channel channel = libssh.ssh_channel_new(state->session);
    bool started = channel && libssh.ssh_channel_open_session(channel) == SSH_OK &&
                   libssh.ssh_channel_request_exec(channel, command) == SSH_OK;
    if (started)
        libssh.ssh_channel_send_eof(channel);
    Status st = started ? collect(task->step, channel, printed, err) : fault(task->step, err);
    libssh.ssh_channel_free(channel);
    for (int i = 0; i < STREAM_COUNT; i++) {
        Str text = arena_str(task->arena, buf_str(&printed[i]));
        text.len -= str_ends_with(text, STR("\n"));
        if (utf8_is_valid(text.ptr, text.len))
            column_put(columns[i], row, (Value){.text = text});
        else
            row_errors_add(&task->errors, row, NULL, "what the command printed is not UTF-8");
        buf_free(&printed[i]);
    }
    return st;
}

static Status
remote_push(Task *task, Batch *batch, Error *err)
{
    Batch *out = batch_extend(batch, STREAM_COUNT);
    Column *columns[STREAM_COUNT];
    for (int i = 0; i < STREAM_COUNT; i++)
        batch_set(out, batch->count + i,
                  columns[i] = column_new_null(task->arena, TYPE_OF(TYPE_TEXT), batch->rows));
    TRY(task_wait_turn(task, err));
    bool tolerant = step_tolerates_errors(task->step);
    for (size_t row = 0; row < batch->rows && (tolerant || !task->errors.list.count); row++)
        TRY(run_for_row(task, batch, row, columns, err));
    return task_emit_valid(task, batch, out, err);
}

static void
remote_close(Step *step)
{
    ssh_session session = ((Ssh *)step->state)->session;
    if (!session)
        return;
    libssh.ssh_disconnect(session);
    libssh.ssh_free(session);
}

const StepType step_type_ssh = {
    .name = "ssh",
    .help = "Runs a command on another machine for each row, whatever its exit status. What the "
            "command changes is no part of the commit.",
    .options = ssh_options,
    .config_size = sizeof(SshConfig),
    .state_size = sizeof(Ssh),
    .ordered = true,
    .writes = true,
    .bind = remote_bind,
    .open = remote_open,
    .push = remote_push,
    .close = remote_close,
};
