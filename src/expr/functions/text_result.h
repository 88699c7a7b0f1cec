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

// Copies what `buffer` holds into a String, and empties it.
MUST_USE static inline bool text_take(const Call *call, Buffer *buffer, String *out) {
    TRY(buffer_check(buffer, call->err));
    if (buffer->length > STRING_MAX_BYTES) return text_too_long(call);
    *out = string_make(buffer->data, buffer->length);
    buffer->length = 0;
    return string_keep(out, call->scratch, call->err);
}

// As call_each_row, for results whose length shows only as they are written.
MUST_USE static inline ALWAYS_INLINE bool
call_write_each_row(const Call *call, bool (*step)(const Call *, size_t row, Buffer *out)) {
    Buffer buffer = buffer_new(call->scratch);
    for (size_t row = 0; row < call->rows; row++) {
        if (!call_is_null(call, row)) TRY(step(call, row, &buffer));
        TRY(text_take(call, &buffer, &CALL_RESULT(String, call, row)));
    }
    return true;
}

// Defines the kernel `name` from `static bool name_row(const Call *, size_t row, Buffer *out)`.
#define WRITING_KERNEL(name)                                                                       \
    static bool name(const Call *call) {                                                           \
        return call_write_each_row(call, name##_row);                                              \
    }
