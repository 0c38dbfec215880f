/* Java expressions over a row's columns, made into the body of a class for the `java` step. */
#pragma once

#include "engine/step.h"

typedef struct {
    const char *expr, *replaces;
} JavaFormula;

typedef LIST(JavaFormula) JavaFormulas;

/* The step's ports must be declared. Formulas that replace nothing fill the output's columns from
 * `first_new` on. `condition` may be NULL. */
MUST_USE Status formulas_class(Step *step, const JavaFormulas *formulas, const char *condition,
                               int first_new, const char **code, Error *err);
