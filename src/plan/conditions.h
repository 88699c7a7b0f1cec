// Lists of conditions that must all be true, in which earlier ones guard later ones.
#pragma once

#include "plan/sides.h"

// Appends the terms of an AND one by one, and leaves out those that are the constant true.
MUST_USE bool add_conjuncts(const Planner *planner, const Expr *condition, ExprList *list);

// The same for each of `more`.
MUST_USE bool add_conditions(const Planner *planner, ExprList more, ExprList *list);
// As add_conjuncts, but also takes out of an OR the terms that all its arms have, and says
// `a = b OR a IS NULL AND b IS NULL` as IS NOT DISTINCT FROM.
MUST_USE bool add_factored(const Planner *planner, const Expr *condition, ExprList *list);

// Appends what `condition` implies about one side alone, if anything. That cannot fail.
MUST_USE bool add_implied(const Planner *planner, const JoinSides *sides, Side side,
                          const Expr *condition, ExprList *list);

// Keeps only the first of equal conditions.
MUST_USE bool drop_repeats(const Planner *planner, ExprList *list);

// `kind` is EXPR_AND or EXPR_OR. The outcome is simplified.
MUST_USE bool combine_terms(const Planner *planner, ExprKind kind, ExprList terms,
                            const Expr **out);

// Whether it can be computed for more rows, or more often, than the query asks.
static inline bool expr_is_harmless(const Expr *expr) {
    return !expr_can_fail(expr) && !expr_is_volatile(expr);
}

static inline bool condition_is_equality(const Expr *condition) {
    return condition->kind == EXPR_COMPARE && compare_op_is_equality(condition->op);
}

bool exprs_share_column(const Expr *a, const Expr *b);

// The search for a condition's guards looks at no more than this many earlier ones. If there are
// more, it takes the condition to be guarded.
enum { MAX_EXAMINED_GUARDS = 32 };
