/* Stages in the catalog, and the locations that name them. */
#include "front/snowflake/stage/stage.h"

#include "base/file.h"
#include "base/keyring.h"
#include "io/remote.h"

const char *
sf_parse_location(SfParser *p)
{
    if (p->token.kind != SF_TOKEN_LOCATION && p->token.kind != SF_TOKEN_STRING)
        sf_parse_expected(p, "a location, such as @stage/path or file://path");
    return sf_take(p).text;
}

const char *
sf_location_join(SfSession *session, const SfLocation *location, const char *name)
{
    return sf_format(session, "%s%s", file_with_slash(session->statement, location->path), name);
}

static const char *
option_text(const SfOptions *options, const char *name)
{
    const SfOption *option = options ? sf_option(options, name) : NULL;
    return option && option->value && *option->value ? option->value : NULL;
}

/* Our URL for a folder on S3, or NULL if it is elsewhere. A secret stays in this process. */
static const char *
s3_folder(SfSession *session, const char *url, const SfOptions *options, const char *key_id)
{
    UrlParts parts;
    if (!url_split(url, &parts) || parts.login.ptr ||
        !text_is_among(arena_text(session->statement, parts.scheme), "s3 s3compat s3gov s3china"))
        return NULL;
    const SfOption *given = sf_option(options, "CREDENTIALS");
    const SfOptions *keys = given ? &given->list : NULL;
    S3Address address = {arena_text(session->statement, parts.host),
                         keys ? option_text(keys, "AWS_KEY_ID") : key_id,
                         option_text(keys, "AWS_SECRET_KEY"), option_text(keys, "AWS_TOKEN"),
                         option_text(options, "ENDPOINT")};
    return keyring_take(session->statement,
                        sf_format(session, "%s%s", remote_s3_url(session->statement, &address),
                                  parts.rest + (*parts.rest == '/')));
}

void
sf_location_sign_in(SfSession *session, SfLocation *location, const SfOptions *options)
{
    const char *folder = location->owner || !location->folder
                             ? NULL
                             : s3_folder(session, location->folder, options, NULL);
    location->folder = folder ? folder : location->folder;
}

static Status
point_at_url(SfSession *session, const char *url, SfPlace at, SfLocation *location, Error *err)
{
    const char *host = strstr(url, "://");
    if (!host)
        return sf_error(at, err, "'%s' is neither a stage nor a URL; write @stage or file://%s",
                        url, url);
    location->shown = file_with_slash(session->statement, url);
    location->folder =
        file_with_slash(session->statement, scope_map_path(session->settings->scope,
                                                           session->statement, location->shown));
    if (!str_starts_with(str_of(url), STR("file:")) &&
        (host = strchr(location->shown + (host - url) + 3, '/')))
        location->within = host + 1;
    const char *on_s3 = location->owner ? s3_folder(session, location->folder, &location->options,
                                                    sf_property(location->owner, "key_id"))
                                        : NULL;
    location->folder = on_s3 ? on_s3 : location->folder;
    UrlParts parts;
    if (!session->checking && url_split(location->folder, &parts) &&
        !remote_knows_scheme(parts.scheme))
        return sf_error(at, err, "%s is in a cloud; point it at a folder with --map-path %s=FOLDER",
                        url, url);
    return OK;
}

/* The name ends at the first slash outside double quotes. */
static const char *
split_name(SfSession *session, const char *text, const char **path)
{
    const char *at = text;
    for (bool quoted = false; *at && (quoted || *at != '/'); at++)
        quoted ^= *at == '"';
    *path = at + strspn(at, "/");
    return arena_text(session->statement, (Str){text, (size_t)(at - text)});
}

static Status
find_owner(SfSession *session, const char *text, SfPlace at, SfLocation *location, Error *err)
{
    const char *percent = *text == '%' ? text : strstr(text, ".%");
    if (percent)
        text = sf_format(session, "%.*s%s", (int)(strchr(percent, '%') - text), text,
                         strchr(percent, '%') + 1);
    SfName name;
    if (!sf_name_parse(session->statement, text, at, &name))
        return sf_error(at, err, "'%s' is not the name of a stage", text);
    TRY(sf_catalog_find(session, percent ? &sf_object_table : &sf_object_stage, name, true,
                        &location->owner, err));
    if (percent)
        return OK;
    char *shown = arena_printf(session->statement, "%s/", location->owner->name);
    for (char *c = shown; *c; c++)
        *c = char_lower(*c);
    location->shown = shown;
    TRY(sf_options_stored(session, location->owner, &location->options, err));
    const SfOption *url = sf_option(&location->options, "URL");
    return url ? point_at_url(session, url->value, at, location, err) : OK;
}

Status
sf_location_find(SfSession *session, const char *text, SfPlace at, SfLocation *location, Error *err)
{
    *location = (SfLocation){.shown = "", .within = ""};
    if (*text != '@') {
        const char *host = strstr(text, "://"), *slash = host ? strrchr(host + 3, '/') : NULL;
        size_t length = slash                                           ? (size_t)(slash + 1 - text)
                        : str_starts_with(str_of(text), STR("file://")) ? strlen("file://")
                                                                        : strlen(text);
        location->path = text + length;
        return point_at_url(session, arena_text(session->statement, (Str){text, length}), at,
                            location, err);
    }
    const char *name = split_name(session, text + 1, &location->path);
    if (strstr(sf_format(session, "/%s/", location->path), "/../"))
        return sf_error(at, err, "a path in a stage cannot have .. in it");
    return text_equal(name, "~") ? OK : find_owner(session, name, at, location, err);
}

Status
sf_location_format(SfSession *session, const SfLocation *location, const SfOption *option,
                   SfFileFormat *format, Error *err)
{
    return sf_file_format_read(
        session, option ? option : sf_option(&location->options, "FILE_FORMAT"), format, err);
}

/* ---- In the catalog ---- */

typedef struct {
    const char *url;
    const SfOption *format;
} StageOptions;

static const SfSetting settings[] = {
    {"URL", SETTING_TEXT, offsetof(StageOptions, url)},
    {"FILE_FORMAT", SETTING_OPTION, offsetof(StageOptions, format)},
    {"COPY_OPTIONS COMMENT DIRECTORY ENCRYPTION CREDENTIALS STORAGE_INTEGRATION ENDPOINT",
     SETTING_IGNORED},
    {0},
};

/* Only the key's id is stored; later processes find its secret in the environment or ~/.aws. */
static Status
take_credentials(SfSession *session, SfObject *stage, const SfOption *keys, Error *err)
{
    const char *key_id = option_text(&keys->list, "AWS_KEY_ID");
    if (key_id)
        sf_property_set(session, stage, "key_id", key_id);
    SfOptions options;
    TRY(sf_options_stored(session, stage, &options, err));
    *LIST_ADD(session->statement, &options) = *keys;
    if (option_text(&options, "URL"))
        s3_folder(session, option_text(&options, "URL"), &options, NULL);
    return OK;
}

static Status
set_options(SfSession *session, const SfStatement *statement, SfObject *stage, Error *err)
{
    StageOptions options = {0};
    SfFileFormat format;
    const SfObject *named;
    TRY(sf_settings_read(session->statement, settings, statement->body, "a stage", &options, err));
    if (options.url && !strstr(options.url, "://"))
        return sf_error(statement->at, err,
                        "a stage's URL starts with file://, s3://, gcs:// or azure://");
    TRY(sf_file_format_read(session, options.format, &format, err));
    TRY(sf_file_format_find(session, options.format, &named, err));
    sf_options_store(session, stage, statement->body);
    const SfOption *keys = sf_option(statement->body, "CREDENTIALS");
    if (keys)
        TRY(take_credentials(session, stage, keys, err));
    if (!named)
        return OK;
    Buf text = {0}; /* by its full name, so that it is found from any schema */
    buf_add_char(&text, '(');
    for (int i = 0; i < options.format->list.count; i++) {
        const SfOption *other = &options.format->list.items[i];
        if (other->name && !text_equal(other->name, "FORMAT_NAME"))
            buf_printf(&text, "%s = %.*s ", other->name, STR_ARG(other->written));
    }
    buf_printf(&text, "FORMAT_NAME = %s)", sf_object_path(session, named));
    sf_property_set(session, stage, "FILE_FORMAT", buf_finish(&text, session->statement));
    return OK;
}

static Status
run_create(SfSession *session, const SfStatement *statement, Error *err)
{
    SfObject *stage;
    TRY(sf_create_begin(session, statement, &sf_object_stage, &stage, err));
    if (!stage)
        return OK;
    TRY(set_options(session, statement, stage, err));
    return sf_create_end(session, stage, err);
}

static Status
run_alter(SfSession *session, const SfStatement *statement, Error *err)
{
    const SfObject *old;
    TRY(sf_find_target(session, statement, &sf_object_stage, &old, err));
    if (!old)
        return OK;
    SfObject *stage = sf_object_copy(session, old);
    TRY(set_options(session, statement, stage, err));
    return sf_catalog_put(session, stage, err);
}

static Status
show(SfSession *session, const SfObject *stage, SfListing *listing, Error *err)
{
    SfOptions options;
    TRY(sf_options_stored(session, stage, &options, err));
    const SfOption *url = sf_option(&options, "URL");
    sf_listing_add(listing, sf_property(stage, "created"), stage->name, stage->database,
                   stage->schema, url ? url->value : "", sf_property(stage, "comment"),
                   url ? "EXTERNAL" : "INTERNAL");
    return OK;
}

const SfObjectKind sf_object_stage = {
    "STAGE",
    "STAGES",
    3,
    .show_columns = "created_on@,name,database_name,schema_name,url,comment,type",
    .show = show,
    .ddl = sf_options_ddl};
const SfStatementKind sf_statement_create_stage = {"CREATE STAGE", SF_DDL, sizeof(SfOptions),
                                                   sf_parse_named_options, run_create};
const SfStatementKind sf_statement_alter_stage = {"ALTER STAGE", SF_DDL, sizeof(SfOptions),
                                                  sf_parse_named_options, run_alter};
