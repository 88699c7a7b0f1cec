// Moves expressions across a node, by putting in place of each column what the node makes it from.
#pragma once

#include "plan/node.h"

typedef struct Substitution {
    const Planner *planner;
    const Expr **definitions; // Indexed by ColumnId. NULL where there is none.
    ColumnList defined;
} Substitution;

MUST_USE bool substitution_init(Substitution *substitution, const Planner *planner);
MUST_USE bool substitution_define(Substitution *substitution, ColumnId column, const Expr *expr);

// Forgets the definitions, so that one table serves a whole pass.
void substitution_clear(Substitution *substitution);

// Whether every column that `expr` reads has a definition.
bool substitution_covers(const Substitution *substitution, const Expr *expr);

// Replaces the defined columns in `*expr`, and simplifies the outcome.
MUST_USE bool substitution_apply(Substitution *substitution, const Expr **expr);

// Whether values that compare equal are the same in every way. If not, as with 0 and -0, an
// expression may tell a group's rows from the one value that stands for them.
bool equal_means_identical(Type type);
