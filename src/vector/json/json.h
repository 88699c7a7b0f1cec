// JSON values. A json is valid JSON text, as it was written. A jsonb is JSON text too, in the one
// form that PostgreSQL prints: `{"a": 1, "bb": [1.50, "x"]}`, with each key once, shorter keys
// first, numbers without exponents, and only the escapes that are needed. So a jsonb is printed,
// and cast to json or text, as it is, and one scanner (vector/json/scan.h) reads both.
//
// Equal jsonb values can differ in their bytes, as 1.0 and 1 do.
#pragma once

#include "base/buffer.h"
#include "vector/text/text_cursor.h"
#include "vector/value.h"

enum { JSON_MAX_DEPTH = 1000 };

// Fails with 22P02 unless the UTF-8 `text` is JSON, and with 54001 if it nests too deeply.
MUST_USE bool json_validate(const char *text, size_t length, Error *err);

// Reads UTF-8 text, or a json, as a jsonb. Fails as json_validate does, and with 22P05 for \u0000.
MUST_USE bool jsonb_parse(const char *text, size_t length, Arena *arena, String *out, Error *err);
MUST_USE bool jsonb_append(const char *text, size_t length, Buffer *out, Error *err);

// Fails with 54000 if a String cannot be that long.
MUST_USE bool json_check_length(size_t length, Error *err);

// Appends the order key (vector/order_key.h) of a jsonb. No such key is the beginning of another.
void jsonb_order_key_append(const String *jsonb, Buffer *out);

// Rounds a JSON number to an integer type.
MUST_USE bool json_round(TextCursor number, Type type, Datum *out, Error *err);

// Casts a jsonb to boolean or a number type. Fails with 22023 if it holds something else.
MUST_USE bool jsonb_to_scalar(const String *jsonb, Type type, Arena *arena, Datum *out, Error *err);
