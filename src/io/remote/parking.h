// Where uploads leave the bytes that are too few to send and too many to keep in memory. They share
// one spill file, since there may be more of them than descriptors.
// Ownership: the arena given to parking_new. Threads: any.
#pragma once

#include "io/spill.h"

typedef struct Parking Parking;

typedef struct Parked {
    uint64_t offset;
    size_t bytes;
} Parked;

MUST_USE bool parking_new(SpillSpace *space, Arena *arena, Parking **out, Error *err);

MUST_USE bool parking_put(Parking *parking, const void *data, size_t bytes, Parked *out,
                          Error *err);
MUST_USE bool parking_read(Parking *parking, Parked parked, void *out, Error *err);

// Once for each that was put.
void parking_free(Parking *parking, Parked parked);
