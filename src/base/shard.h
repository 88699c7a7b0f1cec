// A shard cuts blocks into pieces of whole pages. It owns each block that it has taken until all of
// that block is free again, so shards share no lock while they serve pieces.
// Private to the pool. Threads: any.
#pragma once

#include <stdatomic.h>

#include "base/blocks.h"

// What the shards know of a page. It lies apart from the page, so free memory is never touched.
typedef struct PageLink {
    uint32_t previous, next;
    uint8_t order;
    bool starts_free_piece;
} PageLink;

// What all shards of a pool share. A block's links and its entry in `owners` are its owner's.
typedef struct ShardCommons {
    Blocks *blocks;
    PageLink *links;       // For each page.
    struct Shard **owners; // For each block that is in use.
} ShardCommons;

typedef struct Shard {
    _Alignas(CACHE_LINE_BYTES) pthread_mutex_t lock;
    ShardCommons commons;
    uint32_t free_lists[BLOCK_ORDER]; // Of pieces of 2^order pages.
    // These two may be read without the lock.
    atomic_uint free_orders; // A bit for each list that is not empty.
    atomic_size_t used_pages;
} Shard;

void shard_init(Shard *shard, ShardCommons commons);
void shard_destroy(Shard *shard);

// Takes `count` adjacent pages from the shard's free pieces. False if none is large enough.
MUST_USE bool shard_take_piece(Shard *shard, size_t count, size_t *page);

// Takes them from new blocks, for a thread on that memory node. False if the budget has no room.
MUST_USE bool shard_take_blocks(Shard *shard, size_t count, unsigned node, size_t *page);

// The shard owns the pages' blocks.
void shard_give(Shard *shard, size_t page, size_t count);

// Gives the system the free pieces of the block that has the largest one, if that can be done.
MUST_USE bool shard_hollow_a_block(Shard *shard);
