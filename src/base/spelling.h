// Finds, among the names that exist, the one that a misspelt name most likely stood for.
#pragma once

#include "base/base.h"

typedef struct Spelling {
    const char *written;
    const char *best; // NULL while no candidate is close enough. Borrowed.
    size_t distance;
} Spelling;

static inline Spelling spelling_new(const char *written) {
    return (Spelling){.written = written};
}

// Case does not count. True if `candidate` has become the best: of equally close ones, the first
// is.
bool spelling_consider(Spelling *spelling, const char *candidate);
