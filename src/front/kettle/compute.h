/* Writing expression text and compute steps. Texts are as the document needs them (see file.h). */
#pragma once

#include "front/kettle/fields.h"

const char *kettle_printf(KettleStep *step, const char *format, ...) PRINTF_LIKE(2);
/* `pattern` with $1 to $9 replaced by those of the `count` texts; null for any beyond them. */
const char *kettle_fill(KettleStep *step, const char *pattern, const char *const *texts, int count);
#define KETTLE_FILL(step, pattern, ...)                                                            \
    kettle_fill(step, pattern, (const char *[]){__VA_ARGS__},                                      \
                (int)COUNT_OF(((const char *[]){__VA_ARGS__})))
const char *kettle_join(KettleStep *step, const TextList *texts, const char *separator);

/* A text literal; an empty one for NULL. */
const char *kettle_quote(KettleStep *step, const char *text);
/* The column that a setting names. */
const char *kettle_column_at(KettleStep *step, const Setting *from, const char *path);
/* A setting with variables as an integer, or the expression `fallback` where it is none. */
const char *kettle_integer_at(KettleStep *step, const Setting *from, const char *path,
                              const char *fallback);
/* The text at `path` under each element of `list`, where there is one. */
TextList kettle_names(KettleStep *step, const char *list, const char *path);
/* Adds the texts to a map, as a list. */
void kettle_add_list(Node *map, const char *key, const TextList *texts);
/* A name for a column that only this step's chain sees. */
const char *kettle_private_name(KettleStep *step, const char *purpose, int number);
/* The same, numbered by and added to a list of them. */
const char *kettle_private_column(KettleStep *step, TextList *names, const char *purpose);
void kettle_add_drop(KettleStep *step, const TextList *names);

/* Adds a step whose main option is an empty list, and gives that list. */
Node *kettle_add_listing(KettleStep *step, const char *type);
/* The same for a compute step. */
Node *kettle_add_entries(KettleStep *step);
/* The same, but each entry sees only the input. */
Node *kettle_add_independent_entries(KettleStep *step);
/* Each adds an entry to those columns, and gives it. The first replaces a column of that name. */
Node *kettle_set(Node *columns, const char *name, const char *expr);
Node *kettle_append(Node *columns, const char *name, const char *expr);
Node *kettle_temporary(Node *columns, const char *name, const char *expr);
/* Appends a new field, which takes nothing over from `expr` but its value in the field's type. */
Node *kettle_append_field(KettleStep *step, Node *columns, const KettleField *field,
                          const char *expr);
/* The same for a String of that length, or -1. */
Node *kettle_append_text(Node *columns, const char *name, const char *expr, int length);
/* Gives a column another value, converted to its type. It keeps its format. */
Node *kettle_replace(KettleStep *step, Node *columns, const char *name, const char *expr);
/* Marks a column as a key. `marks` are the further arguments of java_key, each after a comma. */
void kettle_mark_key(KettleStep *step, Node *columns, const char *name, const char *marks);

/* Adds a compute step that marks each of them, with no further arguments. */
void kettle_mark_keys(KettleStep *step, const TextList *names);

/* Refuses the file if any of the space-separated variables, which change how Kettle runs this step,
 * has a value other than N or false. */
void kettle_refuse_switches(KettleStep *step, const char *names);

/* What is wrong with a row, as expressions; any may be NULL. */
typedef struct {
    const char *count, *message, *fields, *code;
} KettleFault;

/* Sends those rows down the error hop, with the fault in the fields that the file names for it.
 * Gives the compute step that adds them. */
Node *kettle_send_faults(KettleStep *step, const char *reference, KettleFault fault);

/* Adds {name, value} to a list of named values. */
void kettle_add_named(Node *list, const char *name, const char *value);
