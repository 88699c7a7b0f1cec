// Decodes DELTA_BINARY_PACKED integers: blocks of bit-packed differences, each block split into
// miniblocks with their own widths. A call returns false if the data is malformed or ends first.
#pragma once

#include "parquet/bytes.h"

typedef struct DeltaDecoder {
    Bytes bytes;
    uint64_t miniblocks_per_block, miniblock_length;
    uint64_t values_left;
    uint64_t last; // Sums wrap, as they did in the writer.
    bool gave_first;

    uint64_t min_delta;
    Bytes widths; // Of the block's remaining miniblocks.
    const uint8_t *packed;
    unsigned bits;
    uint64_t miniblock_left;
} DeltaDecoder;

MUST_USE bool delta_start(DeltaDecoder *decoder, Bytes bytes);

// Writes integers of 4 or 8 bytes.
MUST_USE bool delta_read(DeltaDecoder *decoder, size_t count, size_t width, void *out);

// Finds what follows the integers of a decoder that has just started.
MUST_USE bool delta_find_end(DeltaDecoder decoder, Bytes *rest);
