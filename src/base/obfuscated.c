/* The bytes of a password, as one big number, are XORed with a number that is the same everywhere.
 */
#include "base/obfuscated.h"

#include "base/buf.h"

#include <stdlib.h>

/* `number` is big-endian. */
static bool
read_digits(const char *digits, unsigned base, uint8_t *number, size_t size_bytes)
{
    for (; *digits; digits++) {
        unsigned carry = (unsigned)char_digit_value(*digits);
        if (carry >= base)
            return false;
        for (size_t i = size_bytes; i-- > 0; carry >>= 8) {
            carry += number[i] * base;
            number[i] = (uint8_t)carry;
        }
    }
    return true;
}

/* The seed as a number of `*size_bytes`, which grows to hold it. NULL if it is no number. */
static const uint8_t *
seed_number(Arena *arena, size_t *size_bytes)
{
    const char *seed = getenv("KETTLE_TWO_WAY_PASSWORD_ENCODER_SEED");
    seed = seed ? seed : "0933910847463829827159347601486730416058";
    *size_bytes = MAX(*size_bytes, strlen(seed) / 2 + 1);
    uint8_t *number = arena_zalloc(arena, *size_bytes);
    return read_digits(seed, 10, number, *size_bytes) ? number : NULL;
}

const char *
obfuscated_decode(Arena *arena, const char *text)
{
    enum { MOST_DIGITS = 16384 };
    if (!str_starts_with(str_of(text), STR("Encrypted ")) || strlen(text) > MOST_DIGITS)
        return text;
    const char *hex = text + strlen("Encrypted ");
    size_t size_bytes = strlen(hex) / 2 + 1;
    const uint8_t *mask = seed_number(arena, &size_bytes);
    uint8_t *number = arena_zalloc(arena, size_bytes + 1);
    if (!mask || !read_digits(hex, 16, number, size_bytes))
        return text;
    for (size_t i = 0; *hex && i < size_bytes; i++)
        number[i] ^= mask[i];
    while (size_bytes && !*number) {
        number++;
        size_bytes--;
    }
    return (const char *)number;
}

const char *
obfuscated_digits(Arena *arena, const char *password)
{
    size_t length = strlen(password), size_bytes = length;
    const uint8_t *mask = seed_number(arena, &size_bytes);
    if (!mask || !length)
        return mask ? "" : NULL;
    Buf hex = {0};
    for (size_t i = 0, start = size_bytes - length; i < size_bytes; i++)
        buf_printf(&hex, "%02x", mask[i] ^ (i < start ? 0 : (uint8_t)password[i - start]));
    const char *digits = buf_finish(&hex, arena);
    return digits + strspn(digits, "0");
}
