// Passes that change a plan into a cheaper one with the same result. A pass may spare a query an
// error, by not computing what it does not need, but never causes one.
#pragma once

#include "plan/node.h"

MUST_USE bool simplify_exprs(const Planner *planner);

// Moves each condition as close to its scan as is safe, adds those that follow from it, and gives
// joins the cheapest kind that the conditions allow. Joins need the bounds. Pruning must follow.
MUST_USE bool push_filters(const Planner *planner);

// Moves limits below projections, and tells sorts and shares how many rows are wanted.
MUST_USE bool push_limits(const Planner *planner);

// Gives a window the limit that a filter right above puts on its ranks. Needs a pruned plan.
void limit_ranks(PlanNode *node);

// Tells each grouping which of its groups a limit above can use. Nothing may move afterwards.
MUST_USE bool limit_groups(const Planner *planner);

// Removes the columns, aggregates and projected expressions that nothing reads.
MUST_USE bool prune_columns(const Planner *planner);

// Folds a projection into the node above it, or drops it if it computes nothing.
MUST_USE bool merge_projections(const Planner *planner);

// Removes the group keys that follow from the others, and computes them once for each group.
MUST_USE bool reduce_group_keys(const Planner *planner);

// Says a join's conditions on the difference of its two sides as comparisons of the sides, which
// can become keys and ranges. Needs the bounds.
MUST_USE bool separate_differences(const Planner *planner);

// Finds the keys and ranges among each join's conditions. Needs the bounds.
MUST_USE bool extract_join_keys(const Planner *planner);

// Makes an anti join of an outer join of which only the unmatched rows are wanted. Needs the bounds
// and a pruned plan.
MUST_USE bool find_anti_joins(const Planner *planner);

// Makes a semi join of an inner join whose repeats of one side's rows change nothing, and says
// whether there was one. Needs the estimates and a pruned plan.
MUST_USE bool find_semi_joins(const Planner *planner, bool *found);

// Splits a mark join whose test has equalities that can be NULL into joins that can hash them.
// Needs the bounds. Pruning must follow.
MUST_USE bool split_null_marks(const Planner *planner);

// Computes the one-sided parts of a keyless join's conditions below it. Needs the bounds.
// Pruning must follow.
MUST_USE bool hoist_from_joins(const Planner *planner);

// Tells scans which joins' keys may filter them. Needs the keys, bounds and estimates.
MUST_USE bool place_key_filters(const Planner *planner);

// Says a scan's conditions on converted columns as conditions on the columns. Needs the bounds.
MUST_USE bool invert_conversions(const Planner *planner);

// Derives sums of `a * x + b` from one sum and count of x. Needs the bounds. Pruning must follow.
MUST_USE bool share_sums(const Planner *planner);

// Takes counts and extremes from a table's metadata. Needs the bounds and merged projections.
MUST_USE bool use_summaries(const Planner *planner);

// Gives scans the thresholds of sorts with limits, and fetches other columns only for the rows that
// those keep. Needs the bounds. No pass that moves or prunes columns may follow.
MUST_USE bool narrow_top_rows(const Planner *planner);
