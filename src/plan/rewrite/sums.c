// Takes constants out of exact sums: sum(x * 2 + 1) is sum(x) * 2 + count(x). That is done where
// several sums then share their work, and only if no row could have overflowed.
#include "expr/function.h"
#include "plan/aggregate.h"
#include "plan/expr_set.h"
#include "plan/rewrite/rewrite.h"
#include "plan/rewrite/takeover.h"
#include "plan/visit.h"

// A sum and a count take the place of at least this many sums.
enum { MIN_SHARING_SUMS = 3 };

// `factor * base + offset`, in the stored units of the expression and of its base.
typedef struct Linear {
    const Expr *base;
    Int128 factor, offset;
} Linear;

// The product of such a number and any count of rows fits a numeric.
static bool is_modest(Int128 number) {
    return number >= -(Int128)UINT64_MAX && number <= (Int128)UINT64_MAX;
}

static bool scale_linear(Linear *linear, Int128 by) {
    return !__builtin_mul_overflow(linear->factor, by, &linear->factor) &&
           !__builtin_mul_overflow(linear->offset, by, &linear->offset) &&
           is_modest(linear->factor) && is_modest(linear->offset);
}

// Brings it from the units of `from` to those of `to`, unless that would round.
static bool rescale(Linear *linear, Type from, Type to) {
    return to.scale >= from.scale && scale_linear(linear, power_of_ten(to.scale - from.scale));
}

static Linear linear_form(const Expr *expr);

static bool match_arithmetic(const Expr *expr, Linear *out) {
    if (expr->kind != EXPR_CALL || expr->arg_count != 2) return false;
    bool constant_is_first = expr->args[0]->kind == EXPR_CONSTANT;
    const Expr *constant = expr->args[!constant_is_first], *operand = expr->args[constant_is_first];
    if (constant->kind != EXPR_CONSTANT || constant->value.is_null ||
        !type_is_exact(constant->type) || !type_is_exact(operand->type))
        return false;
    const char *name = expr->function->name;
    Linear term = {.offset = value_as_integer(&constant->value)};
    *out = linear_form(operand);
    if (strcmp(name, "*") == 0)
        return expr->type.scale == operand->type.scale + constant->type.scale &&
               scale_linear(out, term.offset);
    bool subtracts = strcmp(name, "-") == 0;
    if (!subtracts && strcmp(name, "+") != 0) return false;
    TRY(rescale(out, operand->type, expr->type) && rescale(&term, constant->type, expr->type));
    if (subtracts) TRY(scale_linear(constant_is_first ? out : &term, -1));
    out->offset += term.offset;
    return is_modest(out->offset);
}

// Of an exact expression.
static Linear linear_form(const Expr *expr) {
    Linear linear;
    if (expr->kind == EXPR_CAST && type_is_exact(expr->args[0]->type)) {
        linear = linear_form(expr->args[0]);
        if (rescale(&linear, expr->args[0]->type, expr->type)) return linear;
    }
    return match_arithmetic(expr, &linear) ? linear : (Linear){.base = expr, .factor = 1};
}

// Has no base unless the aggregate is a sum that can be taken apart.
static Linear linear_sum(const Planner *planner, const PlanAggregate *aggregate) {
    const AggregateCall *call = &aggregate->call;
    const ColumnInfo *columns = planner->plan->columns.items;
    if (strcmp(call->name, "sum") != 0 || call->arg_count != 1 || call->whole || aggregate->filter)
        return (Linear){0};
    const Expr *arg = call->args[0];
    if (!type_is_exact(arg->type) || !type_equal(arg->type, call->arg_type) ||
        expr_is_volatile(arg) || expr_can_fail_within(arg, columns))
        return (Linear){0};
    Bounds values = expr_bounds(arg, columns);
    return is_modest(values.min) && is_modest(values.max) ? linear_form(arg) : (Linear){0};
}

typedef struct SharedSum {
    uint32_t users;
    const Expr *sum, *count; // As numerics.
} SharedSum;

static const Expr *add_aggregate(const Planner *planner, PlanNode *node, const char *name,
                                 const Expr *arg) {
    ExprBuilder builder = planner_builder(planner, arg->position);
    const Expr *result = NULL;
    if (!aggregate_add_call(planner, node, name, arg, &result)) return NULL;
    Type wide = type_numeric(NUMERIC_MAX_DIGITS, result->type.scale);
    return build_cast(&builder, result, wide, CAST_EXPLICIT);
}

// `total` times `number`, which is in the units that give the product this scale.
static const Expr *multiple(const ExprBuilder *builder, const Expr *total, Int128 number,
                            unsigned scale) {
    if (number == 1 && scale == total->type.scale) return total;
    Type type = type_numeric(NUMERIC_MAX_DIGITS, scale - total->type.scale);
    const Expr *pair[] = {total, build_constant(builder, value_integer(type, number))};
    return pair[1] ? build_call(builder, "*", pair, 2) : NULL;
}

static const Expr *derive_sum(const Planner *planner, SharedSum shared, Linear linear, Type type) {
    ExprBuilder builder = planner_builder(planner, linear.base->position);
    const Expr *terms[] = {multiple(&builder, shared.sum, linear.factor, type.scale),
                           multiple(&builder, shared.count, linear.offset, type.scale)};
    if (!terms[0] || !terms[1]) return NULL;
    const Expr *sum = linear.offset == 0 ? terms[0] : build_call(&builder, "+", terms, 2);
    return sum ? build_cast(&builder, sum, type, CAST_EXPLICIT) : NULL;
}

// Has the projection derive aggregate number `index` from the sum and the count of its base.
static bool share_base(const Planner *planner, const Takeover *takeover, uint32_t index,
                       Linear form, SharedSum *shared) {
    PlanNode *node = node_input(takeover->project);
    if (!shared->sum) {
        TRY(shared->sum = add_aggregate(planner, node, "sum", form.base));
        TRY(shared->count = add_aggregate(planner, node, "count", form.base));
    }
    PlanAggregate *aggregate = &node->aggregate.aggregates.items[index];
    const Expr *sum = derive_sum(planner, *shared, form, aggregate->call.type);
    TRY(sum);
    takeover_define(takeover, aggregate->output, sum);
    return takeover_renumber(planner, takeover, aggregate);
}

static bool share_in_aggregate(const Planner *planner, PlanNode **slot) {
    if ((*slot)->kind != PLAN_AGGREGATE) return true;
    const AggregatePlan *plan = &(*slot)->aggregate;
    uint32_t count = plan->aggregates.count;
    if (count < MIN_SHARING_SUMS) return true;
    Arena *arena = planner->arena;
    Linear *forms = arena_array(arena, count, sizeof *forms, planner->err);
    SharedSum *sums = arena_array(arena, count, sizeof *sums, planner->err); // For each base.
    TRY(forms && sums);
    ExprSet bases = {0};
    for (uint32_t i = 0; i < count; i++) {
        forms[i] = linear_sum(planner, &plan->aggregates.items[i]);
        if (!forms[i].base) continue;
        uint32_t base;
        TRY(expr_set_add(&bases, forms[i].base, arena, &base, planner->err));
        sums[base].users++;
    }
    Takeover takeover = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!forms[i].base) continue;
        SharedSum *shared = &sums[expr_set_find(&bases, forms[i].base)];
        if (shared->users < MIN_SHARING_SUMS) continue;
        if (!takeover.project) TRY(takeover_begin(planner, slot, &takeover));
        TRY(share_base(planner, &takeover, i, forms[i], shared));
    }
    return true;
}

bool share_sums(const Planner *planner) {
    return plan_visit_nodes(planner, share_in_aggregate);
}
