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
    uint16_t *hollow_pages; // For each block.
    size_t hollow_page_count;
    unsigned system_page_order; // One of the system's pages is 2^this of the pool's.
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

// A few long-lived pieces can keep many blocks in use. Such a block can be made hollow: its free
// pages go back to the system and stop counting against the budget, until all of it is absent. They
// go back in whole pages of the system's, which on Arm may be 16 or 64 KiB.
MUST_USE bool blocks_allow_hollow(Blocks *blocks, size_t block);
void blocks_hollow_out(Blocks *blocks, size_t first_page, size_t page_count);

static inline bool blocks_is_hollow(const Blocks *blocks, size_t block) {
    return blocks->hollow_pages[block] > 0;
}

// How many blocks' worth of pages are hollow.
size_t blocks_credit(const Blocks *blocks);
