// Binds the calls that take a lambda. Its parameters are columns of a scope of their own.
#include "expr/functions/nested/lambda.h"

#include "plan/bind/expression/nested_call.h"
#include "plan/bind/group/aggregate.h"

static const char *const function_names[] = {[LAMBDA_TRANSFORM] = "list_transform",
                                             [LAMBDA_FILTER] = "list_filter",
                                             [LAMBDA_REDUCE] = "list_reduce"};

static size_t find_kind(const char *name) {
    size_t kind = 0;
    while (kind < COUNT_OF(function_names) && strcmp(function_names[kind], name) != 0)
        kind++;
    return kind;
}

bool takes_lambda(const char *name) {
    return find_kind(name) < COUNT_OF(function_names);
}

static bool is_bare_name(const AstExpr *ast) {
    return ast->kind == AST_COLUMN && ast->names.count == 1;
}

static bool is_arrow(const AstExpr *ast) {
    if (ast->kind != AST_OPERATOR || strcmp(ast->text, "->") != 0 || ast->args.count != 2)
        return false;
    const AstExpr *left = ast->args.items[0];
    for (uint32_t i = 0; left->kind == AST_ROW && i < left->args.count; i++)
        if (!is_bare_name(left->args.items[i])) return false;
    return left->kind == AST_ROW || is_bare_name(left);
}

// `->` has the precedence of JSON's operator, so `x -> x > 1` arrives as `(x -> x) > 1`. This gives
// the tree with the arrow's right side in the arrow's place, and no names if it has no arrow.
static bool split_arrow(const Planner *planner, AstExpr **ast, AstNameList *names) {
    if (is_arrow(*ast)) {
        const AstExpr *left = (*ast)->args.items[0];
        if (left->kind == AST_COLUMN) *names = left->names;
        for (uint32_t i = 0; i < left->args.count; i++)
            TRY(PLAN_PUSH(planner, names, left->args.items[i]->names.items[0]));
        *ast = (*ast)->args.items[1];
        return true;
    }
    AstExprList args = (*ast)->args;
    if (args.count == 0 || (*ast)->kind == AST_ROW) return true;
    TRY(*ast = arena_copy(planner->arena, *ast, sizeof **ast, planner->err));
    TRY((*ast)->args.items =
            arena_copy(planner->arena, args.items, args.count * sizeof(AstExpr *), planner->err));
    return split_arrow(planner, (*ast)->args.items, names);
}

// A place where an aggregate or a window function reads a parameter, or NULL.
static const AstExpr *find_aggregated(const AstExpr *ast, AstNameList names, bool is_within) {
    for (uint32_t i = 0; is_within && ast->kind == AST_COLUMN && i < names.count; i++)
        if (strcmp(names.items[i].text, ast->names.items[0].text) == 0) return ast;
    is_within |=
        ast->kind == AST_CALL && (ast->call->over || aggregate_exists(ast->call->name.text));
    const AstExpr *found = NULL;
    for (uint32_t i = 0; !found && i < ast->args.count; i++)
        found = find_aggregated(ast->args.items[i], names, is_within);
    return found;
}

static bool fail_aggregated(const Binder *binder, int32_t position) {
    return FAIL_AT(binder->err, position, SQLSTATE_GROUPING_ERROR,
                   "the parameter of a lambda cannot be aggregated");
}

// Only binding shows that an aggregate reads a parameter through a subquery, a FILTER or an order.
static bool check_new_aggregates(const Clause *clause, uint32_t first, ColumnId first_parameter) {
    for (uint32_t i = first; clause->grouping && i < clause->grouping->plan.aggregates.count; i++) {
        const PlanAggregate *aggregate = &clause->grouping->plan.aggregates.items[i];
        const Expr *read = aggregate_find_column(aggregate, first_parameter);
        if (read) return fail_aggregated(clause->binder, read->position);
    }
    return true;
}

static bool declare_parameters(const Planner *planner, AstNameList names, Type element,
                               Lambda *lambda, Scope *scope) {
    uint32_t first = lambda->kind == LAMBDA_REDUCE ? LAMBDA_ACCUMULATOR : LAMBDA_ELEMENT;
    Relation relation = {0};
    for (uint32_t i = 0; i < names.count; i++) {
        Type type = first + i == LAMBDA_POSITION ? type_of(TYPE_INT64) : element;
        ColumnId id;
        TRY(column_new(planner, names.items[i].text, type, &id));
        NamedColumn column = {.name = names.items[i].text, .expr = column_expr(planner, id, 0)};
        TRY(column.expr && named_columns_add(planner, &relation.columns, column));
        lambda->parameters[first + i] = column.expr;
    }
    return PLAN_PUSH(planner, &scope->relations, relation);
}

static bool bind_lambda(const Clause *clause, AstExpr *ast, Type element, Lambda *lambda) {
    const Binder *binder = clause->binder;
    AstNameList names = ast->kind == AST_LAMBDA ? ast->names : (AstNameList){0};
    AstExpr *body = ast->kind == AST_LAMBDA ? ast->args.items[0] : ast;
    if (ast->kind != AST_LAMBDA) TRY(split_arrow(binder->planner, &body, &names));
    uint32_t least = lambda->kind == LAMBDA_REDUCE ? 2 : 1;
    if (names.count != least && names.count != least + 1)
        return FAIL_AT(binder->err, ast_start(ast), SQLSTATE_SYNTAX_ERROR,
                       "%s needs a lambda with %u or %u parameters", function_names[lambda->kind],
                       least, least + 1);
    const AstExpr *aggregated = find_aggregated(body, names, false);
    if (aggregated) return fail_aggregated(binder, aggregated->position);
    uint32_t first_aggregate = clause->grouping ? clause->grouping->plan.aggregates.count : 0;
    ColumnId first_parameter = binder->planner->plan->columns.count;
    Scope scope = {.parent = clause->scope,
                   .list = clause->scope->list,
                   .first_output = clause->scope->first_output};
    Clause inner = *clause;
    inner.scope = &scope;
    return declare_parameters(binder->planner, names, element, lambda, &scope) &&
           bind_expr(&inner, body, &lambda->body) &&
           check_new_aggregates(clause, first_aggregate, first_parameter);
}

// A reduction's initial value counts as the first element.
static bool prepend_initial(const Clause *clause, const AstExpr *initial, const Expr **list) {
    ExprBuilder builder = builder_at(clause->binder, initial->position);
    const Expr *pair[] = {NULL, *list};
    const Expr *choice[3];
    TRY(bind_expr(clause, initial, &pair[0]));
    TRY(choice[0] = build_is_null(&builder, *list));
    TRY(choice[1] = build_null(&builder, type_of(TYPE_UNKNOWN)));
    TRY(choice[2] = build_call(&builder, "array_prepend", pair, 2));
    return (*list = build_case(&builder, choice, 3)) != NULL;
}

bool bind_lambda_call(const Clause *clause, const AstExpr *ast, const char *name,
                      const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    Lambda lambda = {.kind = (LambdaKind)find_kind(name)};
    bool has_initial = lambda.kind == LAMBDA_REDUCE && ast->args.count == 3;
    const Expr *list = NULL;
    if (ast->args.count == 2 || has_initial) TRY(bind_expr(clause, ast->args.items[0], &list));
    if (list && list->type.id == TYPE_UNKNOWN && expr_is_null_constant(list)) {
        *out = list;
        return true;
    }
    if (!list || list->type.id != TYPE_LIST)
        return FAIL_AT(builder.err, ast->position, SQLSTATE_UNDEFINED_FUNCTION,
                       "function %s takes a list and a lambda", ast->call->name.text);
    if (has_initial) TRY(prepend_initial(clause, ast->args.items[2], &list));
    TRY(bind_lambda(clause, ast->args.items[1], type_element(list->type), &lambda));
    return (*out = build_lambda_call(&builder, list, &lambda)) != NULL;
}
