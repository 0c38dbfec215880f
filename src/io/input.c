/* Stacks the sources that turn a file into text: a counter, an archive, a decompressor, a decoder.
 */
#include "io/input.h"

#include "base/mem.h"
#include "io/encoding.h"
#include "io/zip.h"

struct Input {
    ByteSource counter, *raw;
    int64_t raw_bytes;
    const char *name;
    InputOptions options;
    ByteSource *file; /* until it becomes `text` */
    ZipReader *zip;
    Buf member_name;
    ByteSource *text;
    size_t mark_bytes;
    bool is_packed;
};

static Status
counter_read(ByteSource *source, char *to, size_t size_bytes, size_t *got, Error *err)
{
    Input *input = (Input *)source;
    TRY(input->raw->read(input->raw, to, size_bytes, got, err));
    input->raw_bytes += (int64_t)*got;
    return OK;
}

static void
counter_close(ByteSource *source)
{
}

/* Wraps `*source` in a decompressor if it needs one, and says which compression it has. */
static Status
unpack(ByteSource **source, const char *name, Compression *compression, Error *err)
{
    if (*compression == COMPRESSION_AUTO) {
        Str head = {0};
        TRY(source_peek(source, COMPRESSION_MAGIC_BYTES, &head, err));
        *compression = compression_of_content(head);
        if (!head.len && compression_of_path(name) != COMPRESSION_NONE)
            return error_set(err, ERR_RUN, "%s is cut short: it is empty", name);
    }
    if (*compression != COMPRESSION_NONE && *compression != COMPRESSION_ZIP)
        *source = decompressor_new(*compression, *source, name);
    return OK;
}

Status
input_open(ByteSource *raw, const char *name, const InputOptions *options, Input **input,
           Error *err)
{
    Input *in = mem_alloc(sizeof *in);
    *in = (Input){.counter = {counter_read, counter_close},
                  .raw = raw,
                  .name = name,
                  .options = *options,
                  .file = &in->counter};
    Compression compression = (Compression)options->compression;
    Status st = unpack(&in->file, name, &compression, err);
    in->is_packed = compression != COMPRESSION_NONE;
    if (st == OK && compression == COMPRESSION_ZIP)
        st = zip_reader_open(in->file, name, &in->zip, err);
    if (st != OK)
        input_close(in);
    *input = st == OK ? in : NULL;
    return st;
}

static Status
next_member(Input *input, const char **name, Error *err)
{
    const char *path = NULL;
    TRY(zip_reader_next(input->zip, &input->text, &path, err));
    if (!input->text)
        return OK;
    input->member_name.len = 0;
    buf_printf(&input->member_name, "%s/%s", input->name, path);
    *name = buf_text(&input->member_name);
    Compression compression = COMPRESSION_AUTO;
    TRY(unpack(&input->text, *name, &compression, err));
    if (!input->options.binary && text_equal(path, "[Content_Types].xml"))
        return error_set(err, ERR_RUN, "%s is an Office document, not text", input->name);
    if (!input->options.binary && compression == COMPRESSION_ZIP)
        return error_set(err, ERR_RUN, "%s is an archive inside an archive; unpack it", *name);
    return OK;
}

Status
input_next(Input *input, ByteSource **text, const char **name, Error *err)
{
    source_close(input->text);
    input->text = NULL;
    *name = input->name;
    if (input->zip) {
        TRY(next_member(input, name, err));
    } else {
        input->text = input->file;
        input->file = NULL;
    }
    if (input->text && !input->options.binary)
        TRY(decoder_open(&input->text, input->options.encoding, *name, &input->mark_bytes, err));
    *text = input->text;
    return OK;
}

size_t
input_mark_bytes(const Input *input)
{
    return input->mark_bytes;
}

bool
input_is_verbatim(const Input *input)
{
    return !input->is_packed && !source_is_decoder(input->text);
}

int64_t
input_raw_bytes(const Input *input)
{
    return input->raw_bytes;
}

void
input_close(Input *input)
{
    if (!input)
        return;
    source_close(input->text);
    zip_reader_close(input->zip);
    source_close(input->file);
    source_close(input->raw);
    buf_free(&input->member_name);
    free(input);
}
