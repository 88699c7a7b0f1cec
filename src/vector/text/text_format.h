// Values to and from PostgreSQL's text formats.
#pragma once

#include "base/buffer.h"
#include "vector/text/text_style.h"
#include "vector/value.h"

// Room for the text of any value that is not a string. The longest are intervals.
enum { TEXT_FIXED_MAX_BYTES = 96 };

// Appends the value at `datum`, which is laid out as one element of a vector and is not NULL.
void text_format(Type type, const void *datum, const TextStyle *style, Buffer *out);

// Reads `text` as PostgreSQL's input function for `type` does. The result may borrow `text`.
MUST_USE bool text_parse(Type type, const char *text, size_t length, const TextStyle *style,
                         Arena *arena, Datum *out, Error *err);
