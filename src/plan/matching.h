// Makes a right or full join out of a join that cannot keep the right rows that it does not match.
// Those rows are numbered and shared. That join finds the numbers which each left row matches, and
// an ordinary join is by those.
#pragma once

#include "plan/node.h"

typedef struct MatchedSide {
    PlanNode *shared, *reader; // The reader has the ids of the original right side.
    const Expr *number, *matched_number;
} MatchedSide;

// Replaces the join at `*node` with one of `kind`, with the same conditions, on the shared rows.
MUST_USE bool matching_begin(const Planner *planner, JoinKind kind, PlanNode **node,
                             MatchedSide *out);

// `*node` is what has become of that join. `kind` is JOIN_RIGHT or JOIN_FULL.
MUST_USE bool matching_end(const Planner *planner, const MatchedSide *side, JoinKind kind,
                           PlanNode **node);
