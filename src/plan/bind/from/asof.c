// An ASOF join is always planned as a left join, since no rewrite moves a filter into the side for
// which a join supplies NULLs. An inner one then drops the rows that found no match. A right or
// full one also brings back the right rows that were not matched, as plan/matching.h describes.
#include "plan/bind/from/asof.h"

#include "plan/conditions.h"
#include "plan/matching.h"
#include "plan/sides.h"

typedef struct Asof {
    const Binder *binder;
    const Planner *planner;
    PlanNode *join;
    JoinSides sides;
    ExprList own[2]; // The conditions that read one side alone.
    JoinRanges comparisons;
} Asof;

static bool sort_condition(Asof *asof, const Expr *condition) {
    Side side = expr_side(&asof->sides, condition);
    if (side != SIDE_BOTH)
        return PLAN_PUSH(asof->planner, &asof->own[side == SIDE_RIGHT], condition);
    JoinRange comparison;
    if (!compares_sides(&asof->sides, condition, &comparison) ||
        comparison.op == COMPARE_NOT_EQUAL || comparison.op == COMPARE_DISTINCT)
        return fail_unsupported(asof->binder, condition->position,
                                "an ASOF JOIN condition other than =, <, <=, > or >= between "
                                "its sides");
    return PLAN_PUSH(asof->planner, &asof->comparisons, comparison);
}

// As columns, the operands are sure to become the join's ranges.
static bool compute_operand(const Asof *asof, Side side, const Expr **operand) {
    if ((*operand)->kind == EXPR_COLUMN) return true;
    PlanNode **input = &asof->join->inputs.items[side];
    return add_pass_through(asof->planner, input) &&
           add_computed(asof->planner, *input, UNNAMED_COLUMN, operand);
}

static bool add_comparison(const Asof *asof, JoinRange comparison) {
    JoinPlan *join = &asof->join->join;
    TRY(compute_operand(asof, SIDE_LEFT, &comparison.left));
    TRY(compute_operand(asof, SIDE_RIGHT, &comparison.right));
    if (!compare_op_is_equality(comparison.op))
        return PLAN_PUSH(asof->planner, &join->ranges, comparison);
    ExprBuilder builder = builder_at(asof->binder, comparison.left->position);
    const Expr *equal = build_compare(&builder, comparison.op, comparison.left, comparison.right);
    return equal && PLAN_PUSH(asof->planner, &join->conditions, equal);
}

// A right row that matched has no NULL in the inequality.
static bool drop_unmatched(const Asof *asof, PlanNode **node) {
    const Planner *planner = asof->planner;
    const Expr *right = asof->join->join.ranges.items[0].right;
    if (!node_has_output(asof->join, right->column))
        TRY(PLAN_PUSH(planner, &asof->join->outputs, right->column));
    ExprBuilder builder = planner_builder(planner, 0);
    return stack_condition(planner, build_is_not_null(&builder, right), node);
}

static bool bind_inner_or_left(const Binder *binder, int32_t position, PlanNode **node) {
    const Planner *planner = binder->planner;
    Asof asof = {.binder = binder, .planner = planner, .join = *node};
    JoinPlan *join = &asof.join->join;

    TRY(join_sides_of(planner, asof.join, &asof.sides));
    ExprList conditions = {0};
    TRY(add_conditions(planner, join->conditions, &conditions));
    for (uint32_t i = 0; i < conditions.count; i++)
        TRY(sort_condition(&asof, conditions.items[i]));

    bool is_inner = join->kind == JOIN_INNER;
    *join = (JoinPlan){.kind = JOIN_LEFT, .nearest = true};
    TRY(stack_filter(planner, asof.own[SIDE_RIGHT], &asof.join->inputs.items[SIDE_RIGHT]));
    if (is_inner)
        TRY(stack_filter(planner, asof.own[SIDE_LEFT], &asof.join->inputs.items[SIDE_LEFT]));
    else
        join->conditions = asof.own[SIDE_LEFT];
    for (uint32_t i = 0; i < asof.comparisons.count; i++)
        TRY(add_comparison(&asof, asof.comparisons.items[i]));
    if (join->ranges.count != 1)
        return FAIL_AT(binder->err, position, SQLSTATE_SYNTAX_ERROR,
                       "ASOF JOIN needs exactly one inequality between its sides");
    return !is_inner || drop_unmatched(&asof, node);
}

static bool bind_right_or_full(const Binder *binder, int32_t position, PlanNode **node) {
    const Planner *planner = binder->planner;
    PlanNode *written = *node;
    JoinKind kind = written->join.kind;
    MatchedSide right;
    TRY(matching_begin(planner, kind == JOIN_FULL ? JOIN_LEFT : JOIN_INNER, node, &right));
    TRY(bind_inner_or_left(binder, position, node) && matching_end(planner, &right, kind, node));
    // The marks of whole rows know the outer join by its address.
    *written = *node_input(*node);
    (*node)->inputs.items[0] = written;
    return true;
}

bool bind_asof(const Binder *binder, int32_t position, PlanNode **node) {
    switch ((*node)->join.kind) {
    case JOIN_INNER:
    case JOIN_LEFT: return bind_inner_or_left(binder, position, node);
    case JOIN_RIGHT:
    case JOIN_FULL: return bind_right_or_full(binder, position, node);
    default: return fail_unsupported(binder, position, "an ASOF SEMI or ANTI JOIN");
    }
}
