// What the evaluator needs of the functions that write times.
#pragma once

#include "expr/expr.h"

// If `*expr` writes a timestamp without its seconds, truncates that to the finest unit that shows.
// The text is the same, and far fewer values lead to it.
MUST_USE bool format_drop_unseen_time(const Expr **expr, Arena *arena, Error *err);
