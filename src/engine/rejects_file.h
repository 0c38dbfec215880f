/* The rejects file: one entry for each row that was set aside, with its place and reason. It is
 * JSON Lines, or CSV when its name ends in .csv. It is no part of the commit, so it survives a
 * failed run. A file named by --rejects starts empty; one that the pipeline implies is made at the
 * first bad row and is added to, so that an unattended run never erases an earlier run's rows. */
#pragma once

#include "base/buf.h"
#include "engine/settings.h"
#include "io/stream.h"

typedef struct Rejects Rejects;

typedef struct {
    const char *step, *input; /* `input` may be NULL */
    int64_t line;
    Str column, reason;
    const Schema *schema;
    Batch *batch;
    size_t row;
} RejectedRow;

Rejects *rejects_new(const Plan *plan, const Settings *settings);
void rejects_free(Rejects *rejects);
/* Sends the entries to the sink, which is borrowed, and leaves the file alone. */
void rejects_divert(Rejects *rejects, ByteSink *sink);

/* Empties the file that --rejects names, unless a job has done so. */
MUST_USE Status rejects_begin(const Settings *settings, Error *err);
void rejects_format(const Rejects *rejects, const RejectedRow *entry, Buf *out);
/* Thread-safe. Writes nothing in a preview. */
MUST_USE Status rejects_write(Rejects *rejects, Str entries, Error *err);
/* Makes the entries durable, before the rows that were kept are committed. */
MUST_USE Status rejects_sync(Rejects *rejects, Error *err);
/* NULL unless an entry was written. */
const char *rejects_used_path(const Rejects *rejects);
