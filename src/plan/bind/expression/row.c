// Binds the predicates on rows, such as (a, b) < (1, 2), by spelling them out field by field.
#include "plan/bind/expression/row.h"

#include "expr/function.h"
#include "expr/functions/nested/build.h"
#include "plan/bind/expression/row_set.h"

static bool add_fields_of(const ExprBuilder *builder, const Expr *record, ExprList *out) {
    if (record->type.id != TYPE_STRUCT)
        return FAIL_AT(builder->err, builder->position, SQLSTATE_WRONG_OBJECT_TYPE,
                       "type %s is not composite", type_label(record->type).text);
    for (uint32_t i = 0; i < record->type.child_count; i++) {
        const Expr *field = build_field_at(builder, record, i);
        TRY(field && ARRAY_PUSH(builder->arena, out, field, builder->err));
    }
    return true;
}

// Within a row, t.* and (x).* stand for their fields.
static bool bind_row_item(const Clause *clause, const AstExpr *item, ExprList *out) {
    ExprBuilder builder = builder_at(clause->binder, item->position);
    const Expr *value = NULL;
    TRY(bind_expr(clause, item->kind == AST_ALL_FIELDS ? item->args.items[0] : item, &value));
    if (item->kind == AST_STAR || item->kind == AST_ALL_FIELDS)
        return add_fields_of(&builder, value, out);
    return PLAN_PUSH(clause->binder->planner, out, value);
}

bool bind_fields(const Clause *clause, const AstExpr *ast, ExprList *out) {
    if (ast->kind != AST_ROW) return bind_row_item(clause, ast, out);
    for (uint32_t i = 0; i < ast->args.count; i++)
        TRY(bind_row_item(clause, ast->args.items[i], out));
    return true;
}

static bool give_junction(const ExprBuilder *builder, ExprKind kind, ExprList terms,
                          const Expr **out) {
    *out = build_junction(builder, kind, terms.items, terms.count);
    return *out != NULL;
}

// The first pair of fields that is not equal decides.
static bool build_ordering(const ExprBuilder *builder, CompareOp op, ExprList left, ExprList right,
                           const Expr **out) {
    bool is_less = op == COMPARE_LESS || op == COMPARE_LESS_EQUAL;
    CompareOp strict = is_less ? COMPARE_LESS : COMPARE_GREATER;
    uint32_t last = left.count - 1;
    TRY(*out = build_compare(builder, op, left.items[last], right.items[last]));
    for (uint32_t i = last; i-- > 0;) {
        const Expr *either[2], *tie[2] = {NULL, *out};
        TRY(either[0] = build_compare(builder, strict, left.items[i], right.items[i]));
        TRY(tie[0] = build_compare(builder, COMPARE_EQUAL, left.items[i], right.items[i]));
        TRY(either[1] = build_junction(builder, EXPR_AND, tie, 2));
        TRY(*out = build_junction(builder, EXPR_OR, either, 2));
    }
    return true;
}

static bool check_same_width(const ExprBuilder *builder, uint32_t left, uint32_t right) {
    return left == right || FAIL_AT(builder->err, builder->position, SQLSTATE_SYNTAX_ERROR,
                                    "unequal number of entries in row expressions");
}

bool build_row_compare(const ExprBuilder *builder, CompareOp op, ExprList left, ExprList right,
                       const Expr **out) {
    TRY(check_same_width(builder, left.count, right.count));
    if (left.count == 0 && !compare_op_handles_nulls(op))
        return FAIL_AT(builder->err, builder->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "cannot compare rows of zero length");
    bool needs_all = op == COMPARE_EQUAL || op == COMPARE_NOT_DISTINCT;
    if (!needs_all && op != COMPARE_NOT_EQUAL && op != COMPARE_DISTINCT)
        return build_ordering(builder, op, left, right, out);

    ExprList terms = {0};
    for (uint32_t i = 0; i < left.count; i++) {
        const Expr *term = build_compare(builder, op, left.items[i], right.items[i]);
        TRY(term && ARRAY_PUSH(builder->arena, &terms, term, builder->err));
    }
    return give_junction(builder, needs_all ? EXPR_AND : EXPR_OR, terms, out);
}

static bool compare_with(const Clause *clause, int32_t position, CompareOp op, ExprList fields,
                         const AstExpr *other, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, position);
    ExprList others = {0};
    TRY(bind_fields(clause, other, &others));
    return build_row_compare(&builder, op, fields, others, out);
}

static bool bind_row_operator(const Clause *clause, const AstExpr *ast, ExprList fields,
                              const Expr **out) {
    CompareOp op = COMPARE_EQUAL;
    find_comparison(ast->text, &op);
    if (ast->args.items[1]->kind != AST_SUBQUERY)
        return compare_with(clause, ast->position, op, fields, ast->args.items[1], out);
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    ExprList others = {0};
    TRY(bind_row_subquery(clause, ast, fields.count, &others));
    return build_row_compare(&builder, op, fields, others, out);
}

// A row IS NULL if all its fields are, and IS NOT NULL if none is.
static bool build_null_tests(const ExprBuilder *builder, ExprList fields, bool negated,
                             const Expr **out) {
    for (uint32_t i = 0; i < fields.count; i++) {
        const Expr **field = &fields.items[i];
        TRY(*field = build_is_null(builder, *field));
        if (negated) TRY(*field = build_not(builder, *field));
    }
    return give_junction(builder, EXPR_AND, fields, out);
}

bool is_row_value(const AstExpr *ast, const Expr *value) {
    if (value->type.id != TYPE_STRUCT || value->type.child_count == 0) return false;
    // On the optional side of an outer join, a whole row is NULL or else the row.
    if (value->kind == EXPR_CASE && value->arg_count == 3) value = value->args[2];
    bool is_whole_row = (ast->kind == AST_COLUMN || ast->kind == AST_STAR) &&
                        value->arg_count == value->type.child_count && value->kind == EXPR_CALL &&
                        strcmp(value->function->name, "row") == 0;
    return is_whole_row || strcmp(value->type.children[0].name, "f1") == 0;
}

bool build_row_is_null(const ExprBuilder *builder, const Expr *row, bool negated,
                       const Expr **out) {
    ExprList fields = {0};
    return add_fields_of(builder, row, &fields) && build_null_tests(builder, fields, negated, out);
}

static bool bind_row_in_list(const Clause *clause, const AstExpr *ast, ExprList fields,
                             const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    ExprList cells = {0};
    for (uint32_t i = 1; i < ast->args.count; i++) {
        uint32_t first = cells.count;
        TRY(bind_fields(clause, ast->args.items[i], &cells));
        TRY(check_same_width(&builder, fields.count, cells.count - first));
    }
    TRY(build_row_set(&builder, fields, cells, out));
    if (*out) return true;
    ExprList terms = {0}, row = {.count = fields.count};
    for (uint32_t i = 0; i + 1 < ast->args.count; i++) {
        if (row.count > 0) row.items = cells.items + (size_t)i * row.count;
        const Expr *term = NULL;
        TRY(build_row_compare(&builder, COMPARE_EQUAL, fields, row, &term));
        TRY(PLAN_PUSH(clause->binder->planner, &terms, term));
    }
    return give_junction(&builder, EXPR_OR, terms, out);
}

static bool bind_row_between(const Clause *clause, const AstExpr *ast, ExprList fields,
                             const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    ExprList ends[2] = {0};
    for (size_t i = 0; i < 2; i++)
        TRY(bind_fields(clause, ast->args.items[i + 1], &ends[i]));
    const Expr *ways[2];
    uint32_t way_count = ast->symmetric ? 2 : 1;
    for (uint32_t i = 0; i < way_count; i++) {
        const Expr *tests[2];
        TRY(build_row_compare(&builder, COMPARE_GREATER_EQUAL, fields, ends[i], &tests[0]));
        TRY(build_row_compare(&builder, COMPARE_LESS_EQUAL, fields, ends[1 - i], &tests[1]));
        TRY(ways[i] = build_junction(&builder, EXPR_AND, tests, 2));
    }
    return give_junction(&builder, EXPR_OR, (ExprList){.items = ways, .count = way_count}, out);
}

// A row beside any other value is a value itself, and compares as a struct.
bool is_row_predicate(const AstExpr *ast) {
    CompareOp op;
    bool compares =
        ast->kind == AST_OPERATOR && ast->args.count == 2 && find_comparison(ast->text, &op);
    TRY(compares || ast->kind == AST_IS_NULL || ast->kind == AST_IS_DISTINCT ||
        ast->kind == AST_IN_LIST || ast->kind == AST_BETWEEN);
    for (uint32_t i = 0; i < ast->args.count; i++) {
        AstExprKind kind = ast->args.items[i]->kind;
        TRY(kind == AST_ROW || (compares && i == 1 && kind == AST_SUBQUERY));
    }
    return true;
}

bool bind_row_predicate(const Clause *clause, const AstExpr *ast, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    ExprList fields = {0};
    TRY(bind_fields(clause, ast->args.items[0], &fields));
    switch (ast->kind) {
    case AST_OPERATOR: return bind_row_operator(clause, ast, fields, out);
    case AST_IS_NULL: return build_null_tests(&builder, fields, ast->negated, out);
    case AST_IN_LIST: TRY(bind_row_in_list(clause, ast, fields, out)); break;
    case AST_BETWEEN: TRY(bind_row_between(clause, ast, fields, out)); break;
    default:
        TRY(compare_with(clause, ast->position, COMPARE_DISTINCT, fields, ast->args.items[1], out));
    }
    if (ast->negated) *out = build_not(&builder, *out);
    return *out != NULL;
}
