// DuckDB's format, whose template has fields such as `{}` and `{:.2f}`.
#pragma once

#include "expr/function.h"

// Whether the arguments of `format` ask for it: a constant template with such a field and with no
// specifier of PostgreSQL's, and something to fill in.
bool format_has_fields(const Expr *const *args, uint32_t count);

// A kernel for FUNCTION_HANDLES_NULLS, with arguments from conversion_bind.
MUST_USE bool format_fields(const Call *call);
