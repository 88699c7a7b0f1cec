#include "kernel/key.h"

#include "kernel/specialize.h"
#include "kernel/text_hash.h"

enum { BLOCK_KEYS = 1024, TEXT_PREFETCH_KEYS = 32 };

// Whether the strings are all too long to lie inline, yet short enough for a few words to hash.
static inline bool are_all_medium(const uint64_t *first, size_t stride, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const String *string = (const String *)(first + i * stride);
        if (string_is_inline(string) || string->length > SHORT_TEXT_BYTES) return false;
    }
    return true;
}

static inline void prefetch_text(const String *string) {
    __builtin_prefetch(string->pointer);
    __builtin_prefetch(string->pointer + string->length / 2);
    __builtin_prefetch(string->pointer + string->length - 1);
}

// Mixes a string of each key into its hash. Short and long text come in no order that a branch
// could foresee, so the long strings are listed, and hashed in a loop of their own.
static NO_INLINE void hash_strings(uint64_t seed, const uint64_t *first, size_t stride,
                                   size_t count, uint64_t *restrict hashes) {
    if (are_all_medium(first, stride, count)) {
        for (size_t i = 0; i < count; i++) {
            const String *string = (const String *)(first + i * stride);
            hashes[i] = hash_more_bytes(string->pointer, string->length, hashes[i], seed);
        }
        return;
    }
    uint16_t long_keys[BLOCK_KEYS];
    size_t long_count = 0;
    for (size_t i = 0; i < count; i++) {
        const String *string = (const String *)(first + i * stride);
        uint64_t is_long = !string_is_inline(string);
        hashes[i] ^= (hashes[i] ^ hash_inline_text(string, hashes[i])) & (is_long - 1);
        long_keys[long_count] = (uint16_t)i;
        long_count += is_long;
    }
    if (long_count == 0) return;
    for (size_t i = 0; i < MIN(TEXT_PREFETCH_KEYS, long_count); i++)
        prefetch_text((const String *)(first + long_keys[i] * stride));
    TextSalts salts;
    text_salts_init(&salts, seed);
    for (size_t i = 0; i < long_count; i++) {
        size_t later = long_keys[MIN(i + TEXT_PREFETCH_KEYS, long_count - 1)];
        prefetch_text((const String *)(first + later * stride));
        size_t key = long_keys[i];
        const String *string = (const String *)(first + key * stride);
        hashes[key] = hash_long_text(string, &salts, hashes[key], seed);
    }
}

// The hash of the seed and everything but the first word, for at most a block of keys.
static inline ALWAYS_INLINE void hash_rests(KeyShape shape, uint64_t seed, const uint64_t *keys,
                                            size_t stride, size_t count,
                                            uint64_t *restrict hashes) {
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = seed;
        for (size_t word = 1; word < shape.words; word++)
            hash = hash_word(hash ^ keys[i * stride + word]);
        hashes[i] = hash;
    }
    for (size_t string = 0; string < shape.strings; string++)
        hash_strings(seed, keys + shape.words + string * STRING_WORDS, stride, count, hashes);
}

// Sets each row's first word to its key's hash. The first words lie `first_stride` apart.
static inline ALWAYS_INLINE void hash_keys(KeyShape shape, uint64_t seed,
                                           const uint64_t *first_words, size_t first_stride,
                                           uint64_t *rows, size_t stride, size_t count) {
    for (size_t first = 0; first < count; first += BLOCK_KEYS) {
        uint64_t rests[BLOCK_KEYS];
        size_t end = MIN(first + BLOCK_KEYS, count);
        bool has_rest = key_words(shape) > 1;
        if (has_rest) hash_rests(shape, seed, rows + first * stride, stride, end - first, rests);
        for (size_t i = first; i < end; i++)
            rows[i * stride] =
                hash_word(first_words[i * first_stride] ^ (has_rest ? rests[i - first] : seed));
    }
}

static inline ALWAYS_INLINE void make_keys_loop(KeyShape shape, uint64_t seed,
                                                const uint64_t *const *columns, size_t count,
                                                uint64_t *restrict keys) {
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
    hash_keys(shape, seed, columns[0], 1, keys, stride, count);
}

static void make_keys(KeyShape shape, uint64_t seed, const uint64_t *const *columns, size_t count,
                      uint64_t *keys) {
    WITH_KEY_SHAPE(shape, make_keys_loop, seed, columns, count, keys)
}

static void hash_rows(KeyShape shape, uint64_t seed, uint64_t *rows, size_t stride, size_t count) {
    WITH_KEY_SHAPE(shape, hash_keys, seed, rows, stride, rows, stride, count)
}

static inline ALWAYS_INLINE void unhash_loop(KeyShape shape, uint64_t seed, const uint64_t *keys,
                                             size_t stride, size_t count, uint64_t *restrict out) {
    for (size_t first = 0; first < count; first += BLOCK_KEYS) {
        size_t end = MIN(first + BLOCK_KEYS, count);
        hash_rests(shape, seed, keys + first * stride, stride, end - first, out + first);
        for (size_t i = first; i < end; i++)
            out[i] ^= hash_word_inverse(keys[i * stride]);
    }
}

static void unhash(KeyShape shape, uint64_t seed, const uint64_t *keys, size_t stride, size_t count,
                   uint64_t *out) {
    WITH_KEY_SHAPE(shape, unhash_loop, seed, keys, stride, count, out)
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

static inline ALWAYS_INLINE size_t split_loop(size_t width, const char *items, size_t count,
                                              const char *item, uint32_t *restrict equal,
                                              uint32_t *restrict others) {
    size_t equal_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t difference = 0;
        for (size_t at = 0; at < width; at += sizeof(uint64_t))
            difference |= width == sizeof(uint32_t)
                              ? load_u32(items + i * width) ^ load_u32(item)
                              : load_u64(items + i * width + at) ^ load_u64(item + at);
        equal[equal_count] = others[i - equal_count] = (uint32_t)i;
        equal_count += difference == 0;
    }
    return equal_count;
}

static size_t split(const void *items, size_t width, size_t count, const void *item,
                    uint32_t *equal, uint32_t *others) {
    if (width == 4) return split_loop(4, items, count, item, equal, others);
    if (width == 8) return split_loop(8, items, count, item, equal, others);
    return split_loop(16, items, count, item, equal, others);
}

const KeyKernels PER_CPU(key_kernels) = {.make_keys = make_keys,
                                         .hash_rows = hash_rows,
                                         .unhash = unhash,
                                         .mark_changes = mark_changes,
                                         .list_marks = list_marks,
                                         .split = split};
