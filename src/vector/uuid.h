// A uuid is held as its big-endian number with the top bit flipped, so that it sorts as an Int128.
#pragma once

#include "base/big_endian.h"

#define UUID_FLIPPED_BIT ((UInt128)1 << 127)

enum { UUID_BYTES = 16, UUID_TEXT_BYTES = 36 };

static inline Int128 uuid_from_number(UInt128 number) {
    return (Int128)(number ^ UUID_FLIPPED_BIT);
}

static inline UInt128 uuid_number(Int128 uuid) {
    return (UInt128)uuid ^ UUID_FLIPPED_BIT;
}

// From and to the bytes that files and protocols have. The second gives the end of what it wrote.
static inline Int128 uuid_load(const void *bytes) {
    return uuid_from_number(load_be128(bytes));
}

static inline char *uuid_store(char *out, Int128 uuid) {
    return store_be128(out, uuid_number(uuid));
}
