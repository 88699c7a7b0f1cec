// Snappy against the library: the decoder on sound streams and on seeded mutations of them, and the
// compressor by what the library makes of its output.
#include <snappy-c.h>

#include "base/hash.h"
#include "fixture.h"
#include "kernel/snappy.h"
#include "kernel/snappy_compress.h"

// Long enough for a stream's length to take exactly three bytes.
enum { TEXT_BYTES = 20000, LENGTH_BYTES = 3 };

static size_t random_below(uint64_t *seed, size_t limit) {
    return (hash_word(++*seed) >> 32) % limit;
}

// Noise and repeats, long and short, near and far.
static void make_text(uint64_t *seed, uint8_t *text) {
    for (size_t at = 0; at < TEXT_BYTES;) {
        size_t length = 1 + random_below(seed, random_below(seed, 8) ? 20 : 400);
        size_t distance = random_below(seed, random_below(seed, 2) ? 20 : TEXT_BYTES);
        bool is_noise = distance == 0 || distance > at;
        for (size_t end = MIN(at + length, TEXT_BYTES); at < end; at++)
            text[at] = is_noise ? (uint8_t)random_below(seed, 256) : text[at - distance];
    }
}

// 64-bit numbers of one to four significant bytes, which compress to pairs of elements.
static void make_numbers(uint64_t *seed, uint8_t *text) {
    size_t limit = (size_t)1 << (8 + random_below(seed, 25));
    uint64_t high_bytes = random_below(seed, 2) ? hash_word(*seed) << 32 : 0;
    for (size_t at = 0; at < TEXT_BYTES; at += sizeof(uint64_t)) {
        uint64_t number = high_bytes + random_below(seed, limit);
        memcpy(text + at, &number, sizeof number);
    }
}

// Returns whether the stream is sound. Buffers have no more than their slack, for the sanitizer.
static bool compare_decoders(const char *stream, size_t bytes) {
    static char expected[TEXT_BYTES];
    static uint8_t actual[TEXT_BYTES + BUFFER_SLACK_BYTES];
    size_t written = TEXT_BYTES;
    bool is_sound = snappy_uncompress(stream, bytes, expected, &written) == SNAPPY_OK;
    size_t element_bytes = bytes - LENGTH_BYTES;
    uint8_t *elements = calloc(element_bytes + BUFFER_SLACK_BYTES, 1);
    if (!elements) abort();
    memcpy(elements, stream + LENGTH_BYTES, element_bytes);
    for (CpuLevel level = 0; level <= machine()->cpu_level; level++) {
        memset(actual, 0, sizeof actual);
        assert_int_equal(
            snappy_kernels_for(level)->decompress(elements, element_bytes, actual, TEXT_BYTES),
            is_sound);
        assert_true(!is_sound || memcmp(actual, expected, TEXT_BYTES) == 0);
    }
    free(elements);
    return is_sound;
}

static void agrees_with_the_library(void **state) {
    UNUSED(state);
    static uint8_t text[TEXT_BYTES];
    static char stream[2 * TEXT_BYTES];
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        (round % 2 ? make_numbers : make_text)(&seed, text);
        size_t bytes = sizeof stream;
        assert_int_equal(snappy_compress((char *)text, TEXT_BYTES, stream, &bytes), SNAPPY_OK);
        assert_true(compare_decoders(stream, bytes));
        assert_false(compare_decoders(stream, bytes - 1 - random_below(&seed, 70)));
        for (int mutation = 0; mutation < 50; mutation++) {
            char *victim = stream + LENGTH_BYTES + random_below(&seed, bytes - LENGTH_BYTES);
            char original = *victim;
            *victim = (char)random_below(&seed, 256);
            compare_decoders(stream, bytes);
            *victim = original;
        }
    }
}

// The library writes neither of these elements.
static void reads_four_byte_lengths_and_distances(void **state) {
    UNUSED(state);
    static const uint8_t elements[13 + BUFFER_SLACK_BYTES] = {63 << 2,    2, 0, 0, 0, 'a', 'b', 'c',
                                                              4 << 2 | 3, 2, 0, 0, 0};
    uint8_t out[8 + BUFFER_SLACK_BYTES] = {0};
    assert_true(snappy_kernels()->decompress(elements, 13, out, 8));
    assert_memory_equal(out, "abcbcbcb", 8);
}

static void check_compression(const uint8_t *text, size_t bytes) {
    uint8_t *stream = malloc(LENGTH_BYTES + snappy_room_for(bytes));
    char *restored = malloc(bytes + 1);
    if (!stream || !restored) abort();
    for (size_t i = 0; i < LENGTH_BYTES; i++)
        stream[i] = (uint8_t)((bytes >> 7 * i & 0x7F) | (i + 1 < LENGTH_BYTES ? 0x80 : 0));
    for (CpuLevel level = 0; level <= machine()->cpu_level; level++) {
        size_t size =
            snappy_compress_kernels_for(level)->compress(text, bytes, stream + LENGTH_BYTES);
        size_t room = bytes;
        assert_int_equal(snappy_uncompress((char *)stream, LENGTH_BYTES + size, restored, &room),
                         SNAPPY_OK);
        assert_true(memcmp(restored, text, bytes) == 0);
    }
    free(stream);
    free(restored);
}

// The long text has a literal, a repeat and distances that all exceed 16 bits.
static void the_library_restores_what_is_compressed(void **state) {
    UNUSED(state);
    enum { PARTS = 16, LONG_BYTES = PARTS * TEXT_BYTES, STRETCH_BYTES = 4 * TEXT_BYTES };
    static uint8_t text[LONG_BYTES + BUFFER_SLACK_BYTES];
    uint64_t seed = 2;
    for (size_t part = 0; part < PARTS; part++)
        make_text(&seed, text + part * TEXT_BYTES);
    for (size_t bytes = 0; bytes < 400; bytes++)
        check_compression(text + random_below(&seed, TEXT_BYTES), bytes);
    check_compression(text, LONG_BYTES);
    for (size_t at = 0; at < STRETCH_BYTES; at++) {
        text[at] = (uint8_t)random_below(&seed, 256);
        text[LONG_BYTES - 1 - at] = 0;
    }
    check_compression(text, LONG_BYTES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_library),
        cmocka_unit_test(the_library_restores_what_is_compressed),
        cmocka_unit_test(reads_four_byte_lengths_and_distances),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
