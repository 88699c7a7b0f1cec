// Turns numbers that are listed beside their rows, in any order, into a tape with one for each row.
#pragma once

#include "exec/window/method.h"

typedef struct Labels {
    Tape rows, numbers; // No row is there twice.
    uint32_t fallback;  // For the rows that are not there.
} Labels;

// Fills `out`, with working memory from `temporary`. Resets the scratch arena.
MUST_USE bool labels_store_by_row(const Work *work, const Labels *labels, Arena *temporary,
                                  const Tape *out);
