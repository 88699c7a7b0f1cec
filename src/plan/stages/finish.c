// Settles what depends on all the nodes of a stage.
#include "plan/stages/part.h"

typedef struct Finisher {
    const Planner *planner;
    uint32_t input_count;
    bool *is_made, *is_used; // For each key filter.
    bool *has_threshold;     // By a sort's `threshold_id`.
} Finisher;

static bool finish_scan(Finisher *finisher, ScanPlan *scan) {
    ScanPlan before = *scan;
    memset(&scan->key_filters, 0, sizeof scan->key_filters);
    for (uint32_t i = 0; i < before.key_filters.count; i++) {
        ScanKeyFilter filter = before.key_filters.items[i];
        if (!finisher->is_made[filter.filter]) continue;
        finisher->is_used[filter.filter] = true;
        TRY(PLAN_PUSH(finisher->planner, &scan->key_filters, filter));
    }
    if (scan->threshold.key && !finisher->has_threshold[scan->threshold.sort])
        scan->threshold = (ScanThreshold){0};
    return true;
}

static bool finish_join(const Finisher *finisher, JoinPlan *join) {
    JoinPlan before = *join;
    memset(&join->keys, 0, sizeof join->keys);
    for (uint32_t i = 0; i < before.keys.count; i++) {
        JoinKey key = before.keys.items[i];
        if (key.filter != NO_KEY_FILTER && !finisher->is_used[key.filter])
            key.filter = NO_KEY_FILTER;
        TRY(PLAN_PUSH(finisher->planner, &join->keys, key));
    }
    return true;
}

static bool finish_node(Finisher *finisher, PlanNode *node) {
    if (node->kind == PLAN_RECEIVE) node->receive.input = finisher->input_count++;
    if (node->kind == PLAN_SORT && node->sort.has_threshold)
        finisher->has_threshold[node->sort.threshold_id] = true;
    for (uint32_t i = 0; node->kind == PLAN_JOIN && i < node->join.keys.count; i++)
        if (node->join.keys.items[i].filter != NO_KEY_FILTER)
            finisher->is_made[node->join.keys.items[i].filter] = true;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(finish_node(finisher, node->inputs.items[i]));
    if (node->kind == PLAN_SCAN) return finish_scan(finisher, &node->scan);
    return node->kind != PLAN_JOIN || finish_join(finisher, &node->join);
}

bool finish_stage(const Planner *planner, PlanNode *root, uint32_t *input_count) {
    const Plan *plan = planner->plan;
    Arena *arena = planner->arena;
    Finisher finisher = {.planner = planner};
    TRY(finisher.is_made = arena_array(arena, plan->key_filter_count, sizeof(bool), planner->err));
    TRY(finisher.is_used = arena_array(arena, plan->key_filter_count, sizeof(bool), planner->err));
    TRY(finisher.has_threshold = arena_array(arena, plan->share_count, sizeof(bool), planner->err));
    TRY(finish_node(&finisher, root));
    *input_count = finisher.input_count;
    return true;
}
