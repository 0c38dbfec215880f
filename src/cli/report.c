/* Presents the steps' counters. Rows count as written only once they are committed. */
#include "cli/report.h"

#include "base/file.h"
#include "base/keyring.h"
#include "base/log.h"
#include "data/json_text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

Totals
report_totals(const Run *run)
{
    Totals totals = {0};
    for (int i = 0; i < run_step_count(run); i++) {
        const Counters *counters = &run_step(run, i)->counters;
        totals.read += counters->rows_read;
        totals.written += counters->rows_written;
        totals.rejected += counters->rows_rejected;
    }
    return totals;
}

Count
report_count(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    Count shown = {0};
    for (int i = 0, at = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            shown.text[at++] = ',';
        shown.text[at++] = digits[i];
    }
    return shown;
}

static const char *
plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

void
report_profile(const Profile *profile)
{
    const ProfileLine *lines = profile->lines.items;
    int64_t total_ns = 1;
    bool many_files = false;
    for (int i = 0; i < profile->lines.count; i++) {
        total_ns += lines[i].busy_ns;
        many_files |= !text_equal(lines[i].file, lines[0].file);
    }
    if (profile->lines.count)
        log_line("%9s %5s %7s %14s %14s  %s", "seconds", "share", "runs", "rows in", "rows out",
                 "step");
    for (int i = 0; i < profile->lines.count; i++) {
        const ProfileLine *line = &lines[i];
        bool names_file = many_files && line->file;
        log_line("%9.3f %4.0f%% %7s %14s %14s  %s%s%s", (double)line->busy_ns / 1e9,
                 100 * (double)line->busy_ns / (double)total_ns, report_count(line->runs).text,
                 line->has_rows ? report_count(line->rows_in).text : "",
                 line->has_rows ? report_count(line->rows_out).text : "",
                 names_file ? line->file : "", names_file ? ": " : "", line->name);
    }
}

void
report_summarise(const Cli *cli, const Outcome *outcome)
{
    Totals totals = report_totals(outcome->run);
    const char *rejects = run_rejects_path(outcome->run);
    if (outcome->status == OK && !cli->settings.quiet) {
        const TextList *notes = run_notes(outcome->run);
        for (int i = 0; i < notes->count; i++)
            log_line("%s", notes->items[i]);
        log_line("Read %s row%s and wrote %s in %.2f s.", report_count(totals.read).text,
                 plural(totals.read), report_count(totals.written).text, outcome->seconds);
    }
    /* Even when quiet: rows must never go missing without a word. */
    if (totals.rejected && (rejects || outcome->status == OK))
        log_line("%s row%s rejected%s%s", report_count(totals.rejected).text,
                 plural(totals.rejected), rejects ? ": see " : ".", rejects ? rejects : "");
}

void
report_add_json_text(Buf *out, const char *text)
{
    Arena arena = {0};
    json_add_text(out, text ? keyring_hidden(&arena, str_of(text)) : NULL);
    arena_free(&arena);
}

static void
add_step(Buf *out, const Step *step, bool committed)
{
    const Counters *counters = &step->counters;
    int64_t in = counters->rows_in, passed = counters->rows_out;
    int64_t bad = counters->rows_diverted + counters->rows_rejected;
    buf_add_text(out, "\n  {\"name\":");
    report_add_json_text(out, step->name);
    buf_printf(out,
               ",\"type\":\"%s\",\"rows_in\":%" PRId64 ",\"rows_out\":%" PRId64
               ",\"rows_filtered\":%" PRId64 ",\"rows_diverted\":%" PRId64
               ",\"rows_rejected\":%" PRId64 ",\"rows_read\":%" PRId64 ",\"rows_written\":%" PRId64
               ",\"seconds\":%.6f}",
               step->plan->type->name, in, passed, MAX(in - passed - bad, 0),
               (int64_t)counters->rows_diverted, (int64_t)counters->rows_rejected,
               (int64_t)counters->rows_read, committed ? (int64_t)counters->rows_written : 0,
               (double)counters->busy_ns / 1e9);
}

Status
report_write(const char *path, const Outcome *outcome, Error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_system(err, "cannot write %s", path);
    bool ok = outcome->status == OK;
    const Result *job = outcome->job;
    Totals totals = job ? (Totals){job->rows_read, job->rows_written, job->rows_rejected}
                        : report_totals(outcome->run);
    Buf out = {0};
    buf_printf(&out, "{\"version\":1,\"ok\":%s,\"error\":", ok ? "true" : "false");
    report_add_json_text(&out, ok ? NULL : outcome->err->message);
    buf_printf(&out,
               ",\"seconds\":%.6f,\"rows_read\":%" PRId64 ",\"rows_written\":%" PRId64
               ",\"rows_rejected\":%" PRId64 ",\"steps\":[",
               outcome->seconds, totals.read, ok || job ? totals.written : 0, totals.rejected);
    for (int i = 0; !job && i < run_step_count(outcome->run); i++) {
        buf_add_text(&out, i ? "," : "");
        add_step(&out, run_step(outcome->run, i), ok);
    }
    buf_add_text(&out, "\n]}\n");
    Status st = file_write(fd, path, buf_str(&out), err);
    buf_free(&out);
    return close(fd) != 0 && st == OK ? error_system(err, "cannot write %s", path) : st;
}
