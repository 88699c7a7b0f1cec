// The two sides of a join: which columns are whose, and what each kind of join does with them.
#pragma once

#include "plan/node.h"

// A bitmap over the ids from `first` on. A zeroed set is empty.
typedef struct ColumnSet {
    const uint64_t *words;
    ColumnId first;
    uint32_t span;
} ColumnSet;

MUST_USE bool column_set_of(const Planner *planner, ColumnList columns, ColumnSet *out);
ColumnSet column_set_single(ColumnId column);

static inline bool column_set_has(ColumnSet set, ColumnId column) {
    uint32_t bit = column - set.first;
    return bit < set.span && (set.words[bit / 64] >> (bit % 64) & 1);
}

// Whether `expr` reads some column of the set.
bool expr_reads_any(const Expr *expr, ColumnSet set);

// The first two index a join's inputs.
typedef enum Side { SIDE_LEFT, SIDE_RIGHT, SIDE_BOTH, SIDE_NONE } Side;

static inline Side side_opposite(Side side) {
    return side == SIDE_LEFT ? SIDE_RIGHT : SIDE_LEFT;
}

static inline bool side_is_single(Side side) {
    return side == SIDE_LEFT || side == SIDE_RIGHT;
}

typedef struct JoinSides {
    ColumnSet columns[2]; // Each input's outputs.
} JoinSides;

MUST_USE bool join_sides_of(const Planner *planner, const PlanNode *join, JoinSides *out);

// The side that `expr` reads. A column of neither input, such as the mark, counts as both.
Side expr_side(const JoinSides *sides, const Expr *expr);

// The same for one column, without building the sets.
Side join_side_of_column(const PlanNode *join, ColumnId column);

// If `condition` compares an expression of each side, gives them as `left op right`.
bool compares_sides(const JoinSides *sides, const Expr *condition, JoinRange *out);

// Whether a row of that side can reach the result without a match.
bool join_keeps_unmatched(JoinKind kind, Side side);

// Whether the join puts NULLs in that side's columns for the other side's unmatched rows.
bool join_supplies_nulls(JoinKind kind, Side side);

// Whether that side only decides which rows match, and none of its columns are handed on.
bool join_only_tests(JoinKind kind, Side side);
// The kind that gives the same rows with the inputs exchanged. A mark join has none.
JoinKind join_kind_mirror(JoinKind kind);

// Exchanges the inputs and keeps the result. Not for a mark join, nor once keys are extracted.
void join_swap_sides(PlanNode *join);
