// Functions of exact numbers that count or divide without a remainder.
#include "expr/failures.h"
#include "expr/functions/arguments.h"
#include "expr/functions/hooks.h"
#include "expr/simplify/simplify.h"
#include "vector/number/numeric.h"

enum { GCD, LCM };
enum { MAX_FACTORIAL = 33 }; // The last with 38 digits or fewer.

static bool store(const Call *call, size_t row, Int128 value) {
    Bounds bounds = bounds_of_type(call->result->type);
    if (value < bounds.min || value > bounds.max)
        return fail_out_of_range(call->result->type, call->err);
    storage_store_integer(type_storage(call->result->type), call->result->values, row, value);
    return true;
}

static bool bind_aligned(BIND_PARAMETERS) {
    TRY(build_common_type(builder, args, count, function->name));
    bool is_whole = strcmp(function->name, "div") == 0;
    *result = type_numeric(NUMERIC_MAX_DIGITS, is_whole ? 0 : args[0]->type.scale);
    return true;
}

static bool quotient_row(const Call *call, size_t row) {
    Int128 divisor = call_integer(call, 1, row);
    if (divisor == 0) return fail_division_by_zero(call->err);
    return store(call, row, call_integer(call, 0, row) / divisor);
}
ROW_KERNEL(quotient)

static bool common_row(const Call *call, size_t row) {
    Int128 a = (Int128)numeric_magnitude(call_integer(call, 0, row));
    Int128 b = (Int128)numeric_magnitude(call_integer(call, 1, row));
    Int128 divisor = a;
    for (Int128 rest = b; rest != 0;) {
        Int128 next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    if (call_variant(call) == GCD || divisor == 0) return store(call, row, divisor);
    Int128 multiple;
    return numeric_multiply(a / divisor, b, 0, &multiple)
               ? store(call, row, multiple)
               : fail_out_of_range(call->result->type, call->err);
}
ROW_KERNEL(common)

static bool factorial_row(const Call *call, size_t row) {
    int64_t n = CALL_ARG(int64_t, call, 0, row);
    if (n < 0)
        return FAIL(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                    "factorial of a negative number is undefined");
    if (n > MAX_FACTORIAL) return fail_out_of_range(call->result->type, call->err);
    Int128 product = 1;
    for (; n > 1; n--)
        product *= n;
    return store(call, row, product);
}
ROW_KERNEL(factorial)

static bool bind_factorial(BIND_PARAMETERS) {
    *result = type_numeric(NUMERIC_MAX_DIGITS, 0);
    return true;
}

static int32_t least_scale(Int128 value, int32_t scale) {
    for (; scale > 0 && value % 10 == 0; scale--)
        value /= 10;
    return scale;
}

static bool scale_row(const Call *call, size_t row) {
    int32_t scale = call->args[0].type.scale;
    CALL_RESULT(int32_t, call, row) =
        call_variant(call) ? least_scale(call_integer(call, 0, row), scale) : scale;
    return true;
}
ROW_KERNEL(scale)

// Binding has done the work.
static bool trim_scale_row(const Call *call, size_t row) {
    return store(call, row, call_integer(call, 0, row));
}
ROW_KERNEL(trim_scale)

// A column has one scale for all its rows, so only a constant can lose its zeros.
static bool bind_trim_scale(BIND_PARAMETERS) {
    TRY(expr_simplify(args[0], builder->arena, &args[0], builder->err));
    if (!expr_has_value(args[0])) return true;
    int32_t scale = least_scale(value_as_integer(&args[0]->value), result->scale);
    *result = type_numeric(result->precision, (unsigned)scale);
    return (args[0] = build_cast(builder, args[0], *result, CAST_EXPLICIT)) != NULL;
}

static bool bit_count_row(const Call *call, size_t row) {
    unsigned unused_bits = 64 - 8 * (unsigned)type_width(call->args[0].type);
    CALL_RESULT(int32_t, call, row) =
        __builtin_popcountll((uint64_t)call_integer(call, 0, row) << unused_bits);
    return true;
}
ROW_KERNEL(bit_count)

#define PAIR(type) .signature = "(a " type ", b " type ") -> " type, .flags = FUNCTION_CAN_FAIL

// clang-format off
const Function whole_functions[] = {
    {.name = "div", PAIR("numeric"), .kernel = quotient, .bind = bind_aligned,
     .doc = "The quotient, cut towards zero.", .example = "div(-7.5, 2)", .result = "-3"},
    {.name = "gcd", PAIR("integer"), .kernel = common, .variant = GCD,
     .doc = "The greatest common divisor.", .example = "gcd(12, -18)", .result = "6"},
    {.name = "gcd", PAIR("bigint"), .kernel = common, .variant = GCD,
     .example = "gcd(5000000000, 15)", .result = "5"},
    {.name = "gcd", PAIR("numeric"), .kernel = common, .variant = GCD, .bind = bind_aligned,
     .example = "gcd(1.5, 0.25)", .result = "0.25"},
    {.name = "lcm", PAIR("integer"), .kernel = common, .variant = LCM,
     .doc = "The least common multiple.", .example = "lcm(4, 6)", .result = "12"},
    {.name = "lcm", PAIR("bigint"), .kernel = common, .variant = LCM,
     .example = "lcm(5000000000, 3)", .result = "15000000000"},
    {.name = "lcm", PAIR("numeric"), .kernel = common, .variant = LCM, .bind = bind_aligned,
     .example = "lcm(1.5, 0.4)", .result = "6.0"},
    {.name = "factorial", .signature = "(n bigint) -> numeric", .kernel = factorial,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_factorial,
     .doc = "The product of the numbers from 1 to `n`.", .example = "factorial(5)", .result = "120"},
    {.name = "scale", .signature = "(x numeric) -> integer", .kernel = scale,
     .doc = "The number of digits after the point.", .example = "scale(1.50)", .result = "2"},
    {.name = "min_scale", .signature = "(x numeric) -> integer", .kernel = scale, .variant = true,
     .doc = "The same, without trailing zeros.", .example = "min_scale(1.50)", .result = "1"},
    {.name = "trim_scale", .signature = "(x numeric) -> numeric", .kernel = trim_scale,
     .bind = bind_trim_scale, .doc = "A constant without its trailing zeros. Anything else keeps its scale.",
     .example = "trim_scale(1.50)", .result = "1.5"},
    {.name = "bit_count", .signature = "(x integer) -> integer", .kernel = bit_count,
     .doc = "The number of bits that are set.", .example = "bit_count(-1)", .result = "32"},
    {.name = "bit_count", .signature = "(x bigint) -> integer", .kernel = bit_count,
     .example = "bit_count(7::bigint)", .result = "3"},
    {.name = "xor", .alias_of = "#"},
    {0},
};
// clang-format on
