// Casts of single values. They define every cast's result and its errors; the loops that
// cast_vector prefers are short cuts to the same results.
#pragma once

#include "base/arena.h"
#include "vector/time_zone.h"
#include "vector/value.h"

typedef struct ValueCast {
    Type from, to;
    const TimeZone *zone;
    Arena *arena; // For strings in the results.
    Error *err;
} ValueCast;

// `in` and `out` are laid out as elements of vectors.
typedef bool CastStep(const ValueCast *cast, const void *in, void *out);

// For two different types that have a cast, unless both are stored alike and need no work.
CastStep *cast_step(Type from, Type to);
