/* Entries that only steer the job: log, wait, pass, succeed and fail. */
#include "base/log.h"
#include "base/process.h"
#include "data/number.h"
#include "engine/action.h"

typedef struct {
    const char *message;
    bool important;
} MessageConfig;

typedef struct {
    const char *amount;
    int unit;
    bool whole_or_none;
} WaitConfig;

static const Option message_options[] = {
    {OPTION(MessageConfig, message, OPT_TEXT), .help = "What to say."},
    {0},
};

static const Option log_options[] = {
    {.kind = OPT_GROUP, .members = message_options},
    {OPTION(MessageConfig, important, OPT_BOOL), .help = "Says it even under --quiet."},
    {0},
};

static const Option wait_options[] = {
    {OPTION(WaitConfig, amount, OPT_TEXT), .required = true, .help = "How long, such as 0.5."},
    {OPTION(WaitConfig, unit, OPT_CHOICE), CHOICES("seconds", "minutes", "hours"),
     .help = "What that counts."},
    {OPTION(WaitConfig, whole_or_none, OPT_BOOL),
     .help = "An amount that is not a whole number means no wait."},
    {0},
};

static Status
log_run(Action *action, Error *err)
{
    const MessageConfig *config = action->config;
    if (config->message && (config->important || !action->settings->quiet))
        log_line("%s", config->message);
    return OK;
}

static Status
wait_run(Action *action, Error *err)
{
    static const double unit_ms[] = {1e3, 60e3, 3600e3};
    const WaitConfig *config = action->config;
    int64_t whole = 0;
    if (config->whole_or_none &&
        (!int_parse(str_of(config->amount), &whole) || whole <= 0 || whole > INT32_MAX))
        return OK;
    double amount = 0;
    if (!double_parse(str_trim(str_of(config->amount)), &amount) || !(amount >= 0 && amount < 1e9))
        return error_set(err, ERR_USAGE, "'%s' is not a time to wait",
                         SHOW(str_of(config->amount)));
    return process_sleep_ms((int64_t)(amount * unit_ms[config->unit]), err);
}

static Status
pass_run(Action *action, Error *err)
{
    action->result->failed = action->previous_failed;
    return OK;
}

static Status
succeed_run(Action *action, Error *err)
{
    return OK;
}

static Status
fail_run(Action *action, Error *err)
{
    const MessageConfig *config = action->config;
    action->stops_job = true;
    return error_set(err, ERR_RUN, "%s", config->message ? config->message : "the job was aborted");
}

const ActionType action_type_log = {
    .name = "log",
    .help = "Prints a message on standard error.",
    .options = log_options,
    .config_size = sizeof(MessageConfig),
    .run = log_run,
};

const ActionType action_type_wait = {
    .name = "wait",
    .help = "Waits.",
    .options = wait_options,
    .config_size = sizeof(WaitConfig),
    .run = wait_run,
};

const ActionType action_type_pass = {
    .name = "pass",
    .help = "Does nothing, and has the outcome of the entry before it.",
    .run = pass_run,
};

const ActionType action_type_succeed = {
    .name = "succeed",
    .help = "Does nothing, and succeeds whatever came before.",
    .run = succeed_run,
};

const ActionType action_type_fail = {
    .name = "fail",
    .help = "Ends the job as failed. No other entry starts.",
    .options = message_options,
    .config_size = sizeof(MessageConfig),
    .run = fail_run,
};
