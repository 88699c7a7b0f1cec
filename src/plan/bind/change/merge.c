// Binds MERGE as a join of the source and the table. A column says which WHEN clause each joined
// row falls under, and each column of the new row is a CASE over it.
#include "plan/bind/change/change.h"
#include "plan/bind/expression/whole_row.h"

typedef struct MergeBinder {
    Change *change;
    const Planner *planner;
    ExprBuilder builder;
    const Expr *lacks[2]; // Whether the join has made up the source's row, and the table's.
    const Expr *chosen;   // The clause's number, or NULL if nothing is to be done.
} MergeBinder;

static const AstMergeClause *clause_at(const MergeBinder *merge, uint32_t number) {
    return &merge->change->ast->merge_clauses.items[number];
}

static bool acts_on(const AstStatement *ast, AstMergeMatch match) {
    for (uint32_t i = 0; i < ast->merge_clauses.count; i++)
        if (ast->merge_clauses.items[i].match == match &&
            ast->merge_clauses.items[i].action != AST_MERGE_NOTHING)
            return true;
    return false;
}

// A clause sees only the sides that its rows have.
static Scope scope_of(const Change *change, AstMergeMatch match) {
    Scope scope = change->scope;
    if (match == AST_MERGE_NOT_MATCHED) scope.relations.count = change->target;
    if (match == AST_MERGE_NOT_MATCHED_BY_SOURCE) scope.first_visible = change->target;
    return scope;
}

static const Expr *build_ordinal(const MergeBinder *merge, uint32_t number) {
    return build_constant(&merge->builder, value_integer(type_of(TYPE_INT32), number));
}

static bool add_arm(const MergeBinder *merge, const Expr *when, const Expr *then, ExprList *arms) {
    return when && then && PLAN_PUSH(merge->planner, arms, when) &&
           PLAN_PUSH(merge->planner, arms, then);
}

static bool close_arms(const MergeBinder *merge, ExprList arms, const Expr *otherwise,
                       const Expr **out) {
    TRY(otherwise && PLAN_PUSH(merge->planner, &arms, otherwise));
    *out = arms.count == 1 ? otherwise : build_case(&merge->builder, arms.items, arms.count);
    return *out != NULL;
}

// ---- The join

// Gives the side a column that is true in its real rows.
static bool mark_side(MergeBinder *merge, Side side, PlanNode **node) {
    const Expr *is_real = build_constant(&merge->builder, value_bool(true));
    TRY(is_real && add_pass_through(merge->planner, node));
    TRY(add_computed(merge->planner, *node, "is_real", &is_real));
    return (merge->lacks[side] = build_is_null(&merge->builder, is_real)) != NULL;
}

static bool bind_sides(MergeBinder *merge) {
    Change *change = merge->change;
    Binder *binder = change->binder;
    const AstStatement *ast = change->ast;
    PlanNode *table = NULL;
    TRY(bind_from_item(binder, ast->from.items[0], &change->scope, &change->node));
    TRY(scan_target(change, &table));
    TRY(scope_check_names(&change->scope, 0, change->target, binder->err));

    bool keeps_source = acts_on(ast, AST_MERGE_NOT_MATCHED);
    bool keeps_table = acts_on(ast, AST_MERGE_NOT_MATCHED_BY_SOURCE);
    JoinKind kind = keeps_source ? (keeps_table ? JOIN_FULL : JOIN_LEFT)
                                 : (keeps_table ? JOIN_RIGHT : JOIN_INNER);
    if (keeps_table) TRY(mark_side(merge, SIDE_LEFT, &change->node));
    if (keeps_source) TRY(mark_side(merge, SIDE_RIGHT, &table));
    TRY(stack_join(merge->planner, (JoinPlan){.kind = kind}, table, &change->node));
    for (uint32_t i = 0; keeps_table && i < change->target; i++)
        TRY(mark_optional(merge->planner, change->node, SIDE_LEFT,
                          &change->scope.relations.items[i]));

    Clause clause = {.binder = binder, .scope = &change->scope, .name = "JOIN conditions"};
    const Expr *condition = NULL;
    TRY(bind_condition(&clause, ast->where, "JOIN/ON", &condition));
    return PLAN_PUSH(merge->planner, &change->node->join.conditions, condition);
}

// ---- Choosing a clause

// The first clause with that match whose condition holds.
static bool choose_among(const MergeBinder *merge, AstMergeMatch match, const Expr **out) {
    const Change *change = merge->change;
    Scope scope = scope_of(change, match);
    Clause clause = {.binder = change->binder, .scope = &scope, .name = "MERGE WHEN conditions"};
    const Expr *none = build_null(&merge->builder, type_of(TYPE_INT32));
    ExprList arms = {0};
    for (uint32_t i = 0; i < change->ast->merge_clauses.count; i++) {
        const AstMergeClause *when = clause_at(merge, i);
        if (when->match != match) continue;
        const Expr *choice = when->action == AST_MERGE_NOTHING ? none : build_ordinal(merge, i);
        if (!when->condition) return close_arms(merge, arms, choice, out);
        const Expr *condition = NULL;
        TRY(bind_condition(&clause, when->condition, "WHEN", &condition));
        TRY(add_arm(merge, condition, choice, &arms));
    }
    return close_arms(merge, arms, none, out);
}

static bool choose_clause(MergeBinder *merge) {
    Change *change = merge->change;
    const Expr *matched = NULL, *only_source = NULL, *only_table = NULL;
    TRY(choose_among(merge, AST_MERGE_MATCHED, &matched));
    TRY(choose_among(merge, AST_MERGE_NOT_MATCHED, &only_source));
    TRY(choose_among(merge, AST_MERGE_NOT_MATCHED_BY_SOURCE, &only_table));
    ExprList arms = {0};
    if (merge->lacks[SIDE_RIGHT]) TRY(add_arm(merge, merge->lacks[SIDE_RIGHT], only_source, &arms));
    if (merge->lacks[SIDE_LEFT]) TRY(add_arm(merge, merge->lacks[SIDE_LEFT], only_table, &arms));
    TRY(close_arms(merge, arms, matched, &merge->chosen));

    TRY(add_pass_through(merge->planner, &change->node));
    TRY(add_computed(merge->planner, change->node, "clause", &merge->chosen));
    return stack_condition(merge->planner, build_is_not_null(&merge->builder, merge->chosen),
                           &change->node);
}

// ---- The new row

static const Expr *build_is_chosen(const MergeBinder *merge, uint32_t number) {
    const Expr *ordinal = build_ordinal(merge, number);
    return ordinal ? build_compare(&merge->builder, COMPARE_EQUAL, merge->chosen, ordinal) : NULL;
}

// `arms` has a list for each column.
static bool bind_action(const MergeBinder *merge, uint32_t number, ExprList *arms) {
    const Change *change = merge->change;
    const AstMergeClause *when = clause_at(merge, number);
    bool is_update = when->action == AST_MERGE_UPDATE;
    Scope scope = scope_of(change, when->match);
    Clause clause = {
        .binder = change->binder, .scope = &scope, .name = is_update ? "UPDATE" : "VALUES"};
    TRY(place_values(change, when->names, when->values.count, is_update));
    for (uint32_t i = 0; i < change->subject->column_count; i++) {
        uint32_t at = change->value_of[i];
        if (at == NO_VALUE && is_update) continue;
        const Expr *value = NULL;
        TRY(bind_column_value(&clause, &change->subject->columns[i],
                              at == NO_VALUE ? NULL : when->values.items[at], &value));
        TRY(add_arm(merge, build_is_chosen(merge, number), value, &arms[i]));
    }
    return true;
}

// A deleted row keeps its values, for RETURNING.
static bool bind_new_row(const MergeBinder *merge) {
    Change *change = merge->change;
    const Planner *planner = merge->planner;
    uint32_t width = change->subject->column_count;
    ExprList *arms = arena_array(planner->arena, width, sizeof *arms, planner->err);
    ExprList deletions = {0};
    TRY(arms);
    for (uint32_t i = 0; i < change->ast->merge_clauses.count; i++) {
        AstMergeAction action = clause_at(merge, i)->action;
        if (action == AST_MERGE_DELETE)
            TRY(add_arm(merge, build_is_chosen(merge, i),
                        build_constant(&merge->builder, value_bool(false)), &deletions));
        else if (action != AST_MERGE_NOTHING)
            TRY(bind_action(merge, i, arms));
    }
    for (uint32_t i = 0; i < width; i++)
        TRY(close_arms(merge, arms[i], change->row[i], &change->row[i]));
    TRY(close_arms(merge, deletions, build_constant(&merge->builder, value_bool(true)),
                   &change->has_row));
    return compute_row(change) && add_computed(planner, change->node, "has_row", &change->has_row);
}

bool bind_merge(Change *change) {
    MergeBinder merge = {.change = change,
                         .planner = change->binder->planner,
                         .builder = builder_at(change->binder, change->ast->position)};
    return bind_sides(&merge) && choose_clause(&merge) && bind_new_row(&merge);
}
