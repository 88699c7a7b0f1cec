// A packer turns a result's small batches into large Arrow batches. Each is converted while it is
// still in cache, and the pieces are then laid end to end in a parcel of just their size.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "base/array.h"
#include "library/schema.h"
#include "vector/time_zone.h"

typedef struct Packer {
    const ArrowField *row;
    const TimeZone *zone;
    Account account;
    Arena arena; // Holds the pieces.
    size_t max_held_bytes;
    ARRAY(ArrowArray *) pieces;
    size_t packed_bytes, largest_piece_bytes;
} Packer;

// `row` is from schema_field_of_columns. The packer must stay where it is.
MUST_USE bool packer_init(Packer *packer, const ArrowField *row, const TimeZone *zone, Arena *arena,
                          Error *err);

MUST_USE bool packer_add(Packer *packer, const Batch *batch, Error *err);

static inline bool packer_is_empty(const Packer *packer) {
    return packer->pieces.count == 0;
}

bool packer_is_full(const Packer *packer);

// Empties a packer that has rows into an array, which the caller releases.
MUST_USE bool packer_take(Packer *packer, ArrowArray *out, Error *err);
