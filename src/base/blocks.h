// The pool's address range as 2 MiB blocks, each absent, free or in use. Private to the pool, which
// holds the lock.
#pragma once

#include "base/error.h"

typedef struct Blocks {
    uint8_t *base; // Aligned to a block.
    uint8_t *states;
    size_t count;
    size_t high_water; // No block from here on has ever been used.
    size_t budget_count, resident_count, used_count;
} Blocks;

MUST_USE bool blocks_reserve(Blocks *blocks, size_t budget_bytes, Error *err);
void blocks_unreserve(Blocks *blocks);

// Finds `count` adjacent blocks, resident ones if it can. False if the budget has no room.
MUST_USE bool blocks_take(Blocks *blocks, size_t count, size_t *first);
void blocks_give(Blocks *blocks, size_t block);

// Counts one more block as resident and free, if the budget allows.
MUST_USE bool blocks_add_free(Blocks *blocks, size_t *block);

// Has the system back these blocks with memory. It changes no contents, and so needs no lock.
void blocks_populate(const Blocks *blocks, size_t first, size_t count);

void blocks_trim(Blocks *blocks, size_t resident_count);
