// Writes unsigned numbers in decimal. Each function returns the end of what it wrote.
#pragma once

#include "base/base.h"

extern const char digit_pairs[201];

// `number` is below 100.
static inline char *digits_write_pair(char *out, uint64_t number) {
    memcpy(out, digit_pairs + 2 * number, 2);
    return out + 2;
}

// One for zero.
unsigned digits_count(uint64_t number);

// With zeros in front to make at least `width` digits.
char *digits_write(char *out, uint64_t number, unsigned width);
char *digits_write_128(char *out, UInt128 number, unsigned width);

// Writes no NUL.
static inline char *word_write(char *out, const char *word) {
    while (*word)
        *out++ = *word++;
    return out;
}
