/* Compiling users' Java with our small form of Kettle's step API, and running it in a child JVM. */
#pragma once

#include "base/budget.h"
#include "plan/scope.h"

/* The one source file, from the body of the class Processor and named helper classes. ERR_OFFLINE
 * if the code imports a library and no CLASSPATH is set. */
MUST_USE Status jvm_source(Arena *arena, const char *code, const PairList *classes, Str *source,
                           Error *err);
/* Runs the source in the open file `source`, and gives it those open files. With none it is only
 * compiled, and no code of the user's runs. ERR_OFFLINE if Java is not installed. */
MUST_USE Status jvm_run(Arena *arena, const Budget *budget, int source, const int *files, int count,
                        Error *err);
/* The command that runs the source in that open file. */
TextList jvm_command(Arena *arena, const Budget *budget, int source);
/* Whether the code has a variable of that name, outside its comments and literals. */
bool jvm_code_names(const char *code, const char *variable);

/* A whole program, which runs scripts (steps/script/rhino.h). */
extern const char jvm_rhino_source[];
