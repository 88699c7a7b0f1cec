// Pulls the conditions that read outer columns up out of a dependent join's right input. The nodes
// that they pass see more rows than before, so those must not be delicate. An aggregate lets an
// equality pass by grouping on its inner side.
//
// The work is done on copies of the nodes, so giving up leaves the plan as it was.
#include "plan/aggregate.h"
#include "plan/conditions.h"
#include "plan/decorrelate/dependent.h"
#include "plan/decorrelate/inspect.h"
#include "plan/subquery.h"

typedef struct Puller {
    const Planner *planner;
    ColumnSet outer;
    bool gave_up;
} Puller;

static bool pull(Puller *puller, PlanNode **slot, bool may_drop_total, ExprList *pulled);

// Appending to the copy's other lists leaves the original's as they were.
static bool copy_node(const Planner *planner, PlanNode **slot) {
    PlanNode *copy = arena_copy(planner->arena, *slot, sizeof *copy, planner->err);
    TRY(copy);
    copy->inputs.capacity = copy->inputs.count;
    if (copy->inputs.count > 0)
        TRY(copy->inputs.items = arena_copy(planner->arena, copy->inputs.items,
                                            copy->inputs.count * sizeof(PlanNode *), planner->err));
    *slot = copy;
    return true;
}

static bool hand_on_reads(const Planner *planner, PlanNode *node, ExprList pulled) {
    ColumnList columns;
    TRY(exprs_read_columns(planner, pulled, &columns));
    return hand_on(planner, node, columns);
}

// Moves to `pulled` the conditions that read outer columns, and the delicate ones that those guard.
static bool pull_conditions(Puller *puller, bool over_join, ExprList *own, ExprList *pulled) {
    const Planner *planner = puller->planner;
    ExprList conjuncts = {0};
    TRY(add_conditions(planner, *own, &conjuncts));
    *own = (ExprList){0};
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const Expr *condition = conjuncts.items[i];
        bool reads_outer = expr_reads_any(condition, puller->outer);
        bool is_guarded = !reads_outer && pulled->count > 0 && expr_is_delicate(planner, condition);
        // Without its key, the join below would be a cross product.
        puller->gave_up |= is_guarded && over_join && condition_is_equality(condition);
        ExprList *list = reads_outer || is_guarded ? pulled : own;
        TRY(PLAN_PUSH(planner, list, condition));
    }
    return true;
}

// For a node that the pulled conditions only pass.
static bool check_passable(Puller *puller, PlanNode *node) {
    TRY(node_reads(puller->planner, node, puller->outer, &puller->gave_up));
    return node_is_delicate(puller->planner, node, &puller->gave_up);
}

static bool pull_through_aggregate(Puller *puller, PlanNode *node, ExprList *pulled) {
    const Planner *planner = puller->planner;
    ExprBuilder builder = planner_builder(planner, 0);
    JoinSides sides = {.columns = {[SIDE_LEFT] = puller->outer}};
    TRY(column_set_of(planner, node_input(node)->outputs, &sides.columns[SIDE_RIGHT]));
    for (uint32_t i = 0; i < pulled->count && !puller->gave_up; i++) {
        const Expr *condition = pulled->items[i];
        if (expr_side(&sides, condition) == SIDE_LEFT && !expr_is_volatile(condition)) continue;
        JoinRange pair;
        if (!condition_is_equality(condition) || !compares_sides(&sides, condition, &pair) ||
            (i > 0 && expr_is_delicate(planner, pair.right))) {
            puller->gave_up = true;
            break;
        }
        const Expr *key = NULL;
        TRY(aggregate_add_key(planner, node, pair.right, &key));
        TRY(pulled->items[i] = build_compare(&builder, pair.op, pair.left, key));
    }
    return true;
}

// Conditions can leave either side of an inner join, and otherwise only a side whose rows stay
// themselves.
static bool pull_from_join(Puller *puller, PlanNode *node, ExprList *pulled) {
    const Planner *planner = puller->planner;
    JoinKind kind = node->join.kind;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        PlanNode **input = &node->inputs.items[side];
        bool can_leave = kind == JOIN_INNER ||
                         (kind != JOIN_FULL && (kind == JOIN_RIGHT) == (side == SIDE_RIGHT));
        ExprList from_side = {0};
        TRY(can_leave ? pull(puller, input, false, &from_side)
                      : tree_reads(planner, *input, puller->outer, &puller->gave_up));
        TRY(add_conditions(planner, from_side, pulled));
    }
    if (kind != JOIN_INNER) return check_passable(puller, node);
    return pull_conditions(puller, true, &node->join.conditions, pulled);
}

static bool pull_from_node(Puller *puller, PlanNode *node, bool may_drop_total, ExprList *pulled) {
    switch (node->kind) {
    case PLAN_JOIN: return pull_from_join(puller, node, pulled);
    case PLAN_FILTER:
        TRY(pull(puller, &node->inputs.items[0], false, pulled));
        return pull_conditions(puller, node_input(node)->kind == PLAN_JOIN,
                               &node->filter.conditions, pulled);
    case PLAN_SHARE:
        TRY(tree_reads(puller->planner, node->inputs.items[1], puller->outer, &puller->gave_up));
        TRY(pull(puller, &node->inputs.items[0], false, pulled));
        return node_set_outputs(puller->planner, node, node_input(node)->outputs);
    case PLAN_PROJECT:
    case PLAN_SORT:
        TRY(pull(puller, &node->inputs.items[0], false, pulled));
        return check_passable(puller, node);
    case PLAN_AGGREGATE:
        puller->gave_up |= node_is_total(node) && !may_drop_total;
        TRY(pull(puller, &node->inputs.items[0], false, pulled));
        TRY(check_passable(puller, node));
        return pull_through_aggregate(puller, node, pulled);
    default: puller->gave_up = true; return true;
    }
}

// `pulled` starts empty.
static bool pull(Puller *puller, PlanNode **slot, bool may_drop_total, ExprList *pulled) {
    const Planner *planner = puller->planner;
    bool is_dependent = false;
    if (!puller->gave_up) TRY(tree_reads(planner, *slot, puller->outer, &is_dependent));
    if (!is_dependent) return true;
    TRY(copy_node(planner, slot));
    PlanNode *node = *slot;
    TRY(pull_from_node(puller, node, may_drop_total, pulled));
    if (puller->gave_up) return true;
    if (node->kind != PLAN_FILTER || node->filter.conditions.count > 0)
        return hand_on_reads(planner, node, *pulled);
    *slot = node_input(node);
    return true;
}

bool pull_up_correlation(const Planner *planner, ColumnSet outer, DependentJoin *join,
                         bool *pulled) {
    Puller puller = {.planner = planner, .outer = outer};
    PlanNode *right = join->right;
    ExprList conditions = {0};
    TRY(pull(&puller, &right, join->may_drop_total, &conditions));
    *pulled = !puller.gave_up;
    if (puller.gave_up) return true;
    TRY(add_conditions(planner, join->join.conditions, &conditions));
    join->join.conditions = conditions;
    join->right = right;
    return true;
}
