#include "plan/visit.h"

// ---- Nodes

static bool visit_tree(const Planner *planner, NodeVisitor *visitor, PlanNode **slot) {
    PlanNode *node = *slot;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(visit_tree(planner, visitor, &node->inputs.items[i]));
    return visitor(planner, slot);
}

bool plan_visit_nodes(const Planner *planner, NodeVisitor *visitor) {
    return visit_tree(planner, visitor, &planner->plan->root);
}

// ---- Expressions

static bool visit_list(ExprList list, ExprVisitor *visitor, void *context) {
    for (uint32_t i = 0; i < list.count; i++)
        TRY(visitor(context, &list.items[i]));
    return true;
}

static bool visit_call(const Planner *planner, AggregateCall *call, ExprVisitor *visitor,
                       void *context) {
    if (call->arg_count == 0) return true;
    ExprList args = {.items = (const Expr **)call->args, .count = call->arg_count};
    if (!planner) return visit_list(args, visitor, context);
    args.items = arena_copy(planner->arena, call->args, args.count * sizeof(Expr *), planner->err);
    TRY(args.items);
    call->args = args.items;
    return visit_list(args, visitor, context);
}

static bool visit_aggregate(const Planner *planner, AggregatePlan *plan, ExprVisitor *visitor,
                            void *context) {
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(visitor(context, &plan->keys.items[i].expr));
    for (uint32_t i = 0; i < plan->aggregates.count; i++) {
        PlanAggregate *aggregate = &plan->aggregates.items[i];
        if (aggregate->filter) TRY(visitor(context, &aggregate->filter));
        TRY(visit_call(planner, &aggregate->call, visitor, context));
    }
    return true;
}

static bool visit_window_call(const Planner *planner, WindowCall *call, ExprVisitor *visitor,
                              void *context) {
    const Expr **optional[] = {&call->aggregate.filter, &call->frame.start.offset,
                               &call->frame.end.offset};
    for (size_t i = 0; i < COUNT_OF(optional); i++)
        if (*optional[i]) TRY(visitor(context, optional[i]));
    TRY(visit_list(call->function.args, visitor, context));
    return visit_call(planner, &call->aggregate.call, visitor, context);
}

static bool visit_join(JoinPlan *join, ExprVisitor *visitor, void *context) {
    for (uint32_t i = 0; i < join->keys.count; i++) {
        TRY(visitor(context, &join->keys.items[i].left));
        TRY(visitor(context, &join->keys.items[i].right));
    }
    for (uint32_t i = 0; i < join->ranges.count; i++) {
        TRY(visitor(context, &join->ranges.items[i].left));
        TRY(visitor(context, &join->ranges.items[i].right));
    }
    TRY(visit_list(join->conditions, visitor, context));
    return !join->test || visitor(context, &join->test);
}

bool node_visit_exprs(const Planner *planner, PlanNode *node, ExprVisitor *visitor, void *context) {
    switch (node->kind) {
    case PLAN_SCAN: return visit_list(node->scan.filters, visitor, context);
    case PLAN_VALUES: return visit_list(node->values.cells, visitor, context);
    case PLAN_FILTER: return visit_list(node->filter.conditions, visitor, context);
    case PLAN_EXPAND:
        for (uint32_t i = 0; i < node->expand.generators.count; i++)
            TRY(visit_list(node->expand.generators.items[i].args, visitor, context));
        return true;
    case PLAN_NUMBER: return visit_list(node->numbering.keys, visitor, context);
    case PLAN_PROJECT: return visit_list(node->project.exprs, visitor, context);
    case PLAN_AGGREGATE: return visit_aggregate(planner, &node->aggregate, visitor, context);
    case PLAN_JOIN: return visit_join(&node->join, visitor, context);
    case PLAN_WINDOW:
        for (uint32_t i = 0; i < node->window.calls.count; i++)
            TRY(visit_window_call(planner, &node->window.calls.items[i], visitor, context));
        return true;
    case PLAN_UNION:
    case PLAN_RECURSION:
    case PLAN_SORT:
    case PLAN_SHARE:
    case PLAN_REUSE:
    case PLAN_RECEIVE:
    case PLAN_LIMIT: break;
    }
    return true;
}

// ---- Columns

static bool visit_columns(ColumnList columns, ColumnVisitor *visitor, void *context) {
    for (uint32_t i = 0; i < columns.count; i++)
        TRY(visitor(context, &columns.items[i]));
    return true;
}

static bool visit_sort_keys(SortKey *keys, uint32_t count, ColumnVisitor *visitor, void *context) {
    for (uint32_t i = 0; i < count; i++)
        TRY(visitor(context, &keys[i].column));
    return true;
}

static bool visit_aggregate_columns(AggregatePlan *plan, ColumnVisitor *visitor, void *context) {
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(visitor(context, &plan->keys.items[i].output));
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        TRY(visitor(context, &plan->aggregates.items[i].output));
    return true;
}

static bool visit_window_columns(WindowPlan *plan, ColumnVisitor *visitor, void *context) {
    TRY(visit_columns(plan->partition, visitor, context));
    TRY(visit_sort_keys(plan->order.items, plan->order.count, visitor, context));
    for (uint32_t i = 0; i < plan->calls.count; i++)
        TRY(visitor(context, &plan->calls.items[i].output));
    return true;
}

bool node_visit_columns(PlanNode *node, ColumnVisitor *visitor, void *context) {
    switch (node->kind) {
    case PLAN_SCAN: return visit_columns(node->scan.columns, visitor, context);
    case PLAN_AGGREGATE: return visit_aggregate_columns(&node->aggregate, visitor, context);
    case PLAN_SORT:
        return visit_sort_keys(node->sort.keys.items, node->sort.keys.count, visitor, context);
    case PLAN_JOIN: return node->join.kind != JOIN_MARK || visitor(context, &node->join.mark);
    case PLAN_REUSE: return visit_columns(node->reuse.sources, visitor, context);
    case PLAN_EXPAND:
        for (uint32_t i = 0; i < node->expand.generators.count; i++)
            TRY(visitor(context, &node->expand.generators.items[i].output));
        return true;
    case PLAN_NUMBER: return visitor(context, &node->numbering.output);
    case PLAN_WINDOW: return visit_window_columns(&node->window, visitor, context);
    case PLAN_UNION:
        for (uint32_t i = 0; i < node->union_all.sources.count; i++)
            TRY(visit_columns(node->union_all.sources.items[i], visitor, context));
        return true;
    case PLAN_RECURSION:
        TRY(visit_columns(node->recursion.sources[RECURSION_START], visitor, context));
        TRY(visit_columns(node->recursion.sources[RECURSION_STEP], visitor, context));
        return visit_columns(node->recursion.columns, visitor, context);
    case PLAN_VALUES:
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_LIMIT:
    case PLAN_SHARE:
    case PLAN_RECEIVE: break;
    }
    return true;
}
