// The elements of all the lists of one argument, laid out for comparing. Equality and order are
// SQL's. The elements of a map are its entries, and compare by their keys.
// Ownership: the call's scratch.
#pragma once

#include "expr/functions/nested/list_call.h"

typedef struct Elements {
    Vector values;
    Vector keys; // What stands for each value in a comparison. NULL where the value is.
    Storage storage;
    size_t key_width;
    uint32_t *offsets;
    bool is_constant;
} Elements;

// Where the elements of one list lie.
typedef struct Span {
    uint32_t first, end;
} Span;

MUST_USE bool elements_of_arg(const Call *call, size_t arg, Elements *out);

// `values` is flat. `out` may be the same.
MUST_USE bool comparison_keys(const Call *call, const Vector *values, Vector *out);

static inline Span elements_span(const Elements *elements, size_t row) {
    const uint32_t *offsets = elements->offsets + (elements->is_constant ? 0 : row);
    return (Span){offsets[0], offsets[1]};
}

// NULL for a NULL.
static inline const void *elements_key(const Elements *elements, uint32_t at) {
    if (!validity_get(elements->keys.validity, at)) return NULL;
    return (const char *)elements->keys.values + at * elements->key_width;
}

static inline void elements_copy(const Elements *elements, uint32_t at, ListBuilder *out) {
    list_builder_add_values(out, &elements->values, at, 1);
}

// A hash set of keys, which is reused for one row after another. A zeroed one may be cleared.
typedef struct KeySet {
    Storage storage;
    const void **slots;
    unsigned slot_bits, capacity_bits;
} KeySet;

// Empties the set, and makes room for `count` keys.
MUST_USE bool key_set_clear(KeySet *set, const Call *call, Storage storage, size_t count);

// The slot that holds an equal key, or else the empty one that would. `key` is not NULL.
const void **key_set_slot(const KeySet *set, const void *key);

// False if it had the key.
static inline bool key_set_add(KeySet *set, const void *key) {
    const void **slot = key_set_slot(set, key);
    if (*slot) return false;
    *slot = key;
    return true;
}

// ---- For `bind` hooks

// Casts the arguments, in place, to agree on one type of element. An argument is a list of such
// elements if its bit is set in `lists`, the last bit standing for the rest, and else it is one.
MUST_USE bool unify_elements(const ExprBuilder *builder, const Function *function,
                             const Expr **args, uint32_t count, uint32_t lists);
