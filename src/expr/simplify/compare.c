#include "expr/simplify/compare.h"

#include <float.h>
#include <math.h>

#include "expr/function.h"

// Where a constant falls among the values of a narrower type. No value lies between the constant
// and `value`.
typedef struct Placement {
    Value value;
    int side; // 0 if the constant equals `value`, 1 if it lies above and -1 if below.
} Placement;

// The argument of a conversion that keeps every value apart and in order, or NULL.
static const Expr *widened_arg(const Expr *expr) {
    if (expr->kind == EXPR_CALL && expr->function == &align_scale_function) return expr->args[0];
    if (expr->kind != EXPR_CAST) return NULL;
    Type from = expr->args[0]->type;
    Type to = expr->type;
    bool keeps_clock = type_category(from.id) == CATEGORY_DATETIME &&
                       !cast_moves_clock(from, to, session_zone(expr->session));
    bool widens = (type_is_exact(from) && type_is_exact(to) && to.scale >= from.scale &&
                   !cast_can_fail(from, to)) ||
                  (type_is_timestamp(to) && keeps_clock) ||
                  (from.id == TYPE_FLOAT32 && to.id == TYPE_FLOAT64);
    return widens ? expr->args[0] : NULL;
}

static Placement place_float(double number, Type type) {
    double nearest = isfinite(number) ? MAX(-FLT_MAX, MIN(number, FLT_MAX)) : number;
    Value value = value_float(type, nearest);
    return (Placement){value, float_compare(number, value.as.f32)};
}

static Placement place(const Value *constant, Type type) {
    if (type_is_float(type)) return place_float(constant->as.f64, type);
    Bounds bounds = bounds_of_type(type);
    Int128 number = value_as_integer(constant);
    bool is_date = type.id == TYPE_DATE;
    if (is_date && (number == INT64_MIN || number == INT64_MAX)) // The infinities.
        return (Placement){value_integer(type, number < 0 ? bounds.min : bounds.max), 0};
    Int128 unit = is_date ? MICROSECONDS_PER_DAY : power_of_ten(constant->type.scale - type.scale);
    Int128 whole = number / unit;
    Int128 rest = number % unit;
    if (whole > bounds.max) return (Placement){value_integer(type, bounds.max), 1};
    if (whole < bounds.min) return (Placement){value_integer(type, bounds.min), -1};
    return (Placement){value_integer(type, whole), (rest > 0) - (rest < 0)};
}

static const Expr *compare_to(const ExprBuilder *builder, CompareOp op, const Expr *arg,
                              Value value) {
    const Expr *pair[] = {arg, build_constant(builder, value)};
    Expr node = {.kind = EXPR_COMPARE, .type = type_of(TYPE_BOOL), .op = op};
    return pair[1] ? build_node(builder, node, pair, 2) : NULL;
}

// A comparison that is NULL where `arg` is, and `answer` everywhere else.
static const Expr *always(const ExprBuilder *builder, const Expr *arg, bool answer) {
    Value greatest = type_is_float(arg->type)
                         ? value_float(arg->type, NAN)
                         : value_integer(arg->type, bounds_of_type(arg->type).max);
    return compare_to(builder, answer ? COMPARE_LESS_EQUAL : COMPARE_GREATER, arg, greatest);
}

static const Expr *unwrap(const ExprBuilder *builder, CompareOp op, const Expr *arg,
                          const Value *constant) {
    Placement placement = place(constant, arg->type);
    bool is_above = placement.side > 0;
    if (placement.side == 0) return compare_to(builder, op, arg, placement.value);
    switch (op) {
    case COMPARE_LESS:
    case COMPARE_LESS_EQUAL:
        return compare_to(builder, is_above ? COMPARE_LESS_EQUAL : COMPARE_LESS, arg,
                          placement.value);
    case COMPARE_GREATER:
    case COMPARE_GREATER_EQUAL:
        return compare_to(builder, is_above ? COMPARE_GREATER : COMPARE_GREATER_EQUAL, arg,
                          placement.value);
    case COMPARE_EQUAL:
    case COMPARE_NOT_EQUAL: return always(builder, arg, op == COMPARE_NOT_EQUAL);
    default: return build_constant(builder, value_bool(op == COMPARE_DISTINCT));
    }
}

const Expr *simplify_compare(const ExprBuilder *builder, const Expr *expr) {
    if (expr->args[0]->kind == EXPR_CONSTANT)
        expr =
            compare_to(builder, compare_op_mirror(expr->op), expr->args[1], expr->args[0]->value);
    while (expr && expr->kind == EXPR_COMPARE && expr->args[1]->kind == EXPR_CONSTANT) {
        const Value *constant = &expr->args[1]->value;
        if (constant->is_null) { // Only IS [NOT] DISTINCT FROM gets here.
            const Expr *is_null = build_is_null(builder, expr->args[0]);
            return is_null && expr->op == COMPARE_DISTINCT ? build_not(builder, is_null) : is_null;
        }
        const Expr *arg = widened_arg(expr->args[0]);
        // IS DISTINCT FROM may become a constant, which would lose the argument's errors.
        if (!arg || (compare_op_handles_nulls(expr->op) && expr_can_fail(arg))) break;
        expr = unwrap(builder, expr->op, arg, constant);
    }
    return expr;
}

// Items that no value of the narrower type equals are dropped.
static const Expr *unwrap_in(const ExprBuilder *builder, const Expr *expr, const Expr *arg) {
    const Expr **args = arena_array(builder->arena, expr->arg_count, sizeof(Expr *), builder->err);
    if (!args) return NULL;
    uint32_t count = 0;
    args[count++] = arg;
    for (uint32_t i = 1; i < expr->arg_count; i++) {
        const Value *item = &expr->args[i]->value;
        Placement placement = {value_null(arg->type), 0};
        if (!item->is_null) placement = place(item, arg->type);
        if (placement.side != 0) continue;
        args[count] = build_constant(builder, placement.value);
        if (!args[count++]) return NULL;
    }
    return count == 1 ? always(builder, arg, false) : build_node(builder, *expr, args, count);
}

const Expr *simplify_in(const ExprBuilder *builder, const Expr *expr) {
    while (expr && expr->kind == EXPR_IN && widened_arg(expr->args[0]))
        expr = unwrap_in(builder, expr, widened_arg(expr->args[0]));
    if (!expr || expr->kind != EXPR_IN || expr->arg_count > 2) return expr;
    if (expr->args[1]->value.is_null) return build_null(builder, expr->type);
    return compare_to(builder, COMPARE_EQUAL, expr->args[0], expr->args[1]->value);
}
