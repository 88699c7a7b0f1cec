// Numbers the rows that a task of a sink takes, so that the rows of all tasks can be put back in
// their order. A position is the morsel and then the row within it. Where a stage has several tasks
// of its own, whose states a later one combines, that task's number comes before both.
#pragma once

#include "exec/operator.h"
#include "expr/aggregates/ops.h"

enum { MORSEL_POSITION_BITS = 34 };

// `*next` belongs to the task, and starts as zero.
MUST_USE static inline bool row_positions(const Op *op, uint64_t *next, uint32_t count,
                                          const uint64_t **out, Error *err) {
    uint64_t *positions = arena_buffer(op->scratch, count, sizeof *positions, err);
    TRY(*out = positions);
    uint64_t morsel = op->morsel;
    const ExchangePlan *stage = &op->shared->plan->exchange;
    if (stage->task_count > 1) {
        unsigned morsel_bits = 64 - MORSEL_POSITION_BITS - bit_width(stage->task_count);
        if (morsel >> morsel_bits)
            return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                        "a task has too many morsels for an aggregate that follows their order");
        morsel |= (uint64_t)stage->task << morsel_bits;
    }
    uint64_t first = MAX(*next, morsel << MORSEL_POSITION_BITS);
    for (uint32_t row = 0; row < count; row++)
        positions[row] = first + row;
    *next = first + count;
    return true;
}
