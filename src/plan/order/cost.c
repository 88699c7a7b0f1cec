#include "plan/order/cost.h"

#include <math.h>

#include "base/machine.h"
#include "plan/sides.h"

// For each row, unless the name says otherwise.
#define COST_SCAN 1.0
#define COST_KEY_FILTER 0.7
#define COST_GROUP 6.0
#define COST_BUILD 8.0
#define COST_BUILD_BYTE 0.25
#define COST_PROBE 2.0
#define COST_PAIR 1.0
#define COST_OUTPUT 1.0
#define COST_OUTPUT_BYTE 0.05
#define COST_SEARCH_STEP 1.0 // Of a sort or a binary search.

// A probe is this many times dearer once the table is far larger than the cache.
#define UNCACHED_FACTOR 3.0
#define UNCACHED_DOUBLINGS 5.0

enum { KEY_BYTES = 16, GUESS_TEXT_BYTES = 24 };

double stored_bytes(Type type) {
    return (double)type_width(type) + (type_storage(type) == STORAGE_STRING ? GUESS_TEXT_BYTES : 0);
}

static double cache_factor(double bytes) {
    double cache_bytes = (double)machine()->l2_bytes;
    if (bytes <= cache_bytes) return 1;
    return 1 + (UNCACHED_FACTOR - 1) * fmin(1, log2(bytes / cache_bytes) / UNCACHED_DOUBLINGS);
}

// Key filters leave these shares of the join's sides and of its result.
typedef struct Shares {
    double probe, build, result;
} Shares;

static double join_cost(const Subplan *join, Shares shares) {
    double probe_rows = join->probe->rows * shares.probe;
    double build_rows = join->build->rows * shares.build;
    double row_bytes = KEY_BYTES + join->build->result_bytes;
    double slowdown = cache_factor(build_rows * row_bytes);

    double cost = build_rows * (COST_BUILD + row_bytes * COST_BUILD_BYTE);
    if (join->method == METHOD_HASH) cost += probe_rows * COST_PROBE * slowdown;
    if (join->method == METHOD_RANGE)
        cost += (probe_rows + build_rows) * log2(2 + build_rows) * COST_SEARCH_STEP;
    double pair_cost = COST_PAIR * (join->method == METHOD_HASH ? slowdown : 1);
    cost += join->pairs * shares.result * pair_cost;
    double output_bytes = join->probe->result_bytes + join->build->result_bytes * slowdown;
    return cost + join->rows * shares.result * (COST_OUTPUT + output_bytes * COST_OUTPUT_BYTE);
}

// What the key filters of the joins above do to each row of a relation.
typedef struct Filtering {
    double share, tests;
} Filtering;

// Sets `*share` to how much of the subplan's result the filters from above leave. `above` has an
// item for each relation.
static double filtered_cost(const Region *region, const Subplan *subplan, Filtering *above,
                            double *share) {
    if (!subplan->probe) {
        Filtering own = above[subplan->first_relation];
        *share = own.share;
        return subplan->rows * own.tests * COST_KEY_FILTER +
               region->relations.items[subplan->first_relation].filterable_cost * own.share;
    }
    // The nearest join's filters are tested first.
    for (uint32_t i = subplan->filter_count; i-- > 0;) {
        KeyFilter filter = subplan->filters[i];
        Filtering *target = &above[filter.relation];
        *target = (Filtering){target->share * filter.share, 1 + target->tests * filter.share};
    }
    Shares shares;
    double cost = filtered_cost(region, subplan->build, above, &shares.build) +
                  filtered_cost(region, subplan->probe, above, &shares.probe);
    // The join's own filters drop only rows that it would have dropped.
    double probe_share = shares.probe;
    for (uint32_t i = 0; i < subplan->filter_count; i++)
        probe_share /= subplan->filters[i].share;
    *share = shares.result = (join_only_tests(subplan->kind, SIDE_LEFT) ? 1 : probe_share) *
                             (join_only_tests(subplan->kind, SIDE_RIGHT) ? 1 : shares.build);
    return cost + join_cost(subplan, shares);
}

double subplan_cost(const Region *region, const Subplan *subplan) {
    Filtering above[MAX_RELATIONS];
    for (uint32_t i = 0; i < region->relations.count; i++)
        above[i] = (Filtering){.share = 1};
    double share;
    return filtered_cost(region, subplan, above, &share);
}

// What the node makes `key`, one of its columns, from; NULL if a filter cannot pass the node.
static const Expr *key_below(const PlanNode *node, const Expr *key) {
    bool hands_on = node->kind == PLAN_FILTER || node->kind == PLAN_JOIN;
    return hands_on ? key : node_definition(node, key->column);
}

double filterable_cost(const PlanNode *node, const Expr *key) {
    if (key && key->kind == EXPR_CAST && type_is_integer(key->type) && !expr_can_fail(key))
        key = key->args[0];
    if (!key || key->kind != EXPR_COLUMN || !node_has_output(node, key->column)) return 0;
    if (node->kind == PLAN_SCAN) return node->estimated_rows * node->outputs.count * COST_SCAN;
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        const PlanNode *input = node->inputs.items[i];
        double below = filterable_cost(input, key_below(node, key));
        if (below == 0) continue;
        double row_cost = COST_OUTPUT;
        if (node->kind == PLAN_AGGREGATE) row_cost = COST_GROUP;
        if (node->kind == PLAN_JOIN) row_cost = i == 0 ? COST_PROBE : COST_BUILD;
        return below + input->estimated_rows * row_cost;
    }
    return 0;
}
