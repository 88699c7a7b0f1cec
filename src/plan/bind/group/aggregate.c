// Binds calls of aggregates.
#include "plan/bind/group/aggregate.h"

#include "base/hash.h"

static uint64_t hash_aggregate(const PlanAggregate *aggregate) {
    const AggregateCall *call = &aggregate->call;
    uint64_t seed = aggregate->filter ? expr_hash(aggregate->filter) : 0;
    uint64_t hash = hash_bytes(call->name, strlen(call->name), seed);
    for (uint32_t i = 0; i < call->arg_count; i++)
        hash = hash_word(hash + expr_hash(call->args[i]));
    return hash;
}

static bool same_result(const Expr *a, const Expr *b) {
    return a && b ? expr_equal(a, b) && !expr_is_volatile(a) : a == b;
}

bool same_aggregate(const PlanAggregate *a, const PlanAggregate *b) {
    if (a->call.arg_count != b->call.arg_count || !aggregate_same_result(&a->call, &b->call))
        return false;
    for (uint32_t i = 0; i < a->call.arg_count; i++)
        if (!same_result(a->call.args[i], b->call.args[i])) return false;
    return same_result(a->filter, b->filter);
}

const Expr *aggregate_find_column(const PlanAggregate *aggregate, ColumnId from) {
    const Expr *found = aggregate->filter ? expr_find_column(aggregate->filter, from) : NULL;
    for (uint32_t i = 0; !found && i < aggregate->call.arg_count; i++)
        found = expr_find_column(aggregate->call.args[i], from);
    return found;
}

bool expr_reads_aggregate(const Expr *expr, const Grouping *grouping) {
    if (!grouping) return false;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (expr_reads_aggregate(expr->args[i], grouping)) return true;
    if (expr->kind != EXPR_COLUMN || expr->column < grouping->first_output) return false;
    for (uint32_t i = 0; i < grouping->plan.aggregates.count; i++)
        if (grouping->plan.aggregates.items[i].output == expr->column) return true;
    return false;
}

// Sets the aggregate's output.
static bool add_aggregate(const Planner *planner, Grouping *grouping, bool distinct,
                          PlanAggregate *aggregate) {
    uint64_t hash = hash_aggregate(aggregate);
    uint32_t item = hash_index_first(&grouping->aggregates, hash);
    for (; item != NO_ITEM; item = hash_index_next(&grouping->aggregates, item)) {
        const PlanAggregate *known = &grouping->plan.aggregates.items[item];
        if (grouping->is_distinct.items[item] == distinct && same_aggregate(known, aggregate)) {
            aggregate->output = known->output;
            return true;
        }
    }
    TRY(column_new(planner, aggregate->call.name, aggregate->call.type, &aggregate->output));
    TRY(PLAN_PUSH(planner, &grouping->plan.aggregates, *aggregate));
    TRY(PLAN_PUSH(planner, &grouping->is_distinct, distinct));
    return hash_index_add(&grouping->aggregates, hash, planner->arena, planner->err);
}

bool fail_misplaced_aggregate(const Binder *binder, const char *clause_name, int32_t position) {
    if (!clause_name)
        return FAIL_AT(binder->err, position, SQLSTATE_GROUPING_ERROR,
                       "aggregate function calls cannot be nested");
    return FAIL_AT(binder->err, position, SQLSTATE_GROUPING_ERROR,
                   "aggregate functions are not allowed in %s", clause_name);
}

static bool check_aggregate_form(const Binder *binder, const AstExpr *ast) {
    if (ast->args.count == 0 && !ast->call->star && !ast->call->within_group)
        return FAIL_AT(binder->err, ast->position, SQLSTATE_WRONG_OBJECT_TYPE,
                       "%s(*) must be used to call a parameterless aggregate function",
                       ast->call->name.text);
    if (ast->call->variadic)
        return fail_unsupported(binder, ast->position, "VARIADIC in an aggregate");
    return true;
}

static bool bind_sort_keys(const Clause *inner, const AstSortList *keys,
                           AggregateRequest *request) {
    const Planner *planner = inner->binder->planner;
    AggregateOrder *order = arena_array(planner->arena, keys->count, sizeof *order, planner->err);
    TRY(request->order = order);
    for (uint32_t i = 0; i < keys->count; i++) {
        const AstSortKey *key = &keys->items[i];
        const Expr *expr = NULL;
        TRY(request->within_group ? bind_expr(inner, key->expr, &expr)
                                  : bind_value(inner, key->expr, &expr));
        TRY(PLAN_PUSH(planner, &request->keys, expr));
        OrderKey direction = order_key_of(key);
        order[i].descending = direction.descending;
        order[i].nulls_first = direction.nulls_first;
    }
    return true;
}

// An argument counts as it was written or as the function has cast it.
static bool is_argument(const Expr *key, const AggregateRequest *request,
                        const AggregateCall *call) {
    for (uint32_t i = 0; i < request->args.count; i++)
        if (expr_equal(key, request->args.items[i])) return true;
    for (uint32_t i = 0; i < call->arg_count - call->order_count; i++)
        if (expr_equal(key, call->args[i])) return true;
    return false;
}

static bool check_distinct_order(const Binder *binder, const AstCall *ast,
                                 const AggregateRequest *request, const AggregateCall *call) {
    for (uint32_t i = 0; request->distinct && i < request->keys.count; i++)
        if (!is_argument(request->keys.items[i], request, call))
            return FAIL_AT(binder->err, ast_start(ast->order_by.items[i].expr),
                           SQLSTATE_INVALID_COLUMN_REFERENCE,
                           "in an aggregate with DISTINCT, ORDER BY expressions must appear in "
                           "argument list");
    return true;
}

// The row is computed along with each row of the group, so it must be the same for them all.
static bool check_hypothetical_row(const Clause *inner, ExprList values) {
    for (uint32_t i = 0; i < values.count; i++) {
        const Expr *value = values.items[i];
        PlanAggregate reader = {.call = {.args = &value, .arg_count = 1}};
        bool reads_own = expr_find_column(value, 0) && aggregate_owner(inner, &reader) == inner;
        if (reads_own || expr_is_volatile(value))
            return fail_unsupported(inner->binder, value->position,
                                    "a hypothetical row that varies within its query");
    }
    return true;
}

bool bind_aggregate_call(const Clause *inner, const AstExpr *call, PlanAggregate *out,
                         bool *distinct) {
    Binder *binder = inner->binder;
    const AstCall *ast = call->call;
    AggregateRequest request = {
        .name = ast->name.text, .distinct = ast->distinct, .within_group = ast->within_group};
    *out = (PlanAggregate){0};
    TRY(bind_exprs(inner, &call->args, &request.args));
    TRY(bind_sort_keys(inner, &ast->order_by, &request));
    Clause filter = {.binder = binder, .scope = inner->scope, .name = "FILTER"};
    if (ast->filter) TRY(bind_condition(&filter, ast->filter, "FILTER", &out->filter));

    ExprBuilder builder = builder_at(binder, call->position);
    TRY(build_aggregate_call(&builder, &request, &out->call));
    TRY(check_distinct_order(binder, ast, &request, &out->call));
    if (out->call.flags & AGGREGATE_HYPOTHETICAL) TRY(check_hypothetical_row(inner, request.args));
    *distinct = (ast->distinct && !aggregate_ignores_duplicates(&out->call)) ||
                out->call.flags & AGGREGATE_NEEDS_DISTINCT;
    return check_aggregate_form(binder, call);
}

// In a subquery, both an aggregate and one within it can turn out to be the outer query's.
static bool is_nested(const PlanAggregate *aggregate, const Grouping *grouping) {
    for (uint32_t i = 0; i < aggregate->call.arg_count; i++)
        if (expr_reads_aggregate(aggregate->call.args[i], grouping)) return true;
    return aggregate->filter && expr_reads_aggregate(aggregate->filter, grouping);
}

bool bind_aggregate(const Clause *clause, const AstExpr *call, const Expr **out) {
    Binder *binder = clause->binder;
    Clause inner = {.binder = binder, .scope = clause->scope};
    PlanAggregate aggregate;
    bool distinct;
    TRY(bind_aggregate_call(&inner, call, &aggregate, &distinct));
    if (call->call->ignore_nulls)
        return fail_unsupported(binder, call->position, "IGNORE NULLS without OVER");
    clause = aggregate_owner(clause, &aggregate);
    if (!clause->grouping) return fail_misplaced_aggregate(binder, clause->name, call->position);
    if (is_nested(&aggregate, clause->grouping))
        return fail_misplaced_aggregate(binder, NULL, call->position);
    TRY(add_aggregate(binder->planner, clause->grouping, distinct, &aggregate));
    *out = column_expr(binder->planner, aggregate.output, call->position);
    return *out != NULL;
}
