// Estimates the size of a join from those of its sides and the values of its keys.
#pragma once

#include "plan/estimate/estimate.h"

// More keys than this add nothing to an estimate.
enum { MAX_ESTIMATED_KEYS = 8 };

typedef struct KeyEstimate {
    ValueEstimate left, right;
} KeyEstimate;

typedef struct JoinEstimate {
    double left_rows, right_rows;
    KeyEstimate keys[MAX_ESTIMATED_KEYS];
    uint32_t key_count;
    double other_share; // Of the pairs with equal keys, those that pass the other conditions.
} JoinEstimate;

KeyEstimate key_estimate(ValueEstimate left, ValueEstimate right);

// The share of a key's rows on one side whose value the other side has.
double key_coverage(ValueEstimate key, ValueEstimate other);

// The share of pairs that pass a condition of a join, other than a key.
double join_condition_share(const Estimator *estimator, const Expr *condition);

// How many pairs of rows have equal keys.
double join_key_pairs(const JoinEstimate *join);

double join_rows(const JoinEstimate *join, JoinKind kind);

// The rows of a join node. Narrows the estimates of its key columns.
double estimate_join(Estimator *estimator, const PlanNode *node);
