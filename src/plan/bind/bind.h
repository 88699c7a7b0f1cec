// The binder resolves a query's names and types, and builds the plan that the query spells out.
#pragma once

#include "plan/node.h"
#include "plan/planner.h"

// Sets the plan's root and its results' names.
MUST_USE bool bind_statement(const Planner *planner, const AstQuery *query,
                             const CatalogSession *catalog, const PlanOptions *options);
