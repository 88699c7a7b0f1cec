// Gives a finished plan what execution relies on: columns' bounds and nodes' numbers.
#include "plan/annotate/annotate.h"

#include "plan/sides.h"

static void bound_scan(const ScanPlan *scan, ColumnInfo *columns) {
    for (uint32_t i = 0; i < scan->columns.count; i++)
        columns[scan->columns.items[i]].bounds =
            scan->table->ops->bounds(scan->table, scan->positions.items[i]);
}

static void bound_values(const PlanNode *node, ColumnInfo *columns) {
    uint32_t width = node->outputs.count;
    for (uint32_t i = 0; i < node->values.cells.count; i++) {
        Bounds cell = expr_bounds(node->values.cells.items[i], columns);
        Bounds *bounds = &columns[node->outputs.items[i % width]].bounds;
        *bounds = i < width ? cell : bounds_union(*bounds, cell);
    }
}

static void bound_project(const PlanNode *node, ColumnInfo *columns) {
    for (uint32_t i = 0; i < node->outputs.count; i++)
        columns[node->outputs.items[i]].bounds = expr_bounds(node->project.exprs.items[i], columns);
}

static void bound_aggregate(const AggregatePlan *plan, ColumnInfo *columns) {
    for (uint32_t i = 0; i < plan->keys.count; i++)
        columns[plan->keys.items[i].output].bounds = expr_bounds(plan->keys.items[i].expr, columns);
    for (uint32_t i = 0; i < plan->aggregates.count; i++) {
        const PlanAggregate *aggregate = &plan->aggregates.items[i];
        const AggregateCall *call = &aggregate->call;
        Bounds arg = call->arg_count > 0 ? expr_bounds(call->args[0], columns) : (Bounds){0};
        bool may_be_empty = plan->keys.count == 0 || aggregate->filter;
        columns[aggregate->output].bounds = aggregate_bounds(call, arg, may_be_empty);
    }
}

static void bound_join(const PlanNode *node, ColumnInfo *columns) {
    const JoinPlan *join = &node->join;
    if (join->kind == JOIN_MARK) {
        Bounds *mark = &columns[join->mark].bounds;
        *mark = bounds_of_type(type_of(TYPE_BOOL));
        mark->may_be_null = (join->test && expr_bounds(join->test, columns).may_be_null) ||
                            (join->keys.count > 0 && join->keys.items[0].nulls == NULLS_UNKNOWN);
    }
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        if (!join_supplies_nulls(join->kind, side)) continue;
        ColumnList padded = node->inputs.items[side]->outputs;
        for (uint32_t i = 0; i < padded.count; i++)
            columns[padded.items[i]].bounds.may_be_null = true;
    }
}

static void bound_reuse(const PlanNode *node, ColumnInfo *columns) {
    for (uint32_t i = 0; i < node->outputs.count; i++)
        columns[node->outputs.items[i]].bounds = columns[node->reuse.sources.items[i]].bounds;
}

static const Bounds row_number_bounds = {.has_range = true, .min = 1, .max = INT64_MAX};

static Bounds window_call_bounds(const WindowCall *call, const ColumnInfo *columns) {
    const Expr *const *args = call->function.args.items;
    const AggregateCall *aggregate = &call->aggregate.call;
    Bounds bounds = bounds_of_type(columns[call->output].type);
    switch (call->function.kind) {
    case WINDOW_AGGREGATE:
        bounds = aggregate->arg_count > 0 ? expr_bounds(aggregate->args[0], columns) : (Bounds){0};
        return aggregate_bounds(aggregate, bounds, true);
    case WINDOW_ROW_NUMBER:
    case WINDOW_RANK:
    case WINDOW_DENSE_RANK: return row_number_bounds;
    case WINDOW_PERCENT_RANK:
    case WINDOW_CUME_DIST: return (Bounds){.may_be_null = false};
    case WINDOW_LAG:
    case WINDOW_LEAD:
        bounds = bounds_union(expr_bounds(args[0], columns), expr_bounds(args[2], columns));
        break;
    case WINDOW_FIRST_VALUE:
    case WINDOW_LAST_VALUE:
    case WINDOW_NTH_VALUE: bounds = expr_bounds(args[0], columns); break;
    case WINDOW_NTILE: break;
    }
    bounds.may_be_null = true;
    return bounds;
}

static void bound_window(const WindowPlan *plan, ColumnInfo *columns) {
    for (uint32_t i = 0; i < plan->calls.count; i++)
        columns[plan->calls.items[i].output].bounds =
            window_call_bounds(&plan->calls.items[i], columns);
}

static void bound_expand(const ExpandPlan *plan, ColumnInfo *columns) {
    for (uint32_t i = 0; i < plan->generators.count && !plan->keeps_empty_rows; i++)
        if (!plan->generators.items[i].function)
            columns[plan->generators.items[i].output].bounds = row_number_bounds;
}

static void bound_union(const PlanNode *node, ColumnInfo *columns) {
    for (uint32_t input = 0; input < node->inputs.count; input++) {
        for (uint32_t i = 0; i < node->outputs.count; i++) {
            Bounds source = columns[node->union_all.sources.items[input].items[i]].bounds;
            Bounds *bounds = &columns[node->outputs.items[i]].bounds;
            *bounds = input == 0 ? source : bounds_union(*bounds, source);
        }
    }
}

static void bound_node(const PlanNode *node, ColumnInfo *columns) {
    // Backwards, so that what a share keeps comes before its reuses.
    for (uint32_t i = node->inputs.count; i-- > 0;)
        bound_node(node->inputs.items[i], columns);
    switch (node->kind) {
    case PLAN_SCAN: bound_scan(&node->scan, columns); break;
    case PLAN_VALUES: bound_values(node, columns); break;
    case PLAN_PROJECT: bound_project(node, columns); break;
    case PLAN_AGGREGATE: bound_aggregate(&node->aggregate, columns); break;
    case PLAN_JOIN: bound_join(node, columns); break;
    case PLAN_REUSE: bound_reuse(node, columns); break;
    case PLAN_WINDOW: bound_window(&node->window, columns); break;
    case PLAN_UNION: bound_union(node, columns); break;
    case PLAN_EXPAND: bound_expand(&node->expand, columns); break;
    case PLAN_NUMBER: columns[node->numbering.output].bounds = row_number_bounds; break;
    case PLAN_RECURSION: // Its columns feed on themselves, so only their types bound them.
    case PLAN_RECEIVE:
    case PLAN_FILTER:
    case PLAN_SORT:
    case PLAN_SHARE:
    case PLAN_LIMIT: break;
    }
}

static bool computes_from(ExprList exprs, ColumnId column) {
    for (uint32_t i = 0; i < exprs.count; i++)
        if (exprs.items[i]->arg_count > 0 &&
            expr_reads_any(exprs.items[i], column_set_single(column)))
            return true;
    return false;
}

// Bounds cost a visit to each row group, which is most of a look-up in a wide table. A column that
// goes straight from the scan to the result has no use for them.
static void bound_plain_query(const PlanNode *node, const PlanNode *project, ColumnInfo *columns) {
    const ScanPlan *scan = &node->scan;
    for (uint32_t i = 0; i < scan->columns.count; i++) {
        ColumnId column = scan->columns.items[i];
        if (computes_from(scan->filters, column) ||
            (project && computes_from(project->project.exprs, column)))
            columns[column].bounds =
                scan->table->ops->bounds(scan->table, scan->positions.items[i]);
    }
    if (project) bound_project(project, columns);
}

void annotate_bounds(Plan *plan) {
    enum { MAX_PLAIN_COLUMNS = 512 }; // The search for readers is quadratic.
    const PlanNode *project = plan->root->kind == PLAN_PROJECT ? plan->root : NULL;
    const PlanNode *node = project ? node_input(project) : plan->root;
    if (node->kind == PLAN_LIMIT) node = node_input(node);
    if (node->kind == PLAN_SCAN && plan->root->outputs.count <= MAX_PLAIN_COLUMNS)
        bound_plain_query(node, project, plan->columns.items);
    else
        bound_node(plan->root, plan->columns.items);
}

static void number_node(PlanNode *node, uint32_t *count) {
    node->number = (*count)++;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        number_node(node->inputs.items[i], count);
}

void annotate_numbers(Plan *plan) {
    plan->node_count = 0;
    number_node(plan->root, &plan->node_count);
}
