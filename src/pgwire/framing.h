// Every message that the server sends is a type, a length and a body. The body is appended to the
// wire's output between begin_message and end_message, and goes whole or not at all.
#pragma once

#include "base/big_endian.h"
#include "pgwire/wire.h"

// Lengths are signed 32-bit numbers, and PostgreSQL sends nothing longer than this.
#define MAX_MESSAGE_BYTES GIB

// Returns where the message starts, for the other two.
static inline size_t begin_message(Buffer *out, char type) {
    size_t start = out->length;
    buffer_append(out, (char[5]){type}, 5);
    return start;
}

static inline void withdraw_message(Buffer *out, size_t start) {
    out->length = start;
    out->failed = false;
}

MUST_USE static inline bool end_message(Wire *wire, size_t start, Error *err) {
    Buffer *out = &wire->output;
    if (UNLIKELY(out->failed || out->length - start > MAX_MESSAGE_BYTES)) {
        if (buffer_check(out, err))
            error_set(err, 0, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                      "cannot send a row of more than 1 GiB");
        withdraw_message(out, start);
        return false;
    }
    store_be32(out->data + start + 1, (uint32_t)(out->length - start - 1));
    return wire_flush_if_full(wire, err);
}
