// Tells a grouping that only some of its groups are wanted: any few under a LIMIT, or those with
// the highest results of one aggregate under a sort that has a limit. The limit and the sort stay.
#include "plan/rewrite/rewrite.h"
#include "plan/visit.h"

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

// Whether the aggregate is the number of the grouping's input rows.
static bool counts_rows(const Planner *planner, const PlanAggregate *aggregate) {
    const AggregateCall *call = &aggregate->call;
    if (strcmp(call->name, "count") != 0 || call->whole || aggregate->filter) return false;
    return call->arg_count == 0 ||
           !expr_bounds(call->args[0], planner->plan->columns.items).may_be_null;
}

// Hands the limit on to a grouping below that has more keys, if it is its groups that are counted.
static bool limit_to_largest_families(const Planner *planner, const PlanNode *upper) {
    const AggregatePlan *plan = &upper->aggregate;
    PlanNode *lower = node_input(upper);
    if (lower->kind != PLAN_AGGREGATE || lower->aggregate.keys.count <= plan->keys.count ||
        !counts_rows(planner, &plan->aggregates.items[plan->limit.aggregate]))
        return true;
    for (uint32_t i = 0; i < plan->keys.count; i++) {
        const Expr *key = plan->keys.items[i].expr;
        if (key->kind != EXPR_COLUMN || key->column != lower->aggregate.keys.items[i].output)
            return true;
    }
    GroupLimit *limit = &lower->aggregate.limit;
    *limit = (GroupLimit){
        .count = plan->limit.count, .is_ranked = true, .family_keys = plan->keys.count};
    return can_repeat(planner, lower, &limit->can_repeat_input);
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
        return can_repeat(planner, grouping, &limit->can_repeat_input) &&
               limit_to_largest_families(planner, grouping);
    }
    return true;
}

static void limit_to_any(const PlanNode *limit) {
    PlanNode *grouping = grouping_below(node_input(limit), NULL);
    uint64_t count = 0;
    if (grouping && !__builtin_add_overflow(limit->limit.offset, limit->limit.limit, &count))
        grouping->aggregate.limit = (GroupLimit){.count = count};
}

static bool limit_groups_below(const Planner *planner, PlanNode **slot) {
    const PlanNode *node = *slot;
    if (node->kind == PLAN_LIMIT) limit_to_any(node);
    return node->kind != PLAN_SORT || limit_to_highest(planner, node);
}

bool limit_groups(const Planner *planner) {
    return plan_visit_nodes(planner, limit_groups_below);
}
