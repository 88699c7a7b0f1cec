// Removes what nothing reads. A column has one source and travels one way up the tree, so a single
// table of marks serves: on the way down, it holds the columns that the nodes above have read.
#include "plan/rewrite/rewrite.h"
#include "plan/visit.h"

typedef struct Pruner {
    const Planner *planner;
    bool *needed; // Indexed by ColumnId.
    bool *reused; // Indexed by a share's id.
} Pruner;

static bool mark_expr(void *needed, const Expr **expr) {
    expr_mark_columns(*expr, needed);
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

static void prune_window_calls(const bool *needed, WindowPlan *plan) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < plan->calls.count; i++)
        if (needed[plan->calls.items[i].output]) plan->calls.items[kept++] = plan->calls.items[i];
    plan->calls.count = kept;
}

static void mark_list(bool *needed, ColumnList columns) {
    for (uint32_t i = 0; i < columns.count; i++)
        needed[columns.items[i]] = true;
}

// `sources` has a column for each output. Keeps and marks those that are read.
static void prune_sources(bool *needed, ColumnList outputs, ColumnList *sources) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < outputs.count; i++)
        if (needed[outputs.items[i]]) sources->items[kept++] = sources->items[i];
    sources->count = kept;
    mark_list(needed, *sources);
}

// Marks the input columns that the node reads other than through expressions.
static void mark_bare_columns(bool *needed, const PlanNode *node) {
    for (uint32_t i = 0; node->kind == PLAN_SORT && i < node->sort.keys.count; i++)
        needed[node->sort.keys.items[i].column] = true;
    if (node->kind == PLAN_WINDOW) {
        mark_list(needed, node->window.partition);
        for (uint32_t i = 0; i < node->window.order.count; i++)
            needed[node->window.order.items[i].column] = true;
    }
    for (uint32_t i = 0; node->kind == PLAN_RECURSION && i < node->inputs.count; i++)
        mark_list(needed, node->recursion.sources[i]);
}

static void prune_outputs(bool *needed, PlanNode *node) {
    // A share's own input is pruned after all its reuses.
    if (node->kind == PLAN_REUSE) prune_sources(needed, node->outputs, &node->reuse.sources);
    for (uint32_t i = 0; node->kind == PLAN_UNION && i < node->inputs.count; i++)
        prune_sources(needed, node->outputs, &node->union_all.sources.items[i]);
    if (node->kind == PLAN_WINDOW) prune_window_calls(needed, &node->window);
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

static bool adds_nothing_read(const Pruner *pruner, const PlanNode *node) {
    if (node->kind == PLAN_WINDOW) return node->window.calls.count == 0;
    return node->kind == PLAN_JOIN && node->join.kind == JOIN_MARK &&
           !pruner->needed[node->join.mark];
}

static bool prune_node(const Pruner *pruner, PlanNode *node) {
    prune_outputs(pruner->needed, node);
    if (computes_nothing(node)) node_become_values(node, 1);
    if (node->kind == PLAN_LIMIT && node->limit.limit == 0) node_become_values(node, 0);
    if (adds_nothing_read(pruner, node))
        TRY(node_become_project(pruner->planner, node, node_input(node)));
    if (node->kind == PLAN_SHARE) return prune_share(pruner, node);
    if (node->kind == PLAN_REUSE) pruner->reused[node->reuse.id] = true;

    TRY(node_visit_exprs(pruner->planner, node, mark_expr, pruner->needed));
    mark_bare_columns(pruner->needed, node);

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
    mark_list(pruner.needed, root->outputs);
    return prune_node(&pruner, root);
}
