// Binds LIMIT and OFFSET. Constant counts make a PLAN_LIMIT. One that comes from a subquery or an
// enclosing query is known only as the query runs, so the rows are numbered and filtered instead.
#include "expr/functions/general/clauses.h"
#include "expr/simplify/simplify.h"
#include "plan/bind/binder.h"
#include "plan/bind/expression/constant.h"
#include "plan/subquery.h"

static const Expr *find_own_column(const Expr *expr, const PlanNode *input) {
    if (expr->kind == EXPR_COLUMN) return node_has_output(input, expr->column) ? expr : NULL;
    const Expr *found = NULL;
    for (uint32_t i = 0; i < expr->arg_count && !found; i++)
        found = find_own_column(expr->args[i], input);
    return found;
}

bool check_no_variables(const Clause *clause, const Expr *expr, const PlanNode *input) {
    const Expr *column = find_own_column(expr, input);
    if (!column) return true;
    return FAIL_AT(clause->binder->err, column->position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                   "argument of %s must not contain variables", clause->name);
}

static bool bind_count(const Clause *clause, const AstExpr *ast, const PlanNode *input,
                       const Expr **out) {
    return bind_argument(clause, ast, TYPE_INT64, out) && check_no_variables(clause, *out, input);
}

bool bind_limit(Binder *binder, const Scope *scope, const AstQuery *query, const PlanNode *input,
                BoundLimit *out) {
    const AstExpr *asts[] = {query->offset, query->limit};
    Scope without_aliases = *scope;
    without_aliases.list = NULL;
    for (RowCountKind kind = ROW_COUNT_OFFSET; kind <= ROW_COUNT_LIMIT; kind++) {
        Clause clause = {
            .binder = binder, .scope = &without_aliases, .name = row_count_clauses[kind]};
        if (asts[kind]) TRY(bind_count(&clause, asts[kind], input, &out->counts[kind]));
    }
    return true;
}

static bool is_variable(const Expr *count) {
    return count && expr_is_variable(count);
}

static bool has_variable_count(const BoundLimit *limit) {
    return is_variable(limit->counts[ROW_COUNT_OFFSET]) ||
           is_variable(limit->counts[ROW_COUNT_LIMIT]);
}

static bool evaluate_counts(const Planner *planner, const BoundLimit *limit, LimitPlan *out) {
    uint64_t counts[] = {0, NO_LIMIT};
    for (RowCountKind kind = ROW_COUNT_OFFSET; kind <= ROW_COUNT_LIMIT; kind++) {
        if (!limit->counts[kind]) continue;
        Value count;
        TRY(expr_evaluate_constant(limit->counts[kind], planner->arena, &count, planner->err));
        if (count.is_null) continue;
        TRY(row_count_check(kind, count.as.i64, planner->err));
        counts[kind] = (uint64_t)count.as.i64;
    }
    *out = (LimitPlan){.offset = counts[ROW_COUNT_OFFSET], .limit = counts[ROW_COUNT_LIMIT]};
    return true;
}

static bool add_constant_limit(const Planner *planner, const BoundLimit *limit, PlanNode **node) {
    LimitPlan counts;
    TRY(evaluate_counts(planner, limit, &counts));
    if (counts.offset == 0 && counts.limit == NO_LIMIT) return true;
    return stack_limit(planner, counts, node);
}

// The count, or what its absence means.
static bool build_count(const ExprBuilder *builder, const BoundLimit *limit, RowCountKind kind,
                        const Expr **out) {
    Type bigint = type_of(TYPE_INT64);
    Value absent = value_integer(bigint, kind == ROW_COUNT_LIMIT ? INT64_MAX : 0);
    TRY(*out = build_constant(builder, absent));
    if (!limit->counts[kind]) return true;
    const Expr *args[] = {
        build_bound_call(builder, &checked_count_functions[kind], bigint, &limit->counts[kind], 1),
        *out};
    TRY(args[0]);
    *out = build_coalesce(builder, args, 2);
    return *out != NULL;
}

// Keeps the rows whose number less the offset is from 1 to the limit.
static bool add_variable_limit(const Planner *planner, const BoundLimit *limit, PlanNode **node) {
    ExprBuilder builder = planner_builder(planner, 0);
    ColumnId number = 0;
    TRY(stack_numbering(planner, node, &number));
    const Expr *terms[] = {column_expr(planner, number, 0), NULL}, *wanted = NULL;
    TRY(terms[0] && build_count(&builder, limit, ROW_COUNT_OFFSET, &terms[1]));
    TRY(build_count(&builder, limit, ROW_COUNT_LIMIT, &wanted));
    const Expr *place = build_call(&builder, "-", terms, 2);
    TRY(place);
    const Expr *conditions[] = {build_compare(&builder, COMPARE_GREATER, terms[0], terms[1]),
                                build_compare(&builder, COMPARE_LESS_EQUAL, place, wanted)};
    TRY(node_wrap(planner, PLAN_FILTER, node));
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        TRY(conditions[i] && PLAN_PUSH(planner, &(*node)->filter.conditions, conditions[i]));

    // A subquery's join may disturb the order.
    TRY(stack_sort(planner, node));
    return PLAN_PUSH(planner, &(*node)->sort.keys, (SortKey){.column = number});
}

bool add_limit(const Planner *planner, const BoundLimit *limit, PlanNode **node) {
    if (has_variable_count(limit)) return add_variable_limit(planner, limit, node);
    return add_constant_limit(planner, limit, node);
}

// The number of the last row that the counts ask for, or 0 if they ask for none.
static bool constant_last_row(const Planner *planner, const BoundLimit *limit, const Expr **out) {
    LimitPlan counts;
    TRY(evaluate_counts(planner, limit, &counts));
    uint64_t last = counts.limit == 0 ? 0 : counts.offset + MIN(counts.limit, (uint64_t)INT64_MAX);
    ExprBuilder builder = planner_builder(planner, 0);
    *out = build_constant(
        &builder, value_integer(type_of(TYPE_INT64), (int64_t)MIN(last, (uint64_t)INT64_MAX)));
    return *out != NULL;
}

static bool limit_by_variable_rank(const Planner *planner, BoundLimit *limit, const Expr *rank,
                                   PlanNode **node, const Expr **condition) {
    ExprBuilder builder = planner_builder(planner, 0);
    const Expr *terms[] = {rank, NULL}, *wanted = NULL;
    TRY(build_count(&builder, limit, ROW_COUNT_OFFSET, &terms[1]));
    TRY(build_count(&builder, limit, ROW_COUNT_LIMIT, &wanted));
    TRY(add_pass_through(planner, node));
    TRY(add_computed(planner, *node, "offset", &terms[1]));
    TRY(add_computed(planner, *node, "limit", &wanted));
    limit->counts[ROW_COUNT_OFFSET] = terms[1];

    const Expr *place = build_call(&builder, "-", terms, 2);
    const Expr *zero = build_constant(&builder, value_integer(wanted->type, 0));
    TRY(place && zero);
    const Expr *tests[] = {build_compare(&builder, COMPARE_GREATER, wanted, zero),
                           build_compare(&builder, COMPARE_LESS_EQUAL, place, wanted)};
    TRY(tests[0] && tests[1]);
    *condition = build_junction(&builder, EXPR_AND, tests, 2);
    return *condition != NULL;
}

bool limit_by_rank(const Planner *planner, BoundLimit *limit, const Expr *rank, PlanNode **node,
                   const Expr **condition) {
    if (has_variable_count(limit)) {
        TRY(limit_by_variable_rank(planner, limit, rank, node, condition));
    } else {
        ExprBuilder builder = planner_builder(planner, 0);
        const Expr *last = NULL;
        TRY(constant_last_row(planner, limit, &last));
        TRY(*condition = build_compare(&builder, COMPARE_LESS_EQUAL, rank, last));
    }
    limit->counts[ROW_COUNT_LIMIT] = NULL;
    return true;
}
