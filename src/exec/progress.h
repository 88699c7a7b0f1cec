// How far a running query has come: the share of its sources' rows that have been dealt with. What
// a source has done is counted, in morsels; how much it weighs is the planner's estimate.
// Threads: the query's caller, while the workers run.
#pragma once

#include "exec/operator.h"

// From 0 to 1. Negative for a recursion, whose number of steps nobody knows.
double query_progress(const Query *query);

// The same for a pipeline with all those that it waits for.
double pipeline_progress(const Pipeline *pipeline);
