// Operators on integers and floats. A kernel runs over the whole batch and raises one flag; only
// then are the rows examined singly.
#include <math.h>

#include "expr/failures.h"
#include "expr/function.h"
#include "expr/functions/hooks.h"
#include "kernel/arithmetic.h"

// Operands of up to 64 bits cannot overflow this. A divisor is not zero.
static Int128 exact_result(ArithmeticOp op, Int128 a, Int128 b) {
    switch (op) {
    case ARITHMETIC_ADD: return a + b;
    case ARITHMETIC_SUBTRACT: return a - b;
    case ARITHMETIC_MULTIPLY: return a * b;
    case ARITHMETIC_DIVIDE: return a / b;
    default: return a % b;
    }
}

static bool is_division(ArithmeticOp op) {
    return op == ARITHMETIC_DIVIDE || op == ARITHMETIC_MODULO;
}

static bool check_integers(const Call *call, ArithmeticOp op, Operand left, Operand right) {
    Storage storage = type_storage(call->result->type);
    for (size_t row = 0; row < call->rows; row++) {
        if (call_is_null(call, row)) continue;
        Int128 a = storage_load_integer(storage, left.values, left.is_constant ? 0 : row);
        Int128 b = storage_load_integer(storage, right.values, right.is_constant ? 0 : row);
        if (is_division(op) && b == 0) return fail_division_by_zero(call->err);
        if (exact_result(op, a, b) != storage_load_integer(storage, call->result->values, row))
            return fail_out_of_range(call->result->type, call->err);
    }
    return true;
}

static bool run_integers(const Call *call, ArithmeticOp op, Operand left, Operand right) {
    ArithmeticKernel *kernel =
        is_division(op) ? divide_kernels()->integers : arithmetic_kernels()->integers;
    Storage storage = type_storage(call->result->type);
    bool doubt = kernel(storage, op, left, right, call->rows, call->result->values);
    return !doubt || check_integers(call, op, left, right);
}

static bool integer_binary(const Call *call) {
    return run_integers(call, call_variant(call), call_operand(call, 0), call_operand(call, 1));
}

static bool integer_negate(const Call *call) {
    static const int64_t zero = 0;
    return run_integers(call, ARITHMETIC_SUBTRACT, (Operand){&zero, true}, call_operand(call, 0));
}

static bool integer_complement(const Call *call) {
    static const int64_t ones = -1;
    return run_integers(call, ARITHMETIC_XOR, call_operand(call, 0), (Operand){&ones, true});
}

static bool integer_abs(const Call *call) {
    TRY(integer_negate(call)); // Fails for the same value.
    Storage storage = type_storage(call->result->type);
    for (size_t row = 0; row < call->rows; row++) {
        Int128 value = storage_load_integer(storage, call->args[0].values, row);
        if (value > 0) storage_store_integer(storage, call->result->values, row, value);
    }
    return true;
}

// The kernels shift by a count of the value's own type. Only the count's low bits matter.
static bool integer_shift(const Call *call) {
    Storage storage = type_storage(call->result->type);
    size_t rows = call_arg_is_constant(call, 1) ? 1 : call->rows;
    void *counts = arena_buffer(call->scratch, rows, storage_width(storage), call->err);
    TRY(counts);
    for (size_t row = 0; row < rows; row++)
        storage_store_integer(storage, counts, row, CALL_ARG(int32_t, call, 1, row));
    Operand right = {counts, call_arg_is_constant(call, 1)};
    return run_integers(call, call_variant(call), call_operand(call, 0), right);
}

static void widen_to(Bounds *bounds, Int128 value) {
    bounds->min = MIN(bounds->min, value);
    bounds->max = MAX(bounds->max, value);
}

static Int128 greatest_magnitude(Bounds bounds) {
    return MAX(-bounds.min, bounds.max);
}

static void binary_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    ArithmeticOp op = call->function->variant;
    Bounds a = args[0];
    Bounds b = args[1];
    if (op == ARITHMETIC_MODULO) { // It has the dividend's sign, and is smaller than the divisor.
        Int128 limit = greatest_magnitude(b) - 1;
        out->min = MAX(MIN(a.min, 0), -limit);
        out->max = MIN(MAX(a.max, 0), limit);
    } else if (op == ARITHMETIC_DIVIDE && b.min <= 0 && b.max >= 0) {
        out->min = -greatest_magnitude(a);
        out->max = greatest_magnitude(a);
    } else { // Monotonic in each operand, so the extremes are at the corners.
        out->min = out->max = exact_result(op, a.min, b.min);
        widen_to(out, exact_result(op, a.min, b.max));
        widen_to(out, exact_result(op, a.max, b.min));
        widen_to(out, exact_result(op, a.max, b.max));
    }
}

static void negate_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call);
    out->min = -args[0].max;
    out->max = -args[0].min;
}

static void abs_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call);
    out->min = 0;
    out->max = greatest_magnitude(args[0]);
}

static void and_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call);
    for (size_t i = 0; i < 2; i++) {
        if (args[i].min < 0) continue;
        out->min = 0;
        out->max = MIN(out->max, args[i].max);
    }
}

static bool integer_can_fail(const Expr *call) {
    Bounds args[2] = {{0}};
    for (uint32_t i = 0; i < call->arg_count; i++)
        args[i] = expr_bounds(call->args[i], NULL);
    if (is_division(call->function->variant) && args[1].min <= 0 && args[1].max >= 0) return true;
    Bounds type = bounds_of_type(call->type);
    Bounds result = type;
    call->function->bounds(call, args, &result);
    return result.min < type.min || result.max > type.max;
}

static double float_at(const Vector *vector, size_t row) {
    if (vector->encoding == ENCODING_CONSTANT) row = 0;
    if (vector->type.id == TYPE_FLOAT32) return ((const float *)vector->values)[row];
    return ((const double *)vector->values)[row];
}

// An infinity or a zero is a fault unless an operand accounts for it.
static bool check_float(ArithmeticOp op, double a, double b, double result, Error *err) {
    if (op == ARITHMETIC_DIVIDE && b == 0 && !isnan(a)) return fail_division_by_zero(err);
    if (isinf(a) || isinf(b)) return true;
    bool underflows = op >= ARITHMETIC_MULTIPLY && result == 0 && a != 0 && b != 0;
    if (!underflows && !isinf(result)) return true;
    return FAIL(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: %s",
                underflows ? "underflow" : "overflow");
}

static bool float_binary(const Call *call) {
    ArithmeticOp op = call_variant(call);
    bool doubt =
        arithmetic_kernels()->floats(type_storage(call->result->type), op, call_operand(call, 0),
                                     call_operand(call, 1), call->rows, call->result->values);
    for (size_t row = 0; doubt && row < call->rows; row++) {
        if (call_is_null(call, row)) continue;
        TRY(check_float(op, float_at(&call->args[0], row), float_at(&call->args[1], row),
                        float_at(call->result, row), call->err));
    }
    return true;
}

// Less than half the gap below the largest real is lost in rounding there, and cannot overflow it.
static bool adds_small_constant(const Expr *call, const Bounds *args) {
    UNUSED(args);
    for (uint32_t i = 0; i < call->arg_count; i++) {
        const Expr *arg = call->args[i];
        if (arg->kind == EXPR_CONSTANT && !arg->value.is_null &&
            fabs(value_as_float(&arg->value)) < 0x1p103)
            return true;
    }
    return false;
}

static bool float_negate(const Call *call) {
    static const float minus_one_32 = -1;
    static const double minus_one_64 = -1;
    Storage storage = type_storage(call->result->type);
    Operand factor = {storage == STORAGE_F32 ? (const void *)&minus_one_32 : &minus_one_64, true};
    arithmetic_kernels()->floats(storage, ARITHMETIC_MULTIPLY, call_operand(call, 0), factor,
                                 call->rows, call->result->values);
    return true;
}

// One row for each type. An example is written around a cast to the row's type.
#define ROW(type, parameters, before, after, ...)                                                  \
    { .signature = parameters(type) " -> " type, .example = before "::" type after, __VA_ARGS__ }
#define INTEGER_ROWS(...)                                                                          \
    ROW("smallint", __VA_ARGS__), ROW("integer", __VA_ARGS__), ROW("bigint", __VA_ARGS__)
#define FLOAT_ROWS(...) ROW("real", __VA_ARGS__), ROW("double precision", __VA_ARGS__)

#define UNARY(type) "(x " type ")"
#define BINARY(type) "(a " type ", b " type ")"
#define SHIFT(type) "(x " type ", bits integer)"

#define CHECKED(kernel_name, bounds_hook)                                                          \
    .kernel = (kernel_name), .flags = FUNCTION_CAN_FAIL, .can_fail = integer_can_fail,             \
    .bounds = (bounds_hook)
#define INTEGER_OP(op) CHECKED(integer_binary, binary_bounds), .variant = (op)
#define FLOAT_OP(op) .kernel = float_binary, .flags = FUNCTION_CAN_FAIL, .variant = (op)

const Function arithmetic_functions[] = {
    INTEGER_ROWS(BINARY, "7", " + '2'", .result = "9", .name = "+", INTEGER_OP(ARITHMETIC_ADD),
                 .doc = "Adds."),
    FLOAT_ROWS(BINARY, "1.5", " + '2'", .result = "3.5", .name = "+", FLOAT_OP(ARITHMETIC_ADD),
               .is_safe = adds_small_constant),
    INTEGER_ROWS(BINARY, "7", " - '2'", .result = "5", .name = "-", INTEGER_OP(ARITHMETIC_SUBTRACT),
                 .doc = "Subtracts."),
    FLOAT_ROWS(BINARY, "1.5", " - '2'", .result = "-0.5", .name = "-",
               FLOAT_OP(ARITHMETIC_SUBTRACT), .is_safe = adds_small_constant),
    INTEGER_ROWS(BINARY, "7", " * '2'", .result = "14", .name = "*",
                 INTEGER_OP(ARITHMETIC_MULTIPLY), .doc = "Multiplies."),
    FLOAT_ROWS(BINARY, "1.5", " * '3'", .result = "4.5", .name = "*",
               FLOAT_OP(ARITHMETIC_MULTIPLY)),
    INTEGER_ROWS(BINARY, "7", " / '2'", .result = "3", .name = "/", INTEGER_OP(ARITHMETIC_DIVIDE),
                 .doc = "Divides. A quotient of integers is cut towards zero."),
    FLOAT_ROWS(BINARY, "7", " / '2'", .result = "3.5", .name = "/", FLOAT_OP(ARITHMETIC_DIVIDE)),
    INTEGER_ROWS(BINARY, "7", " % '2'", .result = "1", .name = "%", INTEGER_OP(ARITHMETIC_MODULO),
                 .doc = "The remainder of `a / b`, with the sign of `a`."),
    INTEGER_ROWS(BINARY, "mod(-7", ", '2')", .result = "-1", .name = "mod",
                 INTEGER_OP(ARITHMETIC_MODULO), .doc = "The same as `a % b`."),

    INTEGER_ROWS(UNARY, "- 7", "", .result = "-7", .name = "-",
                 CHECKED(integer_negate, negate_bounds), .doc = "Changes the sign."),
    FLOAT_ROWS(UNARY, "- 1.5", "", .result = "-1.5", .name = "-", .kernel = float_negate),
    INTEGER_ROWS(UNARY, "+ 7", "", .result = "7", .name = "+", .kernel = call_same_bytes,
                 .doc = "Gives `x`."),
    FLOAT_ROWS(UNARY, "+ 1.5", "", .result = "1.5", .name = "+", .kernel = call_same_bytes),
    INTEGER_ROWS(UNARY, "abs(-7", ")", .result = "7", .name = "abs",
                 CHECKED(integer_abs, abs_bounds), .doc = "`x` without its sign."),

    INTEGER_ROWS(BINARY, "12", " & '10'", .result = "8", .name = "&", .kernel = integer_binary,
                 .variant = ARITHMETIC_AND, .bounds = and_bounds, .doc = "The bits set in both."),
    INTEGER_ROWS(BINARY, "12", " | '10'", .result = "14", .name = "|", .kernel = integer_binary,
                 .variant = ARITHMETIC_OR, .doc = "The bits set in either."),
    INTEGER_ROWS(BINARY, "12", " # '10'", .result = "6", .name = "#", .kernel = integer_binary,
                 .variant = ARITHMETIC_XOR, .doc = "The bits set in just one."),
    INTEGER_ROWS(UNARY, "~ 12", "", .result = "-13", .name = "~", .kernel = integer_complement,
                 .doc = "Flips every bit."),
    INTEGER_ROWS(SHIFT, "3", " << 2", .result = "12", .name = "<<", .kernel = integer_shift,
                 .variant = ARITHMETIC_SHIFT_LEFT, .doc = "Shifts left. High bits are lost."),
    INTEGER_ROWS(SHIFT, "12", " >> 2", .result = "3", .name = ">>", .kernel = integer_shift,
                 .variant = ARITHMETIC_SHIFT_RIGHT, .doc = "Shifts right, keeping the sign."),
    {0},
};
