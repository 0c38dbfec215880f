/* Numbers are eight bytes as they lie in memory, and text follows its length. */
#include "base/parcel.h"

void
parcel_put_int(Buf *out, int64_t value)
{
    PARCEL_PUT(out, value);
}

void
parcel_put_str(Buf *out, Str bytes)
{
    parcel_put_int(out, (int64_t)bytes.len);
    buf_add_str(out, bytes);
}

void
parcel_put_text(Buf *out, const char *text)
{
    parcel_put_int(out, text != NULL);
    if (text)
        parcel_put_str(out, str_of(text));
}

static Str
take(Parcel *parcel, size_t size_bytes)
{
    parcel->cut_short |= size_bytes > parcel->rest.len;
    Str taken = str_slice(parcel->rest, 0, parcel->cut_short ? 0 : size_bytes);
    parcel->rest = str_slice(parcel->rest, taken.len, parcel->rest.len);
    return taken;
}

void
parcel_take_bytes(Parcel *parcel, void *to, size_t size_bytes)
{
    Str taken = take(parcel, size_bytes);
    if (taken.len)
        memcpy(to, taken.ptr, size_bytes);
    else
        memset(to, 0, size_bytes);
}

int64_t
parcel_take_int(Parcel *parcel)
{
    int64_t value;
    PARCEL_TAKE(parcel, value);
    return value;
}

Str
parcel_take_str(Parcel *parcel)
{
    return take(parcel, (size_t)parcel_take_int(parcel));
}

const char *
parcel_take_text(Parcel *parcel)
{
    return parcel_take_int(parcel) ? arena_text(parcel->arena, parcel_take_str(parcel)) : NULL;
}
