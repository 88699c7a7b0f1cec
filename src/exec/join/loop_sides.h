// Takes a nested loop's conditions apart. What reads only one side is computed once for each row of
// that side, and only the rest once for each pair.
// Ownership: `arena`. Threads: any, once it is made.
#pragma once

#include "exec/join/join.h"

typedef struct LoopSides {
    ExprList probe_terms, build_terms;
    // They read `term_columns`: one for each of the probe's terms, then for each of the build's.
    ExprList conditions;
    ColumnList term_columns;
    // What the build's terms read, and where each is in the join's payload.
    ColumnList build_columns;
    uint32_t *build_fields;
    size_t pair_bytes; // Of the vectors that the conditions go through, for each pair.
} LoopSides;

MUST_USE bool loop_sides_init(LoopSides *sides, const Join *join, const Plan *plan, Arena *arena,
                              Error *err);
