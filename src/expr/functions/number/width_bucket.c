// Which bucket of a histogram holds a value.
#include "expr/failures.h"
#include "expr/functions/arguments.h"
#include "expr/functions/hooks.h"
#include "vector/number/wide_integer.h"
#include "vector/order_key.h"
#include "vector/packed.h"

static bool fail_bucket(const Call *call, const char *message) {
    return FAIL(call->err, SQLSTATE_INVALID_ARGUMENT_FOR_WIDTH_BUCKET, "%s", message);
}

static bool store(const Call *call, size_t row, Int128 bucket) {
    CALL_RESULT(int32_t, call, row) = (int32_t)bucket;
    return bucket <= INT32_MAX || fail_out_of_range(type_of(TYPE_INT32), call->err);
}

static bool check_buckets(const Call *call, int32_t count, bool is_empty) {
    if (count <= 0) return fail_bucket(call, "count must be greater than zero");
    return !is_empty || fail_bucket(call, "lower bound cannot equal upper bound");
}

static bool exact_bucket_row(const Call *call, size_t row) {
    int32_t count = CALL_ARG(int32_t, call, 3, row);
    int direction = call_integer(call, 1, row) < call_integer(call, 2, row) ? 1 : -1;
    Int128 x = direction * call_integer(call, 0, row);
    Int128 low = direction * call_integer(call, 1, row);
    Int128 high = direction * call_integer(call, 2, row);
    TRY(check_buckets(call, count, low == high));
    if (x < low || x >= high) return store(call, row, x < low ? 0 : (Int128)count + 1);
    UInt128 rest;
    UInt256 distance = wide_multiply((UInt128)x - (UInt128)low, (UInt128)count);
    return store(call, row, (Int128)wide_divide(distance, (UInt128)high - (UInt128)low, &rest) + 1);
}
ROW_KERNEL(exact_bucket)

// Numerics of one type compare as integers.
static bool bind_aligned(BIND_PARAMETERS) {
    return build_common_type(builder, args, count - 1, function->name);
}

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

static bool threshold_bucket_row(const Call *call, size_t row) {
    Value x = vector_get(&call->args[0], (uint32_t)row);
    PackedList thresholds = packed_list(&CALL_ARG(String, call, 1, row), packed_width(x.type));
    if (thresholds.validity)
        return FAIL(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                    "thresholds array must not contain NULLs");
    assert(thresholds.slots);
    uint32_t low = 0;
    for (uint32_t high = thresholds.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        Value threshold = {.type = x.type};
        packed_list_get(&thresholds, middle, &threshold.as);
        if (value_compare(&x, &threshold) < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return store(call, row, low);
}
ROW_KERNEL(threshold_bucket)

static bool bind_thresholds(BIND_PARAMETERS) {
    const Expr *pair[] = {args[0], build_null(builder, type_element(args[1]->type))};
    Type list;
    TRY(pair[1] && build_common_type(builder, pair, 2, function->name));
    if (type_needs_order_key(pair[0]->type) || !type_is_comparable(pair[0]->type))
        return FAIL_AT(builder->err, builder->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "width_bucket of %s is not supported", type_id_name(pair[0]->type.id));
    TRY(type_list(pair[0]->type, builder->arena, &list, builder->err));
    args[0] = pair[0];
    return (args[1] = build_cast(builder, args[1], list, CAST_EXPLICIT)) != NULL;
}

static void bucket_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call);
    out->min = 0;
    out->max = MAX(args[3].max, 0) + 1;
}

#define BUCKET(type)                                                                               \
    .name = "width_bucket", .flags = FUNCTION_CAN_FAIL, .bounds = bucket_bounds,                   \
    .signature = "(x " type ", low " type ", high " type ", count integer) -> integer"

// clang-format off
const Function width_bucket_functions[] = {
    {BUCKET("numeric"), .kernel = exact_bucket, .bind = bind_aligned,
     .doc = "Which of `count` equal parts of the range holds `x`: 0 before it, `count` + 1 after it.",
     .example = "width_bucket(4.0, 0, 10, 5)", .result = "3"},
    {BUCKET("double"), .kernel = float_bucket, .example = "width_bucket(10, 0, 10, 5)", .result = "6"},
    {.name = "width_bucket", .signature = "(x any, thresholds array) -> integer",
     .kernel = threshold_bucket, .flags = FUNCTION_CAN_FAIL, .bind = bind_thresholds,
     .doc = "How many of the sorted thresholds `x` has reached.",
     .example = "width_bucket(4.5, ARRAY[1, 4, 8])", .result = "2"},
    {0},
};
// clang-format on
