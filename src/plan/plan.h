// A plan is a tree of relational operators over numbered columns. It is plain data that execution
// only reads. A node's batches hold its `outputs`, in that order.
// Ownership: the statement's arena.
#pragma once

#include "expr/aggregate.h"
#include "expr/set_function.h"
#include "expr/window.h"
#include "plan/column_source.h"
#include "table/table.h"

typedef enum PlanKind {
    PLAN_SCAN,
    PLAN_VALUES,
    PLAN_FILTER,
    PLAN_PROJECT,
    PLAN_AGGREGATE,
    PLAN_SORT,
    PLAN_LIMIT,
    PLAN_JOIN,
    PLAN_SHARE,
    PLAN_REUSE,
    PLAN_EXPAND,
    PLAN_NUMBER,
    PLAN_WINDOW,
    PLAN_UNION,
    PLAN_RECURSION,
    PLAN_RECEIVE,
} PlanKind;

// Lets a scan drop rows whose `column` no build row of a join above it has as its key. The scan may
// drop any of those or none.
typedef struct ScanKeyFilter {
    ColumnId column; // One of the scan's, with the key's type.
    uint32_t filter; // From 0, below Plan.key_filter_count.
} ScanKeyFilter;

// Lets a scan drop rows that come after all that a sort above it keeps.
typedef struct ScanThreshold {
    const Expr *key; // The sort's first key, over one of the scan's columns. NULL for no threshold.
    uint32_t sort;   // Its `threshold_id`.
    bool in_any_order; // The sort's keys leave no ties.
} ScanThreshold;

// `outputs` is a prefix of `columns`. The others are read only by the filters.
// In a finished plan a scan may have an input, whose one column holds row ids. It then has no
// filters, and gives just those rows, in the table's order.
typedef struct ScanPlan {
    const Table *table;
    ColumnList columns;
    ARRAY(uint32_t) positions; // In the table, for each of `columns`.
    ExprList filters;          // Earlier ones guard later ones.
    ARRAY(ScanKeyFilter) key_filters;
    ScanThreshold threshold;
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

// Says that the nodes above want only some groups, so that the others need not be given.
typedef struct GroupLimit {
    uint64_t count; // 0 if all are wanted.
    // Those with the highest results of `aggregate` are wanted, and not just any.
    bool is_ranked;
    uint32_t aggregate;
    // If not 0, groups that agree in this many first keys form a family, as for count(DISTINCT).
    // It is then the largest families that are wanted, and `aggregate` is not used.
    uint32_t family_keys;
    bool wants_ties;       // Otherwise, of groups with equal results, the first to be given win.
    bool can_repeat_input; // Reading it again is cheap, and gives the same rows.
} GroupLimit;

// `outputs` is any selection of the keys' and aggregates' columns. Without keys it gives exactly
// one row; without aggregates it is DISTINCT.
typedef struct AggregatePlan {
    ARRAY(GroupKey) keys;
    ARRAY(PlanAggregate) aggregates;
    GroupLimit limit;
} AggregatePlan;

typedef struct SortKey {
    ColumnId column; // Of the input.
    bool descending, nulls_first;
} SortKey;

#define NO_LIMIT UINT64_MAX

// `outputs` is any selection of the input's columns. Rows with equal keys keep their input order.
typedef struct SortPlan {
    ARRAY(SortKey) keys;
    uint64_t limit;        // Only this many of the first rows are wanted.
    bool has_threshold;    // Scans below it want to know the last key that it keeps.
    uint32_t threshold_id; // Numbered with the shares.
} SortPlan;

// `outputs` is the input's.
typedef struct LimitPlan {
    uint64_t offset, limit;
} LimitPlan;

// The left input, inputs[0], is streamed; the right one is built into a table first.
typedef enum JoinKind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,       // The left rows that have a match.
    JOIN_ANTI,       // The left rows that have none.
    JOIN_RIGHT_SEMI, // The same for the right rows.
    JOIN_RIGHT_ANTI,
    JOIN_MARK, // Every left row, with the boolean column `mark`.
} JoinKind;

typedef enum NullRule {
    NULLS_NEVER_MATCH, // =
    NULLS_MATCH,       // IS NOT DISTINCT FROM
    // IN: where no row matches, the mark is NULL if some comparison was. Only for the sole key of a
    // mark join that has no ranges, conditions or test; rewrite/null_marks.c handles the others.
    NULLS_UNKNOWN,
} NullRule;

#define NO_KEY_FILTER UINT32_MAX

// `left` reads the left input and `right` the right one. Both have the same type. They are computed
// for every row of their side, so they must not be anything that a condition guards.
typedef struct JoinKey {
    const Expr *left, *right;
    NullRule nulls;
    uint32_t filter; // The key filter that the right side's values make, or NO_KEY_FILTER.
} JoinKey;

// `left op right`, under the same rules as a key, where `op` is <, <=, > or >=. Equalities, which
// may be IS NOT DISTINCT FROM, can come before those.
typedef struct JoinRange {
    const Expr *left, *right;
    CompareOp op;
} JoinRange;

typedef ARRAY(JoinRange) JoinRanges;

enum { MAX_JOIN_ALTERNATIVES = 16 };

// Two rows match if all keys, ranges and conditions hold. With keys it is a hash join; with ranges,
// which never come with keys, the right side is sorted; with neither every pair is tried.
// `outputs` is any selection of the columns that the kind hands on.
typedef struct JoinPlan {
    JoinKind kind;
    ARRAY(JoinKey) keys;
    JoinRanges ranges;
    bool ranges_are_alternatives; // They are all `=`, and it is enough that one holds.
    // ASOF: of the right rows that pass the ranges, only the one nearest in the last, its only
    // inequality, matches. That range is there from the start, and the sides never change places.
    bool nearest;
    bool prefers_ranges; // Keys alone would leave many pairs for each row. Only for the planner.
    bool is_repeated;    // An input reads a recursion's working table. Only for the planner.
    ExprList conditions; // Over both sides. Earlier ones guard later ones.
    // A left row's mark is the three-valued OR of `test` over its matches, and false if it has
    // none. No test means true.
    ColumnId mark;
    const Expr *test;
} JoinPlan;

// Computes inputs[1] once and keeps its rows for the PLAN_REUSE nodes within inputs[0], whose rows
// it hands on. `outputs` is that of inputs[0].
typedef struct SharePlan {
    uint32_t id; // From 0, below Plan.share_count.
} SharePlan;

// The rows that a PLAN_SHARE above keeps, in their order, under column ids of this node's own.
// Within the step of a PLAN_RECURSION with the same id, it reads that node's working table.
typedef struct ReusePlan {
    uint32_t id;
    ColumnList sources; // For each output, the shared input's column.
} ReusePlan;

typedef struct Generator {
    const SetFunction *function; // NULL numbers the rows that one input row makes, as a bigint.
    ExprList args;
    ColumnId output;
} Generator;

// Repeats each input row once for each value that the generators make from it. They run side by
// side, and one that ends before the others gives NULLs. The first has a function.
// `outputs` is any selection of the input's columns and the generators'.
typedef struct ExpandPlan {
    ARRAY(Generator) generators;
    bool keeps_empty_rows; // A row that makes no values gives one row of NULLs, as in a left join.
} ExpandPlan;

// The operator computes the arguments, the filter and the frame's offsets from the input's columns.
typedef struct WindowCall {
    WindowFunctionCall function; // Of kind WINDOW_AGGREGATE, with no arguments, for an aggregate.
    PlanAggregate aggregate;     // Its `output` is not used.
    bool distinct, ignore_nulls;
    Frame frame;
    ColumnId output;
} WindowCall;

// The calls that share a partitioning and an order. Peers keep their input order. Rows leave in
// order within each partition, but the partitions in any.
// `outputs` is any selection of the input's columns and the calls'.
typedef struct WindowPlan {
    ColumnList partition; // Of the input.
    ARRAY(SortKey) order;
    ARRAY(WindowCall) calls;
    // If not 0, rows whose rank() is above this may be dropped, and every call is row_number or
    // rank. If all are row_number, so may the rows whose number is above it.
    uint64_t rank_limit;
} WindowPlan;

// Numbers the rows in their order, from 1, and starts again wherever the keys change. It relies on
// the order of its input, and no condition may pass it.
// `outputs` is any selection of the input's columns and `output`, a bigint.
typedef struct NumberPlan {
    ExprList keys;
    ColumnId output;
} NumberPlan;

// UNION ALL: the rows of each input in turn, under column ids of this node's own.
typedef struct UnionPlan {
    // For each input, its column for each output. That has the output's type, and may come twice.
    ARRAY(ColumnList) sources;
} UnionPlan;

enum { RECURSION_START, RECURSION_STEP };

// Gives the rows of its start, inputs[0]. Then it runs its step, inputs[1], again and again on the
// rows that it gave last, the working table, until there are none.
// `outputs` is any selection of `columns`.
typedef struct RecursionPlan {
    uint32_t id;           // Numbered with the shares.
    bool distinct;         // It drops the rows that it has given before.
    ColumnList columns;    // Of the working table.
    ColumnList sources[2]; // For each input, its column for each of `columns`.
} RecursionPlan;

// Only in a stage's plan: the rows that the tasks of another stage have sent, one task's after
// another's. `outputs` is all that they send.
typedef struct ReceivePlan {
    uint32_t input; // Among the inputs of the task that runs it.
    uint32_t stage; // The sender, for EXPLAIN.
} ReceivePlan;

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
        JoinPlan join;
        SharePlan share;
        ReusePlan reuse;
        ExpandPlan expand;
        NumberPlan numbering;
        WindowPlan window;
        UnionPlan union_all;
        RecursionPlan recursion;
        ReceivePlan receive;
    };
} PlanNode;

// The name of a column that has none, as in PostgreSQL.
#define UNNAMED_COLUMN "?column?"

// Where a stage's rows go. The first four kinds have one output.
typedef enum ExchangeKind {
    EXCHANGE_NONE,      // They are the query's result.
    EXCHANGE_GATHER,    // To one task.
    EXCHANGE_BROADCAST, // To every task.
    EXCHANGE_FORWARD,   // To the task with the sender's own number.
    EXCHANGE_HASH,      // Rows with equal keys to the same task.
    EXCHANGE_RANGE,     // Each task gets rows that sort before those of the next.
    EXCHANGE_SLICE,     // Each task gets the next `slice_rows` rows, and the last all the rest.
} ExchangeKind;

typedef struct ExchangePlan {
    ExchangeKind kind;
    uint32_t output_count;
    uint32_t column_count; // This many of the root's first outputs are sent.
    ARRAY(SortKey) keys;   // Among the root's outputs. A slice's one key numbers the rows from 1.
    uint64_t slice_rows;
    // For ranges: the input that holds each task's sample. A sample has at most `sample_rows`
    // rows: the keys and then the column `sample_draw`, a random number by which they rise.
    uint32_t sample_input, sample_rows;
    ColumnId sample_draw;
    bool
        splits_ties; // Rows with equal keys may go to several tasks, in the order of their senders.
    uint32_t task, task_count; // The sending task, and how many its stage has. 0 outside stages.
} ExchangePlan;

typedef struct Plan {
    PlanNode *root;
    const ExprSession *session;
    const char **result_names;    // For each of the root's outputs.
    ColumnSource *result_sources; // Likewise.
    ARRAY(ColumnInfo) columns; // Indexed by ColumnId. A column's bounds hold wherever it appears.
    uint32_t node_count, share_count, key_filter_count;
    ExchangePlan exchange;
} Plan;
