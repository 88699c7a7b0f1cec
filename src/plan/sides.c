// Tells the sides of a join apart.
#include "plan/sides.h"

bool column_set_of(const Planner *planner, ColumnList columns, ColumnSet *out) {
    *out = (ColumnSet){0};
    if (columns.count == 0) return true;
    ColumnId first = columns.items[0], last = first;
    for (uint32_t i = 1; i < columns.count; i++) {
        first = MIN(first, columns.items[i]);
        last = MAX(last, columns.items[i]);
    }
    uint64_t *words =
        arena_array(planner->arena, (last - first) / 64 + 1, sizeof *words, planner->err);
    TRY(words);
    for (uint32_t i = 0; i < columns.count; i++) {
        uint32_t bit = columns.items[i] - first;
        words[bit / 64] |= (uint64_t)1 << (bit % 64);
    }
    *out = (ColumnSet){.words = words, .first = first, .span = last - first + 1};
    return true;
}

ColumnSet column_set_single(ColumnId column) {
    static const uint64_t first_bit = 1;
    return (ColumnSet){.words = &first_bit, .first = column, .span = 1};
}

bool expr_reads_any(const Expr *expr, ColumnSet set) {
    if (expr->kind == EXPR_COLUMN) return column_set_has(set, expr->column);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (expr_reads_any(expr->args[i], set)) return true;
    return false;
}

bool join_sides_of(const Planner *planner, const PlanNode *join, JoinSides *out) {
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        TRY(column_set_of(planner, join->inputs.items[side]->outputs, &out->columns[side]));
    return true;
}

Side expr_side(const JoinSides *sides, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) {
        if (column_set_has(sides->columns[SIDE_LEFT], expr->column)) return SIDE_LEFT;
        return column_set_has(sides->columns[SIDE_RIGHT], expr->column) ? SIDE_RIGHT : SIDE_BOTH;
    }
    Side side = SIDE_NONE;
    for (uint32_t i = 0; i < expr->arg_count && side != SIDE_BOTH; i++) {
        Side arg = expr_side(sides, expr->args[i]);
        if (arg != SIDE_NONE) side = side == SIDE_NONE || side == arg ? arg : SIDE_BOTH;
    }
    return side;
}

Side join_side_of_column(const PlanNode *join, ColumnId column) {
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (node_has_output(join->inputs.items[side], column)) return side;
    return SIDE_BOTH;
}

bool compares_sides(const JoinSides *sides, const Expr *condition, JoinRange *out) {
    if (condition->kind != EXPR_COMPARE || expr_is_volatile(condition)) return false;
    const Expr *first = condition->args[0], *second = condition->args[1];
    Side side = expr_side(sides, first);
    if (!side_is_single(side) || expr_side(sides, second) != side_opposite(side)) return false;
    if (side == SIDE_LEFT)
        *out = (JoinRange){.left = first, .right = second, .op = condition->op};
    else
        *out = (JoinRange){.left = second, .right = first, .op = compare_op_mirror(condition->op)};
    return true;
}

bool join_keeps_unmatched(JoinKind kind, Side side) {
    if (kind == JOIN_FULL) return true;
    if (side == SIDE_LEFT) return kind == JOIN_LEFT || kind == JOIN_ANTI || kind == JOIN_MARK;
    return kind == JOIN_RIGHT || kind == JOIN_RIGHT_ANTI;
}

bool join_supplies_nulls(JoinKind kind, Side side) {
    return kind == JOIN_FULL || kind == (side == SIDE_LEFT ? JOIN_RIGHT : JOIN_LEFT);
}

bool join_only_tests(JoinKind kind, Side side) {
    if (side == SIDE_LEFT) return kind == JOIN_RIGHT_SEMI || kind == JOIN_RIGHT_ANTI;
    return kind == JOIN_SEMI || kind == JOIN_ANTI || kind == JOIN_MARK;
}

JoinKind join_kind_mirror(JoinKind kind) {
    static const JoinKind mirrored[] = {
        [JOIN_INNER] = JOIN_INNER,     [JOIN_FULL] = JOIN_FULL,       [JOIN_LEFT] = JOIN_RIGHT,
        [JOIN_RIGHT] = JOIN_LEFT,      [JOIN_SEMI] = JOIN_RIGHT_SEMI, [JOIN_RIGHT_SEMI] = JOIN_SEMI,
        [JOIN_ANTI] = JOIN_RIGHT_ANTI, [JOIN_RIGHT_ANTI] = JOIN_ANTI,
    };
    assert(kind != JOIN_MARK);
    return mirrored[kind];
}

void join_swap_sides(PlanNode *join) {
    assert(join->join.keys.count + join->join.ranges.count == 0);
    PlanNode *left = join->inputs.items[SIDE_LEFT];
    join->inputs.items[SIDE_LEFT] = join->inputs.items[SIDE_RIGHT];
    join->inputs.items[SIDE_RIGHT] = left;
    join->join.kind = join_kind_mirror(join->join.kind);
}
