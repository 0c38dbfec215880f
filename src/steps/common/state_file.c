/* Reads and stages a step's state file. */
#include "steps/common/state_file.h"

#include "base/file.h"
#include "base/mem.h"
#include "io/output.h"

#include <unistd.h>

typedef struct {
    Arena arena;
    Output *output;
    Str text_before;
} StagedState;

static Status
read_text(Arena *arena, const char *path, Str *text, Error *err)
{
    *text = STR("");
    return path && access(path, F_OK) == 0 ? file_slurp(arena, path, text, err) : OK;
}

Status
state_file_read(Arena *arena, const char *path, StateFile *file, Error *err)
{
    file->path = path;
    TRY(read_text(arena, path, &file->text, err));
    TRY(node_parse_yaml(arena, path, file->text, &file->document, err));
    if (file->document->kind != NODE_MAP && file->document->kind != NODE_NULL)
        return node_error(file->document, err, "this is not a file that an earlier run wrote");
    file->document->kind = NODE_MAP;
    return OK;
}

static Output *
state_output(void *state)
{
    return ((StagedState *)state)->output;
}

static Status
state_prepare(void *state, Error *err)
{
    return output_prepare(state_output(state), err);
}

static Status
state_check(void *state, Error *err)
{
    StagedState *staged = state;
    const char *path = output_target(staged->output);
    Str text;
    TRY(read_text(&staged->arena, path, &text, err));
    if (path && !str_equal(text, staged->text_before))
        return error_set(err, ERR_RUN,
                         "another run has changed %s meanwhile, and has taken the same rows; run "
                         "again for any that are left",
                         path);
    return OK;
}

static Status
state_commit(void *state, Error *err)
{
    return output_publish(state_output(state), err);
}

static void
state_close(void *state)
{
    output_close(state_output(state));
    arena_free(&((StagedState *)state)->arena);
    free(state);
}

Status
state_file_stage(Step *step, const StateFile *file, Error *err)
{
    Output *output = NULL;
    TRY(output_open(file->path, &(OutputOptions){0}, &output, err));
    StagedState *staged = mem_zalloc(sizeof *staged);
    staged->output = output;
    staged->text_before = arena_str(&staged->arena, file->text);
    commit_join(step->commit, &(Participant){.label = file->path,
                                             .state = staged,
                                             .is_file = true,
                                             .is_bookmark = true,
                                             .prepare = state_prepare,
                                             .check = state_check,
                                             .output = state_output,
                                             .target = output_target(output),
                                             .commit = state_commit,
                                             .close = state_close});
    Buf text = {0};
    Status st = node_print_yaml(file->document, &text, err);
    if (st == OK)
        st = output_write(output, buf_str(&text), err);
    buf_free(&text);
    return st;
}

Status
state_file_recover(Step *step, const char *path, Error *err)
{
    Output *output = NULL;
    TRY(output_open(path, &(OutputOptions){0}, &output, err));
    const char *target = output_target(output);
    Status st = target ? commit_recover(step->commit, target, err) : OK;
    output_close(output);
    return st;
}

Node *
state_file_section(Node *map, const char *key)
{
    Node *section = node_get(map, key);
    section = section ? section : node_add(map, key, NODE_MAP);
    section->kind = NODE_MAP;
    return section;
}
