// Checks and counts UTF-8 text.
#pragma once

#include "base/error.h"

// The length of the longest prefix that is well-formed UTF-8.
size_t utf8_valid_prefix(const char *text, size_t length);

// Fails with 22021 unless it is UTF-8 without a NUL, as all text is.
MUST_USE bool utf8_check_text(const char *text, size_t length, Error *err);

size_t utf8_count_characters(const char *text, size_t length);

static inline bool utf8_is_valid(const char *text, size_t length) {
    return utf8_valid_prefix(text, length) == length;
}

static inline bool utf8_is_continuation(char byte) {
    return ((uint8_t)byte & 0xC0) == 0x80;
}
