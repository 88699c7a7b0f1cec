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

static inline uint8_t element_bytes(uint8_t tag) {
    uint8_t kind = tag & 3;
    return kind == LITERAL ? (tag >> 2) + 2 : kind + 1;
}

static inline void measure_elements(const uint8_t *restrict in, size_t count,
                                    uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        out[i] = element_bytes(in[i]);
}

typedef struct Streams {
    const uint8_t *in;
    uint8_t *out;
    size_t in_bytes, out_bytes;
} Streams;

// Decodes the element at `at`, which takes `step` bytes unless it is rare. One that passes the end
// of the input reads slack, and fails the final check.
static inline ALWAYS_INLINE Progress decode_element(Streams streams, size_t at, size_t step,
                                                    size_t done) {
    const uint8_t *element = streams.in + at;
    const Tag *tag = &tags[*element];
    size_t length = tag->length;
    size_t distance = near_distance(tag, element);
    bool is_inside = distance <= done && done + length <= streams.out_bytes;
    uint8_t *to = streams.out + done;
    if (LIKELY(is_inside && distance >= tag->min_distance))
        move_short(to, choose_source(distance, to - distance, element + 1), length);
    else if (is_inside && distance >= length && length - 4 <= 4)
        move_part_of_word(to, to - distance, length);
    else
        return decode_carefully(element, streams.in_bytes - at, to, done, streams.out_bytes - done);
    return (Progress){step, length};
}

// Decodes the elements that start in the first `count` bytes. Returns false if one is malformed.
static inline bool decode_block(Streams streams, size_t count, Progress *progress) {
    uint8_t steps[BLOCK_BYTES];
    measure_elements(streams.in, count, steps);
    size_t at = 0, done = progress->out_bytes;
    while (at < count) {
        Progress step = decode_element(streams, at, steps[at], done);
        if (UNLIKELY(step.in_bytes == 0)) return false;
        at += step.in_bytes;
        done += step.out_bytes;
    }
    *progress = (Progress){progress->in_bytes + at, done};
    return true;
}

// Most 64-bit numbers compress to a pair of elements: a literal of up to four low bytes, and a copy
// of the others from an earlier number. A pair is decoded as one word. For dictionaries of TPC-H's
// keys and prices on Ice Lake, that takes 3.3 ns for each number instead of 5.9.
enum { WORD_BYTES = sizeof(uint64_t), MAX_PAIR_LITERAL = 4, MAX_PAIR_BYTES = 8 };

#ifdef __AVX2__
typedef uint8_t ByteLanes __attribute__((vector_size(32), aligned(1)));
#else
typedef uint8_t ByteLanes __attribute__((vector_size(16), aligned(1)));
#endif

// The size of the pair that would start at each byte, or 0. Since the two lengths add up to a word,
// the two tags have a fixed sum.
static inline void measure_pairs(const uint8_t *in, size_t count, uint8_t *out) {
    enum {
        SUM_WITH_COPY_1 = (WORD_BYTES - 1 - 4) << 2 | COPY_1,
        SUM_WITH_COPY_2 = (WORD_BYTES - 1 - 1) << 2 | COPY_2
    };
    for (size_t i = 0; i < count; i += sizeof(ByteLanes)) {
        ByteLanes literals = *(const ByteLanes *)(in + i);
        ByteLanes copies = {0}; // Stay 0 unless a short literal comes first.
#pragma GCC unroll 4
        for (size_t size = 0; size < MAX_PAIR_LITERAL; size++) {
            ByteLanes has_size = (ByteLanes)(literals == (uint8_t)(size << 2));
            copies |= *(const ByteLanes *)(in + i + 2 + size) & has_size;
        }
        ByteLanes fills_word = (ByteLanes)((literals + (copies & 31) == SUM_WITH_COPY_1) |
                                           (literals + copies == SUM_WITH_COPY_2));
        ByteLanes sizes = (literals >> 2) + 3 + (copies & 3);
        *(ByteLanes *)(out + i) = sizes & fills_word & (ByteLanes)(copies != 0);
    }
}

// Goes on from `from` up to a step of 0, a copy that takes bytes of its own word or from before
// the output, or the end of the output.
static inline Progress decode_pairs(Streams streams, const uint8_t *steps, Progress from) {
    static const uint64_t low_bytes[MAX_PAIR_LITERAL] = {0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF};
    size_t at = from.in_bytes, done = from.out_bytes;
    for (; steps[at] > 0 && done + WORD_BYTES <= streams.out_bytes; done += WORD_BYTES) {
        const uint8_t *pair = streams.in + at;
        size_t size = pair[0] >> 2;
        const uint8_t *copy = pair + 2 + size;
        size_t distance = near_distance(&tags[*copy], copy);
        if (UNLIKELY(distance < WORD_BYTES || distance > done)) break;
        uint64_t earlier = load_u64(streams.out + done - distance);
        uint64_t word = (load_u64(pair + 1) & low_bytes[size]) | (earlier & ~low_bytes[size]);
        at += steps[at];
        memcpy(streams.out + done, &word, sizeof word);
    }
    return (Progress){at, done};
}

// The same as decode_block, for a block of mostly pairs. Counts the elements that are in none.
static NO_INLINE bool decode_block_of_pairs(Streams streams, size_t count, Progress *progress,
                                            size_t *unpaired) {
    uint8_t steps[BLOCK_BYTES + MAX_PAIR_BYTES];
    measure_pairs(streams.in, count, steps);
    memset(steps + count, 0, MAX_PAIR_BYTES);
    Progress block = {0, progress->out_bytes};
    while (block.in_bytes < count) {
        block = decode_pairs(streams, steps, block);
        if (block.in_bytes >= count) break;
        Progress step = decode_element(streams, block.in_bytes,
                                       element_bytes(streams.in[block.in_bytes]), block.out_bytes);
        if (UNLIKELY(step.in_bytes == 0)) return false;
        block.in_bytes += step.in_bytes;
        block.out_bytes += step.out_bytes;
        ++*unpaired;
    }
    *progress = (Progress){progress->in_bytes + block.in_bytes, block.out_bytes};
    return true;
}

// An element outside a pair costs a mispredicted branch. After a block with many, pairs are not
// looked for in the next few.
enum { MAX_UNPAIRED = 48, BLOCKS_TO_REST = 31 };

static bool decompress(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    Progress progress = {0};
    size_t blocks_to_rest = 1; // The first has little to copy from.
    while (progress.in_bytes < in_bytes) {
        Streams rest = {in + progress.in_bytes, out, in_bytes - progress.in_bytes, out_bytes};
        size_t count = MIN(rest.in_bytes, BLOCK_BYTES);
        if (blocks_to_rest > 0) {
            blocks_to_rest--;
            if (!decode_block(rest, count, &progress)) return false;
            continue;
        }
        size_t unpaired = 0;
        if (!decode_block_of_pairs(rest, count, &progress, &unpaired)) return false;
        if (unpaired > MAX_UNPAIRED) blocks_to_rest = BLOCKS_TO_REST;
    }
    return progress.in_bytes == in_bytes && progress.out_bytes == out_bytes;
}

const SnappyKernels PER_CPU(snappy_kernels) = {.decompress = decompress};
