// Numbers the distinct values of an aggregate's arguments in a block, in ascending order, so that
// DISTINCT, mode and the quantiles work on small integers whatever the type is.
#pragma once

#include "exec/window/method.h"
#include "exec/window/tape/tape_cache.h"

typedef struct ValueIds {
    uint32_t count;
    Tape ids;    // For each row. It is `count` for one that is left out.
    Tape rows;   // Those that are not left out, by id and then rising.
    Tape starts; // For each id and for the end, where its rows start in `rows`.
} ValueIds;

// Leaves out the rows that fail the filter, and if `skips_nulls`, those whose first argument is
// NULL. The tapes are in the index's arena.
MUST_USE bool value_ids_init(ValueIds *values, const Work *work, bool skips_nulls);

// Marks the rows whose values have come before in their partition.
MUST_USE bool value_ids_find_repeats(const Work *work, Tape *is_repeat);

// One task's way from ids to their rows.
typedef struct ValueRows {
    TapeCache rows, starts;
} ValueRows;

static inline ValueRows value_rows_new(const ValueIds *values, Arena *arena) {
    return (ValueRows){.rows = tape_cache_new(&values->rows, arena),
                       .starts = tape_cache_new(&values->starts, arena)};
}

MUST_USE static inline bool value_rows_first(ValueRows *values, uint32_t id, uint32_t *row,
                                             Error *err) {
    uint32_t start;
    return tape_cache_get(&values->starts, id, &start, err) &&
           tape_cache_get(&values->rows, start, row, err);
}
