// Mathematical functions of floats.
#include <math.h>

#include "base/counters.h"
#include "expr/function.h"

// For functions that are safe on whatever lies under a NULL.
static inline ALWAYS_INLINE bool map_doubles(const Call *call, double (*function)(double)) {
    const double *values = call->args[0].values;
    double *out = call->result->values;
    size_t rows = call->rows;
    for (size_t row = 0; row < rows; row++)
        out[row] = function(values[row]);
    return true;
}

#define DOUBLE_KERNEL(name, function)                                                              \
    static bool name(const Call *call) {                                                           \
        return map_doubles(call, function);                                                        \
    }

static double sign_of(double x) {
    return (x > 0) - (x < 0);
}

DOUBLE_KERNEL(double_abs, fabs)
DOUBLE_KERNEL(double_sign, sign_of)
DOUBLE_KERNEL(double_round, rint)
DOUBLE_KERNEL(double_floor, floor)
DOUBLE_KERNEL(double_ceil, ceil)
DOUBLE_KERNEL(double_trunc, trunc)

static bool real_abs_row(const Call *call, size_t row) {
    CALL_RESULT(float, call, row) = fabsf(CALL_ARG(float, call, 0, row));
    return true;
}
ROW_KERNEL(real_abs)

static bool square_root_row(const Call *call, size_t row) {
    double x = CALL_ARG(double, call, 0, row);
    if (x < 0)
        return FAIL(call->err, SQLSTATE_INVALID_ARGUMENT_FOR_POWER,
                    "cannot take square root of a negative number");
    CALL_RESULT(double, call, row) = sqrt(x);
    return true;
}
ROW_KERNEL(square_root)

static bool power_row(const Call *call, size_t row) {
    double base = CALL_ARG(double, call, 0, row);
    double exponent = CALL_ARG(double, call, 1, row);
    if (base == 0 && exponent < 0)
        return FAIL(call->err, SQLSTATE_INVALID_ARGUMENT_FOR_POWER,
                    "zero raised to a negative power is undefined");
    if (base < 0 && !isnan(exponent) && floor(exponent) != exponent)
        return FAIL(call->err, SQLSTATE_INVALID_ARGUMENT_FOR_POWER,
                    "a negative number raised to a non-integer power yields a complex result");
    double result = pow(base, exponent);
    if (isfinite(base) && isfinite(exponent) && (isinf(result) || (result == 0 && base != 0)))
        return FAIL(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: %s",
                    result == 0 ? "underflow" : "overflow");
    CALL_RESULT(double, call, row) = result;
    return true;
}
ROW_KERNEL(power)

// Each call in each task has a counter of its own, which its address and the clock start apart.
static bool seed_random(const Expr *call, Arena *arena, void **prepared, Error *err) {
    UNUSED(call);
    uint64_t *counter = arena_alloc(arena, sizeof *counter, err);
    TRY(counter);
    *counter = hash_word(hash_word((uintptr_t)counter) + clock_now_ns());
    *prepared = counter;
    return true;
}

static bool random_row(const Call *call, size_t row) {
    uint64_t *counter = call->prepared;
    uint64_t bits = hash_word(hash_word(++*counter));
    CALL_RESULT(double, call, row) = (double)(bits >> 11) * 0x1p-53;
    return true;
}

static bool random_double(const Call *call) {
    return call_each_row(call, random_row);
}

// clang-format off
const Function math_functions[] = {
    {.name = "abs", .signature = "(x real) -> real", .kernel = real_abs,
     .doc = "`x` without its sign.", .example = "abs(-1.5::real)", .result = "1.5"},
    {.name = "abs", .signature = "(x double) -> double", .kernel = double_abs,
     .example = "abs(-1.5::float8)", .result = "1.5"},
    {.name = "sign", .signature = "(x double) -> double", .kernel = double_sign,
     .doc = "-1, 0 or 1.", .example = "sign(-1.5::float8)", .result = "-1"},
    {.name = "round", .signature = "(x double) -> double", .kernel = double_round,
     .doc = "The nearest whole number. Halves go to the even one.",
     .example = "round(2.5::float8)", .result = "2"},
    {.name = "floor", .signature = "(x double) -> double", .kernel = double_floor,
     .doc = "Rounds down.", .example = "floor(-1.5::float8)", .result = "-2"},
    {.name = "ceil", .signature = "(x double) -> double", .kernel = double_ceil,
     .doc = "Rounds up.", .example = "ceil(1.25::float8)", .result = "2"},
    {.name = "ceiling", .signature = "(x double) -> double", .kernel = double_ceil,
     .doc = "The same as `ceil`.", .example = "ceiling(1.25::float8)", .result = "2"},
    {.name = "trunc", .signature = "(x double) -> double", .kernel = double_trunc,
     .doc = "Rounds towards zero.", .example = "trunc(-1.75::float8)", .result = "-1"},
    {.name = "sqrt", .signature = "(x double) -> double", .kernel = square_root,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "The square root.", .example = "sqrt(2.25::float8)", .result = "1.5"},
    {.name = "power", .signature = "(base double, exponent double) -> double", .kernel = power,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "Raises `base` to `exponent`.", .example = "power(2, 10)", .result = "1024"},
    {.name = "pow", .signature = "(base double, exponent double) -> double", .kernel = power,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "The same as `power`.", .example = "pow(2, -1)", .result = "0.5"},
    {.name = "^", .signature = "(base double, exponent double) -> double", .kernel = power,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "The same as `power`.", .example = "3 ^ 2", .result = "9"},
    {.name = "random", .signature = "() -> double", .kernel = random_double,
     .flags = FUNCTION_VOLATILE, .prepare = seed_random,
     .doc = "A random number that is at least 0 and below 1. Not fit for secrets.",
     .example = "floor(random())", .result = "0"},
    {0},
};
// clang-format on
