// Makes and edits the nodes and columns of a plan that is not finished yet.
#pragma once

#include "plan/plan.h"

typedef struct Planner {
    Plan *plan;
    Arena *arena;
    const ExprSession *session;
    Error *err;
} Planner;

#define PLAN_PUSH(planner, array, item) ARRAY_PUSH((planner)->arena, array, item, (planner)->err)

static inline ExprBuilder planner_builder(const Planner *planner, int32_t position) {
    return (ExprBuilder){.arena = planner->arena,
                         .position = position,
                         .session = planner->session,
                         .err = planner->err};
}

// A zeroed table with one item for each column that the plan has now.
MUST_USE void *planner_column_table(const Planner *planner, size_t item_bytes);

MUST_USE bool column_new(const Planner *planner, const char *name, Type type, ColumnId *out);

// A new column with the name and type of another.
MUST_USE bool column_like(const Planner *planner, ColumnId model, ColumnId *out);

// An expression that reads the column.
MUST_USE const Expr *column_expr(const Planner *planner, ColumnId column, int32_t position);

// A node with no outputs yet. `input` may be NULL.
MUST_USE PlanNode *node_new(const Planner *planner, PlanKind kind, PlanNode *input);

// Puts a new node, which hands on every column, above `*node` and in its place.
MUST_USE bool node_wrap(const Planner *planner, PlanKind kind, PlanNode **node);

// Puts a projection that changes nothing above `*node`, in its place.
MUST_USE bool add_pass_through(const Planner *planner, PlanNode **node);

// The same with a PLAN_NUMBER that has no keys, whose column is `*number`.
MUST_USE bool node_number_rows(const Planner *planner, PlanNode **node, ColumnId *number);

MUST_USE bool node_set_outputs(const Planner *planner, PlanNode *node, ColumnList outputs);

// Turns the node into `row_count` rows of VALUES. It must have no outputs or give no rows.
void node_become_values(PlanNode *node, uint32_t row_count);

// Turns the node into a projection of `input` in which each of its outputs reads itself.
MUST_USE bool node_become_project(const Planner *planner, PlanNode *node, PlanNode *input);

// Puts a scan's outputs first among its columns, and of the others keeps those that are `needed`,
// which is indexed by ColumnId. NULL keeps them all.
MUST_USE bool scan_keep_columns(const Planner *planner, PlanNode *node, const bool *needed);

static inline PlanNode *node_input(const PlanNode *node) {
    return node->inputs.items[0];
}

static inline bool node_is_total(const PlanNode *node) {
    return node->kind == PLAN_AGGREGATE && node->aggregate.keys.count == 0;
}

// Whatever the data is.
bool node_gives_no_rows(const PlanNode *node);
bool node_gives_one_row(const PlanNode *node);
bool node_gives_at_most_one_row(const PlanNode *node);

// Whether there is a node with several inputs at or below this one.
bool node_has_branches(const PlanNode *node);

// The input that comes at `turn`, in an order in which rows are made before they are reused.
static inline uint32_t node_input_at_turn(const PlanNode *node, uint32_t turn) {
    return node->kind == PLAN_RECURSION ? turn : node->inputs.count - 1 - turn;
}

// Whether the column is among the outputs of the node's first input.
bool node_input_has(const PlanNode *node, ColumnId column);

// Where the column is in the list, or the list's length if it is not there.
uint32_t column_list_find(ColumnList columns, ColumnId column);

static inline bool window_partitions_by(const PlanNode *node, ColumnId column) {
    return column_list_find(node->window.partition, column) < node->window.partition.count;
}

// What a projection or a group key makes the column from. NULL for any other column.
const Expr *node_definition(const PlanNode *node, ColumnId column);

// Gives a projection one more output. `expr` may be the NULL of a failed call.
MUST_USE bool project_column(const Planner *planner, PlanNode *project, ColumnId output,
                             const Expr *expr);

// Looks at `*expr`, and may put another expression of the same type there.
typedef bool ExprVisitor(void *context, const Expr **expr);

// Calls `visitor` for each of the node's own expressions. Without a planner, it may only look.
MUST_USE bool node_visit_exprs(const Planner *planner, PlanNode *node, ExprVisitor *visitor,
                               void *context);
