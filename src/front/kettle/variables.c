/* Kettle's variables: where they come from, and its three spellings of them. */
#include "base/file.h"
#include "base/percent.h"
#include "data/number.h"
#include "front/kettle/file.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Java's system properties are variables too. */
static const char *
system_property(Arena *arena, const char *name)
{
    static const Pair fixed[] = {{"file.separator", "/"},
                                 {"path.separator", ":"},
                                 {"line.separator", "\n"},
                                 {"os.name", "Linux"},
                                 {"file.encoding", "UTF-8"}};
    const char *value = KETTLE_LOOK_UP(fixed, name);
    char folder[PATH_MAX];
    if (text_equal(name, "user.dir") && getcwd(folder, sizeof folder))
        return arena_text(arena, str_of(folder));
    if (text_equal(name, "java.io.tmpdir"))
        return file_temp_folder();
    if (text_equal(name, "user.home"))
        return getenv("HOME");
    return text_equal(name, "user.name") ? getenv("USER") : value;
}

static void
add_reference(KettleFile *file, Buf *out, Str written, const char *modifier)
{
    const char *name = arena_text(file->arena, written);
    const char *property = system_property(file->arena, name);
    if (property && !node_get(node_get(file->document, "variables"), name) &&
        !scope_get(file->scope, name)) {
        node_add_text(kettle_section(file, "variables"), name, kettle_literal(file, property));
        scope_set(file->scope, name, property);
    }
    buf_printf(out, "${%s?%s}", name, modifier);
}

/* Adds the bytes of "41,42]" and gives its length; 0 if it is not such a list. */
static size_t
add_hex_bytes(Buf *out, const char *text)
{
    size_t length = strspn(text, "0123456789abcdefABCDEF, ");
    if (!length || text[length] != ']')
        return 0;
    for (char *end = (char *)text; end < text + length; end += strspn(end, ", "))
        buf_add_char(out, (char)strtol(end, &end, 16));
    return length + 1;
}

static const char *
translate(KettleFile *file, const char *text, const char *modifier)
{
    if (!text)
        return NULL;
    Buf out = {0};
    while (*text) {
        bool braces = text[0] == '$' && text[1] == '{', percents = text[0] == '%' && text[1] == '%';
        const char *end = braces ? strchr(text, '}') : percents ? strstr(text + 2, "%%") : NULL;
        Str name = {text + (end ? 2 : 0), end ? (size_t)(end - text - 2) : 0};
        size_t hex = text[0] == '$' && text[1] == '[' ? add_hex_bytes(&out, text + 2) : 0;
        /* An unknown %%name%% must stay as it is, and LIKE '%%a%%' is no variable at all. */
        bool may_be_set_later = !*modifier && text_equal_nocase(file->root->tag, "job") && end &&
                                name.len && strcspn(name.ptr, " \n") >= name.len;
        if (end && percents && !may_be_set_later &&
            !scope_get(file->scope, arena_text(file->arena, name)) &&
            !system_property(file->arena, arena_text(file->arena, name)))
            end = NULL;
        if (end) {
            add_reference(file, &out, name, modifier);
            text = end + (braces ? 1 : 2);
        } else if (hex) {
            text += hex + 2;
        } else {
            buf_add_text(&out, braces ? "$" : "");
            buf_add_char(&out, *text++);
        }
    }
    return buf_finish(&out, file->arena);
}

const char *
kettle_literal(KettleFile *file, const char *text)
{
    return scope_escape(file->arena, text);
}

const char *
kettle_template(KettleFile *file, const char *text)
{
    return translate(file, text, "");
}

const char *
kettle_sql_template(KettleFile *file, const char *text)
{
    return translate(file, text, "!raw");
}

const char *
kettle_url_part(KettleFile *file, const char *template)
{
    Buf part = {0};
    for (const char *at = template ? template : ""; *at;) {
        const char *end = at[0] == '$' && at[1] == '{' ? strchr(at, '}') : NULL;
        if (end)
            buf_printf(&part, "%.*s!url}", (int)(end - at), at);
        else
            buf_add_text(&part, percent_encode(file->arena, (char[]){*at, 0}));
        at = end ? end + 1 : at + 1;
    }
    return buf_finish(&part, file->arena);
}

const char *
kettle_path(KettleFile *file, const char *text)
{
    char *path = (char *)kettle_template(file, text);
    for (char *at = path; at && (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}

const char *
kettle_value(KettleFile *file, const char *text)
{
    const char *value = NULL;
    Error unused; /* a template's references are all closed, and may be unknown */
    if (!text || scope_expand(file->scope, file->arena, kettle_template(file, text), EXPAND_TEXT,
                              &value, &unused) != OK)
        return text;
    return value;
}

int64_t
kettle_number(KettleFile *file, const Setting *from, const char *path, int64_t fallback)
{
    int64_t value = 0;
    return int_parse(str_trim(str_of(kettle_value(file, setting_text(from, path)))), &value)
               ? value
               : fallback;
}

bool
kettle_switch_is_on(const KettleFile *file, const char *name)
{
    const char *value = scope_get(file->scope, name);
    return value && *value && !text_equal_nocase(value, "N") && !text_equal_nocase(value, "false");
}

static void
add_internal(KettleFile *file, const char *kind, const char *name, const char *value)
{
    node_add_text(kettle_section(file, "variables"),
                  arena_printf(file->arena, "Internal.%s.%s", kind, name),
                  kettle_literal(file, value));
}

static void
add_internals(KettleFile *file, const char *kind, const Setting *header)
{
    char full[PATH_MAX];
    const char *path = realpath(file->input->path, full) ? full : file->input->path;
    const char *slash = strrchr(path, '/');
    const char *folder = slash ? arena_text(file->arena, (Str){path, (size_t)(slash - path)}) : ".";
    add_internal(file, kind, "Name", setting_text_or(header, "name", ""));
    add_internal(file, kind, "Filename.Name", slash ? slash + 1 : path);
    add_internal(file, kind, "Filename.Directory", folder);
    add_internal(file, kind, "Repository.Directory", setting_text_or(header, "directory", "/"));
    add_internal(file, "Kettle", "Version", "9.4.0.0");
    add_internal(file, "Entry", "Current.Directory", folder);
}

static void
add_properties_file(KettleFile *file)
{
    const char *variable = getenv("KETTLE_HOME") ? "KETTLE_HOME" : "HOME";
    const char *home = getenv(variable);
    if (home && access(arena_printf(file->arena, "%s/.kettle/kettle.properties", home), F_OK) == 0)
        node_add_printf(file->document, "params_file", "${env.%s}/.kettle/kettle.properties",
                        variable);
}

Status
kettle_file_begin(KettleFile *file, const char *kind, const Setting *header, Error *err)
{
    file->document = plan_document_new(file->arena, file->input->path);
    file->scope = scope_new(file->arena, file->input->scope);
    node_add_text(file->document, "name", setting_text(header, "name"));
    add_properties_file(file);
    add_internals(file, kind, header);
    SettingList parameters = setting_list(header, "parameters/parameter");
    for (int i = 0; i < parameters.count; i++) {
        const char *name = setting_text(parameters.items[i], "name");
        const char *value = setting_text_or(parameters.items[i], "default_value", "");
        if (name && !node_get(node_get(file->document, "params"), name))
            node_add_text(kettle_section(file, "params"), name, kettle_template(file, value));
    }
    setting_ignore(header, "parameters");
    return plan_scope_new(file->arena, file->document, file->input->scope, &file->scope, err);
}
