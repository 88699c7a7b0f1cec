// A region is one resizable piece of pool memory, for things that grow large or end before their
// arena does, such as hash tables.
// Ownership: its arena releases it. Threads: one at a time.
#pragma once

#include "base/arena.h"

typedef struct Region {
    void *data; // Page-aligned, and followed by BUFFER_SLACK_BYTES. NULL while empty.
    size_t bytes;
    Account *account;
} Region;

// `region` must stay where it is for as long as `arena` lives.
MUST_USE bool region_init(Region *region, Arena *arena, Error *err);

// Makes the region at least `bytes` long. If it has to move, the first `keep_bytes` move with it.
MUST_USE bool region_reserve(Region *region, size_t bytes, size_t keep_bytes, Error *err);

void region_release(Region *region);
