// Chooses how to make a dependent join plain.
#include "plan/decorrelate/dependent.h"

#include "plan/conditions.h"
#include "plan/decorrelate/inspect.h"
#include "plan/decorrelate/total.h"
#include "plan/stack.h"

static bool join_by_conditions(const Planner *planner, ColumnSet outer, DependentJoin join,
                               PlanNode **left) {
    bool pulled = false;
    if (!join.guard) TRY(pull_up_correlation(planner, outer, &join, &pulled));
    if (pulled) return stack_join(planner, join.join, join.right, left);
    return join_through_domain(planner, outer, join, left);
}

// The groups that have no rows come back as the unmatched rows of a left join.
static bool join_total(const Planner *planner, ColumnSet outer, DependentJoin join,
                       PlanNode **left) {
    PlanNode *mend = NULL;
    TRY(set_counts_aside(planner, join.right, &mend));
    join.join.kind = JOIN_LEFT;
    join.may_drop_total = true;
    TRY(join_by_conditions(planner, outer, join, left));
    return stack_mend(planner, mend, left);
}

// Whether the node treats each row by itself.
static bool works_row_by_row(const PlanNode *node) {
    return node->kind == PLAN_PROJECT || node->kind == PLAN_FILTER || node->kind == PLAN_EXPAND;
}

static bool is_unit(const PlanNode *node) {
    return node->kind == PLAN_VALUES && node->values.row_count == 1 && node->outputs.count == 0;
}

// An inner join with no conditions.
static bool join_every_row(const Planner *planner, ColumnSet outer, DependentJoin join,
                           PlanNode **left) {
    PlanNode *right = join.right;
    if (is_unit(right)) return true;
    bool is_dependent = false;
    TRY(tree_reads(planner, right, outer, &is_dependent));
    if (!is_dependent) return stack_join(planner, join.join, right, left);
    if (node_is_total(right)) return join_total(planner, outer, join, left);
    if (!works_row_by_row(right)) return join_by_conditions(planner, outer, join, left);

    join.right = node_input(right);
    TRY(join_every_row(planner, outer, join, left));
    right->inputs.items[0] = *left;
    *left = right;
    return hand_on(planner, right, node_input(right)->outputs);
}

bool join_dependent(const Planner *planner, DependentJoin join, PlanNode **left) {
    ColumnSet outer;
    TRY(column_set_of(planner, (*left)->outputs, &outer));
    ExprList conditions = {0};
    TRY(add_conditions(planner, join.join.conditions, &conditions));
    join.join.conditions = conditions;
    // The rows that a guard turns away get no match. An inner join with a total keeps even those.
    bool always_matches = join.guard ? node_is_total(join.right) : node_gives_one_row(join.right);
    if (join.join.kind == JOIN_LEFT && conditions.count == 0 && always_matches)
        join.join.kind = JOIN_INNER;

    if (join.join.kind == JOIN_INNER) {
        join.join.conditions = (ExprList){0};
        TRY(join_every_row(planner, outer, join, left));
        return stack_filter(planner, conditions, left);
    }
    bool is_dependent = false;
    TRY(tree_reads(planner, join.right, outer, &is_dependent));
    if (!is_dependent) return stack_join(planner, join.join, join.right, left);
    return join_by_conditions(planner, outer, join, left);
}
