// A caller that converts every batch of a long result can have the workers do it instead. Each task
// then adds its batches to a packer, and queues a pack when that is due or its morsel ends. Packs
// and plain batches reach the caller in the order of their rows.
// Ownership: the caller's, and it outlives the query. Threads: a packer is one task's.
#pragma once

#include <stdatomic.h>

#include "vector/batch.h"

typedef struct Pack {
    void *content;
    size_t bytes;
} Pack;

typedef struct ResultPacking {
    bool (*new_packer)(struct ResultPacking *packing, uint32_t task_count, Arena *arena, void **out,
                       Error *err);
    bool (*add)(void *packer, const Batch *batch, bool *is_due, Error *err);
    // Empties a packer that has rows. Releasing `owner` frees the pack.
    bool (*take)(void *packer, Arena *owner, Pack *out, Error *err);

    atomic_bool is_on; // The caller may change it at any time.

    // Set when query_next gives a batch without columns in a pack's place, and borrowed as that is.
    void *received;
} ResultPacking;
