// Finds the words that would stand at some places if an array were sorted, and sorts no more than
// that takes. What one search has put in order spares the next.
#pragma once

#include "expr/aggregates/state/bag.h"

// A zeroed selection is empty. It can be loaded again and again.
typedef struct Selection {
    uint64_t *words;
    uint8_t *is_settled; // For each word: it is in its place, with no higher word before it.
    size_t count, capacity;
} Selection;

// Makes room for `count` words, which the caller then writes.
MUST_USE bool selection_reset(Selection *selection, size_t count, Arena *scratch, Error *err);

// Copies the bag, which has `count` words.
MUST_USE bool selection_load(Selection *selection, Bag bag, size_t count, Arena *scratch,
                             Error *err);

uint64_t selection_get(Selection *selection, size_t index);
