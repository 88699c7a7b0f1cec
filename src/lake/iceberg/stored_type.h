// How data files hold the types that Iceberg lacks. Members of nested types are treated alike.
//
//     8- and 16-bit integers              as they are, which Iceberg reads as `int`
//     unsigned 32 and 64 bits             bigint and numeric(20,0)
//     varchar, char, json, jsonb, variant text
//     interval                            text, as PostgreSQL writes it
#pragma once

#include "vector/vector.h"

typedef struct Fields {
    const Field *items;
    uint32_t count;
} Fields;

// The parts of a type that have field ids: a struct's fields, a list's element, or a map's key and
// value.
Fields lake_members(Type type);

// For a type that is not nested.
Type lake_stored_leaf(Type type);

// The type to give the Parquet writer for a column of `type`.
MUST_USE bool lake_stored_type(Type type, Arena *arena, Type *out, Error *err);

// Converts a vector in any encoding to its stored type. `out` may borrow from it, or be it.
MUST_USE bool lake_store_vector(const Vector *vector, Type stored, Arena *scratch, Vector *out,
                                Error *err);
