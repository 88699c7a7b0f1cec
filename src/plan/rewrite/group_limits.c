// Tells a grouping that only some of its groups are wanted: any few under a LIMIT, or those with
// the highest results of one aggregate under a sort that has a limit. The limit and the sort stay.
#include "plan/rewrite/rewrite.h"

// The grouping whose rows the node hands on, or NULL. `*column`, if given, is traced to it too.
static PlanNode *grouping_below(PlanNode *node, ColumnId *column) {
    for (; node->kind == PLAN_PROJECT; node = node_input(node)) {
        if (!column) continue;
        const Expr *definition = node_definition(node, *column);
        if (definition->kind != EXPR_COLUMN) return NULL;
        *column = definition->column;
    }
    return node->kind == PLAN_AGGREGATE && !node_is_total(node) ? node : NULL;
}

static bool check_stable(void *is_stable, const Expr **expr) {
    *(bool *)is_stable &= !expr_is_volatile(*expr);
    return true;
}

// Whether the node computes the same from a second reading of one table, which is not text.
static bool can_repeat(const Planner *planner, PlanNode *node, bool *out) {
    *out = true;
    do {
        TRY(node_visit_exprs(planner, node, check_stable, out));
        node = node_input(node);
    } while (node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT);
    *out &= node->kind == PLAN_SCAN && node->scan.table->ops->sample;
    return node_visit_exprs(planner, node, check_stable, out);
}

static bool limit_to_highest(const Planner *planner, const PlanNode *sort) {
    const SortPlan *plan = &sort->sort;
    if (plan->limit == NO_LIMIT || plan->keys.count == 0 || !plan->keys.items[0].descending)
        return true;
    ColumnId column = plan->keys.items[0].column;
    PlanNode *grouping = grouping_below(node_input(sort), &column);
    for (uint32_t i = 0; grouping && i < grouping->aggregate.aggregates.count; i++) {
        if (grouping->aggregate.aggregates.items[i].output != column) continue;
        GroupLimit *limit = &grouping->aggregate.limit;
        *limit = (GroupLimit){.count = plan->limit,
                              .is_ranked = true,
                              .aggregate = i,
                              .wants_ties = plan->keys.count > 1};
        return can_repeat(planner, grouping, &limit->can_repeat_input);
    }
    return true;
}

static void limit_to_any(const PlanNode *limit) {
    PlanNode *grouping = grouping_below(node_input(limit), NULL);
    uint64_t count = 0;
    if (grouping && !__builtin_add_overflow(limit->limit.offset, limit->limit.limit, &count))
        grouping->aggregate.limit = (GroupLimit){.count = count};
}

bool limit_groups(const Planner *planner, PlanNode *node) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(limit_groups(planner, node->inputs.items[i]));
    if (node->kind == PLAN_LIMIT) limit_to_any(node);
    return node->kind != PLAN_SORT || limit_to_highest(planner, node);
}
