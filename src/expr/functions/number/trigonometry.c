// Trigonometric and hyperbolic functions.
#include <math.h>

#include "expr/function.h"
#include "expr/functions/number/domain.h"

#define RADIANS_PER_DEGREE 0.0174532925199432957692
#define EXACT_RADIANS_PER_DEGREE (M_PIl / 180)

enum { IN_RADIANS, IN_DEGREES };

static double cotangent(double x) {
    return 1 / tan(x);
}

// Reduced to the first quadrant before it is converted, so that sind(180) is 0 and sind(30) is 0.5.
static long double sine_of_degrees(long double angle) {
    long double turn = remainderl(angle, 360);
    long double size = fabsl(turn) > 90 ? 180 - fabsl(turn) : fabsl(turn);
    if (size == 0) return copysignl(0, angle);
    long double sine = sinl(size * EXACT_RADIANS_PER_DEGREE);
    return turn < 0 ? -sine : sine;
}

static long double cosine_of_degrees(double angle) {
    return sine_of_degrees(90 - fabsl(remainderl(angle, 360)));
}

static double sind(double x) {
    return (double)sine_of_degrees(x);
}

static double cosd(double x) {
    return (double)cosine_of_degrees(x);
}

// Adding zero turns -0 into 0.
static double tand(double x) {
    return (double)(sine_of_degrees(x) / cosine_of_degrees(x)) + 0.0;
}

static double cotd(double x) {
    return (double)(cosine_of_degrees(x) / sine_of_degrees(x)) + 0.0;
}

static double asind(double x) {
    return (double)(asinl(x) / EXACT_RADIANS_PER_DEGREE);
}

static double acosd(double x) {
    return (double)(acosl(x) / EXACT_RADIANS_PER_DEGREE);
}

static double atand(double x) {
    return (double)(atanl(x) / EXACT_RADIANS_PER_DEGREE);
}

// An argument is out of range if it makes a NaN.
static inline ALWAYS_INLINE bool apply(const Call *call, double (*function)(double)) {
    for (size_t row = 0; row < call->rows; row++) {
        double x = CALL_ARG(double, call, 0, row);
        double result = function(x);
        CALL_RESULT(double, call, row) = result;
        if (isnan(result) && !isnan(x) && !call_is_null(call, row))
            return FAIL(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "input is out of range");
    }
    return true;
}

#define KERNEL(function)                                                                           \
    static bool apply_##function(const Call *call) {                                               \
        return apply(call, function);                                                              \
    }

// clang-format off
KERNEL(sin) KERNEL(cos) KERNEL(tan) KERNEL(cotangent) KERNEL(asin) KERNEL(acos) KERNEL(atan)
KERNEL(sind) KERNEL(cosd) KERNEL(tand) KERNEL(cotd) KERNEL(asind) KERNEL(acosd) KERNEL(atand)
KERNEL(sinh) KERNEL(cosh) KERNEL(tanh) KERNEL(asinh) KERNEL(acosh) KERNEL(atanh)
    // clang-format on

    static bool convert_row(const Call *call, size_t row) {
    double x = CALL_ARG(double, call, 0, row);
    double result =
        call_variant(call) == IN_DEGREES ? x / RADIANS_PER_DEGREE : x * RADIANS_PER_DEGREE;
    CALL_RESULT(double, call, row) = result;
    return !isfinite(x) || x == 0 || check_magnitude(result, call->err);
}
ROW_KERNEL(convert)

static bool angle_row(const Call *call, size_t row) {
    double y = CALL_ARG(double, call, 0, row);
    double x = CALL_ARG(double, call, 1, row);
    CALL_RESULT(double, call, row) = call_variant(call) == IN_DEGREES
                                         ? (double)(atan2l(y, x) / EXACT_RADIANS_PER_DEGREE)
                                         : atan2(y, x);
    return true;
}
ROW_KERNEL(angle)

static bool pi_row(const Call *call, size_t row) {
    CALL_RESULT(double, call, row) = M_PI;
    return true;
}
ROW_KERNEL(pi)

#define CONVERTS(unit)                                                                             \
    .signature = "(x double) -> double", .kernel = convert, .variant = (unit),                     \
    .flags = FUNCTION_CAN_FAIL
#define TOTAL(function) .signature = "(x double) -> double", .kernel = apply_##function
#define PARTIAL(function) TOTAL(function), .flags = FUNCTION_CAN_FAIL
#define ANGLE(unit)                                                                                \
    .signature = "(y double, x double) -> double", .kernel = angle, .variant = (unit)

// clang-format off
const Function trigonometry_functions[] = {
    {.name = "pi", .signature = "() -> double", .kernel = pi, .doc = "π.",
     .example = "pi()", .result = "3.141592653589793"},
    {.name = "degrees", CONVERTS(IN_DEGREES), .doc = "Radians as degrees.",
     .example = "degrees(pi())", .result = "180"},
    {.name = "radians", CONVERTS(IN_RADIANS), .doc = "Degrees as radians.",
     .example = "radians(180)", .result = "3.141592653589793"},
    {.name = "sin", PARTIAL(sin), .doc = "The sine.", .example = "sin(pi() / 2)", .result = "1"},
    {.name = "cos", PARTIAL(cos), .doc = "The cosine.", .example = "cos(pi())", .result = "-1"},
    {.name = "tan", PARTIAL(tan), .doc = "The tangent.", .example = "tan(0)", .result = "0"},
    {.name = "cot", PARTIAL(cotangent), .doc = "The cotangent.", .example = "cot(0)", .result = "Infinity"},
    {.name = "asin", PARTIAL(asin), .doc = "The inverse sine.", .example = "asin(0)", .result = "0"},
    {.name = "acos", PARTIAL(acos), .doc = "The inverse cosine.", .example = "acos(1)", .result = "0"},
    {.name = "atan", TOTAL(atan), .doc = "The inverse tangent.",
     .example = "atan(1)", .result = "0.7853981633974483"},
    {.name = "atan2", ANGLE(IN_RADIANS), .doc = "The angle of the point (`x`, `y`).",
     .example = "atan2(0, -1)", .result = "3.141592653589793"},
    {.name = "sind", PARTIAL(sind), .doc = "`sin` of degrees.", .example = "sind(30)", .result = "0.5"},
    {.name = "cosd", PARTIAL(cosd), .doc = "`cos` of degrees.", .example = "cosd(90)", .result = "0"},
    {.name = "tand", PARTIAL(tand), .doc = "`tan` of degrees.", .example = "tand(45)", .result = "1"},
    {.name = "cotd", PARTIAL(cotd), .doc = "`cot` of degrees.", .example = "cotd(45)", .result = "1"},
    {.name = "asind", PARTIAL(asind), .doc = "`asin` in degrees.", .example = "asind(0.5)", .result = "30"},
    {.name = "acosd", PARTIAL(acosd), .doc = "`acos` in degrees.", .example = "acosd(0.5)", .result = "60"},
    {.name = "atand", TOTAL(atand), .doc = "`atan` in degrees.", .example = "atand(1)", .result = "45"},
    {.name = "atan2d", ANGLE(IN_DEGREES), .doc = "`atan2` in degrees.",
     .example = "atan2d(1, 0)", .result = "90"},
    {.name = "sinh", TOTAL(sinh), .doc = "The hyperbolic sine.", .example = "sinh(0)", .result = "0"},
    {.name = "cosh", TOTAL(cosh), .doc = "The hyperbolic cosine.", .example = "cosh(0)", .result = "1"},
    {.name = "tanh", TOTAL(tanh), .doc = "The hyperbolic tangent.", .example = "tanh(100)", .result = "1"},
    {.name = "asinh", TOTAL(asinh), .doc = "The inverse of `sinh`.", .example = "asinh(0)", .result = "0"},
    {.name = "acosh", PARTIAL(acosh), .doc = "The inverse of `cosh`.", .example = "acosh(1)", .result = "0"},
    {.name = "atanh", PARTIAL(atanh), .doc = "The inverse of `tanh`.",
     .example = "atanh(1)", .result = "Infinity"},
    {0},
};
// clang-format on
