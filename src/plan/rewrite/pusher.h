// What the files that push filters share. A round goes from the root down, carrying the conditions
// that are still to be placed.
#pragma once

#include "plan/conditions.h"
#include "plan/rewrite/substitute.h"

// What the reuses of one share ask of its rows.
typedef struct ShareDemand {
    ExprList arms; // For each reuse, over the shared input's columns.
    bool wants_all;
} ShareDemand;

typedef struct Pusher {
    const Planner *planner;
    Substitution substitution;
    // The first round puts the query's own conditions in place. The second, which a plan with joins
    // or shares gets, spreads what follows from them.
    bool spreads;
    bool *null_is_dropped; // By ColumnId: a row with a NULL there changes nothing above.
    ShareDemand *demands;  // By a share's id.
} Pusher;

// Applies `conditions` to the rows of `*slot`, as far down as each can go.
MUST_USE bool push_into(Pusher *pusher, PlanNode **slot, ExprList conditions);

// Pushes a join's own conditions and those `from_above` into its inputs. Gives those of the latter
// that must stay above.
MUST_USE bool push_through_join(Pusher *pusher, PlanNode *join, ExprList from_above,
                                ExprList *above);

// To the conditions bound for each input, adds those that the join's equalities carry over from the
// other one.
MUST_USE bool carry_across_equalities(Pusher *pusher, const PlanNode *join, const JoinSides *sides,
                                      ExprList below[2]);

// Notes the columns of `among`, or any if that is NULL, whose NULLs `condition` rejects.
void note_dropped_nulls(Pusher *pusher, const Expr *condition, const ColumnSet *among);

// Hands those notes from the outputs of a node that is not a join to its input.
void pass_dropped_nulls(Pusher *pusher, const PlanNode *node);

// Makes an outer join stop supplying NULLs that are rejected above it.
void reduce_outer_join(const Pusher *pusher, PlanNode *join, const JoinSides *sides,
                       ExprList from_above);

// If one of the conditions asks for a mark join's mark, or for its absence, makes the node a
// projection over a semi or anti join, in which the mark is a constant.
MUST_USE bool reduce_mark_join(const Planner *planner, PlanNode *join, ExprList from_above);

// Replaces a join that has an input without rows.
MUST_USE bool reduce_empty_join(const Planner *planner, PlanNode *join);
