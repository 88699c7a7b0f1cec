// The pool's address range as 2 MiB blocks, each absent, free or in use. Private to the pool.
// Threads: any.
#pragma once

#include <pthread.h>

#include "base/error.h"

enum { BLOCK_ORDER = 9, BLOCK_PAGES = 1 << BLOCK_ORDER };

// Memory nodes with higher numbers count as one of these.
enum { BLOCK_NODES = 16 };

typedef struct Blocks {
    uint8_t *base; // Aligned to a block.
    size_t count, budget_count;
    unsigned system_page_order; // One of the system's pages is 2^this of the pool's.
    uint16_t *hollow_pages;     // For each block. Only the block's user changes it.

    _Alignas(CACHE_LINE_BYTES) pthread_mutex_t lock; // Guards the rest.
    size_t high_water;                               // No block from here on has ever been used.
    size_t resident_count, used_count, hollow_page_count;
    // Bitmaps. The system puts a block on the node of the thread that first touches it, and that is
    // taken to be the one that made it resident.
    uint64_t *used, *resident, *resident_on[BLOCK_NODES];
} Blocks;

MUST_USE bool blocks_reserve(Blocks *blocks, size_t budget_bytes, Error *err);
void blocks_unreserve(Blocks *blocks);

// Whether the budget allows `count` more blocks to be used.
bool blocks_have_room(Blocks *blocks, size_t count);

// How many blocks' worth of memory the system has given.
size_t blocks_resident_count(Blocks *blocks);

// Finds `count` adjacent blocks: resident ones if it can, and of those the ones on `node`. False if
// the budget has no room.
MUST_USE bool blocks_take(Blocks *blocks, size_t count, unsigned node, size_t *first);
void blocks_give(Blocks *blocks, size_t block);

// Makes one more block resident and free, if the budget allows.
MUST_USE bool blocks_add_free(Blocks *blocks, unsigned node);

// Returns up to `step` free blocks to the system, on the way down to `resident_count`. Says whether
// another call might return more.
bool blocks_trim(Blocks *blocks, size_t resident_count, size_t step);

// A few long-lived pieces can keep many blocks in use. Such a block can be made hollow: its free
// pages go back to the system and stop counting against the budget, until all of it is absent. They
// go back in whole pages of the system's, which on Arm may be 16 or 64 KiB.
MUST_USE bool blocks_allow_hollow(Blocks *blocks, size_t block);
void blocks_hollow_out(Blocks *blocks, size_t first_page, size_t page_count);

static inline bool blocks_is_hollow(const Blocks *blocks, size_t block) {
    return blocks->hollow_pages[block] > 0;
}
