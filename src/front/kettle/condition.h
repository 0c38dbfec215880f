/* Kettle's conditions, as FilterRows and JoinRows store them. */
#pragma once

#include "front/kettle/step.h"

/* An expression for a <condition> element. It is never NULL for a row. Gives NULL if there is no
 * such element, or nothing was entered in it. */
const char *kettle_condition(KettleStep *step, const Setting *condition);
/* The same for one test of a column against another, or else against a text. */
const char *kettle_test(KettleStep *step, const char *left, const char *function, const char *right,
                        const char *text);

/* Adds a filter whose rows go where <send_true_to> and <send_false_to> say. */
void kettle_filter(KettleStep *step, const char *condition);
/* The same wiring for an added step that has a port `else`. */
void kettle_branch(KettleStep *step, Node *filter);
