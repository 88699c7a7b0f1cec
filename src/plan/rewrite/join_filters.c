// Decides for each condition at a join whether it goes into an input, belongs to the join, or stays
// above. As in PostgreSQL, the join itself is no guard: a condition on one table goes to that
// table even if it can fail there on a row that would have found no match.
#include "plan/rewrite/pusher.h"

typedef struct Router {
    Pusher *pusher;
    PlanNode *node;
    JoinSides sides;
    ExprList below[2];
    ExprList implied[2]; // These follow `below`, so that they hold back nothing that can fail.
    ExprList stayed;     // The earlier conditions that did not go into an input.
} Router;

// A mark join and a join with one row stand for subqueries, which a query uses like any value. So
// `x <> (SELECT 0)` guards `1 / x`.
static bool subquery_guards(const PlanNode *node, const Expr *earlier, const Expr *condition) {
    const JoinPlan *join = &node->join;
    if (join->kind != JOIN_MARK)
        return node_gives_one_row(node->inputs.items[SIDE_RIGHT]) &&
               exprs_share_column(earlier, condition);
    if (!expr_reads_any(earlier, column_set_single(join->mark))) return true;
    return exprs_share_column(earlier, condition) ||
           (join->test && exprs_share_column(join->test, condition));
}

static bool is_guarded(const Router *router, const Expr *condition, Side side) {
    if (router->stayed.count == 0 || !expr_can_fail(condition)) return false;
    if (router->stayed.count > MAX_EXAMINED_GUARDS) return true;
    for (uint32_t i = 0; i < router->stayed.count; i++) {
        const Expr *earlier = router->stayed.items[i];
        if (expr_is_volatile(earlier) || expr_side(&router->sides, earlier) == side ||
            subquery_guards(router->node, earlier, condition))
            return true;
    }
    return false;
}

// EXCEPT and INTERSECT, which are such joins, may be what removes the values that would fail.
static bool join_weeds_out(const JoinPlan *join, const Expr *condition) {
    if ((join->kind != JOIN_SEMI && join->kind != JOIN_ANTI) || !expr_can_fail(condition))
        return false;
    if (join->conditions.count > MAX_EXAMINED_GUARDS) return true;
    for (uint32_t i = 0; i < join->conditions.count; i++)
        if (exprs_share_column(join->conditions.items[i], condition)) return true;
    return false;
}

// Whether removing that input's rows is the same as applying a condition on them.
static bool may_enter(JoinKind kind, Side side, bool is_own) {
    return is_own ? !join_keeps_unmatched(kind, side) : !join_supplies_nulls(kind, side);
}

// Sends the condition into an input, or else whatever it implies about each, and sets `*stays`.
static bool route(Router *router, const Expr *condition, bool is_own, bool *stays) {
    const Planner *planner = router->pusher->planner;
    JoinKind kind = router->node->join.kind;
    Side side = expr_side(&router->sides, condition);
    if (condition->kind == EXPR_CONSTANT) // It rejects every row, of whichever side it may enter.
        side = may_enter(kind, SIDE_LEFT, is_own) ? SIDE_LEFT : SIDE_RIGHT;
    *stays = !side_is_single(side) || !may_enter(kind, side, is_own) ||
             expr_is_volatile(condition) || is_guarded(router, condition, side) ||
             (!is_own && join_weeds_out(&router->node->join, condition));
    if (!*stays) return PLAN_PUSH(planner, &router->below[side], condition);

    bool implies = condition->kind == EXPR_OR && side == SIDE_BOTH && !router->pusher->spreads;
    for (Side target = SIDE_LEFT; implies && target <= SIDE_RIGHT; target++)
        if (may_enter(kind, target, is_own))
            TRY(add_implied(planner, &router->sides, target, condition, &router->implied[target]));
    return PLAN_PUSH(planner, &router->stayed, condition);
}

static bool route_own(Router *router) {
    const Planner *planner = router->pusher->planner;
    JoinPlan *join = &router->node->join;
    ExprList own = {0};
    for (uint32_t i = 0; i < join->conditions.count; i++)
        TRY(add_factored(planner, join->conditions.items[i], &own));
    join->conditions = (ExprList){0};
    for (uint32_t i = 0; i < own.count; i++) {
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
            if (!join_keeps_unmatched(join->kind, side))
                note_dropped_nulls(router->pusher, own.items[i], &router->sides.columns[side]);
        bool stays = false;
        TRY(route(router, own.items[i], true, &stays));
        if (stays) TRY(PLAN_PUSH(planner, &join->conditions, own.items[i]));
    }
    return true;
}

static bool route_from_above(Router *router, ExprList conditions, ExprList *above) {
    JoinPlan *join = &router->node->join;
    if (join->kind != JOIN_INNER) router->stayed = (ExprList){0};
    for (uint32_t i = 0; i < conditions.count; i++) {
        const Expr *condition = conditions.items[i];
        bool stays = false;
        TRY(route(router, condition, false, &stays));
        if (!stays) continue;
        bool joins = join->kind == JOIN_INNER && !expr_is_volatile(condition) &&
                     (above->count == 0 || !expr_can_fail(condition));
        ExprList *list = joins ? &join->conditions : above;
        TRY(PLAN_PUSH(router->pusher->planner, list, condition));
    }
    return true;
}

bool push_through_join(Pusher *pusher, PlanNode *join, ExprList from_above, ExprList *above) {
    const Planner *planner = pusher->planner;
    Router router = {.pusher = pusher, .node = join};
    TRY(join_sides_of(planner, join, &router.sides));
    reduce_outer_join(pusher, join, &router.sides, from_above);
    TRY(route_own(&router));
    TRY(route_from_above(&router, from_above, above));
    TRY(drop_repeats(planner, &join->join.conditions));
    if (pusher->spreads) TRY(carry_across_equalities(pusher, join, &router.sides, router.below));

    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        for (uint32_t i = 0; i < router.implied[side].count; i++)
            TRY(PLAN_PUSH(planner, &router.below[side], router.implied[side].items[i]));
        TRY(push_into(pusher, &join->inputs.items[side], router.below[side]));
    }
    return reduce_empty_join(planner, join);
}
