// Operators and functions on numerics. Each tries a tight loop that ignores NULLs, and goes row by
// row with exact arithmetic where the loop does not apply or meets a value too large for it.
#include "expr/failures.h"
#include "expr/functions/hooks.h"
#include "expr/functions/number/numeric_types.h"
#include "kernel/decimal.h"

static bool is_wide(Type type) {
    return type.precision > NUMERIC_MAX_DIGITS_64;
}

static DecimalOperand operand(const Call *call, size_t arg) {
    return (DecimalOperand){.values = call->args[arg].values,
                            .wide = is_wide(call->args[arg].type),
                            .constant = call_arg_is_constant(call, arg)};
}

static Int128 load(const Call *call, size_t arg, size_t row) {
    return is_wide(call->args[arg].type) ? CALL_ARG(Int128, call, arg, row)
                                         : CALL_ARG(int64_t, call, arg, row);
}

static bool store(const Call *call, size_t row, Int128 value) {
    if (is_wide(call->result->type))
        CALL_RESULT(Int128, call, row) = value;
    else
        CALL_RESULT(int64_t, call, row) = (int64_t)value;
    return true;
}

static bool fail_overflow(const Call *call) {
    return numeric_overflow(call->result->type, call->err);
}

static bool operate_row(const Call *call, size_t row) {
    Int128 result;
    if (!numeric_operate(call->expr, load(call, 0, row), load(call, 1, row), &result))
        return fail_overflow(call);
    return store(call, row, result);
}
ROW_KERNEL(operate)

// Brings an argument to the result's scale. Its values are NULL if the loop cannot.
static bool align_operand(const Call *call, size_t arg, DecimalOperand *out) {
    Type result = call->result->type;
    DecimalOperand source = operand(call, arg);
    unsigned shift = result.scale - call->args[arg].type.scale;
    *out = source;
    if (shift == 0) return true;

    size_t count = source.constant ? 1 : call->rows;
    void *scaled = arena_buffer(call->scratch, count, type_width(result), call->err);
    TRY(scaled);
    Int128 power = power_of_ten(shift);
    DecimalOperand factor = {.values = &power, .wide = power > INT64_MAX, .constant = true};
    out->wide = is_wide(result);
    out->values =
        decimal_kernels()->multiply(source, factor, count, out->wide, scaled) ? scaled : NULL;
    return true;
}

static bool add(const Call *call) {
    DecimalOperand a;
    DecimalOperand b;
    TRY(align_operand(call, 0, &a) && align_operand(call, 1, &b));
    if (a.values && b.values &&
        decimal_kernels()->add(a, b, call_variant(call) == NUMERIC_SUBTRACT, call->rows,
                               is_wide(call->result->type), call->result->values))
        return true;
    return operate(call);
}

static bool multiply(const Call *call) {
    Type result = call->result->type;
    bool keeps_digits = result.scale == call->args[0].type.scale + call->args[1].type.scale;
    if (keeps_digits && decimal_kernels()->multiply(operand(call, 0), operand(call, 1), call->rows,
                                                    is_wide(result), call->result->values))
        return true;
    return operate(call);
}

static bool divide_row(const Call *call, size_t row) {
    if (load(call, 1, row) == 0) return fail_division_by_zero(call->err);
    return operate_row(call, row);
}
ROW_KERNEL(divide)

static bool negate(const Call *call) {
    decimal_kernels()->negate(operand(call, 0), call_variant(call) == NUMERIC_ABS, call->rows,
                              call->result->values);
    return true;
}

static bool sign_row(const Call *call, size_t row) {
    Int128 value = load(call, 0, row);
    return store(call, row, (value > 0) - (value < 0));
}
ROW_KERNEL(sign)

static bool round_exactly_row(const Call *call, size_t row) {
    int32_t digits = call->arg_count > 1 ? CALL_ARG(int32_t, call, 1, row) : 0;
    Int128 result;
    if (!numeric_round(call->expr, load(call, 0, row), digits, &result)) return fail_overflow(call);
    return store(call, row, result);
}
ROW_KERNEL(round_exactly)

// What to add to a magnitude so that dividing it rounds the right way.
static uint64_t rounding_bias(Rounding rounding, bool negative, uint64_t divisor) {
    if (rounding == ROUNDING_NEAREST) return divisor / 2;
    return rounding == (negative ? ROUNDING_FLOOR : ROUNDING_CEILING) ? divisor - 1 : 0;
}

static bool round_digits(const Call *call) {
    Type from = call->args[0].type;
    Type to = call->result->type;
    int32_t digits;
    if (is_wide(from) || from.scale <= to.scale || call_arg_is_constant(call, 0) ||
        !numeric_constant_digits(call->expr->args, call->arg_count, &digits) || digits < 0)
        return round_exactly(call);
    Rounding rounding = call_variant(call);
    uint64_t divisor = (uint64_t)power_of_ten(from.scale - to.scale);
    decimal_kernels()->divide_biased(call->args[0].values, call->rows, divisor,
                                     rounding_bias(rounding, false, divisor),
                                     rounding_bias(rounding, true, divisor), call->result->values);
    return true;
}

#define BINARY(operator, function)                                                                 \
    .signature = "(a numeric, b numeric) -> numeric", .variant = (operator), .kernel = (function), \
    .flags = FUNCTION_CAN_FAIL, .bind = numeric_bind_operator,                                     \
    .can_fail = numeric_operator_can_fail, .bounds = numeric_operator_bounds
#define ROUNDS(rounding)                                                                           \
    .variant = (rounding), .kernel = round_digits, .flags = FUNCTION_CAN_FAIL,                     \
    .bind = numeric_bind_rounding, .can_fail = numeric_rounding_can_fail,                          \
    .bounds = numeric_rounding_bounds
// Without these rows an integer would be rounded as a double precision.
#define ROUNDS_INTEGER(function, rounding, type)                                                   \
    {                                                                                              \
        .name = (function), .signature = "(x " type ", digits integer) -> numeric",                \
        ROUNDS(rounding), .example = function "(1234::" type ", -2)", .result = "1200"             \
    }
#define ROUNDS_INTEGERS(function, rounding)                                                        \
    ROUNDS_INTEGER(function, rounding, "smallint"), ROUNDS_INTEGER(function, rounding, "integer"), \
        ROUNDS_INTEGER(function, rounding, "bigint")
#define UNARY "(x numeric) -> numeric"
#define WITH_DIGITS "(x numeric, digits integer) -> numeric"

const Function numeric_functions[] = {
    {.name = "+",
     BINARY(NUMERIC_ADD, add),
     .doc = "The sum, with the larger scale.",
     .example = "1.5 + 0.25",
     .result = "1.75"},
    {.name = "-",
     BINARY(NUMERIC_SUBTRACT, add),
     .doc = "The difference, with the larger scale.",
     .example = "1 - 0.25",
     .result = "0.75"},
    {.name = "*",
     BINARY(NUMERIC_MULTIPLY, multiply),
     .doc = "The product. Its scale is the sum of the scales, but at most 20 or the larger one.",
     .example = "1.5 * 0.20",
     .result = "0.300"},
    {.name = "/",
     BINARY(NUMERIC_DIVIDE, divide),
     .doc = "The quotient, rounded to the largest of 16 and the two scales.",
     .example = "2.0 / 3",
     .result = "0.6666666666666667"},
    {.name = "%",
     BINARY(NUMERIC_MODULO, divide),
     .doc = "The remainder, with the sign of `a`.",
     .example = "7.5 % 2",
     .result = "1.5"},
    {.name = "mod",
     BINARY(NUMERIC_MODULO, divide),
     .doc = "The same as `a % b`.",
     .example = "mod(-7.5, 2)",
     .result = "-1.5"},
    {.name = "-",
     .signature = UNARY,
     .variant = NUMERIC_NEGATE,
     .kernel = negate,
     .bounds = numeric_negation_bounds,
     .doc = "The negation.",
     .example = "-(1.5 + 1)",
     .result = "-2.5"},
    {.name = "+",
     .signature = UNARY,
     .kernel = call_same_bytes,
     .doc = "The number itself.",
     .example = "+(1.5 + 1)",
     .result = "2.5"},
    {.name = "abs",
     .signature = UNARY,
     .variant = NUMERIC_ABS,
     .kernel = negate,
     .bounds = numeric_negation_bounds,
     .doc = "The absolute value.",
     .example = "abs(-1.50)",
     .result = "1.50"},
    {.name = "sign",
     .signature = UNARY,
     .kernel = sign,
     .bind = numeric_bind_sign,
     .doc = "-1, 0 or 1.",
     .example = "sign(-1.5)",
     .result = "-1"},
    {.name = "round",
     .signature = UNARY,
     ROUNDS(ROUNDING_NEAREST),
     .doc = "The nearest whole number. Halves go away from zero.",
     .example = "round(2.5)",
     .result = "3"},
    {.name = "round",
     .signature = WITH_DIGITS,
     ROUNDS(ROUNDING_NEAREST),
     .doc = "Rounds to `digits` after the point, or before it if negative. The result has that "
            "scale if `digits` is a constant, and otherwise the scale of `x`.",
     .example = "round(2.345, 2)",
     .result = "2.35"},
    ROUNDS_INTEGERS("round", ROUNDING_NEAREST),
    {.name = "trunc",
     .signature = UNARY,
     ROUNDS(ROUNDING_TRUNCATE),
     .doc = "Drops the fraction.",
     .example = "trunc(-2.7)",
     .result = "-2"},
    {.name = "trunc",
     .signature = WITH_DIGITS,
     ROUNDS(ROUNDING_TRUNCATE),
     .doc = "Like `round`, but towards zero.",
     .example = "trunc(2.349, 2)",
     .result = "2.34"},
    ROUNDS_INTEGERS("trunc", ROUNDING_TRUNCATE),
    {.name = "ceil",
     .signature = UNARY,
     ROUNDS(ROUNDING_CEILING),
     .doc = "The least whole number that is not below `x`.",
     .example = "ceil(-2.7)",
     .result = "-2"},
    {.name = "floor",
     .signature = UNARY,
     ROUNDS(ROUNDING_FLOOR),
     .doc = "The greatest whole number that is not above `x`.",
     .example = "floor(-2.1)",
     .result = "-3"},
    {0},
};
