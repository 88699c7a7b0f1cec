#include "plan/estimate/condition.h"

#include <math.h>

#include "table/prune.h"

#define GUESS_IS_NULL 0.05

#define NO_COLUMN UINT32_MAX

double range_size(Bounds bounds) {
    return bounds.has_range ? MAX(1, (double)bounds.max - (double)bounds.min + 1) : INFINITY;
}

static const ColumnInfo *column_infos(const Estimator *estimator) {
    return estimator->planner->plan->columns.items;
}

static double equal_share(const Estimator *estimator, const Expr *left, const Expr *right) {
    return 1 /
           fmax(estimate_value(estimator, left).domain, estimate_value(estimator, right).domain);
}

// A number that counts rows has no upper bound, but is expected to end with its values.
static Bounds likely_bounds(const Estimator *estimator, ColumnId column) {
    const ValueEstimate *value = &estimator->columns[column];
    Bounds bounds = column_infos(estimator)[column].bounds;
    bool counts_rows =
        value->source && (value->source->kind == PLAN_WINDOW || value->source->kind == PLAN_NUMBER);
    if (counts_rows && bounds.min == 1 && value->domain < (double)bounds.max)
        bounds.max = (Int128)value->domain;
    return bounds;
}

// Whether the bounds tell where the column's values lie. Those of a sum, say, are far too wide.
static bool has_tight_bounds(const Estimator *estimator, ColumnId column) {
    const PlanNode *source = estimator->columns[column].source;
    Bounds bounds = likely_bounds(estimator, column);
    return source && source->kind != PLAN_AGGREGATE && bounds.max != INT64_MAX &&
           range_size(bounds) < range_size(bounds_of_type(column_infos(estimator)[column].type));
}

static bool is_upper_limit(CompareOp op) {
    return op == COMPARE_LESS || op == COMPARE_LESS_EQUAL;
}

// Whether the condition is an inequality that can be placed within its column's bounds.
static bool match_limit(const Estimator *estimator, const Expr *condition, Comparison *out) {
    if (!prune_match_comparison(condition, out) || out->constant->is_null) return false;
    return (is_upper_limit(out->op) || is_upper_limit(compare_op_mirror(out->op))) &&
           has_tight_bounds(estimator, out->column);
}

static double limit_share(const Estimator *estimator, Comparison limit) {
    Bounds bounds = likely_bounds(estimator, limit.column);
    double below = (double)value_as_integer(limit.constant) - (double)bounds.min;
    if (limit.op == COMPARE_LESS_EQUAL || limit.op == COMPARE_GREATER) below += 1;
    double share = fmin(1, fmax(0, below / range_size(bounds)));
    return is_upper_limit(limit.op) ? share : 1 - share;
}

static double compare_share(const Estimator *estimator, const Expr *compare) {
    const Expr *left = compare->args[0], *right = compare->args[1];
    Comparison limit;
    switch (compare->op) {
    case COMPARE_EQUAL:
    case COMPARE_NOT_DISTINCT: return equal_share(estimator, left, right);
    case COMPARE_NOT_EQUAL:
    case COMPARE_DISTINCT: return 1 - equal_share(estimator, left, right);
    default:
        return match_limit(estimator, compare, &limit) ? limit_share(estimator, limit)
                                                       : GUESS_OTHER;
    }
}

static double junction_share(const Estimator *estimator, const Expr *junction) {
    double all_pass = 1, all_fail = 1;
    for (uint32_t i = 0; i < junction->arg_count; i++) {
        double share = condition_share(estimator, junction->args[i]);
        all_pass *= share;
        all_fail *= 1 - share;
    }
    return junction->kind == EXPR_AND ? all_pass : 1 - all_fail;
}

double condition_share(const Estimator *estimator, const Expr *condition) {
    const Expr *const *args = condition->args;
    switch (condition->kind) {
    case EXPR_CONSTANT: return !condition->value.is_null && condition->value.as.boolean;
    case EXPR_COMPARE: return compare_share(estimator, condition);
    case EXPR_AND:
    case EXPR_OR: return junction_share(estimator, condition);
    case EXPR_NOT: return 1 - condition_share(estimator, args[0]);
    case EXPR_IS_NULL:
        return expr_bounds(args[0], column_infos(estimator)).may_be_null ? GUESS_IS_NULL : 0;
    case EXPR_IN:
        return fmin(1, (condition->arg_count - 1) / estimate_value(estimator, args[0]).domain);
    default: return GUESS_OTHER;
    }
}

// Notes the first column that `expr` reads, and fails at a second.
static bool find_sole_column(const Expr *expr, ColumnId *column) {
    if (expr->kind == EXPR_COLUMN) {
        if (*column == NO_COLUMN) *column = expr->column;
        return *column == expr->column;
    }
    for (uint32_t i = 0; i < expr->arg_count; i++)
        TRY(find_sole_column(expr->args[i], column));
    return true;
}

static ColumnId sole_column(const Expr *expr) {
    ColumnId column = NO_COLUMN;
    return find_sole_column(expr, &column) ? column : NO_COLUMN;
}

// Notes the conditions on single columns in `shares`, and returns the share that passes the rest.
static double note_shares(const Estimator *estimator, ExprList conditions) {
    double rest = 1;
    for (uint32_t i = 0; i < conditions.count; i++) {
        const Expr *condition = conditions.items[i];
        double share = condition_share(estimator, condition);
        ColumnId column = sole_column(condition);
        if (column == NO_COLUMN) {
            rest *= share;
            continue;
        }
        ColumnShares *shares = &estimator->shares[column];
        Comparison limit;
        if (!match_limit(estimator, condition, &limit))
            shares->otherwise = 1 - (1 - shares->otherwise) * share;
        else if (is_upper_limit(limit.op))
            shares->too_high = fmax(shares->too_high, 1 - share);
        else
            shares->too_low = fmax(shares->too_low, 1 - share);
    }
    return rest;
}

// The share that passes the column's noted conditions. Asking again gives 1.
static double take_share(const Estimator *estimator, ColumnId column) {
    ColumnShares shares = estimator->shares[column];
    estimator->shares[column] = (ColumnShares){0};
    return fmax(0, 1 - shares.too_low - shares.too_high) * (1 - shares.otherwise);
}

double conditions_share(const Estimator *estimator, ExprList conditions) {
    double share = note_shares(estimator, conditions);
    for (uint32_t i = 0; i < conditions.count; i++) {
        ColumnId column = sole_column(conditions.items[i]);
        if (column != NO_COLUMN) share *= take_share(estimator, column);
    }
    return share;
}

void narrow_columns(Estimator *estimator, ExprList conditions, double share) {
    note_shares(estimator, conditions);
    for (uint32_t i = 0; i < conditions.count; i++) {
        ColumnId column = sole_column(conditions.items[i]);
        if (column == NO_COLUMN) continue;
        double own_share = fmax(take_share(estimator, column), share);
        ValueEstimate *value = &estimator->columns[column];
        value->domain = fmax(1, value->domain * own_share);
        value->distinct = fmax(1, value->distinct * own_share);
        value->surviving_rows *= own_share;
    }
}

bool tests_column_against_constants(const Expr *condition, ColumnId *out) {
    Comparison comparison;
    *out = sole_column(condition);
    return prune_match_comparison(condition, &comparison) ||
           (condition->kind == EXPR_IN && condition->args[0]->kind == EXPR_COLUMN);
}
