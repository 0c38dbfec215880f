/* Liquid's values, expressions and filters. Private to the template renderer. Errors are ERR_USAGE,
 * with no place in them. */
#pragma once

#include "plan/scope.h"

typedef enum { LIQUID_NIL, LIQUID_BOOL, LIQUID_NUMBER, LIQUID_TEXT, LIQUID_LIST } LiquidKind;

typedef struct LiquidValue LiquidValue;
struct LiquidValue {
    LiquidKind kind;
    const char *text; /* as it is rendered; never NULL */
    LIST(LiquidValue) list;
};

typedef struct {
    const char *name;
    LiquidValue value;
} LiquidVariable;

typedef struct {
    Arena *arena;
    const Scope *scope;
    LIST(LiquidVariable) variables; /* the last of a name counts */
} LiquidEnv;

/* The most memory that rendering may take, since loops and includes multiply. */
#define LIQUID_LIMIT_BYTES ((size_t)128 << 20)

static inline LiquidValue
liquid_text(const char *text)
{
    return (LiquidValue){text ? LIQUID_TEXT : LIQUID_NIL, text ? text : ""};
}

static inline LiquidValue
liquid_bool(bool value)
{
    return (LiquidValue){LIQUID_BOOL, value ? "true" : "false"};
}

static inline bool
liquid_is_true(LiquidValue value)
{
    return value.kind == LIQUID_BOOL ? *value.text == 't' : value.kind != LIQUID_NIL;
}

LiquidValue liquid_int(Arena *arena, int64_t value);
/* 0 for what is no whole number. */
int64_t liquid_to_int(LiquidValue value);
bool liquid_equal(LiquidValue a, LiquidValue b);

/* These read from `*at`, after any space, and move it past what they read. */
bool liquid_take(const char **at, const char *token);
/* Empty if no name stands there. */
const char *liquid_take_name(Arena *arena, const char **at);
MUST_USE Status liquid_term(LiquidEnv *env, const char **at, LiquidValue *value, Error *err);
/* A term, and the filters after it. */
MUST_USE Status liquid_filtered(LiquidEnv *env, const char **at, LiquidValue *value, Error *err);
MUST_USE Status liquid_condition(LiquidEnv *env, const char **at, bool *holds, Error *err);
/* Fails unless only space is left. */
MUST_USE Status liquid_end(const char *at, Error *err);

/* Replaces `*value` by what the filter makes of it. Missing arguments are nil. */
enum { LIQUID_MAX_ARGUMENTS = 2 };
MUST_USE Status liquid_filter(Arena *arena, const char *name, const LiquidValue *arguments,
                              LiquidValue *value, Error *err);
