// Pushes conditions down towards the scans. Conditions travel as a list in which earlier ones guard
// later ones, so one that can fail stops wherever an earlier one has stopped.
#include "plan/barrier.h"
#include "plan/rewrite/pusher.h"
#include "plan/rewrite/rewrite.h"
#include "plan/stack.h"
#include "plan/union.h"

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
    case PLAN_WINDOW:
    case PLAN_EXPAND:
    case PLAN_SHARE:
    case PLAN_PROJECT: return true;
    case PLAN_AGGREGATE: return node->aggregate.keys.count > 0;
    case PLAN_SORT: return node->sort.limit == NO_LIMIT;
    case PLAN_LIMIT: return node_is_barrier(node);
    case PLAN_UNION:
    case PLAN_RECURSION:
    case PLAN_NUMBER:
    case PLAN_RECEIVE:
    case PLAN_VALUES:
    case PLAN_JOIN:
    case PLAN_REUSE: break;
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

// Whether it reads only input columns, and keeps or drops a window's partitions whole.
static bool reads_only_passing_columns(const PlanNode *node, const Expr *expr) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (!reads_only_passing_columns(node, expr->args[i])) return false;
    if (expr->kind != EXPR_COLUMN) return true;
    if (node->kind == PLAN_EXPAND) return node_has_output(node_input(node), expr->column);
    return window_partitions_by(node, expr->column) && equal_means_identical(expr->type);
}

// Sets `*out` to the condition as it reads below the node, or to NULL if it cannot go there.
static bool move_below(Substitution *substitution, const PlanNode *node, const Expr *condition,
                       const Expr **out) {
    *out = NULL;
    if (!lets_conditions_pass(node) || expr_is_volatile(condition)) return true;
    // A row that expands to none, or that a view leaves out, would have been spared the condition.
    if ((node->kind == PLAN_EXPAND || node->kind == PLAN_LIMIT) && expr_can_fail(condition))
        return true;
    if ((node->kind == PLAN_EXPAND || node->kind == PLAN_WINDOW) &&
        !reads_only_passing_columns(node, condition))
        return true;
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

// `year = 1 AND sum(x) > 0 OR year = 2` stays above its aggregate, but only those years need
// groups.
static bool add_implied_of_keys(Substitution *substitution, const PlanNode *node, ExprList stayed,
                                ExprList *below) {
    const Planner *planner = substitution->planner;
    ColumnList keys = {0}, results = {0};
    for (uint32_t i = 0; i < node->aggregate.keys.count; i++)
        TRY(PLAN_PUSH(planner, &keys, node->aggregate.keys.items[i].output));
    for (uint32_t i = 0; i < node->aggregate.aggregates.count; i++)
        TRY(PLAN_PUSH(planner, &results, node->aggregate.aggregates.items[i].output));
    JoinSides sides = {0};
    TRY(column_set_of(planner, keys, &sides.columns[SIDE_LEFT]));
    TRY(column_set_of(planner, results, &sides.columns[SIDE_RIGHT]));
    ExprList implied = {0};
    for (uint32_t i = 0; i < stayed.count; i++)
        if (stayed.items[i]->kind == EXPR_OR)
            TRY(add_implied(planner, &sides, SIDE_LEFT, stayed.items[i], &implied));
    for (uint32_t i = 0; i < implied.count; i++) {
        const Expr *moved = NULL;
        TRY(move_below(substitution, node, implied.items[i], &moved));
        if (moved && expr_is_harmless(moved)) TRY(add_conjuncts(planner, moved, below));
    }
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
    if (node->kind == PLAN_AGGREGATE) TRY(add_implied_of_keys(substitution, node, *above, below));
    substitution_clear(substitution);
    return true;
}

// A node's own conditions come before those from above it.
static bool prepend_own(Pusher *pusher, ExprList own, ExprList *conditions) {
    ExprList all = {0};
    for (uint32_t i = 0; i < own.count; i++)
        TRY(add_factored(pusher->planner, own.items[i], &all));
    for (uint32_t i = 0; i < all.count; i++)
        note_dropped_nulls(pusher, all.items[i], NULL);
    for (uint32_t i = 0; i < conditions->count; i++)
        TRY(PLAN_PUSH(pusher->planner, &all, conditions->items[i]));
    *conditions = all;
    return true;
}

// The reuse keeps its conditions, since the share also holds the rows that the others want.
static bool note_demand(Pusher *pusher, const PlanNode *reuse, ExprList conditions) {
    const Planner *planner = pusher->planner;
    ShareDemand *demand = &pusher->demands[reuse->reuse.id];
    ExprList terms = {0};
    for (uint32_t i = 0; i < conditions.count; i++)
        if (expr_is_harmless(conditions.items[i]))
            TRY(PLAN_PUSH(planner, &terms, conditions.items[i]));
    demand->wants_all |= terms.count == 0;
    if (demand->wants_all) return true;

    for (uint32_t i = 0; i < reuse->outputs.count; i++) {
        const Expr *source = column_expr(planner, reuse->reuse.sources.items[i], 0);
        TRY(source && substitution_define(&pusher->substitution, reuse->outputs.items[i], source));
    }
    const Expr *arm = NULL;
    TRY(combine_terms(planner, EXPR_AND, terms, &arm));
    TRY(substitution_apply(&pusher->substitution, &arm));
    substitution_clear(&pusher->substitution);
    return PLAN_PUSH(planner, &demand->arms, arm);
}

// Comes after all the share's reuses.
static bool push_into_shared(Pusher *pusher, PlanNode *share) {
    const ShareDemand *demand = &pusher->demands[share->share.id];
    ExprList conditions = {0};
    if (pusher->spreads && !demand->wants_all) {
        const Expr *wanted = NULL;
        TRY(combine_terms(pusher->planner, EXPR_OR, demand->arms, &wanted));
        TRY(add_factored(pusher->planner, wanted, &conditions));
    }
    return push_into(pusher, &share->inputs.items[1], conditions);
}

// Each row comes from one input, so every condition may go into all of them.
static bool push_into_branches(Pusher *pusher, PlanNode *node, ExprList conditions) {
    const Planner *planner = pusher->planner;
    pass_dropped_nulls(pusher, node);
    for (uint32_t input = 0; input < node->inputs.count; input++) {
        ColumnList sources = node->union_all.sources.items[input];
        for (uint32_t i = 0; conditions.count > 0 && i < sources.count; i++) {
            const Expr *source = column_expr(planner, sources.items[i], 0);
            TRY(source &&
                substitution_define(&pusher->substitution, node->outputs.items[i], source));
        }
        ExprList below = {0};
        for (uint32_t i = 0; i < conditions.count; i++) {
            const Expr *moved = conditions.items[i];
            TRY(substitution_apply(&pusher->substitution, &moved));
            TRY(add_conjuncts(planner, moved, &below));
        }
        substitution_clear(&pusher->substitution);
        TRY(push_into(pusher, &node->inputs.items[input], below));
    }
    return union_drop_empty_inputs(planner, node);
}

static bool push_through_node(Pusher *pusher, PlanNode *node, ExprList conditions,
                              ExprList *above) {
    if (node->kind == PLAN_JOIN) return push_through_join(pusher, node, conditions, above);
    if (node->kind == PLAN_UNION) return push_into_branches(pusher, node, conditions);
    if (node->kind == PLAN_REUSE && pusher->spreads) TRY(note_demand(pusher, node, conditions));
    ExprList below = {0};
    TRY(split_at_node(&pusher->substitution, node, conditions, above, &below));
    if (node->kind == PLAN_SCAN) node->scan.filters = below;
    if (node->inputs.count == 0) return true;
    pass_dropped_nulls(pusher, node);
    TRY(push_into(pusher, &node->inputs.items[0], below));
    if (node->kind == PLAN_RECURSION)
        return push_into(pusher, &node->inputs.items[RECURSION_STEP], (ExprList){0});
    return node->kind != PLAN_SHARE || push_into_shared(pusher, node);
}

bool push_into(Pusher *pusher, PlanNode **slot, ExprList conditions) {
    const Planner *planner = pusher->planner;
    for (; (*slot)->kind == PLAN_FILTER; *slot = node_input(*slot))
        TRY(prepend_own(pusher, (*slot)->filter.conditions, &conditions));
    PlanNode *node = *slot;
    if (node->kind == PLAN_SCAN) TRY(prepend_own(pusher, node->scan.filters, &conditions));
    if (pusher->spreads) TRY(drop_repeats(planner, &conditions));
    if (rejects_every_row(conditions)) {
        node_become_values(node, 0);
        return true;
    }
    if (node->kind == PLAN_JOIN && node->join.kind == JOIN_MARK)
        TRY(reduce_mark_join(planner, node, conditions));

    ExprList above = {0};
    TRY(push_through_node(pusher, node, conditions, &above));
    return stack_filter(planner, above, slot);
}

static bool push_round(const Planner *planner, bool spreads) {
    Pusher pusher = {.planner = planner, .spreads = spreads};
    pusher.null_is_dropped = planner_column_table(planner, sizeof(bool));
    pusher.demands =
        arena_array(planner->arena, planner->plan->share_count, sizeof(ShareDemand), planner->err);
    TRY(pusher.null_is_dropped && pusher.demands);
    TRY(substitution_init(&pusher.substitution, planner));
    return push_into(&pusher, &planner->plan->root, (ExprList){0});
}

bool push_filters(const Planner *planner) {
    TRY(push_round(planner, false));
    return !node_has_branches(planner->plan->root) || push_round(planner, true);
}
