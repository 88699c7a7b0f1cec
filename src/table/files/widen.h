// Finds the type that holds a column's values from every file, and converts values to it. No value
// ever changes: where the type cannot hold them all, as a double precision cannot hold every
// bigint, each is checked when it is read.
#pragma once

#include "vector/vector.h"

typedef struct Widening {
    Type type;
    bool has_conflict; // Then `type` is not set, and these are the places of two types that clash.
    uint32_t first, second;
} Widening;

// TYPE_UNKNOWN, at any depth, gives way to the other types, and is text if there are none. Structs
// get all the fields that any of them has.
MUST_USE bool widen_types(const Type *types, uint32_t count, Arena *arena, Widening *out,
                          Error *err);

// Converts the values of a vector in any encoding. `to` is a widening of its type. The result may
// borrow from the input.
MUST_USE bool widen_vector(const Vector *vector, Type to, Arena *scratch, Vector *out, Error *err);
