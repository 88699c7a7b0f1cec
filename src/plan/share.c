// Makes the nodes that share a subplan.
#include "plan/share.h"

static bool add_reused_column(const Planner *planner, PlanNode *node, ColumnId source) {
    ColumnInfo info = planner->plan->columns.items[source];
    ColumnId output = 0;
    TRY(column_new(planner, info.name, info.type, &output));
    TRY(PLAN_PUSH(planner, &node->reuse.sources, source));
    return PLAN_PUSH(planner, &node->outputs, output);
}

PlanNode *reuse_new(const Planner *planner, uint32_t id, ColumnList sources) {
    PlanNode *node = node_new(planner, PLAN_REUSE, NULL);
    if (!node) return NULL;
    node->reuse.id = id;
    for (uint32_t i = 0; i < sources.count; i++)
        if (!add_reused_column(planner, node, sources.items[i])) return NULL;
    return node;
}

bool share_wrap(const Planner *planner, uint32_t id, PlanNode *shared, PlanNode **node) {
    TRY(node_wrap(planner, PLAN_SHARE, node));
    (*node)->share.id = id;
    return PLAN_PUSH(planner, &(*node)->inputs, shared);
}
