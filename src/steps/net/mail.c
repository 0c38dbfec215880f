/* mail: sends a message for each row, in order. */
#include "engine/step.h"
#include "steps/common/mail_options.h"
#include "steps/common/step_expr.h"

typedef struct {
    const char *name, *expr;
} Part;

typedef struct {
    MailConfig message;
    LIST(Part) set;
} Config;

/* What a row may set besides the text options. */
enum { ATTACH = -1, ATTACHMENT_NAME = -2, ATTACHMENT_TEXT = -3 };

typedef struct {
    const Expr **exprs;
    ptrdiff_t *targets; /* an offset in the Mail, or one of those */
} Mailer;

static const Option part_options[] = {
    {OPTION(Part, name, OPT_TEXT), .required = true,
     .help = "A text option, attach, attachment_name or attachment_text."},
    {OPTION(Part, expr, OPT_EXPR), .required = true, .help = "Its value for the row."},
    {0},
};

static const Option options[] = {
    {OPTION_GROUP(Config, message, mail_options)},
    {OPTION(Config, set, OPT_STRUCT), .list = true, .members = part_options, .size = sizeof(Part),
     .help = "The options that differ by row, as expressions."},
    {0},
};

static Status
mail_bind(Step *step, Error *err)
{
    const Config *config = step->config;
    Mailer *mailer = step->state;
    step_pass_through(step);
    mailer->exprs = NEW_ARRAY(step->arena, const Expr *, config->set.count);
    mailer->targets = NEW_ARRAY(step->arena, ptrdiff_t, config->set.count);
    ExprEnv env = step_expr_env(step, NULL);
    for (int i = 0; i < config->set.count; i++) {
        const char *name = config->set.items[i].name;
        const Option *option = mail_options;
        while (option->name && !(option->kind == OPT_TEXT && text_equal(option->name, name)))
            option++;
        if (!option->name && !text_is_among(name, "attach attachment_name attachment_text"))
            return error_set(err, ERR_USAGE, "a row cannot set '%s'", name);
        mailer->targets[i] = option->name                          ? (ptrdiff_t)option->offset
                             : text_equal(name, "attach")          ? ATTACH
                             : text_equal(name, "attachment_name") ? ATTACHMENT_NAME
                                                                   : ATTACHMENT_TEXT;
        TRY(step_expr(step, NULL, config->set.items[i].expr, &mailer->exprs[i], err));
        TRY(expr_convert(&env, &mailer->exprs[i], TYPE_OF(TYPE_TEXT), NULL, err));
    }
    return OK;
}

static Status
send_row(Task *task, Batch *row, Error *err)
{
    const Config *config = task->step->config;
    const Mailer *mailer = task->step->state;
    MailConfig message = config->message;
    MailAttachment own = {0};
    for (int i = 0; i < message.attach.count; i++)
        TRY(mail_attach(task->arena, &message.mail, message.attach.items[i], err));
    for (int i = 0; i < config->set.count; i++) {
        RowErrors errors = {task->arena};
        Str value = expr_eval(mailer->exprs[i], row, NULL, &errors)->texts[0];
        const char *text = value.len ? arena_text(task->arena, value) : NULL;
        if (errors.list.count)
            return error_set(err, ERR_ROW, "%s", errors.list.items[0].message);
        if (mailer->targets[i] >= 0)
            memcpy((char *)&message + mailer->targets[i], (const void *)&text, sizeof text);
        else if (mailer->targets[i] == ATTACHMENT_NAME)
            own.name = text;
        else if (mailer->targets[i] == ATTACHMENT_TEXT)
            own.content = value;
        else if (text)
            TRY(mail_attach(task->arena, &message.mail,
                            scope_map_path(task->step->scope, task->arena, text), err));
    }
    if (own.name || own.content.len)
        *LIST_ADD(task->arena, &message.mail.attachments) = own;
    return mail_send(&message.mail, err);
}

static Status
mail_push(Task *task, Batch *batch, Error *err)
{
    TRY(task_wait_turn(task, err));
    for (size_t row = 0; row < batch->rows; row++) {
        Status st = send_row(task, batch_slice(batch, row, 1), err);
        if (st == ERR_RUN)
            TRY(task_note_outage(task, batch, row, NULL, err->message, err));
        else if (st != ERR_ROW)
            TRY(st);
        task->step->counters.rows_written += st == OK;
        if (st == ERR_ROW)
            row_errors_add(&task->errors, row, NULL, "%s", err->message);
        if (st == ERR_ROW && !step_tolerates_errors(task->step))
            break;
    }
    return task_emit_valid(task, batch, batch, err);
}

const StepType step_type_mail = {
    .name = "mail",
    .help = "Sends a mail for each row. What was sent stays sent if the run fails.",
    .options = options,
    .config_size = sizeof(Config),
    .state_size = sizeof(Mailer),
    .ordered = true,
    .writes = true,
    .bind = mail_bind,
    .push = mail_push,
};
