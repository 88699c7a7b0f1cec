// Splits conditions and draws conclusions from them.
#include "plan/rewrite/conditions.h"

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
