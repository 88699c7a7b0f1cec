// Pushes limits down, so that fewer rows are projected and a sort keeps only the first few.
#include "plan/rewrite/rewrite.h"

static uint64_t rows_wanted(const LimitPlan *plan) {
    uint64_t rows = 0;
    return __builtin_add_overflow(plan->offset, plan->limit, &rows) ? NO_LIMIT : rows;
}

// A union stops by itself once it has given enough. Only the sorts that feed it need telling.
static void limit_sorts(PlanNode *node, uint64_t rows) {
    if (node->kind == PLAN_SORT) node->sort.limit = MIN(node->sort.limit, rows);
    if (node->kind != PLAN_UNION && node->kind != PLAN_PROJECT) return;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        limit_sorts(node->inputs.items[i], rows);
}

static bool sink_limit(const Planner *planner, PlanNode **slot) {
    PlanNode *limit = *slot;
    if (limit->limit.limit == 0) return true; // Pruning removes all below it.
    while (node_input(limit)->kind == PLAN_PROJECT) {
        PlanNode *project = node_input(limit);
        limit->inputs.items[0] = node_input(project);
        project->inputs.items[0] = limit;
        *slot = project;
        slot = &project->inputs.items[0];
    }
    PlanNode *input = node_input(limit);
    limit_sorts(input, rows_wanted(&limit->limit));
    return node_set_outputs(planner, limit, input->outputs);
}

static bool push_limits_in(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(push_limits_in(planner, &node->inputs.items[i]));
    return node->kind != PLAN_LIMIT || sink_limit(planner, slot);
}

bool push_limits(const Planner *planner) {
    return push_limits_in(planner, &planner->plan->root);
}
