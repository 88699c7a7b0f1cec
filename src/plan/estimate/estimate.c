// Estimates each kind of node from its inputs.
#include "plan/estimate/estimate.h"

#include <math.h>

#include "plan/annotate/annotate.h"
#include "plan/estimate/condition.h"
#include "plan/estimate/join.h"
#include "plan/estimate/scan.h"
#include "plan/recursion.h"

enum { GUESSED_EXPANSION = 10 }; // The rows that a set function makes from one.

// A recursion is taken to run this many steps, each on this many times the rows of its start.
enum { GUESSED_STEPS = 10, GUESSED_GROWTH = 10 };

// More than any table has, so that no join tries to build on a recursion that never ends.
#define ENDLESS_ROWS 1e15
// How many sources of group keys are told apart. Keys from further ones count as independent.
enum { MAX_KEY_SOURCES = 16 };

bool estimator_init(Estimator *estimator, const Planner *planner) {
    *estimator = (Estimator){.planner = planner};
    TRY(estimator->columns = planner_column_table(planner, sizeof(ValueEstimate)));
    TRY(estimator->shares = planner_column_table(planner, sizeof(ColumnShares)));
    estimator->shared_rows =
        arena_array(planner->arena, planner->plan->share_count, sizeof(double), planner->err);
    return estimator->shared_rows != NULL;
}

static void mark_conditions(bool *marks, ExprList conditions) {
    for (uint32_t i = 0; i < conditions.count; i++)
        expr_mark_columns(conditions.items[i], marks);
}

// Marks what conditions and group keys read, and what that is made from.
static void mark_tested(bool *marks, const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN: mark_conditions(marks, node->scan.filters); break;
    case PLAN_FILTER: mark_conditions(marks, node->filter.conditions); break;
    case PLAN_JOIN: mark_conditions(marks, node->join.conditions); break;
    case PLAN_AGGREGATE:
        for (uint32_t i = 0; i < node->aggregate.keys.count; i++)
            expr_mark_columns(node->aggregate.keys.items[i].expr, marks);
        break;
    case PLAN_PROJECT:
        for (uint32_t i = 0; i < node->outputs.count; i++)
            if (marks[node->outputs.items[i]])
                expr_mark_columns(node->project.exprs.items[i], marks);
        break;
    case PLAN_REUSE:
        for (uint32_t i = 0; i < node->outputs.count; i++)
            marks[node->reuse.sources.items[i]] |= marks[node->outputs.items[i]];
        break;
    case PLAN_UNION:
        for (uint32_t input = 0; input < node->inputs.count; input++)
            for (uint32_t i = 0; i < node->outputs.count; i++)
                marks[node->union_all.sources.items[input].items[i]] |=
                    marks[node->outputs.items[i]];
        break;
    case PLAN_WINDOW:
        for (uint32_t i = 0; i < node->window.partition.count; i++)
            marks[node->window.partition.items[i]] = true;
        break;
    case PLAN_RECURSION:
    case PLAN_RECEIVE:
    case PLAN_VALUES:
    case PLAN_EXPAND:
    case PLAN_NUMBER:
    case PLAN_SORT:
    case PLAN_LIMIT:
    case PLAN_SHARE: break;
    }
    for (uint32_t i = 0; i < node->inputs.count; i++)
        mark_tested(marks, node->inputs.items[i]);
}

bool estimator_use_samples(Estimator *estimator, ColumnCache *cache,
                           const struct Workers *workers) {
    TRY(estimator->is_tested = planner_column_table(estimator->planner, sizeof(bool)));
    mark_tested(estimator->is_tested, estimator->planner->plan->root);
    estimator->cache = cache;
    estimator->workers = workers;
    return true;
}

// A column that the node makes, with another value in each row as far as its bounds allow.
static void describe_new_column(Estimator *estimator, const PlanNode *node, ColumnId column,
                                double rows) {
    Bounds bounds = estimator->planner->plan->columns.items[column].bounds;
    double distinct = fmax(1, fmin(rows, range_size(bounds)));
    estimator->columns[column] = (ValueEstimate){.distinct = distinct,
                                                 .domain = distinct,
                                                 .source = node,
                                                 .source_rows = rows,
                                                 .surviving_rows = rows};
}

// Keys from one source have no more combinations than it has rows left.
static double count_groups(const Estimator *estimator, const AggregatePlan *plan, double rows) {
    ValueEstimate sources[MAX_KEY_SOURCES];
    uint32_t source_count = 0;
    double groups = 1;
    for (uint32_t i = 0; i < plan->keys.count; i++) {
        ValueEstimate key = estimate_value(estimator, plan->keys.items[i].expr);
        uint32_t at = 0;
        while (at < source_count && sources[at].source != key.source)
            at++;
        if (at < source_count) {
            double most = fmax(sources[at].surviving_rows, key.surviving_rows);
            sources[at].distinct = fmax(1, fmin(sources[at].distinct * key.distinct, most));
        } else if (at < MAX_KEY_SOURCES) {
            sources[source_count++] = key;
        } else {
            groups *= key.distinct;
        }
    }
    for (uint32_t i = 0; i < source_count; i++)
        groups *= sources[i].distinct;
    return plan->keys.count > 0 ? clamp_rows(groups, rows) : 1;
}

static double estimate_aggregate(Estimator *estimator, const PlanNode *node) {
    const AggregatePlan *plan = &node->aggregate;
    double groups = count_groups(estimator, plan, node_input(node)->estimated_rows);
    for (uint32_t i = 0; i < plan->keys.count; i++) {
        ValueEstimate key = estimate_value(estimator, plan->keys.items[i].expr);
        key.distinct = fmax(1, fmin(key.distinct, groups));
        key.surviving_rows = groups;
        key.source = node;
        key.source_rows = fmax(groups, key.domain);
        estimator->columns[plan->keys.items[i].output] = key;
    }
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        describe_new_column(estimator, node, plan->aggregates.items[i].output, groups);
    return groups;
}

// Inputs may have the same values or none in common. The estimate lies between those.
static double estimate_union(Estimator *estimator, const PlanNode *node) {
    double rows = 0;
    for (uint32_t input = 0; input < node->inputs.count; input++)
        rows += node->inputs.items[input]->estimated_rows;
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        double total = 0, most = 0, domain = 0;
        for (uint32_t input = 0; input < node->inputs.count; input++) {
            const ValueEstimate *source =
                &estimator->columns[node->union_all.sources.items[input].items[i]];
            total += source->distinct;
            most = fmax(most, source->distinct);
            domain = fmax(domain, source->domain);
        }
        describe_new_column(estimator, node, node->outputs.items[i], rows);
        ValueEstimate *value = &estimator->columns[node->outputs.items[i]];
        value->distinct = fmax(1, fmin(value->distinct, (total + most) / 2));
        value->domain = fmax(value->distinct, domain);
        value->source_rows = fmax(rows, value->domain);
    }
    return rows;
}

// A rank takes as many values as a partition has rows.
static void describe_window(Estimator *estimator, const PlanNode *node, double rows) {
    const WindowPlan *plan = &node->window;
    double partitions = 1;
    for (uint32_t i = 0; i < plan->partition.count; i++)
        partitions *= estimator->columns[plan->partition.items[i]].distinct;
    for (uint32_t i = 0; i < plan->calls.count; i++) {
        const WindowCall *call = &plan->calls.items[i];
        describe_new_column(estimator, node, call->output, rows);
        WindowKind kind = call->function.kind;
        ValueEstimate *value = &estimator->columns[call->output];
        if (kind == WINDOW_ROW_NUMBER || kind == WINDOW_RANK || kind == WINDOW_DENSE_RANK)
            value->distinct = value->domain = fmax(1, rows / partitions);
    }
}

static double describe_recursion(Estimator *estimator, const PlanNode *node, double rows) {
    for (uint32_t i = 0; i < node->recursion.columns.count; i++)
        describe_new_column(estimator, node, node->recursion.columns.items[i], rows);
    return rows;
}

static double estimate_recursion(Estimator *estimator, const PlanNode *node) {
    double step_rows = node->inputs.items[RECURSION_STEP]->estimated_rows;
    double rows = node_input(node)->estimated_rows + step_rows * GUESSED_STEPS;
    describe_recursion(estimator, node, rows);
    return recursion_is_endless(node) ? ENDLESS_ROWS : rows;
}

static double apply_conditions(Estimator *estimator, ExprList conditions, double rows,
                               double share) {
    narrow_columns(estimator, conditions, share);
    return clamp_rows(rows * share, rows);
}

static double estimate_rows(Estimator *estimator, const PlanNode *node) {
    double input = node->inputs.count > 0 ? node_input(node)->estimated_rows : 0;
    const ColumnId *outputs = node->outputs.items;
    switch (node->kind) {
    case PLAN_SCAN:
        if (node->inputs.count > 0) {
            estimate_scan(estimator, node); // It describes the columns.
            return input;
        }
        return apply_conditions(estimator, node->scan.filters, (double)node->scan.table->row_count,
                                estimate_scan(estimator, node));
    case PLAN_FILTER:
        return apply_conditions(estimator, node->filter.conditions, input,
                                conditions_share(estimator, node->filter.conditions));
    case PLAN_RECEIVE: return node->estimated_rows;
    case PLAN_VALUES:
        for (uint32_t i = 0; i < node->outputs.count; i++)
            describe_new_column(estimator, node, outputs[i], node->values.row_count);
        return node->values.row_count;
    case PLAN_PROJECT:
        for (uint32_t i = 0; i < node->outputs.count; i++)
            estimator->columns[outputs[i]] =
                estimate_value(estimator, node->project.exprs.items[i]);
        return input;
    case PLAN_REUSE:
        for (uint32_t i = 0; i < node->outputs.count; i++)
            estimator->columns[outputs[i]] = estimator->columns[node->reuse.sources.items[i]];
        return estimator->shared_rows[node->reuse.id];
    case PLAN_JOIN:
        if (node->join.kind == JOIN_MARK)
            describe_new_column(estimator, node, node->join.mark, input);
        return estimate_join(estimator, node);
    case PLAN_AGGREGATE: return estimate_aggregate(estimator, node);
    case PLAN_EXPAND:
        for (uint32_t i = 0; i < node->expand.generators.count; i++)
            describe_new_column(estimator, node, node->expand.generators.items[i].output,
                                input * GUESSED_EXPANSION);
        return input * GUESSED_EXPANSION;
    case PLAN_NUMBER: describe_new_column(estimator, node, node->numbering.output, input); break;
    case PLAN_WINDOW: describe_window(estimator, node, input); break;
    case PLAN_UNION: return estimate_union(estimator, node);
    case PLAN_RECURSION: return estimate_recursion(estimator, node);
    case PLAN_SORT: return fmin(input, (double)node->sort.limit);
    case PLAN_LIMIT:
        return fmin(fmax(0, input - (double)node->limit.offset), (double)node->limit.limit);
    case PLAN_SHARE: break;
    }
    return input;
}

void estimate_node(Estimator *estimator, PlanNode *node) {
    double rows = estimate_rows(estimator, node);
    if (node->estimated_rows == 0) node->estimated_rows = rows;
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        ValueEstimate *value = &estimator->columns[node->outputs.items[i]];
        *value = value_among(*value, node->estimated_rows);
    }
}

void estimate_shared(Estimator *estimator, const PlanNode *node) {
    if (node->kind == PLAN_SHARE)
        estimator->shared_rows[node->share.id] = node->inputs.items[1]->estimated_rows;
    if (node->kind == PLAN_RECURSION)
        estimator->shared_rows[node->recursion.id] =
            describe_recursion(estimator, node, node_input(node)->estimated_rows * GUESSED_GROWTH);
}

static void estimate_tree(Estimator *estimator, PlanNode *node) {
    for (uint32_t turn = 0; turn < node->inputs.count; turn++) {
        estimate_tree(estimator, node->inputs.items[node_input_at_turn(node, turn)]);
        if (turn == 0) estimate_shared(estimator, node);
    }
    estimate_node(estimator, node);
}

bool annotate_estimates(const Planner *planner) {
    Estimator estimator;
    TRY(estimator_init(&estimator, planner));
    estimate_tree(&estimator, planner->plan->root);
    return true;
}
