// Tells a window that only its first few ranks are wanted, as in DISTINCT ON or a top N for each
// group. The filter that says so stays.
#include "plan/rewrite/rewrite.h"

// The kind of call that a limit must be on, or WINDOW_AGGREGATE if some call needs the later rows.
static WindowKind limiting_kind(const WindowPlan *plan) {
    WindowKind limiting = WINDOW_ROW_NUMBER;
    for (uint32_t i = 0; i < plan->calls.count; i++) {
        WindowKind kind = plan->calls.items[i].function.kind;
        if (kind == WINDOW_RANK)
            limiting = kind;
        else if (kind != WINDOW_ROW_NUMBER)
            return WINDOW_AGGREGATE;
    }
    return limiting;
}

// The highest value of the column that passes, or 0 if the condition does not say.
static int64_t highest_passing(const Expr *condition, ColumnId column) {
    if (condition->kind != EXPR_COMPARE) return 0;
    bool is_mirrored = condition->args[0]->kind == EXPR_CONSTANT;
    const Expr *rank = condition->args[is_mirrored], *bound = condition->args[!is_mirrored];
    if (rank->kind != EXPR_COLUMN || rank->column != column || bound->kind != EXPR_CONSTANT ||
        bound->value.is_null)
        return 0;
    CompareOp op = is_mirrored ? compare_op_mirror(condition->op) : condition->op;
    int64_t highest = MAX(bound->value.as.i64, 1);
    if (op == COMPARE_LESS) return highest - 1;
    return op == COMPARE_LESS_EQUAL || op == COMPARE_EQUAL ? highest : 0;
}

static void limit_window(WindowPlan *plan, ExprList conditions) {
    WindowKind kind = limiting_kind(plan);
    for (uint32_t call = 0; kind != WINDOW_AGGREGATE && call < plan->calls.count; call++) {
        if (plan->calls.items[call].function.kind != kind) continue;
        for (uint32_t i = 0; i < conditions.count; i++) {
            uint64_t highest =
                (uint64_t)highest_passing(conditions.items[i], plan->calls.items[call].output);
            if (highest > 0 && (plan->rank_limit == 0 || highest < plan->rank_limit))
                plan->rank_limit = highest;
        }
    }
}

void limit_ranks(PlanNode *node) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        limit_ranks(node->inputs.items[i]);
    if (node->kind == PLAN_FILTER && node_input(node)->kind == PLAN_WINDOW)
        limit_window(&node_input(node)->window, node->filter.conditions);
}
