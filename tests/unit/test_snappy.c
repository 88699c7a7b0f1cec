// The Snappy decoder against the library's, on sound streams and on seeded mutations of them.
#include <snappy-c.h>

#include "base/hash.h"
#include "fixture.h"
#include "kernel/snappy.h"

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
    for (int round = 0; round < 50; round++) {
        make_text(&seed, text);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_library),
        cmocka_unit_test(reads_four_byte_lengths_and_distances),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
