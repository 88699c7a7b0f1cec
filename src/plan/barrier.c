#include "plan/barrier.h"

#include "plan/stack.h"

bool add_barrier(const Planner *planner, PlanNode **node) {
    bool may_hide_rows = node_tree_has(*node, PLAN_FILTER) || node_tree_has(*node, PLAN_JOIN);
    return !may_hide_rows || stack_limit(planner, (LimitPlan){.limit = NO_LIMIT}, node);
}

bool node_is_barrier(const PlanNode *node) {
    return node->kind == PLAN_LIMIT && node->limit.limit == NO_LIMIT && node->limit.offset == 0;
}

void remove_barriers(PlanNode **slot) {
    while (node_is_barrier(*slot))
        *slot = node_input(*slot);
    for (uint32_t i = 0; i < (*slot)->inputs.count; i++)
        remove_barriers(&(*slot)->inputs.items[i]);
}
