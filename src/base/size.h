// Byte counts, and how people read and write them.
#pragma once

#include "base/base.h"

typedef struct SizeText {
    char text[24];
} SizeText;

static inline size_t less_or_zero(size_t bytes, size_t taken_bytes) {
    return bytes > taken_bytes ? bytes - taken_bytes : 0;
}

// "512 B", "2.5 MiB".
SizeText size_text(size_t bytes);

// A whole number with an optional base-1024 suffix: k, m, g or t, with or without b, in any case.
MUST_USE bool size_parse(const char *text, size_t *bytes);
