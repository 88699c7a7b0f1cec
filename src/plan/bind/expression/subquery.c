// Binds subqueries in expressions, as the calls that plan/subquery.h describes.
#include "plan/subquery.h"

#include "expr/functions/nested/build.h"
#include "plan/aggregate.h"
#include "plan/bind/expression/nested.h"
#include "plan/bind/group/aggregate.h"

// Each becomes a join, and the passes over a plan recurse.
enum { MAX_SUBQUERIES = 1000 };

// A clause whose nested query is being bound.
typedef struct Enclosing {
    const struct Enclosing *parent;
    const Clause *clause;
    ColumnId first_nested; // The columns before this one are from outside the nested query.
} Enclosing;

// A subquery, and the arguments that it has so far.
typedef struct Draft {
    Subquery *subquery;
    BoundQuery query;
    ExprList args;
} Draft;

bool bind_nested_query(const Clause *clause, const AstQuery *query, BoundQuery *out) {
    Binder *binder = clause->binder;
    Enclosing enclosing = {.parent = binder->enclosing,
                           .clause = clause,
                           .first_nested = binder->planner->plan->columns.count};
    binder->enclosing = &enclosing;
    bool ok = bind_query(binder, query, clause->scope, out);
    binder->enclosing = enclosing.parent;
    return ok;
}

// An outer query's aggregate gets its column late, while the nested query is being bound.
static bool reads_nested(const Expr *expr, const Enclosing *level) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (reads_nested(expr->args[i], level)) return true;
    if (expr->kind != EXPR_COLUMN || expr->column < level->first_nested) return false;
    for (; level; level = level->parent)
        if (expr_reads_aggregate(expr, level->clause->grouping)) return false;
    return true;
}

static bool aggregate_reads_nested(const PlanAggregate *aggregate, const Enclosing *level) {
    for (uint32_t i = 0; i < aggregate->call.arg_count; i++)
        if (reads_nested(aggregate->call.args[i], level)) return true;
    return aggregate->filter && reads_nested(aggregate->filter, level);
}

const Clause *aggregate_owner(const Clause *clause, const PlanAggregate *aggregate) {
    if (!aggregate_find_column(aggregate, 0)) return clause;
    const Enclosing *level = clause->binder->enclosing;
    for (; level && !aggregate_reads_nested(aggregate, level); level = level->parent)
        clause = level->clause;
    return clause;
}

static bool add_argument(const Planner *planner, Draft *draft, ColumnId parameter,
                         const Expr *arg) {
    TRY(arg && PLAN_PUSH(planner, &draft->args, arg));
    return PLAN_PUSH(planner, &draft->subquery->parameters, parameter);
}

static bool take_select_list(const Planner *planner, Draft *draft) {
    for (uint32_t i = 0; i < draft->query.columns.columns.count; i++) {
        const NamedColumn *column = &draft->query.columns.columns.items[i];
        TRY(column_check_readable(column, draft->subquery->position, planner->err));
        TRY(PLAN_PUSH(planner, &draft->subquery->columns, column->expr->column));
    }
    return true;
}

static bool begin_subquery(const Clause *clause, const AstExpr *ast, SubqueryKind kind,
                           Draft *draft) {
    const Planner *planner = clause->binder->planner;
    if (++clause->binder->subquery_count > MAX_SUBQUERIES)
        return FAIL_AT(planner->err, ast->position, SQLSTATE_STATEMENT_TOO_COMPLEX,
                       "a statement can have at most %d subqueries in expressions", MAX_SUBQUERIES);
    TRY(bind_nested_query(clause, ast->query, &draft->query));
    ColumnList outer;
    TRY(plan_free_columns(planner, draft->query.node, &outer));
    TRY(draft->subquery = arena_alloc(planner->arena, sizeof(Subquery), planner->err));
    *draft->subquery = (Subquery){.kind = kind,
                                  .position = ast->position,
                                  .plan = draft->query.node,
                                  .is_correlated = outer.count > 0};
    for (uint32_t i = 0; i < outer.count; i++)
        TRY(add_argument(planner, draft, outer.items[i],
                         column_expr(planner, outer.items[i], ast->position)));
    return kind == SUBQUERY_EXISTS || take_select_list(planner, draft);
}

static bool check_width(const Binder *binder, const Draft *draft, uint32_t width,
                        int32_t position) {
    uint32_t columns = draft->subquery->columns.count;
    if (columns == width) return true;
    return FAIL_AT(binder->err, position, SQLSTATE_SYNTAX_ERROR, "subquery has too %s columns",
                   columns > width ? "many" : "few");
}

static bool begin_single_column(const Clause *clause, const AstExpr *ast, Draft *draft) {
    TRY(begin_subquery(clause, ast, SUBQUERY_SCALAR, draft));
    return draft->subquery->columns.count == 1 ||
           FAIL_AT(clause->binder->err, ast->position, SQLSTATE_SYNTAX_ERROR,
                   "subquery must return only one column");
}

// Makes the subquery give one row, with the list of its values.
static bool gather_rows(const Planner *planner, Subquery *subquery) {
    ColumnId *column = &subquery->columns.items[0];
    const Expr *value = column_expr(planner, *column, subquery->position);
    TRY(value && (subquery->plan = node_new(planner, PLAN_AGGREGATE, subquery->plan)));
    TRY(aggregate_add_call(planner, subquery->plan, "array_agg", value, &value));
    *column = value->column;
    planner->plan->columns.items[*column].name = "array";
    return true;
}

bool bind_array_query(const Clause *clause, const AstExpr *ast, const Expr **out) {
    const Planner *planner = clause->binder->planner;
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    Draft draft = {0};
    TRY(begin_single_column(clause, ast, &draft) && gather_rows(planner, draft.subquery));
    const Expr *choices[2];
    TRY(choices[0] = subquery_call(planner, draft.subquery, 0, draft.args));
    TRY(choices[1] = build_list(&builder, choices, 0));
    return (*out = build_coalesce(&builder, choices, 2)) != NULL;
}

bool bind_scalar_subquery(const Clause *clause, const AstExpr *ast, const Expr **out) {
    Binder *binder = clause->binder;
    Draft draft = {0};
    TRY(begin_single_column(clause, ast, &draft));
    binder->last_subquery_name = draft.query.columns.columns.items[0].name;
    *out = subquery_call(binder->planner, draft.subquery, 0, draft.args);
    return *out != NULL;
}

bool bind_row_subquery(const Clause *clause, const AstExpr *comparison, uint32_t width,
                       ExprList *out) {
    const Planner *planner = clause->binder->planner;
    Draft draft = {0};
    TRY(begin_subquery(clause, comparison->args.items[1], SUBQUERY_SCALAR, &draft));
    TRY(check_width(clause->binder, &draft, width, comparison->position));
    for (uint32_t i = 0; i < width; i++) {
        const Expr *field = subquery_call(planner, draft.subquery, i, draft.args);
        TRY(field && PLAN_PUSH(planner, out, field));
    }
    return true;
}

bool bind_exists(const Clause *clause, const AstExpr *ast, const Expr **out) {
    Draft draft = {0};
    TRY(begin_subquery(clause, ast, SUBQUERY_EXISTS, &draft));
    *out = subquery_call(clause->binder->planner, draft.subquery, 0, draft.args);
    return *out != NULL;
}

// Makes each operand an argument, and puts its parameter in its place. A constant stays, so that it
// can take its type from the subquery.
static bool pass_operands(const Planner *planner, Draft *draft, ExprList operands) {
    for (uint32_t i = 0; i < operands.count; i++) {
        const Expr *operand = operands.items[i];
        if (operand->kind == EXPR_CONSTANT) continue;
        ColumnId parameter = 0;
        TRY(column_new(planner, UNNAMED_COLUMN, operand->type, &parameter));
        TRY(add_argument(planner, draft, parameter, operand));
        TRY(operands.items[i] = column_expr(planner, parameter, operand->position));
    }
    return true;
}

// `x op ALL (...)` is `NOT (x opposite ANY (...))`, so ALL gets the opposite test.
static bool build_test(const Binder *binder, const AstExpr *ast, ExprList operands, Draft *draft) {
    ExprBuilder builder = builder_at(binder, ast->position);
    ExprList columns = {0};
    for (uint32_t i = 0; i < operands.count; i++)
        TRY(PLAN_PUSH(binder->planner, &columns, draft->query.columns.columns.items[i].expr));
    const Expr **test = &draft->subquery->test;
    CompareOp op = COMPARE_EQUAL;
    if (find_comparison(ast->text, &op)) {
        TRY(build_row_compare(&builder, op, operands, columns, test)); // An error names `op`.
        return ast->kind == AST_ANY ||
               build_row_compare(&builder, compare_op_negate(op), operands, columns, test);
    }
    if (operands.count != 1)
        return fail_unsupported(binder, ast->position, "this operator between rows");
    const Expr *pair[] = {operands.items[0], columns.items[0]};
    TRY(build_operator(&builder, ast->text, pair, 2, test));
    if ((*test)->type.id != TYPE_BOOL)
        return FAIL_AT(binder->err, ast->position, SQLSTATE_DATATYPE_MISMATCH,
                       "row comparison operator must yield type boolean, not type %s",
                       type_id_name((*test)->type.id));
    if (ast->kind == AST_ALL) *test = build_not(&builder, *test);
    return *test != NULL;
}

bool bind_quantified(const Clause *clause, const AstExpr *ast, const Expr **out) {
    const Binder *binder = clause->binder;
    Draft draft = {0};
    ExprList operands = {0};
    TRY(begin_subquery(clause, ast, SUBQUERY_ANY, &draft));
    TRY(bind_fields(clause, ast->args.items[0], &operands));
    TRY(check_width(binder, &draft, operands.count, ast->position));
    TRY(pass_operands(binder->planner, &draft, operands));
    TRY(build_test(binder, ast, operands, &draft));
    TRY(*out = subquery_call(binder->planner, draft.subquery, 0, draft.args));
    ExprBuilder builder = builder_at(binder, ast->position);
    if (ast->kind == AST_ALL) *out = build_not(&builder, *out);
    return *out != NULL;
}
