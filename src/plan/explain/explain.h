// Shows a plan for EXPLAIN, with what a run of it did if there has been one.
// Ownership: `arena` holds the rows.
#pragma once

#include "plan/profile.h"
#include "plan/stages/stages.h"

typedef enum ExplainFormat { EXPLAIN_TEXT, EXPLAIN_JSON, EXPLAIN_HTML } ExplainFormat;

typedef struct ExplainedPlan {
    const Plan *plan;
    NodeProfile *nodes; // Indexed by PlanNode.number. NULL if it has not run.
} ExplainedPlan;

typedef ARRAY(ExplainedPlan) ExplainedPlans;

// What takes the plans' rows, in the three words of its title: "Insert", "on", "hits".
typedef struct ExplainedChange {
    const char *operation, *link, *name;
} ExplainedChange;

typedef struct ExplainRequest {
    ExplainFormat format;
    bool shows_costs; // Only in text.
    const char *sql;  // May be NULL.
    // A query has one plan. A change may have none, or a second that rewrites files.
    ExplainedPlans plans;
    ExplainedChange change; // Empty for a query.
    uint64_t planning_ns;
    const QueryProfile *profile; // The plans' totals, or NULL if they have not run.
    // If set, the stages of the one plan, which are shown in its place: all, or only one.
    const PlanStages *stages;
    const PlanStage *only_stage;
} ExplainRequest;

typedef ARRAY(const char *) ExplainRows;

// Text has a row for each line. The other formats are one row.
MUST_USE bool plan_explain(const ExplainRequest *request, Arena *arena, ExplainRows *out,
                           Error *err);
