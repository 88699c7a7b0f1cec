// Walks the plan from the leaves up, and joins each subquery to the input of the node that uses it.
// What a subquery takes from further out stays free in those joins, and is dealt with when the walk
// gets there.
#include "plan/decorrelate/decorrelate.h"

#include "plan/conditions.h"
#include "plan/decorrelate/inspect.h"
#include "plan/decorrelate/subquery_join.h"
#include "plan/decorrelate/values.h"
#include "plan/matching.h"
#include "plan/replace.h"
#include "plan/stack.h"
#include "plan/visit.h"

// The way down to an expression: it is args[index] of a node of this kind.
typedef struct Path {
    const struct Path *parent;
    const Expr *node;
    const Expr *const *args; // Those before `index` have no subqueries left.
    uint32_t index;
} Path;

// Where the subqueries of some expressions get joined.
typedef struct Site {
    const Planner *planner;
    PlanNode **rows;
    const Expr *filter; // Of the aggregate whose argument is in hand, or NULL.
    // For one side of an outer join: subqueries that read these are left to the other side, and
    // nothing can serve as a guard.
    const ColumnSet *other_side;
} Site;

// ---- Guards

static const Expr *build_is_not(const ExprBuilder *builder, const Expr *arg, bool truth) {
    const Expr *constant = build_constant(builder, value_bool(truth));
    return constant ? build_compare(builder, COMPARE_DISTINCT, arg, constant) : NULL;
}

// What must hold of an earlier argument for evaluation to reach this one.
static bool add_step_guard(const Planner *planner, const Path *path, uint32_t earlier,
                           ExprList *terms) {
    ExprBuilder builder = planner_builder(planner, path->node->position);
    const Expr *arg = path->args[earlier], *term = NULL;
    switch (path->node->kind) {
    case EXPR_AND: term = build_is_not(&builder, arg, false); break;
    case EXPR_OR: term = build_is_not(&builder, arg, true); break;
    case EXPR_COALESCE: term = build_is_null(&builder, arg); break;
    default:
        if (earlier % 2 == 1) return true;
        term = earlier + 1 == path->index ? arg : build_is_not(&builder, arg, true);
    }
    return term && PLAN_PUSH(planner, terms, term);
}

static bool add_path_guards(const Planner *planner, const Path *path, ExprList *terms) {
    if (!path) return true;
    TRY(add_path_guards(planner, path->parent, terms));
    ExprKind kind = path->node->kind;
    if (kind != EXPR_AND && kind != EXPR_OR && kind != EXPR_COALESCE && kind != EXPR_CASE)
        return true;
    for (uint32_t i = 0; i < path->index; i++)
        TRY(add_step_guard(planner, path, i, terms));
    return true;
}

// The condition under which evaluation gets to the end of the path, or NULL for always. A volatile
// one cannot be asked twice.
static bool find_guard(const Site *site, const Path *path, const Expr **out) {
    ExprList terms = {0};
    *out = NULL;
    if (site->other_side) return true;
    if (site->filter) TRY(PLAN_PUSH(site->planner, &terms, site->filter));
    TRY(add_path_guards(site->planner, path, &terms));
    if (terms.count == 0) return true;
    ExprBuilder builder = planner_builder(site->planner, terms.items[0]->position);
    TRY(*out = build_junction(&builder, EXPR_AND, terms.items, terms.count));
    if (expr_is_volatile(*out)) *out = NULL;
    return true;
}

// ---- Subqueries in expressions

// A join computes its test for every row, and for each pair anew. So an operand takes its guard
// with it, and a volatile one is computed beforehand.
static bool protect_operand(const Site *site, const Expr *guard, const Expr **operand) {
    const Planner *planner = site->planner;
    if (!expr_is_delicate(planner, *operand)) return true;
    if (guard) {
        ExprBuilder builder = planner_builder(planner, guard->position);
        TRY(*operand = build_null_unless(&builder, guard, *operand));
    }
    if (!expr_is_volatile(*operand)) return true;
    return add_pass_through(planner, site->rows) &&
           add_computed(planner, *site->rows, UNNAMED_COLUMN, operand);
}

// Readies the subquery of `call`, whose arguments have none left, to be joined.
static bool pass_arguments(const Site *site, const Expr *call, const Expr *guard) {
    Subquery *subquery = subquery_of(call);
    TRY(decorrelate(site->planner, &subquery->plan));
    Replacements args = {.planner = site->planner};
    for (uint32_t i = 0; i < call->arg_count; i++) {
        const Expr *arg = call->args[i];
        TRY(protect_operand(site, guard, &arg));
        TRY(replacements_add(&args, subquery->parameters.items[i], arg));
    }
    if (subquery->test) TRY(replace_in_expr(&args, &subquery->test));
    return !subquery->is_correlated || replace_in_tree(&args, subquery->plan);
}

static bool replace_subqueries(const Site *site, const Path *path, const Expr **expr);

static bool replace_in_args(const Site *site, const Path *parent, const Expr **expr) {
    const Planner *planner = site->planner;
    Expr node = **expr;
    const Expr **args = NULL;
    for (uint32_t i = 0; i < node.arg_count; i++) {
        Path path = {.parent = parent, .node = *expr, .args = node.args, .index = i};
        const Expr *arg = node.args[i];
        TRY(replace_subqueries(site, &path, &arg));
        if (arg == node.args[i]) continue;
        if (!args)
            TRY(node.args = args = arena_copy(planner->arena, node.args,
                                              node.arg_count * sizeof(Expr *), planner->err));
        args[i] = arg;
    }
    if (args) *expr = expr_new(node, planner->arena, planner->err);
    return *expr != NULL;
}

// BETWEEN and the like use one subquery several times, and it is joined for the first.
static bool replace_subqueries(const Site *site, const Path *path, const Expr **expr) {
    Subquery *subquery = subquery_of(*expr);
    if (!subquery) return replace_in_args(site, path, expr);
    if (site->other_side && expr_reads_any(*expr, *site->other_side)) return true;
    if (subquery->results.count == 0) {
        const Expr *guard = NULL;
        TRY(replace_in_args(site, path, expr));
        TRY(find_guard(site, path, &guard));
        TRY(pass_arguments(site, *expr, guard));
        TRY(join_subquery(site->planner, subquery, guard, site->rows));
    }
    *expr = subquery->results.items[subquery_result_number(*expr)];
    return true;
}

static bool visit_subqueries(void *site, const Expr **expr) {
    return replace_subqueries(site, NULL, expr);
}

// ---- Filters

static bool is_query_constant(const Expr *expr) {
    const Subquery *subquery = subquery_of(expr->kind == EXPR_CAST ? expr->args[0] : expr);
    return subquery && subquery->kind == SUBQUERY_SCALAR && !subquery->is_correlated;
}

// Whether the condition is on one column, can fail, and follows a comparison of that column with an
// uncorrelated subquery. To PostgreSQL, `x <> (SELECT 0)` is as plain a guard as `x <> 0`.
static bool waits_for_subquery(const Planner *planner, ExprList earlier, const Expr *condition,
                               bool *out) {
    *out = false;
    if (earlier.count == 0 || !expr_is_delicate(planner, condition)) return true;
    ColumnList columns = {0};
    TRY(expr_collect_columns(condition, planner->arena, &columns, planner->err));
    for (uint32_t i = 0; columns.count == 1 && i < MIN(earlier.count, MAX_EXAMINED_GUARDS); i++) {
        const Expr *guard = earlier.items[i];
        *out |= guard->kind == EXPR_COMPARE && exprs_share_column(guard, condition) &&
                (is_query_constant(guard->args[0]) || is_query_constant(guard->args[1]));
    }
    return true;
}

static bool split_conditions(const Planner *planner, ExprList conditions, ExprList *plain,
                             ExprList *with_subqueries) {
    ExprList conjuncts = {0};
    TRY(add_conditions(planner, conditions, &conjuncts));
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        bool is_late = expr_has_subquery(conjuncts.items[i]);
        if (!is_late)
            TRY(waits_for_subquery(planner, *with_subqueries, conjuncts.items[i], &is_late));
        ExprList *list = is_late ? with_subqueries : plain;
        TRY(PLAN_PUSH(planner, list, conjuncts.items[i]));
    }
    return true;
}

static bool apply_condition(const Planner *planner, const Expr *condition, PlanNode **rows) {
    Site site = {.planner = planner, .rows = rows};
    bool negated = false;
    const Expr *call = condition;
    for (; call->kind == EXPR_NOT; call = call->args[0])
        negated = !negated;
    Subquery *subquery = subquery_of(call);
    if (subquery &&
        (subquery->kind == SUBQUERY_EXISTS || (subquery->kind == SUBQUERY_ANY && !negated))) {
        TRY(replace_in_args(&site, NULL, &call));
        TRY(pass_arguments(&site, call, NULL));
        return filter_by_subquery(planner, subquery, negated, rows);
    }
    ExprList conditions = {0};
    TRY(replace_subqueries(&site, NULL, &condition));
    TRY(add_conjuncts(planner, condition, &conditions));
    return stack_filter(planner, conditions, rows);
}

static bool is_lateral(const Planner *planner, const PlanNode *join, bool *out) {
    ColumnSet left;
    *out = false;
    TRY(column_set_of(planner, node_input(join)->outputs, &left));
    return tree_reads(planner, join->inputs.items[SIDE_RIGHT], left, out);
}

// Applies the conditions that need only the left input of a lateral join before that join, so that
// they guard its right input and keep its domain small.
static bool filter_before_lateral(const Planner *planner, PlanNode *node, ExprList *conditions) {
    for (; node->kind == PLAN_JOIN; node = node_input(node)) {
        if (node->join.kind != JOIN_INNER && node->join.kind != JOIN_LEFT) return true;
        bool found = false;
        TRY(is_lateral(planner, node, &found));
        if (found) break;
    }
    if (node->kind != PLAN_JOIN) return true;
    JoinSides sides;
    TRY(join_sides_of(planner, node, &sides));
    ExprList before = {0}, after = {0};
    for (uint32_t i = 0; i < conditions->count; i++) {
        const Expr *condition = conditions->items[i];
        bool moves = expr_side(&sides, condition) == SIDE_LEFT && !expr_is_volatile(condition) &&
                     (after.count == 0 || !expr_is_delicate(planner, condition));
        ExprList *list = moves ? &before : &after;
        TRY(PLAN_PUSH(planner, list, condition));
    }
    *conditions = after;
    return stack_filter(planner, before, &node->inputs.items[SIDE_LEFT]);
}

static bool apply_conditions(const Planner *planner, ExprList conditions, PlanNode **rows) {
    for (uint32_t i = 0; i < conditions.count; i++)
        TRY(apply_condition(planner, conditions.items[i], rows));
    return true;
}

// As in PostgreSQL, the conditions without subqueries come first.
static bool resolve_filter(const Planner *planner, PlanNode **slot) {
    ExprList plain = {0}, with_subqueries = {0};
    TRY(split_conditions(planner, (*slot)->filter.conditions, &plain, &with_subqueries));
    *slot = node_input(*slot);
    TRY(filter_before_lateral(planner, *slot, &plain));
    TRY(decorrelate(planner, slot));
    TRY(stack_filter(planner, plain, slot));
    return apply_conditions(planner, with_subqueries, slot);
}

// ---- Joins

static bool has_two_sided_subquery(const JoinSides *sides, const Expr *expr) {
    if (subquery_of(expr))
        return expr_reads_any(expr, sides->columns[SIDE_LEFT]) &&
               expr_reads_any(expr, sides->columns[SIDE_RIGHT]);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (has_two_sided_subquery(sides, expr->args[i])) return true;
    return false;
}

// Joins each subquery to the side that it reads.
static bool join_to_sides(const Planner *planner, const JoinSides *sides, PlanNode *node,
                          ExprList conditions) {
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        Site site = {.planner = planner,
                     .rows = &node->inputs.items[side],
                     .other_side = &sides->columns[side_opposite(side)]};
        for (uint32_t i = 0; i < conditions.count; i++)
            TRY(replace_subqueries(&site, NULL, &conditions.items[i]));
    }
    return add_conditions(planner, conditions, &node->join.conditions);
}

static bool is_two_sided(const JoinSides *sides, ExprList conditions) {
    for (uint32_t i = 0; i < conditions.count; i++)
        if (has_two_sided_subquery(sides, conditions.items[i])) return true;
    return false;
}

static bool join_if_lateral(const Planner *planner, PlanNode **slot) {
    const PlanNode *node = *slot;
    bool is_dependent = false;
    TRY(is_lateral(planner, node, &is_dependent));
    if (!is_dependent) return true;
    DependentJoin join = {.join = node->join, .right = node->inputs.items[SIDE_RIGHT]};
    *slot = node_input(node);
    return join_dependent(planner, join, slot);
}

// The conditions become a filter on the right side, which is then a lateral one.
static bool resolve_two_sided_left(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot, **right = &node->inputs.items[SIDE_RIGHT];
    ExprList plain = {0}, with_subqueries = {0};
    TRY(split_conditions(planner, node->join.conditions, &plain, &with_subqueries));
    node->join.conditions = (ExprList){0};
    TRY(stack_filter(planner, plain, right));
    TRY(apply_conditions(planner, with_subqueries, right));
    return join_if_lateral(planner, slot);
}

static bool resolve_two_sided_full(const Planner *planner, PlanNode **slot) {
    MatchedSide right;
    return matching_begin(planner, JOIN_LEFT, slot, &right) &&
           resolve_two_sided_left(planner, slot) && matching_end(planner, &right, JOIN_FULL, slot);
}

static bool resolve_join(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot;
    ExprList plain = {0}, with_subqueries = {0};
    TRY(split_conditions(planner, node->join.conditions, &plain, &with_subqueries));
    if (node->join.kind == JOIN_INNER || with_subqueries.count == 0) {
        node->join.conditions = plain;
        return join_if_lateral(planner, slot) && apply_conditions(planner, with_subqueries, slot);
    }
    JoinSides sides;
    TRY(join_sides_of(planner, node, &sides));
    if (!is_two_sided(&sides, with_subqueries)) {
        node->join.conditions = plain;
        return join_to_sides(planner, &sides, node, with_subqueries) &&
               join_if_lateral(planner, slot);
    }
    if (node->join.kind == JOIN_FULL) return resolve_two_sided_full(planner, slot);
    if (node->join.kind == JOIN_RIGHT) join_swap_sides(node);
    return resolve_two_sided_left(planner, slot);
}

// ---- Other nodes

static bool resolve_filtered_aggregates(const Planner *planner, PlanNode *node) {
    for (uint32_t i = 0; i < node->aggregate.aggregates.count; i++) {
        PlanAggregate *aggregate = &node->aggregate.aggregates.items[i];
        if (!aggregate->filter) continue;
        Site site = {.planner = planner, .rows = &node->inputs.items[0]};
        TRY(replace_subqueries(&site, NULL, &aggregate->filter));
        site.filter = aggregate->filter;
        for (uint32_t k = 0; k < aggregate->call.arg_count; k++) {
            const Expr *arg = aggregate->call.args[k]; // A later visit finds them joined.
            TRY(replace_subqueries(&site, NULL, &arg));
        }
    }
    return true;
}

bool decorrelate(const Planner *planner, PlanNode **slot) {
    if ((*slot)->kind == PLAN_FILTER) return resolve_filter(planner, slot);
    if ((*slot)->kind == PLAN_VALUES) TRY(lift_open_cells(planner, slot));
    PlanNode *node = *slot;
    if (node->inputs.count == 0) return true;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(decorrelate(planner, &node->inputs.items[i]));

    if (node->kind == PLAN_JOIN) return resolve_join(planner, slot);
    if (node->kind == PLAN_LIMIT || node->kind == PLAN_SHARE)
        return node_set_outputs(planner, node, node_input(node)->outputs);
    if (node->kind == PLAN_AGGREGATE) TRY(resolve_filtered_aggregates(planner, node));
    Site site = {.planner = planner, .rows = &node->inputs.items[0]};
    return node_visit_exprs(planner, node, visit_subqueries, &site);
}
