// Floats of 16 bits, which files have and SQL reads as reals.
#pragma once

#include <math.h>

#include "vector/type.h"

static inline float float16_load(const void *stored) {
    const uint8_t *bytes = stored;
    int exponent = (bytes[1] >> 2) & 0x1F;
    int fraction = (bytes[1] & 0x03) << 8 | bytes[0];
    float magnitude;
    if (exponent == 0x1F)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = (float)fraction * 0x1p-24F;
    else
        magnitude = (float)(0x400 + fraction) * (float)(1 << exponent) * 0x1p-25F;
    return bytes[1] & 0x80 ? -magnitude : magnitude;
}

// For a value that came from a float16: it does not round.
static inline uint16_t float16_bits(float value) {
    uint16_t sign = signbit(value) ? 0x8000 : 0;
    float magnitude = fabsf(value);
    if (!isfinite(value)) return sign | (isnan(value) ? 0x7E00 : 0x7C00);
    if (magnitude < 0x1p-14F) return sign | (uint16_t)(magnitude * 0x1p24F);
    return sign | (uint16_t)((load_u32(&magnitude) >> 13) - ((127 - 15) << 10));
}
