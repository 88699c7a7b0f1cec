// Casts to and from the types of vector/system_type.h that hold their values in their own way.
#pragma once

#include "expr/cast/cast.h"
#include "expr/cast/value.h"
#include "vector/system_type.h"

// False if the rules for the types that hold the values apply.
bool system_cast_context(Type from, Type to, CastContext *out);

// NULL if the step for the types that hold the values does. A step to a reg* type leaves the name
// to expr/cast/reg_cast.h.
CastStep *system_cast_step(Type from, Type to);

// Whether it is an integer, an oid or a reg* type, all of which meet as numbers.
static inline bool type_is_oid_like(Type type) {
    return type_is_integer(type) || type_is_reg(type);
}
