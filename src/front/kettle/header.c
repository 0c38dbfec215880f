/* What transformations and jobs share: telling them apart and children's names. */
#include "front/kettle/header.h"

#include <unistd.h>

bool
kettle_detect(const FrontInput *input, const char *root, const char *ending)
{
    const char *at = input->text.ptr + strspn(input->text.ptr, "\xEF\xBB\xBF \t\r\n");
    while (at && at[0] == '<' && (at[1] == '?' || at[1] == '!')) {
        at = str_starts_with(str_of(at), STR("<!--")) ? strstr(at, "-->") : at;
        at = at ? strchr(at + 1, '<') : NULL;
    }
    Str tag = at && *at == '<' ? (Str){at + 1, strcspn(at + 1, "> \t\r\n")} : (Str){0};
    if (str_equal(tag, STR("transformation")) || str_equal(tag, STR("job")))
        return str_equal(tag, str_of(root));
    return (!input->tree || input->tree->kind != NODE_MAP) &&
           text_equal_nocase(strrchr(input->path, '.'), ending);
}

/* The folder that a repository's "/" stands for: the one given, else the nearest above this file
 * that has the child, else this file's own. */
static const char *
repository_root(KettleFile *file, const char *relative)
{
    if (scope_get(file->scope, KETTLE_REPOSITORY))
        return "${" KETTLE_REPOSITORY "}";
    const char *own = scope_get(file->scope, "Internal.Entry.Current.Directory");
    const char *root = "${Internal.Entry.Current.Directory}";
    relative = kettle_value(file, relative);
    for (const char *end = own + strlen(own); end; end = memrchr(own, '/', (size_t)(end - own))) {
        if (access(arena_printf(file->arena, "%.*s/%s", (int)(end - own), own, relative), F_OK) ==
            0)
            return root;
        root = arena_printf(file->arena, "%s/..", root);
    }
    return "${Internal.Entry.Current.Directory}";
}

static const char *
with_ending(Arena *arena, const char *name, const char *ending)
{
    const char *dot = strrchr(name, '.');
    return text_equal_nocase(dot, ending) ? name : arena_printf(arena, "%s%s", name, ending);
}

const char *
kettle_child_path(KettleFile *file, const Setting *settings, const char *ending)
{
    Arena *arena = file->arena;
    const char *filename = setting_text(settings, "filename"), *name = NULL;
    const char *folder =
        setting_text_or(settings, "directory_path", setting_text_or(settings, "directory", ""));
    static const char *const tags[] = {"transname", "jobname", "trans_name", "job_name"};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        name = setting_text_or(settings, tags[i], name);
    bool by_name = name && (setting_is(settings, "specification_method", "rep_name") || !filename);
    setting_ignore(settings, "specification_method trans_object_id job_object_id");
    if (!by_name && filename && !strpbrk(basename(filename), ".}%"))
        filename = with_ending(arena, filename, ending);
    if (!by_name)
        return kettle_path(file, filename);
    const char *relative =
        arena_printf(arena, "%s%s%s", folder + (*folder == '/'), strlen(folder) > 1 ? "/" : "",
                     with_ending(arena, name, ending));
    if (str_starts_with(str_of(folder), STR("${Internal.")))
        return kettle_path(file, relative);
    return arena_printf(arena, "%s/%s", repository_root(file, relative),
                        kettle_path(file, relative));
}
