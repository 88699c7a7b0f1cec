// Removes what nothing reads. A column has one source and travels one way up the tree, so a single
// table of marks serves: on the way down, it holds the columns that the nodes above have read.
#include "plan/rewrite/rewrite.h"

typedef struct Pruner {
    const Planner *planner;
    bool *needed; // Indexed by ColumnId.
} Pruner;

static void mark_columns(bool *needed, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) needed[expr->column] = true;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        mark_columns(needed, expr->args[i]);
}

static bool mark_expr(void *needed, const Expr **expr) {
    mark_columns(needed, *expr);
    return true;
}

// `exprs` holds any number of rows, each with one expression for each output.
static void prune_exprs(const bool *needed, ColumnList outputs, ExprList *exprs) {
    uint32_t kept = 0;
    for (uint32_t row = 0; row < exprs->count; row += outputs.count)
        for (uint32_t i = 0; i < outputs.count; i++)
            if (needed[outputs.items[i]]) exprs->items[kept++] = exprs->items[row + i];
    exprs->count = kept;
}

static void prune_aggregates(const bool *needed, AggregatePlan *plan) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        if (needed[plan->aggregates.items[i].output])
            plan->aggregates.items[kept++] = plan->aggregates.items[i];
    plan->aggregates.count = kept;
}

static void prune_outputs(const bool *needed, PlanNode *node) {
    if (node->kind == PLAN_VALUES) prune_exprs(needed, node->outputs, &node->values.cells);
    if (node->kind == PLAN_PROJECT) prune_exprs(needed, node->outputs, &node->project.exprs);
    if (node->kind == PLAN_AGGREGATE) prune_aggregates(needed, &node->aggregate);

    uint32_t kept = 0;
    for (uint32_t i = 0; i < node->outputs.count; i++)
        if (needed[node->outputs.items[i]]) node->outputs.items[kept++] = node->outputs.items[i];
    node->outputs.count = kept;
}

static bool computes_nothing(const PlanNode *node) {
    return node->kind == PLAN_AGGREGATE && node->aggregate.keys.count == 0 &&
           node->aggregate.aggregates.count == 0;
}

static bool prune_node(const Pruner *pruner, PlanNode *node) {
    prune_outputs(pruner->needed, node);
    if (computes_nothing(node)) node_become_values(node, 1);

    TRY(node_visit_exprs(pruner->planner, node, mark_expr, pruner->needed));
    if (node->kind == PLAN_SORT)
        for (uint32_t i = 0; i < node->sort.keys.count; i++)
            pruner->needed[node->sort.keys.items[i].column] = true;

    if (node->kind == PLAN_SCAN) return scan_keep_columns(pruner->planner, node, pruner->needed);
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(prune_node(pruner, node->inputs.items[i]));
    return true;
}

bool prune_columns(const Planner *planner) {
    Pruner pruner = {.planner = planner, .needed = planner_column_table(planner, sizeof(bool))};
    TRY(pruner.needed);
    PlanNode *root = planner->plan->root;
    for (uint32_t i = 0; i < root->outputs.count; i++)
        pruner.needed[root->outputs.items[i]] = true;
    return prune_node(&pruner, root);
}
