/* A YAML file in which a step remembers where it got to. */
#pragma once

#include "engine/step.h"

typedef struct {
    const char *path;
    Str text;       /* as it was read */
    Node *document; /* a map, which is empty if `path` is NULL or names no file */
} StateFile;

MUST_USE Status state_file_read(Arena *arena, const char *path, StateFile *file, Error *err);
/* Settles an interrupted commit of that file, for a step that may not stage it. Not for bind. */
MUST_USE Status state_file_recover(Step *step, const char *path, Error *err);
/* The map under that key, added if it is missing. */
Node *state_file_section(Node *map, const char *key);
/* Stages the changed document, which the commit publishes after everything else. The commit fails
 * if another run has changed the file since it was read, as both would have taken the same rows. */
MUST_USE Status state_file_stage(Step *step, const StateFile *file, Error *err);
