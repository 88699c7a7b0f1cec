// The decoding kernels, at every CPU level that this machine runs, against bit-by-bit references.
#include "base/bitmap.h"
#include "base/utf8.h"
#include "fixture.h"
#include "kernel/decode.h"
#include "kernel/decode_strings.h"

enum { VALUES = 70 };

static uint64_t reference_bits(const uint8_t *packed, unsigned bits, size_t at) {
    uint64_t value = 0;
    for (size_t i = 0, bit = at * bits; i < bits; i++, bit++)
        value |= (uint64_t)((packed[bit / 8] >> (bit % 8)) & 1) << i;
    return value;
}

static void check_unpacking(const DecodeKernels *kernels, const uint8_t *packed, unsigned bits,
                            size_t first) {
    uint64_t wide[VALUES + BUFFER_SLACK_BYTES];
    uint32_t narrow[VALUES + BUFFER_SLACK_BYTES];
    uint8_t booleans[VALUES + BUFFER_SLACK_BYTES];
    size_t count = VALUES - first;
    kernels->unpack_u64(packed, bits, first, count, wide);
    kernels->unpack_u32(packed, MIN(bits, 32), first, count, narrow);
    kernels->unpack_booleans(packed, first, count, booleans);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(wide[i], reference_bits(packed, bits, first + i));
        assert_int_equal(narrow[i], reference_bits(packed, MIN(bits, 32), first + i));
        assert_int_equal(booleans[i], reference_bits(packed, 1, first + i));
    }
}

static void unpacks_every_width_from_every_start(void **state) {
    UNUSED(state);
    uint8_t packed[VALUES * sizeof(uint64_t) + BUFFER_SLACK_BYTES];
    for (size_t i = 0; i < sizeof packed; i++)
        packed[i] = (uint8_t)(hash_word(i) >> 56);
    for (CpuLevel level = 0; level <= machine()->cpu_level; level++)
        for (unsigned bits = 0; bits <= 64; bits++)
            for (size_t first = 0; first < 10; first++)
                check_unpacking(decode_kernels_for(level), packed, bits, first);
}

// Every four bytes from the edges of Unicode's ranges, where one block of the kernel meets the next
// and where the text ends.
static void check_utf8_at(const DecodeStringKernels *kernels, size_t at, size_t length) {
    static const uint8_t edges[] = {0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1,
                                    0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5};
    uint8_t text[600];
    memset(text, 'a', sizeof text);
    for (size_t choice = 0; choice < 1 << 16; choice++) {
        for (size_t i = 0; i < 4; i++)
            text[at + i] = edges[(choice >> (4 * i)) % 16];
        assert_int_equal(kernels->is_utf8(text, length), utf8_is_valid((char *)text, length));
    }
}

static void checks_utf8_as_the_plain_loop_does(void **state) {
    UNUSED(state);
    for (CpuLevel level = 0; level <= machine()->cpu_level; level++) {
        const DecodeStringKernels *kernels = decode_string_kernels_for(level);
        check_utf8_at(kernels, 0, 3);
        check_utf8_at(kernels, 252, 256);
        check_utf8_at(kernels, 254, 600);
        check_utf8_at(kernels, 509, 600);
    }
}

enum { PLACES = 150, WIDEST = 16, FILLER = 0xEE };

// Every byte of a value is its number, counted from 1.
static void check_gaps(const DecodeKernels *kernels, const uint64_t *bits, size_t width,
                       size_t first_bit) {
    _Alignas(WIDEST) uint8_t values[PLACES * WIDEST + BUFFER_SLACK_BYTES] = {0};
    uint8_t filler[WIDEST];
    memset(filler, FILLER, sizeof filler);
    uint8_t numbers[PLACES];
    size_t present = 0;
    for (size_t i = 0; i < PLACES; i++) {
        present += bitmap_get(bits, first_bit + i);
        numbers[i] = (uint8_t)present;
        memset(values + i * width, (int)i + 1, width);
    }
    kernels->spread(values, width, present, PLACES, bits, first_bit, filler);
    for (size_t i = 0; i < PLACES * width; i++)
        assert_int_equal(values[i],
                         bitmap_get(bits, first_bit + i / width) ? numbers[i / width] : FILLER);
    if (first_bit > 0) return;
    kernels->cover_gaps(values, width, PLACES, bits);
    for (size_t i = 0; i < PLACES * width; i++)
        assert_int_equal(values[i], present > 0 ? MAX(numbers[i / width], 1) : FILLER);
}

static void spreads_values_and_covers_their_gaps(void **state) {
    UNUSED(state);
    const uint64_t patterns[][3] = {{0, 0, 0},
                                    {UINT64_MAX, UINT64_MAX, UINT64_MAX - 2},
                                    {0, 0x100, 0xFFFF0001},
                                    {0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB}};
    for (CpuLevel level = 0; level <= machine()->cpu_level; level++)
        for (size_t i = 0; i < COUNT_OF(patterns); i++)
            for (size_t width = 1; width <= WIDEST; width *= 2)
                for (size_t first_bit = 0; first_bit < 9; first_bit++)
                    check_gaps(decode_kernels_for(level), patterns[i], width, first_bit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpacks_every_width_from_every_start),
        cmocka_unit_test(spreads_values_and_covers_their_gaps),
        cmocka_unit_test(checks_utf8_as_the_plain_loop_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
