// Stacks nodes on a plan that is being bound.
#include "plan/bind/stack.h"

#include "plan/decorrelate/edit.h"

bool add_join(const Planner *planner, JoinKind kind, PlanNode *right, PlanNode **node) {
    return stack_join(planner, (JoinPlan){.kind = kind}, right, node);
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
