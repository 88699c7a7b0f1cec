#include "expr/cast/functions.h"

#include "expr/cast/reg_cast.h"
#include "expr/function.h"
#include "expr/hidden_functions.h"
#include "expr/simplify/simplify.h"
#include "vector/order_key.h"
#include "vector/time/calendar.h"

// Where PostgreSQL counts from, and so the point away from which it rounds halves.
#define YEAR_2000 (10957 * MICROSECONDS_PER_DAY)

enum { MICROSECOND_DIGITS = 6 };

static const Expr *build_hidden_call(const ExprBuilder *builder, const Function *function,
                                     Type type, const Expr *const *args, uint32_t count) {
    const Expr *call = build_bound_call(builder, function, type, args, count);
    if (!call || args[0]->kind != EXPR_CONSTANT) return call;
    return expr_simplify(call, builder->arena, &call, builder->err) ? call : NULL;
}

static bool try_cast(const Call *call) {
    Vector arg = call_flat_arg(call, 0);
    return cast_vector_or_null(&arg, call->expr->type, call_style(call), call->scratch,
                               call->result, call->err);
}

const Function try_cast_function = {.name = "try_cast",
                                    .signature = "(x any) -> any",
                                    .kernel = try_cast,
                                    .flags = FUNCTION_MAY_BE_NULL};

const Expr *build_try_cast(const ExprBuilder *builder, const Expr *arg, Type type) {
    bool can_fail = cast_can_fail(arg->type, type) ||
                    cast_moves_clock(arg->type, type, session_zone(builder->session));
    if (!can_fail || cast_context(arg->type, type) == CAST_NEVER)
        return build_cast(builder, arg, type, CAST_EXPLICIT);
    // Only an ordinary cast reads a literal such as 'today'.
    const Expr *literal = arg->type.id == TYPE_UNKNOWN && arg->kind == EXPR_CONSTANT
                              ? build_cast(builder, arg, type, CAST_EXPLICIT)
                              : NULL;
    if (literal) return literal;
    return build_identified(builder, build_hidden_call(builder, &try_cast_function, type, &arg, 1),
                            UNKNOWN_GIVES_NULL);
}

static bool read_json(const Call *call) {
    Vector arg = call_flat_arg(call, 0);
    return cast_vector(&arg, call->expr->type, call_style(call), call->scratch, call->result,
                       call->err);
}

const Function read_json_function = {.name = "read_json",
                                     .signature = "(j any) -> any",
                                     .kernel = read_json,
                                     .flags = FUNCTION_MAY_BE_NULL | FUNCTION_CAN_FAIL};

const Expr *build_json_cast(const ExprBuilder *builder, const Expr *arg, Type type) {
    return build_hidden_call(builder, &read_json_function, type, &arg, 1);
}

// A value too close to the end of the range to round up stays as it is.
static int64_t round_to(int64_t microseconds, int64_t origin, int64_t unit) {
    int64_t rest = microseconds % unit;
    if (rest < 0) rest += unit;
    bool goes_up = microseconds >= origin ? 2 * rest >= unit : 2 * rest > unit;
    Int128 rounded = (Int128)microseconds - rest + (goes_up ? unit : 0);
    return rounded > INT64_MIN && rounded < INT64_MAX ? (int64_t)rounded : microseconds;
}

static bool round_seconds(const Call *call) {
    int64_t unit = (int64_t)power_of_ten(MICROSECOND_DIGITS - CALL_ARG(uint32_t, call, 1, 0));
    TypeId id = call->result->type.id;
    for (size_t row = 0; id == TYPE_INTERVAL && row < call->rows; row++) {
        Interval interval = CALL_ARG(Interval, call, 0, row);
        interval.microseconds = round_to(interval.microseconds, 0, unit);
        CALL_RESULT(Interval, call, row) = interval;
    }
    for (size_t row = 0; id != TYPE_INTERVAL && row < call->rows; row++) {
        int64_t time = CALL_ARG(int64_t, call, 0, row);
        if (timestamp_is_finite(time)) time = round_to(time, id == TYPE_TIME ? 0 : YEAR_2000, unit);
        CALL_RESULT(int64_t, call, row) = time;
    }
    return true;
}

const Function round_seconds_function = {.name = "round_seconds",
                                         .signature = "(x any, digits integer) -> any",
                                         .kernel = round_seconds};

const Expr *build_rounded_seconds(const ExprBuilder *builder, const Expr *arg, int32_t digits) {
    if (digits >= MICROSECOND_DIGITS) return arg;
    const Expr *args[] = {arg, build_constant(builder, value_integer(type_of(TYPE_INT32), digits))};
    return args[1] ? build_hidden_call(builder, &round_seconds_function, arg->type, args, 2) : NULL;
}

static bool order_key(const Call *call) {
    Vector arg = call_flat_arg(call, 0);
    return order_keys(&arg, call->rows, call->scratch, call->result, call->err);
}

const Function order_key_function = {
    .name = "order_key", .signature = "(x any) -> bytea", .kernel = order_key};

const Expr *build_order_key(const ExprBuilder *builder, const Expr *arg) {
    if (!arg || !type_needs_order_key(arg->type)) return arg;
    return build_hidden_call(builder, &order_key_function, type_of(TYPE_BYTEA), &arg, 1);
}
