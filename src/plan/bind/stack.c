// Stacks nodes on a plan that is being bound.
#include "plan/bind/stack.h"

bool add_join(const Planner *planner, JoinKind kind, PlanNode *right, PlanNode **node) {
    TRY(node_wrap(planner, PLAN_JOIN, node));
    (*node)->join.kind = kind;
    for (uint32_t i = 0; i < right->outputs.count; i++)
        TRY(PLAN_PUSH(planner, &(*node)->outputs, right->outputs.items[i]));
    return PLAN_PUSH(planner, &(*node)->inputs, right);
}

bool add_pass_through(const Planner *planner, PlanNode **node) {
    TRY(node_wrap(planner, PLAN_PROJECT, node));
    for (uint32_t i = 0; i < (*node)->outputs.count; i++) {
        const Expr *column = column_expr(planner, (*node)->outputs.items[i], 0);
        TRY(column);
        TRY(PLAN_PUSH(planner, &(*node)->project.exprs, column));
    }
    return true;
}

bool add_computed(const Planner *planner, PlanNode *projection, const char *name,
                  const Expr **expr) {
    ColumnId output = 0;
    TRY(column_new(planner, name, (*expr)->type, &output));
    TRY(PLAN_PUSH(planner, &projection->outputs, output));
    TRY(PLAN_PUSH(planner, &projection->project.exprs, *expr));
    *expr = column_expr(planner, output, (*expr)->position);
    return *expr != NULL;
}
