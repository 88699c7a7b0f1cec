// Turns `a.x - b.y < c` into `a.x < b.y + c`, and `abs(a.x - b.y) < c` into two such comparisons.
// That is done only where subtraction is exact and the bounds show that neither form can fail.
#include "expr/function.h"
#include "plan/conditions.h"
#include "plan/rewrite/rewrite.h"
#include "plan/visit.h"

typedef struct Separator {
    const Planner *planner;
    JoinSides sides;
} Separator;

// `first - second op limit`, where `first` reads one side and `second` the other.
typedef struct Difference {
    const Expr *first, *second, *limit;
    CompareOp op;
    bool is_absolute;
} Difference;

static bool may_fail(const Separator *separator, const Expr *expr) {
    return expr_can_fail_within(expr, separator->planner->plan->columns.items);
}

static bool is_call(const Expr *expr, const char *name, uint32_t arg_count) {
    return expr->kind == EXPR_CALL && expr->arg_count == arg_count &&
           strcmp(expr->function->name, name) == 0;
}

// Looks through the casts that keep a number's value.
static const Expr *uncast(const Expr *expr) {
    while (expr->kind == EXPR_CAST && type_is_exact(expr->type) &&
           type_is_exact(expr->args[0]->type) && expr->type.scale >= expr->args[0]->type.scale)
        expr = expr->args[0];
    return expr;
}

// Whether adding the limit to an operand undoes the subtraction. Months differ in length, and so
// do days where clocks change.
static bool is_exact(const Difference *difference, const TimeZone *zone) {
    Type type = difference->first->type;
    const Expr *limit = difference->limit;
    if (type_is_exact(type)) return type_is_exact(limit->type);
    if (type.id != difference->second->type.id) return false;
    if (type.id == TYPE_DATE) return limit->type.id == TYPE_INT32 || limit->type.id == TYPE_INT16;
    bool days_vary = type.id == TYPE_TIMESTAMPTZ && !time_zone_is_utc(zone);
    return (type.id == TYPE_TIMESTAMP || type.id == TYPE_TIMESTAMPTZ) &&
           limit->type.id == TYPE_INTERVAL && limit->kind == EXPR_CONSTANT &&
           limit->value.as.interval.months == 0 &&
           !(days_vary && limit->value.as.interval.days != 0);
}

static bool match(const JoinSides *sides, const Expr *value, CompareOp op, const Expr *limit,
                  Difference *out) {
    value = uncast(value);
    bool is_absolute = is_call(value, "abs", 1);
    if (is_absolute) value = uncast(value->args[0]);
    if (!is_call(value, "-", 2) || (is_absolute && op != COMPARE_LESS && op != COMPARE_LESS_EQUAL))
        return false;
    *out = (Difference){value->args[0], value->args[1], uncast(limit), op, is_absolute};
    Side side = expr_side(sides, out->first);
    return side_is_single(side) && expr_side(sides, out->second) == side_opposite(side) &&
           expr_side(sides, limit) != SIDE_BOTH && is_exact(out, session_zone(value->session));
}

static bool find_difference(const Separator *separator, const Expr *condition, Difference *out) {
    if (condition->kind != EXPR_COMPARE || condition->op == COMPARE_NOT_EQUAL ||
        compare_op_handles_nulls(condition->op))
        return false;
    const Expr *const *args = condition->args;
    return (match(&separator->sides, args[0], condition->op, args[1], out) ||
            match(&separator->sides, args[1], compare_op_mirror(condition->op), args[0], out)) &&
           !expr_is_volatile(condition) && !may_fail(separator, condition);
}

// `plain op (moved sign limit)`.
static const Expr *compare_moved(const ExprBuilder *builder, const Expr *plain, CompareOp op,
                                 const Expr *moved, const char *sign, const Expr *limit) {
    const Expr *args[] = {moved, limit};
    const Expr *bound = build_call(builder, sign, args, 2);
    return bound ? build_compare(builder, op, plain, bound) : NULL;
}

// Gives the one or two comparisons that say the same. The limit joins the operand of its own side.
static bool separate(const Separator *separator, Difference difference, int32_t position,
                     const Expr **out) {
    ExprBuilder builder = planner_builder(separator->planner, position);
    const Expr *limit = difference.limit;
    bool moves_first =
        expr_side(&separator->sides, limit) == expr_side(&separator->sides, difference.first);
    const Expr *plain = moves_first ? difference.second : difference.first;
    const Expr *moved = moves_first ? difference.first : difference.second;
    CompareOp op = moves_first ? compare_op_mirror(difference.op) : difference.op;
    TRY(out[0] = compare_moved(&builder, plain, op, moved, moves_first ? "-" : "+", limit));
    if (!difference.is_absolute) return true;
    out[1] = compare_moved(&builder, plain, compare_op_mirror(op), moved, moves_first ? "+" : "-",
                           limit);
    return out[1] != NULL;
}

// Appends what stands for the condition. One that may guard another is kept as well.
static bool add_separated(const Separator *separator, const Expr *condition, bool may_guard,
                          ExprList *list) {
    const Planner *planner = separator->planner;
    Difference difference;
    if (!find_difference(separator, condition, &difference))
        return PLAN_PUSH(planner, list, condition);
    const Expr *parts[2] = {NULL, NULL};
    TRY(separate(separator, difference, condition->position, parts));
    if (may_fail(separator, parts[0]) || (parts[1] && may_fail(separator, parts[1])))
        return PLAN_PUSH(planner, list, condition);
    for (size_t i = 0; i < COUNT_OF(parts) && parts[i]; i++)
        TRY(PLAN_PUSH(planner, list, parts[i]));
    return !may_guard || PLAN_PUSH(planner, list, condition);
}

static bool separate_in(const Planner *planner, PlanNode **slot) {
    PlanNode *node = *slot;
    if (node->kind != PLAN_JOIN) return true;

    Separator separator = {.planner = planner};
    TRY(join_sides_of(planner, node, &separator.sides));
    ExprList written = node->join.conditions;
    uint32_t guard_count = written.count;
    while (guard_count > 0 && !may_fail(&separator, written.items[guard_count - 1]))
        guard_count--;
    node->join.conditions = (ExprList){0};
    for (uint32_t i = 0; i < written.count; i++)
        TRY(add_separated(&separator, written.items[i], i < guard_count, &node->join.conditions));
    return true;
}

bool separate_differences(const Planner *planner) {
    return plan_visit_nodes(planner, separate_in);
}
