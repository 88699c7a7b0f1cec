// Sets of keys that are tested many at a time: a bitmap over a range, and a Bloom filter in which a
// key's bits share one word. Several threads may add to a set at once.
#pragma once

#include "kernel/kernel.h"
#include "kernel/storage.h"

typedef struct RangeBitmap {
    uint32_t *bits; // Bit `size` exists and is clear.
    uint64_t base;
    uint32_t size; // Below 2^31.
} RangeBitmap;

typedef struct Bloom {
    uint64_t *words;
    uint64_t seed;  // Of its hashes.
    unsigned shift; // A hash's word is hash >> shift.
    bool is_large;  // Its words are expected to miss the cache.
} Bloom;

// A test writes 0 or 1 for each value. Bitmaps take integers of up to 64 bits.
typedef struct MembershipKernels {
    void (*add_to_bitmap)(const RangeBitmap *bitmap, Storage storage, const void *values,
                          size_t count);
    void (*test_bitmap)(const RangeBitmap *bitmap, Storage storage, const void *values,
                        size_t count, uint8_t *out);
    // Of integers or strings.
    void (*hash)(Storage storage, uint64_t seed, const void *values, size_t count,
                 uint64_t *hashes);
    void (*add_to_bloom)(const Bloom *bloom, const uint64_t *hashes, size_t count);
    void (*test_bloom)(const Bloom *bloom, const uint64_t *hashes, size_t count, uint8_t *out);
} MembershipKernels;

KERNEL_TABLE(MembershipKernels, membership_kernels)
