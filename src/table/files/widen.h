// Finds the type that holds a column's values from every file, and converts values to it. No value
// ever changes: where the type cannot hold them all, as a double precision cannot hold every
// bigint, each is checked when it is read.
#pragma once

#include "vector/vector.h"

typedef struct Widening {
    Type type;
    bool has_conflict; // Then `type` is not set, and these are the places of two types that clash.
    uint32_t first, second;
} Widening;

typedef enum WideningRule {
    WIDEN_WITHIN_KINDS, // Numbers with numbers, dates with timestamps, text with json.
    WIDEN_ACROSS_KINDS, // Also scalars to text, text to bytea, and timestamps to instants in UTC.
} WideningRule;

// TYPE_UNKNOWN, at any depth, gives way to the other types, and is text if there are none. Structs
// get all the fields that any of them has.
MUST_USE bool widen_types(const Type *types, uint32_t count, WideningRule rule, Arena *arena,
                          Widening *out, Error *err);

// Whether the values are written out, which changes their order: 10 comes before 9.
static inline bool widens_to_text(Type from, Type to) {
    return type_is_text(to) && type_storage(from) != STORAGE_STRING;
}

// Where a child of a nested type comes from, if not from the field of the same name.
typedef struct MemberSource {
    uint32_t place;                     // Among the stored type's children, or NO_MATCH.
    const Value *fill;                  // Serves without a match. NULL for NULL.
    const struct MemberSource *members; // One for each of its own children.

    // If set, this is the only one for a type without children, and makes that of the stored
    // structs.
    bool (*rebuild)(const Vector *stored, Arena *scratch, Arena *arena, String *out, Error *err);
} MemberSource;

// As widen_vector. `members` has one for each child of `to`, or is NULL to match fields by name.
MUST_USE bool widen_members(const Vector *vector, Type to, const MemberSource *members,
                            Arena *scratch, Vector *out, Error *err);

// Converts the values of a vector in any encoding. `to` is a widening of its type. The result may
// borrow from the input.
MUST_USE bool widen_vector(const Vector *vector, Type to, Arena *scratch, Vector *out, Error *err);
