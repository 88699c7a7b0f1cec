// Pushes conditions down towards the scans. Conditions travel as a list in which earlier ones guard
// later ones, so one that can fail stops wherever an earlier one has stopped.
#include "plan/rewrite/conditions.h"
#include "plan/rewrite/rewrite.h"
#include "plan/rewrite/substitute.h"

enum {
    // A condition that passes a computed column computes it a second time, so that must be cheap.
    MAX_REPEATED_OPERATIONS = 4,
    // A condition that passed projection after projection could double in size at each.
    MAX_GROWN_OPERATIONS = 64,
};

static size_t count_operations(const Expr *expr) {
    size_t count = expr->arg_count > 0;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        count += count_operations(expr->args[i]);
    return count;
}

static bool touches_strings(const Expr *expr) {
    if (type_storage(expr->type) == STORAGE_STRING) return true;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (touches_strings(expr->args[i])) return true;
    return false;
}

static bool is_cheap_to_repeat(const Expr *expr) {
    if (expr_is_volatile(expr)) return false;
    return expr->arg_count == 0 ||
           (count_operations(expr) <= MAX_REPEATED_OPERATIONS && !touches_strings(expr));
}

// The list holds no constant that is true, so any constant rejects every row.
static bool rejects_every_row(ExprList conditions) {
    for (uint32_t i = 0; i < conditions.count; i++)
        if (conditions.items[i]->kind == EXPR_CONSTANT) return true;
    return false;
}

static bool lets_conditions_pass(const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN:
    case PLAN_FILTER:
    case PLAN_PROJECT: return true;
    case PLAN_AGGREGATE: return node->aggregate.keys.count > 0;
    case PLAN_SORT: return node->sort.limit == NO_LIMIT;
    case PLAN_VALUES:
    case PLAN_JOIN:
    case PLAN_SHARE:
    case PLAN_REUSE:
    case PLAN_LIMIT: break;
    }
    return false;
}

// Defines the outputs that a condition may read and still pass the node.
static bool define_outputs(Substitution *substitution, const PlanNode *node) {
    if (node->kind == PLAN_PROJECT) {
        for (uint32_t i = 0; i < node->outputs.count; i++) {
            const Expr *expr = node->project.exprs.items[i];
            if (is_cheap_to_repeat(expr))
                TRY(substitution_define(substitution, node->outputs.items[i], expr));
        }
    } else if (node->kind == PLAN_AGGREGATE) {
        for (uint32_t i = 0; i < node->aggregate.keys.count; i++) {
            GroupKey key = node->aggregate.keys.items[i];
            if (is_cheap_to_repeat(key.expr) && equal_means_identical(key.expr->type))
                TRY(substitution_define(substitution, key.output, key.expr));
        }
    }
    return true;
}

// Sets `*out` to the condition as it reads below the node, or to NULL if it cannot go there.
static bool move_below(Substitution *substitution, const PlanNode *node, const Expr *condition,
                       const Expr **out) {
    *out = NULL;
    if (!lets_conditions_pass(node) || expr_is_volatile(condition)) return true;
    const Expr *moved = condition;
    if (node->kind == PLAN_PROJECT || node->kind == PLAN_AGGREGATE) {
        if (!substitution_covers(substitution, condition)) return true;
        TRY(substitution_apply(substitution, &moved));
        size_t size = count_operations(moved);
        if (size > MAX_GROWN_OPERATIONS && size > count_operations(condition)) return true;
    }
    *out = moved;
    return true;
}

static bool split_at_node(Substitution *substitution, const PlanNode *node, ExprList conditions,
                          ExprList *above, ExprList *below) {
    if (conditions.count == 0) return true;
    TRY(define_outputs(substitution, node));
    for (uint32_t i = 0; i < conditions.count; i++) {
        const Expr *moved = NULL;
        TRY(move_below(substitution, node, conditions.items[i], &moved));
        if (moved && (above->count == 0 || !expr_can_fail(moved)))
            TRY(add_conjuncts(substitution->planner, moved, below));
        else
            TRY(PLAN_PUSH(substitution->planner, above, conditions.items[i]));
    }
    substitution_clear(substitution);
    return true;
}

// Takes the filter at `*slot` out of the plan. Its conditions come before those from above it.
static bool absorb_filter(const Planner *planner, PlanNode **slot, ExprList *conditions) {
    ExprList own = (*slot)->filter.conditions, all = {0};
    for (uint32_t i = 0; i < own.count; i++)
        TRY(add_conjuncts(planner, own.items[i], &all));
    for (uint32_t i = 0; i < conditions->count; i++)
        TRY(PLAN_PUSH(planner, &all, conditions->items[i]));
    *conditions = all;
    *slot = node_input(*slot);
    return true;
}

static bool push_into(Substitution *substitution, PlanNode **slot, ExprList conditions) {
    const Planner *planner = substitution->planner;
    while ((*slot)->kind == PLAN_FILTER)
        TRY(absorb_filter(planner, slot, &conditions));
    PlanNode *node = *slot;
    if (rejects_every_row(conditions)) {
        node_become_values(node, 0);
        return true;
    }

    ExprList above = {0}, below = {0};
    TRY(split_at_node(substitution, node, conditions, &above, &below));
    if (node->kind == PLAN_SCAN) node->scan.filters = below;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(push_into(substitution, &node->inputs.items[i], below));
    if (above.count == 0) return true;
    TRY(node_wrap(planner, PLAN_FILTER, slot));
    (*slot)->filter.conditions = above;
    return true;
}

bool push_filters(const Planner *planner) {
    Substitution substitution;
    TRY(substitution_init(&substitution, planner));
    return push_into(&substitution, &planner->plan->root, (ExprList){0});
}
