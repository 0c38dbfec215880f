/* Finds a plugin and reads its options. */
#include "front/embulk/plugin.h"

#include "base/log.h"
#include "base/suggest.h"

#define PLUGIN(name) extern const EmbulkPlugin embulk_##name;
#include "front/embulk/plugins.def"
#undef PLUGIN

static const EmbulkPlugin *const plugins[] = {
#define PLUGIN(name) &embulk_##name,
#include "front/embulk/plugins.def"
#undef PLUGIN
};

static const char *const role_names[] = {"input", "parser", "filter", "formatter", "output"};

const Node *
embulk_place(const Node *map, const char *key)
{
    const Node *member = key ? node_get(map, key) : NULL;
    return member ? member : map;
}

static Status check_keys(const Lowering *lowering, const Option *table, const Node *map,
                         const char *own_key, Error *err);

static Status
check_members(const Lowering *lowering, const Option *option, const Node *given, Error *err)
{
    if (option->kind != OPT_STRUCT)
        return OK;
    if (!option->list)
        return check_keys(lowering, option->members, given, NULL, err);
    for (int i = 0; i < given->child.count; i++)
        TRY(check_keys(lowering, option->members, given->child.items[i], NULL, err));
    return OK;
}

static Status
check_keys(const Lowering *lowering, const Option *table, const Node *map, const char *own_key,
           Error *err)
{
    OptionList options = options_flatten(lowering->arena, table);
    for (int i = 0; map->kind == NODE_MAP && i < map->child.count; i++) {
        const Node *given = map->child.items[i];
        const Option *option = NULL;
        Suggestion guess = suggest_for(given->key);
        guess.best_distance = strlen(given->key) / 5 + 2; /* ignoring is right for all the rest */
        for (int j = 0; j < options.count; j++) {
            suggest_offer(&guess, options.items[j]->name);
            option = text_equal(options.items[j]->name, given->key) ? options.items[j] : option;
        }
        if (option)
            TRY(check_members(lowering, option, given, err));
        if (option || text_equal(given->key, own_key))
            continue;
        if (guess.best)
            return node_error(given, err, "unknown option '%s'; did you mean '%s'?", given->key,
                              guess.best);
        if (lowering->input->settings->mode != MODE_CHECK)
            log_line("%s:%d: warning: '%s' is no option here, and is ignored as in Embulk",
                     given->file, given->line, given->key);
    }
    return OK;
}

Status
embulk_read_options(const Lowering *lowering, const Option *table, const Node *map,
                    const char *own_key, void *config, Error *err)
{
    TRY(check_keys(lowering, table, map, own_key, err));
    OptionReader reader = {.arena = lowering->arena, .ignore_unknown = true};
    return options_parse(&reader, table, map, config, err);
}

static Status
find_plugin(EmbulkRole role, const Node *config, const EmbulkPlugin **plugin, Error *err)
{
    const Node *type = node_get(config, "type");
    if (!type)
        return node_error(config, err, "the %s has no 'type'", role_names[role]);
    /* A map names where the plugin is installed from. An unquoted null is the null output. */
    const char *name = type->kind == NODE_MAP ? node_get_text(type, "name") : type->text;
    name = name ? name : "null";
    Suggestion guess = suggest_for(name);
    guess.best_distance = strlen(name) / 4 + 2;
    for (size_t i = 0; i < COUNT_OF(plugins); i++) {
        *plugin = plugins[i];
        if (plugins[i]->role == role && text_equal(plugins[i]->type, name))
            return OK;
        if (plugins[i]->role == role)
            suggest_offer(&guess, plugins[i]->type);
    }
    error_format(err, "the %s plugin '%s' is not supported", role_names[role], name);
    suggest_append(&guess, err);
    return node_blame(type, ERR_USAGE, err);
}

Status
embulk_lower_plugin(Lowering *lowering, EmbulkRole role, const Node *config, Error *err)
{
    const EmbulkPlugin *plugin = NULL;
    TRY(find_plugin(role, config, &plugin, err));
    void *options = arena_zalloc(lowering->arena, plugin->config_size);
    TRY(embulk_read_options(lowering, plugin->options, config, "type", options, err));
    lowering->config = config;
    lowering->type = plugin->type;
    return lowering->only_reads_options ? OK : plugin->lower(lowering, options, err);
}
