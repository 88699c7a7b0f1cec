// Binds calls of aggregates.
#include "plan/bind/aggregate.h"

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

static bool same_aggregate(const PlanAggregate *a, const PlanAggregate *b) {
    if (strcmp(a->call.name, b->call.name) != 0 || a->call.arg_count != b->call.arg_count)
        return false;
    for (uint32_t i = 0; i < a->call.arg_count; i++)
        if (!same_result(a->call.args[i], b->call.args[i])) return false;
    return same_result(a->filter, b->filter);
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
    if (ast->args.count == 0 && !ast->call->star)
        return FAIL_AT(binder->err, ast->position, SQLSTATE_WRONG_OBJECT_TYPE,
                       "%s(*) must be used to call a parameterless aggregate function",
                       ast->call->name.text);
    if (ast->call->order_by.count > 0)
        return fail_unsupported(binder, ast->position, "ORDER BY in an aggregate");
    return true;
}

bool bind_aggregate(const Clause *clause, const AstExpr *call, const Expr **out) {
    Binder *binder = clause->binder;
    Clause inner = {.binder = binder, .scope = clause->scope};
    ExprList args = {0};
    TRY(bind_exprs(&inner, &call->args, &args));

    PlanAggregate aggregate = {0};
    inner.name = "FILTER";
    if (call->call->filter)
        TRY(bind_condition(&inner, call->call->filter, "FILTER", &aggregate.filter));
    ExprBuilder builder = builder_at(binder, call->position);
    TRY(build_aggregate(&builder, call->call->name.text, args.items, args.count, &aggregate.call));
    clause = aggregate_owner(clause, &aggregate);
    if (!clause->grouping) return fail_misplaced_aggregate(binder, clause->name, call->position);
    TRY(check_aggregate_form(binder, call));

    bool distinct = call->call->distinct && !aggregate_ignores_duplicates(&aggregate.call);
    TRY(add_aggregate(binder->planner, clause->grouping, distinct, &aggregate));
    *out = column_expr(binder->planner, aggregate.output, call->position);
    return *out != NULL;
}
