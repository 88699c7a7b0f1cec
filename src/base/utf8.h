// Checks and counts UTF-8 text.
#pragma once

#include "base/base.h"

// The length of the longest prefix that is well-formed UTF-8.
size_t utf8_valid_prefix(const char *text, size_t length);

size_t utf8_count_characters(const char *text, size_t length);

static inline bool utf8_is_valid(const char *text, size_t length) {
    return utf8_valid_prefix(text, length) == length;
}

static inline bool utf8_is_continuation(char byte) {
    return ((uint8_t)byte & 0xC0) == 0x80;
}
