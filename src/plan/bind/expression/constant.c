#include "plan/bind/expression/constant.h"

#include "expr/cast/functions.h"
#include "expr/simplify/simplify.h"
#include "plan/subquery.h"

bool bind_argument(const Clause *clause, const AstExpr *ast, TypeId type, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast_start(ast));
    const Expr *expr = NULL;
    TRY(bind_expr(clause, ast, &expr));
    if (expr->type.id != TYPE_UNKNOWN && cast_context(expr->type, type_of(type)) > CAST_ASSIGNMENT)
        return FAIL_AT(builder.err, builder.position, SQLSTATE_DATATYPE_MISMATCH,
                       "argument of %s must be type %s, not type %s", clause->name,
                       type_id_name(type), type_id_name(expr->type.id));
    *out = build_cast(&builder, expr, type_of(type), CAST_ASSIGNMENT);
    return *out != NULL;
}

bool bind_constant(const Clause *clause, const AstExpr *ast, TypeId type, Value *out) {
    const Planner *planner = clause->binder->planner;
    const Expr *expr = NULL;
    TRY(bind_argument(clause, ast, type, &expr));
    if (expr_is_variable(expr))
        return FAIL_AT(planner->err, ast_start(ast), SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "argument of %s must be a constant", clause->name);
    return expr_evaluate_constant(expr, planner->arena, out, planner->err);
}
