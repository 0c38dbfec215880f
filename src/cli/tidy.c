/* Leaves out what goes without saying: `from` for the step above, the numbered names of helper
 * steps that nothing refers to, and variables that nothing uses. Also passwords. */
#include "cli/tidy.h"

#include "base/keyring.h"

#include "plan/job.h"
#include "plan/scope.h"

static int
count_texts(const Node *node, bool (*fits)(const char *text, const char *name), const char *name)
{
    int count = node->text && fits(node->text, name);
    for (int i = 0; i < node->child.count; i++)
        count += count_texts(node->child.items[i], fits, name);
    return count;
}

static bool
names_step(const char *text, const char *name)
{
    size_t length = strlen(name);
    return strncmp(text, name, length) == 0 && (!text[length] || text[length] == '.');
}

static bool
mentions(const char *text, const char *name)
{
    return strstr(text, name) != NULL;
}

static bool
takes_step_above(const Node *step, const StepType *const *types)
{
    for (; *types && step->child.count; types++)
        if (text_equal((*types)->name, step->child.items[0]->key))
            return (*types)->input == INPUT_ONE || (*types)->input == INPUT_MANY;
    return false;
}

static bool
is_helper_name(const char *name)
{
    const char *open = name ? strrchr(name, '(') : NULL;
    return open && text_equal(open + 1 + strspn(open + 1, "0123456789"), ")");
}

static void
move_last(Node *map, const char *key)
{
    Node *member = node_remove(map, key);
    if (member)
        *LIST_ADD(map->arena, &map->child) = member;
}

/* `- {name: a, expr: b}` is `a: b`, and other members go under the name. */
static void
shorten_named_list(Node *list)
{
    for (int i = 0; i < list->child.count; i++) {
        const Node *item = list->child.items[i];
        const char *name = item->child.count > 1 ? node_get_text(item, "name") : NULL;
        if (!name || !*name)
            return;
        for (int j = 0; j < i; j++)
            if (text_equal(node_get_text(list->child.items[j], "name"), name))
                return;
    }
    list->kind = list->child.count ? NODE_MAP : list->kind;
    for (int i = 0; i < list->child.count; i++) {
        Node *item = list->child.items[i];
        const char *name = node_remove(item, "name")->text;
        if (item->child.count == 1 && node_get_text(item, "expr"))
            item = list->child.items[i] = item->child.items[0];
        item->key = name;
    }
}

static void
tidy_steps(Node *steps, const StepType *const *types)
{
    for (int i = 1; i < steps->child.count; i++) {
        Node *step = steps->child.items[i];
        const char *from = node_get_text(step, "from");
        if (from && text_equal(from, node_get_text(steps->child.items[i - 1], "name")) &&
            takes_step_above(step, types) && count_texts(step, text_equal, from) == 1)
            node_remove(step, "from");
    }
    for (int i = 0; i < steps->child.count; i++) {
        Node *step = steps->child.items[i], *entries = node_get(step, "compute");
        const char *name = node_get_text(step, "name");
        if (is_helper_name(name) && count_texts(steps, names_step, name) == 1)
            node_remove(step, "name");
        if (entries && entries->kind == NODE_LIST)
            shorten_named_list(entries);
        move_last(step, "at");
    }
}

/* A child may use any variable of its caller. */
static bool
has_children(const Node *document)
{
    const Node *steps = node_get(document, "steps");
    for (int i = 0; steps && i < steps->child.count; i++)
        if (node_get(steps->child.items[i], "call"))
            return true;
    return document_is_job(document);
}

static void
drop_unused_variables(Node *document)
{
    Node *variables = node_get(document, "variables");
    for (int i = variables ? variables->child.count - 1 : -1; i >= 0; i--)
        if (!count_texts(document, mentions, variables->child.items[i]->key))
            node_remove(variables, variables->child.items[i]->key);
    if (variables && !variables->child.count)
        node_remove(document, "variables");
}

/* A value for a name such as DB_PASSWORD is left to the environment, or to -p. */
static void
hide_password(const char *name, Node *value)
{
    if (!name || !value || !value->text || !*value->text || strstr(value->text, "${") ||
        !name_is_secret(name))
        return;
    value->text = arena_printf(value->arena, "${%s}", scope_env_name(value->arena, name));
}

static void
hide_url_password(Node *node)
{
    const char *text = node->text;
    UrlParts url;
    if (!text || !url_split(text, &url) || !url.password.len ||
        str_starts_with(url.password, STR("${")))
        return;
    const char *variable =
        str_starts_with(url.scheme, STR("s3")) ? "AWS_SECRET_ACCESS_KEY" : "URL_PASSWORD";
    node->text = arena_printf(node->arena, "%.*s${env.%s!url}%s", (int)(url.password.ptr - text),
                              text, variable, url.password.ptr + url.password.len);
}

void
document_hide_passwords(Node *node)
{
    hide_url_password(node);
    bool defines = text_equal(node->key, "params") || text_equal(node->key, "variables");
    for (int i = 0; i < node->child.count; i++) {
        Node *member = node->child.items[i];
        if (defines)
            hide_password(member->key, member);
        if (text_equal(node->key, "set"))
            hide_password(node_get_text(member, "name"), node_get(member, "value"));
        document_hide_passwords(member);
    }
}

void
document_tidy(Node *document, const StepType *const *types)
{
    if (node_get(document, "steps"))
        tidy_steps(node_get(document, "steps"), types);
    if (!has_children(document))
        drop_unused_variables(document);
    document_hide_passwords(document);
    move_last(document, "steps");
    move_last(document, "job");
}
