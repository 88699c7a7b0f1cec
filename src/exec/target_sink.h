// The sink of a query whose rows go to a RowTarget. Tasks copy their batches into a queue in morsel
// order. Pieces are cut from its front, so their size does not depend on how many rows a morsel has
// left or on which task had it. Any task encodes a piece, and whichever completes the next in turn
// appends it. Tasks that get too far ahead park.
// Ownership: `arena`. Threads: the query's tasks.
#pragma once

#include "exec/operator.h"
#include "table/write/row_target.h"

extern const OperatorOps target_operator;

// Gives the operator's global state.
MUST_USE bool target_sink_new(const RowTarget *target, uint32_t max_tasks, Arena *arena, void **out,
                              Error *err);
