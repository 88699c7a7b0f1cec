// A parcel is the memory of the batches, one or a few, that are given to the library's caller. It
// lies outside the budget and outlives the database. Large ones are huge pages, and a few are kept
// for reuse, so a reader that releases each batch takes no page faults.
// Ownership: its maker and each of its arrays. Threads: one fills it; any may release it.
#pragma once

#include <tarn.h>

#include "base/error.h"

// Only parcels of about this size are reused.
#define PARCEL_USUAL_BYTES (8 * MIB)

typedef struct Parcel Parcel;

// For memory that is not the pool's.
static inline bool fail_out_of_memory(Error *err) {
    return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory");
}

// How much of a parcel parcel_array uses.
size_t parcel_array_bytes(int64_t buffer_count, int64_t child_count);

MUST_USE bool parcel_new(size_t bytes, Parcel **out, Error *err);
void parcel_release(Parcel *parcel);

size_t parcel_room(const Parcel *parcel);

// Aligned to a cache line, and not zeroed.
void *parcel_take(Parcel *parcel, size_t bytes);

// Makes `out` an array that holds the parcel. Its buffers are NULL, and the caller goes on to make
// each of its children.
void parcel_array(Parcel *parcel, int64_t length, int64_t buffer_count, int64_t child_count,
                  struct ArrowArray *out);

void parcels_free_spares(void);
