/* CheckSum and RandomValue. */
#include "front/kettle/compute.h"

/* The old behaviour spells NULL as "null"; the new one leaves it out. */
static const char *
summed_text(KettleStep *step)
{
    TextList parts = kettle_names(step, "fields/field", "name");
    bool spells_null = setting_is_on_or(step->settings, "oldChecksumBehaviour", true);
    if (!text_equal(setting_text_or(step->settings, "evaluationMethod", "BYTES"), "BYTES"))
        kettle_refuse(step, "only the evaluation method BYTES is supported");
    const char *separator =
        kettle_quote(step, kettle_get(step, step->settings, "fieldSeparatorString"));
    const char *null_text = spells_null ? "'null'" : "''";
    if (!parts.count)
        return KETTLE_FILL(step, "java_row_string($1, $2)", separator, null_text);
    for (int i = 0; i < parts.count; i++)
        parts.items[i] = KETTLE_FILL(step, "coalesce(java_string($1), $2)",
                                     kettle_column(step, parts.items[i]), null_text);
    return KETTLE_FILL(step, "concat_ws($1, $2)", separator, kettle_join(step, &parts, ", "));
}

void
kettle_lower_check_sum(KettleStep *step)
{
    static const char *const functions[][2] = {{"CRC32", "crc32"},
                                               {"ADLER32", "adler32"},
                                               {"MD5", "md5"},
                                               {"SHA-1", "sha1"},
                                               {"SHA-256", "sha256"}};
    const Setting *settings = step->settings;
    size_t index = 0;
    while (index < COUNT_OF(functions) &&
           !setting_is(settings, "checksumtype", functions[index][0]))
        index++;
    if (index == COUNT_OF(functions)) {
        kettle_refuse(step, "this kind of checksum is not supported");
        return;
    }
    bool is_hex = setting_is(settings, "resultType", "hexadecimal"), is_digest = index > 1;
    if (setting_is_on_or(settings, "compatibilityMode", true) && is_hex && is_digest)
        kettle_refuse(step, "the compatibility mode garbles a digest in hex; switch it off");
    const char *pattern = !is_digest || is_hex ? "$1($2)"
                          : setting_is(settings, "resultType", "binary")
                              ? "unhex($1($2))"
                              : "java_byte_list(unhex($1($2)))";
    kettle_append(kettle_add_entries(step), kettle_get_template(step, settings, "resultfieldName"),
                  KETTLE_FILL(step, pattern, functions[index][1], summed_text(step)));
}

void
kettle_lower_random_value(KettleStep *step)
{
    static const char *const kinds[][2] = {
        {"random number", "java_precision(java_length(random(), 10), 5)"},
        {"random integer", "floor(random() * 4294967296)::int - 2147483648"},
        {"random string", "random_digits(1, 8) || random_digits(12, 32)"},
        {"random uuid", "uuid()"},
        {"random uuid4", "uuid()"},
        {"random machmacmd5", "random_digits(32)"},
        {"random machmacsha1", "random_digits(40)"}};
    kettle_start_with_one_row(step);
    Node *columns = kettle_add_entries(step);
    SettingList fields = setting_list(step->settings, "fields/field");
    for (int i = 0; i < fields.count; i++) {
        const char *value = "null::text";
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
            value = setting_is(fields.items[i], "type", kinds[kind][0]) ? kinds[kind][1] : value;
        kettle_append(columns, kettle_get(step, fields.items[i], "name"), value);
    }
}
