/* The s3 input and the s3 output. */
#include "front/embulk/files.h"

#include "io/remote.h"

typedef struct {
    const char *bucket, *endpoint, *region, *auth_method, *profile_name;
    const char *access_key_id, *secret_access_key, *session_token;
} Access;

typedef struct {
    Access access;
    EmbulkFileInput files;
    const char *path, *path_match_pattern;
    bool incremental;
    const Node *tuning;
} InputConfig;

typedef struct {
    Access access;
    EmbulkFileOutput files;
    const char *canned_acl;
    const Node *tuning;
} OutputConfig;

#define IN_FILES(config, member, option_kind)                                                      \
    .name = #member, .kind = (option_kind), .offset = offsetof(config, files.member)
/* An option that cannot change the result, or that `refuse_unsupported` looks at. */
#define UNUSED(config, option)                                                                     \
    {                                                                                              \
        .name = (option), .kind = OPT_NODE, .offset = offsetof(config, tuning)                     \
    }

static const Option access_options[] = {
    {OPTION(Access, bucket, OPT_TEXT), .required = true},
    {OPTION(Access, endpoint, OPT_TEXT)},
    {OPTION(Access, region, OPT_TEXT)},
    {OPTION(Access, auth_method, OPT_TEXT)},
    {OPTION(Access, profile_name, OPT_TEXT)},
    {OPTION(Access, access_key_id, OPT_TEXT)},
    {OPTION(Access, secret_access_key, OPT_TEXT)},
    {OPTION(Access, session_token, OPT_TEXT)},
    {0},
};

static const Option input_options[] = {
    {OPTION_GROUP(InputConfig, access, access_options)},
    {IN_FILES(InputConfig, path_prefix, OPT_TEXT)},
    {IN_FILES(InputConfig, last_path, OPT_TEXT)},
    {IN_FILES(InputConfig, decoders, OPT_NODE)},
    {IN_FILES(InputConfig, parser, OPT_NODE), .required = true},
    {IN_FILES(InputConfig, history, OPT_NODE)},
    {OPTION(InputConfig, path, OPT_TEXT)},
    {OPTION(InputConfig, path_match_pattern, OPT_TEXT)},
    {OPTION(InputConfig, incremental, OPT_BOOL), .fallback = "true"},
    UNUSED(InputConfig, "maximum_retries"),
    UNUSED(InputConfig, "initial_retry_interval_millis"),
    UNUSED(InputConfig, "maximum_retry_interval_millis"),
    {0},
};

static const Option output_options[] = {
    {OPTION_GROUP(OutputConfig, access, access_options)},
    {IN_FILES(OutputConfig, path_prefix, OPT_TEXT), .required = true},
    {IN_FILES(OutputConfig, sequence_format, OPT_TEXT), .fallback = ".%03d.%02d"},
    {IN_FILES(OutputConfig, file_ext, OPT_TEXT), .required = true},
    {IN_FILES(OutputConfig, encoders, OPT_NODE)},
    {IN_FILES(OutputConfig, formatter, OPT_NODE), .required = true},
    {OPTION(OutputConfig, canned_acl, OPT_TEXT)},
    UNUSED(OutputConfig, "tmp_path"),
    UNUSED(OutputConfig, "tmp_path_prefix"),
    UNUSED(OutputConfig, "multipart_upload"),
    {0},
};

/* Other unknown options are ignored, but these would change what is read, or how it is reached. */
static Status
refuse_unsupported(const Lowering *lowering, Error *err)
{
    static const char *const keys[] = {"total_file_count_limit",
                                       "use_modified_time",
                                       "skip_glacier_objects",
                                       "profile_file",
                                       "http_proxy",
                                       "proxy_host",
                                       "role_arn"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (node_get(lowering->config, keys[i]) &&
            !text_equal(node_get_text(lowering->config, keys[i]), "false"))
            return embulk_error(lowering, keys[i], err, "'%s' is not supported", keys[i]);
    return OK;
}

/* A converted pipeline names only the key's id, and finds its secret where it runs. */
static Status
bucket_url(const Lowering *lowering, const Access *access, const char *acl, const char **url,
           Error *err)
{
    TRY(refuse_unsupported(lowering, err));
    const char *method = access->auth_method ? access->auth_method : "basic";
    S3Address address = {access->bucket, .endpoint = access->endpoint, .region = access->region,
                         .acl = acl};
    if (text_is_among(method, "basic session")) {
        address.key_id = access->access_key_id;
        address.secret = lowering->input->converting ? NULL : access->secret_access_key;
        address.token = access->session_token;
    } else if (text_equal(method, "profile")) {
        address.profile = access->profile_name ? access->profile_name : "default";
    } else if (text_equal(method, "anonymous")) {
        address.key_id = "anonymous";
    } else if (!text_is_among(method, "env default")) {
        return embulk_error(lowering, "auth_method", err,
                            "auth_method '%s' is not supported; use basic, session, env, profile, "
                            "default or anonymous",
                            method);
    }
    *url = remote_s3_url(lowering->arena, &address);
    return OK;
}

static Status
lower_input(Lowering *lowering, const void *options, Error *err)
{
    const InputConfig *config = options;
    const char *root = NULL, *key = config->path ? config->path : config->files.path_prefix;
    TRY(bucket_url(lowering, &config->access, NULL, &root, err));
    if (!key)
        return embulk_error(lowering, "path_prefix", err, "either path or path_prefix is required");
    const char *url = arena_printf(lowering->arena, "%s%s", root, key);
    embulk_start_files(lowering);
    embulk_add_text(config->path ? node_add(lowering->files, "files", NODE_LIST) : lowering->files,
                    config->path ? NULL : "prefix", url);
    embulk_add_text(lowering->files, "path_root", root);
    embulk_add_text(lowering->files, "path_match", config->path_match_pattern);
    if (config->path)
        lowering->last_path = NULL;
    return embulk_read_files(lowering, &config->files, config->incremental && !config->path, err);
}

/* PublicRead is public-read. */
static const char *
acl_header(Arena *arena, const char *name)
{
    Buf header = {0};
    for (const char *at = name; *at; at++)
        buf_printf(&header, at > name && char_lower(*at) != *at ? "-%c" : "%c", char_lower(*at));
    return buf_finish(&header, arena);
}

static Status
lower_output(Lowering *lowering, const void *options, Error *err)
{
    const OutputConfig *config = options;
    const char *root = NULL;
    TRY(bucket_url(lowering, &config->access,
                   config->canned_acl ? acl_header(lowering->arena, config->canned_acl) : NULL,
                   &root, err));
    EmbulkFileOutput files = config->files;
    files.path_prefix = arena_printf(lowering->arena, "%s%s", root, files.path_prefix);
    return embulk_write_file(lowering, &files, err);
}

const EmbulkPlugin embulk_s3_input = {ROLE_INPUT, "s3", input_options, sizeof(InputConfig),
                                      lower_input};
const EmbulkPlugin embulk_s3_output = {ROLE_OUTPUT, "s3", output_options, sizeof(OutputConfig),
                                       lower_output};
