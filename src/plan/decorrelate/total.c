#include "plan/decorrelate/total.h"

bool set_counts_aside(const Planner *planner, PlanNode *total, PlanNode **mend) {
    ExprBuilder builder = planner_builder(planner, 0);
    TRY(*mend = node_new(planner, PLAN_PROJECT, NULL));
    total->outputs = (ColumnList){0};
    for (uint32_t i = 0; i < total->aggregate.aggregates.count; i++) {
        PlanAggregate *aggregate = &total->aggregate.aggregates.items[i];
        if (!aggregate_bounds(&aggregate->call, (Bounds){0}, true).may_be_null) {
            ColumnId old = aggregate->output;
            TRY(column_like(planner, old, &aggregate->output));
            const Expr *args[] = {
                column_expr(planner, aggregate->output, 0),
                build_constant(&builder, aggregate_empty_result(&aggregate->call))};
            TRY(args[0] && args[1]);
            TRY(project_column(planner, *mend, old, build_coalesce(&builder, args, 2)));
        }
        TRY(PLAN_PUSH(planner, &total->outputs, aggregate->output));
    }
    return true;
}

bool stack_mend(const Planner *planner, PlanNode *mend, PlanNode **node) {
    if (mend->outputs.count == 0) return true;
    TRY(PLAN_PUSH(planner, &mend->inputs, *node));
    *node = mend;
    return hand_on(planner, mend, node_input(mend)->outputs);
}
