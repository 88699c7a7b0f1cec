// Turns a query's syntax tree into a plan: binds its names and types, rewrites it, and works out
// each column's bounds and each node's size.
// Ownership: `arena` holds the plan and its tables. The plan may point into the syntax tree.
// Threads: any, one for each call.
#pragma once

#include "catalog/catalog.h"
#include "plan/plan.h"

typedef struct PlanOptions {
    const char *user; // For current_user. The database's name is in the CatalogSession.
    const char *session_user;
    const char *version;        // What version() gives.
    const ExprSession *session; // Lives as long as the plan.
    bool skip_rewrites;         // Runs the query as it is written, so that tests can compare.
    bool skip_pruning;          // Takes no answers from statistics, likewise.
    struct PlanRunner *runner;  // NULL if no query can be run while planning.
    const struct AstStatement *change; // If set, the query is the one that bind_change makes of it.
    struct ChangeSubject *subject;     // Of that change. See plan/change.h.
    const struct Rewrite *rewrite;     // If set, it stands in for the query.
    struct OriginSearch *origins;      // If set, it is answered. See plan/origins.h.
} PlanOptions;

MUST_USE bool plan_query(const AstQuery *query, const CatalogSession *catalog,
                         const PlanOptions *options, Arena *arena, const Plan **out, Error *err);

// Only binds. The plan tells the result's columns, and cannot be run.
MUST_USE bool plan_describe(const AstQuery *query, const CatalogSession *catalog,
                            const PlanOptions *options, Arena *arena, const Plan **out, Error *err);
