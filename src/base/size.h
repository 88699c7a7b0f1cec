// Byte counts as people read and write them.
#pragma once

#include "base/base.h"

typedef struct SizeText {
    char text[24];
} SizeText;

// "512 B", "2.5 MiB".
SizeText size_text(size_t bytes);

// A whole number with an optional base-1024 suffix: k, m, g or t, with or without b, in any case.
MUST_USE bool size_parse(const char *text, size_t *bytes);
