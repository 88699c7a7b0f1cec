// Distinct expressions, numbered in the order first added. A zeroed set is empty.
#pragma once

#include "plan/hash_index.h"
#include "plan/node.h"

typedef struct ExprSet {
    ExprList exprs;
    HashIndex index;
} ExprSet;

// The number of an equal expression, or NO_ITEM.
uint32_t expr_set_find(const ExprSet *set, const Expr *expr);

// Adds `expr` even if an equal one is there, as a volatile expression needs.
MUST_USE bool expr_set_append(const Planner *planner, ExprSet *set, const Expr *expr);

// Gives the number of an equal expression, which it adds if there is none.
MUST_USE bool expr_set_add(ExprSet *set, const Expr *expr, Arena *arena, uint32_t *number,
                           Error *err);
