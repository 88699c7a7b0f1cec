// Removes the group keys that split no group: constants, repeats, and expressions over columns that
// are keys themselves. A projection above the aggregate gives their values.
#include "plan/aggregate.h"
#include "plan/expr_set.h"
#include "plan/rewrite/rewrite.h"
#include "plan/rewrite/substitute.h"

typedef struct Reducer {
    Substitution *key_columns; // From the input's columns that are keys, to the keys' outputs.
    AggregatePlan reduced;
    ExprSet kept;      // The expressions of `reduced.keys`.
    PlanNode *project; // Over the keys and aggregates alike.
} Reducer;

static bool keep_key(Reducer *reducer, GroupKey key) {
    const Planner *planner = reducer->key_columns->planner;
    TRY(PLAN_PUSH(planner, &reducer->reduced.keys, key));
    TRY(expr_set_append(planner, &reducer->kept, key.expr));
    return project_column(planner, reducer->project, key.output,
                          column_expr(planner, key.output, 0));
}

static bool place_key(Reducer *reducer, GroupKey key, bool must_keep) {
    const Planner *planner = reducer->key_columns->planner;
    if (must_keep || expr_is_volatile(key.expr)) return keep_key(reducer, key);

    uint32_t same = expr_set_find(&reducer->kept, key.expr);
    if (same != NO_ITEM) {
        ColumnId first = reducer->reduced.keys.items[same].output;
        return project_column(planner, reducer->project, key.output,
                              column_expr(planner, first, 0));
    }
    if (key.expr->kind == EXPR_COLUMN || !substitution_covers(reducer->key_columns, key.expr))
        return keep_key(reducer, key);
    TRY(substitution_apply(reducer->key_columns, &key.expr));
    return project_column(planner, reducer->project, key.output, key.expr);
}

static bool define_key_columns(Substitution *key_columns, const AggregatePlan *plan) {
    for (uint32_t i = 0; i < plan->keys.count; i++) {
        GroupKey key = plan->keys.items[i];
        if (key.expr->kind != EXPR_COLUMN || !equal_means_identical(key.expr->type)) continue;
        if (key_columns->definitions[key.expr->column]) continue;
        const Expr *output = column_expr(key_columns->planner, key.output, 0);
        TRY(output);
        TRY(substitution_define(key_columns, key.expr->column, output));
    }
    return true;
}

// Puts the reduced aggregate at `*slot` under its projection. Pruning trims both afterwards.
static bool install(Reducer *reducer, PlanNode **slot) {
    const Planner *planner = reducer->key_columns->planner;
    PlanNode *node = *slot;
    ColumnList wanted = node->outputs;
    node->aggregate = reducer->reduced;
    TRY(aggregate_give_all(planner, node));
    for (uint32_t i = 0; i < node->aggregate.aggregates.count; i++) {
        ColumnId output = node->aggregate.aggregates.items[i].output;
        TRY(project_column(planner, reducer->project, output, column_expr(planner, output, 0)));
    }

    // The node above may depend on the order of the outputs. Merging folds the two projections.
    *slot = node_new(planner, PLAN_PROJECT, reducer->project);
    TRY(*slot);
    for (uint32_t i = 0; i < wanted.count; i++)
        TRY(project_column(planner, *slot, wanted.items[i],
                           column_expr(planner, wanted.items[i], 0)));
    return true;
}

static bool reduce_aggregate(Substitution *key_columns, PlanNode **slot) {
    const AggregatePlan *plan = &(*slot)->aggregate;
    Reducer reducer = {.key_columns = key_columns,
                       .reduced = {.aggregates = plan->aggregates},
                       .project = node_new(key_columns->planner, PLAN_PROJECT, *slot)};
    TRY(reducer.project);
    TRY(define_key_columns(key_columns, plan));
    for (uint32_t i = 0; i < plan->keys.count; i++) {
        // With no key at all, an empty input would give one row instead of none.
        bool is_last_chance = i + 1 == plan->keys.count && reducer.reduced.keys.count == 0;
        TRY(place_key(&reducer, plan->keys.items[i], is_last_chance));
    }
    substitution_clear(key_columns);
    return reducer.reduced.keys.count == plan->keys.count || install(&reducer, slot);
}

static bool reduce_node(Substitution *key_columns, PlanNode **slot) {
    PlanNode *node = *slot;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(reduce_node(key_columns, &node->inputs.items[i]));
    if (node->kind != PLAN_AGGREGATE || node->aggregate.keys.count < 2) return true;
    return reduce_aggregate(key_columns, slot);
}

bool reduce_group_keys(const Planner *planner) {
    Substitution key_columns;
    TRY(substitution_init(&key_columns, planner));
    return reduce_node(&key_columns, &planner->plan->root);
}
