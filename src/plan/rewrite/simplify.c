// Simplifies every expression in a plan.
#include "expr/simplify/simplify.h"
#include "plan/rewrite/rewrite.h"

static bool simplify_expr(void *context, const Expr **expr) {
    const Planner *planner = context;
    return expr_simplify(*expr, planner->arena, expr, planner->err);
}

// count(1) is count(*), which looks at no values.
static bool simplify_count(const Planner *planner, AggregateCall *call) {
    if (strcmp(call->name, "count") != 0 || call->arg_count != 1) return true;
    const Expr *arg = call->args[0];
    if (arg->kind != EXPR_CONSTANT || arg->value.is_null) return true;
    ExprBuilder builder = planner_builder(planner, arg->position);
    return build_aggregate(&builder, "count", NULL, 0, call);
}

static bool simplify_node(Planner *planner, PlanNode *node) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(simplify_node(planner, node->inputs.items[i]));
    TRY(node_visit_exprs(planner, node, simplify_expr, planner));
    if (node->kind != PLAN_AGGREGATE) return true;
    for (uint32_t i = 0; i < node->aggregate.aggregates.count; i++)
        TRY(simplify_count(planner, &node->aggregate.aggregates.items[i].call));
    return true;
}

bool simplify_exprs(const Planner *planner) {
    Planner context = *planner;
    return simplify_node(&context, planner->plan->root);
}
