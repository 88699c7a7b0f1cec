// The types and macros that every file uses.
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Eight-byte alignment lets these sit in packed rows and aggregate states.
typedef __int128 Int128 __attribute__((aligned(8)));
typedef unsigned __int128 UInt128 __attribute__((aligned(8)));

#define MUST_USE __attribute__((warn_unused_result))
#define ALWAYS_INLINE __attribute__((always_inline))
#define NO_INLINE __attribute__((noinline))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNUSED(name) (void)(name)

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

enum { CACHE_LINE_BYTES = 64 };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tarn needs a little-endian CPU");

static inline size_t divide_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline size_t round_up(size_t value, size_t multiple) {
    return divide_up(value, multiple) * multiple;
}

// The number of bits needed to write `value`; none for zero.
static inline unsigned bit_width(uint64_t value) {
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

// The smallest n for which 2^n is at least `value`.
static inline unsigned log2_up(uint64_t value) {
    return value ? bit_width(value - 1) : 0;
}

static inline uint32_t load_u32(const void *unaligned) {
    uint32_t value;
    memcpy(&value, unaligned, sizeof value);
    return value;
}

static inline uint64_t load_u64(const void *unaligned) {
    uint64_t value;
    memcpy(&value, unaligned, sizeof value);
    return value;
}

static inline void store_u32(void *unaligned, uint32_t value) {
    memcpy(unaligned, &value, sizeof value);
}
