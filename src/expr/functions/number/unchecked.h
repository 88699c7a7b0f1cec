// The functions that narrowed expressions are made of. SQL cannot name them. They work on smallint,
// integer or bigint, the same for the arguments and the result, and rely on the result fitting it.
#pragma once

#include "expr/function.h"
#include "kernel/unchecked.h"

extern const Function unchecked_functions[UNCHECKED_ABS + 1]; // Indexed by UncheckedOp.

// For a divisor that is never zero.
extern const Function unchecked_divide_function, unchecked_modulo_function;

// Gives the same stored integer as any exact type that holds it.
extern const Function resize_function;

// (x, divisor, remainder): whether x % divisor is the remainder, or is not. The last two are
// constants, and the remainder is nearer to zero than the divisor.
extern const Function remainder_is_function, remainder_is_not_function;
