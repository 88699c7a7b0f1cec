// Computes a subplan once for several readers.
//
//     uint32_t id = share_new_id(planner);
//     TRY(reader = reuse_new(planner, id, shared->outputs));  // Any number of times.
//     TRY(share_wrap(planner, id, shared, &top));             // `top` is above every reader.
#pragma once

#include "plan/node.h"

static inline uint32_t share_new_id(const Planner *planner) {
    return planner->plan->share_count++;
}

// A PLAN_REUSE with one new output column for each of `sources`, in their order.
MUST_USE PlanNode *reuse_new(const Planner *planner, uint32_t id, ColumnList sources);

// Readies `node` to be shared. `*reader` is a PLAN_REUSE of a new share that takes over the ids of
// its outputs, since the nodes above know those, and `node` gets new ones throughout its tree.
MUST_USE bool begin_share(const Planner *planner, PlanNode *node, PlanNode **reader);
// Puts a PLAN_SHARE that keeps the rows of `shared` above `*node`, in its place.
MUST_USE bool share_wrap(const Planner *planner, uint32_t id, PlanNode *shared, PlanNode **node);
