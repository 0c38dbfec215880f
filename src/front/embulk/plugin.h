/* Embulk's plugins, each lowered to steps of ours. A plugin is a `const EmbulkPlugin embulk_NAME`
 * and a line in plugins.def. As in Embulk, the columns are known before any row moves: an input
 * declares them, and each filter changes them. Errors are ERR_USAGE and start with file:line. */
#pragma once

#include "front/front.h"

typedef enum {
    EMBULK_UNTYPED,
    EMBULK_BOOLEAN,
    EMBULK_LONG,
    EMBULK_DOUBLE,
    EMBULK_STRING,
    EMBULK_TIMESTAMP,
    EMBULK_JSON
} EmbulkType;

/* By EmbulkType: Embulk's names, and ours. */
extern const char *const embulk_type_names[], *const embulk_our_types[];

typedef struct {
    const char *name;  /* Embulk's, which may repeat */
    const char *field; /* ours, which does not; escaped, ready for the document */
    EmbulkType type;
    bool as_written;           /* JSON that is not yet spelt as Embulk prints it */
    const char *parsed_format; /* of a timestamp, if a parser declared one */
} EmbulkColumn;
typedef LIST(EmbulkColumn) EmbulkColumns;

typedef struct {
    const FrontInput *input;
    Arena *arena;
    Node *document;
    EmbulkColumns columns;
    const Node *config;    /* of the plugin being lowered */
    const char *type;      /* its name, which `config` may spell as a map */
    const char *last_path; /* the file's own, before any -c file was merged over it */
    /* For a parser or formatter: the options that say which files, to copy into its step. */
    Node *files;
    bool only_reads_options;
} Lowering;

typedef enum { ROLE_INPUT, ROLE_PARSER, ROLE_FILTER, ROLE_FORMATTER, ROLE_OUTPUT } EmbulkRole;

typedef struct {
    EmbulkRole role;
    const char *type;
    const Option *options; /* all but `type` */
    size_t config_size;
    Status (*lower)(Lowering *lowering, const void *config, Error *err);
} EmbulkPlugin;

/* Finds the plugin that `config` names, reads its options and lowers it. */
MUST_USE Status embulk_lower_plugin(Lowering *lowering, EmbulkRole role, const Node *config,
                                    Error *err);
/* Fills a configuration. A key that looks misspelt is an error. Any other unknown key is ignored,
 * as Embulk does, with a warning; `own_key` names one that the caller has read itself. */
MUST_USE Status embulk_read_options(const Lowering *lowering, const Option *table, const Node *map,
                                    const char *own_key, void *config, Error *err);
/* An error at the line of the plugin's option `key`, or else of the plugin. */
#define embulk_error(lowering, key, err, ...)                                                      \
    node_error(embulk_place((lowering)->config, key), err, __VA_ARGS__)
const Node *embulk_place(const Node *map, const char *key);

/* ---- Declared columns ---- */

typedef struct {
    const char *format, *timezone, *date;
} EmbulkTime;

typedef struct {
    const char *name, *type;
    EmbulkTime time;
    const char *element_at;
    int64_t index; /* written by Embulk's guess, and unused */
} EmbulkSpec;
typedef LIST(EmbulkSpec) EmbulkSpecs;

/* format, timezone and date; the same as default_timestamp_format...; and an EmbulkSpec. */
extern const Option embulk_time_options[], embulk_default_time_options[], embulk_spec_options[];
#define EMBULK_SPECS(config, member)                                                               \
    OPTION(config, member, OPT_STRUCT), .list = true, .members = embulk_spec_options,              \
                                        .size = sizeof(EmbulkSpec)
/* Embulk's timestamp formats when none is given. */
#define EMBULK_PARSED_TIME "%Y-%m-%d %H:%M:%S.%N %z"
#define EMBULK_PRINTED_TIME "%Y-%m-%d %H:%M:%S.%6N %z"
/* Our mask for a double as Java prints it. */
#define EMBULK_DOUBLE_MASK "java-plain"

/* The entry at `index` of the plugin's list `key`, for its line. */
const Node *embulk_entry(const Lowering *lowering, const char *key, int index);
MUST_USE Status embulk_type(const Node *entry, const char *name, EmbulkType *type, Error *err);
/* `own`, with what it leaves unsaid taken from `defaults`, and then from `format`. */
EmbulkTime embulk_time_inherit(EmbulkTime own, EmbulkTime defaults, const char *format);
/* Adds format, timezone and default_date to a column of one of our steps. */
void embulk_add_time_format(Node *column, EmbulkTime time);
/* Our mask for one of Embulk's timestamp formats, escaped for the document. */
const char *embulk_time_mask(Arena *arena, const char *format);

/* Adds a column to `columns`, with a field name that they and `others` (or NULL) do not have. */
EmbulkColumn *embulk_add_column(Arena *arena, EmbulkColumns *columns, const EmbulkColumns *others,
                                const char *name, EmbulkType type);
/* Adds a typed entry for the column to `map`, one of our steps' `columns`, at the line of `entry`.
 */
Node *embulk_declare(Node *map, const Node *entry, const EmbulkColumn *column, EmbulkTime time);
/* Adds entry `index` of a parser's `columns` both to `lowering->columns`, as their last, and to
 * `map`. `*declared` is its entry there. */
MUST_USE Status embulk_declare_parsed(Lowering *lowering, Node *map, const EmbulkSpecs *specs,
                                      int index, EmbulkTime defaults, Node **declared, Error *err);
/* The first column of exactly that name, or NULL. */
EmbulkColumn *embulk_find(const EmbulkColumns *columns, const char *name);
/* The same, or an error at `place` with "did you mean". */
MUST_USE Status embulk_require(const Lowering *lowering, const Node *place, const char *name,
                               EmbulkColumn **column, Error *err);

/* ---- Steps ---- */

/* A new last step, at the plugin's line. */
Node *embulk_add_step(Lowering *lowering, const char *type, const char *main);
/* The same with an empty map as its main option, which is returned. `step` may be NULL. */
Node *embulk_add_map_step(Lowering *lowering, const char *type, Node **step);
/* A step that reads or writes `lowering->files`. */
Node *embulk_add_file_step(Lowering *lowering, const char *type);
/* Adds the user's text, in which ${ is no parameter. */
void embulk_add_text(Node *map, const char *key, const char *text);
void embulk_on_invalid_record(Node *step, bool stop);
/* Makes `wanted`, whose fields are those of the present columns, the columns from now on. */
void embulk_select(Lowering *lowering, const EmbulkColumns *wanted);
/* Gives JSON columns the spelling that Embulk prints, before anything can show it. */
void embulk_respell_json(Lowering *lowering);
/* A column, and the user's text, as parts of an expression. */
const char *embulk_reference(const Lowering *lowering, const EmbulkColumn *column);
const char *embulk_literal(const Lowering *lowering, const char *text);
/* `pattern` with the column in place of each @. */
const char *embulk_expression(const Lowering *lowering, const char *pattern,
                              const EmbulkColumn *column);
/* For such a pattern: the nanoseconds of a timestamp's second. */
#define EMBULK_NANOSECONDS "(date_part('nanosecond', @) % 1000000000)"

/* Adds Java's name of a charset as the option `encoding`. */
void embulk_add_charset(Node *step, const char *charset);

/* Turns every column into the text, and gives it the heading, of Embulk's preview. */
void embulk_lower_preview(Lowering *lowering, bool vertical);
