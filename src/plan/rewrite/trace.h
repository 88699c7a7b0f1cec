// Follows a column down a plan, for as long as it keeps its values.
#pragma once

#include "plan/sides.h"

typedef struct Place {
    PlanNode *node;
    ColumnId column; // One of the node's outputs.
} Place;

// Bounds the work for each column, however many equalities a query has.
enum { MAX_TRACED_PLACES = 256 };

typedef struct Trace {
    Place places[MAX_TRACED_PLACES];
    uint32_t count;
    // Set by the caller. A condition can then be tested at the places, but one that holds there
    // need not hold above.
    bool enters_unions;
} Trace;

// Finds places such that each row of `node` is made from a row there with an equal value. So a
// condition on the column holds above if it holds there, and can be tested there if it is tested
// above.
void trace_column(PlanNode *node, ColumnId column, Trace *out);
