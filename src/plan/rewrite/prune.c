// Removes what nothing reads. A column has one source and travels one way up the tree, so a single
// table of marks serves: on the way down, it holds the columns that the nodes above have read.
#include "plan/rewrite/rewrite.h"

typedef struct Pruner {
    const Planner *planner;
    bool *needed; // Indexed by ColumnId.
    bool *reused; // Indexed by a share's id.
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

// Shows the share, whose own input is pruned after all its reuses, which columns are read.
static void prune_reuse(bool *needed, PlanNode *node) {
    ColumnList *sources = &node->reuse.sources;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        if (!needed[node->outputs.items[i]]) continue;
        needed[sources->items[i]] = true;
        sources->items[kept++] = sources->items[i];
    }
    sources->count = kept;
}

static void prune_outputs(bool *needed, PlanNode *node) {
    if (node->kind == PLAN_REUSE) prune_reuse(needed, node);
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

static bool prune_node(const Pruner *pruner, PlanNode *node);

static bool prune_share(const Pruner *pruner, PlanNode *node) {
    TRY(prune_node(pruner, node_input(node)));
    if (pruner->reused[node->share.id]) return prune_node(pruner, node->inputs.items[1]);
    *node = *node_input(node);
    return true;
}

static bool makes_unread_mark(const Pruner *pruner, const PlanNode *node) {
    return node->kind == PLAN_JOIN && node->join.kind == JOIN_MARK &&
           !pruner->needed[node->join.mark];
}

static bool prune_node(const Pruner *pruner, PlanNode *node) {
    prune_outputs(pruner->needed, node);
    if (computes_nothing(node)) node_become_values(node, 1);
    if (node->kind == PLAN_LIMIT && node->limit.limit == 0) node_become_values(node, 0);
    if (makes_unread_mark(pruner, node))
        TRY(node_become_project(pruner->planner, node, node_input(node)));
    if (node->kind == PLAN_SHARE) return prune_share(pruner, node);
    if (node->kind == PLAN_REUSE) pruner->reused[node->reuse.id] = true;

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
    pruner.reused =
        arena_array(planner->arena, planner->plan->share_count, sizeof(bool), planner->err);
    TRY(pruner.needed && pruner.reused);
    PlanNode *root = planner->plan->root;
    for (uint32_t i = 0; i < root->outputs.count; i++)
        pruner.needed[root->outputs.items[i]] = true;
    return prune_node(&pruner, root);
}
