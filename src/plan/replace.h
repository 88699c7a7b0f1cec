// Puts expressions in the places of columns. Unlike rewrite/substitute.h it simplifies nothing, and
// costs nothing for the columns that it leaves alone.
#pragma once

#include "plan/node.h"

// Starts as {.planner = planner}.
typedef struct Replacements {
    const Planner *planner;
    HashIndex columns;
    ExprList exprs;
} Replacements;

MUST_USE bool replacements_add(Replacements *replacements, ColumnId column, const Expr *expr);
MUST_USE bool replace_in_expr(Replacements *replacements, const Expr **expr);
MUST_USE bool replace_in_node(Replacements *replacements, PlanNode *node);
MUST_USE bool replace_in_tree(Replacements *replacements, PlanNode *node);
// NULL if the column stays.
const Expr *replacement_of(const Replacements *replacements, ColumnId column);
