// Steps through valid UTF-8 text.
#pragma once

#include "base/buffer.h"
#include "base/code_point.h"
#include "base/utf8.h"
#include "kernel/string_view.h"

#define HIGH_BITS 0x8080808080808080ULL

enum { MAX_CODE_POINT = 0x10FFFF };

// Stops at `end` if the text has fewer characters.
static inline const char *skip_characters(const char *at, const char *end, uint64_t count) {
    if (count >= (size_t)(end - at)) return end;
    for (; count >= 8 && (load_u64(at) & HIGH_BITS) == 0; count -= 8)
        at += 8;
    for (; count > 0 && at < end; count--)
        do
            at++;
        while (at < end && utf8_is_continuation(*at));
    return at;
}

// Where the last `count` characters start.
static inline const char *skip_characters_back(const char *start, const char *at, uint64_t count) {
    if (count >= (size_t)(at - start)) return start;
    for (; count >= 8 && (load_u64(at - 8) & HIGH_BITS) == 0; count -= 8)
        at -= 8;
    for (; count > 0 && at > start; count--)
        do
            at--;
        while (at > start && utf8_is_continuation(*at));
    return at;
}

static inline String text_between(const char *start, const char *end) {
    return string_make(start, (size_t)(end - start));
}

static inline const char *text_end(const String *string) {
    return string_text(string) + string->length;
}

// Like text_between for a part of `whole`, but where twelve bytes can be read it has no branch on
// the part's length. `start` and `end` may both be NULL.
static inline String text_part(const String *whole, const char *start, const char *end) {
    if (!start) return string_make(NULL, 0);
    if (text_end(whole) - start < STRING_INLINE_BYTES) return text_between(start, end);
    uint64_t length = (uint64_t)(end - start);
    uint64_t head_bits = MIN(length, STRING_PREFIX_BYTES) * 8;
    uint64_t tail_bits = MIN(length, STRING_INLINE_BYTES) * 8 - head_bits;
    uint64_t head = load_u32(start) & (((uint64_t)1 << head_bits) - 1);
    // A shift by all 64 bits has to be made in two.
    uint64_t beyond = UINT64_MAX << tail_bits / 2 << tail_bits / 2;
    uint64_t tail = load_u64(start + STRING_PREFIX_BYTES) & ~beyond;
    uint64_t is_long = -(uint64_t)(length > STRING_INLINE_BYTES);
    return (String){
        .words = {head << 32 | length, (tail & ~is_long) | ((uintptr_t)start & is_long)}};
}

static inline void append_string(Buffer *out, const String *string) {
    buffer_append(out, string_text(string), string->length);
}

static inline void append_between(Buffer *out, const char *start, const char *end) {
    buffer_append(out, start, (size_t)(end - start));
}

static inline void append_repeated(Buffer *out, char byte, size_t count) {
    char *room = buffer_room(out, count);
    if (!room) return;
    memset(room, byte, count);
    out->length += count;
}

// The code point at `*at`, which moves past it.
static inline uint32_t read_character(const char **at, const char *end) {
    uint32_t character = (uint8_t) * (*at)++;
    if (character < 0x80) return character;
    character &= character < 0xE0 ? 0x1F : 0x0F;
    while (*at < end && utf8_is_continuation(**at))
        character = character << 6 | ((uint8_t) * (*at)++ & 0x3F);
    return character;
}

static inline void append_character(Buffer *out, uint32_t character) {
    char *room = buffer_room(out, CODE_POINT_MAX_BYTES);
    if (room) out->length += code_point_write(character, room);
}
