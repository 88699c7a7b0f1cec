// Splits conditions and draws conclusions from them.
#include "plan/conditions.h"

#include "expr/simplify/simplify.h"
#include "plan/expr_set.h"

bool add_conjuncts(const Planner *planner, const Expr *condition, ExprList *list) {
    if (condition->kind == EXPR_AND) {
        for (uint32_t i = 0; i < condition->arg_count; i++)
            TRY(add_conjuncts(planner, condition->args[i], list));
        return true;
    }
    bool always_true = condition->kind == EXPR_CONSTANT && !condition->value.is_null &&
                       condition->value.as.boolean;
    return always_true || PLAN_PUSH(planner, list, condition);
}

bool add_conditions(const Planner *planner, ExprList more, ExprList *list) {
    for (uint32_t i = 0; i < more.count; i++)
        TRY(add_conjuncts(planner, more.items[i], list));
    return true;
}

bool combine_terms(const Planner *planner, ExprKind kind, ExprList terms, const Expr **out) {
    ExprBuilder builder = planner_builder(planner, terms.count > 0 ? terms.items[0]->position : 0);
    const Expr *junction = build_junction(&builder, kind, terms.items, terms.count);
    return junction && expr_simplify(junction, planner->arena, out, planner->err);
}

// The terms of an AND, or the condition alone. Only for reading.
static ExprList terms_of(const Expr *const *condition) {
    if ((*condition)->kind != EXPR_AND)
        return (ExprList){.items = (const Expr **)condition, .count = 1};
    return (ExprList){.items = (const Expr **)(*condition)->args, .count = (*condition)->arg_count};
}

// A factor moves ahead of the arms. One that can fail does so only if nothing came before it.
static bool find_factors(const Planner *planner, const Expr *disjunction, ExprSet *factors) {
    ExprList first = terms_of(&disjunction->args[0]);
    ExprSet candidates = {0};
    for (uint32_t i = 0; i < first.count; i++)
        TRY(expr_set_append(planner, &candidates, first.items[i]));
    uint32_t *arms_with = arena_array(planner->arena, first.count, sizeof(uint32_t), planner->err);
    TRY(arms_with);
    for (uint32_t arm = 0; arm < disjunction->arg_count; arm++) {
        ExprList terms = terms_of(&disjunction->args[arm]);
        for (uint32_t i = 0; i < terms.count; i++) {
            uint32_t at = expr_set_find(&candidates, terms.items[i]);
            if (at != NO_ITEM && arms_with[at] == arm) arms_with[at]++;
        }
    }
    for (uint32_t i = 0; i < first.count; i++) {
        const Expr *term = first.items[i];
        if (arms_with[i] < disjunction->arg_count || expr_is_volatile(term)) continue;
        if (factors->exprs.count == i || !expr_can_fail(term))
            TRY(expr_set_append(planner, factors, term));
    }
    return true;
}

static bool add_factored_or(const Planner *planner, const Expr *disjunction, ExprList *list) {
    ExprSet factors = {0};
    TRY(find_factors(planner, disjunction, &factors));
    if (factors.exprs.count == 0) return PLAN_PUSH(planner, list, disjunction);
    for (uint32_t i = 0; i < factors.exprs.count; i++)
        TRY(add_factored(planner, factors.exprs.items[i], list));

    ExprList arms = {0};
    for (uint32_t arm = 0; arm < disjunction->arg_count; arm++) {
        ExprList terms = terms_of(&disjunction->args[arm]), rest = {0};
        for (uint32_t i = 0; i < terms.count; i++)
            if (expr_set_find(&factors, terms.items[i]) == NO_ITEM)
                TRY(PLAN_PUSH(planner, &rest, terms.items[i]));
        const Expr *reduced = NULL;
        TRY(combine_terms(planner, EXPR_AND, rest, &reduced));
        TRY(PLAN_PUSH(planner, &arms, reduced));
    }
    const Expr *remainder = NULL;
    TRY(combine_terms(planner, EXPR_OR, arms, &remainder));
    return add_conjuncts(planner, remainder, list);
}

// A comparison may have cast the value. Only a cast to time makes NULLs of its own.
static bool tests_for_null(const Expr *test, const Expr *value) {
    if (test->kind != EXPR_IS_NULL) return false;
    return expr_equal(test->args[0], value) ||
           (value->kind == EXPR_CAST && value->type.id != TYPE_TIME &&
            tests_for_null(test, value->args[0]));
}

// Whether the two are `a = b` and `a IS NULL AND b IS NULL`.
static bool match_nulls_too(const Expr *equality, const Expr *nulls) {
    if (equality->kind != EXPR_COMPARE || equality->op != COMPARE_EQUAL ||
        nulls->kind != EXPR_AND || nulls->arg_count != 2 || expr_is_volatile(equality))
        return false;
    const Expr *a = equality->args[0], *b = equality->args[1];
    return (tests_for_null(nulls->args[0], a) && tests_for_null(nulls->args[1], b)) ||
           (tests_for_null(nulls->args[0], b) && tests_for_null(nulls->args[1], a));
}

// The equality, if the OR is true just where its operands are not distinct. Otherwise NULL.
static const Expr *find_null_safe_equality(const Expr *disjunction) {
    for (uint32_t i = 0; disjunction->arg_count == 2 && i < 2; i++)
        if (match_nulls_too(disjunction->args[i], disjunction->args[1 - i]))
            return disjunction->args[i];
    return NULL;
}

// As IS NOT DISTINCT FROM, it can be a join's key.
static bool add_not_distinct(const Planner *planner, const Expr *equality, ExprList *list) {
    Expr node = *equality;
    node.op = COMPARE_NOT_DISTINCT;
    const Expr *condition = expr_new(node, planner->arena, planner->err);
    return condition && PLAN_PUSH(planner, list, condition);
}

bool add_factored(const Planner *planner, const Expr *condition, ExprList *list) {
    const Expr *equality = condition->kind == EXPR_OR ? find_null_safe_equality(condition) : NULL;
    if (equality) return add_not_distinct(planner, equality, list);
    if (condition->kind == EXPR_OR) return add_factored_or(planner, condition, list);
    if (condition->kind != EXPR_AND) return add_conjuncts(planner, condition, list);
    for (uint32_t i = 0; i < condition->arg_count; i++)
        TRY(add_factored(planner, condition->args[i], list));
    return true;
}

// Sets `*out` to NULL if nothing follows.
static bool find_implied(const Planner *planner, const JoinSides *sides, Side side,
                         const Expr *condition, const Expr **out) {
    *out = NULL;
    if (condition->kind != EXPR_AND && condition->kind != EXPR_OR) {
        if (expr_side(sides, condition) == side && expr_is_harmless(condition)) *out = condition;
        return true;
    }
    ExprList terms = {0};
    for (uint32_t i = 0; i < condition->arg_count; i++) {
        const Expr *term = NULL;
        TRY(find_implied(planner, sides, side, condition->args[i], &term));
        if (term) TRY(PLAN_PUSH(planner, &terms, term));
        if (!term && condition->kind == EXPR_OR) return true;
    }
    return terms.count == 0 || combine_terms(planner, condition->kind, terms, out);
}

bool add_implied(const Planner *planner, const JoinSides *sides, Side side, const Expr *condition,
                 ExprList *list) {
    const Expr *implied = NULL;
    TRY(find_implied(planner, sides, side, condition, &implied));
    return !implied || add_factored(planner, implied, list);
}

bool drop_repeats(const Planner *planner, ExprList *list) {
    if (list->count < 2) return true;
    ExprSet seen = {0};
    for (uint32_t i = 0; i < list->count; i++)
        if (expr_is_volatile(list->items[i]) || expr_set_find(&seen, list->items[i]) == NO_ITEM)
            TRY(expr_set_append(planner, &seen, list->items[i]));
    *list = seen.exprs;
    return true;
}

bool exprs_share_column(const Expr *a, const Expr *b) {
    if (b->kind == EXPR_COLUMN) return expr_reads_any(a, column_set_single(b->column));
    for (uint32_t i = 0; i < b->arg_count; i++)
        if (exprs_share_column(a, b->args[i])) return true;
    return false;
}
