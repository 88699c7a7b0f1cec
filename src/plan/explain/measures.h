// Turns a profile's counts into the facts that EXPLAIN ANALYZE shows. What was not counted is left
// out, and nothing is scaled up.
#pragma once

#include "plan/explain/explain.h"

#define FACT_MEMORY_STALLS "Memory stalls"
#define FACT_COUNTERS "Hardware counters"
#define FACT_VERDICT "Verdict"

// What a node has beyond the rows, time, memory, page faults and system time that all have.
void measure_node(const NodeProfile *node, const QueryProfile *query, Facts *out);

void measure_query(const ExplainRequest *request, Facts *out);
