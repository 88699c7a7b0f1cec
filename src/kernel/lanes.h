// Turns AVX2 lanes into the bytes of a mask, in fewer shuffles than the compiler finds.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>

#include "base/base.h"

enum { LANES_PER_STORE = 32 };

// Writes (lane != 0) ^ flip for 32 lanes of 32 bits. Packing saturates, so no lane turns into zero.
static inline ALWAYS_INLINE void lanes_store_32(const __m256i *lanes, uint8_t flip, uint8_t *out) {
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(lanes[0], lanes[1]),
                                       _mm256_packs_epi32(lanes[2], lanes[3]));
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    bytes = _mm256_min_epu8(bytes, _mm256_set1_epi8(1));
    _mm256_storeu_si256((__m256i *)out, _mm256_xor_si256(bytes, _mm256_set1_epi8((char)flip)));
}

// The same for 32 lanes of 64 bits.
static inline ALWAYS_INLINE void lanes_store_64(const __m256i *lanes, uint8_t flip, uint8_t *out) {
    __m256i halves[4];
    for (size_t i = 0; i < 4; i++)
        halves[i] = _mm256_permute4x64_epi64(_mm256_packs_epi32(lanes[2 * i], lanes[2 * i + 1]),
                                             _MM_SHUFFLE(3, 1, 2, 0));
    lanes_store_32(halves, flip, out);
}
#endif
