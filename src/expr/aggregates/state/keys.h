// The two forms in which aggregates compare values of any type: a rank, which is an unsigned word
// that orders as a value of up to 64 bits does, and a key, which is a String that does so by its
// bytes.
#pragma once

#include "expr/aggregate.h"
#include "vector/vector.h"

#define RANK_SIGN ((uint64_t)1 << 63)

static inline bool type_has_ranks(Type type) {
    return type_width(type) <= sizeof(uint64_t);
}

static inline uint64_t double_rank(double value) {
    if (UNLIKELY(value != value)) return UINT64_MAX;
    uint64_t bits = load_u64(&value);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | RANK_SIGN);
}

// The ranks of a flat vector's first `count` values. That of -0 is just below that of 0.
MUST_USE bool ranks_of(const Vector *flat, uint32_t count, Arena *scratch, uint64_t **out,
                       Error *err);

Datum rank_value(Storage storage, uint64_t rank);

// For each row, one key that stands for all the sort keys among `args`, with their directions and
// NULLs. It is empty if the call has none.
MUST_USE bool keys_for_order(const AggregateCall *call, const Vector *args, uint32_t count,
                             Arena *scratch, const String **out, Error *err);

// The keys of a flat vector without NULLs. They may borrow from it.
MUST_USE bool keys_for_values(const Vector *flat, uint32_t count, Arena *scratch,
                              const String **out, Error *err);

// As string_compare, but quicker for short strings that begin alike.
static inline int key_compare(const String *a, const String *b) {
    if (!string_is_inline(a) || !string_is_inline(b)) return string_compare(a, b);
    uint64_t left = __builtin_bswap32(load_u32(a->prefix));
    uint64_t right = __builtin_bswap32(load_u32(b->prefix));
    if (left == right) {
        left = __builtin_bswap64(a->words[1]);
        right = __builtin_bswap64(b->words[1]);
    }
    if (left == right) return (a->length > b->length) - (a->length < b->length);
    return left < right ? -1 : 1;
}
