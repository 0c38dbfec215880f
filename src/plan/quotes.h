/* Which quote is open at a ${name} in an expression or in SQL, so that its value can be quoted. */
#pragma once

#include "base/arena.h"

/* The quote that is open after `c`, or 0. `inside` is the one that was open before it. */
char quotes_after(char inside, char c);
/* The length of the comment that starts here, or 0. */
size_t quotes_comment_length(const char *at);

/* Whether MySQL or PostgreSQL would find another quote open at some ${name} than those two do,
 * because \', a # comment or $$text$$ hides one. The database is not known when SQL is expanded. */
bool quotes_are_in_doubt(Arena *arena, const char *sql);
