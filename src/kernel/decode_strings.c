#include "kernel/decode_strings.h"

// Like string_make, with no branch on the length. It reads twelve bytes whatever the length.
static inline String make_view(const uint8_t *text, uint32_t length) {
    static const uint8_t masks[2 * STRING_INLINE_BYTES] = {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF,
                                                           0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};
    int64_t spare_bytes = STRING_INLINE_BYTES - (int64_t)length;
    uint64_t is_long = (uint64_t)(spare_bytes >> 63);
    const uint8_t *mask = masks + ((uint64_t)spare_bytes & ~is_long);
    uint64_t prefix = load_u32(text) & load_u32(mask);
    uint64_t rest = load_u64(text + STRING_PREFIX_BYTES) & load_u64(mask + STRING_PREFIX_BYTES);
    return (String){
        .words = {length | prefix << 32, ((uintptr_t)text & is_long) | (rest & ~is_long)}};
}

static uint8_t *split_prefixed(uint8_t *data, const uint8_t *end, size_t count, String *out) {
    for (size_t i = 0; i < count; i++) {
        uint32_t length = load_u32(data);
        if (UNLIKELY(length > STRING_MAX_BYTES || sizeof length + length > (size_t)(end - data)))
            return NULL;
        out[i] = make_view(data + sizeof length, length);
        memset(data, 0, sizeof length);
        data += sizeof length + length;
    }
    return data;
}

static inline bool is_continuation(uint8_t byte) {
    return (byte & 0xC0) == 0x80;
}

static bool split_by_lengths(const uint8_t *data, const uint32_t *lengths, size_t count,
                             String *out) {
    bool splits_character = false;
    for (size_t i = 0; i < count; i++) {
        String string = make_view(data, lengths[i]);
        splits_character |= is_continuation((uint8_t)string.prefix[0]);
        out[i] = string;
        data += lengths[i];
    }
    return !splits_character;
}

// Whether a byte may stand where it does depends only on the three before it, so a block of bytes
// is checked with no branch and no state, which the compiler vectorises.
enum { LOOK_BACK = 3, UTF8_BLOCK = 256 };

static inline uint8_t is_misplaced(const uint8_t *at) {
    uint8_t byte = at[0];
    uint8_t previous = at[-1];
    uint8_t must_continue = (previous >= 0xC0) | (at[-2] >= 0xE0) | (at[-3] >= 0xF0);
    uint8_t never_valid = (byte > 0xF4) | ((byte & 0xFE) == 0xC0);
    uint8_t overlong = ((previous == 0xE0) & (byte < 0xA0)) | ((previous == 0xF0) & (byte < 0x90));
    uint8_t surrogate = (previous == 0xED) & (byte > 0x9F);
    uint8_t too_large = (previous == 0xF4) & (byte > 0x8F);
    return (must_continue ^ is_continuation(byte)) | never_valid | overlong | surrogate | too_large;
}

// The same, where no character nearby has more than two bytes.
static inline uint8_t is_misplaced_in_short(const uint8_t *at) {
    return ((at[-1] >= 0xC0) ^ is_continuation(at[0])) | ((at[0] & 0xFE) == 0xC0);
}

static inline bool block_is_utf8(const uint8_t *block) {
    uint8_t highest = 0;
    for (size_t i = 0; i < UTF8_BLOCK; i++)
        highest = MAX(highest, block[i]);
    for (size_t i = 1; i <= LOOK_BACK; i++)
        highest = MAX(highest, *(block - i));
    if (highest < 0x80) return true;

    uint8_t misplaced = 0;
    if (highest < 0xE0) {
        for (size_t i = 0; i < UTF8_BLOCK; i++)
            misplaced |= is_misplaced_in_short(block + i);
    } else {
        for (size_t i = 0; i < UTF8_BLOCK; i++)
            misplaced |= is_misplaced(block + i);
    }
    return !misplaced;
}

// Checks the first or last block, with zeros for what lies outside the text.
static bool edge_is_utf8(const uint8_t *text, size_t length, size_t at) {
    uint8_t padded[LOOK_BACK + UTF8_BLOCK] = {0};
    size_t before = MIN(at, LOOK_BACK);
    memcpy(padded + LOOK_BACK - before, text + at - before, before + MIN(length - at, UTF8_BLOCK));
    return block_is_utf8(padded + LOOK_BACK);
}

static bool is_utf8(const uint8_t *text, size_t length) {
    if (!edge_is_utf8(text, length, 0)) return false;
    size_t at = UTF8_BLOCK;
    for (; at + UTF8_BLOCK <= length; at += UTF8_BLOCK)
        if (!block_is_utf8(text + at)) return false;
    return at > length || edge_is_utf8(text, length, at);
}

const DecodeStringKernels PER_CPU(decode_string_kernels) = {
    .split_prefixed = split_prefixed, .split_by_lengths = split_by_lengths, .is_utf8 = is_utf8};
