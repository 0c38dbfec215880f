/* The file input and the file output, with their decoders and encoders. */
#include "front/embulk/files.h"

/* Reads `decoders` or `encoders` into the option `compression` of `lowering->files`. */
static Status
lower_codecs(Lowering *lowering, const Node *codecs, Error *err)
{
    if (codecs && codecs->kind != NODE_LIST)
        return node_error(codecs, err, "'%s' is a list, such as [{type: gzip}]", codecs->key);
    if (!codecs || !codecs->child.count)
        return OK;
    if (codecs->child.count > 1)
        return node_error(codecs, err, "only one of the %s is supported at a time", codecs->key);
    const char *type = node_get_text(codecs->child.items[0], "type");
    if (!text_is_among(type, "gzip bzip2"))
        return node_error(codecs->child.items[0], err,
                          "'%s' is not supported; the %s are gzip and bzip2", type ? type : "",
                          codecs->key);
    node_add_text(lowering->files, "compression", type);
    return OK;
}

void
embulk_add_charset(Node *step, const char *charset)
{
    if (!text_equal_nocase(charset, "UTF-8"))
        embulk_add_text(step, "encoding", charset);
}

void
embulk_start_files(Lowering *lowering)
{
    const Node *place = embulk_place(lowering->config, "path_prefix");
    lowering->files = node_new(lowering->arena, NODE_MAP, place->file, place->line);
}

/* ---- Input ---- */

static const Option input_options[] = {
    {OPTION(EmbulkFileInput, path_prefix, OPT_TEXT), .required = true},
    {OPTION(EmbulkFileInput, last_path, OPT_TEXT)},
    {OPTION(EmbulkFileInput, follow_symlinks, OPT_BOOL)},
    {OPTION(EmbulkFileInput, decoders, OPT_NODE)},
    {OPTION(EmbulkFileInput, parser, OPT_NODE), .required = true,
     .help = "`samovar guess FILE` shows the columns of a file."},
    /* Ours, from the -c file; the step reads it there. */
    {OPTION(EmbulkFileInput, history, OPT_NODE)},
    {0},
};

Status
embulk_read_files(Lowering *lowering, const EmbulkFileInput *config, bool remembers, Error *err)
{
    const PairList *arguments = lowering->input->arguments;
    const char *diff = arguments && remembers ? pairs_get(arguments, "config-diff") : NULL;
    /* A run with nothing to load succeeds. */
    if (lowering->input->settings->mode != MODE_PREVIEW)
        node_add_bool(lowering->files, "optional", true);
    embulk_add_text(lowering->files, "last_path", lowering->last_path);
    if (diff) {
        embulk_add_text(lowering->files, "history", diff);
        node_add_text(lowering->files, "history_key", "in");
    }
    TRY(lower_codecs(lowering, config->decoders, err));
    return embulk_lower_plugin(lowering, ROLE_PARSER, config->parser, err);
}

static Status
lower_input(Lowering *lowering, const void *options, Error *err)
{
    const EmbulkFileInput *config = options;
    embulk_start_files(lowering);
    embulk_add_text(lowering->files, "prefix", config->path_prefix);
    return embulk_read_files(lowering, config, true, err);
}

const EmbulkPlugin embulk_file_input = {ROLE_INPUT, "file", input_options, sizeof(EmbulkFileInput),
                                        lower_input};

/* ---- Output ---- */

static const Option output_options[] = {
    {OPTION(EmbulkFileOutput, path_prefix, OPT_TEXT), .required = true},
    {OPTION(EmbulkFileOutput, sequence_format, OPT_TEXT), .fallback = "%03d.%02d."},
    {OPTION(EmbulkFileOutput, file_ext, OPT_TEXT), .required = true},
    {OPTION(EmbulkFileOutput, encoders, OPT_NODE)},
    {OPTION(EmbulkFileOutput, formatter, OPT_NODE), .required = true},
    {0},
};

/* Java's String.format for task 0 and file 0. False for a conversion that takes no integer. */
static bool
add_first_sequence(Buf *path, const char *format)
{
    enum { WIDEST = 255 };
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            buf_add_char(path, *at);
            continue;
        }
        if ((*at == '1' || *at == '2') && at[1] == '$')
            at += 2;
        bool zeros = *at == '0';
        int width = 0;
        for (; char_is_digit(*at) && width <= WIDEST; at++)
            width = width * 10 + *at - '0';
        if (!*at || !strchr("dsxXo", *at))
            return false;
        buf_printf(path, zeros ? "%0*d" : "%*d", width, 0);
    }
    return true;
}

/* Embulk writes a file for each task, and their number depends on the cores of the machine. All
 * rows go, in order, to the one file that it always writes: that of the first task. */
Status
embulk_write_file(Lowering *lowering, const EmbulkFileOutput *config, Error *err)
{
    Buf name = {0};
    buf_add_text(&name, config->path_prefix);
    bool understood = add_first_sequence(&name, config->sequence_format);
    buf_add_text(&name, config->file_ext);
    const char *path = buf_finish(&name, lowering->arena);
    if (!understood)
        return embulk_error(lowering, "sequence_format", err,
                            "sequence_format takes conversions such as %%03d, not '%s'",
                            config->sequence_format);
    embulk_start_files(lowering);
    embulk_add_text(lowering->files, "path", path);
    node_add_bool(lowering->files, "needs_input", true); /* no input, no task, no file */
    TRY(lower_codecs(lowering, config->encoders, err));
    if (!node_get(lowering->files, "compression"))
        node_add_text(lowering->files, "compression", "none");
    return embulk_lower_plugin(lowering, ROLE_FORMATTER, config->formatter, err);
}

static Status
lower_output(Lowering *lowering, const void *options, Error *err)
{
    return embulk_write_file(lowering, options, err);
}

const EmbulkPlugin embulk_file_output = {ROLE_OUTPUT, "file", output_options,
                                         sizeof(EmbulkFileOutput), lower_output};
