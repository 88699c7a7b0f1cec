// Estimates how many rows each node gives. Values are taken to be spread evenly between their
// bounds and conditions to be independent; where the bounds say nothing, the shares are guesses.
#include <math.h>

#include "plan/annotate.h"
#include "plan/node.h"

#define GUESS_EQUAL 0.01
#define GUESS_IS_NULL 0.05
#define GUESS_OTHER (1.0 / 3)
#define GUESS_DISTINCT 0.1 // Distinct values for each row.

// Wider bounds are those of hashes, timestamps or a bare type, and most values in them never occur.
#define MAX_DENSE_RANGE 1e9

// How many values lie within the bounds: infinity if they have no range.
static double range_size(Bounds bounds) {
    return bounds.has_range ? MAX(1, (double)bounds.max - (double)bounds.min + 1) : INFINITY;
}

static double equal_share(const Expr *expr, const ColumnInfo *columns) {
    double size = range_size(expr_bounds(expr, columns));
    bool is_informative = size < range_size(bounds_of_type(expr->type));
    return is_informative ? 1 / size : MAX(1 / size, GUESS_EQUAL);
}

static double inequality_share(const Expr *compare, const ColumnInfo *columns) {
    const Expr *left = compare->args[0], *right = compare->args[1];
    Bounds bounds = expr_bounds(left, columns);
    if (right->kind != EXPR_CONSTANT || right->value.is_null ||
        range_size(bounds) >= range_size(bounds_of_type(left->type)))
        return GUESS_OTHER;

    double below = (double)value_as_integer(&right->value) - (double)bounds.min;
    if (compare->op == COMPARE_LESS_EQUAL || compare->op == COMPARE_GREATER) below += 1;
    double share = MIN(1, MAX(0, below / range_size(bounds)));
    return compare->op == COMPARE_LESS || compare->op == COMPARE_LESS_EQUAL ? share : 1 - share;
}

static double compare_share(const Expr *compare, const ColumnInfo *columns) {
    switch (compare->op) {
    case COMPARE_EQUAL:
    case COMPARE_NOT_DISTINCT: return equal_share(compare->args[0], columns);
    case COMPARE_NOT_EQUAL:
    case COMPARE_DISTINCT: return 1 - equal_share(compare->args[0], columns);
    default: return inequality_share(compare, columns);
    }
}

static double passing_share(const Expr *condition, const ColumnInfo *columns);

static double share_passing_all(const Expr *const *conditions, uint32_t count,
                                const ColumnInfo *columns) {
    double share = 1;
    for (uint32_t i = 0; i < count; i++)
        share *= passing_share(conditions[i], columns);
    return share;
}

static double share_passing_any(const Expr *const *conditions, uint32_t count,
                                const ColumnInfo *columns) {
    double failing = 1;
    for (uint32_t i = 0; i < count; i++)
        failing *= 1 - passing_share(conditions[i], columns);
    return 1 - failing;
}

static double passing_share(const Expr *condition, const ColumnInfo *columns) {
    const Expr *const *args = condition->args;
    switch (condition->kind) {
    case EXPR_CONSTANT: return !condition->value.is_null && condition->value.as.boolean;
    case EXPR_COMPARE: return compare_share(condition, columns);
    case EXPR_AND: return share_passing_all(args, condition->arg_count, columns);
    case EXPR_OR: return share_passing_any(args, condition->arg_count, columns);
    case EXPR_NOT: return 1 - passing_share(args[0], columns);
    case EXPR_IS_NULL: return expr_bounds(args[0], columns).may_be_null ? GUESS_IS_NULL : 0;
    case EXPR_IN: return fmin(1, (condition->arg_count - 1) * equal_share(args[0], columns));
    default: return GUESS_OTHER;
    }
}

static double filtered_rows(double rows, ExprList conditions, const ColumnInfo *columns) {
    // An estimate of no rows at all would be a claim that statistics cannot back.
    return fmax(fmin(rows, 1),
                rows * share_passing_all(conditions.items, conditions.count, columns));
}

static double distinct_count(Bounds bounds, double rows) {
    double size = range_size(bounds);
    return size <= MAX_DENSE_RANGE ? fmin(size, rows) : rows * GUESS_DISTINCT;
}

static double group_count(const AggregatePlan *plan, double rows, const ColumnInfo *columns) {
    double groups = 1;
    for (uint32_t i = 0; i < plan->keys.count; i++) {
        double distinct = distinct_count(columns[plan->keys.items[i].output].bounds, rows);
        groups = fmin(rows, groups * fmax(1, distinct));
    }
    return groups;
}

static double node_rows(const PlanNode *node, const ColumnInfo *columns) {
    double input = node->inputs.count > 0 ? node_input(node)->estimated_rows : 0;
    switch (node->kind) {
    case PLAN_SCAN:
        return filtered_rows((double)node->scan.table->row_count, node->scan.filters, columns);
    case PLAN_VALUES: return node->values.row_count;
    case PLAN_FILTER: return filtered_rows(input, node->filter.conditions, columns);
    case PLAN_AGGREGATE: return group_count(&node->aggregate, input, columns);
    case PLAN_SORT: return fmin(input, (double)node->sort.limit);
    case PLAN_JOIN:
    case PLAN_SHARE:
    case PLAN_REUSE:
    case PLAN_LIMIT:
        return fmin(fmax(0, input - (double)node->limit.offset), (double)node->limit.limit);
    case PLAN_PROJECT: break;
    }
    return input;
}

static void estimate_node(PlanNode *node, const ColumnInfo *columns) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        estimate_node(node->inputs.items[i], columns);
    node->estimated_rows = node_rows(node, columns);
}

void annotate_estimates(Plan *plan) {
    estimate_node(plan->root, plan->columns.items);
}
