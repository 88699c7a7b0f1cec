// The two types that are written in hexadecimal, bytea and uuid, to and from text.
#pragma once

#include "base/buffer.h"
#include "vector/text/text_cursor.h"
#include "vector/type.h"

void bytea_format(const String *bytes, Buffer *out);

// Takes the hex and the escape format.
MUST_USE bool bytea_parse(TextCursor text, Arena *arena, String *out, Error *err);

// Returns the end of the 36 characters that it wrote.
char *uuid_write(char *out, Int128 uuid);
MUST_USE bool uuid_parse_text(TextCursor text, Int128 *out, Error *err);
