// Replaces columns by their definitions.
#include "plan/rewrite/substitute.h"

#include "expr/simplify/simplify.h"
#include "vector/order_key.h"

bool substitution_init(Substitution *substitution, const Planner *planner) {
    *substitution = (Substitution){.planner = planner,
                                   .definitions = planner_column_table(planner, sizeof(Expr *))};
    return substitution->definitions != NULL;
}

bool substitution_define(Substitution *substitution, ColumnId column, const Expr *expr) {
    substitution->definitions[column] = expr;
    return PLAN_PUSH(substitution->planner, &substitution->defined, column);
}

void substitution_clear(Substitution *substitution) {
    for (uint32_t i = 0; i < substitution->defined.count; i++)
        substitution->definitions[substitution->defined.items[i]] = NULL;
    substitution->defined.count = 0;
}

bool substitution_covers(const Substitution *substitution, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) return substitution->definitions[expr->column] != NULL;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (!substitution_covers(substitution, expr->args[i])) return false;
    return true;
}

static bool replace_column(void *context, const Expr *node, const Expr **out, Error *err) {
    UNUSED(err);
    if (node->kind != EXPR_COLUMN) return true;
    const Expr *definition = ((const Substitution *)context)->definitions[node->column];
    if (definition && !expr_equal(definition, node)) *out = definition;
    return true;
}

bool substitution_apply(Substitution *substitution, const Expr **expr) {
    Arena *arena = substitution->planner->arena;
    Error *err = substitution->planner->err;
    const Expr *replaced = NULL;
    TRY(expr_rewrite(*expr, replace_column, substitution, arena, &replaced, err));
    return replaced == *expr || expr_simplify(replaced, arena, expr, err);
}

bool equal_means_identical(Type type) {
    return type_is_comparable(type) && !type_is_float(type) && type.id != TYPE_INTERVAL &&
           !type_needs_order_key(type);
}
