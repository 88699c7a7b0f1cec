// Estimates how many rows each node gives and how many distinct values its columns hold. Nodes are
// estimated from the scans up, and a column's estimate describes it at the last node so far.
// Ownership: the planner's arena.
#pragma once

#include "plan/node.h"

// What a column or an expression is thought to hold.
typedef struct ValueEstimate {
    double distinct;
    // The values that it could have had. Conditions on other columns leave this alone, since they
    // pick from the same values.
    double domain;

    // The scan, grouping or list of values that made it: how many rows that has before any
    // condition, and how many of those are left.
    const PlanNode *source;
    double source_rows, surviving_rows;
    bool is_clustered; // As in ColumnSample.

    double range; // How many values its scan's bounds allow, or 0.
    // Conditions on its scan's other clustered columns leave one stretch of its values, which is
    // this share of them. Otherwise 0.
    double stretch_share;
} ValueEstimate;

typedef struct Estimator {
    const Planner *planner;
    ValueEstimate *columns; // Indexed by ColumnId, as are the next two.
    bool *is_tested; // Whether conditions or groups depend on it. NULL if nothing is sampled.
    struct ColumnShares *shares; // Working memory, zeroed between uses.
    double *shared_rows;         // Indexed by SharePlan.id.
    ColumnCache *cache;
    const struct Workers *workers;
} Estimator;

// Works from statistics alone. Needs the columns' bounds.
MUST_USE bool estimator_init(Estimator *estimator, const Planner *planner);

// Makes the estimator read samples of the tables too. `cache` may be NULL.
MUST_USE bool estimator_use_samples(Estimator *estimator, ColumnCache *cache,
                                    const struct Workers *workers);

// Estimates a node whose inputs are done, and keeps `estimated_rows` if that is set already. The
// inputs go as node_input_at_turn says, with a call of estimate_shared after the first.
void estimate_node(Estimator *estimator, PlanNode *node);
void estimate_shared(Estimator *estimator, const PlanNode *node);

ValueEstimate estimate_value(const Estimator *estimator, const Expr *expr);

// The value as it is once no more than `rows` of its source's rows are left.
ValueEstimate value_among(ValueEstimate value, double rows);

// An estimate of no rows at all would be a claim that statistics cannot back, so it is at least one
// if `most` is.
double clamp_rows(double rows, double most);
