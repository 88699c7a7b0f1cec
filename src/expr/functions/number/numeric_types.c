// A result's precision is what its largest value needs, cut to 38 digits. Only a result that was
// cut can overflow.
#include "expr/functions/number/numeric_types.h"

#include "expr/functions/hooks.h"

enum { MIN_QUOTIENT_SCALE = 16, MAX_PRODUCT_SCALE = 20 };

// The digits on each side of the point, before they are cut to a precision.
typedef struct Shape {
    int whole, scale;
} Shape;

static Shape shape_of(Type type) {
    return (Shape){type.precision - type.scale, type.scale};
}

static bool shape_is_cut(Shape shape) {
    return shape.whole + shape.scale > NUMERIC_MAX_DIGITS;
}

static Type shape_type(Shape shape) {
    int precision = shape_is_cut(shape) ? NUMERIC_MAX_DIGITS : MAX(1, shape.whole + shape.scale);
    return type_numeric((unsigned)precision, (unsigned)shape.scale);
}

static Shape operator_shape(NumericOperator op, const Expr *const *args) {
    Shape a = shape_of(args[0]->type);
    Shape b = shape_of(args[1]->type);
    int scale = MAX(a.scale, b.scale);
    switch (op) {
    case NUMERIC_MULTIPLY:
        return (Shape){a.whole + b.whole, MIN(a.scale + b.scale, MAX(scale, MAX_PRODUCT_SCALE))};
    case NUMERIC_DIVIDE: return (Shape){a.whole + b.scale, MAX(scale, MIN_QUOTIENT_SCALE)};
    case NUMERIC_MODULO: return (Shape){MIN(a.whole, b.whole), scale};
    default: return (Shape){MAX(a.whole, b.whole) + 1, scale};
    }
}

// In stored units.
static bool constant_value(const Expr *expr, Int128 *out) {
    if (expr->kind != EXPR_CONSTANT || expr->value.is_null) return false;
    *out = value_as_integer(&expr->value);
    return true;
}

// A constant counts with its own digits, which keeps `1 - discount` in 64 bits.
static bool tighten_constant(const ExprBuilder *builder, const Expr **arg) {
    Int128 value;
    if (!constant_value(*arg, &value)) return true;
    unsigned scale = (*arg)->type.scale;
    unsigned digits = numeric_digits(value);
    *arg = build_constant(builder, value_integer(type_numeric(MAX(digits, scale), scale), value));
    return *arg != NULL;
}

bool numeric_bind_operator(BIND_PARAMETERS) {
    for (size_t i = 0; i < count; i++)
        TRY(tighten_constant(builder, &args[i]));
    *result = shape_type(operator_shape(function->variant, args));
    return true;
}

bool numeric_operator_can_fail(const Expr *call) {
    NumericOperator op = call->function->variant;
    Int128 divisor;
    if ((op == NUMERIC_DIVIDE || op == NUMERIC_MODULO) &&
        !(constant_value(call->args[1], &divisor) && divisor != 0))
        return true;
    return shape_is_cut(operator_shape(op, call->args));
}

bool numeric_operate(const Expr *call, Int128 a, Int128 b, Int128 *out) {
    unsigned a_scale = call->args[0]->type.scale;
    unsigned b_scale = call->args[1]->type.scale;
    unsigned scale = call->type.scale;
    switch (call->function->variant) {
    case NUMERIC_ADD: return numeric_add(a, scale - a_scale, b, scale - b_scale, out);
    case NUMERIC_SUBTRACT: return numeric_add(a, scale - a_scale, -b, scale - b_scale, out);
    case NUMERIC_MULTIPLY: return numeric_multiply(a, b, a_scale + b_scale - scale, out);
    case NUMERIC_DIVIDE: return numeric_divide(a, b, scale - a_scale + b_scale, out);
    default: *out = numeric_modulo(a, scale - a_scale, b, scale - b_scale); return true;
    }
}

// Away from a zero divisor, all operators but the remainder have their extremes at the corners.
void numeric_operator_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    NumericOperator op = call->function->variant;
    if (op == NUMERIC_MODULO) {
        if (args[0].min >= 0) out->min = 0;
        if (args[0].max <= 0) out->max = 0;
        return;
    }
    if (op == NUMERIC_DIVIDE && args[1].min <= 0 && args[1].max >= 0) return;
    Int128 min = out->max;
    Int128 max = out->min;
    for (unsigned corner = 0; corner < 4; corner++) {
        Int128 value;
        if (!numeric_operate(call, corner & 1 ? args[0].max : args[0].min,
                             corner & 2 ? args[1].max : args[1].min, &value))
            return;
        min = MIN(min, value);
        max = MAX(max, value);
    }
    out->min = min;
    out->max = max;
}

void numeric_negation_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    out->min = -args[0].max;
    out->max = -args[0].min;
    if (call->function->variant != NUMERIC_ABS) return;
    out->min = MAX(0, MAX(args[0].min, out->min));
    out->max = MAX(args[0].max, out->max);
}

bool numeric_constant_digits(const Expr *const *args, uint32_t count, int32_t *digits) {
    Int128 value = 0;
    if (count > 1 && !constant_value(args[1], &value)) return false;
    *digits = (int32_t)value;
    return true;
}

// If the digits vary by row, the result keeps the argument's scale and ends in zeros.
static Shape rounding_shape(Rounding rounding, const Expr *const *args, uint32_t count) {
    Shape shape = shape_of(args[0]->type);
    int32_t digits;
    bool constant = numeric_constant_digits(args, count, &digits);
    bool may_carry = rounding != ROUNDING_TRUNCATE && (!constant || digits < shape.scale);
    if (constant && digits >= NUMERIC_MAX_DIGITS)
        shape.scale = NUMERIC_MAX_DIGITS - shape.whole;
    else if (constant)
        shape.scale = MAX(0, digits);
    shape.whole += may_carry;
    return shape;
}

bool numeric_bind_rounding(BIND_PARAMETERS) {
    TRY(args[0] = build_numeric_cast(builder, args[0]));
    TRY(tighten_constant(builder, &args[0]));
    *result = shape_type(rounding_shape(function->variant, args, count));
    return true;
}

bool numeric_rounding_can_fail(const Expr *call) {
    return shape_is_cut(rounding_shape(call->function->variant, call->args, call->arg_count));
}

bool numeric_round(const Expr *call, Int128 value, int32_t digits, Int128 *out) {
    int scale = call->args[0]->type.scale;
    int kept = MIN(MAX(digits, -2 * NUMERIC_MAX_DIGITS), scale);
    Rounding rounding = call->function->variant;
    return numeric_shift(value, kept - scale, rounding, &value) &&
           numeric_shift(value, call->type.scale - kept, rounding, out);
}

void numeric_rounding_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    int32_t digits;
    Int128 rounded;
    if (!numeric_constant_digits(call->args, call->arg_count, &digits)) return;
    if (numeric_round(call, args[0].min, digits, &rounded)) out->min = rounded;
    if (numeric_round(call, args[0].max, digits, &rounded)) out->max = rounded;
}

bool numeric_bind_sign(BIND_PARAMETERS) {
    *result = type_numeric(1, 0);
    return true;
}
