#include "plan/order/rebuild.h"

#include "plan/stack.h"

#include <stdlib.h>

static int compare_numbers(const void *a, const void *b) {
    uint32_t first = (*(Edge *const *)a)->number, second = (*(Edge *const *)b)->number;
    return (first > second) - (first < second);
}

static bool add_class_key(const Planner *planner, LinkKey key, ExprList *list) {
    const Expr *operands[] = {key.left->expr, key.right->expr};
    ExprBuilder builder = planner_builder(planner, operands[0]->position);
    Expr node = {.kind = EXPR_COMPARE, .type = type_of(TYPE_BOOL), .op = COMPARE_EQUAL};
    const Expr *equality = build_node(&builder, node, operands, 2);
    return equality && PLAN_PUSH(planner, list, equality);
}

static bool spans_sides(const Link *link, const RelationSet *set) {
    return set_overlaps(set, &link->left->relations) && set_overlaps(set, &link->right->relations);
}

// A comparison may become a key, which is computed before the join. That must not happen to one
// that can fail if this join now does what a lower one did to guard it.
static bool must_follow_join(const Link *link, const Edge *edge) {
    return edge->guards &&
           (spans_sides(link, &edge->guards[0]) || spans_sides(link, &edge->guards[1]));
}

// Classes cannot fail, so they go first. The rest keep the order in which they guard one another.
static bool list_conditions(const Planner *planner, const Link *link, ExprList *in_join,
                            ExprList *after_join) {
    ExprList *list = link->attached ? after_join : in_join;
    for (uint32_t i = 0; i < link->class_keys.count; i++)
        TRY(add_class_key(planner, link->class_keys.items[i], list));
    if (link->edges.count > 1)
        qsort(link->edges.items, link->edges.count, sizeof(Edge *), compare_numbers);
    for (uint32_t i = 0; i < link->edges.count; i++) {
        const Edge *edge = link->edges.items[i];
        if (must_follow_join(link, edge)) list = after_join;
        if (edge->kind != EDGE_CLASS) TRY(PLAN_PUSH(planner, list, edge->condition));
    }
    return true;
}

static bool add_join(Region *region, const Subplan *subplan, PlanNode *build, PlanNode **node) {
    const Planner *planner = region->estimator->planner;
    Link link = {0};
    ExprList in_join = {0}, after_join = {0};
    TRY(link_find(region, subplan->probe, subplan->build, &link));
    TRY(list_conditions(planner, &link, &in_join, &after_join));

    JoinPlan join = link.attached ? link.attached->join->join : (JoinPlan){.conditions = in_join};
    join.kind = subplan->kind;
    join.prefers_ranges = subplan->method == METHOD_RANGE;
    TRY(stack_join(planner, join, build, node));
    if (after_join.count > 0) estimate_node(region->estimator, *node);
    TRY(stack_filter(planner, after_join, node));
    (*node)->estimated_rows = subplan->rows;
    estimate_node(region->estimator, *node);
    return true;
}

bool rebuild_joins(Region *region, const Subplan *subplan, PlanNode **out) {
    if (!subplan->probe) {
        *out = region->relations.items[subplan->first_relation].node;
        return true;
    }
    PlanNode *build;
    TRY(rebuild_joins(region, subplan->build, &build));
    TRY(rebuild_joins(region, subplan->probe, out));
    return add_join(region, subplan, build, out);
}
