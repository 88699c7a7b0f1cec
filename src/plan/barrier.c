#include "plan/barrier.h"

static bool may_hide_rows(const PlanNode *node) {
    if (node->kind == PLAN_FILTER || node->kind == PLAN_JOIN) return true;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (may_hide_rows(node->inputs.items[i])) return true;
    return false;
}

bool add_barrier(const Planner *planner, PlanNode **node) {
    if (!may_hide_rows(*node)) return true;
    TRY(node_wrap(planner, PLAN_LIMIT, node));
    (*node)->limit = (LimitPlan){.limit = NO_LIMIT};
    return true;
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
