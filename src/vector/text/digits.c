// Decimal output, two digits to a division.
#include "vector/text/digits.h"

#include "vector/type.h"

const char digit_pairs[201] = "0001020304050607080910111213141516171819"
                              "2021222324252627282930313233343536373839"
                              "4041424344454647484950515253545556575859"
                              "6061626364656667686970717273747576777879"
                              "8081828384858687888990919293949596979899";

unsigned digits_count(uint64_t number) {
    // 1233 / 4096 is just below log10(2), so the guess is right or one too small.
    unsigned guess = bit_width(number) * 1233 / 4096;
    return MAX(1, guess + (number >= (uint64_t)power_of_ten(guess)));
}

// The four pairs do not wait for each other's divisions.
static void write_eight(char *out, uint32_t number) {
    uint32_t high = number / 10000;
    uint32_t low = number % 10000;
    out = digits_write_pair(digits_write_pair(out, high / 100), high % 100);
    digits_write_pair(digits_write_pair(out, low / 100), low % 100);
}

char *digits_write(char *out, uint64_t number, unsigned width) {
    unsigned needed = digits_count(number);
    unsigned count = MAX(needed, width);
    char *end = out + count;
    for (; count >= 8; count -= 8, number /= 100000000)
        write_eight(out + count - 8, (uint32_t)(number % 100000000));
    for (; count >= 2; count -= 2, number /= 100)
        digits_write_pair(out + count - 2, number % 100);
    if (count == 1) *out = (char)('0' + number);
    return end;
}

char *digits_write_128(char *out, UInt128 number, unsigned width) {
    enum { CHUNK_DIGITS = 19 };
    if (number <= UINT64_MAX) return digits_write(out, (uint64_t)number, width);
    uint64_t chunk = (uint64_t)power_of_ten(CHUNK_DIGITS);
    UInt128 head = number / chunk;
    out = digits_write_128(out, head, width > CHUNK_DIGITS ? width - CHUNK_DIGITS : 0);
    return digits_write(out, (uint64_t)(number - head * chunk), CHUNK_DIGITS);
}
