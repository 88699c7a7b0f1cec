#include "kernel/snappy.h"

// An element's tag byte has its kind in the low two bits and a size in the rest. A literal's bytes
// follow. A copy repeats earlier output, and its distance follows in one, two or four bytes.
enum { LITERAL, COPY_1, COPY_2, COPY_4 };

// From this size on, a literal's length follows the tag in one to four bytes.
enum { FIRST_LONG_LITERAL = 60 };

// What a tag says, for the elements that the fast loop takes.
typedef struct Tag {
    uint16_t length;
    uint16_t distance_mask, distance_high; // For the two bytes that follow; to add to them.
    uint16_t min_distance; // Below it a copy overlaps itself or is near. Rare ones never reach it.
} Tag;

// In a column of 64-bit numbers, each copies its high bytes from one just before it.
enum { NEAR_DISTANCE = 2 * sizeof(uint64_t) };

#define LITERAL_TAG(size)                                                                          \
    { (size) + 1, 0, 0, (size) >= FIRST_LONG_LITERAL }
#define COPY_1_TAG(size)                                                                           \
    { (size) % 8 + 4, 0xFF, (size) / 8 * 256, NEAR_DISTANCE + 1 }
#define COPY_2_TAG(size)                                                                           \
    { (size) + 1, 0xFFFF, 0, (size) + 1 }
#define COPY_4_TAG(size)                                                                           \
    { (size) + 1, 0, 0, 1 }
#define TAGS_1(size) LITERAL_TAG(size), COPY_1_TAG(size), COPY_2_TAG(size), COPY_4_TAG(size)
#define TAGS_4(size) TAGS_1(size), TAGS_1((size) + 1), TAGS_1((size) + 2), TAGS_1((size) + 3)
#define TAGS_16(size) TAGS_4(size), TAGS_4((size) + 4), TAGS_4((size) + 8), TAGS_4((size) + 12)
static const Tag tags[256] = {TAGS_16(0), TAGS_16(16), TAGS_16(32), TAGS_16(48)};

static inline size_t near_distance(const Tag *tag, const uint8_t *element) {
    uint16_t next_bytes;
    memcpy(&next_bytes, element + 1, sizeof next_bytes);
    return (size_t)(next_bytes & tag->distance_mask) + tag->distance_high;
}

// Whether an element is a literal, with no distance, or a copy is as good as random. GCC turns the
// choice into a branch if it can see how the two sources are worked out.
static inline const uint8_t *choose_source(size_t distance, const uint8_t *earlier,
                                           const uint8_t *literal) {
    __asm__("" : "+r"(earlier), "+r"(literal));
    const uint8_t *from = distance ? earlier : literal;
    __asm__("" : "+r"(from));
    return from;
}

// Moves up to 64 bytes in whole strides. What it moves beyond `length` is overwritten later.
static inline void move_short(uint8_t *out, const uint8_t *from, size_t length) {
    typedef uint8_t Stride __attribute__((vector_size(32), aligned(1)));
    *(Stride *)out = *(const Stride *)from;
    if (UNLIKELY(length > sizeof(Stride))) ((Stride *)out)[1] = ((const Stride *)from)[1];
}

// Moves 4 to 8 bytes. It loads no more than the last such copy stored, so the CPU can forward that
// store instead of waiting for it.
static inline void move_part_of_word(uint8_t *out, const uint8_t *from, size_t length) {
    size_t extra = length - sizeof(uint32_t);
    uint64_t word = load_u32(from) | (uint64_t)load_u32(from + extra) << 8 * extra;
    memcpy(out, &word, sizeof word);
}

// A copy that may overlap its own output, and then repeats a pattern.
static inline void repeat_output(uint8_t *out, size_t distance, size_t length) {
    if (distance > sizeof(uint64_t)) {
        for (size_t done = 0; done < length; done += sizeof(uint64_t))
            memcpy(out + done, out + done - distance, sizeof(uint64_t));
        return;
    }
    // The most whole patterns that a word holds, in bytes.
    static const uint8_t strides[] = {0, 8, 8, 6, 8, 5, 6, 7, 8};
    uint64_t word = load_u64(out - distance) & (UINT64_MAX >> (64 - 8 * distance));
    for (size_t filled = distance; filled < sizeof word; filled *= 2)
        word |= word << 8 * filled;
    for (size_t done = 0; done < length; done += strides[distance])
        memcpy(out + done, &word, sizeof word);
}

typedef struct Progress {
    size_t in_bytes, out_bytes;
} Progress;

// Decodes any element, with every check. Makes no progress if it is malformed.
static inline Progress decode_carefully(const uint8_t *in, size_t in_left, uint8_t *out,
                                        size_t done, size_t out_left) {
    size_t kind = in[0] & 3;
    size_t size = in[0] >> 2;
    size_t length = tags[in[0]].length;
    if (kind == LITERAL) {
        size_t length_bytes = size < FIRST_LONG_LITERAL ? 0 : size - FIRST_LONG_LITERAL + 1;
        if (length_bytes > 0) length = (load_u64(in + 1) & ((1ULL << 8 * length_bytes) - 1)) + 1;
        size_t in_bytes = 1 + length_bytes + length;
        if (in_bytes > in_left || length > out_left) return (Progress){0};
        memcpy(out, in + 1 + length_bytes, length);
        return (Progress){in_bytes, length};
    }
    size_t distance = kind == COPY_4 ? load_u32(in + 1) : near_distance(&tags[in[0]], in);
    size_t in_bytes = 1 + (kind == COPY_4 ? sizeof(uint32_t) : kind);
    if (in_bytes > in_left || length > out_left || distance == 0 || distance > done)
        return (Progress){0};
    repeat_output(out, distance, length);
    return (Progress){in_bytes, length};
}

// No element can be found before the one before it is measured. Measuring one at every byte of a
// block vectorises, and leaves a load and an addition between two elements.
enum { BLOCK_BYTES = 1024 };

static inline void measure_elements(const uint8_t *restrict in, size_t count,
                                    uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        uint8_t kind = in[i] & 3;
        out[i] = kind == LITERAL ? (in[i] >> 2) + 2 : kind + 1;
    }
}

// An element that passes the end of the input reads slack, and fails the final check.
static bool decompress(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    uint8_t steps[BLOCK_BYTES];
    size_t done = 0;
    size_t start = 0;
    for (size_t at; start < in_bytes; start += at) {
        const uint8_t *block = in + start;
        size_t count = MIN(in_bytes - start, BLOCK_BYTES);
        measure_elements(block, count, steps);
        for (at = 0; at < count;) {
            const Tag *tag = &tags[block[at]];
            size_t length = tag->length;
            size_t distance = near_distance(tag, block + at);
            bool is_inside = distance <= done && done + length <= out_bytes;
            uint8_t *to = out + done;
            Progress step = {steps[at], length};
            if (LIKELY(is_inside && distance >= tag->min_distance))
                move_short(to, choose_source(distance, to - distance, block + at + 1), length);
            else if (is_inside && distance >= length && length - 4 <= 4)
                move_part_of_word(to, to - distance, length);
            else
                step =
                    decode_carefully(block + at, in_bytes - start - at, to, done, out_bytes - done);
            if (UNLIKELY(step.in_bytes == 0)) return false;
            at += step.in_bytes;
            done += step.out_bytes;
        }
    }
    return start == in_bytes && done == out_bytes;
}

const SnappyKernels PER_CPU(snappy_kernels) = {.decompress = decompress};
