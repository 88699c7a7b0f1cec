// Walks the plan from the scans up, estimating its nodes and ordering each region of joins.
#include "plan/order/order.h"

#include "plan/annotate/annotate.h"
#include "plan/order/rebuild.h"
#include "plan/order/search.h"

typedef struct Orderer {
    Estimator estimator;
    uint32_t *owners; // Lent to one region after another.
} Orderer;

typedef struct Collector {
    Orderer *orderer;
    Region *region;
    uint32_t join_count;
} Collector;

static bool order_node(Orderer *orderer, PlanNode **slot);

static bool any_volatile(ExprList conditions) {
    for (uint32_t i = 0; i < conditions.count; i++)
        if (expr_is_volatile(conditions.items[i])) return true;
    return false;
}

// A fixed join keeps its two sides, though either may be built. A volatile condition has to meet
// the very pairs that it was written for.
static bool is_fixed(const JoinPlan *join) {
    return join->kind == JOIN_FULL || join->nearest || any_volatile(join->conditions) ||
           (join->test && expr_is_volatile(join->test));
}

// Whether the node is a join that may move, or stands above one without getting in its way.
static bool belongs_in_region(const PlanNode *node) {
    while ((node->kind == PLAN_FILTER && !any_volatile(node->filter.conditions)) ||
           node_only_picks_columns(node))
        node = node_input(node);
    return node->kind == PLAN_JOIN && !is_fixed(&node->join);
}

// Puts the side whose rows the join keeps on the left.
static void keep_left_side(PlanNode *node) {
    JoinKind kind = node->join.kind;
    if (kind == JOIN_RIGHT || kind == JOIN_RIGHT_SEMI || kind == JOIN_RIGHT_ANTI)
        join_swap_sides(node);
}

// `join` is set for an attached relation.
static bool add_relation(const Collector *collector, PlanNode *node, const PlanNode *join) {
    TRY(order_node(collector->orderer, &node));
    Region *region = collector->region;
    return REGION_PUSH(region, &region->relations, ((Relation){.node = node, .join = join}));
}

static bool add_step(Region *region, const PlanNode *node, uint32_t first_relation) {
    Step step = {node, first_relation, region->relations.count - 1};
    return REGION_PUSH(region, &region->steps, step);
}

static bool collect(Collector *collector, PlanNode *node) {
    if (!belongs_in_region(node) || collector->join_count == MAX_RELATIONS - 1)
        return add_relation(collector, node, NULL);
    if (node->kind == PLAN_PROJECT) return collect(collector, node_input(node));

    uint32_t first_relation = collector->region->relations.count;
    if (node->kind == PLAN_JOIN) {
        collector->join_count++;
        keep_left_side(node);
    }
    TRY(collect(collector, node_input(node)));
    if (node->kind == PLAN_JOIN) {
        PlanNode *right = node->inputs.items[1];
        TRY(node->join.kind == JOIN_INNER ? collect(collector, right)
                                          : add_relation(collector, right, node));
    }
    return add_step(collector->region, node, first_relation);
}

static bool collect_fixed(const Collector *collector, PlanNode *join) {
    keep_left_side(join);
    TRY(add_relation(collector, join->inputs.items[0], NULL));
    TRY(add_relation(collector, join->inputs.items[1], join));
    return add_step(collector->region, join, 0);
}

static bool order_region(Orderer *orderer, Arena *arena, PlanNode **slot) {
    const Planner *planner = orderer->estimator.planner;
    Region region = {.estimator = &orderer->estimator,
                     .arena = arena,
                     .err = planner->err,
                     .owners = orderer->owners};
    Collector collector = {.orderer = orderer, .region = &region};
    PlanNode *top = *slot;
    TRY(belongs_in_region(top) ? collect(&collector, top) : collect_fixed(&collector, top));
    TRY(region_connect(&region, top->outputs));
    const Subplan *best;
    TRY(search_region(&region, &best));
    TRY(rebuild_joins(&region, best, slot));
    return node_set_outputs(planner, *slot, top->outputs);
}

static bool order_node(Orderer *orderer, PlanNode **slot) {
    PlanNode *node = *slot;
    bool has_choice = node->kind == PLAN_JOIN && !node->join.nearest;
    if (has_choice || (node->kind == PLAN_FILTER && belongs_in_region(node))) {
        Arena arena;
        arena_init(&arena, orderer->estimator.planner->arena->account);
        bool is_ordered = order_region(orderer, &arena, slot);
        arena_release(&arena);
        return is_ordered;
    }
    for (uint32_t turn = 0; turn < node->inputs.count; turn++) {
        TRY(order_node(orderer, &node->inputs.items[node_input_at_turn(node, turn)]));
        if (turn == 0) estimate_shared(&orderer->estimator, node);
    }
    estimate_node(&orderer->estimator, node);
    return true;
}

bool order_joins(const Planner *planner, const CatalogSession *catalog) {
    if (!node_tree_has(planner->plan->root, PLAN_JOIN)) return true;
    annotate_bounds(planner->plan);
    Orderer orderer = {.owners = planner_column_table(planner, sizeof(uint32_t))};
    TRY(orderer.owners && estimator_init(&orderer.estimator, planner));
    TRY(estimator_use_samples(&orderer.estimator, catalog->cache, &catalog->workers));
    return order_node(&orderer, &planner->plan->root);
}
