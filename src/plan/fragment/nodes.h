// A plan's columns and nodes in a crate.
#pragma once

#include "base/crate.h"
#include "plan/plan.h"

typedef struct PlanCrate {
    Crate crate;
    Plan plan; // The writer's is a copy.
    bool skip_pruning;
    ARRAY(struct SentScan) id_scans; // The writer's scans so far that give row ids.
} PlanCrate;

// All of the plan but its session.
MUST_USE bool crate_plan(PlanCrate *crate);
