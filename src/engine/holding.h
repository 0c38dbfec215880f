/* A step that has a `claim` is taken to hold rows back, so branches through it rejoin one after the
 * other, and not in their source's order. */
#pragma once

#include "engine/step.h"

/* In bind: with these options, the step emits every row from `push`. */
void step_never_holds(Step *step);
