#include "plan/aggregate.h"

bool aggregate_add_key(const Planner *planner, PlanNode *node, const Expr *key,
                       const Expr **output) {
    GroupKey group_key = {.expr = key};
    TRY(key->kind == EXPR_COLUMN
            ? column_like(planner, key->column, &group_key.output)
            : column_new(planner, UNNAMED_COLUMN, key->type, &group_key.output));
    TRY(PLAN_PUSH(planner, &node->aggregate.keys, group_key));
    TRY(PLAN_PUSH(planner, &node->outputs, group_key.output));
    *output = column_expr(planner, group_key.output, 0);
    return *output != NULL;
}

bool aggregate_add_call(const Planner *planner, PlanNode *node, const char *name, const Expr *arg,
                        const Expr **output) {
    ExprBuilder builder = planner_builder(planner, 0);
    PlanAggregate aggregate = {0};
    TRY(build_aggregate(&builder, name, &arg, arg ? 1 : 0, &aggregate.call));
    TRY(column_new(planner, name, aggregate.call.type, &aggregate.output));
    TRY(aggregate_append(planner, node, aggregate));
    *output = column_expr(planner, aggregate.output, 0);
    return *output != NULL;
}

bool aggregate_append(const Planner *planner, PlanNode *node, PlanAggregate aggregate) {
    TRY(PLAN_PUSH(planner, &node->aggregate.aggregates, aggregate));
    return PLAN_PUSH(planner, &node->outputs, aggregate.output);
}

bool aggregate_give_all(const Planner *planner, PlanNode *node) {
    const AggregatePlan *plan = &node->aggregate;
    node->outputs = (ColumnList){0};
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(PLAN_PUSH(planner, &node->outputs, plan->keys.items[i].output));
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        TRY(PLAN_PUSH(planner, &node->outputs, plan->aggregates.items[i].output));
    return true;
}
