// Turns the conditions of each join into the keys of a hash join or, failing that, into ranges.
// Where keys alone would leave many pairs, they lead the ranges instead. Without keys, an OR that
// has an equality in each arm gives alternatives.
// A key is computed for every row of its side, ahead of all conditions. So one that can fail takes
// the earlier conditions on its own side along as a CASE, and stays a condition if there is an
// earlier key, or an earlier condition over both sides that reads its columns.
#include "plan/conditions.h"
#include "plan/rewrite/nulls.h"
#include "plan/rewrite/rewrite.h"

typedef struct Extractor {
    const Planner *planner;
    const PlanNode *node;
    JoinPlan *join;
    JoinSides sides;
    ExprList kept; // The earlier conditions that are neither keys nor ranges.
} Extractor;

// Makes `*operand` safe to compute for every row of its side, or sets it to NULL.
static bool guard_operand(const Extractor *extractor, Side side, bool may_add_nulls,
                          const Expr **operand) {
    const Expr *expr = *operand;
    if (!expr_can_fail_within(expr, extractor->planner->plan->columns.items)) return true;
    *operand = NULL;
    if (extractor->join->keys.count > 0 || extractor->kept.count > MAX_EXAMINED_GUARDS) return true;
    // A scalar subquery must not fail unless some row needs it, and one row needs no table.
    if (node_gives_one_row(extractor->node->inputs.items[side])) return true;
    for (uint32_t i = extractor->kept.count; i-- > 0;) {
        const Expr *earlier = extractor->kept.items[i];
        if (expr_side(&extractor->sides, earlier) == side && !expr_is_volatile(earlier)) {
            if (!may_add_nulls) return true;
            ExprBuilder builder = planner_builder(extractor->planner, expr->position);
            TRY(expr = build_null_unless(&builder, earlier, expr));
        } else if (exprs_share_column(earlier, expr)) {
            return true;
        }
    }
    *operand = expr;
    return true;
}

static bool is_range_op(CompareOp op) {
    return op == COMPARE_LESS || op == COMPARE_LESS_EQUAL || op == COMPARE_GREATER ||
           op == COMPARE_GREATER_EQUAL;
}

// Sets `*found` if the condition is a comparison that can be made ahead of the others.
static bool find_comparison(const Extractor *extractor, const Expr *condition,
                            bool (*wanted)(CompareOp), JoinRange *out, bool *found) {
    *found = false;
    if (!compares_sides(&extractor->sides, condition, out) || !wanted(out->op)) return true;
    bool may_add_nulls = !compare_op_handles_nulls(out->op);
    TRY(guard_operand(extractor, SIDE_LEFT, may_add_nulls, &out->left));
    TRY(guard_operand(extractor, SIDE_RIGHT, may_add_nulls, &out->right));
    *found = out->left && out->right;
    return true;
}

static bool add_key(Extractor *extractor, JoinRange comparison, NullRule nulls) {
    JoinKey key = {.left = comparison.left,
                   .right = comparison.right,
                   .nulls = nulls,
                   .filter = NO_KEY_FILTER};
    return PLAN_PUSH(extractor->planner, &extractor->join->keys, key);
}

static bool extract(Extractor *extractor, bool (*wanted)(CompareOp)) {
    JoinPlan *join = extractor->join;
    extractor->kept = (ExprList){0};
    for (uint32_t i = 0; i < join->conditions.count; i++) {
        const Expr *condition = join->conditions.items[i];
        JoinRange comparison;
        bool found = false;
        TRY(find_comparison(extractor, condition, wanted, &comparison, &found));
        if (!found)
            TRY(PLAN_PUSH(extractor->planner, &extractor->kept, condition));
        else if (is_range_op(comparison.op))
            TRY(PLAN_PUSH(extractor->planner, &join->ranges, comparison));
        else
            TRY(add_key(extractor, comparison,
                        comparison.op == COMPARE_EQUAL ? NULLS_NEVER_MATCH : NULLS_MATCH));
    }
    join->conditions = extractor->kept;
    return true;
}

// A term of the test that is never NULL decides whether rows match, just as a condition does.
static bool move_two_valued_terms(const Planner *planner, PlanNode *node) {
    JoinPlan *join = &node->join;
    ExprList terms = {0}, kept = {0};
    TRY(add_conjuncts(planner, join->test, &terms));
    for (uint32_t i = 0; i < terms.count; i++) {
        const Expr *term = terms.items[i];
        bool moves =
            !may_be_null_in(planner->plan, node, term) && (kept.count == 0 || !expr_can_fail(term));
        ExprList *list = moves ? &join->conditions : &kept;
        TRY(PLAN_PUSH(planner, list, term));
    }
    ExprBuilder builder = planner_builder(planner, join->test->position);
    join->test = NULL;
    if (kept.count > 0)
        TRY(join->test = build_junction(&builder, EXPR_AND, kept.items, kept.count));
    return true;
}

static bool extract_test(Extractor *extractor) {
    JoinPlan *join = extractor->join;
    JoinRange comparison;
    if (!join->test || join->conditions.count + join->keys.count + join->ranges.count > 0 ||
        !compares_sides(&extractor->sides, join->test, &comparison) ||
        comparison.op != COMPARE_EQUAL)
        return true;
    join->test = NULL;
    return add_key(extractor, comparison, NULLS_UNKNOWN);
}

static bool turn_keys_into_ranges(const Planner *planner, JoinPlan *join) {
    JoinPlan old = *join;
    join->keys.count = 0;
    join->ranges = (JoinRanges){0};
    for (uint32_t i = 0; i < old.keys.count; i++) {
        const JoinKey *key = &old.keys.items[i];
        CompareOp op = key->nulls == NULLS_MATCH ? COMPARE_NOT_DISTINCT : COMPARE_EQUAL;
        TRY(PLAN_PUSH(planner, &join->ranges, ((JoinRange){key->left, key->right, op})));
    }
    for (uint32_t i = 0; i < old.ranges.count; i++)
        TRY(PLAN_PUSH(planner, &join->ranges, old.ranges.items[i]));
    return true;
}

static bool find_harmless_equality(const Extractor *extractor, const Expr *arm, JoinRange *out) {
    if (arm->kind != EXPR_AND)
        return compares_sides(&extractor->sides, arm, out) && out->op == COMPARE_EQUAL &&
               !expr_can_fail_within(arm, extractor->planner->plan->columns.items);
    for (uint32_t i = 0; i < arm->arg_count; i++)
        if (find_harmless_equality(extractor, arm->args[i], out)) return true;
    return false;
}

static bool find_alternatives(const Extractor *extractor, const Expr *condition, JoinRange *out) {
    if (condition->kind != EXPR_OR || condition->arg_count > MAX_JOIN_ALTERNATIVES) return false;
    for (uint32_t i = 0; i < condition->arg_count; i++)
        if (!find_harmless_equality(extractor, condition->args[i], &out[i])) return false;
    return true;
}

// Two inequalities are likely to be a band, which leaves few pairs. One alone leaves many.
static bool may_have_band(const Extractor *extractor) {
    ExprList conditions = extractor->join->conditions;
    uint32_t count = 0;
    JoinRange range;
    for (uint32_t i = 0; i < conditions.count; i++)
        count +=
            compares_sides(&extractor->sides, conditions.items[i], &range) && is_range_op(range.op);
    return count >= 2;
}

// The OR stays a condition if some arm says more than its equality.
static bool extract_alternatives(Extractor *extractor) {
    const Planner *planner = extractor->planner;
    JoinPlan *join = extractor->join;
    ExprList kept = {0};
    for (uint32_t i = 0; i < join->conditions.count; i++) {
        const Expr *condition = join->conditions.items[i];
        JoinRange found[MAX_JOIN_ALTERNATIVES];
        bool is_taken = join->ranges.count == 0 && find_alternatives(extractor, condition, found);
        bool stays = !is_taken;
        for (uint32_t arm = 0; is_taken && arm < condition->arg_count; arm++) {
            TRY(PLAN_PUSH(planner, &join->ranges, found[arm]));
            stays |= condition->args[arm]->kind == EXPR_AND;
        }
        if (stays) TRY(PLAN_PUSH(planner, &kept, condition));
    }
    join->conditions = kept;
    join->ranges_are_alternatives = join->ranges.count > 0;
    return true;
}

static bool extract_from_join(const Planner *planner, PlanNode *node) {
    JoinPlan *join = &node->join;
    Extractor extractor = {.planner = planner, .node = node, .join = join};
    TRY(join_sides_of(planner, node, &extractor.sides));
    ExprList conditions = {0};
    TRY(add_conditions(planner, join->conditions, &conditions));
    join->conditions = conditions;
    if (join->test) TRY(move_two_valued_terms(planner, node));

    TRY(extract(&extractor, compare_op_is_equality));
    if (join->nearest) return turn_keys_into_ranges(planner, join);
    if (join->keys.count == 0 && !may_have_band(&extractor)) TRY(extract_alternatives(&extractor));
    if (join->ranges_are_alternatives) return true;
    if (join->keys.count == 0 || join->prefers_ranges) TRY(extract(&extractor, is_range_op));
    if (join->ranges.count > 0) TRY(turn_keys_into_ranges(planner, join));
    return extract_test(&extractor);
}

// From the top down, since what is known about NULLs comes from the conditions of lower joins.
static bool extract_from_node(const Planner *planner, PlanNode *node) {
    if (node->kind == PLAN_JOIN) TRY(extract_from_join(planner, node));
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(extract_from_node(planner, node->inputs.items[i]));
    return true;
}

bool extract_join_keys(const Planner *planner) {
    return extract_from_node(planner, planner->plan->root);
}
