// Integers, numerics and floats to and from text. A writer needs TEXT_FIXED_MAX_BYTES of room and
// returns the end of what it wrote.
#pragma once

#include "base/arena.h"
#include "vector/text/text_cursor.h"
#include "vector/type.h"

// An integer is a numeric of scale 0.
char *numeric_write(char *out, Int128 value, unsigned scale);

// The fewest digits that read back as the same value. `id` is a float type, which holds `value`.
char *float_write(char *out, TypeId id, double value);

// The digits that the type always preserves, less `dropped`, but at least one.
char *float_write_rounded(char *out, TypeId id, double value, int dropped);

MUST_USE bool integer_parse(Type type, TextCursor text, Int128 *out, Error *err);

// Rounds to the type's scale.
MUST_USE bool numeric_parse(Type type, TextCursor text, Int128 *out, Error *err);

// A real is rounded once, to its own precision.
MUST_USE bool float_parse(TypeId id, TextCursor text, Arena *scratch, double *out, Error *err);
