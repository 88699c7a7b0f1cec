// Hashes for the text in keys, which take fewer instructions than string_hash. Their bits are not
// evenly mixed until hash_word has been applied. For files that are compiled for each CPU level.
#pragma once

#include "kernel/string_view.h"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

typedef uint64_t Stripe __attribute__((vector_size(32)));
enum { STRIPE_WORDS = sizeof(Stripe) / sizeof(uint64_t) };

// Adds to each word the product of the two halves of the same word of `factors`.
static inline ALWAYS_INLINE void add_half_products(Stripe *sums, const Stripe *factors) {
#if defined(__AVX2__)
    *sums += (Stripe)_mm256_mul_epu32((__m256i)*factors, (__m256i)(*factors >> 32));
#elif defined(__ARM_NEON)
    for (size_t half = 0; half < 2; half++) {
        uint64x2_t words = ((const uint64x2_t *)factors)[half];
        ((uint64x2_t *)sums)[half] += vmull_u32(vmovn_u64(words), vshrn_n_u64(words, 32));
    }
#else
    for (size_t word = 0; word < STRIPE_WORDS; word++)
        (*sums)[word] += ((*factors)[word] & UINT32_MAX) * ((*factors)[word] >> 32);
#endif
}

static inline uint64_t hash_inline_text(const String *string, uint64_t state) {
    uint64_t first = (string->words[0] ^ state) * HASH_MULTIPLIER;
    return hash_word((first ^ first >> 32) + string->words[1]);
}

enum { STRIPES_PER_TURN = 4 };

// Each word of a turn has a secret salt of its own, so no change to one makes up for another's.
typedef struct TextSalts {
    Stripe stripes[STRIPES_PER_TURN];
} TextSalts;

static inline void text_salts_init(TextSalts *salts, uint64_t seed) {
    for (size_t stripe = 0; stripe < STRIPES_PER_TURN; stripe++)
        for (size_t word = 0; word < STRIPE_WORDS; word++)
            salts->stripes[stripe][word] = hash_word(seed += HASH_MULTIPLIER);
}

// Takes four stripes at a time. Those that would pass the end move back instead, so most text takes
// one turn of the loop, whose end is then not mispredicted.
static inline uint64_t hash_long_text(const String *string, const TextSalts *salts, uint64_t state,
                                      uint64_t seed) {
    size_t length = string->length;
    if (length <= sizeof(Stripe)) return hash_more_bytes(string->pointer, length, state, seed);
    Stripe sums = {0};
    for (size_t at = 0;;) {
        for (size_t stripe = 0; stripe < STRIPES_PER_TURN; stripe++, at += sizeof(Stripe)) {
            Stripe text;
            memcpy(&text, string->pointer + MIN(at, length - sizeof text), sizeof text);
            Stripe salted = text ^ salts->stripes[stripe];
            sums += text; // A half that is zero erases the other from their product.
            add_half_products(&sums, &salted);
        }
        if (at >= length) break;
        // The turns share their salts, so this makes their order matter.
        sums ^= sums >> 29;
        sums += sums << 21;
    }
    state = hash_pair(sums[0], sums[1], state + length, seed);
    return hash_pair(sums[2], sums[3], state, seed);
}
