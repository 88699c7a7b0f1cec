// Turns joins into cheaper kinds, where what is above or below them allows it.
#include "plan/rewrite/nulls.h"
#include "plan/rewrite/pusher.h"
#include "plan/rewrite/rewrite.h"
#include "plan/visit.h"

// ---- Outer joins whose NULLs are rejected

// Notes the columns that make `expr` NULL.
static void note_strict_columns(Pusher *pusher, const Expr *expr, const ColumnSet *among) {
    if (expr->kind == EXPR_COLUMN && (!among || column_set_has(*among, expr->column)))
        pusher->null_is_dropped[expr->column] = true;
    if (expr->kind == EXPR_IN) note_strict_columns(pusher, expr->args[0], among);
    for (uint32_t i = 0; expr_node_is_strict(expr) && i < expr->arg_count; i++)
        note_strict_columns(pusher, expr->args[i], among);
}

void note_dropped_nulls(Pusher *pusher, const Expr *condition, const ColumnSet *among) {
    if (condition->kind == EXPR_NOT && condition->args[0]->kind == EXPR_IS_NULL)
        condition = condition->args[0]->args[0];
    note_strict_columns(pusher, condition, among);
}

void pass_dropped_nulls(Pusher *pusher, const PlanNode *node) {
    // Where rows are counted off, one that is dropped later still takes another's place.
    bool counts_rows = node->kind == PLAN_LIMIT || node->kind == PLAN_NUMBER ||
                       (node->kind == PLAN_SORT && node->sort.limit != NO_LIMIT);
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        bool *is_dropped = &pusher->null_is_dropped[node->outputs.items[i]];
        if (counts_rows) *is_dropped = false;
        if (node->kind == PLAN_WINDOW)
            *is_dropped &= window_partitions_by(node, node->outputs.items[i]);
        for (uint32_t k = 0; *is_dropped && node->kind == PLAN_UNION && k < node->inputs.count; k++)
            pusher->null_is_dropped[node->union_all.sources.items[k].items[i]] = true;
        if (*is_dropped && node->kind == PLAN_PROJECT)
            note_strict_columns(pusher, node->project.exprs.items[i], NULL);
    }
    for (uint32_t i = 0; node->kind == PLAN_AGGREGATE && i < node->aggregate.keys.count; i++) {
        GroupKey key = node->aggregate.keys.items[i];
        if (pusher->null_is_dropped[key.output]) note_strict_columns(pusher, key.expr, NULL);
    }
}

static bool drops_null_of_any(const Pusher *pusher, ColumnList columns) {
    for (uint32_t i = 0; i < columns.count; i++)
        if (pusher->null_is_dropped[columns.items[i]]) return true;
    return false;
}

// A correlated scalar subquery is an outer join with groups, of which only the matched ones may
// raise an error. An inner join would let a condition down to all of them.
static bool shields_groups(const PlanNode *input, const JoinSides *sides, Side side,
                           ExprList from_above) {
    while (input->kind == PLAN_PROJECT || input->kind == PLAN_FILTER)
        input = node_input(input);
    for (uint32_t i = 0; input->kind == PLAN_AGGREGATE && i < from_above.count; i++)
        if (expr_side(sides, from_above.items[i]) == side && expr_can_fail(from_above.items[i]))
            return true;
    return false;
}

void reduce_outer_join(const Pusher *pusher, PlanNode *join, const JoinSides *sides,
                       ExprList from_above) {
    if (join->join.nearest) { // A right row that is dropped later still takes another's place.
        ColumnList right = join->inputs.items[SIDE_RIGHT]->outputs;
        for (uint32_t i = 0; i < right.count; i++)
            pusher->null_is_dropped[right.items[i]] = false;
        return;
    }
    JoinKind *kind = &join->join.kind;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        if (!join_supplies_nulls(*kind, side)) continue;
        if (!drops_null_of_any(pusher, join->inputs.items[side]->outputs) &&
            !rejects_nulls(from_above, sides->columns[side]))
            continue;
        if (shields_groups(join->inputs.items[side], sides, side, from_above)) continue;
        JoinKind keeping_side = side == SIDE_LEFT ? JOIN_LEFT : JOIN_RIGHT;
        *kind = *kind == JOIN_FULL ? keeping_side : JOIN_INNER;
    }
}

// ---- Mark joins under a filter

static bool is_column(const Expr *expr, ColumnId column) {
    return expr->kind == EXPR_COLUMN && expr->column == column;
}

// The kind of join that keeps just the rows that pass `condition`, or JOIN_MARK if there is none.
static JoinKind kind_that_filters(const Plan *plan, const PlanNode *node, const Expr *condition) {
    const JoinPlan *join = &node->join;
    if (is_column(condition, join->mark)) return JOIN_SEMI;
    if (condition->kind != EXPR_NOT || !is_column(condition->args[0], join->mark)) return JOIN_MARK;
    return join->test && may_be_null_in(plan, node, join->test) ? JOIN_MARK : JOIN_ANTI;
}

static bool set_constant(const Planner *planner, PlanNode *project, uint32_t output, Value value) {
    ExprBuilder builder = planner_builder(planner, 0);
    return (project->project.exprs.items[output] = build_constant(&builder, value)) != NULL;
}

// Makes a mark join a projection of `input` in which the mark is `value`.
static bool settle_mark(const Planner *planner, PlanNode *node, PlanNode *input, bool value) {
    uint32_t mark = column_list_find(node->outputs, node->join.mark);
    TRY(node_become_project(planner, node, input));
    return mark == node->outputs.count || set_constant(planner, node, mark, value_bool(value));
}

bool reduce_mark_join(const Planner *planner, PlanNode *join, ExprList from_above) {
    JoinKind kind = JOIN_MARK;
    for (uint32_t i = 0; i < from_above.count && kind == JOIN_MARK; i++)
        kind = kind_that_filters(planner->plan, join, from_above.items[i]);
    if (kind == JOIN_MARK) return true;

    PlanNode *filtering = node_new(planner, PLAN_JOIN, NULL);
    TRY(filtering);
    filtering->inputs = join->inputs;
    filtering->join = (JoinPlan){.kind = kind, .conditions = join->join.conditions};
    if (join->join.test) TRY(PLAN_PUSH(planner, &filtering->join.conditions, join->join.test));
    TRY(node_set_outputs(planner, filtering, node_input(join)->outputs));
    return settle_mark(planner, join, filtering, kind == JOIN_SEMI);
}

// ---- Joins with an empty side

// Every row of that side is unmatched.
static bool keep_only_side(const Planner *planner, PlanNode *node, Side side) {
    PlanNode *input = node->inputs.items[side];
    if (node->join.kind == JOIN_MARK) return settle_mark(planner, node, input, false);
    ColumnSet present;
    TRY(column_set_of(planner, input->outputs, &present));
    TRY(node_become_project(planner, node, input));
    for (uint32_t i = 0; i < node->outputs.count; i++)
        if (!column_set_has(present, node->outputs.items[i]))
            TRY(set_constant(planner, node, i, value_null(node->project.exprs.items[i]->type)));
    return true;
}

bool reduce_empty_join(const Planner *planner, PlanNode *join) {
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        if (!node_gives_no_rows(join->inputs.items[side])) continue;
        if (join_keeps_unmatched(join->join.kind, side_opposite(side)))
            return keep_only_side(planner, join, side_opposite(side));
        node_become_values(join, 0);
        break;
    }
    return true;
}

// ---- Outer joins of which only the unmatched rows are wanted

static bool selects_unmatched(const Plan *plan, const PlanNode *join, const Expr *condition) {
    if (condition->kind != EXPR_IS_NULL || condition->args[0]->kind != EXPR_COLUMN) return false;
    const Expr *column = condition->args[0];
    return rejects_nulls(join->join.conditions, column_set_single(column->column)) ||
           !may_be_null_in(plan, join, column);
}

static bool reduce_to_anti(const Planner *planner, PlanNode *filter) {
    PlanNode *join = node_input(filter);
    Side kept = join->join.kind == JOIN_LEFT ? SIDE_LEFT : SIDE_RIGHT;
    ColumnSet padded;
    TRY(column_set_of(planner, join->inputs.items[side_opposite(kept)]->outputs, &padded));
    for (uint32_t i = 0; i < filter->outputs.count; i++)
        if (column_set_has(padded, filter->outputs.items[i])) return true;

    ExprList conditions = filter->filter.conditions, others = {0};
    for (uint32_t i = 0; i < conditions.count; i++) {
        if (!expr_reads_any(conditions.items[i], padded))
            TRY(PLAN_PUSH(planner, &others, conditions.items[i]));
        else if (!selects_unmatched(planner->plan, join, conditions.items[i]))
            return true;
    }
    if (others.count == conditions.count) return true;

    join->join.kind = kept == SIDE_LEFT ? JOIN_ANTI : JOIN_RIGHT_ANTI;
    if (kept == SIDE_RIGHT) join_swap_sides(join);
    TRY(node_set_outputs(planner, join, node_input(join)->outputs));
    filter->filter.conditions = others;
    return others.count > 0 || node_become_project(planner, filter, join);
}

static bool find_anti_joins_in(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot;
    if (node->kind != PLAN_FILTER || node_input(node)->kind != PLAN_JOIN) return true;
    JoinKind kind = node_input(node)->join.kind;
    return (kind != JOIN_LEFT && kind != JOIN_RIGHT) || reduce_to_anti(planner, node);
}

bool find_anti_joins(const Planner *planner) {
    return plan_visit_nodes(planner, find_anti_joins_in);
}
