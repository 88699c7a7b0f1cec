// Mathematical functions of floats.
#include <math.h>

#include "expr/failures.h"
#include "expr/function.h"
#include "expr/functions/number/domain.h"

enum { AWAY_FROM_ZERO, TO_EVEN, TOWARDS_ZERO };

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

static double next_even(double x) {
    return copysign(2 * ceil(fabs(x) / 2), x);
}

DOUBLE_KERNEL(double_even, next_even)
DOUBLE_KERNEL(double_abs, fabs)
DOUBLE_KERNEL(double_sign, sign_of)
DOUBLE_KERNEL(double_round, rint)
DOUBLE_KERNEL(double_floor, floor)
DOUBLE_KERNEL(double_ceil, ceil)
DOUBLE_KERNEL(double_trunc, trunc)
DOUBLE_KERNEL(cube_root, cbrt)

static bool real_abs_row(const Call *call, size_t row) {
    CALL_RESULT(float, call, row) = fabsf(CALL_ARG(float, call, 0, row));
    return true;
}
ROW_KERNEL(real_abs)

static bool square_root_row(const Call *call, size_t row) {
    double x = CALL_ARG(double, call, 0, row);
    CALL_RESULT(double, call, row) = sqrt(x);
    return check_root(x, call->err);
}
ROW_KERNEL(square_root)

static bool power_row(const Call *call, size_t row) {
    double base = CALL_ARG(double, call, 0, row);
    double exponent = CALL_ARG(double, call, 1, row);
    TRY(check_power(base, exponent, call->err));
    double result = exponent == 2 ? base * base : pow(base, exponent);
    CALL_RESULT(double, call, row) = result;
    return !isfinite(base) || !isfinite(exponent) || base == 0 ||
           check_magnitude(result, call->err);
}
ROW_KERNEL(power)

static bool exponential_row(const Call *call, size_t row) {
    double x = CALL_ARG(double, call, 0, row);
    double result = exp(x);
    CALL_RESULT(double, call, row) = result;
    return !isfinite(x) || check_magnitude(result, call->err);
}
ROW_KERNEL(exponential)

// The variant is the base, or 0 for e.
static bool logarithm_row(const Call *call, size_t row) {
    double x = CALL_ARG(double, call, 0, row);
    TRY(check_logarithm(x, call->err));
    switch (call_variant(call)) {
    case 2: CALL_RESULT(double, call, row) = log2(x); break;
    case 10: CALL_RESULT(double, call, row) = log10(x); break;
    default: CALL_RESULT(double, call, row) = log(x); break;
    }
    return true;
}
ROW_KERNEL(logarithm)

// The extra precision makes log(10, 1000) exactly 3.
static bool logarithm_to_base_row(const Call *call, size_t row) {
    double base = CALL_ARG(double, call, 0, row);
    double x = CALL_ARG(double, call, 1, row);
    TRY(check_logarithm(base, call->err) && check_logarithm(x, call->err));
    if (base == 1) return fail_division_by_zero(call->err);
    CALL_RESULT(double, call, row) = (double)(logl(x) / logl(base));
    return true;
}
ROW_KERNEL(logarithm_to_base)

static bool modulo_row(const Call *call, size_t row) {
    double divisor = CALL_ARG(double, call, 1, row);
    CALL_RESULT(double, call, row) = fmod(CALL_ARG(double, call, 0, row), divisor);
    return divisor != 0 || fail_division_by_zero(call->err);
}
ROW_KERNEL(modulo)

// The variant says whether to take the logarithm.
static bool gamma_function_row(const Call *call, size_t row) {
    double x = CALL_ARG(double, call, 0, row);
    int sign;
    double result = call_variant(call) ? lgamma_r(x, &sign) : tgamma(x);
    CALL_RESULT(double, call, row) = result;
    return isfinite(result) || !isfinite(x) || check_magnitude(INFINITY, call->err);
}
ROW_KERNEL(gamma_function)

// As DuckDB does it. Where scaling overflows, there is nothing to round or nothing left.
static inline ALWAYS_INLINE bool round_with(const Call *call, double (*to_whole)(double)) {
    int32_t digits = 0;
    double unit = 1;
    for (size_t row = 0; row < call->rows; row++) {
        if (digits != CALL_ARG(int32_t, call, 1, row)) {
            digits = CALL_ARG(int32_t, call, 1, row);
            unit = pow(10, fabs((double)digits));
        }
        double x = CALL_ARG(double, call, 0, row);
        double result = digits >= 0 ? to_whole(x * unit) / unit : to_whole(x / unit) * unit;
        if (!isfinite(result)) result = digits >= 0 || !isfinite(x) ? x : 0;
        CALL_RESULT(double, call, row) = result;
    }
    return true;
}

static bool round_digits(const Call *call) {
    switch (call_variant(call)) {
    case AWAY_FROM_ZERO: return round_with(call, round);
    case TO_EVEN: return round_with(call, rint);
    default: return round_with(call, trunc);
    }
}

static bool classify_row(const Call *call, size_t row) {
    int class = fpclassify(CALL_ARG(double, call, 0, row));
    if (class != FP_NAN && class != FP_INFINITE) class = FP_NORMAL;
    CALL_RESULT(uint8_t, call, row) = class == call_variant(call);
    return true;
}
ROW_KERNEL(classify)

#define LOGARITHM(base)                                                                            \
    .signature = "(x double) -> double", .kernel = logarithm, .variant = (base),                   \
    .flags = FUNCTION_CAN_FAIL
#define CLASSIFIES(class)                                                                          \
    .signature = "(x double) -> boolean", .kernel = classify, .variant = (class)
#define WITH_DIGITS(rounding)                                                                      \
    .signature = "(x double, digits integer) -> double", .kernel = round_digits,                   \
    .variant = (rounding)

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
    {.name = "round", WITH_DIGITS(AWAY_FROM_ZERO),
     .doc = "Rounds to `digits` after the point. Halves go away from zero.",
     .example = "round(pi(), 2)", .result = "3.14"},
    {.name = "floor", .signature = "(x double) -> double", .kernel = double_floor,
     .doc = "Rounds down.", .example = "floor(-1.5::float8)", .result = "-2"},
    {.name = "ceil", .signature = "(x double) -> double", .kernel = double_ceil,
     .doc = "Rounds up.", .example = "ceil(1.25::float8)", .result = "2"},
    {.name = "ceiling", .alias_of = "ceil"},
    {.name = "trunc", .signature = "(x double) -> double", .kernel = double_trunc,
     .doc = "Rounds towards zero.", .example = "trunc(-1.75::float8)", .result = "-1"},
    {.name = "trunc", WITH_DIGITS(TOWARDS_ZERO), .example = "trunc(pi(), 3)", .result = "3.141"},
    {.name = "sqrt", .signature = "(x double) -> double", .kernel = square_root,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "The square root.", .example = "sqrt(2.25::float8)", .result = "1.5"},
    {.name = "power", .signature = "(base double, exponent double) -> double", .kernel = power,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "Raises `base` to `exponent`.", .example = "power(2, 10)", .result = "1024"},
    {.name = "pow", .alias_of = "power"},
    {.name = "^", .alias_of = "power"},
    {.name = "|/", .alias_of = "sqrt"},
    {.name = "@", .alias_of = "abs"},
    {.name = "cbrt", .signature = "(x double) -> double", .kernel = cube_root,
     .doc = "The cube root.", .example = "cbrt(-8)", .result = "-2"},
    {.name = "||/", .alias_of = "cbrt"},
    {.name = "exp", .signature = "(x double) -> double", .kernel = exponential,
     .flags = FUNCTION_CAN_FAIL, .doc = "e to the power of `x`.",
     .example = "exp(1)", .result = "2.718281828459045"},
    {.name = "ln", LOGARITHM(0), .doc = "The natural logarithm.", .example = "ln(1)", .result = "0"},
    {.name = "log2", LOGARITHM(2), .doc = "The logarithm to base 2.", .example = "log2(8)", .result = "3"},
    {.name = "log", LOGARITHM(10), .doc = "The logarithm to base 10, or to `base`.",
     .example = "log(1000)", .result = "3"},
    {.name = "log", .signature = "(base double, x double) -> double", .kernel = logarithm_to_base,
     .flags = FUNCTION_CAN_FAIL, .example = "log(10, 1000)", .result = "3"},
    {.name = "log10", .alias_of = "log"},
    {.name = "isnan", CLASSIFIES(FP_NAN), .doc = "Whether `x` is NaN.",
     .example = "isnan('NaN'::float8)", .result = "t"},
    {.name = "isinf", CLASSIFIES(FP_INFINITE), .doc = "Whether `x` is an infinity.",
     .example = "isinf(1e308::float8)", .result = "f"},
    {.name = "isfinite", CLASSIFIES(FP_NORMAL), .doc = "Whether `x` is neither NaN nor an infinity.",
     .example = "isfinite(0::float8)", .result = "t"},
    {.name = "%", .signature = "(a double, b double) -> double", .kernel = modulo,
     .flags = FUNCTION_CAN_FAIL, .doc = "The remainder, with the sign of `a`.",
     .example = "7.5::float8 % 2", .result = "1.5"},
    {.name = "mod", .signature = "(a double, b double) -> double", .kernel = modulo,
     .flags = FUNCTION_CAN_FAIL, .doc = "The same as `a % b`.",
     .example = "mod(-7.5::float8, 2)", .result = "-1.5"},
    {.name = "even", .signature = "(x double) -> double", .kernel = double_even,
     .doc = "Rounds away from zero to an even number.", .example = "even(-2.1)", .result = "-4"},
    {.name = "round_even", WITH_DIGITS(TO_EVEN), .doc = "Like `round`, but halves go to the even digit.",
     .example = "round_even(0.125, 2)", .result = "0.12"},
    {.name = "roundbankers", .alias_of = "round_even"},
    {.name = "gamma", .signature = "(x double) -> double", .kernel = gamma_function,
     .flags = FUNCTION_CAN_FAIL, .doc = "The gamma function.", .example = "gamma(5)", .result = "24"},
    {.name = "lgamma", .signature = "(x double) -> double", .kernel = gamma_function, .variant = true,
     .flags = FUNCTION_CAN_FAIL, .doc = "The natural logarithm of its magnitude.",
     .example = "lgamma(2)", .result = "0"},
    {0},
};
// clang-format on
