/* Lowering one job entry to one of our actions (src/actions).
 *
 * Each type has a function in front/kettle/entries/ and a line in entries.def. It reads the entry's
 * settings (any that it leaves unread refuse the file) and calls kettle_action or kettle_pipeline
 * once. Names and hops are then added for it. */
#pragma once

#include "front/kettle/file.h"

typedef struct {
    KettleFile *file;
    Arena *arena;
    const char *name, *type;
    Setting *settings;
    Node *node; /* the entry of our job */
} KettleEntry;

#define KETTLE_ENTRY(type, function) void kettle_entry_##function(KettleEntry *entry);
#include "front/kettle/entries.def"
#undef KETTLE_ENTRY

/* Makes the entry that action, and returns the map for its options. `main` may be NULL. */
Node *kettle_action(KettleEntry *entry, const char *type, const char *main);
/* The same for an action whose main option is a list, which it gives. */
Node *kettle_list_action(KettleEntry *entry, const char *type);
/* Makes the entry a pipeline of its own, and returns it for kettle_pipeline_add. The entry fails
 * if the pipeline does. With `require_rows: true` added to the returned map, it is a test: true if
 * the last step gives a row. The steps `previous_rows` and `previous_files` read what earlier
 * entries left, and `result_rows` leaves rows for later ones. */
Node *kettle_pipeline(KettleEntry *entry);
Node *kettle_pipeline_add(KettleEntry *entry, Node *pipeline, const char *type, const char *main);

/* Refuses the file, naming this entry and its type. */
void kettle_entry_refuse(KettleEntry *entry, const char *format, ...) PRINTF_LIKE(2);

/* Shorthands for a setting of the entry that is a flag, text with variables, or a path. */
bool kettle_entry_is_on(const KettleEntry *entry, const char *path);
const char *kettle_entry_template(KettleEntry *entry, const char *path);
const char *kettle_entry_path(KettleEntry *entry, const char *path);
/* The same, but refuses the entry if the setting is empty. */
const char *kettle_entry_required_path(KettleEntry *entry, const char *tag);
/* What the entry adds to a file's name: the time in its own mask, or as those two tags ask; or
 * NULL. */
const char *kettle_entry_time_suffix(KettleEntry *entry, const char *date_tag, const char *time_tag,
                                     const char *time_mask);
