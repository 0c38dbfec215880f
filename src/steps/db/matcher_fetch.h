/* Between the two halves of the matcher. */
#pragma once

#include "steps/db/matcher.h"

/* By the id of their key. */
static inline Matches **
matcher_known(const Matcher *matcher)
{
    return (Matches **)matcher->matches.data;
}

/* Fills the Matches of `probe`'s keys, which are distinct and have the ids from `first_id` on. */
MUST_USE Status matcher_fetch(Matcher *matcher, Batch *probe, size_t first_id, Error *err);
/* What that would cost a column store, in rows that could be read and kept in the time. */
size_t matcher_fetch_cost(const Matcher *matcher, Batch *probe);
MUST_USE Status matcher_fetch_all(Matcher *matcher, Error *err);

/* The columns of a probe that pick a Matches. */
Batch *matcher_keys_of(const Matcher *matcher, Batch *probe);
/* The id of each key. A new one gets an empty Matches. */
uint32_t *matcher_learn(Matcher *matcher, Batch *keys);
/* Adds each row of a result to its owner, if it has one. */
MUST_USE Status matcher_take_result(Matcher *matcher, Batch *result, Matches *const *owners,
                                    Error *err);
size_t matcher_size_bytes(const Matcher *matcher);
