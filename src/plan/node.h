// Makes and edits the nodes and columns of a plan that is not finished yet.
#pragma once

#include "plan/hash_index.h"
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

// One for each of the columns.
MUST_USE bool column_exprs(const Planner *planner, ColumnList columns, ExprList *out);

MUST_USE bool column_list_append(const Planner *planner, ColumnList *list, ColumnList more);
// Finds a column's places in the list. An id serves as its own hash, so a match is exact.
MUST_USE bool column_list_index(const Planner *planner, ColumnList columns, HashIndex *out);

// A node with no outputs yet. `input` may be NULL.
MUST_USE PlanNode *node_new(const Planner *planner, PlanKind kind, PlanNode *input);

MUST_USE bool node_set_outputs(const Planner *planner, PlanNode *node, ColumnList outputs);

// Makes the node hand on those of `columns` that its inputs have and that it lacks.
MUST_USE bool hand_on(const Planner *planner, PlanNode *node, ColumnList columns);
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

// Whether it is a projection in which each output reads itself.
bool node_only_picks_columns(const PlanNode *node);
// Whether there is a node of that kind at or below this one.
bool node_tree_has(const PlanNode *node, PlanKind kind);
// Whether there is a node with several inputs at or below this one.
bool node_has_branches(const PlanNode *node);

// The input that comes at `turn`, in an order in which rows are made before they are reused.
static inline uint32_t node_input_at_turn(const PlanNode *node, uint32_t turn) {
    return node->kind == PLAN_RECURSION ? turn : node->inputs.count - 1 - turn;
}

static inline bool node_has_output(const PlanNode *node, ColumnId column) {
    return column_list_has(node->outputs, column);
}

static inline bool window_partitions_by(const PlanNode *node, ColumnId column) {
    return column_list_has(node->window.partition, column);
}

// What a projection or a group key makes the column from. NULL for any other column.
const Expr *node_definition(const PlanNode *node, ColumnId column);

// Gives a projection one more output. `expr` may be the NULL of a failed call.
MUST_USE bool project_column(const Planner *planner, PlanNode *project, ColumnId output,
                             const Expr *expr);

// Has the projection compute `*expr`, and replaces that with the new column.
MUST_USE bool add_computed(const Planner *planner, PlanNode *project, const char *name,
                           const Expr **expr);
