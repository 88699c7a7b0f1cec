// Decompresses Snappy's raw format. It takes the library's place because that was most of a cold
// scan of text; docs/architecture.md has the measurements.
#pragma once

#include "kernel/kernel.h"

typedef struct SnappyKernels {
    // Decodes the elements that follow the stream's length. Returns whether they are well-formed
    // and make exactly `out_bytes`. Both buffers have buffer slack.
    bool (*decompress)(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes);
} SnappyKernels;

KERNEL_TABLE(SnappyKernels, snappy_kernels)
