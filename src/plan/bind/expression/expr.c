// Binds expressions. The rules for types are in expr/build/build.h; this file spells SQL's many
// forms in the few that an Expr has.
#include "expr/functions/nested/build.h"
#include "expr/functions/nested/lambda.h"
#include "plan/bind/expression/nested.h"
#include "plan/bind/expression/row.h"

static bool give(const Expr *expr, const Expr **out) {
    *out = expr;
    return expr != NULL;
}

static bool give_negated(const ExprBuilder *builder, bool negated, const Expr *expr,
                         const Expr **out) {
    TRY(expr);
    return give(negated ? build_not(builder, expr) : expr, out);
}

int32_t ast_start(const AstExpr *ast) {
    int32_t start = ast->position;
    while (ast->args.count > 0) {
        ast = ast->args.items[0];
        if (ast->position > 0) start = MIN(start, ast->position);
    }
    return start;
}

const Expr *expr_find_column(const Expr *expr, ColumnId from) {
    if (expr->kind == EXPR_COLUMN && expr->column >= from) return expr;
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        const Expr *found = expr_find_column(expr->args[i], from);
        if (found) return found;
    }
    return NULL;
}

bool bind_exprs(const Clause *clause, const AstExprList *asts, ExprList *out) {
    for (uint32_t i = 0; i < asts->count; i++) {
        const Expr *expr = NULL;
        TRY(bind_expr(clause, asts->items[i], &expr));
        TRY(PLAN_PUSH(clause->binder->planner, out, expr));
    }
    return true;
}

bool default_to_text(const Binder *binder, const Expr **expr) {
    if ((*expr)->type.id != TYPE_UNKNOWN) return true;
    ExprBuilder builder = builder_at(binder, (*expr)->position);
    return give(build_cast(&builder, *expr, type_of(TYPE_TEXT), CAST_IMPLICIT), expr);
}

bool bind_value(const Clause *clause, const AstExpr *ast, const Expr **out) {
    return bind_expr(clause, ast, out) && default_to_text(clause->binder, out);
}

bool bind_condition(const Clause *clause, const AstExpr *ast, const char *construct,
                    const Expr **out) {
    TRY(bind_expr(clause, ast, out));
    ExprBuilder builder = builder_at(clause->binder, ast_start(ast));
    if (give(build_condition(&builder, *out, construct), out)) return true;
    builder.err->position = builder.position; // The whole condition is at fault, not its operator.
    return false;
}

// Binds an operand that the outcome will hold `copies` times.
static bool bind_repeated(const Clause *clause, const AstExpr *ast, uint32_t copies,
                          const Expr **out) {
    Binder *binder = clause->binder;
    uint64_t before = binder->expr_nodes;
    TRY(bind_expr(clause, ast, out));
    return count_repeated_nodes(binder, (binder->expr_nodes - before) * (copies - 1),
                                ast_start(ast));
}

bool find_comparison(const char *symbol, CompareOp *out) {
    for (*out = COMPARE_EQUAL; *out <= COMPARE_GREATER_EQUAL; (*out)++)
        if (strcmp(compare_op_symbol(*out), symbol) == 0) return true;
    return false;
}

// `//` is PostgreSQL's `/` whatever the session says.
static bool build_division(const ExprBuilder *builder, const char *symbol, const Expr *const *args,
                           const Expr **out) {
    TRY(give(build_call(builder, "/", args, 2), out));
    bool is_fractional = builder->session && builder->session->fractional_division && !symbol[1];
    for (size_t i = 0; i < 2; i++)
        is_fractional &= type_is_integer(args[i]->type) || args[i]->type.id == TYPE_UNKNOWN;
    if (!is_fractional) return true;
    const Expr *floats[2];
    for (size_t i = 0; i < 2; i++)
        TRY(floats[i] = build_cast(builder, args[i], type_of(TYPE_FLOAT64), CAST_EXPLICIT));
    return give(build_call(builder, "/", floats, 2), out);
}

bool build_operator(const ExprBuilder *builder, const char *symbol, const Expr *const *args,
                    uint32_t count, const Expr **out) {
    CompareOp op = COMPARE_EQUAL;
    if (count == 2 && find_comparison(symbol, &op))
        return give(build_compare(builder, op, args[0], args[1]), out);

    if (count == 2 && (strcmp(symbol, "/") == 0 || strcmp(symbol, "//") == 0))
        return build_division(builder, symbol, args, out);

    bool is_mismatch = strncmp(symbol, "!~", 2) == 0; // NOT LIKE and its kin.
    const char *name = is_mismatch ? symbol + 1 : symbol;
    return give_negated(builder, is_mismatch, build_call(builder, name, args, count), out);
}

static bool bind_operator(const Clause *clause, const AstExpr *ast, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    ExprList args = {0};
    TRY(bind_exprs(clause, &ast->args, &args));
    return build_operator(&builder, ast->text, args.items, args.count, out);
}

static bool bind_junction(const Clause *clause, const AstExpr *ast, const Expr **out) {
    bool is_and = ast->kind == AST_AND;
    ExprList args = {0};
    for (uint32_t i = 0; i < ast->args.count; i++) {
        const Expr *arg = NULL;
        TRY(bind_condition(clause, ast->args.items[i], is_and ? "AND" : "OR", &arg));
        TRY(PLAN_PUSH(clause->binder->planner, &args, arg));
    }
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    return give(build_junction(&builder, is_and ? EXPR_AND : EXPR_OR, args.items, args.count), out);
}

static bool bind_not(const Clause *clause, const AstExpr *ast, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    TRY(bind_condition(clause, ast->args.items[0], "NOT", out));
    return give(build_not(&builder, *out), out);
}

static bool bind_is_null(const Clause *clause, const AstExpr *ast, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    const char *construct = ast->negated ? "IS NOT UNKNOWN" : "IS UNKNOWN";
    const Expr *arg = NULL;
    TRY(ast->kind == AST_IS_UNKNOWN ? bind_condition(clause, ast->args.items[0], construct, &arg)
                                    : bind_expr(clause, ast->args.items[0], &arg));
    if (!arg->placeholder) TRY(default_to_text(clause->binder, &arg)); // It decides no parameter.
    if (is_row_value(ast->args.items[0], arg))
        return build_row_is_null(&builder, arg, ast->negated, out);
    return give_negated(&builder, ast->negated, build_is_null(&builder, arg), out);
}

static CompareOp distinct_if(bool distinct) {
    return distinct ? COMPARE_DISTINCT : COMPARE_NOT_DISTINCT;
}

static bool bind_truth_test(const Clause *clause, const AstExpr *ast, const Expr **out) {
    static const char *const constructs[2][2] = {{"IS FALSE", "IS NOT FALSE"},
                                                 {"IS TRUE", "IS NOT TRUE"}};
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    bool truth = ast->kind == AST_IS_TRUE;
    const Expr *arg = NULL;
    TRY(bind_condition(clause, ast->args.items[0], constructs[truth][ast->negated], &arg));
    const Expr *constant = build_constant(&builder, value_bool(truth));
    TRY(constant);
    return give(build_compare(&builder, distinct_if(ast->negated), arg, constant), out);
}

static bool bind_is_distinct(const Clause *clause, const AstExpr *ast, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    const Expr *left = NULL, *right = NULL;
    TRY(bind_expr(clause, ast->args.items[0], &left));
    TRY(bind_expr(clause, ast->args.items[1], &right));
    return give(build_compare(&builder, distinct_if(!ast->negated), left, right), out);
}

static bool build_between(const ExprBuilder *builder, bool negated, const Expr *value,
                          const Expr *low, const Expr *high, const Expr **out) {
    CompareOp low_op = negated ? COMPARE_LESS : COMPARE_GREATER_EQUAL;
    CompareOp high_op = negated ? COMPARE_GREATER : COMPARE_LESS_EQUAL;
    const Expr *tests[2];
    TRY(give(build_compare(builder, low_op, value, low), &tests[0]));
    TRY(give(build_compare(builder, high_op, value, high), &tests[1]));
    return give(build_junction(builder, negated ? EXPR_OR : EXPR_AND, tests, 2), out);
}

static bool bind_between(const Clause *clause, const AstExpr *ast, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    uint32_t ways = ast->symmetric ? 2 : 1;
    const Expr *value = NULL, *first = NULL, *second = NULL;
    TRY(bind_repeated(clause, ast->args.items[0], 2 * ways, &value));
    TRY(bind_repeated(clause, ast->args.items[1], ways, &first));
    TRY(bind_repeated(clause, ast->args.items[2], ways, &second));
    if (!ast->symmetric) return build_between(&builder, ast->negated, value, first, second, out);

    const Expr *tests[2];
    TRY(build_between(&builder, ast->negated, value, first, second, &tests[0]));
    TRY(build_between(&builder, ast->negated, value, second, first, &tests[1]));
    return give(build_junction(&builder, ast->negated ? EXPR_AND : EXPR_OR, tests, 2), out);
}

static bool bind_in_list(const Clause *clause, const AstExpr *ast, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    AstExprList list = {.items = ast->args.items + 1, .count = ast->args.count - 1};
    ExprList items = {0};
    TRY(bind_exprs(clause, &list, &items));
    uint32_t copies = 1;
    for (uint32_t i = 0; i < items.count; i++)
        copies += items.items[i]->kind != EXPR_CONSTANT;

    const Expr *value = NULL;
    TRY(bind_repeated(clause, ast->args.items[0], copies, &value));
    return give_negated(&builder, ast->negated, build_in(&builder, value, items.items, items.count),
                        out);
}

// `operand` is NULL unless the CASE has one.
static bool bind_when(const Clause *clause, const AstExpr *ast, const Expr *operand,
                      const Expr **out) {
    if (!operand) return bind_condition(clause, ast, "CASE/WHEN", out);
    ExprBuilder builder = builder_at(clause->binder, ast_start(ast));
    TRY(bind_expr(clause, ast, out));
    return give(build_compare(&builder, COMPARE_EQUAL, operand, *out), out);
}

static bool bind_branches(const Clause *clause, const AstExpr *ast, const Expr *operand,
                          const Expr **out) {
    ExprList args = {0};
    for (uint32_t i = ast->has_operand; i < ast->args.count; i++) {
        bool is_when = args.count % 2 == 0 && i + 1 < ast->args.count;
        const Expr *arg = NULL;
        TRY(is_when ? bind_when(clause, ast->args.items[i], operand, &arg)
                    : bind_expr(clause, ast->args.items[i], &arg));
        TRY(PLAN_PUSH(clause->binder->planner, &args, arg));
    }
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    return give(build_case(&builder, args.items, args.count), out);
}

// The operand must be drawn once, however many WHENs read it, and only where the CASE is reached.
// So the branches become a lambda, over a list of that one value.
static bool bind_volatile_case(const Clause *clause, const AstExpr *ast, const Expr *operand,
                               const Expr **out) {
    const Planner *planner = clause->binder->planner;
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    Lambda lambda = {.kind = LAMBDA_TRANSFORM};
    const Expr *list = build_list(&builder, &operand, 1), *args[2];
    ColumnId drawn = 0;
    TRY(list && column_new(planner, "operand", type_element(list->type), &drawn));
    TRY(give(column_expr(planner, drawn, operand->position), &lambda.parameters[LAMBDA_ELEMENT]));
    TRY(bind_branches(clause, ast, lambda.parameters[LAMBDA_ELEMENT], &lambda.body));
    TRY(give(build_lambda_call(&builder, list, &lambda), &args[0]));
    TRY(give(build_number(&builder, "1"), &args[1]));
    return give(build_call(&builder, "list_extract", args, COUNT_OF(args)), out);
}

static bool bind_case(const Clause *clause, const AstExpr *ast, const Expr **out) {
    if (!ast->has_operand) return bind_branches(clause, ast, NULL, out);
    const Expr *operand = NULL;
    TRY(bind_repeated(clause, ast->args.items[0], (ast->args.count - 2) / 2, &operand));
    TRY(default_to_text(clause->binder, &operand));
    return (expr_is_volatile(operand) ? bind_volatile_case : bind_branches)(clause, ast, operand,
                                                                            out);
}

static bool bind_literal(const Binder *binder, const AstExpr *ast, const Expr **out) {
    ExprBuilder builder = builder_at(binder, ast->position);
    if (ast->kind == AST_PARAMETER) return give(build_parameter(&builder, ast->parameter), out);
    if (ast->kind == AST_INTEGER || ast->kind == AST_DECIMAL)
        return give(build_number(&builder, ast->text), out);
    Value value = value_null(type_of(TYPE_UNKNOWN));
    if (ast->kind == AST_BOOLEAN) value = value_bool(ast->boolean);
    if (ast->kind == AST_STRING) value = value_string(value.type, ast->text, strlen(ast->text));
    return give(build_constant(&builder, value), out);
}

static bool bind_field(const Clause *clause, const AstExpr *ast, const Expr **out) {
    return bind_expr(clause, ast->args.items[0], out) &&
           bind_field_of(clause->binder, *out, &ast->names.items[0], out);
}

// The parser drops the collations that mean the order of bytes.
static bool fail_collation(const Binder *binder, const AstExpr *ast) {
    return FAIL_AT(binder->err, ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "collation \"%s\" is not supported", ast->text);
}

bool bind_expr(const Clause *clause, const AstExpr *ast, const Expr **out) {
    Binder *binder = clause->binder;
    binder->expr_nodes++;
    if (is_row_predicate(ast)) return bind_row_predicate(clause, ast, out);
    switch (ast->kind) {
    case AST_NULL:
    case AST_BOOLEAN:
    case AST_INTEGER:
    case AST_DECIMAL:
    case AST_STRING:
    case AST_PARAMETER: return bind_literal(binder, ast, out);
    case AST_COLUMN:
    case AST_STAR: return bind_column_reference(clause, ast, out);
    case AST_OPERATOR: return bind_operator(clause, ast, out);
    case AST_AND:
    case AST_OR: return bind_junction(clause, ast, out);
    case AST_NOT: return bind_not(clause, ast, out);
    case AST_IS_NULL:
    case AST_IS_UNKNOWN: return bind_is_null(clause, ast, out);
    case AST_IS_TRUE:
    case AST_IS_FALSE: return bind_truth_test(clause, ast, out);
    case AST_IS_DISTINCT: return bind_is_distinct(clause, ast, out);
    case AST_BETWEEN: return bind_between(clause, ast, out);
    case AST_IN_LIST: return bind_in_list(clause, ast, out);
    case AST_CASE: return bind_case(clause, ast, out);
    case AST_CAST: return bind_cast(clause, ast, out);
    case AST_CALL: return bind_call(clause, ast, out);
    case AST_SUBQUERY: return bind_scalar_subquery(clause, ast, out);
    case AST_EXISTS: return bind_exists(clause, ast, out);
    case AST_ANY:
    case AST_ALL: return bind_quantified(clause, ast, out);
    case AST_ANY_ELEMENT:
    case AST_ALL_ELEMENTS: return bind_quantified_elements(clause, ast, out);
    case AST_ROW:
    case AST_ARRAY:
    case AST_STRUCT:
    case AST_MAP: return bind_constructor(clause, ast, out);
    case AST_ARRAY_QUERY: return bind_array_query(clause, ast, out);
    case AST_SUBSCRIPT:
    case AST_SLICE: return bind_subscripts(clause, ast, out);
    case AST_FIELD: return bind_field(clause, ast, out);
    case AST_COLLATE: return fail_collation(binder, ast);
    case AST_ALL_FIELDS:
        return fail_unsupported(binder, ast->position, "(...).* within an expression");
    case AST_LAMBDA: return fail_unsupported(binder, ast->position, "a lambda for this function");
    case AST_GROUPING: return bind_grouping_call(clause, ast, out);
    case AST_ROLLUP:
    case AST_CUBE:
    case AST_GROUPING_SETS: break;
    }
    return FAIL_AT(binder->err, ast->position, SQLSTATE_SYNTAX_ERROR,
                   "grouping sets are allowed only in GROUP BY");
}
