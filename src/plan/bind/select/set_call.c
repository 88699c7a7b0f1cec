// Binds calls of set-returning functions outside FROM, as deferred calls.
#include "plan/bind/binder.h"

static bool fail_set_in(const char *place, int32_t position, Error *err) {
    error_set(err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "set-returning functions are not allowed in %s", place);
    error_hint(err, "Call the function in the FROM clause instead.");
    return false;
}

bool fail_misplaced_set(const Clause *clause, int32_t position) {
    const char *place = clause->name ? clause->name : "the arguments of an aggregate";
    return fail_set_in(place, position, clause->binder->err);
}

static const Deferred *find_function(Binder *binder, const SetFunction *function) {
    for (uint32_t i = 0; i < binder->set_functions.count; i++)
        if (binder->set_functions.items[i]->set == function) return binder->set_functions.items[i];
    Deferred *deferred = deferred_new(binder->planner, DEFERRED_SET, function->name);
    if (!deferred || !PLAN_PUSH(binder->planner, &binder->set_functions, deferred)) return NULL;
    deferred->set = function;
    return deferred;
}

// In DuckDB it is a test, and that is its meaning wherever PostgreSQL would refuse it.
static bool has_scalar_meaning(const AstExpr *call) {
    return strcmp(call->call->name.text, "regexp_matches") == 0;
}

static bool build_set_call(const Clause *clause, const AstExpr *ast, ExprList args,
                           const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    SetFunctionCall call;
    TRY(set_function_resolve(&builder, ast->call->name.text, args.items, args.count, &call));
    const Deferred *deferred = find_function(clause->binder, call.function);
    TRY(deferred);
    *out = deferred_call(&builder, deferred, call.type, call.args);
    return *out != NULL;
}

bool bind_set_call(const Clause *clause, const AstExpr *ast, const Expr **out) {
    ExprList args = {0};
    TRY(bind_exprs(clause, &ast->args, &args));
    if (!clause->allows_sets && has_scalar_meaning(ast)) {
        ExprBuilder builder = builder_at(clause->binder, ast->position);
        *out = build_call(&builder, "regexp_partial_match", args.items, args.count);
        return *out && check_plain_call(clause->binder, ast);
    }
    TRY(build_set_call(clause, ast, args, out) && check_plain_call(clause->binder, ast));
    return clause->allows_sets || fail_misplaced_set(clause, ast->position);
}

static bool has_recursive_option(const AstExpr *ast) {
    AstNameList names = ast->call->argument_names;
    return ast->args.count == 2 && names.count == 1 &&
           strcmp(names.items[0].text, "recursive") == 0 && ast->args.items[1]->kind == AST_BOOLEAN;
}

bool is_unnest_item(const AstExpr *ast) {
    if (ast->kind != AST_CALL || strcmp(ast->call->name.text, "unnest") != 0) return false;
    const AstCall *call = ast->call;
    if (call->schema.text || call->distinct || call->filter || call->over ||
        call->order_by.count > 0)
        return false;
    return (ast->args.count == 1 && call->argument_names.count == 0) || has_recursive_option(ast);
}

bool bind_unnest_item(const Clause *clause, const AstExpr *ast, const Expr **out, Spread *spread) {
    bool is_recursive = has_recursive_option(ast) && ast->args.items[1]->boolean;
    const Expr *arg = NULL;
    TRY(bind_expr(clause, ast->args.items[0], &arg));
    *out = arg;
    if (arg->type.id != TYPE_STRUCT)
        TRY(build_set_call(clause, ast, (ExprList){.items = &arg, .count = 1}, out));
    if (is_recursive && (*out)->type.id == TYPE_STRUCT)
        *spread = SPREAD_LEAVES;
    else
        *spread = arg->type.id == TYPE_STRUCT ? SPREAD_FIELDS : SPREAD_NONE;
    return true;
}

// Where an argument is not always evaluated, so that it cannot make rows.
typedef struct Guard {
    const char *name; // NULL if it always is.
    bool is_condition;
} Guard;

static Guard guard_of(const AstExpr *ast, uint32_t arg) {
    switch (ast->kind) {
    case AST_CASE:
        if (arg >= ast->has_operand && (arg - ast->has_operand) % 2 == 0 &&
            arg + 1 < ast->args.count)
            return (Guard){"CASE/WHEN", true};
        return (Guard){"CASE", false};
    case AST_CALL:
        return (Guard){strcmp(ast->call->name.text, "coalesce") == 0 ? "COALESCE" : NULL, false};
    case AST_AND:
    case AST_BETWEEN: return (Guard){"AND", true};
    case AST_OR: return (Guard){"OR", true};
    case AST_NOT: return (Guard){"NOT", true};
    case AST_IS_TRUE: return (Guard){"IS TRUE", true};
    case AST_IS_FALSE: return (Guard){"IS FALSE", true};
    case AST_IS_UNKNOWN: return (Guard){"IS UNKNOWN", true};
    default: return (Guard){0};
    }
}

static bool check_under(const AstExpr *ast, Guard guard, Error *err) {
    if (guard.name && ast->kind == AST_CALL && set_function_exists(ast->call->name.text)) {
        if (!guard.is_condition) return fail_set_in(guard.name, ast->position, err);
        return FAIL_AT(err, ast->position, SQLSTATE_DATATYPE_MISMATCH,
                       "argument of %s must not return a set", guard.name);
    }
    for (uint32_t i = 0; i < ast->args.count; i++) {
        Guard inner = guard_of(ast, i);
        TRY(check_under(ast->args.items[i], inner.name ? inner : guard, err));
    }
    return true;
}

bool check_set_calls(const Binder *binder, const AstExpr *ast, const Expr *expr) {
    return !find_deferred(expr, DEFERRED_SET) || check_under(ast, (Guard){0}, binder->err);
}
