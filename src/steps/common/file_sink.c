/* Text on its way to a file: encoded and compressed by each worker, then written in turn. Blocks
 * too small to compress well are gathered during the turn instead. */
#include "steps/common/file_sink.h"

#include "base/mem.h"
#include "io/compression.h"
#include "io/encoding.h"
#include "io/file_list.h"
#include "io/input.h"
#include "io/zip.h"

#include <stdio.h>
#include <sys/stat.h>

enum { MEMBER_BYTES = 32 << 10 };

const Option file_sink_options[] = {
    {OPTION(FileSinkConfig, path, OPT_PATH), .required = true,
     .help = "The file to write, or - for standard output."},
    {OPTION(FileSinkConfig, encoding, OPT_TEXT), .help = "Its encoding. Default: UTF-8."},
    {OPTION(FileSinkConfig, bom, OPT_BOOL),
     .help = "Starts it with a byte order mark, by which Excel knows UTF-8."},
    {OPTION(FileSinkConfig, compression, OPT_CHOICE), .choices = compression_names,
     .help = "How to compress it. Default: by its ending, such as .gz."},
    {OPTION(FileSinkConfig, append, OPT_BOOL), .help = "Adds to the file, if there is one."},
    {OPTION(FileSinkConfig, durable, OPT_BOOL),
     .help = "Waits until the file is on the disk before the run ends."},
    {OPTION(FileSinkConfig, needs_input, OPT_BOOL),
     .help = "Leaves the file as it is when the pipeline found no input to read."},
    {OPTION(FileSinkConfig, needs_rows, OPT_BOOL),
     .help = "Leaves the file as it is when no row comes."},
    {OPTION(FileSinkConfig, member_ending, OPT_TEXT),
     .help = "Ends the name of the file inside a zip archive."},
    {0},
};

/* ---- The commit ---- */

/* A target. It outlives its steps, and later ones may write the same file again. */
typedef struct {
    Output *output;
    const Step *writer; /* NULL once it has finished */
    char writer_name[128];
    bool published, discarded;
    bool must_be_first; /* an append that starts with a header or a byte order mark */
} Staged;

static Status
staged_prepare(void *state, Error *err)
{
    const Staged *staged = state;
    return staged->discarded ? OK : output_prepare(staged->output, err);
}

static Status
staged_check(void *state, Error *err)
{
    const Staged *staged = state;
    const char *target = output_target(staged->output);
    struct stat info;
    if (staged->must_be_first && !staged->discarded && target && stat(target, &info) == 0 &&
        info.st_size)
        return error_set(err, ERR_RUN,
                         "another run has started %s meanwhile, so it would get two headers; run "
                         "again",
                         target);
    return OK;
}

static Output *
staged_output(void *state)
{
    const Staged *staged = state;
    return staged->discarded ? NULL : staged->output;
}

static Status
staged_commit(void *state, Error *err)
{
    Staged *staged = state;
    staged->published = true;
    return staged->discarded ? OK : output_publish(staged->output, err);
}

static void
staged_close(void *state)
{
    output_close(((Staged *)state)->output);
    free(state);
}

static Status
stage(Step *step, Arena *arena, const char *path, const OutputOptions *options, Staged **staged,
      Error *err)
{
    Output *output = NULL;
    TRY(output_open(path, options, &output, err));
    const char *target = output_target(output);
    const char *key = NULL;
    Staged *earlier = NULL;
    for (int turn = 0; target && (!key || (earlier && earlier->published)); turn++) {
        key = arena_printf(arena, "file %d %s", turn, target);
        earlier = commit_find(step->commit, key);
    }
    if (earlier) {
        output_close(output);
        if (earlier->writer || !options->append)
            return error_set(err, ERR_USAGE,
                             "step '%s' writes %s too; give one step both inputs with `from`",
                             earlier->writer_name, path);
        *staged = earlier;
    } else {
        *staged = mem_zalloc(sizeof **staged);
        (*staged)->output = output;
        commit_join(step->commit, &(Participant){.key = key,
                                                 .label = path,
                                                 .state = *staged,
                                                 .is_file = true,
                                                 .owner = step,
                                                 .prepare = staged_prepare,
                                                 .check = staged_check,
                                                 .output = staged_output,
                                                 .target = target,
                                                 .commit = staged_commit,
                                                 .close = staged_close});
        if (target)
            TRY(commit_recover(step->commit, target, err));
        TRY(output_look_again(output, err));
    }
    (*staged)->writer = step;
    step_remember_file(step, path);
    (void)snprintf((*staged)->writer_name, sizeof(*staged)->writer_name, "%s", step->name);
    return OK;
}

Status
file_sink_stage(Step *step, const char *path, const OutputOptions *options, Output **output,
                Error *err)
{
    Staged *staged = NULL;
    TRY(stage(step, step->arena, path, options, &staged, err));
    *output = staged->output;
    return OK;
}

/* ---- Text ---- */

/* What one thread needs to turn text into the file's bytes. */
typedef struct {
    Buf text, encoded, packed;
    Encoder *encoder;
    Compressor *compressor;
    char apart[64]; /* so that two threads' buffers share no cache line */
} Lane;

struct FileSink {
    Step *step;
    const FileSinkConfig *config;
    Compression compression;
    Arena *arena;
    Str opening;
    const char *refusal;
    Staged *staged;
    ZipWriter *zip;
    ByteSink *to;
    Lane *lanes; /* one for each worker, then `turn` */
    Lane *turn;  /* its `text` is encoded already, and waits to be compressed */
    bool was_empty, has_rows;
};

static void
sink_free(void *object)
{
    FileSink *sink = object;
    zip_writer_close(sink->zip);
    for (Lane *lane = sink->lanes; lane <= sink->turn; lane++) {
        buf_free(&lane->text);
        buf_free(&lane->encoded);
        buf_free(&lane->packed);
        encoder_free(lane->encoder);
        compressor_free(lane->compressor);
    }
}

Status
file_sink_bind(Step *step, const FileSinkConfig *config, FileSink **sink, Error *err)
{
    TRY(step_blame(step, config->encoding, encoding_check(config->encoding, err), err));
    Compression compression = config->compression == COMPRESSION_AUTO
                                  ? compression_of_path(config->path)
                                  : (Compression)config->compression;
    const char *packing = compression_unsupported_path(config->path);
    if (packing && config->compression == COMPRESSION_AUTO)
        return error_set(err, ERR_USAGE, "cannot write %s files; use .gz, .zst, .bz2 or .zip",
                         packing);
    if (compression == COMPRESSION_ZIP && config->append)
        return error_set(err, ERR_USAGE, "cannot append to a zip archive; use .gz or .zst");
    Lane *lanes = NEW_ARRAY(step->arena, Lane, step->settings->threads + 1);
    *sink = NEW(step->arena, FileSink);
    **sink = (FileSink){step,        config,         compression,
                        step->arena, .lanes = lanes, .turn = lanes + step->settings->threads};
    arena_defer(step->arena, sink_free, *sink);
    return OK;
}

FileSink *
file_sink_sibling(const FileSink *sink, Arena *arena, const char *path)
{
    FileSinkConfig *config = NEW(arena, FileSinkConfig);
    *config = *sink->config;
    config->path = arena_text(arena, str_of(path));
    config->needs_input = config->needs_rows = false;
    Lane *lane = NEW(arena, Lane);
    FileSink *sibling = NEW(arena, FileSink);
    *sibling =
        (FileSink){sink->step, config, sink->compression, arena, .lanes = lane, .turn = lane};
    arena_defer(arena, sink_free, sibling);
    return sibling;
}

void
file_sink_set_opening(FileSink *sink, Str text)
{
    sink->opening = text;
}

void
file_sink_refuse_rows(FileSink *sink, const Error *reason)
{
    sink->refusal = arena_text(sink->arena, str_of(reason->message));
}

static bool
packs_blocks(const FileSink *sink)
{
    return sink->compression != COMPRESSION_NONE && sink->compression != COMPRESSION_ZIP;
}

static Status
encode(const FileSink *sink, Lane *lane, Str *text, Error *err)
{
    if (!sink->config->encoding || encoding_is_utf8(sink->config->encoding))
        return OK;
    if (!lane->encoder)
        TRY(encoder_new(sink->config->encoding, &lane->encoder, err));
    lane->encoded.len = 0;
    Status st = encoder_add(lane->encoder, *text, &lane->encoded, err);
    *text = buf_str(&lane->encoded);
    return error_context(err, st, "cannot write %s", sink->config->path);
}

static Status
pack(const FileSink *sink, Lane *lane, Str *bytes, Error *err)
{
    if (!lane->compressor)
        lane->compressor = compressor_new(sink->compression);
    lane->packed.len = 0;
    TRY(compressor_add(lane->compressor, *bytes, &lane->packed, err));
    *bytes = buf_str(&lane->packed);
    return OK;
}

static Status
write_gathered(FileSink *sink, Error *err)
{
    Str bytes = buf_str(&sink->turn->text);
    sink->turn->text.len = 0;
    TRY(pack(sink, sink->turn, &bytes, err));
    return sink->to->write(sink->to, bytes, err);
}

static Status
write_encoded(FileSink *sink, Str bytes, Error *err)
{
    if (!packs_blocks(sink))
        return sink->to->write(sink->to, bytes, err);
    buf_add_str(&sink->turn->text, bytes);
    return sink->turn->text.len >= 8 * (size_t)MEMBER_BYTES ? write_gathered(sink, err) : OK;
}

static Status
put_text(FileSink *sink, Str text, Error *err)
{
    if (sink->config->append && sink->was_empty && !sink->has_rows && text.len)
        sink->staged->must_be_first = true;
    TRY(encode(sink, sink->turn, &text, err));
    return write_encoded(sink, text, err);
}

Status
file_sink_put(FileSink *sink, Str text, Error *err)
{
    return sink->step->share ? OK : put_text(sink, text, err); /* the driver writes these */
}

Status
file_sink_open(FileSink *sink, Error *err)
{
    const FileSinkConfig *config = sink->config;
    if (sink->step->share) {
        sink->to = sink->step->share->part;
        sink->was_empty = true;
        return OK;
    }
    OutputOptions options = {.append = config->append, .durable = config->durable};
    TRY(stage(sink->step, sink->arena, config->path, &options, &sink->staged, err));
    sink->to = output_sink(sink->staged->output);
    sink->was_empty = output_is_empty(sink->staged->output);
    if (sink->compression == COMPRESSION_ZIP) {
        Str stem = compression_strip_ending(basename(config->path));
        const char *member = arena_printf(sink->arena, "%.*s%s", STR_ARG(stem),
                                          config->member_ending ? config->member_ending : "");
        TRY(zip_writer_open(sink->to, member, &sink->zip, err));
        sink->to = zip_writer_sink(sink->zip);
    }
    if (sink->was_empty && (config->bom || encoding_needs_mark(config->encoding)))
        return file_sink_put(sink, STR("\xef\xbb\xbf"), err);
    return OK;
}

bool
file_sink_is_empty(const FileSink *sink)
{
    return sink->was_empty;
}

Status
file_sink_read_start(const FileSink *sink, size_t size_bytes, Buf *text, Error *err)
{
    FileEntry file = {.path = output_target(sink->staged->output)};
    PathKind kind = PATH_ABSENT;
    if (file.path)
        TRY(path_kind(file.path, &kind, err));
    if (kind == PATH_ABSENT)
        return OK;
    ByteSource *source = NULL;
    TRY(file_entry_open(&file, &source, err));
    InputOptions options = {(int)sink->compression, sink->config->encoding};
    Input *input = NULL;
    const char *name = sink->config->path;
    TRY(input_open(source, name, &options, &input, err));
    bool ended = false;
    Status st = input_next(input, &source, &name, err);
    if (st == OK)
        st = source_read(source, text, size_bytes, &ended, err);
    input_close(input);
    return st;
}

Status
file_sink_start_line(FileSink *sink, Str newline, Error *err)
{
    Str line_feed = STR("\n");
    TRY(encode(sink, sink->turn, &line_feed, err));
    bool is_plain = sink->compression == COMPRESSION_NONE && str_equal(line_feed, STR("\n"));
    if (sink->was_empty || !is_plain || output_at_line_start(sink->staged->output))
        return OK;
    return file_sink_put(sink, newline, err);
}

Buf *
file_sink_buffer(FileSink *sink, Task *task)
{
    Buf *text = &sink->lanes[task->worker_index].text;
    text->len = 0;
    return text;
}

/* Writes what goes before some rows. A part starts with its `between`, for the driver to write. */
static Status
lead_rows(FileSink *sink, Str between, Error *err)
{
    if (sink->refusal)
        return error_set(err, ERR_RUN, "%s", sink->refusal);
    bool is_first = !sink->has_rows;
    sink->has_rows = true;
    if (is_first && sink->step->share) {
        TRY(sink->to->write(sink->to, (Str){&(char){(char)between.len}, 1}, err));
        return sink->to->write(sink->to, between, err);
    }
    Str text = is_first ? sink->opening : between;
    return text.len ? put_text(sink, text, err) : OK;
}

Status
file_sink_write(FileSink *sink, Task *task, Batch *batch, Str between, Error *err)
{
    Lane *lane = &sink->lanes[task->worker_index];
    Str bytes = buf_str(&lane->text);
    TRY(encode(sink, lane, &bytes, err));
    bool packed = packs_blocks(sink) && bytes.len >= MEMBER_BYTES;
    if (packed)
        TRY(pack(sink, lane, &bytes, err));
    TRY(task_wait_turn(task, err));
    if (bytes.len)
        TRY(lead_rows(sink, between, err));
    if (packed && sink->turn->text.len)
        TRY(write_gathered(sink, err));
    TRY(packed ? sink->to->write(sink->to, bytes, err) : write_encoded(sink, bytes, err));
    sink->step->counters.rows_written += (int64_t)batch->rows;
    task_emit(task, PORT_MAIN, batch);
    return OK;
}

Status
file_sink_finish(FileSink *sink, Error *err)
{
    if (sink->step->share)
        return sink->turn->text.len ? write_gathered(sink, err) : OK;
    /* A compressed file needs a member even when it holds nothing. */
    if (packs_blocks(sink) && (sink->turn->text.len || output_is_empty(sink->staged->output)))
        TRY(write_gathered(sink, err));
    if (sink->zip)
        TRY(zip_writer_finish(sink->zip, err));
    sink->staged->writer = NULL;
    sink->staged->discarded =
        !sink->has_rows && (sink->config->needs_rows ||
                            (sink->config->needs_input && !run_input_name(sink->step->run, 1)));
    return OK;
}

/* ---- On a cluster ---- */

static Status
add_part(void *subject, ByteSource *part, Error *err)
{
    enum { COPY_BYTES = 1 << 20 };
    FileSink *sink = subject;
    Buf *bytes = &sink->lanes[0].text;
    bool ended = false;
    bytes->len = 0;
    TRY(source_read(part, bytes, 1, &ended, err));
    TRY(source_read(part, bytes, (uint8_t)bytes->data[0], &ended, err));
    TRY(lead_rows(sink, str_slice(buf_str(bytes), 1, bytes->len), err));
    if (sink->turn->text.len)
        TRY(write_gathered(sink, err));
    while (!ended) {
        bytes->len = 0;
        TRY(source_read(part, bytes, COPY_BYTES, &ended, err));
        TRY(sink->to->write(sink->to, buf_str(bytes), err));
    }
    return OK;
}

Spread
file_sink_spread(FileSink *sink)
{
    return (Spread){SPREAD_FILE, .subject = sink, .add_part = add_part};
}
