// Stages a grouping. Unless its groups lie together already, each task reduces its own rows, and
// the tasks that then get each group combine the results. Where that would not reduce them, the
// rows themselves are sent.
#include <math.h>

#include "base/transient.h"
#include "expr/aggregates/ops.h"
#include "plan/estimate/condition.h"
#include "plan/stages/part.h"

// Above this share of distinct keys, a partial grouping costs a whole grouping and spares little.
#define MAX_DISTINCT_SHARE 0.7

// A sample misses most rare values of a skewed column, so only a small count is believed.
enum { MAX_SAMPLED_GROUPS = 1024 };

bool aggregate_may_vary(const AggregateCall *call, bool is_unordered) {
    call = aggregate_origin(call);
    if (call->flags & AGGREGATE_FOLLOWS_ORDER) return is_unordered;
    // These depend on which worker had which rows.
    return call->flags & AGGREGATE_ROUNDS || strcmp(call->name, "any_value") == 0 ||
           strcmp(call->name, "approx_quantile") == 0;
}

// ---- Choosing

static bool keeps_rows(const AggregatePlan *plan) {
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        if (aggregate_origin(&plan->aggregates.items[i].call)->ops->bag_item) return true;
    return false;
}

// A volatile key would differ between the exchange and the grouping. And states that another
// grouping combines must agree on the order of all the rows, not only of their own group's.
static bool can_hash_rows(const AggregatePlan *plan) {
    for (uint32_t i = 0; i < plan->keys.count; i++)
        if (expr_is_volatile(plan->keys.items[i].expr)) return false;
    for (uint32_t i = 0; i < plan->aggregates.count; i++) {
        const AggregateCall *call = &plan->aggregates.items[i].call;
        if (aggregate_exports_state(call) && call->flags & AGGREGATE_FOLLOWS_ORDER) return false;
    }
    return plan->keys.count > 0;
}

// What samples tell of the keys that come straight from a table.
typedef struct KeySample {
    double groups;  // Infinite unless all do.
    bool is_unique; // One of them nearly is.
} KeySample;

// The scan whose column the key is, or NULL.
static const ScanPlan *find_scan(const PlanNode *node, const Expr *key, ColumnId *column) {
    if (!key_column(key, column)) return NULL;
    for (; node->kind == PLAN_PROJECT || node->kind == PLAN_FILTER; node = node_input(node))
        if (node->kind == PLAN_PROJECT && !key_column(node_definition(node, *column), column))
            return NULL;
    return node->kind == PLAN_SCAN ? &node->scan : NULL;
}

static bool sample_key(const Planner *planner, const PlanNode *input, const Expr *key,
                       KeySample *out) {
    ColumnId column;
    const ScanPlan *scan = find_scan(input, key, &column);
    const uint32_t *position =
        scan ? &scan->positions.items[column_list_find(scan->columns, column)] : NULL;
    if (!scan || !scan->table->ops->sample || *position == ROW_ID_POSITION) {
        out->groups = INFINITY;
        return true;
    }
    ScanRequest request = {.positions = position,
                           .columns = {.items = &column, .count = 1},
                           .batch_rows = BATCH_MAX_ROWS};
    ColumnSample values = {0};
    TableSample sample = {.columns = &values};
    Arena *scratch = arena_child(planner->arena, NULL, planner->err);
    TRY(scratch);
    bool is_read = scan->table->ops->sample(scan->table, &request, scratch, &sample, planner->err);
    arena_release(scratch);
    if (!is_read) { // The scan itself may never come to a damaged page.
        out->groups = INFINITY;
        return !error_is_transient(planner->err);
    }
    Bounds bounds = planner->plan->columns.items[column].bounds;
    values.distinct = fmin(values.distinct, range_size(bounds));
    // The opening rows of a column that follows the table's order say little of the rest.
    out->groups *= values.is_clustered ? INFINITY : fmax(values.distinct, 1);
    out->is_unique |= values.distinct > MAX_DISTINCT_SHARE * (double)scan->table->row_count;
    return true;
}

// The planner samples only for joins, so this also corrects the node's estimate.
static bool would_reduce(const Stager *stager, PlanNode *node, bool *out) {
    const AggregatePlan *plan = &node->aggregate;
    *out = !keeps_rows(plan);
    if (node_is_total(node) || are_few(stager, node->estimated_rows)) return true;
    KeySample keys = {.groups = 1};
    for (uint32_t i = 0; i < plan->keys.count && !keys.is_unique; i++)
        TRY(sample_key(&stager->planner, node_input(node), plan->keys.items[i].expr, &keys));
    if (keys.groups <= MAX_SAMPLED_GROUPS && !keys.is_unique)
        node->estimated_rows = fmin(node->estimated_rows, keys.groups);
    if (keys.is_unique && can_hash_rows(plan) && plan->limit.count == 0) *out = false;
    return true;
}

// ---- Splitting

static bool split_call(const Planner *planner, const PlanAggregate *whole, PlanNode *partial,
                       PlanNode *combining) {
    ExprBuilder builder = planner_builder(planner, 0);
    PlanAggregate lower = {.filter = whole->filter}, upper = {.output = whole->output};
    TRY(build_partial_aggregate(&builder, &whole->call, &lower.call));
    TRY(column_new(planner, lower.call.name, lower.call.type, &lower.output));
    ColumnInfo *columns = planner->plan->columns.items;
    Bounds arg = lower.call.arg_count > 0 ? expr_bounds(lower.call.args[0], columns) : (Bounds){0};
    bool may_be_empty = node_is_total(partial) || whole->filter;
    columns[lower.output].bounds = aggregate_bounds(&lower.call, arg, may_be_empty);

    const Expr *results = column_expr(planner, lower.output, 0);
    TRY(results && build_combining_aggregate(&builder, &whole->call, results, &upper.call));
    return PLAN_PUSH(planner, &partial->aggregate.aggregates, lower) &&
           PLAN_PUSH(planner, &partial->outputs, lower.output) &&
           PLAN_PUSH(planner, &combining->aggregate.aggregates, upper);
}

// Adds the partial grouping to the part, and turns `node` into the combining one.
static bool reduce(Stager *stager, PlanNode *node, Part *part) {
    const Planner *planner = &stager->planner;
    AggregatePlan whole = node->aggregate;
    PlanNode partial = {.kind = PLAN_AGGREGATE, .aggregate.keys = whole.keys};
    partial.estimated_rows = node->estimated_rows * part->task_count;
    if (whole.keys.count > 0)
        partial.estimated_rows = fmin(partial.estimated_rows, part->root->estimated_rows);
    node->aggregate = (AggregatePlan){.limit = whole.limit};
    for (uint32_t i = 0; i < whole.keys.count; i++) {
        ColumnId column = whole.keys.items[i].output;
        GroupKey key = {.expr = column_expr(planner, column, 0), .output = column};
        TRY(key.expr && PLAN_PUSH(planner, &node->aggregate.keys, key));
        TRY(PLAN_PUSH(planner, &partial.outputs, column));
    }
    for (uint32_t i = 0; i < whole.aggregates.count; i++)
        TRY(split_call(planner, &whole.aggregates.items[i], &partial, node));

    // Any few keys will do, but a group's aggregates need the rows of all tasks.
    if (whole.limit.count > 0 && !whole.limit.is_ranked && whole.aggregates.count == 0) {
        partial.aggregate.limit = whole.limit;
        part->is_unrepeatable = true;
    }
    part->is_unordered |= whole.keys.count > 0;
    return part_add_new(stager, part, partial);
}

static bool list_keys(const Planner *planner, const AggregatePlan *plan, ExprList *out) {
    *out = (ExprList){0};
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(PLAN_PUSH(planner, out, plan->keys.items[i].expr));
    return true;
}

static bool bring_groups_together(Stager *stager, PlanNode *node, Part *part) {
    ExprList keys;
    TRY(list_keys(&stager->planner, &node->aggregate, &keys));
    if (part_keeps_together(part, keys)) return true;
    const char *obstacle = fragment_obstacle(node);
    if (obstacle) return part_gather(stager, part, obstacle);

    bool reduces;
    TRY(would_reduce(stager, node, &reduces));
    if (!reduces && !can_hash_rows(&node->aggregate))
        return part_gather(stager, part, "an aggregate needs all the rows");
    if (!reduces) return part_hash(stager, part, keys);

    TRY(reduce(stager, node, part));
    if (node_is_total(node)) return part_gather(stager, part, "combines the totals");
    if (are_few(stager, node->estimated_rows))
        return part_gather(stager, part, "combines few groups");
    return list_keys(&stager->planner, &node->aggregate, &keys) && part_hash(stager, part, keys);
}

static bool reads_table(const PlanNode *node) {
    while (node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT)
        node = node_input(node);
    return node->kind == PLAN_SCAN;
}

bool stage_aggregate(Stager *stager, const PlanNode *node, Part *part) {
    const AggregatePlan *plan = &node->aggregate;
    bool may_vary = plan->limit.count > 0 && !plan->limit.is_ranked;
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        may_vary |= aggregate_may_vary(&plan->aggregates.items[i].call, part->is_unordered);

    PlanNode last = *node;
    // A family's groups, and its rows, may lie in several tasks.
    if (part_is_spread(part) && plan->limit.family_keys > 0) last.aggregate.limit = (GroupLimit){0};
    TRY(bring_groups_together(stager, &last, part));
    last.aggregate.limit.can_repeat_input &= reads_table(part->root);
    TRY(part_add(stager, part, &last));
    part->is_unrepeatable |= may_vary;
    part->is_unordered = plan->keys.count > 0;
    part->may_be_endless = false;
    return true;
}
