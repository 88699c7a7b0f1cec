// A packer turns a result's small batches into large Arrow batches. Each is converted while it is
// still in cache, and the pieces are then laid end to end in a parcel.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "base/array.h"
#include "library/parcel.h"
#include "library/schema.h"
#include "vector/zone/time_zone.h"

typedef struct Packer {
    const ArrowField *row;
    const TimeZone *zone;
    Account account;
    Arena arena; // Holds the pieces.
    size_t max_held_bytes;
    ARRAY(ArrowArray *) pieces;
    size_t packed_bytes, largest_piece_bytes;
    uint64_t first_piece_ns;
    bool expects_many; // Even a small batch starts a whole parcel, for the next ones to fill.
    Parcel *parcel;    // One that has room left, or NULL.
} Packer;

// `row` is from schema_field_of_columns. The packer must stay where it is.
MUST_USE bool packer_init(Packer *packer, const ArrowField *row, const TimeZone *zone, Arena *arena,
                          Error *err);

MUST_USE bool packer_add(Packer *packer, const Batch *batch, Error *err);

static inline bool packer_is_empty(const Packer *packer) {
    return packer->pieces.count == 0;
}

bool packer_is_full(const Packer *packer);

// Whether it has rows that have waited long enough for more.
bool packer_is_late(const Packer *packer);

// Empties a packer that has rows into an array, which the caller releases.
MUST_USE bool packer_take(Packer *packer, ArrowArray *out, Error *err);
