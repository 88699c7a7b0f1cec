// Where it does not matter how often a row comes, an inner join that hands on one side's columns
// need only find out which of that side's rows have a match.
#include "plan/rewrite/rewrite.h"
#include "plan/sides.h"
#include "plan/visit.h"

typedef struct Finder {
    const Planner *planner;
    bool found;
} Finder;

static bool note_volatile(void *is_volatile, const Expr **expr) {
    *(bool *)is_volatile |= expr_is_volatile(*expr);
    return true;
}

static bool counts_rows(const AggregatePlan *plan) {
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        if (!aggregate_ignores_duplicates(&plan->aggregates.items[i].call)) return true;
    return false;
}

// Whether repeated rows of that input matter, given whether the node's own do.
static bool input_repeats_matter(const PlanNode *node, uint32_t input, bool repeats_matter) {
    switch (node->kind) {
    case PLAN_AGGREGATE: return counts_rows(&node->aggregate);
    case PLAN_JOIN: return repeats_matter && !join_only_tests(node->join.kind, (Side)input);
    case PLAN_SORT: return repeats_matter || node->sort.limit != NO_LIMIT;
    case PLAN_SHARE: return repeats_matter || input == 1;
    case PLAN_RECURSION: return !node->recursion.distinct;
    case PLAN_UNION:
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_EXPAND: return repeats_matter;
    case PLAN_WINDOW:
    case PLAN_LIMIT:
    case PLAN_NUMBER:
    case PLAN_SCAN:
    case PLAN_RECEIVE:
    case PLAN_VALUES:
    case PLAN_REUSE: break;
    }
    return true;
}

static bool has_equality(const JoinPlan *join, const JoinSides *sides) {
    JoinRange comparison;
    for (uint32_t i = 0; i < join->conditions.count; i++)
        if (compares_sides(sides, join->conditions.items[i], &comparison) &&
            compare_op_is_equality(comparison.op))
            return true;
    return false;
}

// A hash join that finds one match for a row gains nothing, and as an inner join it moves freely.
static bool may_repeat_rows(const PlanNode *node, const JoinSides *sides, Side side) {
    if (node_gives_at_most_one_row(node->inputs.items[side_opposite(side)])) return false;
    return !has_equality(&node->join, sides) ||
           node->estimated_rows > node->inputs.items[side]->estimated_rows;
}

static bool has_all(ColumnSet set, ColumnList columns) {
    for (uint32_t i = 0; i < columns.count; i++)
        if (!column_set_has(set, columns.items[i])) return false;
    return true;
}

static bool reduce_to_semi(Finder *finder, PlanNode *node) {
    JoinSides sides;
    TRY(join_sides_of(finder->planner, node, &sides));
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        if (!has_all(sides.columns[side], node->outputs) || !may_repeat_rows(node, &sides, side))
            continue;
        node->join.kind = side == SIDE_LEFT ? JOIN_SEMI : JOIN_RIGHT_SEMI;
        finder->found = true;
        break;
    }
    return true;
}

static bool find_below(Finder *finder, PlanNode *node, bool repeats_matter) {
    bool is_volatile = false; // Then each repeat of a row is another draw.
    TRY(node_visit_exprs(finder->planner, node, note_volatile, &is_volatile));
    if (!repeats_matter && !is_volatile && node->kind == PLAN_JOIN && node->join.kind == JOIN_INNER)
        TRY(reduce_to_semi(finder, node));
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(find_below(finder, node->inputs.items[i],
                       is_volatile || input_repeats_matter(node, i, repeats_matter)));
    return true;
}

bool find_semi_joins(const Planner *planner, bool *found) {
    Finder finder = {.planner = planner};
    TRY(find_below(&finder, planner->plan->root, true));
    *found = finder.found;
    return true;
}
