#include "vector/bounds.h"

Bounds bounds_of_type(Type type) {
    Storage storage = type_storage(type);
    Bounds bounds = {.may_be_null = true, .has_range = storage_is_integer(storage)};
    if (!bounds.has_range) return bounds;

    size_t bits = storage_width(storage) * 8;
    if (type.id == TYPE_BOOL) {
        bounds.max = 1;
    } else if (type.id == TYPE_NUMERIC) {
        bounds.max = power_of_ten(type.precision) - 1;
        bounds.min = -bounds.max;
    } else if (storage >= STORAGE_U8) {
        bounds.max = ((Int128)1 << bits) - 1;
    } else {
        bounds.max = (Int128)(((UInt128)1 << (bits - 1)) - 1);
        bounds.min = -bounds.max - 1;
    }
    return bounds;
}

Bounds bounds_union(Bounds a, Bounds b) {
    return (Bounds){.may_be_null = a.may_be_null || b.may_be_null,
                    .has_range = a.has_range && b.has_range,
                    .min = MIN(a.min, b.min),
                    .max = MAX(a.max, b.max)};
}
