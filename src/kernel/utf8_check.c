#include "kernel/utf8_check.h"

// A byte is judged by itself and the three before it. A block's leads can be counted in one byte.
enum { CONTEXT_BYTES = 3, BLOCK_BYTES = 256 - 32 };

static inline uint8_t all_if(bool condition) {
    return (uint8_t)-condition;
}

// Not zero if the byte at `at` breaks table 3-7 of the Unicode standard.
static inline ALWAYS_INLINE uint8_t fault_at(const uint8_t *at) {
    uint8_t byte = at[0], before = at[-1];
    uint8_t must_continue =
        all_if(before >= 0xC0) | all_if(at[-2] >= 0xE0) | all_if(at[-3] >= 0xF0);
    uint8_t fault = must_continue ^ all_if((byte & 0xC0) == 0x80);
    fault |= all_if((byte & 0xFE) == 0xC0) | all_if(byte > 0xF4);
    uint8_t below_a0 = all_if(byte < 0xA0), below_90 = all_if(byte < 0x90);
    uint8_t overlong = (all_if(before == 0xE0) & below_a0) | (all_if(before == 0xF0) & below_90);
    uint8_t surrogate = all_if(before == 0xED) & ~below_a0;
    uint8_t too_large = all_if(before == 0xF4) & ~below_90;
    return fault | overlong | surrogate | too_large;
}

static inline ALWAYS_INLINE bool check_block(const uint8_t *block, uint64_t *sequences) {
    uint8_t bits = block[-1] | block[-2] | block[-3];
    uint8_t all_bits = 0;
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        all_bits |= block[i];
    if ((bits | all_bits) < 0x80) return true;

    uint8_t faults = 0, leads = 0;
    for (size_t i = 0; i < BLOCK_BYTES; i++) {
        faults |= fault_at(block + i);
        leads += block[i] >= 0xC0;
    }
    *sequences += leads;
    return faults == 0;
}

// The last block has zeros after the text, which show a character that is cut short.
static bool check(const char *text, size_t length, uint64_t *sequences) {
    *sequences = 0;
    for (size_t at = 0; at <= length; at += BLOCK_BYTES) {
        const uint8_t *block = (const uint8_t *)text + at;
        uint8_t padded[CONTEXT_BYTES + BLOCK_BYTES];
        if (at == 0 || length - at < BLOCK_BYTES) {
            size_t context = at == 0 ? 0 : CONTEXT_BYTES;
            memset(padded, 0, sizeof padded);
            memcpy(padded + CONTEXT_BYTES - context, block - context,
                   context + MIN(length - at, BLOCK_BYTES));
            block = padded + CONTEXT_BYTES;
        }
        if (!check_block(block, sequences)) return false;
    }
    return true;
}

const Utf8Kernels PER_CPU(utf8_kernels) = {.check = check};
