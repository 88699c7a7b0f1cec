#include "kernel/convert.h"

#include <math.h>

#include "kernel/specialize.h"

// A value below `min` wraps round to a large distance, so one comparison tests both ends.
static inline ALWAYS_INLINE void between_loop(Storage storage, const void *values, size_t count,
                                              UInt128 min, UInt128 span, bool *all) {
    uint32_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        UInt128 value = (UInt128)storage_load_integer(storage, values, i);
        if (storage_width(storage) <= 4)
            outside |= (uint32_t)value - (uint32_t)min > (uint32_t)span;
        else if (storage_width(storage) == 8)
            outside |= (uint64_t)value - (uint64_t)min > (uint64_t)span;
        else
            outside |= value - min > span;
    }
    *all = !outside;
}

static bool all_between(Storage storage, const void *values, size_t count, Int128 min, Int128 max) {
    bool all;
    UInt128 span = (UInt128)max - (UInt128)min;
    WITH_INTEGER_STORAGE(storage, between_loop, values, count, (UInt128)min, span, &all)
    return all;
}

static inline ALWAYS_INLINE void resize_loop(Storage from, const void *restrict values,
                                             size_t count, Storage to, void *restrict out) {
    for (size_t i = 0; i < count; i++)
        storage_store_integer(to, out, i, storage_load_integer(from, values, i));
}

static inline ALWAYS_INLINE void resize_from(Storage from, const void *values, size_t count,
                                             Storage to, void *out) {
    switch (storage_width(to)) {
    case 1: resize_loop(from, values, count, STORAGE_I8, out); break;
    case 2: resize_loop(from, values, count, STORAGE_I16, out); break;
    case 4: resize_loop(from, values, count, STORAGE_I32, out); break;
    case 8: resize_loop(from, values, count, STORAGE_I64, out); break;
    default: resize_loop(from, values, count, STORAGE_I128, out); break;
    }
}

static void resize(Storage from, const void *values, size_t count, Storage to, void *out) {
    WITH_INTEGER_STORAGE(from, resize_from, values, count, to, out)
}

static inline ALWAYS_INLINE void to_floats_loop(Storage from, const void *restrict values,
                                                size_t count, Storage to, void *restrict out) {
    if (to == STORAGE_F32) {
        for (size_t i = 0; i < count; i++)
            ((float *)out)[i] = (float)storage_load_integer(from, values, i);
    } else {
        for (size_t i = 0; i < count; i++)
            ((double *)out)[i] = (double)storage_load_integer(from, values, i);
    }
}

static void integers_to_floats(Storage from, const void *values, size_t count, double divisor,
                               Storage to, void *out) {
    WITH_INTEGER_STORAGE(from, to_floats_loop, values, count, to, out)
    if (divisor == 1) return;
    if (to == STORAGE_F32) {
        for (size_t i = 0; i < count; i++)
            ((float *)out)[i] /= (float)divisor;
    } else {
        for (size_t i = 0; i < count; i++)
            ((double *)out)[i] /= divisor;
    }
}

// Adding 1.5 * 2^52 rounds a small double and leaves the integer in its low bits. That vectorises
// on every CPU level, which a conversion to 64 bits does not.
static inline ALWAYS_INLINE bool small_floats_loop(Storage from, const void *restrict values,
                                                   size_t count, int64_t *restrict out) {
    const double shifter = 0x1.8p52;
    const uint64_t shifter_bits = load_u64(&shifter);
    uint64_t changed = 0;
    for (size_t i = 0; i < count; i++) {
        double value =
            from == STORAGE_F32 ? ((const float *)values)[i] : ((const double *)values)[i];
        double shifted = value + shifter;
        uint64_t bits = load_u64(&shifted);
        changed |= bits ^ shifter_bits;
        out[i] = (int64_t)(bits - shifter_bits);
    }
    return changed >> 52 == 0; // A value that is too large changes the sign or the exponent.
}

static bool floats_to_integers(Storage from, const void *values, size_t count, int64_t *out) {
    return from == STORAGE_F32 ? small_floats_loop(STORAGE_F32, values, count, out)
                               : small_floats_loop(STORAGE_F64, values, count, out);
}

static void widen_floats(const float *restrict values, size_t count, double *restrict out) {
    for (size_t i = 0; i < count; i++)
        out[i] = values[i];
}

static bool narrow_floats(const double *restrict values, size_t count, float *restrict out) {
    uint32_t lost = 0;
    for (size_t i = 0; i < count; i++) {
        float narrow = (float)values[i];
        lost |= ((narrow == 0) | (fabsf(narrow) == INFINITY)) & (narrow != values[i]);
        out[i] = narrow;
    }
    return !lost;
}

const ConvertKernels PER_CPU(convert_kernels) = {.all_between = all_between,
                                                 .resize = resize,
                                                 .integers_to_floats = integers_to_floats,
                                                 .floats_to_integers = floats_to_integers,
                                                 .widen_floats = widen_floats,
                                                 .narrow_floats = narrow_floats};
