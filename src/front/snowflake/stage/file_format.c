/* Reads file formats, and keeps named ones in the catalog. */
#include "front/snowflake/stage/file_format.h"

#include "io/compression.h"

#define AT(member) offsetof(SfFileFormat, member)

static const SfSetting settings[] = {
    {"TYPE", SETTING_CHOICE, AT(type), "CSV JSON PARQUET"},
    {"COMPRESSION", SETTING_CHOICE, AT(compression), "AUTO NONE GZIP ZSTD BZ2 SNAPPY"},
    {"ENCODING", SETTING_TEXT, AT(encoding)},
    {"FILE_EXTENSION", SETTING_TEXT, AT(file_extension)},
    {"REPLACE_INVALID_CHARACTERS IGNORE_UTF8_ERRORS", SETTING_BOOL, AT(replace_invalid)},
    {"TRIM_SPACE", SETTING_BOOL, AT(trim_space)},
    {"NULL_IF", SETTING_TEXTS, AT(null_if)},
    {"DATE_FORMAT", SETTING_TEXT, AT(date_format)},
    {"TIME_FORMAT", SETTING_TEXT, AT(time_format)},
    {"TIMESTAMP_FORMAT", SETTING_TEXT, AT(timestamp_format)},
    {"BINARY_FORMAT", SETTING_TEXT, AT(binary_format)},
    {"FIELD_DELIMITER", SETTING_TEXT, AT(field_delimiter)},
    {"RECORD_DELIMITER", SETTING_TEXT, AT(record_delimiter)},
    {"FIELD_OPTIONALLY_ENCLOSED_BY", SETTING_TEXT, AT(quote)},
    {"ESCAPE", SETTING_TEXT, AT(escape)},
    {"ESCAPE_UNENCLOSED_FIELD", SETTING_TEXT, AT(unenclosed_escape)},
    {"SKIP_HEADER", SETTING_COUNT, AT(skip_header)},
    {"PARSE_HEADER", SETTING_BOOL, AT(parse_header)},
    {"SKIP_BLANK_LINES", SETTING_BOOL, AT(skip_blank_lines)},
    {"EMPTY_FIELD_AS_NULL", SETTING_BOOL, AT(empty_field_as_null)},
    {"ERROR_ON_COLUMN_COUNT_MISMATCH", SETTING_BOOL, AT(error_on_column_count)},
    {"STRIP_OUTER_ARRAY", SETTING_BOOL, AT(strip_outer_array)},
    {"STRIP_NULL_VALUES", SETTING_BOOL, AT(strip_null_values)},
    {"ALLOW_DUPLICATE", SETTING_BOOL, AT(allow_duplicate)},
    {"ENABLE_OCTAL", SETTING_FALSE},
    {"COMMENT SKIP_BYTE_ORDER_MARK VALIDATE_UTF8 MULTI_LINE BINARY_AS_TEXT USE_LOGICAL_TYPE "
     "USE_VECTORIZED_SCANNER SNAPPY_COMPRESSION",
     SETTING_IGNORED},
    {0},
};

/* 0x7c is a way to write |. */
static const char *
spelt_out(Arena *arena, const char *text)
{
    Value bytes;
    Error ignored;
    if (!str_starts_with(str_of(text), STR("0x")) ||
        sf_text_to_value(arena, str_of(text + 2), sf_type(SF_BINARY), false, NULL, &bytes,
                         &ignored) != OK)
        return text;
    return arena_text(arena, bytes.text);
}

static Status
settle_csv(Arena *arena, SfFileFormat *format, SfPlace at, Error *err)
{
    const char **characters[] = {&format->field_delimiter, &format->record_delimiter,
                                 &format->quote, &format->escape, &format->unenclosed_escape};
    for (size_t i = 0; i < COUNT_OF(characters); i++)
        *characters[i] = spelt_out(arena, *characters[i]);
    if (strlen(format->quote) > 1 || strlen(format->escape) > 1 ||
        strlen(format->unenclosed_escape) > 1)
        return sf_error(at, err, "a quote or an escape is one ASCII character, or NONE");
    if (!text_is_among(format->record_delimiter, "\n \r \r\n"))
        return sf_error(at, err, "a RECORD_DELIMITER other than a line end is not supported");
    if (strpbrk(format->field_delimiter, "\r\n") ||
        (*format->quote && strchr(format->field_delimiter, *format->quote)))
        return sf_error(at, err, "the FIELD_DELIMITER cannot hold a line end or the quote");
    if (format->parse_header && format->skip_header)
        return sf_error(at, err, "PARSE_HEADER cannot be combined with SKIP_HEADER");
    return OK;
}

static Status
read_options(SfSession *session, const SfOptions *options, SfPlace at, SfFileFormat *format,
             Error *err)
{
    static const char *const backslash_n = "\\N";
    Arena *arena = session->statement;
    *format = (SfFileFormat){.field_delimiter = ",",
                             .record_delimiter = "\n",
                             .quote = "",
                             .escape = "",
                             .unenclosed_escape = "\\",
                             .empty_field_as_null = true,
                             .error_on_column_count = true};
    TRY(sf_settings_read(arena, settings, options, "a file format", format, err));
    if (format->type == SF_CSV && !sf_option(options, "NULL_IF"))
        format->null_if = (TextList){(const char **)&backslash_n, 1};
    if (format->compression > COMPRESSION_BZIP2 && format->type != SF_PARQUET)
        return sf_error(at, err, "SNAPPY compression is only for Parquet");
    const SfFormat *mask;
    for (SfKind kind = SF_BINARY; kind <= SF_TIMESTAMP_NTZ; kind++)
        TRY(sf_file_format_mask(arena, format, kind, &mask, err));
    return settle_csv(arena, format, at, err);
}

Status
sf_file_format_find(SfSession *session, const SfOption *option, const SfObject **object, Error *err)
{
    *object = NULL;
    const SfOption *named =
        !option || option->value ? option : sf_option(&option->list, "FORMAT_NAME");
    if (option && !named && option->list.count == 1 && !option->list.items[0].name)
        named = &option->list.items[0];
    if (!named)
        return OK;
    SfName name;
    if (!named->value || !sf_name_parse(session->statement, named->value, named->at, &name))
        return sf_error(named->at, err, "%.*s is not the name of a file format",
                        STR_ARG(named->written));
    return sf_catalog_find(session, &sf_object_file_format, name, true, object, err);
}

Status
sf_file_format_read(SfSession *session, const SfOption *option, SfFileFormat *format, Error *err)
{
    const SfObject *object;
    SfOptions options = {0};
    TRY(sf_file_format_find(session, option, &object, err));
    if (object)
        TRY(sf_options_stored(session, object, &options, err));
    for (int i = 0; option && i < option->list.count; i++) {
        const SfOption *given = &option->list.items[i];
        if (!object || (given->name && !text_equal(given->name, "FORMAT_NAME")))
            *LIST_ADD(session->statement, &options) = *given;
    }
    return read_options(session, &options, option ? option->at : (SfPlace){0}, format, err);
}

Status
sf_file_format_mask(Arena *arena, const SfFileFormat *format, SfKind kind, const SfFormat **mask,
                    Error *err)
{
    const char *text = kind == SF_BINARY                ? format->binary_format
                       : kind == SF_DATE                ? format->date_format
                       : kind == SF_TIME                ? format->time_format
                       : sf_is_timestamp(sf_type(kind)) ? format->timestamp_format
                                                        : NULL;
    *mask = NULL;
    return text ? sf_format_compile(arena, kind, text_equal_nocase(text, "UTF8") ? "UTF-8" : text,
                                    mask, err)
                : OK;
}

/* ---- In the catalog ---- */

static Status
run_create(SfSession *session, const SfStatement *statement, Error *err)
{
    SfFileFormat format;
    SfObject *object;
    TRY(read_options(session, statement->body, statement->at, &format, err));
    TRY(sf_create_begin(session, statement, &sf_object_file_format, &object, err));
    if (!object)
        return OK;
    sf_property_set(session, object, "TYPE", "CSV");
    sf_options_store(session, object, statement->body);
    return sf_create_end(session, object, err);
}

static Status
run_alter(SfSession *session, const SfStatement *statement, Error *err)
{
    const SfObject *old;
    TRY(sf_find_target(session, statement, &sf_object_file_format, &old, err));
    if (!old)
        return OK;
    SfObject *object = sf_object_copy(session, old);
    SfOptions options;
    SfFileFormat format;
    sf_options_store(session, object, statement->body);
    TRY(sf_options_stored(session, object, &options, err));
    TRY(read_options(session, &options, statement->at, &format, err));
    return sf_catalog_put(session, object, err);
}

const SfObjectKind sf_object_file_format = {"FILE FORMAT", "FILE FORMATS", 3,
                                            .ddl = sf_options_ddl};
const SfStatementKind sf_statement_create_file_format = {
    "CREATE FILE FORMAT", SF_DDL, sizeof(SfOptions), sf_parse_named_options, run_create};
const SfStatementKind sf_statement_alter_file_format = {
    "ALTER FILE FORMAT", SF_DDL, sizeof(SfOptions), sf_parse_named_options, run_alter};
