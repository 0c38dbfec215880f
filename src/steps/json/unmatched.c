/* Keeps track of which declared paths have found a value, and tells of the others. */
#include "steps/json/unmatched.h"

#include "base/buf.h"

enum { MOST_NAMES = 5 };

void
path_use_add(PathUse *use, size_t tries, bool found)
{
    if (tries && !use->tried)
        use->tried = true;
    if (found && !use->found)
        use->found = true;
}

void
path_use_add_column(PathUse *use, const Column *values, size_t rows, const RowErrors *errors)
{
    if (use->found)
        return;
    size_t nulls = 0;
    while (nulls < rows && column_is_null(values, nulls))
        nulls++;
    path_use_add(use, rows, nulls < rows || errors->list.count);
}

void
path_uses_note(Step *step, const char *what, const PathUse *uses, int count)
{
    Buf names = {0};
    int unmatched = 0;
    for (int i = 0; i < count && !step->share; i++)
        if (uses[i].name && uses[i].tried && !uses[i].found && unmatched++ < MOST_NAMES)
            buf_printf(&names, "%s'%s'", names.len ? ", " : "", uses[i].name);
    if (unmatched > MOST_NAMES)
        buf_printf(&names, " and %d more", unmatched - MOST_NAMES);
    if (unmatched)
        step_note(step, "step '%s': no document has a value for the %s%s %s; check the path",
                  step->name, what, unmatched == 1 ? "" : "s", buf_text(&names));
    buf_free(&names);
}
