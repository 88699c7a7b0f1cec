// tarn's types as PostgreSQL's clients know them.
#pragma once

#include "vector/type.h"

typedef struct PgType {
    uint32_t oid;
    int16_t length;   // -1 if it varies.
    int32_t modifier; // -1 for none.
} PgType;

// A type that PostgreSQL lacks becomes the smallest of its types that holds every value, and
// a map becomes text.
PgType pg_type_of(Type type);
