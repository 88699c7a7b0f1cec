// Distinct expressions.
#include "plan/expr_set.h"

uint32_t expr_set_find(const ExprSet *set, const Expr *expr) {
    if (set->exprs.count == 0) return NO_ITEM;
    uint32_t item = hash_index_first(&set->index, expr_hash(expr));
    while (item != NO_ITEM && !expr_equal(set->exprs.items[item], expr))
        item = hash_index_next(&set->index, item);
    return item;
}

bool expr_set_append(const Planner *planner, ExprSet *set, const Expr *expr) {
    TRY(PLAN_PUSH(planner, &set->exprs, expr));
    return hash_index_add(&set->index, expr_hash(expr), planner->arena, planner->err);
}

bool expr_set_add(ExprSet *set, const Expr *expr, Arena *arena, uint32_t *number, Error *err) {
    *number = expr_set_find(set, expr);
    if (*number != NO_ITEM) return true;
    *number = set->exprs.count;
    return expr_set_append(&(Planner){.arena = arena, .err = err}, set, expr);
}
