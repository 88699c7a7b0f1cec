// Unicode code points: from the pairs of UTF-16, and to UTF-8.
#pragma once

#include "base/base.h"

enum { CODE_POINT_MAX_BYTES = 4 };

enum { FIRST_HIGH_SURROGATE = 0xD800, FIRST_LOW_SURROGATE = 0xDC00, SURROGATES_END = 0xE000 };

static inline bool is_surrogate(uint32_t unit) {
    return unit >= FIRST_HIGH_SURROGATE && unit < SURROGATES_END;
}

// The first of a pair.
static inline bool is_high_surrogate(uint32_t unit) {
    return unit >= FIRST_HIGH_SURROGATE && unit < FIRST_LOW_SURROGATE;
}

static inline bool is_low_surrogate(uint32_t unit) {
    return unit >= FIRST_LOW_SURROGATE && unit < SURROGATES_END;
}

static inline uint32_t code_point_of_pair(uint32_t high, uint32_t low) {
    return 0x10000 + ((high - FIRST_HIGH_SURROGATE) << 10) + (low - FIRST_LOW_SURROGATE);
}

// Returns the number of bytes.
static inline size_t code_point_write(uint32_t code_point, char *out) {
    static const uint8_t lead_bits[] = {0x00, 0xC0, 0xE0, 0xF0};
    size_t extra = (size_t)(code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    out[0] = (char)(lead_bits[extra] | code_point >> (6 * extra));
    for (size_t i = 1; i <= extra; i++)
        out[i] = (char)(0x80 | (code_point >> (6 * (extra - i)) & 0x3F));
    return extra + 1;
}
