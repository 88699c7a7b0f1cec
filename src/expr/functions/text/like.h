// What the evaluator knows about LIKE.
#pragma once

#include "expr/function.h"

// Makes one call of `lower(s) LIKE 'constant'`, as ILIKE is too, which lowers only the rows that
// could match. Leaves any other expression as it is.
MUST_USE bool like_absorb_lower(const Expr **expr, Arena *arena, Error *err);
