// Binds aggregates and GROUP BY. Clauses are first bound over the input, with a new column for each
// aggregate; once the keys are known, their expressions are lifted to read the groups instead.
#include "base/hash.h"
#include "plan/bind/binder.h"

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

static bool fail_misplaced(const Binder *binder, const char *clause_name, int32_t position) {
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
    if (!clause->grouping) return fail_misplaced(binder, clause->name, call->position);
    TRY(check_aggregate_form(binder, call));

    bool distinct = call->call->distinct && !aggregate_ignores_duplicates(&aggregate.call);
    TRY(add_aggregate(binder->planner, clause->grouping, distinct, &aggregate));
    *out = column_expr(binder->planner, aggregate.output, call->position);
    return *out != NULL;
}

bool grouping_add_key(Binder *binder, Grouping *grouping, const Expr *key) {
    const Planner *planner = binder->planner;
    // A position or an alias may have brought an aggregate along from the select list.
    const Expr *aggregate = expr_find_column(key, grouping->first_output);
    if (aggregate) return fail_misplaced(binder, "GROUP BY", aggregate->position);
    if (expr_set_find(&grouping->keys, key) != NO_ITEM) return true;

    const char *name =
        key->kind == EXPR_COLUMN ? planner->plan->columns.items[key->column].name : UNNAMED_COLUMN;
    GroupKey group_key = {.expr = key};
    TRY(column_new(planner, name, key->type, &group_key.output));
    TRY(PLAN_PUSH(planner, &grouping->plan.keys, group_key));
    return expr_set_append(planner, &grouping->keys, key);
}

static bool fail_ungrouped(const Relation *relation, const NamedColumn *column, int32_t position,
                           Error *err) {
    return FAIL_AT(err, position, SQLSTATE_GROUPING_ERROR,
                   "column \"%s%s%s\" must appear in the GROUP BY clause or be used in an "
                   "aggregate function",
                   relation->name ? relation->name : "", relation->name ? "." : "", column->name);
}

// For a column that is not a key. One of an enclosing query is the same in every group, and one
// that USING merges may follow from the keys. Any other fails.
static bool lift_column(const Clause *clause, const Expr *column, const Expr **out, Error *err) {
    const Scope *scope = clause->scope;
    for (uint32_t r = 0; r < scope->relations.count; r++) {
        const Relation *relation = &scope->relations.items[r];
        for (uint32_t i = 0; i < relation->columns.columns.count; i++) {
            const NamedColumn *named = &relation->columns.columns.items[i];
            if (!named->expr || named->expr->column != column->column) continue;
            if (!named->merged_from) return fail_ungrouped(relation, named, column->position, err);
            *out = named->merged_from;
            if (grouping_lift(clause, out)) return true;
            err->position = column->position;
            return false;
        }
    }
    return true;
}

static bool lift_node(void *context, const Expr *node, const Expr **out, Error *err) {
    const Clause *clause = context;
    const Grouping *grouping = clause->grouping;
    // A constant stays one even if it is a key, as the list of an IN needs.
    if (node->kind == EXPR_CONSTANT) return true;
    uint32_t key = expr_set_find(&grouping->keys, node);
    if (key != NO_ITEM) {
        ColumnId output = grouping->plan.keys.items[key].output;
        *out = column_expr(clause->binder->planner, output, node->position);
        return *out != NULL;
    }
    if (node->kind != EXPR_COLUMN || node->column >= grouping->first_output) return true;
    return lift_column(clause, node, out, err);
}

bool grouping_lift(const Clause *clause, const Expr **expr) {
    const Planner *planner = clause->binder->planner;
    Clause context = *clause;
    return expr_rewrite(*expr, lift_node, &context, planner->arena, expr, planner->err);
}

bool grouping_add_node(const Planner *planner, const Grouping *grouping, PlanNode **node) {
    const AggregatePlan *plan = &grouping->plan;
    for (uint32_t i = 0; i < grouping->is_distinct.count; i++)
        if (grouping->is_distinct.items[i]) return add_distinct_grouping(planner, grouping, node);
    PlanNode *aggregate = node_new(planner, PLAN_AGGREGATE, *node);
    TRY(aggregate);
    aggregate->aggregate = *plan;
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(PLAN_PUSH(planner, &aggregate->outputs, plan->keys.items[i].output));
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        TRY(PLAN_PUSH(planner, &aggregate->outputs, plan->aggregates.items[i].output));
    *node = aggregate;
    return true;
}
