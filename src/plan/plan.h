// A plan is a tree of relational operators over numbered columns. It is plain data that execution
// only reads. A node's batches hold its `outputs`, in that order.
// Ownership: the statement's arena.
#pragma once

#include "expr/aggregate.h"
#include "table/table.h"

typedef enum PlanKind {
    PLAN_SCAN,
    PLAN_VALUES,
    PLAN_FILTER,
    PLAN_PROJECT,
    PLAN_AGGREGATE,
    PLAN_SORT,
    PLAN_LIMIT,
} PlanKind;

// `outputs` is a prefix of `columns`. The others are read only by the filters.
typedef struct ScanPlan {
    const Table *table;
    ColumnList columns;
    ARRAY(uint32_t) positions; // In the table, for each of `columns`.
    ExprList filters;          // Earlier ones guard later ones.
} ScanPlan;

// Row after row, one cell for each output; a cell reads no column and has its column's type.
// SELECT without FROM reads one row of no columns.
typedef struct ValuesPlan {
    ExprList cells;
    uint32_t row_count;
} ValuesPlan;

// `outputs` is any selection of the input's columns.
typedef struct FilterPlan {
    ExprList conditions; // Earlier ones guard later ones.
} FilterPlan;

// One expression for each output. A column that only passes through may keep its id.
typedef struct ProjectPlan {
    ExprList exprs;
} ProjectPlan;

typedef struct PlanAggregate {
    AggregateCall call;
    const Expr *filter; // FILTER (WHERE ...), or NULL. It guards the arguments.
    ColumnId output;
} PlanAggregate;

typedef struct GroupKey {
    const Expr *expr;
    ColumnId output;
} GroupKey;

// `outputs` is any selection of the keys' and aggregates' columns. Without keys it gives exactly
// one row; without aggregates it is DISTINCT.
typedef struct AggregatePlan {
    ARRAY(GroupKey) keys;
    ARRAY(PlanAggregate) aggregates;
} AggregatePlan;

typedef struct SortKey {
    ColumnId column; // Of the input.
    bool descending, nulls_first;
} SortKey;

#define NO_LIMIT UINT64_MAX

// `outputs` is any selection of the input's columns. Rows with equal keys keep their input order.
typedef struct SortPlan {
    ARRAY(SortKey) keys;
    uint64_t limit; // Only this many of the first rows are wanted.
} SortPlan;

// `outputs` is the input's.
typedef struct LimitPlan {
    uint64_t offset, limit;
} LimitPlan;

typedef struct PlanNode {
    PlanKind kind;
    uint32_t number; // From 0, unique in the finished plan.
    ColumnList outputs;
    double estimated_rows;
    ARRAY(struct PlanNode *) inputs;
    union {
        ScanPlan scan;
        ValuesPlan values;
        FilterPlan filter;
        ProjectPlan project;
        AggregatePlan aggregate;
        SortPlan sort;
        LimitPlan limit;
    };
} PlanNode;

// The name of a column that has none, as in PostgreSQL.
#define UNNAMED_COLUMN "?column?"

typedef struct Plan {
    PlanNode *root;
    const char **result_names; // For each of the root's outputs.
    ARRAY(ColumnInfo) columns; // Indexed by ColumnId. A column's bounds hold wherever it appears.
    uint32_t node_count;
} Plan;

// What one node did in a run, for EXPLAIN ANALYZE.
typedef struct NodeProfile {
    uint64_t rows;
    uint64_t busy_ns; // In this node alone, summed over the workers.
    size_t peak_bytes;
    const char *detail; // The operator's own account, such as its strategy; may be NULL.
} NodeProfile;

typedef struct QueryProfile {
    const NodeProfile *nodes; // Indexed by PlanNode.number.
    uint64_t elapsed_ns;
    uint64_t page_faults; // Of the whole process while the query ran.
    size_t peak_bytes;
    size_t pool_growth_bytes;
    uint32_t workers;
} QueryProfile;
