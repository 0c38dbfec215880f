/* What a run did: the summary and the profile on standard error, and the --report file. */
#pragma once

#include "cli/cli.h"

typedef struct {
    Run *run;
    Status status;
    const Error *err; /* unless the status is OK */
    double seconds;
    const Result *job; /* for a job, in place of `run` */
} Outcome;

typedef struct {
    int64_t read, written, rejected;
} Totals;
Totals report_totals(const Run *run);

/* A count with commas between thousands. */
typedef struct {
    char text[32];
} Count;
Count report_count(int64_t count);

void report_profile(const Profile *profile);
void report_summarise(const Cli *cli, const Outcome *outcome);
MUST_USE Status report_write(const char *path, const Outcome *outcome, Error *err);

/* Adds a JSON string. */
void report_add_json_text(Buf *out, const char *text);
