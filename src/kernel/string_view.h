// A string as vectors and rows hold it: 16 bytes with the length and the first four bytes inline.
// Up to 12 bytes are wholly inline and padded with zeros; longer text lives elsewhere.
#pragma once

#include "base/hash.h"

enum { STRING_INLINE_BYTES = 12, STRING_PREFIX_BYTES = 4 };
#define STRING_MAX_BYTES (GIB - 1)

typedef union String {
    struct {
        uint32_t length;
        char prefix[STRING_PREFIX_BYTES];
        const char *pointer; // To the whole text, prefix included.
    };
    struct {
        uint32_t inline_length;
        char inline_text[STRING_INLINE_BYTES];
    };
    uint64_t words[2];
} String;

// Long text is borrowed, not copied.
static inline String string_make(const char *text, size_t length) {
    String string = {.words = {0, 0}};
    string.length = (uint32_t)length;
    if (length > STRING_INLINE_BYTES) {
        memcpy(string.prefix, text, STRING_PREFIX_BYTES);
        string.pointer = text;
    } else if (length > 0) {
        memcpy(string.inline_text, text, length);
    }
    return string;
}

static inline bool string_is_inline(const String *string) {
    return string->length <= STRING_INLINE_BYTES;
}

// Not NUL-terminated. For short text it points into `string` itself.
static inline const char *string_text(const String *string) {
    return string_is_inline(string) ? string->inline_text : string->pointer;
}

// These two are for text that is too long to be inline.
static inline bool long_text_equal(const char *a, const char *b, size_t length) {
    if (length > SHORT_TEXT_BYTES) return memcmp(a, b, length) == 0;
    uint64_t difference = 0;
    for (size_t word = 0; word < SHORT_TEXT_WORDS; word++) {
        size_t at = short_text_word(word, length);
        difference |= load_u64(a + at) ^ load_u64(b + at);
    }
    return difference == 0;
}

static inline char *long_text_copy(char *to, const char *from, size_t length) {
    if (length > SHORT_TEXT_BYTES) return memcpy(to, from, length);
    for (size_t word = 0; word < SHORT_TEXT_WORDS; word++) {
        size_t at = short_text_word(word, length);
        memcpy(to + at, from + at, sizeof(uint64_t));
    }
    return to;
}

static inline bool string_equal(const String *a, const String *b) {
    if (a->words[0] != b->words[0]) return false;
    if (a->words[1] == b->words[1]) return true;
    return !string_is_inline(a) && long_text_equal(a->pointer, b->pointer, a->length);
}

// Orders by unsigned bytes, as the C collation does.
static inline int string_compare(const String *a, const String *b) {
    uint32_t a_prefix = __builtin_bswap32(load_u32(a->prefix));
    uint32_t b_prefix = __builtin_bswap32(load_u32(b->prefix));
    if (a_prefix != b_prefix) return a_prefix < b_prefix ? -1 : 1;
    int order = memcmp(string_text(a), string_text(b), MIN(a->length, b->length));
    return order != 0 ? order : (a->length > b->length) - (a->length < b->length);
}

static inline uint64_t string_hash(const String *string, uint64_t seed) {
    if (string_is_inline(string))
        return hash_pair(string->words[0], string->words[1], seed, seed) * HASH_MULTIPLIER;
    return hash_bytes(string->pointer, string->length, seed);
}
