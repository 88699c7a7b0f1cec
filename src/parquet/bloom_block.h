// The blocks of a split-block Bloom filter. A value's hash chooses one block, and one bit in each
// of its words.
#pragma once

#include "base/base.h"

enum { BLOOM_BLOCK_WORDS = 8, BLOOM_BLOCK_BYTES = BLOOM_BLOCK_WORDS * sizeof(uint32_t) };

static inline size_t bloom_block_of(uint64_t hash, size_t block_count) {
    return (hash >> 32) * block_count >> 32;
}

static inline uint32_t bloom_bit_of(uint64_t hash, size_t word) {
    static const uint32_t salts[BLOOM_BLOCK_WORDS] = {0x47B6137B, 0x44974D91, 0x8824AD5B,
                                                      0xA2B7289D, 0x705495C7, 0x2DF1424B,
                                                      0x9EFC4947, 0x5C6BFB31};
    return (uint32_t)hash * salts[word] >> 27;
}
