#include "kernel/csv.h"

#include "kernel/bit_words.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

// A bit for each of 64 bytes that equals `byte`.
static inline ALWAYS_INLINE uint64_t equal_bytes(const char *block, char byte) {
#if defined(__AVX512BW__)
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(byte));
#elif defined(__ARM_NEON)
    uint8x16_t equal[4];
    for (size_t i = 0; i < COUNT_OF(equal); i++)
        equal[i] = vceqq_u8(vld1q_u8((const uint8_t *)block + 16 * i), vdupq_n_u8((uint8_t)byte));
    return neon_pack_64(equal);
#else
    uint64_t bits = 0;
#if defined(__AVX2__)
    for (unsigned at = 0; at < CSV_BLOCK_BYTES; at += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i_u *)(block + at));
        __m256i equal = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(equal) << at;
    }
#elif defined(__x86_64__)
    for (unsigned at = 0; at < CSV_BLOCK_BYTES; at += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i_u *)(block + at));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte))) << at;
    }
#else
    uint8_t equal[CSV_BLOCK_BYTES];
    for (unsigned at = 0; at < CSV_BLOCK_BYTES; at++)
        equal[at] = block[at] == byte;
    bits = pack_flags(equal);
#endif
    return bits;
#endif
}

// Sets the bits from each opening quote up to its closing one, exclusive.
static inline uint64_t between_quotes(uint64_t quotes) {
    quotes ^= quotes << 1;
    quotes ^= quotes << 2;
    quotes ^= quotes << 4;
    quotes ^= quotes << 8;
    quotes ^= quotes << 16;
    return quotes ^ quotes << 32;
}

#if defined(__AVX2__) && !defined(__AVX512F__)
// For each value of a byte, the places of its set bits, one in each byte of a word.
#define PLACE(b, i) ((uint64_t)((b) >> (i)&1) * (i) << 8 * __builtin_popcount((b) % (1 << (i))))
#define PLACES(b)                                                                                  \
    (PLACE(b, 1) | PLACE(b, 2) | PLACE(b, 3) | PLACE(b, 4) | PLACE(b, 5) | PLACE(b, 6) |           \
     PLACE(b, 7))
#define PLACES_4(b) PLACES(b), PLACES((b) + 1), PLACES((b) + 2), PLACES((b) + 3)
#define PLACES_16(b) PLACES_4(b), PLACES_4((b) + 4), PLACES_4((b) + 8), PLACES_4((b) + 12)
#define PLACES_64(b) PLACES_16(b), PLACES_16((b) + 16), PLACES_16((b) + 32), PLACES_16((b) + 48)
static const uint64_t places[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};
#endif

// Writes the offset of each bit, and after them as many spare ones as saves branches.
static inline ALWAYS_INLINE void write_offsets(uint64_t bits, uint32_t base, uint32_t *out) {
#ifdef __AVX512F__
    __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m512i offsets = _mm512_add_epi32(lanes, _mm512_set1_epi32((int)base));
    for (unsigned at = 0; at < CSV_BLOCK_BYTES; at += 16) {
        uint16_t chosen = (uint16_t)(bits >> at);
        _mm512_storeu_si512(out, _mm512_mask_compress_epi32(offsets, chosen, offsets));
        out += __builtin_popcount(chosen);
        offsets = _mm512_add_epi32(offsets, _mm512_set1_epi32(16));
    }
#elif defined(__AVX2__)
    __m256i first = _mm256_set1_epi32((int)base);
    for (unsigned at = 0; at < CSV_BLOCK_BYTES; at += 8) {
        uint8_t chosen = (uint8_t)(bits >> at);
        __m256i lanes = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i_u *)&places[chosen]));
        _mm256_storeu_si256((__m256i_u *)out, _mm256_add_epi32(first, lanes));
        out += __builtin_popcount(chosen);
        first = _mm256_add_epi32(first, _mm256_set1_epi32(8));
    }
#else
    enum { AT_ONCE = 8 };
    do {
        for (unsigned i = 0; i < AT_ONCE; i++) {
            *out++ = base + (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
            bits &= bits - 1;
        }
    } while (bits);
#endif
}

static inline uint64_t below_lowest(uint64_t bits) {
    return (bits - 1) & ~bits;
}

static void find_marks(CsvCharacters characters, const char *text, uint32_t start, uint32_t end,
                       CsvMarks *out) {
    CsvMarks marks = *out;
    uint64_t doubled = 0;
    // What the last byte of the block before was.
    uint64_t was_inside = 0, was_separator = 1, was_closing = 0;
    for (uint32_t at = start; at < end; at += CSV_BLOCK_BYTES) {
        if (marks.count >= marks.max_count || marks.line_count >= marks.max_lines) break;
        const char *block = text + at;
        uint64_t quotes = characters.quote ? equal_bytes(block, characters.quote) : 0;
        uint64_t inside = between_quotes(quotes) ^ -was_inside;
        uint64_t line_ends = (equal_bytes(block, '\n') | equal_bytes(block, '\r')) & ~inside;
        uint64_t separators = (equal_bytes(block, characters.delimiter) & ~inside) | line_ends;

        uint64_t opening = quotes & inside, closing = quotes & ~inside;
        uint64_t after_closing = closing << 1 | was_closing;
        uint64_t after_separator = separators << 1 | was_separator;
        uint64_t stops = opening & ~(after_separator | after_closing);
        stops |= after_closing & ~(separators | opening);
        if (characters.escape) stops |= equal_bytes(block, characters.escape) & inside;
        if (characters.comment) stops |= equal_bytes(block, characters.comment) & ~inside;
        if (end - at < CSV_BLOCK_BYTES) stops |= (uint64_t)1 << (end - at);

        uint64_t trusted = below_lowest(stops);
        separators &= trusted;
        doubled |= opening & after_closing & trusted;
        write_offsets(separators, at, marks.offsets + marks.count);
        // Most blocks have one line end or none, so the first is noted without a branch.
        line_ends &= trusted;
        do {
            uint32_t before = (uint32_t)__builtin_popcountll(separators & below_lowest(line_ends));
            marks.line_ends[marks.line_count] = marks.count + before;
            marks.line_count += line_ends != 0;
            line_ends &= line_ends - 1;
        } while (line_ends);
        marks.count += (uint32_t)__builtin_popcountll(separators);
        if (stops) break;

        was_inside = inside >> 63;
        was_separator = separators >> 63;
        was_closing = closing >> 63;
    }
    marks.has_doubled_quotes |= doubled != 0;
    *out = marks;
}

const CsvKernels PER_CPU(csv_kernels) = {.find_marks = find_marks};
