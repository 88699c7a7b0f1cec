// Keys as hash tables and partitions hold them: some packed words, then some strings. The first
// word is replaced by the key's hash, from which it can be worked out again, so a key of one word
// costs one word.
#pragma once

#include "kernel/kernel.h"
#include "kernel/string_view.h"

typedef struct KeyShape {
    uint32_t words; // At least one.
    uint32_t strings;
} KeyShape;

enum { STRING_WORDS = sizeof(String) / sizeof(uint64_t) };

static inline size_t key_words(KeyShape shape) {
    return shape.words + (size_t)shape.strings * STRING_WORDS;
}

static inline ALWAYS_INLINE bool keys_equal(KeyShape shape, const uint64_t *a, const uint64_t *b) {
    uint64_t difference = 0;
    for (size_t word = 0; word < shape.words; word++)
        difference |= a[word] ^ b[word];
    const String *a_strings = (const String *)(a + shape.words);
    const String *b_strings = (const String *)(b + shape.words);
    for (size_t i = 0; i < shape.strings; i++)
        if (difference != 0 || !string_equal(&a_strings[i], &b_strings[i])) return false;
    return difference == 0;
}

static inline ALWAYS_INLINE void prefetch_key_text(KeyShape shape, const uint64_t *key) {
    const String *strings = (const String *)(key + shape.words);
    for (size_t i = 0; i < shape.strings; i++)
        __builtin_prefetch(string_text(&strings[i]));
}

// Calls an always-inline loop with the common shapes as constants.
#define WITH_KEY_SHAPE(shape, loop, ...)                                                           \
    if ((shape).strings == 0 && (shape).words == 1)                                                \
        loop((KeyShape){1, 0}, __VA_ARGS__);                                                       \
    else if ((shape).strings == 0 && (shape).words == 2)                                           \
        loop((KeyShape){2, 0}, __VA_ARGS__);                                                       \
    else if ((shape).strings == 0)                                                                 \
        loop((KeyShape){(shape).words, 0}, __VA_ARGS__);                                           \
    else if ((shape).strings == 1 && (shape).words == 1)                                           \
        loop((KeyShape){1, 1}, __VA_ARGS__);                                                       \
    else if ((shape).strings == 1 && (shape).words == 2)                                           \
        loop((KeyShape){2, 1}, __VA_ARGS__);                                                       \
    else if ((shape).strings == 2 && (shape).words == 1)                                           \
        loop((KeyShape){1, 2}, __VA_ARGS__);                                                       \
    else                                                                                           \
        loop(shape, __VA_ARGS__);

typedef struct KeyKernels {
    // Makes adjacent keys from one column for each word and then one for each string.
    void (*make_keys)(KeyShape shape, uint64_t seed, const uint64_t *const *columns, size_t count,
                      uint64_t *keys);
    // Turns the rows' first words into hashes.
    void (*hash_rows)(KeyShape shape, uint64_t seed, uint64_t *rows, size_t stride, size_t count);
    // The first words that the hashes stand for.
    void (*unhash)(KeyShape shape, uint64_t seed, const uint64_t *keys, size_t stride, size_t count,
                   uint64_t *out);
    // Marks each row that differs in its bits from the next. `marks` keeps earlier marks.
    void (*mark_changes)(const uint64_t *column, size_t item_words, size_t count, uint8_t *marks);
    // Lists the marked rows, and returns how many there are.
    size_t (*list_marks)(const uint8_t *marks, size_t count, uint32_t *rows);
    // Lists the items that have the bits of `item`, and apart from them the others. Returns how
    // many are equal. Items have 4, 8 or 16 bytes.
    size_t (*split)(const void *items, size_t width, size_t count, const void *item,
                    uint32_t *equal, uint32_t *others);
} KeyKernels;

KERNEL_TABLE(KeyKernels, key_kernels)
