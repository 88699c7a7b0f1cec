#include "kernel/decode.h"

#include "base/bitmap.h"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

// Eight packed numbers fill a whole number of bytes.
enum { GROUP = 8 };

static inline ALWAYS_INLINE uint32_t packed_u32(const uint8_t *packed, unsigned bits, size_t at) {
    size_t bit = at * bits;
    return (uint32_t)((load_u64(packed + bit / 8) >> (bit % 8)) & (((uint64_t)1 << bits) - 1));
}

static inline ALWAYS_INLINE void unpack_groups_loop(const uint8_t *restrict packed, unsigned bits,
                                                    size_t groups, uint32_t *restrict out) {
    for (size_t group = 0; group < groups; group++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++)
            out[group * GROUP + i] = packed_u32(packed + group * bits, bits, i);
    }
}

// A number and the up to seven bits before it must fit a 32-bit lane.
enum { MAX_LANE_BITS = 25 };

#if defined(__AVX2__)
// Each half of the register loads four numbers, and a shuffle gives each lane its own bytes.
static void unpack_groups(const uint8_t *packed, unsigned bits, size_t groups, uint32_t *out) {
    if (bits > MAX_LANE_BITS) {
        unpack_groups_loop(packed, bits, groups, out);
        return;
    }
    size_t upper_byte = bits / 2;
    int upper_bit = bits % 2 ? 4 : 0;
    __m256i starts = _mm256_add_epi32(
        _mm256_mullo_epi16(_mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3), _mm256_set1_epi32((int)bits)),
        _mm256_set_m128i(_mm_set1_epi32(upper_bit), _mm_setzero_si128()));
    __m256i shuffle = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((1 << bits) - 1);
    for (size_t group = 0; group < groups; group++, packed += bits) {
        __m256i bytes =
            _mm256_loadu2_m128i((const __m128i *)(packed + upper_byte), (const __m128i *)packed);
        __m256i lanes = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle), shifts);
        _mm256_storeu_si256((__m256i *)(out + group * GROUP), _mm256_and_si256(lanes, mask));
    }
}
#elif defined(__ARM_NEON)
// The four numbers that begin at the bits `starts`. A table look-up gives each lane its own bytes.
static inline ALWAYS_INLINE uint32x4_t unpack_four(const uint8_t *packed, uint32x4_t starts,
                                                   uint32_t mask) {
    uint8x16_t places = vreinterpretq_u8_u32((starts >> 3) * 0x01010101 + 0x03020100);
    uint32x4_t lanes = vreinterpretq_u32_u8(vqtbl1q_u8(vld1q_u8(packed), places));
    return (lanes >> (starts & 7)) & mask;
}

static void unpack_groups(const uint8_t *packed, unsigned bits, size_t groups, uint32_t *out) {
    if (bits > MAX_LANE_BITS) {
        unpack_groups_loop(packed, bits, groups, out);
        return;
    }
    uint32x4_t starts = (uint32x4_t){0, 1, 2, 3} * bits;
    uint32_t mask = (1U << bits) - 1;
    for (size_t group = 0; group < groups; group++, packed += bits, out += GROUP) {
        vst1q_u32(out, unpack_four(packed, starts, mask));
        vst1q_u32(out + GROUP / 2, unpack_four(packed + bits / 2, starts + bits % 2 * 4, mask));
    }
}
#else
#define UNPACK_CASE(bits)                                                                          \
    case bits:                                                                                     \
        unpack_groups_loop(packed, bits, groups, out);                                             \
        break
#define UNPACK_FOUR_CASES(bits)                                                                    \
    UNPACK_CASE(bits);                                                                             \
    UNPACK_CASE((bits) + 1);                                                                       \
    UNPACK_CASE((bits) + 2);                                                                       \
    UNPACK_CASE((bits) + 3)

// With a constant width every offset and shift is a constant too.
static void unpack_groups(const uint8_t *packed, unsigned bits, size_t groups, uint32_t *out) {
    switch (bits) {
        UNPACK_FOUR_CASES(1);
        UNPACK_FOUR_CASES(5);
        UNPACK_FOUR_CASES(9);
        UNPACK_FOUR_CASES(13);
        UNPACK_FOUR_CASES(17);
    default: unpack_groups_loop(packed, bits, groups, out); break;
    }
}
#endif

static void unpack_u32(const uint8_t *packed, unsigned bits, size_t first, size_t count,
                       uint32_t *out) {
    for (; count > 0 && first % GROUP != 0; count--)
        *out++ = packed_u32(packed, bits, first++);
    unpack_groups(packed + first / GROUP * bits, bits, divide_up(count, GROUP), out);
}

static void unpack_u64(const uint8_t *restrict packed, unsigned bits, size_t first, size_t count,
                       uint64_t *restrict out) {
    enum { MAX_ONE_LOAD_BITS = 57 };
    uint64_t mask = bits == 64 ? UINT64_MAX : ((uint64_t)1 << bits) - 1;
    for (size_t i = 0, bit = first * bits; i < count; i++, bit += bits) {
        uint64_t word = load_u64(packed + bit / 8) >> (bit % 8);
        if (bits > MAX_ONE_LOAD_BITS) word |= (uint64_t)packed[bit / 8 + 8] << 1 << (63 - bit % 8);
        out[i] = word & mask;
    }
}

static void unpack_booleans(const uint8_t *restrict packed, size_t first, size_t count,
                            uint8_t *restrict out) {
    for (size_t i = 0; i < count; i += 8) {
        uint64_t eight = (load_u32(packed + (first + i) / 8) >> (first % 8)) & 0xFF;
        // Byte n keeps bit n, and adding 0x7F carries any set bit to the top of its byte.
        uint64_t own_bits = (eight * 0x0101010101010101) & 0x8040201008040201;
        uint64_t booleans = ((own_bits + 0x7F7F7F7F7F7F7F7F) >> 7) & 0x0101010101010101;
        memcpy(out + i, &booleans, sizeof booleans);
    }
}

static inline ALWAYS_INLINE void join_loop(const uint8_t *restrict streams, size_t stride,
                                           size_t width, size_t count, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = streams[byte * stride + i];
}

static void join_streams(const uint8_t *streams, size_t stride, size_t width, size_t count,
                         uint8_t *out) {
    switch (width) {
    case 4: join_loop(streams, stride, 4, count, out); break;
    case 8: join_loop(streams, stride, 8, count, out); break;
    default: join_loop(streams, stride, width, count, out); break;
    }
}

// Works backwards, so no value is overwritten before it moves, and a word of bits at a time, so
// that where the gaps fall costs no mispredicted branch.
static inline ALWAYS_INLINE void spread_loop(uint8_t *values, size_t width, size_t present,
                                             size_t count, const uint64_t *bits, size_t first_bit,
                                             const uint8_t *restrict filler) {
    while (count > present) {
        size_t last_bit = first_bit + count - 1;
        size_t length = MIN(last_bit % 64 + 1, count);
        uint64_t in_range = UINT64_MAX >> (64 - length);
        uint64_t set = (bits[last_bit / 64] >> (last_bit % 64 + 1 - length)) & in_range;
        size_t moving = (size_t)__builtin_popcountll(set);
        count -= length;
        present -= moving;

        uint8_t held[64 * 16];
        uint8_t *places = values + count * width;
        memcpy(held, values + present * width, moving * width);
        for (size_t i = 0; i < length; i++)
            memcpy(places + i * width, filler, width);
        for (const uint8_t *next = held; set; set &= set - 1, next += width)
            memcpy(places + (size_t)__builtin_ctzll(set) * width, next, width);
    }
}

#ifdef __AVX2__
// Spreads the last places a register at a time, and leaves fewer than a register's worth. Values
// are one or more 32-bit lanes, and a present lane takes the one numbered by those before it.
static inline ALWAYS_INLINE void spread_lanes(uint8_t *values, size_t width, size_t *present,
                                              size_t *count, const uint64_t *bits, size_t first_bit,
                                              const uint8_t *filler) {
    const uint64_t each_byte = 0x0101010101010101;
    size_t length = sizeof(__m256i) / width;
    uint64_t bit_of_lane = width == 4   ? 0x8040201008040201
                           : width == 8 ? 0x0808040402020101
                                        : 0x0202020201010101;
    __m256i fillers;
    for (size_t i = 0; i < length; i++)
        memcpy((uint8_t *)&fillers + i * width, filler, width);

    size_t sources = *present;
    size_t places = *count;
    while (places >= length && places > sources) {
        places -= length;
        size_t bit = first_bit + places;
        const uint8_t *bytes = (const uint8_t *)bits;
        uint64_t two_bytes = bytes[bit / 8] | (uint64_t)bytes[(bit + length - 1) / 8] << 8;
        uint64_t set = two_bytes >> bit % 8 & ((1U << length) - 1);
        sources -= (size_t)__builtin_popcountll(set);
        uint64_t is_present =
            (((set * each_byte & bit_of_lane) + 0x7F * each_byte) >> 7) & each_byte;
        // A gap's number is negative, which the blend looks at.
        uint64_t numbers = (is_present * each_byte << 8) | (is_present ^ each_byte) << 7;
        __m256i lanes = _mm256_cvtepi8_epi32(_mm_cvtsi64_si128((int64_t)numbers));
        __m256i moved = _mm256_permutevar8x32_epi32(
            _mm256_loadu_si256((const __m256i *)(values + sources * width)), lanes);
        _mm256_storeu_si256((__m256i *)(values + places * width),
                            _mm256_blendv_epi8(moved, fillers, _mm256_srai_epi32(lanes, 31)));
    }
    *present = sources;
    *count = places;
}
#endif

static void spread(void *values, size_t width, size_t present, size_t count, const uint64_t *bits,
                   size_t first_bit, const void *filler) {
#ifdef __AVX2__
    if (width == 4) spread_lanes(values, 4, &present, &count, bits, first_bit, filler);
    if (width == 8) spread_lanes(values, 8, &present, &count, bits, first_bit, filler);
    if (width == 16) spread_lanes(values, 16, &present, &count, bits, first_bit, filler);
#endif
    switch (width) {
    case 1: spread_loop(values, 1, present, count, bits, first_bit, filler); break;
    case 2: spread_loop(values, 2, present, count, bits, first_bit, filler); break;
    case 4: spread_loop(values, 4, present, count, bits, first_bit, filler); break;
    case 8: spread_loop(values, 8, present, count, bits, first_bit, filler); break;
    default: spread_loop(values, 16, present, count, bits, first_bit, filler); break;
    }
}

static inline ALWAYS_INLINE void cover_loop(uint8_t *values, size_t width, size_t count,
                                            const uint64_t *bits) {
    size_t first = 0;
    while (first < count && !bitmap_get(bits, first))
        first++;
    if (first == count) return;
    memmove(values, values + first * width, width);
    for (size_t start = 0; start < count; start += 64) {
        uint64_t gaps = ~bits[start / 64] & (UINT64_MAX >> (64 - MIN(count - start, 64)));
        if (start == 0) gaps &= ~(uint64_t)1;
        for (; gaps; gaps &= gaps - 1) {
            uint8_t *gap = values + (start + (size_t)__builtin_ctzll(gaps)) * width;
            memcpy(gap, gap - width, width);
        }
    }
}

static void cover_gaps(void *values, size_t width, size_t count, const uint64_t *bits) {
    switch (width) {
    case 1: cover_loop(values, 1, count, bits); break;
    case 2: cover_loop(values, 2, count, bits); break;
    case 4: cover_loop(values, 4, count, bits); break;
    case 8: cover_loop(values, 8, count, bits); break;
    default: cover_loop(values, 16, count, bits); break;
    }
}

// Counted from `low` without a sign, a value below it is larger than any in the range.
static bool all_between_i32(const int32_t *values, size_t count, int32_t low, int32_t high) {
    uint32_t largest = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, (uint32_t)values[i] - (uint32_t)low);
    return count == 0 || (low <= high && largest <= (uint32_t)high - (uint32_t)low);
}

static bool all_between_i64(const int64_t *values, size_t count, int64_t low, int64_t high) {
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++)
        outside |= (uint64_t)(values[i] < low) | (uint64_t)(values[i] > high);
    return !outside;
}

static inline ALWAYS_INLINE void resize_loop(const int32_t *restrict values, size_t count,
                                             size_t width, void *restrict out) {
    for (size_t i = 0; i < count; i++) {
        if (width == 1) ((uint8_t *)out)[i] = (uint8_t)values[i];
        if (width == 2) ((uint16_t *)out)[i] = (uint16_t)values[i];
        if (width == 8) ((int64_t *)out)[i] = values[i];
    }
}

static void resize_i32(const int32_t *values, size_t count, size_t width, void *out) {
    switch (width) {
    case 1: resize_loop(values, count, 1, out); break;
    case 2: resize_loop(values, count, 2, out); break;
    default: resize_loop(values, count, 8, out); break;
    }
}

const DecodeKernels PER_CPU(decode_kernels) = {.unpack_u32 = unpack_u32,
                                               .unpack_u64 = unpack_u64,
                                               .unpack_booleans = unpack_booleans,
                                               .join_streams = join_streams,
                                               .spread = spread,
                                               .cover_gaps = cover_gaps,
                                               .all_between_i32 = all_between_i32,
                                               .all_between_i64 = all_between_i64,
                                               .resize_i32 = resize_i32};
