// Room for the text that a kernel makes.
#pragma once

#include "expr/function.h"

static inline bool text_too_long(const Call *call) {
    return FAIL(call->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "requested length too large");
}

// Room for a result of `length` bytes. Once it is filled, string_make gives the result.
static inline char *text_room(const Call *call, UInt128 length,
                              char inline_room[STRING_INLINE_BYTES]) {
    if (length <= STRING_INLINE_BYTES) return inline_room;
    if (length <= STRING_MAX_BYTES) return arena_bytes(call->scratch, (size_t)length, call->err);
    text_too_long(call);
    return NULL;
}
