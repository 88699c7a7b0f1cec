// Hash functions. Tables and partitions use a hash's high bits, which are the best mixed.
//
// Anyone can work out keys that collide under a fixed hash, so a table of keys from outside mixes
// in a secret seed. Hashes that pass between a query's operators take the query's seed. A table
// whose hashes stay inside it, and whose order never shows, takes the process's. What must be the
// same in every run (estimates, sketches, SQL's hash(), anything stored) takes a constant.
#pragma once

#include "base/base.h"

#define HASH_MULTIPLIER 0x9E3779B97F4A7C15ULL
#define HASH_MULTIPLIER_INVERSE 0xF1DE83E19937733DULL

extern uint64_t hash_process_seed; // Set before main, and constant from then on.

// A seed for one query.
uint64_t hash_new_seed(void);

// A bijection, so a table can store the hash in place of the key. The second round spreads keys
// that form an arithmetic sequence with an unlucky step.
static inline uint64_t hash_word(uint64_t word) {
    word *= HASH_MULTIPLIER;
    word ^= word >> 32;
    return word * HASH_MULTIPLIER;
}

static inline uint64_t hash_word_inverse(uint64_t hash) {
    hash *= HASH_MULTIPLIER_INVERSE;
    hash ^= hash >> 32;
    return hash * HASH_MULTIPLIER_INVERSE;
}

// Mixes 16 bytes into `state` with one wide multiplication. With a secret state and seed, no input
// can be made to zero either factor.
static inline uint64_t hash_pair(uint64_t first, uint64_t second, uint64_t state, uint64_t seed) {
    UInt128 product =
        (UInt128)(first ^ state ^ 0xC2B2AE3D27D4EB4FULL) * (second ^ (seed ^ HASH_MULTIPLIER));
    // Adding the input keeps one half from erasing the other when its factor is zero.
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) + (first ^ state) + second;
}

// Four overlapping words cover any text of 8 to 32 bytes, with no branch on its length to
// mispredict.
enum { SHORT_TEXT_WORDS = 4, SHORT_TEXT_BYTES = 8 * SHORT_TEXT_WORDS };

static inline size_t short_text_word(size_t word, size_t length) {
    return MIN(8 * word, length - 8);
}

// Mixes bytes into `state`, the hash of what came before them.
static inline uint64_t hash_more_bytes(const void *data, size_t length, uint64_t state,
                                       uint64_t seed) {
    const uint8_t *bytes = data;
    state += length * HASH_MULTIPLIER;
    if (length < 8) {
        uint64_t word = 0;
        for (size_t i = 0; i < length; i++)
            word |= (uint64_t)bytes[i] << (8 * i);
        return hash_word(word ^ state);
    }
    if (length <= SHORT_TEXT_BYTES) {
        uint64_t second = load_u64(bytes + short_text_word(1, length));
        uint64_t third = load_u64(bytes + short_text_word(2, length));
        state = hash_pair(load_u64(bytes), second, state, seed);
        return hash_pair(third, load_u64(bytes + length - 8), state, seed) * HASH_MULTIPLIER;
    }
    for (size_t at = 0; at + 16 < length; at += 16)
        state = hash_pair(load_u64(bytes + at), load_u64(bytes + at + 8), state, seed);
    // The last two words overlap earlier ones instead of being padded.
    const uint8_t *end = bytes + length;
    return hash_pair(load_u64(end - 16), load_u64(end - 8), state, seed) * HASH_MULTIPLIER;
}

static inline uint64_t hash_bytes(const void *data, size_t length, uint64_t seed) {
    return hash_more_bytes(data, length, seed, seed);
}
