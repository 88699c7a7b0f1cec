// A projection above an aggregate node that takes over some of its aggregates' columns, and
// computes them in another way.
#pragma once

#include "plan/hash_index.h"
#include "plan/node.h"

typedef struct Takeover {
    PlanNode *project;
    HashIndex places; // Of the columns among the outputs, which are the same in both nodes.
} Takeover;

// Puts the projection in `*slot`. The aggregate node may then gain outputs, but not lose any.
MUST_USE bool takeover_begin(const Planner *planner, PlanNode **slot, Takeover *out);

// Gives the aggregate a new column, which leaves the old one to the projection.
MUST_USE bool takeover_renumber(const Planner *planner, const Takeover *takeover,
                                PlanAggregate *aggregate);

// Changes what the projection makes the column from, if that is among its outputs.
void takeover_define(const Takeover *takeover, ColumnId column, const Expr *expr);
