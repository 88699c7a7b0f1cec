// Hashes for the text in keys, which take fewer instructions than string_hash. Their bits are not
// evenly mixed until hash_word has been applied. For files that are compiled for each CPU level.
#pragma once

#include "kernel/string_view.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

typedef uint64_t Stripe __attribute__((vector_size(32)));

// Adds to each word the product of the two halves of the same word of `factors`.
static inline ALWAYS_INLINE void add_half_products(Stripe *sums, const Stripe *factors) {
#ifdef __AVX2__
    *sums += (Stripe)_mm256_mul_epu32((__m256i)*factors, (__m256i)(*factors >> 32));
#else
    for (size_t word = 0; word < sizeof(Stripe) / sizeof(uint64_t); word++)
        (*sums)[word] += ((*factors)[word] & UINT32_MAX) * ((*factors)[word] >> 32);
#endif
}

static inline uint64_t hash_inline_text(const String *string, uint64_t seed) {
    uint64_t first = (string->words[0] ^ seed) * HASH_MULTIPLIER;
    return hash_word((first ^ first >> 32) + string->words[1]);
}

// Takes four stripes at a time. Those that would pass the end move back instead, so most text takes
// one turn of the loop, whose end is then not mispredicted.
static inline uint64_t hash_long_text(const String *string, uint64_t seed) {
    enum { STRIPES_PER_TURN = 4 };
    size_t length = string->length;
    if (length <= sizeof(Stripe)) return hash_bytes(string->pointer, length, seed);
    // Each place in the text has a salt of its own, so the order of the stripes matters.
    const Stripe salt_step = {0xA3B195354A39B70D, 0x1B03738712FAD5C9, 0xD6E8FEB86659FD93,
                              0x6C8E9CF570932BD5};
    Stripe salt = salt_step, sums = {0};
    for (size_t at = 0; at < length;) {
        for (size_t stripe = 0; stripe < STRIPES_PER_TURN; stripe++, at += sizeof(Stripe)) {
            Stripe text;
            memcpy(&text, string->pointer + MIN(at, length - sizeof text), sizeof text);
            Stripe salted = text ^ salt;
            sums += text; // A half that is zero erases the other from their product.
            add_half_products(&sums, &salted);
            salt += salt_step;
        }
    }
    return hash_pair(sums[2], sums[3], hash_pair(sums[0], sums[1], seed + length));
}
