// Numbers as files spell them: 1234.5, 1.234,5, 1 234,5, (12.50), 1.2E+3. Text may be read for
// eight bytes beyond its end.
#pragma once

#include "vector/text/text_cursor.h"

#define EACH_BYTE(byte) (0x0101010101010101ULL * (uint8_t)(byte))

enum {
    PLAIN_MAX_DIGITS = 19,
    NUMBER_MAX_BYTES = 80,
    DOUBLE_SAFE_DIGITS = 15, // So many always survive a double,
    DOUBLE_MAX_DIGITS = 17,  // and so many are enough to print one.
    LARGE_WHOLE_DIGITS = 14, // From here on, a double may lose the cents of an amount.
};

// An optional minus, digits, and an optional fraction: nearly every number, and quick to read.
typedef struct PlainNumber {
    uint64_t digits;
    uint32_t whole_digits, scale;
    bool is_negative;
} PlainNumber;

extern const uint64_t plain_powers_of_ten[PLAIN_MAX_DIGITS + 1];

// The top bit of the first byte above 9, and perhaps of later ones.
static inline uint64_t bytes_above_nine(uint64_t word) {
    return ((word + EACH_BYTE(0x76)) | word) & EACH_BYTE(0x80);
}

// Joins eight digits, the first in the lowest byte, in pairs, fours and eights.
static inline uint64_t join_digits(uint64_t word) {
    word = (word * (10 * 256 + 1) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (100 * 65536 + 1) >> 16) & 0x0000FFFF0000FFFF;
    return word * (10000 * ((uint64_t)1 << 32) + 1) >> 32;
}

// Appends a run of digits to `number`, which may wrap, and returns its length.
static inline ALWAYS_INLINE uint32_t plain_take_digits(TextCursor *text, uint64_t *number) {
    const char *start = text->at;
    while (true) {
        uint64_t word = load_u64(text->at) ^ EACH_BYTE('0');
        uint64_t others = bytes_above_nine(word);
        size_t count = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
        count = MIN(count, cursor_left(text));
        if (count == 0) break;
        *number = *number * plain_powers_of_ten[count] + join_digits(word << (64 - 8 * count));
        text->at += count;
        if (count < 8) break;
    }
    return (uint32_t)(text->at - start);
}

// For one to eight bytes, which one word holds.
static inline ALWAYS_INLINE bool plain_short_number(TextCursor text, char point, PlainNumber *out) {
    uint32_t length = (uint32_t)cursor_left(&text);
    uint64_t word = (load_u64(text.at) ^ EACH_BYTE('0')) << (64 - 8 * length);
    uint64_t others = bytes_above_nine(word);
    out->whole_digits = length;
    if (others) {
        uint32_t place = (uint32_t)__builtin_ctzll(others) / 8;
        out->scale = 7 - place;
        out->whole_digits = length - out->scale - 1;
        if ((others & (others - 1)) || (char)(word >> 8 * place ^ '0') != point) return false;
        if (out->scale == 0 || out->whole_digits == 0) return false;
        uint64_t whole = (others >> 7) - 1; // The digits before the point move over it.
        word = (word & whole) << 8 | (word & ~whole << 8);
    }
    out->digits = join_digits(word);
    return true;
}

static inline ALWAYS_INLINE bool plain_number_read(TextCursor text, char point, PlainNumber *out) {
    *out = (PlainNumber){.is_negative = (*text.at == '-') & !cursor_done(&text)};
    text.at += out->is_negative;
    if (cursor_left(&text) - 1 < 8) return plain_short_number(text, point, out);
    out->whole_digits = plain_take_digits(&text, &out->digits);
    if (cursor_accept(&text, point)) {
        out->scale = plain_take_digits(&text, &out->digits);
        if (out->scale == 0) return false;
    }
    return cursor_done(&text) && out->whole_digits > 0 &&
           out->whole_digits + out->scale <= PLAIN_MAX_DIGITS;
}

// The nearest double.
double plain_long_to_double(uint64_t digits, uint32_t scale);

static inline double plain_to_double(PlainNumber number) {
    // Where both operands are exact, the division rounds once.
    double magnitude =
        LIKELY(number.digits >> 53 == 0 && number.scale < PLAIN_MAX_DIGITS)
            ? (double)(int64_t)number.digits / (double)(int64_t)plain_powers_of_ten[number.scale]
            : plain_long_to_double(number.digits, number.scale);
    static const double signs[] = {1, -1};
    return magnitude * signs[number.is_negative];
}

typedef enum NumberTraits {
    NUMBER_HAS_FRACTION = 1,
    NUMBER_IS_FLOAT = 2,       // It has an exponent, or is NaN or infinite.
    NUMBER_EXCEEDS_BIGINT = 4, // A whole number.
    NUMBER_EXCEEDS_DOUBLE = 8, // A double would change its digits.
    NUMBER_IS_CODE = 16,       // 007 or +4712345678, which would lose something as a number.
    NUMBER_IS_DOUBTFUL = 32,   // (12), 12- or 555 123 456: a number only among fractions.
    NUMBER_HAS_MARKS = 64,     // A point or a comma.
} NumberTraits;

typedef struct SpeltNumber {
    char text[NUMBER_MAX_BYTES + 16]; // As SQL spells it.
    uint32_t length;
    uint32_t whole_digits, scale;
    unsigned traits;
} SpeltNumber;

// Reads any spelling whose decimal separator is `point`. `thousands` is the only separator that
// groups may have, or NULL for the usual ones.
bool spelt_number_read(TextCursor text, char point, const char *thousands, SpeltNumber *out);
