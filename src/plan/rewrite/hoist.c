// A join without keys evaluates its conditions for pair after pair of rows. The parts that read one
// side alone are computed below it instead, once for each row.
#include "plan/conditions.h"
#include "plan/expr_set.h"
#include "plan/rewrite/rewrite.h"
#include "plan/stack.h"
#include "plan/visit.h"

typedef struct Hoisted {
    ExprSet exprs;
    ExprList columns; // What stands for each of `exprs`.
} Hoisted;

typedef struct Hoister {
    const Planner *planner;
    JoinSides sides;
    Hoisted hoisted[2]; // For each side.
} Hoister;

// Widening an integer costs about as much as reading the wider column would.
static bool is_worth_hoisting(const Expr *expr) {
    if (expr->kind == EXPR_CAST && type_is_integer(expr->type))
        return is_worth_hoisting(expr->args[0]);
    return expr->arg_count > 0;
}

static bool hoist_part(void *context, const Expr *part, const Expr **out, Error *err) {
    UNUSED(err);
    Hoister *hoister = context;
    const Planner *planner = hoister->planner;
    Side side = expr_side(&hoister->sides, part);
    if (!side_is_single(side) || !is_worth_hoisting(part) || expr_is_volatile(part) ||
        expr_can_fail_within(part, planner->plan->columns.items))
        return true;

    Hoisted *hoisted = &hoister->hoisted[side];
    uint32_t known = expr_set_find(&hoisted->exprs, part);
    if (known != NO_ITEM) {
        *out = hoisted->columns.items[known];
        return true;
    }
    ColumnId column = 0;
    TRY(column_new(planner, UNNAMED_COLUMN, part->type, &column));
    TRY(*out = column_expr(planner, column, part->position));
    TRY(expr_set_append(planner, &hoisted->exprs, part));
    return PLAN_PUSH(planner, &hoisted->columns, *out);
}

static bool hoist_from(Hoister *hoister, const Expr **expr) {
    const Planner *planner = hoister->planner;
    return expr_rewrite(*expr, hoist_part, hoister, planner->arena, expr, planner->err);
}

static bool compute_below(const Planner *planner, const Hoisted *hoisted, PlanNode **input) {
    if (hoisted->columns.count == 0) return true;
    TRY(add_pass_through(planner, input));
    for (uint32_t i = 0; i < hoisted->columns.count; i++)
        TRY(project_column(planner, *input, hoisted->columns.items[i]->column,
                           hoisted->exprs.exprs.items[i]));
    return true;
}

static bool hoist_in(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot;
    if (node->kind != PLAN_JOIN || node->join.keys.count > 0) return true;

    Hoister hoister = {.planner = planner};
    TRY(join_sides_of(planner, node, &hoister.sides));
    for (uint32_t i = 0; i < node->join.conditions.count; i++)
        TRY(hoist_from(&hoister, &node->join.conditions.items[i]));
    if (node->join.test) TRY(hoist_from(&hoister, &node->join.test));
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        TRY(compute_below(planner, &hoister.hoisted[side], &node->inputs.items[side]));
    return true;
}

bool hoist_from_joins(const Planner *planner) {
    return plan_visit_nodes(planner, hoist_in);
}
