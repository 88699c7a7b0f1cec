#include "plan/annotate/brief.h"

#include "plan/node.h"
#include "plan/visit.h"

static bool has_fixed_width(const Expr *expr) {
    return type_storage(expr->type) != STORAGE_STRING;
}

static bool is_brief(const Expr *expr) {
    bool is_call = expr->kind == EXPR_CALL;
    if (is_call && (expr_node_is_volatile(expr) || !has_fixed_width(expr))) return false;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (!is_brief(expr->args[i]) || (is_call && !has_fixed_width(expr->args[i]))) return false;
    return true;
}

static bool check_brief(void *context, const Expr **expr) {
    UNUSED(context);
    return is_brief(*expr);
}

static bool has_brief_steps(const Planner *planner, PlanNode *node) {
    if (node->kind == PLAN_EXPAND || node->kind == PLAN_WINDOW) return false;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (!has_brief_steps(planner, node->inputs.items[i])) return false;
    return node_visit_exprs(planner, node, check_brief, NULL);
}

bool plan_has_brief_steps(const Plan *plan, Arena *arena) {
    Error ignored;
    return has_brief_steps(&(Planner){.arena = arena, .err = &ignored}, plan->root);
}
