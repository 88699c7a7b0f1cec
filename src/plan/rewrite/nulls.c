// Reasons about NULLs.
#include "plan/rewrite/nulls.h"

#include "expr/function.h"

bool expr_node_is_strict(const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CAST:
    case EXPR_NOT: return true;
    case EXPR_COMPARE: return !compare_op_handles_nulls(expr->op);
    case EXPR_CALL: return !(expr->function->flags & FUNCTION_HANDLES_NULLS);
    default: return false;
    }
}

typedef bool NullTest(const Expr *expr, ColumnSet nulls);

static bool any_arg(const Expr *expr, NullTest *test, ColumnSet nulls) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (test(expr->args[i], nulls)) return true;
    return false;
}

static bool every_arg(const Expr *expr, NullTest *test, ColumnSet nulls) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (!test(expr->args[i], nulls)) return false;
    return true;
}

static bool is_null(const Expr *expr, ColumnSet nulls) {
    switch (expr->kind) {
    case EXPR_COLUMN: return column_set_has(nulls, expr->column);
    case EXPR_CONSTANT: return expr->value.is_null;
    case EXPR_IN: return is_null(expr->args[0], nulls);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_COALESCE: return every_arg(expr, is_null, nulls);
    default: return expr_node_is_strict(expr) && any_arg(expr, is_null, nulls);
    }
}

static bool is_not_true(const Expr *expr, ColumnSet nulls) {
    if (expr->kind == EXPR_AND) return any_arg(expr, is_not_true, nulls);
    if (expr->kind == EXPR_OR) return every_arg(expr, is_not_true, nulls);
    if (expr->kind == EXPR_NOT && expr->args[0]->kind == EXPR_IS_NULL)
        return is_null(expr->args[0]->args[0], nulls);
    if (expr->kind == EXPR_COMPARE && expr->op == COMPARE_NOT_DISTINCT &&
        expr->args[1]->kind == EXPR_CONSTANT)
        return !expr->args[1]->value.is_null && is_null(expr->args[0], nulls);
    return is_null(expr, nulls);
}

bool rejects_nulls(ExprList conditions, ColumnSet columns) {
    for (uint32_t i = 0; i < conditions.count; i++)
        if (is_not_true(conditions.items[i], columns)) return true;
    return false;
}

static bool column_may_be_null(const Plan *plan, const PlanNode *node, ColumnId column);

static bool scan_may_give_null(const ScanPlan *scan, ColumnId column) {
    uint32_t position = scan->positions.items[column_list_find(scan->columns, column)];
    return scan->table->ops->bounds(scan->table, position).may_be_null &&
           !rejects_nulls(scan->filters, column_set_single(column));
}

static bool values_may_give_null(const PlanNode *node, ColumnId column) {
    ExprList cells = node->values.cells;
    uint32_t first = column_list_find(node->outputs, column);
    for (uint32_t i = first; i < cells.count; i += node->outputs.count)
        if (expr_bounds(cells.items[i], NULL).may_be_null) return true;
    return false;
}

static bool join_may_give_null(const Plan *plan, const PlanNode *node, ColumnId column) {
    Side side = join_side_of_column(node, column);
    if (!side_is_single(side) || join_supplies_nulls(node->join.kind, side)) return true;
    if (!join_keeps_unmatched(node->join.kind, side) &&
        rejects_nulls(node->join.conditions, column_set_single(column)))
        return false;
    return column_may_be_null(plan, node->inputs.items[side], column);
}

static bool union_may_give_null(const Plan *plan, const PlanNode *node, ColumnId column) {
    uint32_t output = column_list_find(node->outputs, column);
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (column_may_be_null(plan, node->inputs.items[i],
                               node->union_all.sources.items[i].items[output]))
            return true;
    return false;
}

// Among the node's outputs.
static bool column_may_be_null(const Plan *plan, const PlanNode *node, ColumnId column) {
    if (!plan->columns.items[column].bounds.may_be_null) return false;
    switch (node->kind) {
    case PLAN_SCAN: return scan_may_give_null(&node->scan, column);
    case PLAN_VALUES: return values_may_give_null(node, column);
    case PLAN_JOIN: return join_may_give_null(plan, node, column);
    case PLAN_UNION: return union_may_give_null(plan, node, column);
    case PLAN_RECURSION:
    case PLAN_RECEIVE:
    case PLAN_REUSE: return true;
    case PLAN_PROJECT:
    case PLAN_AGGREGATE: {
        const Expr *definition = node_definition(node, column);
        return !definition || may_be_null_in(plan, node, definition);
    }
    case PLAN_FILTER:
        if (rejects_nulls(node->filter.conditions, column_set_single(column))) return false;
        break;
    case PLAN_EXPAND:
    case PLAN_WINDOW:
    case PLAN_NUMBER:
        if (!node_has_output(node_input(node), column)) return node->kind != PLAN_NUMBER;
        break;
    case PLAN_SORT:
    case PLAN_LIMIT:
    case PLAN_SHARE: break;
    }
    return column_may_be_null(plan, node_input(node), column);
}

// Whether the node is NULL only when one of its arguments is.
static bool makes_no_nulls(const Expr *expr) {
    if (expr->kind == EXPR_CAST) return expr->type.id != TYPE_TIME;
    if (expr->kind == EXPR_CALL)
        return !(expr->function->flags & (FUNCTION_HANDLES_NULLS | FUNCTION_MAY_BE_NULL));
    return expr->kind != EXPR_CONSTANT;
}

bool may_be_null_in(const Plan *plan, const PlanNode *node, const Expr *expr) {
    if (!expr_bounds(expr, plan->columns.items).may_be_null) return false;
    if (expr->kind == EXPR_COLUMN) {
        Side side = node->kind == PLAN_JOIN ? join_side_of_column(node, expr->column) : SIDE_LEFT;
        return !side_is_single(side) ||
               column_may_be_null(plan, node->inputs.items[side], expr->column);
    }
    if (!makes_no_nulls(expr)) return true;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (may_be_null_in(plan, node, expr->args[i])) return true;
    return false;
}
