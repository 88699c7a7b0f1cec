// lower() and upper(), for other functions to build on.
#pragma once

#include "expr/function.h"

// The results lie in the call's scratch. `out` may be `strings`.
MUST_USE bool change_case_of(const Call *call, const String *strings, size_t count, bool to_upper,
                             String *out);

bool expr_is_lower(const Expr *expr);
