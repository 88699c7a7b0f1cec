// How values lie in memory, whatever their SQL type. Kernels are written against these.
#pragma once

#include "kernel/string_view.h"

typedef enum Storage {
    STORAGE_I8,
    STORAGE_I16,
    STORAGE_I32,
    STORAGE_I64,
    STORAGE_I128,
    STORAGE_U8, // Booleans too, as 0 or 1.
    STORAGE_U16,
    STORAGE_U32,
    STORAGE_U64,
    STORAGE_F32,
    STORAGE_F64,
    STORAGE_STRING,
    STORAGE_INTERVAL,
    STORAGE_COUNT
} Storage;

// Intervals compare and group by interval_span, so '1 day' equals '24 hours'.
typedef struct Interval {
    int64_t microseconds;
    int32_t days, months;
} Interval;

#define MICROSECONDS_PER_DAY 86400000000LL

static inline Int128 interval_span(Interval interval) {
    int64_t days = (int64_t)interval.months * 30 + interval.days;
    return (Int128)days * MICROSECONDS_PER_DAY + interval.microseconds;
}

static inline size_t storage_width(Storage storage) {
    switch (storage) {
    case STORAGE_I8:
    case STORAGE_U8: return 1;
    case STORAGE_I16:
    case STORAGE_U16: return 2;
    case STORAGE_I32:
    case STORAGE_U32:
    case STORAGE_F32: return 4;
    case STORAGE_I64:
    case STORAGE_U64:
    case STORAGE_F64: return 8;
    default: return 16;
    }
}

static inline bool storage_is_integer(Storage storage) {
    return storage <= STORAGE_U64;
}

static inline bool storage_is_float(Storage storage) {
    return storage == STORAGE_F32 || storage == STORAGE_F64;
}

// With a constant `storage` this and storage_store_integer compile to one instruction.
static inline ALWAYS_INLINE Int128 storage_load_integer(Storage storage, const void *values,
                                                        size_t at) {
    switch (storage) {
    case STORAGE_I8: return ((const int8_t *)values)[at];
    case STORAGE_I16: return ((const int16_t *)values)[at];
    case STORAGE_I32: return ((const int32_t *)values)[at];
    case STORAGE_I64: return ((const int64_t *)values)[at];
    case STORAGE_U8: return ((const uint8_t *)values)[at];
    case STORAGE_U16: return ((const uint16_t *)values)[at];
    case STORAGE_U32: return ((const uint32_t *)values)[at];
    case STORAGE_U64: return ((const uint64_t *)values)[at];
    default: return ((const Int128 *)values)[at];
    }
}

static inline ALWAYS_INLINE void storage_store_integer(Storage storage, void *values, size_t at,
                                                       Int128 value) {
    switch (storage_width(storage)) {
    case 1: ((uint8_t *)values)[at] = (uint8_t)value; break;
    case 2: ((uint16_t *)values)[at] = (uint16_t)value; break;
    case 4: ((uint32_t *)values)[at] = (uint32_t)value; break;
    case 8: ((uint64_t *)values)[at] = (uint64_t)value; break;
    default: ((Int128 *)values)[at] = value; break;
    }
}

// PostgreSQL's order: NaN equals NaN and follows every number, and -0 equals 0.
static inline int float_compare(double a, double b) {
    if (UNLIKELY(a != a || b != b)) return (a != a) - (b != b);
    return (a > b) - (a < b);
}

static inline ALWAYS_INLINE int storage_compare(Storage storage, const void *a, const void *b) {
    Int128 left;
    Int128 right;
    switch (storage) {
    case STORAGE_F32: return float_compare(*(const float *)a, *(const float *)b);
    case STORAGE_F64: return float_compare(*(const double *)a, *(const double *)b);
    case STORAGE_STRING: return string_compare(a, b);
    case STORAGE_INTERVAL:
        left = interval_span(*(const Interval *)a);
        right = interval_span(*(const Interval *)b);
        break;
    default:
        left = storage_load_integer(storage, a, 0);
        right = storage_load_integer(storage, b, 0);
        break;
    }
    return (left > right) - (left < right);
}
