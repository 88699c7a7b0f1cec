// Conversions between types: which are allowed where, and running them over vectors.
#pragma once

#include "vector/text/text_style.h"
#include "vector/vector.h"

// Where a cast may happen, from the most permissive cast to the least.
typedef enum CastContext { CAST_IMPLICIT, CAST_ASSIGNMENT, CAST_EXPLICIT, CAST_NEVER } CastContext;

// The first context that allows the cast.
CastContext cast_context(Type from, Type to);

// Which child of `from` becomes this child of `to`, which has as many: the one of the same name, or
// else the one in the same place. `child_count` if that one's name sends it elsewhere.
uint32_t cast_source_child(Type from, Type to, uint32_t child);

// Whether some value of `from` makes the cast fail.
bool cast_can_fail(Type from, Type to);

// Whether the cast goes between an instant and the clocks of a zone that is not UTC. Such a cast
// does not keep the order of values, and can fail at the ends of the range.
bool cast_moves_clock(Type from, Type to, const TimeZone *zone);

// The type that both convert to implicitly, as for CASE and UNION. False if none. A real with an
// exact number gives real, so an operator first widens it to double precision.
MUST_USE bool cast_common_type(Type a, Type b, Type *out);

// The same for nested types too, whose children meet one by one and keep the names in `a`. The
// second requires the first to hold.
bool cast_types_meet(Type a, Type b);
MUST_USE bool cast_meeting_type(Type a, Type b, Arena *arena, Type *out, Error *err);

// The numeric type that a bare `::numeric` gives a value of `from`.
Type cast_numeric_type(Type from);

// Whether the scale comes from there and not from the values, so that its zeros mean nothing.
bool cast_guessed_scale(Type type);

// Converts all `value_count` values of a flat vector. Values under NULLs never fail.
// The result may borrow from the input. Only an infinite timestamp cast to time makes a new NULL.
MUST_USE bool cast_vector(const Vector *vector, Type to, const TextStyle *style, Arena *scratch,
                          Vector *out, Error *err);

// The same, but a value that does not convert becomes NULL, as does such an element or field.
MUST_USE bool cast_vector_or_null(const Vector *vector, Type to, const TextStyle *style,
                                  Arena *scratch, Vector *out, Error *err);

// Whether the cast takes the value that JSON stands for, which is NULL for a null, or makes JSON of
// a value. Other casts treat JSON as its text.
bool cast_reads_json(Type from, Type to);
bool cast_writes_json(Type from, Type to);

// Whether it is between maps, and could make two keys equal.
bool cast_changes_keys(Type from, Type to);
