// How much memory an operator may hold before it spills. A query has a share of the budget, and an
// operator may take a part of what the query's other operators leave of that. The rest is for the
// operators that come after it, and for reading spilled rows back.
// Threads: any.
#pragma once

#include "exec/operator.h"
#include "io/spill.h"

// For all of the operator's tasks together. It changes as other operators and queries come and go.
size_t operator_allowance(const Operator *shared);

// What the operator holds now, in all its tasks.
size_t operator_bytes(const Operator *shared);

// One task's part of the allowance.
static inline size_t op_allowance(const Op *op) {
    return operator_allowance(op->shared) / op->shared->max_tasks;
}

// Whether the operator is over its allowance, and this task could free enough of it to be worth a
// write. Cheap enough to ask for every batch.
bool op_should_spill(const Op *op, size_t freeable_bytes);

// A file whose writes count towards the operator's profile.
MUST_USE bool operator_spill_file(Operator *shared, Arena *arena, SpillFile **out, Error *err);
