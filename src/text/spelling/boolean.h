// The words that files use for true and false.
#pragma once

#include "vector/text/text_cursor.h"

typedef struct SpeltBoolean {
    bool value;
    bool is_certain; // "N" and "NO" may mean something else, unless their opposite turns up too.
} SpeltBoolean;

bool spelt_boolean_read(TextCursor text, SpeltBoolean *out);

// Reads true, false, t or f in any case. Text may be read for eight bytes beyond its end.
static inline ALWAYS_INLINE bool plain_boolean_read(TextCursor text, bool *out) {
    size_t length = cursor_left(&text);
    TRY(length - 1 < 5);
    uint64_t word = (load_u64(text.at) | 0x2020202020) & ~(UINT64_MAX << 8 * length);
    *out = (word == load_u32("true")) | (word == 't');
    return *out | (word == load_u64("false\0\0")) | (word == 'f');
}
