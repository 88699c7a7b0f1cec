// Numbers the distinct values of an aggregate's arguments in a block, in ascending order, so that
// DISTINCT, mode and the quantiles work on small integers whatever the type is.
#pragma once

#include "exec/window/method.h"

typedef struct ValueIds {
    uint32_t count;
    uint32_t *ids;    // For each row. It is `count` for one that is left out.
    uint32_t *rows;   // Those that are not left out, by id and then rising.
    uint32_t *starts; // For each id and for the end, where its rows start in `rows`.
} ValueIds;

static inline uint32_t value_row(const ValueIds *values, uint32_t id) {
    return values->rows[values->starts[id]];
}

// Leaves out the rows that fail the filter, and if `skips_nulls`, those whose first argument is
// NULL.
MUST_USE bool value_ids_new(const Work *work, bool skips_nulls, Arena *arena, ValueIds **out);

// Marks the rows whose values have come before in their partition.
MUST_USE bool value_ids_find_repeats(const Work *work, const bool **out);
