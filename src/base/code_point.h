// Writes one Unicode code point as UTF-8.
#pragma once

#include "base/base.h"

enum { CODE_POINT_MAX_BYTES = 4 };

// Returns the number of bytes.
static inline size_t code_point_write(uint32_t code_point, char *out) {
    static const uint8_t lead_bits[] = {0x00, 0xC0, 0xE0, 0xF0};
    size_t extra = (size_t)(code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    out[0] = (char)(lead_bits[extra] | code_point >> (6 * extra));
    for (size_t i = 1; i <= extra; i++)
        out[i] = (char)(0x80 | (code_point >> (6 * (extra - i)) & 0x3F));
    return extra + 1;
}
