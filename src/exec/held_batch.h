// A copy of a batch that waits to be written, and is freed when its last user drops it. If that is
// asked for, runs stay runs, and batches share one copy of a dictionary that recurs.
// Threads: a holder is one task's; any may drop a batch.
#pragma once

#include "vector/batch.h"

typedef struct HeldDictionary HeldDictionary;

typedef struct Held {
    struct Held *next; // The caller's.
    Batch batch;
    uint64_t morsel;
    size_t row_bytes; // The memory that it takes, spread over its rows.
    atomic_uint users;

    Arena arena;
    HeldDictionary **dictionaries; // One or NULL for each column.
} Held;

typedef struct Holder Holder;

MUST_USE bool holder_new(uint32_t column_count, bool keeps_encodings, Arena *arena, Holder **out,
                         Error *err);

// The copy has one user, and may outlive the holder.
MUST_USE bool holder_copy(Holder *holder, const Batch *batch, uint64_t morsel, Held **out,
                          Error *err);

void held_drop(Held *held);

static inline size_t held_bytes(const Held *held) {
    return held->row_bytes * held->batch.row_count;
}
