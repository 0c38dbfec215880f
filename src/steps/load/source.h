/* The files of a load, and the child pipelines that read them. Whatever their format, the steps at
 * the end of such a pipeline get either whole JSON records in one column, or a flat file's fields.
 */
#pragma once

#include "engine/run.h"
#include "io/file_list.h"
#include "steps/load/scalars.h"

typedef struct {
    TextList path;
    const char *format, *root, *sheet, *encoding, *delimiter;
    int totals;
    int header;
    int date_order, decimal_mark;
} SourceConfig;

/* For an OPTION_GROUP, first in the step's table. */
extern const Option source_options[];

Spellings source_spellings(const SourceConfig *config);

/* One field of a flat file, once it has been surveyed. */
typedef struct {
    const char *key;      /* of its shape, which an earlier file may have named in another case */
    const Format *format; /* the file's own; NULL if that is plain */
} SourceField;

typedef struct {
    FileEntry entry;        /* a copy on the disk, for what can be read only once */
    const char *identity;   /* its real path; NULL for such a copy */
    const StepType *reader; /* read_csv, read_json... */
    const char *sheet;      /* if one is named; it is part of the identity and the digest */
    bool is_json, is_untyped, is_workbook;
    bool has_array_lines; /* JSON Lines whose records are arrays, not one array of records */
    const char *digest;   /* of its content, from digests.h */
    bool changed;         /* the table has rows from other content at this path */
    SourceField *fields;
    /* Of a CSV file, once it has been read. */
    const char *delimiter;
    bool has_header;
} Source;
typedef LIST(Source) Sources;

/* A table's name, from the files or the pattern that `config` names. */
const char *source_table_name(Arena *arena, const SourceConfig *config);
/* Finds the files and their formats. Copies last as long as the step's arena. */
MUST_USE Status sources_find(Step *step, const SourceConfig *config, Sources *sources, Error *err);
/* Fails if a file is no longer as it was when it was found. */
MUST_USE Status sources_check_unchanged(const Sources *sources, Error *err);

/* One child pipeline. Its last steps, which take no options, have this as their `config`. */
typedef struct {
    Step *owner;
    const SourceConfig *config;
    const StepType *const *sinks; /* ends with NULL */
    void *context;
    bool rehearsal; /* bad rows are treated as in the real pass, but not reported */
    /* Set for each pipeline: JSON files are read together, and others one at a time. */
    Source *first;
    int count, number;
} SourcePass;

MUST_USE Status sources_read(SourcePass *pass, const Sources *sources, Error *err);
/* Adds the step that reads those files to a document. */
Node *source_add_reader(Node *document, const SourceConfig *config, const Source *first,
                        const TextList *paths);
/* The bind of a step that has nothing to bind. */
MUST_USE Status source_bind_nothing(Step *step, Error *err);
