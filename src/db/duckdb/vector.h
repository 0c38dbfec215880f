/* Conversions between our columns and DuckDB's vectors. DuckDB must be loaded (library.h). */
#pragma once

#include "base/buf.h"
#include "data/batch.h"
#include "data/row_errors.h"
#include "db/duckdb/library.h"

/* A BLOB in the encoding of json/variant.h, which is read and written as JSON. */
#define DUCK_VARIANT_TYPE "SAMOVAR_VARIANT"

/* A DuckDB type, taken apart once so that converting needs no calls to ask about it. */
typedef struct DuckType DuckType;
struct DuckType {
    duckdb_type id;
    duckdb_type stored_as; /* the integer type behind a decimal or an enum; else `id` */
    Type ours;
    const char *name;       /* as a member of a struct or a union */
    LIST(DuckType) members; /* of nested types; a map has one, the struct of key and value */
    TextList labels;        /* of an enum */
    size_t array_size;
};

/* HUGEINT, which sums have, is decimal(38,0), or with `wide` a big decimal, which holds all of its
 * range. Nested types are JSON, and the others that we lack are text. ERR_USAGE for a type that
 * the C interface cannot read. Destroys `logical`. */
MUST_USE Status duck_type_from_logical(Arena *arena, duckdb_logical_type logical, bool wide,
                                       DuckType *type, Error *err);
/* The DuckDB type that holds ours; `ours` may be narrower than `type`, so cast to it first. */
DuckType duck_type_of(Type type);
/* For a type that is not nested. Release it with duckdb_destroy_logical_type. */
duckdb_logical_type duck_type_logical(const DuckType *type);
/* The SQL name of duck_type_of(type). */
void duck_type_name(Buf *sql, Type type);
/* Bytes a value, for a type that is not nested. */
size_t duck_type_width(const DuckType *type);
/* 1000000 for TIMESTAMP, 1 for TIMESTAMP_S... */
int64_t duck_units_per_second(const DuckType *type);

/* ---- From DuckDB ---- */

/* Where the rows of a vector go: rows `at` and onwards of a column of `rows` rows. */
typedef struct {
    Arena *arena; /* text is copied here */
    Column *column;
    size_t rows, at;
    const char *name;  /* for errors */
    RowErrors *errors; /* a value out of our range becomes NULL and is noted here */
} DuckTarget;

/* Reads `count` values of a flat vector. */
void duck_read_vector(const DuckType *type, duckdb_vector vector, size_t count,
                      const DuckTarget *target);
/* One value that is neither NULL nor nested, given the vector's data. Text may point into the
 * vector, and is not padded. False if it is out of our range. */
MUST_USE bool duck_read_value(const DuckType *type, Arena *arena, const void *data, size_t row,
                              Value *value);
/* Adds one value of any type as JSON. False if a part of it is out of our range. */
MUST_USE bool duck_read_json(const DuckType *type, Arena *arena, duckdb_vector vector, size_t row,
                             Buf *json);

static inline bool
duck_is_null(const uint64_t *validity, size_t row)
{
    return validity && !(validity[row / 64] >> (row % 64) & 1);
}

enum { DUCK_INLINE_BYTES = 12 };

static inline Str
duck_string(const duckdb_string_t *string)
{
    uint32_t len = string->value.inlined.length;
    return (Str){
        len <= DUCK_INLINE_BYTES ? string->value.inlined.inlined : string->value.pointer.ptr, len};
}

/* ---- To DuckDB. The column has the type `type->ours`. ---- */

/* Notes the values that `type` cannot hold exactly. */
void duck_check_column(const DuckType *type, Batch *batch, int index, const char *name,
                       RowErrors *errors);
/* Writes checked values in DuckDB's layout. Long text is copied to `arena`, or is only pointed to
 * if that is NULL. */
void duck_write_values(const DuckType *type, const Column *column, size_t rows, Arena *arena,
                       void *data);
/* Marks the NULLs among `count` flags in the vector, from row `at` on. */
void duck_write_nulls(duckdb_vector vector, size_t at, const uint8_t *nulls, size_t count);
