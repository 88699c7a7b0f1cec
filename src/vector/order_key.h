// Most values compare as they are stored. Those of the types for which type_needs_order_key holds
// do not, and are compared, grouped, joined and sorted by their order keys: bytea values that are
// equal when the values are, and that order as the values do. A value cannot be had from its key.
#pragma once

#include "base/buffer.h"
#include "vector/vector.h"

static inline bool type_needs_order_key(Type type) {
    return type_is_nested(type) || type.id == TYPE_CHAR || type.id == TYPE_JSONB;
}

// False for json, and for a type with json in it.
bool type_is_comparable(Type type);

// Appends the key of a value of any type, as it stands within a nested value's key: no such key is
// the beginning of another. `datum` is laid out as one element of a vector and is not NULL.
void order_key_append(Type type, const void *datum, Buffer *out);

// A bytea vector, with the NULLs of `vector`, of the keys of its rows. It keeps the encoding,
// unless a dictionary has more entries than there are rows. It may be longer than a batch if it is
// flat.
MUST_USE bool order_keys(const Vector *vector, uint32_t rows, Arena *scratch, Vector *out,
                         Error *err);
