#include "kernel/snappy_compress.h"

#include "base/hash.h"

// An element's tag byte has its kind in the low two bits and a size in the rest.
enum { LITERAL, COPY_1, COPY_2 };

enum {
    MAX_SHORT_LITERAL = 60, // A longer one's length follows the tag.
    MIN_COPY = 4,
    MAX_COPY_1 = 11,
    MAX_COPY_1_DISTANCE = 2047,
    MAX_COPY_2 = 64,
};

// Hashing five bytes instead of four finds longer matches in text. With six, timestamps that differ
// in their low three bytes are not compressed at all.
enum { TABLE_BITS = 14, HASHED_BYTES = 5 };

// After each 32 bytes without a match the search steps one byte further at a time. It starts over
// now and then, or noise such as a page's levels would make it step over the values too.
enum { PATIENCE_BYTES = 32, RESTART_BYTES = 4096 };

// No match starts this close to the end, so that the search can load whole words.
enum { MARGIN_BYTES = 16 };

// Holds the low 16 bits of where each hash was last seen, which is all that a copy can reach back.
// So the window slides without the table ever being cleared.
typedef struct Table {
    uint16_t *places;
    unsigned shift;
} Table;

static inline uint16_t *slot_of(Table table, uint64_t word) {
    return &table.places[word * (HASH_MULTIPLIER << (64 - 8 * HASHED_BYTES)) >> table.shift];
}

// Writes nothing for no bytes.
static inline uint8_t *put_literal(uint8_t *out, const uint8_t *from, size_t length) {
    if (LIKELY(length <= 16)) {
        *out = (uint8_t)((length - 1) << 2 | LITERAL);
        memcpy(out + 1, from, 16);
        return out + length + (length > 0);
    }
    uint32_t stored = (uint32_t)length - 1;
    size_t extra_bytes = length <= MAX_SHORT_LITERAL ? 0 : divide_up(bit_width(stored), 8);
    *out++ = (uint8_t)((extra_bytes ? MAX_SHORT_LITERAL - 1 + extra_bytes : stored) << 2 | LITERAL);
    memcpy(out, &stored, sizeof stored);
    memcpy(out + extra_bytes, from, length);
    return out + extra_bytes + length;
}

// Which form fits is as good as random, so both are made and one is picked without a branch.
static inline uint8_t *put_one_copy(uint8_t *out, uint32_t distance, uint32_t length) {
    uint32_t near = COPY_1 | (length - MIN_COPY) << 2 | distance >> 8 << 5 | distance << 8;
    uint32_t far = COPY_2 | (length - 1) << 2 | distance << 8;
    uint32_t is_near = (length <= MAX_COPY_1) & (distance <= MAX_COPY_1_DISTANCE);
    uint32_t element = far ^ ((near ^ far) & -is_near);
    memcpy(out, &element, sizeof element);
    return out + 3 - is_near;
}

static inline uint8_t *put_copy(uint8_t *out, size_t distance, size_t length) {
    while (UNLIKELY(length > MAX_COPY_2)) {
        size_t part = MIN(length - MIN_COPY, (size_t)MAX_COPY_2);
        out = put_one_copy(out, (uint32_t)distance, (uint32_t)part);
        length -= part;
    }
    return put_one_copy(out, (uint32_t)distance, (uint32_t)length);
}

// Where the input, from `at` on, stops repeating what lies `distance` before.
static inline size_t match_end(const uint8_t *in, size_t at, size_t distance, size_t in_bytes) {
    for (; at + sizeof(uint64_t) <= in_bytes; at += sizeof(uint64_t)) {
        uint64_t difference = load_u64(in + at) ^ load_u64(in + at - distance);
        if (difference) return at + (size_t)__builtin_ctzll(difference) / 8;
    }
    return at;
}

static size_t compress(const uint8_t *in, size_t in_bytes, uint8_t *out) {
    const uint8_t *start = out;
    uint16_t places[1 << TABLE_BITS];
    unsigned bits = MIN(bit_width(in_bytes | 1), (unsigned)TABLE_BITS);
    Table table = {places, 64 - bits};
    memset(places, 0, sizeof *places << bits);

    size_t written = 0; // The input before this is in `out`.
    for (size_t at = 1; at + MARGIN_BYTES < in_bytes;) {
        uint64_t word = load_u64(in + at);
        uint16_t *slot = slot_of(table, word);
        size_t distance = (uint16_t)(at - *slot);
        *slot = (uint16_t)at;
        if (load_u32(in + at - distance) != (uint32_t)word || UNLIKELY(distance == 0)) {
            at += 1 + (at - written) % RESTART_BYTES / PATIENCE_BYTES;
            continue;
        }
        size_t end = match_end(in, at + MIN_COPY, distance, in_bytes);
        out = put_literal(out, in + written, at - written);
        out = put_copy(out, distance, end - at);
        *slot_of(table, word >> 8) = (uint16_t)(at + 1);
        *slot_of(table, load_u64(in + end - 1)) = (uint16_t)(end - 1);
        written = at = end;
    }
    return (size_t)(put_literal(out, in + written, in_bytes - written) - start);
}

const SnappyCompressKernels PER_CPU(snappy_compress_kernels) = {.compress = compress};
