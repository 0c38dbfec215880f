/* A Node tree as YAML text. libyaml chooses the quoting; we choose what fits on one line. */
#include "base/mem.h"
#include "plan/node.h"

#include <yaml.h>

enum { FLOW_WIDTH = 72 };

static int
write_bytes(void *out, unsigned char *bytes, size_t size)
{
    buf_add(out, bytes, size);
    return 1;
}

/* About how wide the node is on one line; past FLOW_WIDTH the count stops. */
static size_t
flow_width(const Node *node)
{
    if (node->kind == NODE_TEXT)
        return strchr(node->text, '\n') ? FLOW_WIDTH + 1 : strlen(node->text);
    size_t width = 2;
    for (int i = 0; i < node->child.count && width <= FLOW_WIDTH; i++)
        width += str_of(node->child.items[i]->key).len + 4 + flow_width(node->child.items[i]);
    return width;
}

static bool
emit_scalar(yaml_emitter_t *emitter, const char *text, bool is_key)
{
    yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;
    if (text && (!*text || text_is_among(text, "~ null <<") || *text == '\''))
        style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    else if (text && !is_key && strchr(text, '\n'))
        style = YAML_LITERAL_SCALAR_STYLE;
    else if (node_text_has_open_bracket(text))
        style = YAML_DOUBLE_QUOTED_SCALAR_STYLE; /* or it would be rejoined to the next value */
    yaml_event_t event;
    return yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)(text ? text : "null"),
                                        -1, 1, 1, style) &&
           yaml_emitter_emit(emitter, &event);
}

/* After the type of a step that has no main option. */
static bool
emit_nothing(yaml_emitter_t *emitter)
{
    yaml_event_t event;
    return yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)"", 0, 1, 0,
                                        YAML_PLAIN_SCALAR_STYLE) &&
           yaml_emitter_emit(emitter, &event);
}

static bool
emit_node(yaml_emitter_t *emitter, const Node *node, int depth)
{
    if (node->kind == NODE_TEXT || node->kind == NODE_NULL)
        return emit_scalar(emitter, node->text, false);
    bool map = node->kind == NODE_MAP;
    bool is_step = depth == 2 && map && !node->key;
    bool flow = depth > 1 && !is_step && flow_width(node) <= FLOW_WIDTH;
    yaml_event_t event;
    bool ok = map ? yaml_mapping_start_event_initialize(&event, NULL, NULL, 1,
                                                        flow ? YAML_FLOW_MAPPING_STYLE : 0)
                  : yaml_sequence_start_event_initialize(&event, NULL, NULL, 1,
                                                         flow ? YAML_FLOW_SEQUENCE_STYLE : 0);
    ok = ok && yaml_emitter_emit(emitter, &event);
    for (int i = 0; ok && i < node->child.count; i++)
        ok = (!map || emit_scalar(emitter, node->child.items[i]->key, true)) &&
             (is_step && !i && node->child.items[0]->kind == NODE_NULL
                  ? emit_nothing(emitter)
                  : emit_node(emitter, node->child.items[i], depth + 1));
    return ok &&
           (map ? yaml_mapping_end_event_initialize(&event)
                : yaml_sequence_end_event_initialize(&event)) &&
           yaml_emitter_emit(emitter, &event);
}

Status
node_print_yaml(const Node *root, Buf *out, Error *err)
{
    yaml_emitter_t emitter;
    if (!yaml_emitter_initialize(&emitter))
        mem_exhausted();
    yaml_emitter_set_output(&emitter, write_bytes, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    yaml_event_t event;
    bool ok = yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) &&
              yaml_emitter_emit(&emitter, &event) &&
              yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1) &&
              yaml_emitter_emit(&emitter, &event) && emit_node(&emitter, root, 0) &&
              yaml_document_end_event_initialize(&event, 1) &&
              yaml_emitter_emit(&emitter, &event) && yaml_emitter_flush(&emitter);
    if (!ok)
        error_format(err, "cannot write YAML: %s",
                     emitter.problem ? emitter.problem : "a value is not UTF-8");
    yaml_emitter_delete(&emitter);
    return ok ? OK : ERR_RUN;
}
