// Compresses to Snappy's raw format. It takes the library's place because that made files larger
// than DuckDB's; docs/architecture.md has the measurements.
#pragma once

#include "kernel/kernel.h"

// Room for what `bytes` can grow to.
static inline size_t snappy_room_for(size_t bytes) {
    return bytes + bytes / 6 + 128;
}

typedef struct SnappyCompressKernels {
    // Writes the elements that follow the stream's length, and returns their size. `in` has buffer
    // slack.
    size_t (*compress)(const uint8_t *in, size_t in_bytes, uint8_t *out);
} SnappyCompressKernels;

KERNEL_TABLE(SnappyCompressKernels, snappy_compress_kernels)
