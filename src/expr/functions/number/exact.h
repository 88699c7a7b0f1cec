// Reads the arguments of a kernel that serves integers and numerics of any width.
#pragma once

#include "expr/function.h"

// In stored units.
static inline Int128 call_integer(const Call *call, size_t arg, size_t row) {
    const Vector *vector = &call->args[arg];
    return storage_load_integer(type_storage(vector->type), vector->values,
                                call_position(call, arg, row));
}
