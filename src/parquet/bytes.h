// The unread part of a buffer, with reads that check its length. The buffer has buffer slack.
#pragma once

#include "base/error.h"

typedef struct Bytes {
    uint8_t *at, *end;
} Bytes;

#define DAMAGED(err, ...) FAIL(err, SQLSTATE_DATA_CORRUPTED, __VA_ARGS__)

static inline size_t bytes_left(Bytes bytes) {
    return (size_t)(bytes.end - bytes.at);
}

MUST_USE static inline bool bytes_take(Bytes *bytes, uint64_t length, Bytes *out) {
    if (length > bytes_left(*bytes)) return false;
    *out = (Bytes){bytes->at, bytes->at + length};
    bytes->at += length;
    return true;
}

// Takes a 32-bit length and that many bytes.
MUST_USE static inline bool bytes_take_prefixed(Bytes *bytes, Bytes *out) {
    Bytes length;
    return bytes_take(bytes, sizeof(uint32_t), &length) &&
           bytes_take(bytes, load_u32(length.at), out);
}

// Seven bits a byte, lowest first.
MUST_USE static inline bool bytes_varint(Bytes *bytes, uint64_t *out) {
    *out = 0;
    for (unsigned shift = 0; shift < 64 && bytes->at < bytes->end; shift += 7) {
        uint8_t byte = *bytes->at++;
        *out |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return true;
    }
    return false;
}

// A varint whose lowest bit is the sign.
MUST_USE static inline bool bytes_zigzag(Bytes *bytes, int64_t *out) {
    uint64_t folded;
    bool complete = bytes_varint(bytes, &folded);
    *out = (int64_t)((folded >> 1) ^ -(folded & 1));
    return complete;
}
