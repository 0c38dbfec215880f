/* Snowflake's types, and how DuckDB holds each.
 *
 * A NUMBER with no scale is a BIGINT, since 128-bit arithmetic is slow. A statement in which one
 * overflows is undone and bound again with `wide` set (session.h), which makes those of more than
 * 18 digits DECIMAL(38,0). So SQL that meets a whole number past 64 bits must fail, even in a TRY_
 * form, with DuckDB's own overflow error or a message that holds SF_OVERFLOW. */
#pragma once

#include "data/type.h"

#define SF_OVERFLOW "needs more than 64 bits"

typedef enum {
    SF_NULL, /* a bare NULL */
    SF_BOOLEAN,
    SF_NUMBER,
    SF_FLOAT,
    SF_TEXT,
    SF_BINARY,
    SF_DATE,
    SF_TIME,          /* this and the timestamps hold microseconds */
    SF_TIMESTAMP_NTZ, /* TIMESTAMP */
    SF_TIMESTAMP_LTZ, /* TIMESTAMPTZ; the session's zone is UTC */
    SF_TIMESTAMP_TZ,  /* TIMESTAMPTZ; an offset other than zero is refused */
    SF_VARIANT,       /* these three are BLOBs in the encoding of json/variant.h */
    SF_OBJECT,
    SF_ARRAY
} SfKind;

enum { SF_NARROW_DIGITS = 18, SF_TEXT_LENGTH = 16777216, SF_BINARY_LENGTH = 8388608 };

typedef struct SfType SfType;
struct SfType {
    SfKind kind;
    int size;  /* digits of a number; characters of text or bytes of binary, where 0 is no bound */
    int scale; /* decimals of a number, or of the seconds of a time or a timestamp */
    const SfType *element; /* of a structured array, such as ARRAY(INT); else NULL */
};

/* The type with its default size: NUMBER(38,0), VARCHAR, TIMESTAMP_NTZ(9). */
static inline SfType
sf_type(SfKind kind)
{
    return (SfType){kind, kind == SF_NUMBER ? DECIMAL_MAX_DIGITS : 0,
                    kind >= SF_TIME && kind <= SF_TIMESTAMP_TZ ? 9 : 0};
}

static inline SfType
sf_number(int digits, int scale)
{
    return (SfType){SF_NUMBER, MIN(MAX(digits, scale), DECIMAL_MAX_DIGITS), scale};
}

static inline bool
sf_is_numeric(SfType type)
{
    return type.kind == SF_NUMBER || type.kind == SF_FLOAT;
}

static inline bool
sf_is_timestamp(SfType type)
{
    return type.kind >= SF_TIMESTAMP_NTZ && type.kind <= SF_TIMESTAMP_TZ;
}

static inline bool
sf_is_temporal(SfType type)
{
    return type.kind >= SF_DATE && type.kind <= SF_TIMESTAMP_TZ;
}

static inline bool
sf_is_semi_structured(SfType type)
{
    return type.kind >= SF_VARIANT;
}

/* "NUMBER", "TEXT", "TIMESTAMP_NTZ": as INFORMATION_SCHEMA names kinds. */
const char *sf_kind_name(SfKind kind);
/* The canonical name: NUMBER(38,0), VARCHAR(16777216). */
const char *sf_type_name(Arena *arena, SfType type);
/* Our type with the same values and layout in DuckDB; the semi-structured ones are binary. */
Type sf_type_physical(SfType type, bool wide);
/* The type of a column that a pipeline made. JSON is text. */
SfType sf_type_of_physical(Type type);
/* The type that both become in a CASE, a COALESCE or a UNION. False if there is none. */
bool sf_type_common(SfType a, SfType b, SfType *common);
