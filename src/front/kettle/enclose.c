/* Gives a step a scope of its own, with just the names that it may use. */
#include "front/kettle/wiring.h"

bool
kettle_mentions(const Node *node, const char *name)
{
    if (node->text && strstr(node->text, name))
        return true;
    for (int i = 0; i < node->child.count; i++)
        if (!text_equal(node->child.items[i]->key, "from") &&
            kettle_mentions(node->child.items[i], name))
            return true;
    return false;
}

/* Copies those that the step, or a name copied so far, refers to. Gives whether there were any. */
static bool
copy_needed(const Node *step, const Node *section, Node *level)
{
    bool copied = false, calls_files = node_get(step, "call");
    for (int i = 0; i < section->child.count; i++) {
        const Node *each = section->child.items[i];
        Node *kept = node_get(level, section->key);
        if (node_get(kept, each->key) ||
            !(calls_files || kettle_mentions(step, each->key) || kettle_mentions(level, each->key)))
            continue;
        node_add_copy(kept ? kept : node_add(level, section->key, NODE_MAP), each->key, each);
        copied = true;
    }
    return copied;
}

void
kettle_enclose(Node *step, const Node *names)
{
    Node *level = node_new(step->arena, NODE_MAP, step->file, step->line);
    for (bool grew = true; grew;) {
        grew = false;
        for (int i = 0; i < names->child.count; i++)
            grew |= copy_needed(step, names->child.items[i], level);
    }
    if (!level->child.count)
        return;
    const Node *inner = node_remove(step, "scope");
    Node *levels = node_add(step, "scope", NODE_LIST);
    node_add_copy(levels, NULL, level);
    for (int i = 0; inner && i < inner->child.count; i++)
        node_add_copy(levels, NULL, inner->child.items[i]);
}
