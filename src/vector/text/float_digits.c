// Shortest digits by the idea of Raffaello Giulietti's Schubfach: scale the value by the power of
// ten that makes its rounding interval between one and ten units wide. The interval then holds at
// least one integer and at most one multiple of ten, so there are only four candidates.
#include "vector/text/float_digits.h"

#include <float.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "vector/text/digits.h"
#include "vector/text/text_cursor.h"

// 10^n is about significand * 2^(exponent - 127). The significand has its top bit set and is
// rounded up.
typedef struct Power {
    UInt128 significand;
    int exponent;
} Power;

enum { MIN_POWER = -292, MAX_POWER = 324 };
static Power powers[MAX_POWER - MIN_POWER + 1];
static pthread_once_t powers_once = PTHREAD_ONCE_INIT;

// The table comes from long numbers, lowest word first, with room for 10^324 * 2^192.
enum { LONG_WORDS = 20, LONG_SPARE_WORDS = 3 };

// `number` is the power times 2^(64 * unit_word).
static Power leading_bits(const uint64_t *number, int unit_word, bool inexact) {
    int top = LONG_WORDS - 1;
    while (top > 2 && number[top] == 0)
        top--;
    unsigned shift = 64 - bit_width(number[top]);
    UInt128 tail = (UInt128)number[top - 2] << shift;
    UInt128 significand = ((UInt128)number[top] << 64 | number[top - 1]) << shift | tail >> 64;
    inexact |= (uint64_t)tail != 0;
    for (int word = 0; word < top - 2; word++)
        inexact |= number[word] != 0;
    return (Power){significand + inexact, (top - unit_word) * 64 + 63 - (int)shift};
}

static void fill_powers(void) {
    uint64_t growing[LONG_WORDS] = {[LONG_SPARE_WORDS] = 1};
    for (int n = 0; n <= MAX_POWER; n++) {
        powers[n - MIN_POWER] = leading_bits(growing, LONG_SPARE_WORDS, false);
        UInt128 carry = 0;
        for (int word = 0; word < LONG_WORDS; word++, carry >>= 64) {
            carry += (UInt128)growing[word] * 10;
            growing[word] = (uint64_t)carry;
        }
    }
    uint64_t shrinking[LONG_WORDS] = {[LONG_WORDS - 1] = 1};
    for (int n = -1; n >= MIN_POWER; n--) {
        UInt128 rest = 0;
        for (int word = LONG_WORDS - 1; word >= 0; word--, rest %= 10) {
            rest = rest << 64 | shrinking[word];
            shrinking[word] = (uint64_t)(rest / 10);
        }
        powers[n - MIN_POWER] = leading_bits(shrinking, LONG_WORDS - 1, true);
    }
}

// A float as significand * 2^exponent.
typedef struct Binary {
    uint64_t significand;
    int exponent;
    bool lopsided; // At a power of two, the float below is half as far away as the one above.
} Binary;

static Binary split_bits(uint64_t bits, int digits, int min_exponent) {
    uint64_t hidden_bit = (uint64_t)1 << (digits - 1);
    uint64_t fraction = bits & (hidden_bit - 1);
    int biased = (int)(bits >> (digits - 1));
    if (biased == 0) return (Binary){fraction, min_exponent - digits, false};
    return (Binary){hidden_bit | fraction, biased - 1 + min_exponent - digits,
                    fraction == 0 && biased > 1};
}

static Binary split_float(TypeId id, double value) {
    if (id == TYPE_FLOAT64) return split_bits(load_u64(&value), DBL_MANT_DIG, DBL_MIN_EXP);
    float single = (float)value;
    return split_bits(load_u32(&single), FLT_MANT_DIG, FLT_MIN_EXP);
}

// The whole part of quarters * 2^exponent * power, made odd if there is a fraction, so that it
// compares with even numbers as the exact product does.
static uint64_t scale_quarters(uint64_t quarters, int exponent, const Power *power) {
    uint64_t factor = quarters << (exponent + power->exponent + 1);
    UInt128 low = (UInt128)(uint64_t)power->significand * factor;
    UInt128 high = (power->significand >> 64) * factor + (low >> 64);
    return (uint64_t)(high >> 64) | ((uint64_t)high != 0);
}

static Decimal strip_zeros(uint64_t digits, int exponent) {
    for (; digits % 10000 == 0; exponent += 4)
        digits /= 10000;
    for (; digits % 10 == 0; exponent++)
        digits /= 10;
    return (Decimal){digits, exponent};
}

Decimal float_shortest(TypeId id, double value) {
    // log10(2) and log10(4/3), in units of 2^-32.
    const int64_t log_of_two = 1292913986;
    const int64_t log_of_four_thirds = 536607788;
    pthread_once(&powers_once, fill_powers);
    Binary binary = split_float(id, value);
    int exponent =
        (int)((binary.exponent * log_of_two - binary.lopsided * log_of_four_thirds) >> 32);
    const Power *power = &powers[-exponent - MIN_POWER];

    // All three count quarters of 10^exponent.
    uint64_t quarters = binary.significand * 4;
    uint64_t lower = scale_quarters(quarters - 2 + binary.lopsided, binary.exponent, power);
    uint64_t exact = scale_quarters(quarters, binary.exponent, power);
    uint64_t upper = scale_quarters(quarters + 2, binary.exponent, power);

    uint64_t units = exact / 4;
    uint64_t tens = units / 10;
    if (tens > 0 && tens * 40 > lower) return strip_zeros(tens, exponent + 1);
    if (tens > 0 && (tens + 1) * 40 < upper) return strip_zeros(tens + 1, exponent + 1);

    uint64_t halfway = units * 4 + 2;
    bool above_is_closer = exact > halfway || (exact == halfway && units % 2 == 1);
    bool round_up = units * 4 <= lower || (above_is_closer && (units + 1) * 4 < upper);
    return strip_zeros(units + round_up, exponent);
}

// The C library rounds the exact value. Its decimal point depends on the locale and is skipped.
static Decimal significant_by_printing(double value, int count) {
    char text[48];
    (void)snprintf(text, sizeof text, "%.*e", count - 1, value);
    const char *mark = strrchr(text, 'e');
    Decimal decimal = {.exponent = (int)strtol(mark + 1, NULL, 10) - (count - 1)};
    for (const char *at = text; at < mark; at++)
        if (ascii_is_digit(*at)) decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
    return decimal;
}

static Decimal round_shortest(TypeId id, double value, int count) {
    Decimal shortest = float_shortest(id, value);
    int excess = (int)digits_count(shortest.digits) - count;
    if (excess <= 0) return shortest;
    uint64_t unit = (uint64_t)power_of_ten((unsigned)excess);
    uint64_t dropped = shortest.digits % unit;
    // Only at a half can the shortest digits round otherwise than the value does.
    if (dropped * 2 == unit) return significant_by_printing(value, count);
    return (Decimal){shortest.digits / unit + (dropped * 2 > unit), shortest.exponent + excess};
}

Decimal float_significant(TypeId id, double value) {
    return round_shortest(id, value, id == TYPE_FLOAT32 ? FLT_DIG : DBL_DIG);
}

// A subnormal number has digits beyond its shortest that are not zeros.
Decimal float_rounded(TypeId id, double value, int count) {
    bool is_subnormal = value < (id == TYPE_FLOAT32 ? FLT_MIN : DBL_MIN);
    Decimal decimal =
        is_subnormal ? significant_by_printing(value, count) : round_shortest(id, value, count);
    return strip_zeros(decimal.digits, decimal.exponent);
}
