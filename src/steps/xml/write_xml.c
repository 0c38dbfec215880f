/* write_xml and to_xml: an element for each row, in a file or in a new column. */
#include "io/xml_text.h"
#include "steps/common/file_sink.h"
#include "steps/common/spelling.h"

typedef struct {
    FileSinkConfig file;
    SpeltConfig spelt;
    const char *as, *root, *row, *namespace, *declare;
    bool omit_nulls, spaced, sort_attributes, escape_names;
} XmlConfig;

typedef struct {
    SpeltList members;
    IntList attributes; /* members, in the order of writing */
    int *owners;        /* of each attribute: a member, or -1 for the row */
    int *namesakes;     /* of each attribute: the next one of its name, or 0 */
    Str opening;
    FileSink *sink;
} XmlWriter;

static const Option element_options[] = {
    {OPTION_GROUP(XmlConfig, spelt, spelt_options)},
    {OPTION(XmlConfig, row, OPT_TEXT), .fallback = "row",
     .help = "The name of a row's element. In to_xml, a column of that name is its text."},
    {OPTION(XmlConfig, omit_nulls, OPT_BOOL),
     .help = "Leaves out the elements and attributes of NULLs."},
    {OPTION(XmlConfig, sort_attributes, OPT_BOOL),
     .help = "Writes attributes in the order of their names."},
    {0},
};

static const Option write_xml_options[] = {
    {OPTION_GROUP(XmlConfig, file, file_sink_options)},
    {.kind = OPT_GROUP, .members = element_options},
    {OPTION(XmlConfig, root, OPT_TEXT), .fallback = "rows",
     .help = "The name of the outermost element."},
    {OPTION(XmlConfig, namespace, OPT_TEXT), .help = "Its default namespace."},
    {OPTION(XmlConfig, spaced, OPT_BOOL), .help = "Puts a space between a row's elements."},
    {OPTION(XmlConfig, escape_names, OPT_BOOL),
     .help = "Writes a character that a name cannot hold as SQL/XML does: a space is _x0020_."},
    {0},
};

static const Option to_xml_options[] = {
    {OPTION(XmlConfig, as, OPT_TEXT), .fallback = "xml", .help = "The column to add."},
    {.kind = OPT_GROUP, .members = element_options},
    {OPTION(XmlConfig, declare, OPT_TEXT),
     .help = "Starts with an XML declaration that names this encoding."},
    {0},
};

static Status
check_name(const char *name, Error *err)
{
    return xml_is_name(str_of(name))
               ? OK
               : error_set(err, ERR_USAGE, "'%s' cannot be a name in XML; give another with `as`",
                           name);
}

static const char *
escaped_name(Arena *arena, const char *name)
{
    Buf escaped = {0};
    for (const char *at = name; *at; at++) {
        const char pair[] = {'_', *at};
        if (xml_is_name(at == name ? (Str){at, 1} : (Str){pair, 2}))
            buf_add_char(&escaped, *at);
        else
            buf_printf(&escaped, "_x%04X_", (unsigned)*at);
    }
    return buf_finish(&escaped, arena);
}

static void
escape_names(Step *step, SpeltList *members)
{
    for (int i = 0; i < members->count; i++) {
        Spelt *member = &members->items[i];
        const char *name = member->spec.as;
        if (xml_is_name(str_of(name)))
            continue;
        member->spec.as = escaped_name(step->arena, name);
        step_note(step, "'%s' cannot be a name in XML, so it is written as %s", name,
                  member->spec.as);
    }
}

static Status
bind_members(Step *step, Error *err)
{
    const XmlConfig *config = step->config;
    XmlWriter *writer = step->state;
    step_pass_through(step);
    TRY(check_name(config->row, err));
    TRY(spelt_bind(step, &config->spelt, &writer->members, err));
    if (config->escape_names)
        escape_names(step, &writer->members);
    const Spelt *members = writer->members.items;
    writer->owners = NEW_ARRAY(step->arena, int, writer->members.count);
    writer->namesakes = NEW_ARRAY(step->arena, int, writer->members.count);
    for (int i = 0; i < writer->members.count; i++) {
        TRY(check_name(members[i].spec.as, err));
        if (!members[i].spec.attribute)
            continue;
        writer->owners[i] = -1;
        for (int other = i - 1; other >= 0; other--)
            if (!members[other].spec.attribute &&
                text_equal(members[other].spec.as, members[i].spec.attribute_of) &&
                !text_equal(members[other].spec.as, config->row))
                writer->owners[i] = other;
        for (int other = 0; other < i; other++)
            if (members[other].spec.attribute && !writer->namesakes[other] &&
                text_equal(members[other].spec.as, members[i].spec.as))
                writer->namesakes[other] = i;
        int *at = LIST_ADD(step->arena, &writer->attributes);
        for (; config->sort_attributes && at > writer->attributes.items &&
               strcmp(members[at[-1]].spec.as, members[i].spec.as) > 0;
             at--)
            *at = at[-1];
        *at = i;
    }
    return OK;
}

typedef struct {
    Task *task;
    const Column **texts;
    size_t row;
    Buf *out;
} Row;

/* A NULL pointer if the member is left out. */
static Str
text_of(const Row *row, int member)
{
    const char *null_text =
        ((const XmlWriter *)row->task->step->state)->members.items[member].spec.null_text;
    if (row->texts[member]->texts[row->row].len)
        return row->texts[member]->texts[row->row];
    const XmlConfig *config = row->task->step->config;
    if (!column_is_null(row->texts[member], row->row) && !config->spelt.java_formats)
        return STR("");
    return config->omit_nulls ? (Str){0} : str_of(null_text ? null_text : "");
}

static void
add_text(const Row *row, int member, Str text, bool in_attribute)
{
    const XmlWriter *writer = row->task->step->state;
    if (!xml_escape(row->out, text, in_attribute))
        row_errors_add(&row->task->errors, row->row, writer->members.items[member].spec.name,
                       "'%s' has a control character, which XML cannot hold", SHOW(text));
}

/* The attribute of an element that is left out goes to the row's. */
static bool
is_set_on(const Row *row, int attribute, int element)
{
    int owner = ((const XmlWriter *)row->task->step->state)->owners[attribute];
    if (owner != element && (element >= 0 || text_of(row, owner).ptr))
        return false;
    return text_of(row, attribute).ptr;
}

/* Of an element's attributes with one name, the last stands. */
static bool
stands_on(const Row *row, int attribute, int element)
{
    const int *namesakes = ((const XmlWriter *)row->task->step->state)->namesakes;
    for (int later = namesakes[attribute]; later; later = namesakes[later])
        if (is_set_on(row, later, element))
            return false;
    return is_set_on(row, attribute, element);
}

/* Gives where the content starts. */
static size_t
open_element(const Row *row, const char *name, int owner)
{
    const XmlWriter *writer = row->task->step->state;
    buf_add_char(row->out, '<');
    buf_add_text(row->out, name);
    for (int i = 0; i < writer->attributes.count; i++) {
        int member = writer->attributes.items[i];
        if (!stands_on(row, member, owner))
            continue;
        buf_add_char(row->out, ' ');
        buf_add_text(row->out, writer->members.items[member].spec.as);
        buf_add_str(row->out, STR("=\""));
        add_text(row, member, text_of(row, member), true);
        buf_add_char(row->out, '"');
    }
    buf_add_char(row->out, '>');
    return row->out->len;
}

static void
close_element(Buf *out, const char *name, size_t content)
{
    bool is_empty = out->len == content;
    out->len -= is_empty;
    buf_add_str(out, is_empty ? STR("/") : STR("</"));
    buf_add_text(out, is_empty ? "" : name);
    buf_add_char(out, '>');
}

static void
add_row(const Row *row)
{
    const XmlConfig *config = row->task->step->config;
    const XmlWriter *writer = row->task->step->state;
    size_t start = open_element(row, config->row, -1);
    for (int i = 0; i < writer->members.count; i++) {
        const SpeltSpec *spec = &writer->members.items[i].spec;
        Str text = text_of(row, i);
        if (spec->attribute || !text.ptr)
            continue;
        if (config->spaced && i)
            buf_add_char(row->out, ' ');
        bool is_own = !writer->sink && text_equal(spec->as, config->row);
        size_t content = is_own ? 0 : open_element(row, spec->as, i);
        add_text(row, i, text, false);
        if (!is_own)
            close_element(row->out, spec->as,
                          config->spelt.java_formats && !writer->sink ? 0 : content);
    }
    close_element(row->out, config->row, start);
}

static Status
to_xml_bind(Step *step, Error *err)
{
    const XmlConfig *config = step->config;
    TRY(bind_members(step, err));

    step_add_column(step, config->as, TYPE_OF(TYPE_TEXT));
    if (config->declare)
        ((XmlWriter *)step->state)->opening = str_of(
            arena_printf(step->arena, "<?xml version=\"1.0\" encoding=\"%s\"?>", config->declare));
    return OK;
}

static Status
to_xml_push(Task *task, Batch *batch, Error *err)
{
    const XmlWriter *writer = task->step->state;
    Buf text = {0};
    Column *made = column_new(task->arena, TYPE_OF(TYPE_TEXT), batch->rows);
    for (Row row = {task, spelt_columns(task, &writer->members, batch), 0, &text};
         row.row < batch->rows; row.row++) {
        text.len = 0;
        buf_add_str(&text, writer->opening);
        add_row(&row);
        made->texts[row.row] = arena_str(task->arena, buf_str(&text));
    }
    buf_free(&text);
    Batch *out = batch_extend(batch, 1);
    batch_set(out, batch->count, made);
    return task_emit_valid(task, batch, out, err);
}

const StepType step_type_to_xml = {
    .name = "to_xml",
    .help = "Adds a column with each row as an XML element.",
    .options = to_xml_options,
    .config_size = sizeof(XmlConfig),
    .state_size = sizeof(XmlWriter),
    .bind = to_xml_bind,
    .push = to_xml_push,
};

static Status
write_xml_bind(Step *step, Error *err)
{
    const XmlConfig *config = step->config;
    XmlWriter *writer = step->state;
    TRY(bind_members(step, err));
    TRY(check_name(config->root, err));
    if (config->file.append)
        return error_set(err, ERR_USAGE, "an XML file cannot be appended to");
    Buf text = {0};
    buf_printf(&text, "<?xml version=\"1.0\" encoding=\"%s\"?>\n<%s%s",
               config->file.encoding ? config->file.encoding : "UTF-8", config->root,
               config->namespace ? " xmlns=\"" : "");
    bool fits = xml_escape(&text, str_of(config->namespace), true);
    buf_add_text(&text, config->namespace ? "\">\n" : ">\n");
    writer->opening = str_of(buf_finish(&text, step->arena));
    if (!fits)
        return error_set(err, ERR_USAGE, "the namespace has a control character");
    return file_sink_bind(step, &config->file, &writer->sink, err);
}

static Status
write_xml_open(Step *step, Error *err)
{
    const XmlWriter *writer = step->state;
    TRY(file_sink_open(writer->sink, err));
    return file_sink_put(writer->sink, writer->opening, err);
}

static Status
write_xml_push(Task *task, Batch *batch, Error *err)
{
    const XmlWriter *writer = task->step->state;
    Row row = {task, spelt_columns(task, &writer->members, batch), 0,
               file_sink_buffer(writer->sink, task)};
    for (; row.row < batch->rows; row.row++) {
        add_row(&row);
        buf_add_char(row.out, '\n');
    }
    if (!task->errors.list.count)
        return file_sink_write(writer->sink, task, batch, STR(""), err);
    TRY(task_reject(task, batch, &batch, err));
    return write_xml_push(task, batch, err);
}

static Status
write_xml_finish(Step *step, Error *err)
{
    const XmlConfig *config = step->config;
    FileSink *sink = ((XmlWriter *)step->state)->sink;
    TRY(file_sink_put(sink, str_of(arena_printf(step->arena, "</%s>\n", config->root)), err));
    return file_sink_finish(sink, err);
}

const StepType step_type_write_xml = {
    .name = "write_xml",
    .help = "Writes an XML file with an element for each row.",
    .extensions = "xml",
    .options = write_xml_options,
    .config_size = sizeof(XmlConfig),
    .state_size = sizeof(XmlWriter),
    .ordered = true,
    .writes = true,
    .bind = write_xml_bind,
    .open = write_xml_open,
    .push = write_xml_push,
    .finish = write_xml_finish,
};
