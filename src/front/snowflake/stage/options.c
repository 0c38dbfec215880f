/* The options of stages, file formats, transfers and tasks. */
#include "front/snowflake/stage/options.h"

#include "base/buf.h"
#include "base/suggest.h"
#include "data/number.h"

static Status
refuse_unknown(Arena *arena, const SfSetting *table, const SfOption *option, const char *of,
               Error *err)
{
    if (!option->name)
        return sf_error(option->at, err, "expected NAME = value, for %s", of);
    Suggestion guess = suggest_for(option->name);
    for (; table->names; table++)
        for (Str rest = str_of(table->names), name; str_split(&rest, ' ', &name);)
            suggest_offer(&guess, arena_text(arena, name));
    error_format(err, "the option %s is not supported for %s", option->name, of);
    suggest_append(&guess, err);
    return sf_place_error(option->at, ERR_USAGE, err);
}

static int
position_in(const char *choices, const char *word)
{
    int position = 0;
    for (Str rest = str_of(choices), choice; str_split(&rest, ' ', &choice); position++)
        if (str_equal_nocase(choice, str_of(word)))
            return position;
    return -1;
}

static Status
read_texts(Arena *arena, const SfOption *option, TextList *texts, Error *err)
{
    *texts = (TextList){0};
    if (option->value)
        *LIST_ADD(arena, texts) = option->value;
    for (int i = 0; i < option->list.count; i++)
        if (!(*LIST_ADD(arena, texts) = option->list.items[i].value))
            return sf_error(option->at, err, "%s takes a list of texts", option->name);
    return OK;
}

static Status
read_setting(Arena *arena, const SfSetting *setting, const SfOption *option, void *to, Error *err)
{
    int truth = position_in("FALSE TRUE", option->value);
    switch (setting->kind) {
    case SETTING_BOOL:
        *(bool *)to = truth > 0;
        return truth < 0 ? sf_error(option->at, err, "%s is TRUE or FALSE", option->name) : OK;
    case SETTING_COUNT:
        return int_parse(str_of(option->value), to) && *(int64_t *)to >= 0
                   ? OK
                   : sf_error(option->at, err, "%s is a whole number, 0 or more", option->name);
    case SETTING_TEXT:
        *(const char **)to = text_equal_nocase(option->value, "NONE") ? "" : option->value;
        return option->value ? OK : sf_error(option->at, err, "%s takes one value", option->name);
    case SETTING_CHOICE:
        *(int *)to = position_in(setting->choices, option->value);
        return *(int *)to >= 0
                   ? OK
                   : sf_error(option->at, err, "%s = %.*s is not supported; it takes one of %s",
                              option->name, STR_ARG(option->written), setting->choices);
    case SETTING_TEXTS:
        return read_texts(arena, option, to, err);
    case SETTING_OPTION:
        *(const SfOption **)to = option;
        return OK;
    case SETTING_FALSE:
        return truth ? sf_error(option->at, err, "%s is supported only as FALSE", option->name)
                     : OK;
    default:
        return OK;
    }
}

Status
sf_settings_read(Arena *arena, const SfSetting *table, const SfOptions *options, const char *of,
                 void *to, Error *err)
{
    for (int i = 0; i < options->count; i++) {
        const SfOption *option = &options->items[i];
        const SfSetting *setting = table;
        while (setting->names && !(option->name && text_is_among(option->name, setting->names)))
            setting++;
        if (!setting->names)
            return refuse_unknown(arena, table, option, of, err);
        TRY(read_setting(arena, setting, option, (char *)to + setting->offset, err));
    }
    return OK;
}

void
sf_options_store(SfSession *session, SfObject *object, const SfOptions *options)
{
    for (int i = 0; i < options->count; i++) {
        const SfOption *option = &options->items[i];
        if (text_equal(option->name, "COMMENT"))
            sf_property_set(session, object, "comment", option->value);
        else if (!text_is_among(option->name,
                                "CREDENTIALS ENCRYPTION")) /* secrets are never kept */
            sf_property_set(session, object, option->name,
                            arena_text(session->statement, option->written));
    }
}

/* Options are the properties whose names are in upper case. */
static const char *
options_text(SfSession *session, const SfObject *object)
{
    Buf text = {0};
    for (int i = 0; i < object->properties.count; i++) {
        Pair property = object->properties.items[i];
        if (char_lower(property.name[0]) != property.name[0])
            buf_printf(&text, "\n\t%s = %s", property.name, property.value);
    }
    return buf_finish(&text, session->statement);
}

Status
sf_options_stored(SfSession *session, const SfObject *object, SfOptions *options, Error *err)
{
    SfParser p = sf_parser_of(session->statement, object->name, options_text(session, object), err);
    *options = sf_parse_options(&p);
    return p.status;
}

Status
sf_options_ddl(SfSession *session, const SfObject *object, const char **text, Error *err)
{
    *text =
        sf_format(session, "CREATE OR REPLACE %s %s%s\n;", object->kind->name,
                  sf_spell_name(session->statement, object->name), options_text(session, object));
    return OK;
}

void
sf_parse_named_options(SfParser *p, SfStatement *statement)
{
    sf_parse_target(p, statement);
    if (str_starts_with(str_of(statement->phrase), STR("ALTER")) && !sf_accept(p, "REFRESH"))
        sf_expect(p, "SET");
    *(SfOptions *)statement->body = sf_parse_options(p);
}
