/* The parts of the document that a Kettle file becomes, and the problems that stop it. */
#include "front/kettle/file.h"

Node *
kettle_main(Node *added, NodeKind kind)
{
    added->child.items[0]->kind = kind;
    return added->child.items[0];
}

Node *
kettle_section(KettleFile *file, const char *key)
{
    Node *node = node_get(file->document, key);
    return node ? node : node_add(file->document, key, NODE_MAP);
}

void
kettle_file_refuse(KettleFile *file, const char *step, int line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    KettleProblem problem = {step, line, arena_vprintf(file->arena, format, args)};
    va_end(args);
    *LIST_ADD(file->arena, &file->problems) = problem;
}

void
kettle_file_defer(KettleFile *file, const char *step, int line, const char *message)
{
    *LIST_ADD(file->arena, &file->problems) = (KettleProblem){step, line, message, true};
}

static bool
was_said(const KettleFile *file, const KettleProblem *problem)
{
    for (const KettleProblem *earlier = file->problems.items; earlier < problem; earlier++)
        if (text_equal(earlier->step, problem->step) &&
            text_equal(earlier->message, problem->message))
            return true;
    return false;
}

void
kettle_file_refuse_unread(KettleFile *file, const char *step, const char *what,
                          const Setting *settings)
{
    TextList unread = settings_unread(settings);
    for (int i = 0; i < unread.count; i++)
        kettle_file_refuse(file, step, settings->line, "%s: the setting <%s> is not supported",
                           what, unread.items[i]);
}

Status
kettle_file_end(const KettleFile *file, Error *err)
{
    const FrontInput *input = file->input;
    Status st = OK;
    err->message[0] = '\0';
    for (int i = 0; i < file->problems.count; i++) {
        const KettleProblem *problem = &file->problems.items[i];
        bool unjudged = problem->deferred && input->settings->mode == MODE_CHECK;
        if (was_said(file, problem))
            continue;
        st = unjudged && st != ERR_USAGE ? ERR_OFFLINE : ERR_USAGE;
        if (input->on_problem)
            input->on_problem(input->context, problem->step, unjudged ? ERR_OFFLINE : ERR_USAGE,
                              problem->message);
        error_append(err, "%s%s:%d: ", i ? "\n" : "", input->path, problem->line);
        if (problem->step)
            error_append(err, "step '%s': ", problem->step);
        error_append(err, "%s", problem->message);
    }
    return st;
}
