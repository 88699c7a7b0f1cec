// What the readers of text formats share: a cursor over text that has no NUL at its end, and the
// usual complaint.
#pragma once

#include <string.h>

#include "base/ascii.h"
#include "base/buffer.h"
#include "base/error.h"
#include "kernel/string_view.h"

typedef struct TextCursor {
    const char *at, *end;
} TextCursor;

// A message holds no more of a value than this.
enum { QUOTED_MAX_BYTES = 400 };

// The two arguments that "%.*s" needs to print what is left of a cursor.
#define QUOTED(cursor) (int)MIN(cursor_left(&(cursor)), QUOTED_MAX_BYTES), (cursor).at

static inline TextCursor cursor_over(const char *text) {
    return (TextCursor){text, text + strlen(text)};
}

static inline size_t cursor_left(const TextCursor *cursor) {
    return (size_t)(cursor->end - cursor->at);
}

static inline bool cursor_done(const TextCursor *cursor) {
    return cursor->at == cursor->end;
}

// A short value lies within `*string`, which must stay put.
static inline TextCursor string_cursor(const String *string) {
    const char *text = string_text(string);
    return (TextCursor){text, text + string->length};
}

static inline String cursor_string(TextCursor text) {
    return string_make(text.at, cursor_left(&text));
}

static inline void buffer_append_cursor(Buffer *out, TextCursor text) {
    buffer_append(out, text.at, cursor_left(&text));
}

static inline bool cursor_equal(TextCursor a, TextCursor b) {
    return cursor_left(&a) == cursor_left(&b) && memcmp(a.at, b.at, cursor_left(&a)) == 0;
}

// The character `ahead` places on, or NUL past the end.
static inline char cursor_peek(const TextCursor *cursor, size_t ahead) {
    return (char)(ahead < cursor_left(cursor) ? cursor->at[ahead] : '\0');
}

static inline bool cursor_accept(TextCursor *cursor, char character) {
    if (cursor_done(cursor) || *cursor->at != character) return false;
    cursor->at++;
    return true;
}

static inline bool cursor_accept_text(TextCursor *cursor, const char *text) {
    size_t length = strlen(text);
    if (cursor_left(cursor) < length || memcmp(cursor->at, text, length) != 0) return false;
    cursor->at += length;
    return true;
}

// Reads an optional sign, and says whether it was a minus.
static inline bool cursor_take_minus(TextCursor *cursor) {
    return !cursor_accept(cursor, '+') && cursor_accept(cursor, '-');
}

// Reads the longest run of characters in a class, which may be empty.
static inline ALWAYS_INLINE TextCursor cursor_take(TextCursor *cursor, bool (*in_class)(char)) {
    const char *start = cursor->at;
    while (!cursor_done(cursor) && in_class(*cursor->at))
        cursor->at++;
    return (TextCursor){start, cursor->at};
}

static inline void cursor_skip_spaces(TextCursor *cursor) {
    cursor_take(cursor, ascii_is_space);
}

static inline TextCursor cursor_trim(TextCursor cursor) {
    cursor_skip_spaces(&cursor);
    while (!cursor_done(&cursor) && ascii_is_space(cursor.end[-1]))
        cursor.end--;
    return cursor;
}

// Reads a run of digits and returns its length. A number of 10^37 or more reads as some such
// number.
static inline size_t cursor_take_number(TextCursor *cursor, Int128 *number) {
    enum { DIGITS_IN_64_BITS = 19 };
    const Int128 huge = (Int128)1000000000000000000 * 1000000000000000000 * 10;
    const char *start = cursor->at;
    uint64_t head = 0;
    while (cursor->at - start < DIGITS_IN_64_BITS && ascii_is_digit(cursor_peek(cursor, 0)))
        head = head * 10 + (uint64_t)(*cursor->at++ - '0');
    for (*number = head; ascii_is_digit(cursor_peek(cursor, 0)); cursor->at++)
        if (*number < huge) *number = *number * 10 + (*cursor->at - '0');
    return (size_t)(cursor->at - start);
}

// Reads the digits after a decimal point.
static inline double cursor_take_fraction(TextCursor *cursor) {
    double numerator = 0;
    double denominator = 1;
    for (; ascii_is_digit(cursor_peek(cursor, 0)); cursor->at++) {
        if (denominator > 1e21) continue;
        numerator = numerator * 10 + (*cursor->at - '0');
        denominator *= 10;
    }
    return numerator / denominator;
}

// Whether the text is the start of the lower-case `word`, in any case.
static inline bool cursor_abbreviates(TextCursor text, const char *word) {
    for (; !cursor_done(&text); text.at++, word++)
        if (*word == '\0' || ascii_lower(*text.at) != *word) return false;
    return true;
}

static inline bool cursor_is_word(TextCursor text, const char *word) {
    return cursor_abbreviates(text, word) && word[cursor_left(&text)] == '\0';
}

static inline bool fail_input_syntax(const char *sqlstate, const char *type, TextCursor text,
                                     Error *err) {
    return FAIL(err, sqlstate, "invalid input syntax for type %s: \"%.*s\"", type, QUOTED(text));
}
