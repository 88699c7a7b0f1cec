// Casts of single values. They define every cast's result and its errors; the loops that
// cast_vector prefers are short cuts to the same results.
#pragma once

#include "base/arena.h"
#include "vector/text/text_style.h"
#include "vector/vector.h"

typedef struct ValueCast {
    Type from, to;
    const TextStyle *style; // Not NULL.
    bool gives_null;        // For a value that does not convert.
    Arena *arena;           // For strings in the results.
    Error *err;
} ValueCast;

// `in` and `out` are laid out as elements of vectors. With `gives_null`, a step that fails for its
// value may leave the error as it was.
typedef bool CastStep(const ValueCast *cast, const void *in, void *out);

// For two different types that have a cast, unless both are stored alike and need no work.
CastStep *cast_step(Type from, Type to);

// cast_vector or cast_vector_or_null.
MUST_USE bool cast_values(const ValueCast *cast, const Vector *vector, Vector *out);

// Between two lists, structs or maps. Writes a value for each of the flat vector's.
MUST_USE bool cast_nested(const ValueCast *cast, const Vector *vector, String *out);
