// Turns SQL values into stored ones. In memory, a stored value is a word of four or eight bytes
// (four for a boolean), or a String for a byte array of any kind and an INT96.
#pragma once

#include "parquet/write/layout.h"

static inline size_t stored_width(const LayoutNode *leaf) {
    switch (leaf->physical) {
    case PHYSICAL_BOOLEAN:
    case PHYSICAL_INT32:
    case PHYSICAL_FLOAT: return sizeof(uint32_t);
    case PHYSICAL_INT64:
    case PHYSICAL_DOUBLE: return sizeof(uint64_t);
    default: return sizeof(String);
    }
}

static inline bool stored_as_string(const LayoutNode *leaf) {
    return stored_width(leaf) == sizeof(String);
}

// Converts the first `count` rows of a flat or dictionary vector, none of them NULL. Fails if one
// cannot be stored exactly. `out` has buffer slack, and its text is borrowed or lies in `arena`.
MUST_USE bool stored_values(const LayoutNode *leaf, const Vector *values, uint32_t count,
                            Arena *arena, void *out, Error *err);

// Their size in the PLAIN encoding.
size_t stored_plain_bytes(const LayoutNode *leaf, const void *stored, size_t count);
