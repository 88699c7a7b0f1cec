// Lets the planner run one plan while it makes another: the columns of a PIVOT depend on the data.
// Ownership: the statement's arena. Threads: the one that plans.
#pragma once

#include "plan/plan.h"

// The batch is as query_next gives it.
typedef bool BatchVisitor(void *context, const Batch *batch, Error *err);

typedef struct PlanRunner {
    // Runs the plan to its end, under the statement's settings, timeout and cancellation.
    bool (*run)(void *engine, const Plan *plan, BatchVisitor *visit, void *context, Error *err);
    void *engine;
    struct PivotValues *found; // The planner's own: what it has asked already. Starts as NULL.
} PlanRunner;
