#include "kernel/membership.h"

#include "kernel/specialize.h"

enum { PREFETCH_ROWS = 32, SLICE_VALUES = 256 };

// A value outside the range is sent to the clear bit at its end.
static inline ALWAYS_INLINE void locate_loop(Storage storage, const RangeBitmap *bitmap,
                                             const void *restrict values, size_t count,
                                             uint32_t *restrict bits) {
    uint64_t base = bitmap->base;
    uint32_t size = bitmap->size;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = (uint64_t)storage_load_integer(storage, values, i) - base;
        uint32_t beyond = storage_width(storage) > 4 && (offset >> 32) != 0 ? UINT32_MAX : 0;
        bits[i] = MIN((uint32_t)offset | beyond, size);
    }
}

static void locate(const RangeBitmap *bitmap, Storage storage, const void *values, size_t first,
                   size_t count, uint32_t *bits) {
    values = (const uint8_t *)values + first * storage_width(storage);
    WITH_INTEGER_STORAGE(storage, locate_loop, bitmap, values, count, bits)
}

// Keys often come in order, so the bits for one word are gathered before the locked write.
static void set_bits(uint32_t *words, const uint32_t *bits, size_t count) {
    uint32_t gathered = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(words + bits[MIN(i + PREFETCH_ROWS, count - 1)] / 32, 1);
        gathered |= 1U << (bits[i] % 32);
        if (i + 1 < count && bits[i + 1] / 32 == bits[i] / 32) continue;
        uint32_t *word = words + bits[i] / 32;
        if (gathered & ~__atomic_load_n(word, __ATOMIC_RELAXED))
            __atomic_fetch_or(word, gathered, __ATOMIC_RELAXED);
        gathered = 0;
    }
}

static void add_to_bitmap(const RangeBitmap *bitmap, Storage storage, const void *values,
                          size_t count) {
    uint32_t bits[SLICE_VALUES];
    for (size_t first = 0; first < count; first += SLICE_VALUES) {
        size_t slice = MIN(SLICE_VALUES, count - first);
        locate(bitmap, storage, values, first, slice, bits);
        set_bits(bitmap->bits, bits, slice);
    }
}

// AVX2's gather instruction is no help. On Ice Lake it takes 1.1 ns for each bit, and this 0.47.
static void get_bits(const uint32_t *restrict words, const uint32_t *restrict bits, size_t count,
                     uint8_t *restrict out) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        out[i] = (words[bits[i] / 32] >> (bits[i] % 32)) & 1;
}

static void test_bitmap(const RangeBitmap *bitmap, Storage storage, const void *values,
                        size_t count, uint8_t *out) {
    uint32_t bits[SLICE_VALUES];
    for (size_t first = 0; first < count; first += SLICE_VALUES) {
        size_t slice = MIN(SLICE_VALUES, count - first);
        locate(bitmap, storage, values, first, slice, bits);
        get_bits(bitmap->bits, bits, slice, out + first);
    }
}

static inline ALWAYS_INLINE void hash_loop(Storage storage, uint64_t seed,
                                           const void *restrict values, size_t count,
                                           uint64_t *restrict hashes) {
    for (size_t i = 0; i < count; i++) {
        UInt128 value = (UInt128)storage_load_integer(storage, values, i);
        uint64_t high = storage == STORAGE_I128 ? hash_word((uint64_t)(value >> 64) ^ seed) : seed;
        hashes[i] = hash_word((uint64_t)value ^ high);
    }
}

static void hash(Storage storage, uint64_t seed, const void *values, size_t count,
                 uint64_t *hashes) {
    if (storage != STORAGE_STRING) {
        WITH_INTEGER_STORAGE(storage, hash_loop, seed, values, count, hashes)
        return;
    }
    for (size_t i = 0; i < count; i++)
        hashes[i] = string_hash((const String *)values + i, seed);
}

// Three bits, chosen by parts of the hash that do not choose the word.
static inline uint64_t bloom_bits(uint64_t hash) {
    return (uint64_t)1 << ((hash >> 16) % 64) | (uint64_t)1 << ((hash >> 22) % 64) |
           (uint64_t)1 << ((hash >> 28) % 64);
}

static void add_to_bloom(const Bloom *bloom, const uint64_t *hashes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t later = hashes[MIN(i + PREFETCH_ROWS, count - 1)];
        __builtin_prefetch(bloom->words + (later >> bloom->shift), 1);
        uint64_t *word = bloom->words + (hashes[i] >> bloom->shift);
        __atomic_fetch_or(word, bloom_bits(hashes[i]), __ATOMIC_RELAXED);
    }
}

static void test_bloom(const Bloom *bloom, const uint64_t *restrict hashes, size_t count,
                       uint8_t *restrict out) {
    const uint64_t *words = bloom->words;
    unsigned shift = bloom->shift;
    size_t prefetch_end = bloom->is_large ? count : 0;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_ROWS < prefetch_end)
            __builtin_prefetch(words + (hashes[i + PREFETCH_ROWS] >> shift));
        out[i] = (bloom_bits(hashes[i]) & ~words[hashes[i] >> shift]) == 0;
    }
}

const MembershipKernels PER_CPU(membership_kernels) = {.add_to_bitmap = add_to_bitmap,
                                                       .test_bitmap = test_bitmap,
                                                       .hash = hash,
                                                       .add_to_bloom = add_to_bloom,
                                                       .test_bloom = test_bloom};
