// What a range join makes of its build rows. Each distinct right side of its inequalities is an
// axis, on which the rows are ranked by value. A build row is then a point, and a probe row is a
// box: the ranks that its ranges allow on each axis. Rows with a NULL on some axis are left out.
// The right sides of its equalities lead the order of every axis, so rows that agree on those are a
// group that has the same stretch of ranks on each.
// Ranges that are alternatives are all axes, which need no tree and leave no row out.
// Nor does a search for the nearest row need one.
// Ownership: the operator's arena. Threads: any, once it is built.
#pragma once

#include "exec/join/join.h"
#include "exec/join/range_sort.h"
#include "exec/join/range_tree.h"

// A few trees in the order of one axis each, and one in Z-order.
enum { MAX_AXIS_TREES = 3, MAX_TREES = MAX_AXIS_TREES + 1 };

typedef struct RangeIndex {
    uint32_t equality_count; // The first of the ranges, which lead each order.
    ExprList axes;
    uint32_t *axis_of_range; // For the others.
    KeySort *sorts;          // One for each axis, and then one for the Z-order curve.
    RangeTree trees[MAX_TREES];
    uint32_t tree_sorts[MAX_TREES]; // The one in whose order each tree's points are.
    uint32_t tree_count;
    uint32_t square_root; // Of the number of points.

    // While it is built.
    ExprList values;    // The right sides of the equalities, and then the axes.
    ColumnList columns; // Those that they read.
    uint32_t *fields;   // Where they are in the join's payload.
    uint8_t *has_null;  // For each build row.
    uint32_t finished_sorts;
} RangeIndex;

// JoinMethod.build. It makes `join->state` a RangeIndex.
MUST_USE bool range_index_build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err);

// The tree in which `box` is quickest to search, and the stretch of its points that can be in it.
uint32_t range_index_choose_tree(const RangeIndex *index, const Extent *box, Extent *points);

// Whether `left op right` holds for the right sides above some value, rather than below.
static inline bool range_sets_lower_limit(const JoinRange *range) {
    return range->op == COMPARE_LESS || range->op == COMPARE_LESS_EQUAL;
}
