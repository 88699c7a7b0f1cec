// Iceberg's partition transforms. They work on stored types (lake/iceberg/stored_type.h).
#pragma once

#include "lake/iceberg/definition.h"
#include "vector/vector.h"

// Takes "identity", "bucket", "truncate", and "year", "month", "day", "hour" or their plurals.
MUST_USE bool transform_kind_from_name(const char *name, TransformKind *out);
const char *transform_kind_name(TransformKind kind);

static inline bool transform_has_size(TransformKind kind) {
    return kind == TRANSFORM_BUCKET || kind == TRANSFORM_TRUNCATE;
}

bool transform_accepts(Transform transform, Type stored);

// `day` gives a date, and the other times and `bucket` an integer.
Type transform_result_type(Transform transform, Type stored);

// Keeps the vector's encoding. `out` may borrow from it, or be it.
MUST_USE bool transform_vector(Transform transform, const Vector *stored, Arena *scratch,
                               Vector *out, Error *err);
