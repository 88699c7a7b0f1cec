#include "plan/bind/expression/chain.h"

bool is_chained_call(const Clause *clause, const AstExpr *ast) {
    const AstName *name = &ast->call->schema;
    if (!name->text || check_call_schema(clause->binder, ast)) return false;
    for (const Scope *scope = clause->scope; scope; scope = scope->parent)
        if (scope_match(scope, name).column ||
            (scope->list && select_list_alias(scope->list, name)))
            return true;
    return false;
}

// The new nodes are in the arena, since a window call is looked at again later.
bool bind_chained_call(const Clause *clause, const AstExpr *ast, const Expr **out) {
    const Planner *planner = clause->binder->planner;
    struct {
        AstExpr expr, column;
        AstCall call;
    } *plain = arena_alloc(planner->arena, sizeof *plain, planner->err);
    TRY(plain);
    plain->column = (AstExpr){.kind = AST_COLUMN, .position = ast->position};
    TRY(PLAN_PUSH(planner, &plain->column.names, ast->call->schema));
    plain->call = *ast->call;
    plain->call.schema = (AstName){0};
    plain->call.star = false; // As count() has it.
    plain->expr = (AstExpr){.kind = AST_CALL, .position = ast->position, .call = &plain->call};
    TRY(PLAN_PUSH(planner, &plain->expr.args, &plain->column));
    for (uint32_t i = 0; i < ast->args.count; i++)
        TRY(PLAN_PUSH(planner, &plain->expr.args, ast->args.items[i]));
    return bind_call(clause, &plain->expr, out);
}
