#include "plan/replace.h"

#include "plan/visit.h"

// An id serves as its own hash, so a match is exact.
bool replacements_add(Replacements *replacements, ColumnId column, const Expr *expr) {
    const Planner *planner = replacements->planner;
    TRY(expr && PLAN_PUSH(planner, &replacements->exprs, expr));
    return hash_index_add(&replacements->columns, column, planner->arena, planner->err);
}

const Expr *replacement_of(const Replacements *replacements, ColumnId column) {
    uint32_t item = hash_index_first(&replacements->columns, column);
    return item == NO_ITEM ? NULL : replacements->exprs.items[item];
}

static bool replace_column(void *replacements, const Expr *node, const Expr **out, Error *err) {
    UNUSED(err);
    if (node->kind == EXPR_COLUMN) *out = replacement_of(replacements, node->column);
    return true;
}

bool replace_in_expr(Replacements *replacements, const Expr **expr) {
    const Planner *planner = replacements->planner;
    return expr_rewrite(*expr, replace_column, replacements, planner->arena, expr, planner->err);
}

static bool visit_replacing(void *replacements, const Expr **expr) {
    return replace_in_expr(replacements, expr);
}

bool replace_in_node(Replacements *replacements, PlanNode *node) {
    return node_visit_exprs(replacements->planner, node, visit_replacing, replacements);
}

bool replace_in_tree(Replacements *replacements, PlanNode *node) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(replace_in_tree(replacements, node->inputs.items[i]));
    return replace_in_node(replacements, node);
}
