// Shows a plan for EXPLAIN, with what a run of it did if there has been one.
// Ownership: `arena` holds the rows.
#pragma once

#include "plan/plan.h"
#include "plan/profile.h"

typedef enum ExplainFormat { EXPLAIN_TEXT, EXPLAIN_JSON, EXPLAIN_HTML } ExplainFormat;

typedef struct ExplainRequest {
    ExplainFormat format;
    const char *sql; // May be NULL.
    const Plan *plan;
    const char *change, *changed_table; // If the plan feeds a change: "Insert", and the table.
    uint64_t planning_ns;
    const QueryProfile *profile; // NULL if the plan has not run.
} ExplainRequest;

typedef ARRAY(const char *) ExplainRows;

// Text has a row for each line. The other formats are one row.
MUST_USE bool plan_explain(const ExplainRequest *request, Arena *arena, ExplainRows *out,
                           Error *err);
