// Follows a column down a plan: through renames and group keys, and across equalities.
#include "plan/rewrite/trace.h"

static void visit(Trace *trace, PlanNode *node, ColumnId column);

// If one operand is the column, the other one has its value in the join's other input.
static void cross_equality(Trace *trace, PlanNode *other, ColumnId column, const Expr *a,
                           const Expr *b) {
    if (a->kind != EXPR_COLUMN || b->kind != EXPR_COLUMN) return;
    if (a->column != column && b->column != column) return;
    ColumnId partner = a->column == column ? b->column : a->column;
    if (node_has_output(other, partner)) visit(trace, other, partner);
}

static void visit_join(Trace *trace, PlanNode *node, ColumnId column) {
    const JoinPlan *join = &node->join;
    Side side = join_side_of_column(node, column);
    if (!side_is_single(side) || join_supplies_nulls(join->kind, side)) return;
    visit(trace, node->inputs.items[side], column);

    if (join_keeps_unmatched(join->kind, side)) return;
    PlanNode *other = node->inputs.items[side_opposite(side)];
    for (uint32_t i = 0; i < join->keys.count; i++)
        cross_equality(trace, other, column, join->keys.items[i].left, join->keys.items[i].right);
    for (uint32_t i = 0; i < join->conditions.count; i++) {
        const Expr *condition = join->conditions.items[i];
        if (condition->kind == EXPR_COMPARE && condition->op == COMPARE_EQUAL)
            cross_equality(trace, other, column, condition->args[0], condition->args[1]);
    }
}

static void visit(Trace *trace, PlanNode *node, ColumnId column) {
    if (trace->count == MAX_TRACED_PLACES) return;
    for (uint32_t i = 0; i < trace->count; i++)
        if (trace->places[i].node == node && trace->places[i].column == column) return;
    trace->places[trace->count++] = (Place){.node = node, .column = column};

    switch (node->kind) {
    case PLAN_FILTER:
    case PLAN_SHARE: visit(trace, node_input(node), column); break;
    case PLAN_SORT:
        if (node->sort.limit == NO_LIMIT) visit(trace, node_input(node), column);
        break;
    case PLAN_PROJECT:
    case PLAN_AGGREGATE: {
        const Expr *definition = node_definition(node, column);
        if (definition && definition->kind == EXPR_COLUMN)
            visit(trace, node_input(node), definition->column);
        break;
    }
    case PLAN_JOIN: visit_join(trace, node, column); break;
    case PLAN_WINDOW:
        if (window_partitions_by(node, column)) visit(trace, node_input(node), column);
        break;
    case PLAN_EXPAND:
        if (node_has_output(node_input(node), column)) visit(trace, node_input(node), column);
        break;
    case PLAN_UNION: {
        uint32_t output = column_list_find(node->outputs, column);
        for (uint32_t i = 0; trace->enters_unions && i < node->inputs.count; i++)
            visit(trace, node->inputs.items[i], node->union_all.sources.items[i].items[output]);
        break;
    }
    case PLAN_RECURSION:
    case PLAN_SCAN:
    case PLAN_RECEIVE:
    case PLAN_VALUES:
    case PLAN_NUMBER:
    case PLAN_LIMIT:
    case PLAN_REUSE: break;
    }
}

void trace_column(PlanNode *node, ColumnId column, Trace *out) {
    out->count = 0;
    visit(out, node, column);
}
