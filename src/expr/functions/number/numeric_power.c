// Roots, logarithms and powers of numerics. They are worked out in extended precision, and again in
// quadruple precision, which is ten times slower, if that leaves the last digit in doubt.
#include <float.h>

#include "expr/failures.h"
#include "expr/functions/arguments.h"
#include "expr/functions/hooks.h"
#include "expr/functions/number/domain.h"
#include "vector/number/numeric.h"

#if LDBL_MANT_DIG >= 113
typedef long double Quad;
#define QUAD(function) function##l
#else
typedef __float128 Quad;
#define QUAD(function) function##f128
#if !__HAVE_FLOAT128 // The C library has them, but hides them from Clang.
Quad sqrtf128(Quad), expf128(Quad), logf128(Quad), powf128(Quad, Quad);
#endif
#endif

enum { RESULT_SCALE = 16, TRUSTED_DIGITS = 30 };
enum { MAX_MULTIPLIED_POWER = 64 }; // Up to here, multiplying is far faster than powl.

typedef enum Operation {
    ROOT,
    EXPONENTIAL,
    LOGARITHM,
    LOGARITHM_10,
    LOGARITHM_TO_BASE,
    POWER
} Operation;

#define APPLY(operation, x, y, NAMED)                                                              \
    switch (operation) {                                                                           \
    case ROOT: return NAMED(sqrt)(x);                                                              \
    case EXPONENTIAL: return NAMED(exp)(x);                                                        \
    case LOGARITHM: return NAMED(log)(x);                                                          \
    case LOGARITHM_10: return NAMED(log)(x) / NAMED(log)(10);                                      \
    case LOGARITHM_TO_BASE: return NAMED(log)(y) / NAMED(log)(x);                                  \
    default: return (y) == 0.5 ? NAMED(sqrt)(x) : NAMED(pow)(x, y);                                \
    }
#define EXTENDED(function) function##l

static long double apply_extended(Operation operation, long double x, long double y) {
    if (operation == POWER && fabsl(y) <= MAX_MULTIPLIED_POWER && y == (int)y)
        return __builtin_powil(x, (int)y);
    APPLY(operation, x, y, EXTENDED)
}

static Quad apply_quad(Operation operation, Quad x, Quad y) {
    APPLY(operation, x, y, QUAD)
}

static bool check_arguments(Operation operation, double x, double y, Error *err) {
    if (operation == ROOT) return check_root(x, err);
    if (operation == POWER) return check_power(x, y, err);
    if (operation == EXPONENTIAL) return true;
    TRY(check_logarithm(x, err) && check_logarithm(y, err));
    return operation != LOGARITHM_TO_BASE || x != 1 || fail_division_by_zero(err);
}

// Bounds the error in the result, given a relative error of one in the arguments and in each step.
static long double error_growth(Operation operation, long double x, long double y,
                                long double result) {
    switch (operation) {
    case ROOT: return result;
    case EXPONENTIAL: return result * (1 + fabsl(x));
    case LOGARITHM:
    case LOGARITHM_10: return fabsl(result) + 1;
    case POWER:
        return y == 0.5 ? result
                        : fabsl(result) * (1 + fabsl(y) * (1 + fabs(log(fabs((double)x)))));
    default: return (fabsl(result) + 1) * (1 + 1 / fabs(log((double)x)));
    }
}

// The digits before the point, less one; 0 for anything between 0.1 and 10.
static int weight(double x) {
    return x == 0 ? 0 : (int)log10(MIN(fabs(x), DBL_MAX));
}

// The same for the logarithm of `x`, which near 1 is taken to be `x` - 1.
static int logarithm_weight(double x) {
    if (x == 1 || x < 0.9 || x > 1.1) return weight(log(x));
    return (int)floor(log10(fabs(x - 1)) + 1e-9);
}

// PostgreSQL rounds a result to about 16 significant digits, by this estimate of its weight.
static int result_weight(Operation operation, double x, double y, double result) {
    switch (operation) {
    case ROOT: return x < 1 ? 0 : weight(x) / 4 * 2 + 1;
    case LOGARITHM: return logarithm_weight(x);
    case LOGARITHM_10: return logarithm_weight(x) - logarithm_weight(10);
    case LOGARITHM_TO_BASE: return logarithm_weight(y) - logarithm_weight(x);
    default: return operation == POWER && y == floor(y) ? 0 : weight(result);
    }
}

static bool round_quad(Quad units, Int128 *out) {
    Quad magnitude = units < 0 ? -units : units;
    if (!(magnitude < (Quad)power_of_ten(NUMERIC_MAX_DIGITS))) return false;
    // A result that is exactly half a unit may have come out just below that.
    Int128 rounded = (Int128)(magnitude + (Quad)0.5 + MIN(magnitude * (Quad)1e-32, (Quad)0.25));
    int noise = MAX((int)numeric_digits(rounded) - TRUSTED_DIGITS, 0);
    return numeric_shift(units < 0 ? -rounded : rounded, -noise, ROUNDING_NEAREST, out) &&
           numeric_shift(*out, noise, ROUNDING_NEAREST, out);
}

static bool compute_row(const Call *call, size_t row) {
    Operation operation = call_variant(call);
    Int128 values[2];
    Int128 ones[2];
    int scale = 0;
    for (size_t i = 0; i < 2; i++) {
        size_t arg = MIN(i, call->arg_count - 1);
        const Vector *vector = &call->args[arg];
        values[i] = call_integer(call, arg, row);
        ones[i] = power_of_ten(vector->type.scale);
        scale = MAX(scale, vector->type.scale);
    }
    long double x = (long double)values[0] / (long double)ones[0];
    long double y = (long double)values[1] / (long double)ones[1];
    TRY(check_arguments(operation, (double)x, (double)y, call->err));

    long double result = apply_extended(operation, x, y);
    int wanted = RESULT_SCALE - result_weight(operation, (double)x, (double)y, (double)result);
    scale = MIN(MAX(scale, wanted), RESULT_SCALE);
    Int128 one = power_of_ten((unsigned)scale);
    long double units = result * (long double)one;
    long double error = error_growth(operation, x, y, result) * (long double)one * 4 * LDBL_EPSILON;
    Int128 rounded;
    // Arm's long double is precise enough to pass the second test beyond 64 bits.
    if (fabsl(units) < 0x1p62L && fabsl(units - rintl(units)) + error < 0.5L) {
        rounded = llrintl(units);
    } else {
        Quad exact =
            apply_quad(operation, (Quad)values[0] / (Quad)ones[0], (Quad)values[1] / (Quad)ones[1]);
        if (!round_quad(exact * (Quad)one, &rounded))
            return numeric_overflow(call->result->type, call->err);
    }
    return numeric_shift(rounded, RESULT_SCALE - scale, ROUNDING_NEAREST,
                         &CALL_RESULT(Int128, call, row)) ||
           numeric_overflow(call->result->type, call->err);
}
ROW_KERNEL(compute)

static bool bind_scale(BIND_PARAMETERS) {
    *result = type_numeric(NUMERIC_MAX_DIGITS, RESULT_SCALE);
    return true;
}

#define COMPUTES(operation)                                                                        \
    .variant = (operation), .kernel = compute, .bind = bind_scale, .flags = FUNCTION_CAN_FAIL
#define UNARY(operation) .signature = "(x numeric) -> numeric", COMPUTES(operation)

// clang-format off
const Function numeric_power_functions[] = {
    {.name = "sqrt", UNARY(ROOT), .doc = "The square root.",
     .example = "sqrt(2.25)", .result = "1.5000000000000000"},
    {.name = "exp", UNARY(EXPONENTIAL), .doc = "e to the power of `x`.",
     .example = "exp(1.0)", .result = "2.7182818284590452"},
    {.name = "ln", UNARY(LOGARITHM), .doc = "The natural logarithm.",
     .example = "ln(2.0)", .result = "0.6931471805599453"},
    {.name = "log", UNARY(LOGARITHM_10), .doc = "The logarithm to base 10, or to `base`.",
     .example = "log(100.0)", .result = "2.0000000000000000"},
    {.name = "log", .signature = "(base numeric, x numeric) -> numeric", COMPUTES(LOGARITHM_TO_BASE),
     .example = "log(2.0, 64.0)", .result = "6.0000000000000000"},
    {.name = "power", .signature = "(base numeric, exponent numeric) -> numeric", COMPUTES(POWER),
     .doc = "Raises `base` to `exponent`.", .example = "power(1.05, 10)", .result = "1.6288946267774414"},
    {0},
};
// clang-format on
