#include "kernel/key.h"

#include "kernel/specialize.h"

// The hash of everything but the first word.
static inline ALWAYS_INLINE uint64_t hash_rest(KeyShape shape, const uint64_t *key) {
    uint64_t hash = 0;
    for (size_t word = 1; word < shape.words; word++)
        hash = hash_word(hash ^ key[word]);
    const String *strings = (const String *)(key + shape.words);
    for (size_t i = 0; i < shape.strings; i++)
        hash = string_hash(&strings[i], hash);
    return hash;
}

static inline ALWAYS_INLINE void make_keys_loop(KeyShape shape, const uint64_t *const *columns,
                                                size_t count, uint64_t *restrict keys) {
    size_t stride = key_words(shape);
    for (size_t word = 1; word < shape.words; word++)
        for (size_t i = 0; i < count; i++)
            keys[i * stride + word] = columns[word][i];
    for (size_t string = 0; string < shape.strings; string++) {
        const uint64_t *column = columns[shape.words + string];
        uint64_t *first = keys + shape.words + string * STRING_WORDS;
        for (size_t i = 0; i < count; i++)
            copy_words(first + i * stride, column + i * STRING_WORDS, STRING_WORDS);
    }
    const uint64_t *first_words = columns[0];
    for (size_t i = 0; i < count; i++)
        keys[i * stride] = hash_word(first_words[i] ^ hash_rest(shape, keys + i * stride));
}

static void make_keys(KeyShape shape, const uint64_t *const *columns, size_t count,
                      uint64_t *keys) {
    WITH_KEY_SHAPE(shape, make_keys_loop, columns, count, keys)
}

static inline ALWAYS_INLINE void hash_rows_loop(KeyShape shape, uint64_t *rows, size_t stride,
                                                size_t count) {
    for (size_t i = 0; i < count; i++)
        rows[i * stride] = hash_word(rows[i * stride] ^ hash_rest(shape, rows + i * stride));
}

static void hash_rows(KeyShape shape, uint64_t *rows, size_t stride, size_t count) {
    WITH_KEY_SHAPE(shape, hash_rows_loop, rows, stride, count)
}

static inline ALWAYS_INLINE void unhash_loop(KeyShape shape, const uint64_t *keys, size_t stride,
                                             size_t count, uint64_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        out[i] = hash_word_inverse(keys[i * stride]) ^ hash_rest(shape, keys + i * stride);
}

static void unhash(KeyShape shape, const uint64_t *keys, size_t stride, size_t count,
                   uint64_t *out) {
    WITH_KEY_SHAPE(shape, unhash_loop, keys, stride, count, out)
}

static inline ALWAYS_INLINE void mark_changes_loop(size_t item_words,
                                                   const uint64_t *restrict column, size_t count,
                                                   uint8_t *restrict marks) {
    for (size_t i = 0; i + 1 < count; i++) {
        uint64_t difference = 0;
        for (size_t word = 0; word < item_words; word++)
            difference |= column[i * item_words + word] ^ column[(i + 1) * item_words + word];
        marks[i] |= difference != 0;
    }
}

static void mark_changes(const uint64_t *column, size_t item_words, size_t count, uint8_t *marks) {
    if (item_words == 1)
        mark_changes_loop(1, column, count, marks);
    else
        mark_changes_loop(STRING_WORDS, column, count, marks);
}

static size_t list_marks(const uint8_t *marks, size_t count, uint32_t *rows) {
    size_t listed = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        rows[listed] = (uint32_t)i;
        listed += marks[i];
    }
    return listed;
}

const KeyKernels PER_CPU(key_kernels) = {.make_keys = make_keys,
                                         .hash_rows = hash_rows,
                                         .unhash = unhash,
                                         .mark_changes = mark_changes,
                                         .list_marks = list_marks};
