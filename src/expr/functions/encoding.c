/* Digests, hex, base64 and character codes. Text is taken as its UTF-8 bytes. */
#include "base/nettle.h"
#include "data/radix.h"
#include "data/utf8.h"
#include "expr/function.h"

#include <stdlib.h>
#include <utf8proc.h>
#include <zlib.h>

enum { LONGEST_DIGEST_BYTES = 64 };

static const uint8_t *
bytes_of(Str text)
{
    return (const uint8_t *)(text.len ? text.ptr : "");
}

/* Binary stays as it is, and all else is spelt as text. */
static Status
bind_bytes(Binder *binder, Expr *call, Error *err)
{
    if (type_is_stored_as_text(expr_type(call->args[0])))
        return OK;
    return expr_coerce(binder, &call->args[0], TYPE_OF(TYPE_TEXT), NULL, err);
}

static Status
bind_digest(Binder *binder, Expr *call, Error *err)
{
    TRY(bind_bytes(binder, call, err));
    TRY(libnettle_load(err));
    call->data = libnettle.nettle_lookup_hash(call->function->names);
    return call->data ? OK
                      : error_set(err, ERR_USAGE, "this Nettle has no %s", call->function->names);
}

static Status
digest(RowCall *call, const Value *args, Value *out)
{
    const struct nettle_hash *hash = call->expr->data;
    char sum[LONGEST_DIGEST_BYTES];
    if (!call->scratch)
        call->scratch = arena_alloc(call->arena, hash->context_size);
    hash->init(call->scratch);
    hash->update(call->scratch, args[0].text.len, bytes_of(args[0].text));
    hash->digest(call->scratch, hash->digest_size, (uint8_t *)sum);
    out->text = radix_encode(call->arena, RADIX_HEX, (Str){sum, hash->digest_size});
    return OK;
}

static Status
checksum(RowCall *call, const Value *args, Value *out)
{
    const uint8_t *bytes = bytes_of(args[0].text);
    out->integer = (int64_t)(call->expr->variant ? adler32_z(1, bytes, args[0].text.len)
                                                 : crc32_z(0, bytes, args[0].text.len));
    return OK;
}

static Status
luhn_digit(RowCall *call, const Value *args, Value *out)
{
    static const uint8_t doubled[] = {0, 2, 4, 6, 8, 1, 3, 5, 7, 9};
    Str digits = args[0].text;
    size_t sum = 0;
    for (size_t i = 0; i < digits.len; i++) {
        if (!char_is_digit(digits.ptr[i])) {
            out->null = true;
            return OK;
        }
        size_t digit = (size_t)(digits.ptr[i] - '0');
        sum += (digits.len - i) % 2 ? doubled[digit] : digit;
    }
    out->text = arena_str(call->arena, (Str){&"0987654321"[sum % 10], 1});
    return OK;
}

static Status
byte_length(RowCall *call, const Value *args, Value *out)
{
    out->integer = (int64_t)args[0].text.len;
    return OK;
}

static Status
hex_of_bytes(RowCall *call, const Value *args, Value *out)
{
    out->text = utf8_change_case(call->arena, radix_encode(call->arena, RADIX_HEX, args[0].text),
                                 CASE_UPPER);
    return OK;
}

static Status
hex_of_int(RowCall *call, const Value *args, Value *out)
{
    out->text = str_of(arena_printf(call->arena, "%llX", (unsigned long long)args[0].integer));
    return OK;
}

static Status
bind_hex(Binder *binder, Expr *call, Error *err)
{
    if (expr_type(call->args[0]).kind != TYPE_INT)
        return bind_bytes(binder, call, err);
    call->row = hex_of_int;
    return OK;
}

static Status
to_base64(RowCall *call, const Value *args, Value *out)
{
    out->text = radix_encode(call->arena, RADIX_BASE64, args[0].text);
    return OK;
}

static Status
decode(RowCall *call, const Value *args, Value *out)
{
    RadixCode code = (RadixCode)call->expr->variant;
    if (radix_decode(call->arena, code, args[0].text, &out->text))
        return OK;
    return error_set(call->err, ERR_ROW, "'%s' is not valid %s", SHOW(args[0].text),
                     code == RADIX_HEX ? "hex" : "base64");
}

static Status
first_code(RowCall *call, const Value *args, Value *out)
{
    out->integer = args[0].text.len ? utf8_next(args[0].text, &(size_t){0}) : 0;
    return OK;
}

static Status
character(RowCall *call, const Value *args, Value *out)
{
    int64_t code = args[0].integer;
    if (code < 0 || code > INT32_MAX || !utf8proc_codepoint_valid((int32_t)code))
        return row_undefined(call, args);
    uint8_t *to = (uint8_t *)arena_text_begin(call->arena, 4);
    out->text = arena_text_end(call->arena, (size_t)utf8proc_encode_char((int32_t)code, to));
    return OK;
}

static Status
strip_accents(RowCall *call, const Value *args, Value *out)
{
    utf8proc_uint8_t *stripped = NULL;
    utf8proc_ssize_t size =
        utf8proc_map(bytes_of(args[0].text), (utf8proc_ssize_t)args[0].text.len, &stripped,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_STRIPMARK);
    if (size < 0)
        return error_set(call->err, ERR_ROW, "'%s': %s", SHOW(args[0].text), utf8proc_errmsg(size));
    out->text = arena_str(call->arena, (Str){(const char *)stripped, (size_t)size});
    free(stripped);
    return OK;
}

#define DIGEST(name, title)                                                                        \
    {                                                                                              \
        name, "data any -> text", "The " title " digest, in hex.", .row = digest,                  \
                                                                   .bind = bind_digest             \
    }

static const Function functions[] = {
    DIGEST("md5", "MD5"),
    DIGEST("sha1", "SHA-1"),
    DIGEST("sha256", "SHA-256"),
    DIGEST("sha512", "SHA-512"),
    {"crc32", "data any -> int", "The CRC-32 checksum.", .row = checksum, .bind = bind_bytes},
    {"adler32", "data any -> int", "The Adler-32 checksum.", .row = checksum, .bind = bind_bytes,
     .variant = true},
    {"luhn_digit", "digits text -> text",
     "The check digit that follows them in a card's number; NULL unless all are digits.",
     .row = luhn_digit},
    {"octet_length", "data any -> int", "The number of bytes.", .row = byte_length,
     .bind = bind_bytes},
    {"hex to_hex", "data any -> text", "An int or bytes in hex.", .row = hex_of_bytes,
     .bind = bind_hex},
    {"unhex from_hex", "text -> binary", "The bytes that hex stands for.", .row = decode,
     .variant = RADIX_HEX},
    {"base64 to_base64", "data any -> text", "Bytes in base64.", .row = to_base64,
     .bind = bind_bytes},
    {"from_base64", "text -> binary", "The bytes that base64 stands for.", .row = decode,
     .variant = RADIX_BASE64},
    {"ascii", "text -> int", "The code point of the first character.", .row = first_code},
    {"chr", "code int -> text", "The character with that code point.", .row = character},
    {"strip_accents", "text -> text", "Without accents and other combining marks.",
     .row = strip_accents},
    {0},
};

const FunctionFamily function_family_encoding = {"Digests and encodings", functions};
