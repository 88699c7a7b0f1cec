#include "kernel/letter_case.h"

// In UTF-8:    Ѐ-Џ       А-П       Р-Я
// capitals     D0 80-8F  D0 90-9F  D0 A0-AF
// lower case   D1 90-9F  D0 B0-BF  D1 80-8F

// `amount` if the byte lies in the range, and otherwise zero.
static inline ALWAYS_INLINE uint8_t within(uint8_t byte, uint8_t low, uint8_t high, int amount) {
    return (uint8_t)(byte - low) <= (uint8_t)(high - low) ? (uint8_t)amount : 0;
}

static inline ALWAYS_INLINE uint8_t when(uint8_t byte, uint8_t wanted, uint8_t amount) {
    return byte == wanted ? amount : 0;
}

static inline ALWAYS_INLINE uint8_t to_lower_step(uint8_t before, uint8_t byte, uint8_t after) {
    uint8_t first = within(after, 0x80, 0x8F, 1) | within(after, 0xA0, 0xAF, 1);
    uint8_t second = within(byte, 0x80, 0x8F, 0x10) | within(byte, 0x90, 0x9F, 0x20) |
                     within(byte, 0xA0, 0xAF, -0x20);
    return within(byte, 'A', 'Z', 'a' - 'A') | when(byte, 0xD0, first) | when(before, 0xD0, second);
}

static inline ALWAYS_INLINE uint8_t to_upper_step(uint8_t before, uint8_t byte, uint8_t after) {
    uint8_t second = within(byte, 0x80, 0x8F, 0x20) | within(byte, 0x90, 0x9F, -0x10);
    return within(byte, 'a', 'z', 'A' - 'a') | when(byte, 0xD1, within(after, 0x80, 0x9F, -1)) |
           when(before, 0xD0, within(byte, 0xB0, 0xBF, -0x20)) | when(before, 0xD1, second);
}

static void change(const uint8_t *restrict text, size_t length, bool to_upper,
                   uint8_t *restrict out) {
    const uint8_t *before = text - 1;
    for (size_t i = 0; to_upper && i < length; i++)
        out[i] = (uint8_t)(text[i] + to_upper_step(before[i], text[i], text[i + 1]));
    for (size_t i = 0; !to_upper && i < length; i++)
        out[i] = (uint8_t)(text[i] + to_lower_step(before[i], text[i], text[i + 1]));
}

// Besides those letters, it knows that the signs of Latin-1 other than µ, and the dashes and quotes
// from U+2000 on, have no case.
static bool has_other_letters(const uint8_t *text, size_t length) {
    uint8_t any = 0;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = text[i];
        uint8_t after = text[i + 1];
        uint8_t is_known = when(byte, 0xD0, 1) | when(byte, 0xD1, within(after, 0x80, 0x9F, 1)) |
                           when(byte, 0xC2, after != 0xB5) | when(byte, 0xE2, after == 0x80);
        any |= within(byte, 0xC0, 0xFF, 1) ^ is_known;
    }
    return any;
}

const CaseKernels PER_CPU(case_kernels) = {.change = change,
                                           .has_other_letters = has_other_letters};
