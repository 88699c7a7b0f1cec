// Estimates the share of rows that pass conditions, without looking at any row. Values are taken to
// be spread evenly between their bounds, and conditions on different columns to be independent.
#pragma once

#include "plan/estimate/estimate.h"

// The share of rows that pass a condition about which nothing is known.
#define GUESS_OTHER (1.0 / 3)

// The shares of rows that the conditions on one column alone turn away.
typedef struct ColumnShares {
    double too_low, too_high, otherwise;
} ColumnShares;

// How many values lie within the bounds: infinity if they have no range.
double range_size(Bounds bounds);

double condition_share(const Estimator *estimator, const Expr *condition);
double conditions_share(const Estimator *estimator, ExprList conditions);

// Narrows the estimate of each column that has conditions of its own. `share` of the rows pass all
// the conditions together.
void narrow_columns(Estimator *estimator, ExprList conditions, double share);

// Whether the condition compares one column with constants, and which.
bool tests_column_against_constants(const Expr *condition, ColumnId *out);
