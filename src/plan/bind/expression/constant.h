// Arguments whose values must be known while binding.
#pragma once

#include "plan/bind/binder.h"

// The argument of the clause, as a value of that type.
MUST_USE bool bind_constant(const Clause *clause, const AstExpr *ast, TypeId type, Value *out);
