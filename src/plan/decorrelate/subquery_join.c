// Says each kind of subquery as a dependent join, after taking off it what the join can do without.
#include "plan/decorrelate/subquery_join.h"
#include "expr/functions/general/clauses.h"
#include "plan/aggregate.h"
#include "plan/conditions.h"
#include "plan/decorrelate/inspect.h"
#include "plan/replace.h"
#include "plan/stack.h"

// An inlined select list may be repeated, as by BETWEEN, and so double at each level of nesting.
enum { MAX_INLINED_NODES = 100 };

// Takes the projection off the top of the plan and into the expressions that read it.
static bool inline_projection(const Planner *planner, Subquery *subquery, ExprList readers) {
    const PlanNode *project = subquery->plan;
    Replacements definitions = {.planner = planner};
    for (uint32_t i = 0; i < project->outputs.count; i++)
        TRY(replacements_add(&definitions, project->outputs.items[i],
                             project->project.exprs.items[i]));
    for (uint32_t i = 0; i < readers.count; i++)
        TRY(replace_in_expr(&definitions, &readers.items[i]));
    subquery->plan = node_input(project);
    return true;
}

// The guard is of use only to a correlated plan that can fail, and costs it a domain.
static bool join_guarded(const Planner *planner, const Subquery *subquery, JoinPlan plan,
                         const Expr *guard, PlanNode **rows) {
    bool needs_guard = false;
    if (guard && subquery->is_correlated)
        TRY(tree_is_delicate(planner, subquery->plan, &needs_guard));
    DependentJoin join = {
        .join = plan, .right = subquery->plan, .guard = needs_guard ? guard : NULL};
    return join_dependent(planner, join, rows);
}

// ---- Scalar subqueries

// Makes each result NULL unless `condition` holds.
static bool give_only_if(const Planner *planner, const Expr *condition, ExprList results) {
    ExprBuilder builder = planner_builder(planner, condition->position);
    for (uint32_t i = 0; i < results.count; i++)
        TRY(results.items[i] = build_null_unless(&builder, condition, results.items[i]));
    return true;
}

static bool is_filtered_row(const PlanNode *node) {
    return node->kind == PLAN_FILTER && node_gives_one_row(node_input(node));
}

static bool inline_filter(const Planner *planner, Subquery *subquery) {
    ExprBuilder builder = planner_builder(planner, subquery->position);
    ExprList conditions = subquery->plan->filter.conditions;
    const Expr *condition = build_junction(&builder, EXPR_AND, conditions.items, conditions.count);
    subquery->plan = node_input(subquery->plan);
    return condition && give_only_if(planner, condition, subquery->results);
}

// Reduces the plan to one row, which has the number of rows and the values of any.
static bool count_rows(const Planner *planner, Subquery *subquery) {
    if (!subquery->is_correlated)
        TRY(stack_limit(planner, (LimitPlan){.limit = 2}, &subquery->plan));
    ColumnSet own;
    ColumnList read;
    TRY(column_set_of(planner, subquery->plan->outputs, &own));
    TRY(exprs_read_columns(planner, subquery->results, &read));
    PlanNode *total = subquery->plan = node_new(planner, PLAN_AGGREGATE, subquery->plan);
    TRY(total);

    Replacements values = {.planner = planner};
    for (uint32_t i = 0; i < read.count; i++) {
        if (!column_set_has(own, read.items[i])) continue;
        const Expr *value = column_expr(planner, read.items[i], subquery->position);
        TRY(value && aggregate_add_call(planner, total, "any_value", value, &value));
        TRY(replacements_add(&values, read.items[i], value));
    }
    for (uint32_t i = 0; i < subquery->results.count; i++)
        TRY(replace_in_expr(&values, &subquery->results.items[i]));

    ExprBuilder builder = planner_builder(planner, subquery->position);
    const Expr *count = NULL;
    TRY(aggregate_add_call(planner, total, "count", NULL, &count));
    const Expr *has_row =
        build_bound_call(&builder, &has_one_row_function, type_of(TYPE_BOOL), &count, 1);
    return has_row && give_only_if(planner, has_row, subquery->results);
}

// Once inlined, the select list is computed only for the rows that use it, and does not hinder
// pulling up. That of an uncorrelated subquery is better computed once, unless it has a guard.
static bool should_inline(const Subquery *subquery, const Expr *guard) {
    const PlanNode *plan = subquery->plan;
    if (plan->kind != PLAN_PROJECT) return false;
    if (subquery->is_correlated) return true;
    for (uint32_t i = 0; i < plan->project.exprs.count; i++) {
        const Expr *expr = plan->project.exprs.items[i];
        if (expr_is_volatile(expr) || (!guard && expr->descendants > MAX_INLINED_NODES))
            return false;
    }
    return guard || node_input(plan)->kind == PLAN_VALUES;
}

static bool join_scalar(const Planner *planner, Subquery *subquery, const Expr *guard,
                        PlanNode **rows) {
    TRY(column_exprs(planner, subquery->columns, &subquery->results));
    bool is_inlined = should_inline(subquery, guard);
    if (is_inlined) {
        TRY(inline_projection(planner, subquery, subquery->results));
        if (subquery->is_correlated && is_filtered_row(subquery->plan))
            TRY(inline_filter(planner, subquery));
    }
    // The NULLs of a left join would not carry through an inlined select list.
    if (is_inlined ? !node_gives_one_row(subquery->plan)
                   : !node_gives_at_most_one_row(subquery->plan))
        TRY(count_rows(planner, subquery));
    return join_guarded(planner, subquery, (JoinPlan){.kind = JOIN_LEFT}, guard, rows);
}

// ---- EXISTS and ANY

// Whether the node has rows just if its input has.
static bool keeps_existence(const PlanNode *node) {
    if (node->kind == PLAN_LIMIT) return node->limit.offset == 0 && node->limit.limit > 0;
    return node->kind == PLAN_PROJECT || node->kind == PLAN_SORT || node->kind == PLAN_WINDOW ||
           (node->kind == PLAN_AGGREGATE && !node_is_total(node));
}

static bool trim_exists(const Planner *planner, Subquery *subquery) {
    while (keeps_existence(subquery->plan))
        subquery->plan = node_input(subquery->plan);
    return subquery->is_correlated ||
           stack_limit(planner, (LimitPlan){.limit = 1}, &subquery->plan);
}

static bool trim_any(const Planner *planner, Subquery *subquery) {
    if (subquery->plan->kind == PLAN_SORT) subquery->plan = node_input(subquery->plan);
    if (!subquery->is_correlated || subquery->plan->kind != PLAN_PROJECT) return true;
    return inline_projection(planner, subquery, (ExprList){.items = &subquery->test, .count = 1});
}

static bool trim(const Planner *planner, Subquery *subquery) {
    return subquery->kind == SUBQUERY_ANY ? trim_any(planner, subquery)
                                          : trim_exists(planner, subquery);
}

// Whether the lowest and highest of the subquery's values decide its test.
static bool is_decided_by_extremes(const Subquery *subquery) {
    return subquery->kind == SUBQUERY_ANY && !subquery->is_correlated &&
           subquery->test->kind == EXPR_COMPARE && subquery->test->op != COMPARE_EQUAL;
}

static bool test_extreme(const Planner *planner, const Subquery *subquery, const char *extreme,
                         ExprList *terms) {
    ExprBuilder builder = planner_builder(planner, subquery->position);
    const Expr *args[] = {subquery->test->args[0], NULL};
    TRY(aggregate_add_call(planner, subquery->plan, extreme, subquery->test->args[1], &args[1]));
    const Expr *term = build_node(&builder, *subquery->test, args, 2);
    return term && PLAN_PUSH(planner, terms, term);
}

// x < ANY (y) is: count(*) > 0 AND (x < max(y) OR count(y) < count(*) AND NULL).
static bool join_extremes(const Planner *planner, Subquery *subquery, PlanNode **rows) {
    ExprBuilder builder = planner_builder(planner, subquery->position);
    CompareOp op = subquery->test->op;
    PlanNode *total = subquery->plan = node_new(planner, PLAN_AGGREGATE, subquery->plan);
    TRY(total);
    ExprList terms = {0};
    if (op != COMPARE_GREATER && op != COMPARE_GREATER_EQUAL)
        TRY(test_extreme(planner, subquery, "max", &terms));
    if (op != COMPARE_LESS && op != COMPARE_LESS_EQUAL)
        TRY(test_extreme(planner, subquery, "min", &terms));

    const Expr *count = NULL, *value_count = NULL, *unknown[2], *both[2];
    TRY(aggregate_add_call(planner, total, "count", NULL, &count));
    TRY(aggregate_add_call(planner, total, "count", subquery->test->args[1], &value_count));
    TRY(unknown[0] = build_compare(&builder, COMPARE_LESS, value_count, count));
    TRY(unknown[1] = build_null(&builder, type_of(TYPE_BOOL)));
    const Expr *has_null = build_junction(&builder, EXPR_AND, unknown, 2);
    TRY(has_null && PLAN_PUSH(planner, &terms, has_null));

    const Expr *zero = build_number(&builder, "0");
    TRY(zero && (both[0] = build_compare(&builder, COMPARE_GREATER, count, zero)));
    TRY(both[1] = build_junction(&builder, EXPR_OR, terms.items, terms.count));
    const Expr *result = build_junction(&builder, EXPR_AND, both, 2);
    TRY(result && PLAN_PUSH(planner, &subquery->results, result));
    return stack_join(planner, (JoinPlan){.kind = JOIN_INNER}, total, rows);
}

bool join_subquery(const Planner *planner, Subquery *subquery, const Expr *guard, PlanNode **rows) {
    if (subquery->kind == SUBQUERY_SCALAR) return join_scalar(planner, subquery, guard, rows);
    TRY(trim(planner, subquery));
    if (is_decided_by_extremes(subquery)) return join_extremes(planner, subquery, rows);

    JoinPlan plan = {.kind = JOIN_MARK, .test = subquery->test};
    const char *name = subquery->kind == SUBQUERY_ANY ? "any" : "exists";
    TRY(column_new(planner, name, type_of(TYPE_BOOL), &plan.mark));
    const Expr *mark = column_expr(planner, plan.mark, subquery->position);
    TRY(mark && PLAN_PUSH(planner, &subquery->results, mark));
    return join_guarded(planner, subquery, plan, guard, rows);
}

bool filter_by_subquery(const Planner *planner, Subquery *subquery, bool negated, PlanNode **rows) {
    TRY(trim(planner, subquery));
    if (is_decided_by_extremes(subquery))
        return join_extremes(planner, subquery, rows) &&
               stack_filter(planner, subquery->results, rows);
    JoinPlan plan = {.kind = negated ? JOIN_ANTI : JOIN_SEMI};
    if (subquery->test) TRY(add_conjuncts(planner, subquery->test, &plan.conditions));
    return join_guarded(planner, subquery, plan, NULL, rows);
}
