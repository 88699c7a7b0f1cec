// Distinct counts of expressions, and how they shrink as rows go.
#include <math.h>

#include "plan/estimate/condition.h"

// Keeps products of many estimates finite.
#define MAX_ROWS 1e100

double clamp_rows(double rows, double most) {
    return fmin(fmax(rows, 1), fmin(most, MAX_ROWS));
}

ValueEstimate value_among(ValueEstimate value, double rows) {
    if (rows >= value.surviving_rows) return value;
    // A value goes only if all its rows do.
    double rows_per_value = fmax(1, value.surviving_rows / value.distinct);
    double kept_share = -expm1(rows_per_value * log1p(-rows / value.surviving_rows));
    value.distinct = fmax(1, value.distinct * kept_share);
    value.surviving_rows = rows;
    return value;
}

// Each combination of the arguments may give another result, but no more than one for each row.
static ValueEstimate combine(ValueEstimate a, ValueEstimate b) {
    ValueEstimate both = a.source_rows >= b.source_rows ? a : b;
    double rows = fmax(a.surviving_rows, b.surviving_rows);
    both.distinct = fmax(1, fmin(a.distinct * b.distinct, rows));
    both.domain = fmax(1, fmin(a.domain * b.domain, both.source_rows));
    return both;
}

static ValueEstimate combine_columns(const Estimator *estimator, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) return estimator->columns[expr->column];
    ValueEstimate value = {.distinct = 1, .domain = 1};
    for (uint32_t i = 0; i < expr->arg_count; i++)
        value = combine(value, combine_columns(estimator, expr->args[i]));
    return value;
}

ValueEstimate estimate_value(const Estimator *estimator, const Expr *expr) {
    ValueEstimate value = combine_columns(estimator, expr);
    double most = range_size(expr_bounds(expr, estimator->planner->plan->columns.items));
    value.distinct = fmax(1, fmin(value.distinct, most));
    value.domain = fmax(1, fmin(value.domain, most));
    return value;
}
