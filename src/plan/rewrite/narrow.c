#include "plan/rewrite/narrow.h"

#include "expr/simplify/narrow.h"
#include "plan/visit.h"

static bool visit(void *narrower, const Expr **expr) {
    return narrow_expr(narrower, expr);
}

static bool narrow_grouping(const Narrower *narrower, AggregatePlan *plan) {
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(narrow_expr(narrower, &plan->keys.items[i].expr));
    for (uint32_t i = 0; i < plan->aggregates.count; i++) {
        PlanAggregate *aggregate = &plan->aggregates.items[i];
        TRY(narrow_aggregate(narrower, &aggregate->call));
        if (aggregate->filter) TRY(narrow_expr(narrower, &aggregate->filter));
    }
    return true;
}

static bool narrow_node(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot;
    Narrower narrower = {.builder = planner_builder(planner, 0),
                         .columns = planner->plan->columns.items};
    if (node->kind == PLAN_VALUES) return true;
    if (node->kind == PLAN_AGGREGATE) return narrow_grouping(&narrower, &node->aggregate);
    if (node->kind == PLAN_JOIN && node->join.keys.count == 0 && node->join.ranges.count == 0) {
        narrower.reuses_inputs = node->inputs.items[1]->estimated_rows > 1;
        for (uint32_t i = 0; i < node->join.conditions.count; i++)
            TRY(narrow_expr(&narrower, &node->join.conditions.items[i]));
        return true;
    }
    return node_visit_exprs(planner, node, visit, &narrower);
}

bool narrow_plan(const Planner *planner) {
    return plan_visit_nodes(planner, narrow_node);
}
