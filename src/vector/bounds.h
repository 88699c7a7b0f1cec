// What is certain about a column's values before any is read. Operators size arrays and pack keys
// by these, so they are guarantees and never estimates: a scan that meets a value outside the
// bounds that its file declared fails.
#pragma once

#include "vector/type.h"

typedef struct Bounds {
    bool may_be_null;
    bool has_range;  // Only for types stored as integers.
    Int128 min, max; // Inclusive, in stored units.
} Bounds;

// All that the type alone promises.
Bounds bounds_of_type(Type type);

// Bounds that hold for the values of both.
Bounds bounds_union(Bounds a, Bounds b);
