// What a range join makes of its build rows. Each distinct right side of its ranges is an axis, on
// which the rows are ranked by value. A build row is then a point, and a probe row is a box: the
// ranks that its ranges allow on each axis. Rows with a NULL on some axis are left out.
// Ownership: the operator's arena. Threads: any, once it is built.
#pragma once

#include "exec/join/join.h"
#include "exec/join/range_sort.h"
#include "exec/join/range_tree.h"

#define NO_AXIS UINT32_MAX

typedef struct RangeIndex {
    ExprList axes;
    uint32_t *axis_of_range;
    // The axis in whose order the tree's points are, or NO_AXIS if they follow a Z-order curve.
    uint32_t main_axis;
    KeySort *sorts; // One for each axis, and then one for the curve.
    RangeTree tree;

    // While it is built.
    ColumnList columns; // Those that the axes read.
    uint32_t *fields;   // Where they are in the join's payload.
    uint8_t *has_null;  // For each build row.
    uint32_t finished_sorts;
} RangeIndex;

// JoinMethod.build. It makes `join->state` a RangeIndex.
MUST_USE bool range_index_build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err);

// Whether `left op right` holds for the right sides above some value, rather than below.
static inline bool range_sets_lower_limit(const JoinRange *range) {
    return range->op == COMPARE_LESS || range->op == COMPARE_LESS_EQUAL;
}
