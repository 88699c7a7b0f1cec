// A dependent join is one whose right input reads columns of its left input, as if it ran once for
// each left row. It is made plain by the first of three ways that works:
//
// 1. dependent.c: the right input's upper nodes move above the join.
// 2. pull_up.c: the conditions that read left columns become the join's own.
// 3. domain.c: the right input is computed for all distinct left values at once.
//
// No way computes an expression that can fail for a row that the dependent join would have spared.
#pragma once

#include "plan/sides.h"

typedef struct DependentJoin {
    JoinPlan join; // Inner, left, semi, anti or mark.
    PlanNode *right;
    // If not NULL, the outcome matters only for the left rows for which this is true, and `right`
    // must not fail for the others. Only for left and mark joins.
    const Expr *guard;
    // `right` is an aggregate without keys, and may give no row where its input has none.
    bool may_drop_total;
} DependentJoin;

// Joins `*left`, in its place. The right input need not be dependent.
MUST_USE bool join_dependent(const Planner *planner, DependentJoin join, PlanNode **left);

// Makes the right input independent of `outer`, if it can. Otherwise it changes nothing.
MUST_USE bool pull_up_correlation(const Planner *planner, ColumnSet outer, DependentJoin *join,
                                  bool *pulled);

MUST_USE bool join_through_domain(const Planner *planner, ColumnSet outer, DependentJoin join,
                                  PlanNode **left);
