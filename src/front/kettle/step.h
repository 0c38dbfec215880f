/* Lowering one Kettle step to a chain of our own.
 *
 * Each type has a function in front/kettle/steps/ and a line in steps.def. The function reads the
 * step's settings and adds steps with kettle_add; hops, fan-in, distribution and error hops are
 * then wired for it. It does not know the incoming fields: whatever depends on their types or
 * formats is an option or a function that is resolved at bind.
 *
 *     void
 *     kettle_lower_sort_rows(KettleStep *step)
 *     {
 *         setting_ignore(step->settings, "directory prefix sort_size");
 *         Node *keys = node_add(kettle_add(step, "sort", NULL), "by", NODE_LIST);
 *         ...
 */
#pragma once

#include "front/kettle/file.h"

typedef struct {
    KettleStep *from, *to;
    const char *reference; /* what `to` reads, once `from` is lowered; NULL if no row can come */
    bool is_error, is_taken, is_directed;
} KettleHop;

typedef LIST(KettleHop *) KettleHops;

struct KettleStep {
    KettleFile *file;
    Arena *arena;
    const char *name, *type;
    Setting *settings;

    /* The rest is for the wiring. */
    const char *label;       /* its name in the document */
    int copy, copies;        /* which of how many, from 0 */
    bool is_copy, is_mirror; /* each copy of a mirror gets every row */
    KettleHops in, out;
    Setting *error_handling;
    Node *chain; /* a document that holds its steps */
    Node *head;  /* the one that takes the main input */
    Node *tail;  /* the one whose rows go on, unless `output` names them */
    const char *output;
    Node *fallible;
    const char *error_code;
    const char *faults; /* the error hop's rows, if the chain makes them itself */
    bool lowered, tail_is_named;
    bool named_by_last;     /* mixed rows take the last input's names, not the first one's */
    bool targets_are_plain; /* what it sends to a target is copied or distributed as other rows are
                             */
};

/* What kind of step a type is, in steps.def. */
enum {
    KETTLE_ROWWISE = 1, /* keeps nothing between rows, so its number of copies changes nothing */
    KETTLE_SOURCE = 2,  /* runs with no incoming hop; other steps are then left out */
};

#define KETTLE_STEP(type, function, traits) void kettle_lower_##function(KettleStep *step);
#include "front/kettle/steps.def"
#undef KETTLE_STEP

/* Adds a step that takes the rows of the one added before it, or else the main input: all incoming
 * hops that are not taken as info inputs. `main` is its main option, and may be NULL. */
Node *kettle_add(KettleStep *step, const char *type, const char *main);
/* Adds a step that reads `from` (NULL for a source), and leaves the chain as it is. */
Node *kettle_add_aside(KettleStep *step, const char *type, const char *main, const char *from);
/* How to name a port (NULL for the main one) of a step that was added. */
const char *kettle_reference(KettleStep *step, const Node *added, const char *port);
/* Makes those rows the input of the next kettle_add or, if none follows, the step's output. */
void kettle_continue_from(KettleStep *step, const char *reference);

/* The rows of all those, mixed by position under the first one's names. */
const char *kettle_mixed(KettleStep *step, const TextList *references);
/* A list for names of Kettle steps. They finish, and publish their files, before `added` starts. */
Node *kettle_wait(KettleStep *step, Node *added);

/* For a step that adds fields to its input, or else makes one row of them. */
void kettle_start_with_one_row(KettleStep *step);

/* Whether any incoming hop is left for the main input. */
bool kettle_has_input(const KettleStep *step);
/* Takes the hop from the Kettle step of that name out of the main input, and gives the reference
 * to its rows. Refuses the file, and gives NULL, if there is no such hop. */
const char *kettle_info_input(KettleStep *step, const char *from);
/* Sends those rows down the hop to the Kettle step of that name, which then gets no others. Several
 * calls for one target add up. Does nothing if `target` is NULL or has no enabled hop. */
void kettle_send_to(KettleStep *step, const char *target, const char *reference);

/* Which of the added steps feeds the error hop (the first, unless this is called), and the code
 * that Kettle gives its errors. */
void kettle_errors_from(KettleStep *step, Node *added, const char *code);
bool kettle_has_error_hop(const KettleStep *step);

/* Refuses the file, naming this step and its type. */
void kettle_refuse(KettleStep *step, const char *format, ...) PRINTF_LIKE(2);

/* Shorthands for a setting that is, in turn: plain text, text with variables, a path. */
const char *kettle_get(KettleStep *step, const Setting *from, const char *path);
const char *kettle_get_template(KettleStep *step, const Setting *from, const char *path);
const char *kettle_get_path(KettleStep *step, const Setting *from, const char *path);
