// Makes `(a, b) IN ((1, 2), ...)` over a long list of constants a few lookups in hash sets, so that
// a row's cost does not grow with the list.
#pragma once

#include "expr/build/build.h"

// `cells` holds the list's rows one after another. Leaves `*out` NULL if the list is not suitable.
MUST_USE bool build_row_set(const ExprBuilder *builder, ExprList fields, ExprList cells,
                            const Expr **out);
