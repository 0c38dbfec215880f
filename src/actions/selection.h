/* The files that an entry acts on. */
#pragma once

#include "engine/action.h"
#include "io/file_list.h"

typedef struct {
    const char *path, *to, *match, *exclude;
} Source;

typedef struct {
    LIST(Source) files;
    bool subfolders, literal, listed, skip_empty;
} Selection;

/* For OPTION_GROUP, first in an action's table. */
extern const Option selection_options[];

typedef struct {
    const char *path;
    const char *name; /* its path below the folder that was named, or else its last part */
    const Source *source;
    bool in_folder; /* found through a folder or a wildcard */
} Selected;
typedef LIST(Selected) SelectedList;

/* Whether `skip_empty` leaves the source out. */
bool selection_skips(const Selection *selection, const Source *source);
/* A source that names nothing is an error if `required`. */
MUST_USE Status selection_list(Action *action, const Selection *selection, bool required,
                               SelectedList *files, Error *err);

/* For local paths only. */
bool path_exists(const char *path);
bool path_is_folder(const char *path);

/* What to do about a target that exists. */
typedef enum { EXISTS_FAIL, EXISTS_SKIP, EXISTS_REPLACE, EXISTS_RENAME, EXISTS_APPEND } IfExists;
#define OPTION_IF_EXISTS(config, ...)                                                              \
    OPTION(config, if_exists, OPT_CHOICE), CHOICES("fail", "skip", __VA_ARGS__),                   \
        .help = "What to do if the target exists."
/* Settles that: `*target` becomes NULL to skip, or a free name with a number to rename. */
MUST_USE Status target_settle(Arena *arena, int if_exists, const char **target, Error *err);
/* `suffix` put before the extension of the path's last part. */
const char *path_insert_suffix(Arena *arena, const char *path, const char *suffix);

/* Takes those files off the list that the job hands from entry to entry. */
void selection_unlist(Action *action, const SelectedList *files);
