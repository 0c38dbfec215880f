/* What `samovar inspect` answers. This runs in a child of the server, one question a process. The
 * requests and answers are those of docs/api.md. */
#pragma once

#include "cli/cli.h"
#include "server/message.h"

typedef struct {
    Cli *cli;
    Arena *arena;
    const Node *request;
    Buf out;
} Inquiry;

typedef Status Inspector(Inquiry *inquiry, Error *err);
Inspector inspect_diagram, inspect_preview, inspect_lineage, inspect_sample;
Inspector inspect_test, inspect_tables, inspect_columns, inspect_query, inspect_tasks;
Inspector inspect_notify;

/* The request's file or text, with its parameters and options, ready for front_load. */
MUST_USE Status inquiry_source(Inquiry *inquiry, FrontInput *input, Error *err);
/* A Column list, or null. */
void inquiry_add_columns(Buf *out, const char *key, const Schema *schema);

/* Some rows, copied. `batches` hold at least `limit` + 1 if there are more. */
typedef struct {
    Schema schema;
    LIST(Batch *) batches;
    size_t count, limit;
} RowSample;
void rows_keep(Arena *arena, RowSample *sample, Batch *batch);
/* Writes Rows, each column with its profile if asked. */
void rows_write(Arena *arena, const RowSample *sample, bool profile, Buf *out);
