// Text of a declared length: varchar(n), char(n), name and "char".
#pragma once

#include "vector/value.h"

// Borrows from `text` if it is long.
static inline String text_without_padding(const String *text) {
    const char *bytes = string_text(text);
    size_t length = text->length;
    while (length > 0 && bytes[length - 1] == ' ')
        length--;
    return string_make(bytes, length);
}

// Cuts the text to the length of `type`, and pads it to that length for a char. May borrow.
MUST_USE bool text_fit(Type type, String text, Arena *arena, String *out, Error *err);

// A cast cuts text, but data that is loaded must fit as it is.
// Fails with 22001 if `type` would cut off anything but spaces. It is a text type, or lists of one.
MUST_USE bool text_check_length(Type type, const String *value, Error *err);
