/* The text of a formula or a Java expression, as their parsers read it. After the first fault the
 * rest is empty, so a parser simply runs to its end. */
#pragma once

#include "front/kettle/compute.h"

typedef struct {
    KettleStep *step;
    Str rest;
    const char *fault;
    int depth;
    /* Expressions, by address, and the Java class that each one's text stands for. */
    PairList classes;
    bool past_limit; /* the fault is its size */
} Source;

/* Notes the first fault, and gives an expression to go on with. */
const char *source_fail(Source *source, const char *format, ...) PRINTF_LIKE(2);
/* Each passes over spaces first. */
bool source_sees(Source *source, const char *sign);
bool source_takes(Source *source, const char *sign);
void source_expects(Source *source, const char *sign);
/* A name, or NULL. */
const char *source_name(Source *source);
/* Digits with any point and exponent, or NULL. */
const char *source_number(Source *source);
/* Counts one level of nesting or one link of a chain, and fails past the limit. */
void source_deepen(Source *source);
/* Gives the expression, or fails if repeating arguments has made it absurdly long. */
const char *source_checked(Source *source, const char *expr);
/* Refuses the file if there was a fault, or if text is left. */
void source_finish(Source *source);

/* Our expression for the text, ready to be converted to `type`; or it refuses the file. */
const char *kettle_formula(KettleStep *step, const char *text, JavaType type);
/* NULL for an expression that only real Java can judge. */
const char *kettle_java(KettleStep *step, const char *text);

/* steps/formula.c: the field that a <formula> declares. */
KettleField kettle_formula_field(KettleStep *step, const Setting *formula);
/* Gives an entry of a compute step its length and precision. */
void kettle_formula_size(Node *entry, const KettleField *field);
/* steps/java_class.c: Janino and JavaFilter in a JVM. Janino's is the fallback of `native`, unless
 * that is NULL. */
void kettle_janino_in_jvm(KettleStep *step, Node *native);
/* Gives `native` a fallback, and returns that java step. */
Node *kettle_add_java_fallback(Node *native);
void kettle_java_filter_in_jvm(KettleStep *step, const char *condition);
