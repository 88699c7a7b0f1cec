// What is certain about an expression's values, given what is certain about its columns.
#include "expr/function.h"
#include "vector/time/calendar.h"

// A call with more arguments than this gets the bounds of its type.
enum { MAX_BOUNDED_ARGS = 4 };

// An empty range means that no row gives a value, so the type's own range is as true as any.
static Bounds clamp_to_type(Bounds bounds, Type type) {
    Bounds clamped = bounds_of_type(type);
    clamped.may_be_null = bounds.may_be_null;
    if (!clamped.has_range || !bounds.has_range) return clamped;
    Int128 min = MAX(bounds.min, clamped.min);
    Int128 max = MIN(bounds.max, clamped.max);
    if (min > max) return clamped;
    clamped.min = min;
    clamped.max = max;
    return clamped;
}

static Bounds constant_bounds(const Value *value) {
    Bounds bounds = {.may_be_null = value->is_null};
    bounds.has_range = storage_is_integer(type_storage(value->type));
    if (bounds.has_range && !value->is_null) bounds.min = bounds.max = value_as_integer(value);
    return bounds;
}

static bool keeps_clock(const Expr *cast) {
    return !cast_moves_clock(cast->args[0]->type, cast->type, session_zone(cast->session));
}

static bool casts_to_midnight(const Expr *cast) {
    return cast->args[0]->type.id == TYPE_DATE && type_is_timestamp(cast->type) &&
           keeps_clock(cast);
}

static Bounds cast_bounds(const Expr *cast, const ColumnInfo *columns) {
    Type from = cast->args[0]->type;
    Type to = cast->type;
    Bounds bounds = expr_bounds(cast->args[0], columns);
    bounds.may_be_null |= to.id == TYPE_TIME; // An infinite timestamp has no time of day.
    if (casts_to_midnight(cast)) {
        bounds.min *= MICROSECONDS_PER_DAY; // The infinities land beyond the type, and are clamped.
        bounds.max *= MICROSECONDS_PER_DAY;
    } else if (type_is_timestamp(from) && to.id == TYPE_DATE && keeps_clock(cast)) {
        bounds.min = timestamp_date_or_infinity((int64_t)bounds.min);
        bounds.max = timestamp_date_or_infinity((int64_t)bounds.max);
    } else if (type_is_timestamp(from) && type_is_timestamp(to)) {
        bounds.has_range = keeps_clock(cast);
    } else if (!(type_is_exact(from) || from.id == TYPE_BOOL) || !type_is_exact(to)) {
        bounds.has_range = false;
    } else if (to.scale >= from.scale) {
        Int128 factor = power_of_ten(to.scale - from.scale);
        if (__builtin_mul_overflow(bounds.min, factor, &bounds.min) ||
            __builtin_mul_overflow(bounds.max, factor, &bounds.max))
            bounds.has_range = false;
    } else {
        Int128 factor = power_of_ten(from.scale - to.scale); // Rounding moves away from zero.
        bounds.min = bounds.min / factor - (bounds.min < 0);
        bounds.max = bounds.max / factor + (bounds.max > 0);
    }
    return bounds;
}

static NO_INLINE Bounds call_bounds(const Expr *call, const ColumnInfo *columns) {
    const Function *function = call->function;
    Bounds args[MAX_BOUNDED_ARGS];
    bool may_be_null = function->flags & FUNCTION_HANDLES_NULLS;
    for (uint32_t i = 0; i < call->arg_count; i++) {
        Bounds arg = expr_bounds(call->args[i], columns);
        may_be_null |= arg.may_be_null;
        if (i < MAX_BOUNDED_ARGS) args[i] = arg;
    }
    bool knows_args = call->arg_count <= MAX_BOUNDED_ARGS;
    if (function->flags & FUNCTION_MAY_BE_NULL)
        may_be_null |= !(knows_args && function->gives_value && function->gives_value(call, args));
    Bounds bounds = bounds_of_type(call->type);
    if (function->bounds && bounds.has_range && knows_args) function->bounds(call, args, &bounds);
    bounds.may_be_null = may_be_null;
    return bounds;
}

// CASE and COALESCE give one of their arguments.
static Bounds choice_bounds(const Expr *expr, const ColumnInfo *columns) {
    bool is_case = expr->kind == EXPR_CASE;
    Bounds bounds = {0};
    bool has_value = false;
    bool any_nullable = false;
    bool all_nullable = true;
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        if (is_case && i % 2 == 0 && i + 1 < expr->arg_count) continue;
        Bounds arg = expr_bounds(expr->args[i], columns);
        any_nullable |= arg.may_be_null;
        all_nullable &= arg.may_be_null;
        if (expr_is_null_constant(expr->args[i])) continue;
        bounds = has_value ? bounds_union(bounds, arg) : arg;
        has_value = true;
    }
    bounds.may_be_null = is_case ? any_nullable : all_nullable;
    return bounds;
}

static Bounds predicate_bounds(const Expr *expr, const ColumnInfo *columns) {
    Bounds bounds = {0};
    if (expr->kind == EXPR_IS_NULL) return bounds;
    if (expr->kind == EXPR_COMPARE && compare_op_handles_nulls(expr->op)) return bounds;
    for (uint32_t i = 0; i < expr->arg_count && !bounds.may_be_null; i++)
        bounds.may_be_null = expr_bounds(expr->args[i], columns).may_be_null;
    return bounds;
}

Bounds expr_bounds(const Expr *expr, const ColumnInfo *columns) {
    if (expr->written) return clamp_to_type(expr_bounds(expr->written, columns), expr->type);
    Bounds bounds;
    switch (expr->kind) {
    case EXPR_COLUMN:
        bounds = columns ? columns[expr->column].bounds : bounds_of_type(expr->type);
        break;
    case EXPR_CONSTANT: bounds = constant_bounds(&expr->value); break;
    case EXPR_CALL: bounds = call_bounds(expr, columns); break;
    case EXPR_CAST: bounds = cast_bounds(expr, columns); break;
    case EXPR_CASE:
    case EXPR_COALESCE: bounds = choice_bounds(expr, columns); break;
    default: bounds = predicate_bounds(expr, columns); break;
    }
    return clamp_to_type(bounds, expr->type);
}

static bool fails_only_by_overflow(const Expr *expr) {
    if (expr->kind == EXPR_CAST)
        return type_is_exact(expr->args[0]->type) && type_is_exact(expr->type);
    const char *name = expr->function->name;
    return type_is_integer(expr->type) && (strcmp(name, "+") == 0 || strcmp(name, "-") == 0 ||
                                           strcmp(name, "*") == 0 || strcmp(name, "abs") == 0);
}

// For a cast or call that can fail, whatever its arguments' own failures.
static NO_INLINE bool node_is_safe(const Expr *expr, const ColumnInfo *columns) {
    if (expr->kind == EXPR_CAST && casts_to_midnight(expr)) {
        Bounds midnights = cast_bounds(expr, columns);
        return timestamp_in_range(midnights.min) && timestamp_in_range(midnights.max);
    }
    if (fails_only_by_overflow(expr)) {
        // Bounds are clamped to the type, so those that reach its ends may lie beyond them.
        Bounds values = expr_bounds(expr, columns), room = bounds_of_type(expr->type);
        return values.min > room.min && values.max < room.max;
    }
    if (expr->kind != EXPR_CALL || !expr->function->is_safe || expr->arg_count > MAX_BOUNDED_ARGS)
        return false;
    Bounds args[MAX_BOUNDED_ARGS];
    for (uint32_t i = 0; i < expr->arg_count; i++)
        args[i] = expr_bounds(expr->args[i], columns);
    return expr->function->is_safe(expr, args);
}

bool expr_can_fail_within(const Expr *expr, const ColumnInfo *columns) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (expr_can_fail_within(expr->args[i], columns)) return true;
    return expr_node_can_fail(expr) && !node_is_safe(expr, columns);
}
