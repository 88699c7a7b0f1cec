// Decodes Parquet's mix of repeated and bit-packed runs, which holds levels, dictionary codes and
// booleans. A read returns false if the data is malformed or ends first.
#pragma once

#include "parquet/bytes.h"

enum { HYBRID_MAX_BITS = 32 };

typedef struct HybridDecoder {
    Bytes bytes;
    unsigned bits;

    size_t run_left;
    const uint8_t *packed; // NULL in a repeated run.
    size_t packed_done;
    uint32_t repeated;
} HybridDecoder;

static inline HybridDecoder hybrid_new(Bytes bytes, unsigned bits) {
    return (HybridDecoder){.bytes = bytes, .bits = bits};
}

// `out` has buffer slack.
MUST_USE bool hybrid_read(HybridDecoder *decoder, size_t count, uint32_t *out);

// Reads one-bit values into the clear bits of `bitmap` from `first` on, and counts the ones.
MUST_USE bool hybrid_read_bits(HybridDecoder *decoder, size_t count, uint64_t *bitmap, size_t first,
                               size_t *ones);
