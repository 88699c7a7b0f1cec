// Chooses the order of joins and the side that each one builds, by estimated cost. Runs after
// filters are pushed down and before keys are extracted. Pruning must follow, as the new joins hand
// on every column.
#pragma once

#include "catalog/catalog.h"
#include "plan/node.h"

// If the plan has a join, samples its tables with the catalog's cache and workers, and leaves every
// node with its `estimated_rows`.
MUST_USE bool order_joins(const Planner *planner, const CatalogSession *catalog);
