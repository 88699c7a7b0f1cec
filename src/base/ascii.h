// Character classes that ignore the locale.
#pragma once

#include "base/base.h"

static inline bool ascii_is_digit(char character) {
    return character >= '0' && character <= '9';
}

static inline bool ascii_is_space(char character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static inline char ascii_lower(char character) {
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

static inline bool ascii_is_letter(char character) {
    return ascii_lower(character) >= 'a' && ascii_lower(character) <= 'z';
}

enum { NOT_A_DIGIT = 16 };

// The value of a digit in any base up to 16. So it is a digit of a base if this is below the base.
static inline int ascii_digit_value(char character) {
    if (ascii_is_digit(character)) return character - '0';
    char letter = ascii_lower(character);
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : NOT_A_DIGIT;
}

// The byte that two hexadecimal digits spell, or -1. It reads the second only if the first is one.
static inline int ascii_hex_byte(const char *digits) {
    int high = ascii_digit_value(digits[0]);
    int low = high == NOT_A_DIGIT ? NOT_A_DIGIT : ascii_digit_value(digits[1]);
    return low == NOT_A_DIGIT ? -1 : high * 16 + low;
}
