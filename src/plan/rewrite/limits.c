// Pushes limits down, so that fewer rows are projected and a sort or a share keeps only a few.
#include "plan/rewrite/rewrite.h"
#include "plan/stack.h"
#include "plan/visit.h"

static uint64_t rows_wanted(const LimitPlan *plan) {
    uint64_t rows = 0;
    return __builtin_add_overflow(plan->offset, plan->limit, &rows) ? NO_LIMIT : rows;
}

// Only the first `rows` of the node are wanted. `reused_rows` says the same of each share, by its
// id.
static bool spread_limit(const Planner *planner, uint64_t *reused_rows, PlanNode *node,
                         uint64_t rows) {
    switch (node->kind) {
    case PLAN_PROJECT:
    case PLAN_UNION:
    case PLAN_SHARE: break;
    case PLAN_LIMIT:
        rows = rows_wanted(&(LimitPlan){node->limit.offset, MIN(node->limit.limit, rows)});
        break;
    case PLAN_REUSE: reused_rows[node->reuse.id] = MAX(reused_rows[node->reuse.id], rows); break;
    case PLAN_SORT:
        if (rows > 0) node->sort.limit = MIN(node->sort.limit, rows);
        rows = NO_LIMIT;
        break;
    default: rows = NO_LIMIT;
    }
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        PlanNode **input = &node->inputs.items[i];
        if (node->kind == PLAN_SHARE && i == 1) {
            rows = reused_rows[node->share.id];
            if (rows != NO_LIMIT) TRY(stack_limit(planner, (LimitPlan){.limit = rows}, input));
        }
        TRY(spread_limit(planner, reused_rows, *input, rows));
    }
    return true;
}

static bool sink_limit(const Planner *planner, PlanNode **slot) {
    PlanNode *limit = *slot;
    if (limit->kind != PLAN_LIMIT) return true;
    if (limit->limit.limit == 0) return true; // Pruning removes all below it.
    while (node_input(limit)->kind == PLAN_PROJECT) {
        PlanNode *project = node_input(limit);
        limit->inputs.items[0] = node_input(project);
        project->inputs.items[0] = limit;
        *slot = project;
        slot = &project->inputs.items[0];
    }
    return node_set_outputs(planner, limit, node_input(limit)->outputs);
}

bool push_limits(const Planner *planner) {
    uint64_t *reused_rows =
        arena_array(planner->arena, planner->plan->share_count, sizeof(uint64_t), planner->err);
    TRY(reused_rows && spread_limit(planner, reused_rows, planner->plan->root, NO_LIMIT));
    return plan_visit_nodes(planner, sink_limit);
}
