// Simplifies every expression in a plan.
#include "expr/simplify/simplify.h"
#include "plan/rewrite/rewrite.h"
#include "plan/visit.h"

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

static bool simplify_node(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot;
    Planner context = *planner;
    TRY(node_visit_exprs(planner, node, simplify_expr, &context));
    if (node->kind != PLAN_AGGREGATE) return true;
    for (uint32_t i = 0; i < node->aggregate.aggregates.count; i++)
        TRY(simplify_count(planner, &node->aggregate.aggregates.items[i].call));
    return true;
}

bool simplify_exprs(const Planner *planner) {
    return plan_visit_nodes(planner, simplify_node);
}
