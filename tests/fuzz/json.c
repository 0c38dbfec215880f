/* JSON text, paths into it, and the VARIANT. */
#include "steps/mongo/json.h"
#include "fuzz/fuzz.h"
#include "unit/json_oracle.h"
#include "json/shred.h"
#include "json/variant.h"

static bool
is_json(Arena *arena, Str text)
{
    Error err;
    return fuzz_is_utf8(text) && json_validate(arena_str(arena, text), &err) == OK;
}

/* The shredder must accept what the scanner does, and find what a plain walk finds. */
static void
compare_shredder(Arena *arena, const JsonPath *path, Str text, bool valid)
{
    JsonPlan *plan = json_plan_new(arena);
    int field = json_plan_add_field(plan, 0, path);
    JsonShredder *shredder = json_shredder_new(plan);
    JsonFault fault;
    EXPECT(json_shred(shredder, text, &fault) == valid);
    if (valid) {
        JsonCell cell = json_table_row(json_shredder_table(shredder, 0), 0)->cells[field];
        EXPECT(str_equal(json_cell_text(cell), json_path_get(path, arena, str_trim(text), false)));
    }
    json_shredder_free(shredder);
}

static void
compare_levels(Arena *arena, Str text, bool valid)
{
    JsonPlan *plan = json_plan_new(arena);
    JsonPath itself = {.text = ""}, key = json_path_of_key(arena, "a", 1);
    int level = json_plan_add_level(plan, 0, &itself, PATH_WILDCARD);
    json_plan_add_field(plan, json_plan_add_level(plan, level, &key, PATH_ELEMENTS), &key);
    JsonShredder *shredder = json_shredder_new(plan);
    JsonFault fault;
    EXPECT(json_shred(shredder, text, &fault) == valid);
    EXPECT(!valid || json_shredder_table(shredder, level)->count == json_count(str_trim(text)));
    json_shredder_free(shredder);
}

/* simdjson also refuses huge numbers and lone surrogates, which the grammar allows. */
static bool
may_trouble_simdjson(Str text)
{
    for (size_t i = 0, digits = 0; i < text.len; i++) {
        const char *at = text.ptr + i;
        if (digits > 17 || (digits && char_lower(*at) == 'e') || (*at == '\\' && at[1] == 'u'))
            return true;
        digits = char_is_digit(*at) ? digits + 1 : 0;
    }
    return char_is_digit(str_trim(text).ptr[0]) || str_trim(text).ptr[0] == '-';
}

void
fuzz_json(Arena *arena, Str input)
{
    if (!fuzz_is_utf8(input))
        return;
    Error err;
    bool valid = json_validate(input, &err) == OK;
    EXPECT(valid == oracle_load(input.ptr, input.len) || (valid && may_trouble_simdjson(input)));
    JsonPath key = json_path_of_key(arena, "a", 1);
    compare_shredder(arena, &key, input, valid);
    compare_levels(arena, input, valid);
    EXPECT(str_equal(json_unquote(arena, json_quote(arena, input)), input));
    Str value = str_trim(input);
    if (!valid && !json_repair(arena, input, &value))
        return;
    EXPECT(is_json(arena, value));
    EXPECT(is_json(arena, json_compact(arena, value)));
    EXPECT(is_json(arena, json_compact_java(arena, value)));
    if (json_kind(value) == JSON_STRING)
        EXPECT(fuzz_is_utf8(json_unquote(arena, value)));
}

/* A path on the first line, and then a document. */
void
fuzz_json_path(Arena *arena, Str input)
{
    if (!fuzz_is_utf8(input))
        return;
    const char *text = fuzz_take_line(arena, &input);
    Str document = is_json(arena, input)
                       ? str_trim(input)
                       : arena_str(arena, STR("{\"a\":[1,2.5,{\"a\":\"x\",\"b\":[]}],\"b\":null}"));
    JsonPath path;
    VariantPath steps = {0};
    Error err;
    if (variant_path_parse(arena, str_of(text), &steps, &err) == OK)
        variant_follow(VARIANT_JSON_NULL, &steps);
    if (json_path_parse(arena, text, &path, &err) != OK)
        return;
    Str found = json_path_get(&path, arena, document, input.len & 1);
    EXPECT(!found.len || is_json(arena, found));
    if (json_path_definite_steps(&path) == path.steps.count)
        compare_shredder(arena, &path, document, true);
}

void
fuzz_variant_text(Arena *arena, Str input)
{
    Variant value, again;
    Str stored;
    Error err;
    if (!fuzz_is_utf8(input) || variant_parse(arena, input, input.len & 1, &value, &err) != OK ||
        !value.len)
        return;
    EXPECT(variant_seal(arena, value, &stored, &err) == OK);
    EXPECT(variant_open(arena, stored, &again, &err) == OK && str_equal(value, again));
    EXPECT(is_json(arena, variant_to_text(arena, value, VARIANT_STRICT)));
    Str compact = variant_to_text(arena, value, VARIANT_COMPACT);
    Str indented = variant_to_text(arena, value, VARIANT_INDENTED);
    EXPECT(variant_parse(arena, compact, false, &value, &err) == OK);
    EXPECT(variant_parse(arena, indented, false, &again, &err) == OK && str_equal(value, again));
    variant_sort_key(arena, value);
}

static void
read_variant(Arena *arena, Str stored)
{
    Variant value;
    Value scalar;
    Error err;
    if (variant_open(arena, stored, &value, &err) != OK)
        return;
    variant_to_text(arena, value, VARIANT_COMPACT);
    variant_to_text(arena, value, VARIANT_STRICT);
    variant_sort_key(arena, value);
    variant_scalar(variant_member(value, STR("a")), &scalar);
    variant_scalar(variant_member_any_case(value, STR("B")), &scalar);
    variant_scalar(variant_element(value, 1), &scalar);
}

/* Stored bytes; or, so that seeds can be text, a document whose stored bytes are then damaged at
 * the places that the pairs of bytes on the first line give. */
void
fuzz_variant_bytes(Arena *arena, Str input)
{
    read_variant(arena, input);
    Str damage = str_of(fuzz_take_line(arena, &input)), stored;
    Variant value;
    Error err;
    if (!fuzz_is_utf8(input) || variant_parse(arena, input, true, &value, &err) != OK ||
        !value.len || variant_seal(arena, value, &stored, &err) != OK)
        return;
    char *bytes = arena_text(arena, stored);
    for (size_t i = 0; i + 1 < damage.len; i += 2)
        bytes[(unsigned char)damage.ptr[i] * stored.len / 256] ^= damage.ptr[i + 1];
    read_variant(arena, (Str){bytes, stored.len});
}

void
fuzz_mongo_json(Arena *arena, Str input)
{
    bson_t *document = NULL;
    Error err;
    EXPECT(libmongoc_load(&err) == OK);
    if (!fuzz_is_utf8(input) || mongo_parse(arena, input.ptr, &document, &err) != OK)
        return;
    Buf out = {0};
    if (mongo_print(arena, &out, document, input.len & 1))
        EXPECT(is_json(arena, buf_str(&out)));
    buf_free(&out);
}
