// Says each set operation with plainer nodes. UNION groups a UNION ALL. INTERSECT and EXCEPT group
// a semi or an anti join. With ALL, they count each row's copies on both sides and repeat it.
#include "plan/bind/set_operation.h"

#include "plan/aggregate.h"
#include "plan/bind/with/recursion.h"
#include "plan/sides.h"
#include "plan/union.h"

static const char *const operation_names[] = {
    [AST_UNION] = "UNION", [AST_INTERSECT] = "INTERSECT", [AST_EXCEPT] = "EXCEPT"};

static bool append_branches(const Planner *planner, bool all, SetOperand *left,
                            const SetOperand *right) {
    for (uint32_t i = 0; i < right->branches.count; i++)
        TRY(PLAN_PUSH(planner, &left->branches, right->branches.items[i]));
    left->is_distinct = !all;
    return true;
}

static bool join_sides(const ExprBuilder *builder, const Planner *planner, AstSetKind kind,
                       PlanNode *right, PlanNode **node) {
    JoinPlan join = {.kind = kind == AST_INTERSECT ? JOIN_SEMI : JOIN_ANTI};
    ExprList sides[2];
    TRY(column_exprs(planner, (*node)->outputs, &sides[SIDE_LEFT]));
    TRY(column_exprs(planner, right->outputs, &sides[SIDE_RIGHT]));
    for (uint32_t i = 0; i < right->outputs.count; i++) {
        const Expr *same = build_compare(builder, COMPARE_NOT_DISTINCT, sides[SIDE_LEFT].items[i],
                                         sides[SIDE_RIGHT].items[i]);
        TRY(same && PLAN_PUSH(planner, &join.conditions, same));
    }
    return stack_join(planner, join, right, node);
}

// Unites both sides with one more column, which is NULL for the right side's rows.
static bool unite_marked(const ExprBuilder *builder, const Planner *planner, PlanNode *right,
                         PlanNode **node) {
    PlanNode *sides[] = {*node, right};
    Value marks[] = {value_bool(true), value_null(type_of(TYPE_BOOL))};
    TRY(*node = node_new(planner, PLAN_UNION, NULL));
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        ColumnId mark = 0;
        TRY(column_new(planner, "is_left", type_of(TYPE_BOOL), &mark));
        TRY(add_pass_through(planner, &sides[side]));
        TRY(project_column(planner, sides[side], mark, build_constant(builder, marks[side])));
        TRY(union_add_input(planner, *node, sides[side], sides[side]->outputs));
    }
    return true;
}

static bool repeat_rows(const ExprBuilder *builder, const Planner *planner, const Expr *count,
                        PlanNode **node) {
    Generator copies = {.function = &generate_series_function};
    const Expr *one = build_constant(builder, value_integer(count->type, 1));
    const Expr *args[] = {one, count, one};
    for (size_t i = 0; i < COUNT_OF(args); i++)
        TRY(args[i] && PLAN_PUSH(planner, &copies.args, args[i]));
    TRY(column_new(planner, "copy", count->type, &copies.output));
    TRY(node_wrap(planner, PLAN_EXPAND, node));
    return PLAN_PUSH(planner, &(*node)->expand.generators, copies);
}

static bool count_copies(const ExprBuilder *builder, const Planner *planner, AstSetKind kind,
                         PlanNode *right, PlanNode **node) {
    uint32_t width = right->outputs.count;
    TRY(unite_marked(builder, planner, right, node));
    const Expr *is_left = column_expr(planner, (*node)->outputs.items[width], 0);
    TRY(is_left && group_by_outputs(planner, width, node));
    const Expr *total = NULL, *counts[2];
    TRY(aggregate_add_call(planner, *node, "count", NULL, &total));
    TRY(aggregate_add_call(planner, *node, "count", is_left, &counts[SIDE_LEFT]));
    TRY(counts[SIDE_RIGHT] =
            build_call(builder, "-", (const Expr *[]){total, counts[SIDE_LEFT]}, 2));
    const Expr *copies = build_call(builder, kind == AST_INTERSECT ? "least" : "-", counts, 2);
    return copies && repeat_rows(builder, planner, copies, node);
}

// Leaves the outcome in `left`. Within one chain, `left` is distinct only if the operation is.
static bool combine(Binder *binder, const AstSetOperation *ast, int32_t position, SetOperand *left,
                    SetOperand *right) {
    const Planner *planner = binder->planner;
    const char *name = operation_names[ast->kind];
    ExprBuilder builder = builder_at(binder, position);
    if (ast->by_name) TRY(operands_align_names(&builder, planner, left, right));
    TRY(operands_unify(&builder, name, left, right));
    if (ast->kind != AST_UNION || !ast->all) TRY(operand_check_comparable(&builder, right));
    if (ast->kind == AST_UNION) return append_branches(planner, ast->all, left, right);

    PlanNode *node = NULL, *other = NULL;
    left->is_distinct = false; // Once, after the last of the chain, is enough.
    TRY(operand_to_plan(planner, left, &node) && operand_to_plan(planner, right, &other));
    if (ast->all) TRY(forbid_self_reference(binder, node, name));
    if (ast->all || ast->kind == AST_EXCEPT) TRY(forbid_self_reference(binder, other, name));
    TRY(ast->all ? count_copies(&builder, planner, ast->kind, other, &node)
                 : join_sides(&builder, planner, ast->kind, other, &node));
    TRY(operand_set_plan(planner, left, node));
    left->is_distinct = !ast->all;
    return true;
}

static bool check_order_by(const Binder *binder, const AstQuery *query) {
    for (uint32_t i = 0; i < query->order_by.count; i++) {
        const AstExpr *key = query->order_by.items[i].expr;
        if (key->kind == AST_COLUMN || key->kind == AST_INTEGER || key->kind == AST_STAR) continue;
        error_set(binder->err, ast_start(key), SQLSTATE_FEATURE_NOT_SUPPORTED,
                  "invalid UNION/INTERSECT/EXCEPT ORDER BY clause");
        error_hint(binder->err,
                   "Order by the result's columns, or move the operation into a FROM clause.");
        return false;
    }
    return true;
}

static bool add_result(const Binder *binder, const SetOperand *result, Scope *scope,
                       PlanNode **out) {
    const Planner *planner = binder->planner;
    Relation relation = {0};
    TRY(operand_to_plan(planner, result, out));
    for (uint32_t i = 0; i < operand_width(result); i++) {
        NamedColumn column = {.name = result->names.columns.items[i].name};
        TRY(column.expr = column_expr(planner, (*out)->outputs.items[i], 0));
        TRY(named_columns_add(planner, &relation.columns, column));
    }
    return PLAN_PUSH(planner, &scope->relations, relation);
}

bool bind_set_operation(Binder *binder, const AstQuery *query, Scope *scope, PlanNode **out) {
    AstQueryList operands = query->set.operands;
    // Each INTERSECT or EXCEPT adds levels to the plan, and passes over that recurse.
    if (query->set.kind != AST_UNION) binder->ctes.set_operation_count += operands.count - 1;
    if (binder->ctes.set_operation_count > SQL_MAX_DEPTH)
        return FAIL_AT(binder->err, query->position, SQLSTATE_STATEMENT_TOO_COMPLEX,
                       "the statement has more than %d INTERSECT and EXCEPT operations",
                       SQL_MAX_DEPTH);

    SelfReference *self = with_self_reference(scope, query);
    SetOperand left, right;
    TRY(bind_set_operand(binder, operands.items[0], scope, &left));
    for (uint32_t i = 1; i < operands.count; i++) {
        bool may_recurse = self && i + 1 == operands.count;
        TRY(may_recurse ? bind_recursion(binder, self, scope, &left, &right)
                        : bind_set_operand(binder, operands.items[i], scope, &right));
        if (!may_recurse || !self->is_used)
            TRY(combine(binder, &query->set, operands.items[i]->position, &left, &right));
    }
    return check_order_by(binder, query) && add_result(binder, &left, scope, out);
}
