/* Puts a password into the document, or leaves it to the environment. */
#include "front/kettle/password.h"

#include "base/obfuscated.h"

const char *
kettle_secret(KettleFile *file, const char *owner, const char *text)
{
    const char *value = kettle_value(file, text),
               *plain = value ? obfuscated_decode(file->arena, value) : NULL;
    if (!plain || !*plain)
        return NULL;
    if (!file->input->converting)
        return plain == value ? kettle_template(file, text) : kettle_template(file, plain);
    if (str_starts_with(str_of(text), STR("${")))
        return kettle_template(file, text);
    return arena_printf(file->arena, "${%s_PASSWORD}",
                        scope_env_name(file->arena, owner ? owner : ""));
}
