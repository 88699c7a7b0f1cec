// Functions of exact numbers that count or divide without a remainder.
#include "expr/function.h"
#include "vector/numeric.h"
#include "vector/wide_integer.h"

enum { GCD, LCM };
enum { MAX_FACTORIAL = 33 }; // The last with 38 digits or fewer.

static Int128 load(const Call *call, size_t arg, size_t row) {
    const Vector *vector = &call->args[arg];
    return storage_load_integer(type_storage(vector->type), vector->values,
                                call_position(call, arg, row));
}

static bool fail_range(const Call *call) {
    Type type = call->result->type;
    if (type.id == TYPE_NUMERIC) return numeric_overflow(type, call->err);
    return FAIL(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "%s out of range",
                type_id_name(type.id));
}

static bool store(const Call *call, size_t row, Int128 value) {
    Bounds bounds = bounds_of_type(call->result->type);
    if (value < bounds.min || value > bounds.max) return fail_range(call);
    storage_store_integer(type_storage(call->result->type), call->result->values, row, value);
    return true;
}

// Gives the first arguments that are numerics one type, so that they compare as integers.
static bool align_numerics(const ExprBuilder *builder, const Expr **args, uint32_t count) {
    uint32_t numerics = 0;
    while (numerics < count && args[numerics]->type.id == TYPE_NUMERIC)
        numerics++;
    return build_common_type(builder, args, numerics, "function");
}

static bool bind_aligned(const ExprBuilder *builder, const Function *function, const Expr **args,
                         uint32_t count, Type *result) {
    TRY(align_numerics(builder, args, count));
    if (result->id != TYPE_NUMERIC) return true;
    bool is_whole = strcmp(function->name, "div") == 0;
    *result = type_numeric(NUMERIC_MAX_DIGITS, is_whole ? 0 : args[0]->type.scale);
    return true;
}

static bool quotient_row(const Call *call, size_t row) {
    Int128 divisor = load(call, 1, row);
    if (divisor == 0) return FAIL(call->err, SQLSTATE_DIVISION_BY_ZERO, "division by zero");
    return store(call, row, load(call, 0, row) / divisor);
}
ROW_KERNEL(quotient)

static bool common_row(const Call *call, size_t row) {
    Int128 a = (Int128)numeric_magnitude(load(call, 0, row));
    Int128 b = (Int128)numeric_magnitude(load(call, 1, row));
    Int128 divisor = a;
    for (Int128 rest = b; rest != 0;) {
        Int128 next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    if (call_variant(call) == GCD || divisor == 0) return store(call, row, divisor);
    Int128 multiple;
    return numeric_multiply(a / divisor, b, 0, &multiple) ? store(call, row, multiple)
                                                          : fail_range(call);
}
ROW_KERNEL(common)

static bool factorial_row(const Call *call, size_t row) {
    int64_t n = CALL_ARG(int64_t, call, 0, row);
    if (n < 0)
        return FAIL(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                    "factorial of a negative number is undefined");
    if (n > MAX_FACTORIAL) return fail_range(call);
    Int128 product = 1;
    for (; n > 1; n--)
        product *= n;
    return store(call, row, product);
}
ROW_KERNEL(factorial)

static bool bind_factorial(const ExprBuilder *builder, const Function *function, const Expr **args,
                           uint32_t count, Type *result) {
    UNUSED(builder), UNUSED(function), UNUSED(args), UNUSED(count);
    *result = type_numeric(NUMERIC_MAX_DIGITS, 0);
    return true;
}

static bool scale_row(const Call *call, size_t row) {
    Int128 value = load(call, 0, row);
    int32_t scale = call->args[0].type.scale;
    for (; call_variant(call) && scale > 0 && value % 10 == 0; scale--)
        value /= 10;
    CALL_RESULT(int32_t, call, row) = scale;
    return true;
}
ROW_KERNEL(scale)

static bool bit_count_row(const Call *call, size_t row) {
    unsigned unused_bits = 64 - 8 * (unsigned)type_width(call->args[0].type);
    CALL_RESULT(int32_t, call, row) =
        __builtin_popcountll((uint64_t)load(call, 0, row) << unused_bits);
    return true;
}
ROW_KERNEL(bit_count)

// ---- width_bucket

static bool fail_bucket(const Call *call, const char *message) {
    return FAIL(call->err, SQLSTATE_INVALID_ARGUMENT_FOR_WIDTH_BUCKET, "%s", message);
}

static bool check_buckets(const Call *call, int32_t count, bool is_empty) {
    if (count <= 0) return fail_bucket(call, "count must be greater than zero");
    return !is_empty || fail_bucket(call, "lower bound cannot equal upper bound");
}

static bool exact_bucket_row(const Call *call, size_t row) {
    int32_t count = CALL_ARG(int32_t, call, 3, row);
    int direction = load(call, 1, row) < load(call, 2, row) ? 1 : -1;
    Int128 x = direction * load(call, 0, row);
    Int128 low = direction * load(call, 1, row);
    Int128 high = direction * load(call, 2, row);
    TRY(check_buckets(call, count, low == high));
    if (x < low || x >= high) return store(call, row, x < low ? 0 : (Int128)count + 1);
    UInt128 rest;
    UInt256 distance = wide_multiply((UInt128)x - (UInt128)low, (UInt128)count);
    return store(call, row, (Int128)wide_divide(distance, (UInt128)high - (UInt128)low, &rest) + 1);
}
ROW_KERNEL(exact_bucket)

static bool float_bucket_row(const Call *call, size_t row) {
    int32_t count = CALL_ARG(int32_t, call, 3, row);
    double direction = CALL_ARG(double, call, 1, row) < CALL_ARG(double, call, 2, row) ? 1 : -1;
    double x = direction * CALL_ARG(double, call, 0, row);
    double low = direction * CALL_ARG(double, call, 1, row);
    double high = direction * CALL_ARG(double, call, 2, row);
    TRY(check_buckets(call, count, low == high));
    if (__builtin_isnan(x) || !__builtin_isfinite(low) || !__builtin_isfinite(high))
        return fail_bucket(call, "the operand must not be NaN, and the bounds must be finite");
    if (x < low || x >= high) return store(call, row, x < low ? 0 : (Int128)count + 1);
    double bucket = count * (x - low) / (high - low);
    if (!__builtin_isfinite(bucket)) bucket = (x / 2 - low / 2) / (high / 2 - low / 2) * count;
    return store(call, row, (int64_t)bucket + 1);
}
ROW_KERNEL(float_bucket)

static void bucket_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call);
    out->min = 0;
    out->max = MAX(args[3].max, 0) + 1;
}

#define PAIR(type) .signature = "(a " type ", b " type ") -> " type, .flags = FUNCTION_CAN_FAIL
#define BUCKET(type)                                                                               \
    .name = "width_bucket", .flags = FUNCTION_CAN_FAIL, .bounds = bucket_bounds,                   \
    .signature = "(x " type ", low " type ", high " type ", count integer) -> integer"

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
    {.name = "bit_count", .signature = "(x integer) -> integer", .kernel = bit_count,
     .doc = "The number of bits that are set.", .example = "bit_count(-1)", .result = "32"},
    {.name = "bit_count", .signature = "(x bigint) -> integer", .kernel = bit_count,
     .example = "bit_count(7::bigint)", .result = "3"},
    {.name = "xor", .alias_of = "#"},
    {BUCKET("numeric"), .kernel = exact_bucket, .bind = bind_aligned,
     .doc = "Which of `count` equal parts of the range holds `x`: 0 before it, `count` + 1 after it.",
     .example = "width_bucket(4.0, 0, 10, 5)", .result = "3"},
    {BUCKET("double"), .kernel = float_bucket, .example = "width_bucket(10, 0, 10, 5)", .result = "6"},
    {0},
};
// clang-format on
