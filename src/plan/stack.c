#include "plan/stack.h"

#include "plan/sides.h"

bool node_wrap(const Planner *planner, PlanKind kind, PlanNode **node) {
    PlanNode *above = node_new(planner, kind, *node);
    TRY(above && node_set_outputs(planner, above, (*node)->outputs));
    *node = above;
    return true;
}

bool add_pass_through(const Planner *planner, PlanNode **node) {
    TRY(node_wrap(planner, PLAN_PROJECT, node));
    return column_exprs(planner, (*node)->outputs, &(*node)->project.exprs);
}

bool stack_filter(const Planner *planner, ExprList conditions, PlanNode **node) {
    if (conditions.count == 0) return true;
    TRY(node_wrap(planner, PLAN_FILTER, node));
    (*node)->filter.conditions = conditions;
    return true;
}

bool stack_condition(const Planner *planner, const Expr *condition, PlanNode **node) {
    TRY(condition && node_wrap(planner, PLAN_FILTER, node));
    return PLAN_PUSH(planner, &(*node)->filter.conditions, condition);
}

bool stack_sort(const Planner *planner, PlanNode **node) {
    TRY(node_wrap(planner, PLAN_SORT, node));
    (*node)->sort.limit = NO_LIMIT;
    return true;
}

bool stack_limit(const Planner *planner, LimitPlan limit, PlanNode **node) {
    TRY(node_wrap(planner, PLAN_LIMIT, node));
    (*node)->limit = limit;
    return true;
}

bool stack_numbering(const Planner *planner, PlanNode **node, ColumnId *number) {
    TRY(column_new(planner, "row_number", type_of(TYPE_INT64), number));
    TRY(node_wrap(planner, PLAN_NUMBER, node));
    (*node)->numbering.output = *number;
    return PLAN_PUSH(planner, &(*node)->outputs, *number);
}

bool stack_join(const Planner *planner, JoinPlan join, PlanNode *right, PlanNode **node) {
    PlanNode *above = node_new(planner, PLAN_JOIN, *node);
    TRY(above && PLAN_PUSH(planner, &above->inputs, right));
    above->join = join;
    *node = above;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (!join_only_tests(join.kind, side))
            TRY(column_list_append(planner, &above->outputs, above->inputs.items[side]->outputs));
    return join.kind != JOIN_MARK || PLAN_PUSH(planner, &above->outputs, join.mark);
}
