// Checks long runs of UTF-8 without a branch on their contents.
#pragma once

#include "kernel/kernel.h"

typedef struct Utf8Kernels {
    // Whether the text is well-formed. If so, `*sequences` is its characters beyond ASCII.
    bool (*check)(const char *text, size_t length, uint64_t *sequences);
} Utf8Kernels;

KERNEL_TABLE(Utf8Kernels, utf8_kernels)
