// Functions that give one of their arguments. Unlike CASE, they evaluate them all.
#include "expr/function.h"
#include "expr/functions/hooks.h"
#include "kernel/compare.h"
#include "vector/order_key.h"

static const void *value_at(const Vector *vector, size_t row, size_t width) {
    return (const uint8_t *)vector->values +
           (vector->encoding == ENCODING_CONSTANT ? 0 : row) * width;
}

// Puts order keys in place of values that need them.
static bool make_comparable(const Call *call, Vector *vector) {
    return !type_needs_order_key(vector->type) ||
           order_keys(vector, call->rows, call->scratch, vector, call->err);
}

// The first argument has the result's type, and the second has the type in which the two compare.
static bool null_if_equal(const Call *call) {
    Type common = call->args[1].type;
    Vector first;
    TRY(vector_flatten(&call->args[0], call->rows, call->scratch, &first, call->err));
    first.value_count = call->rows;
    call->result->values = first.values;
    Vector compared = first;
    if (!type_equal(first.type, common))
        TRY(cast_vector(&first, common, call_style(call), call->scratch, &compared, call->err));
    Vector second = call->args[1];
    TRY(make_comparable(call, &compared) && make_comparable(call, &second));
    uint8_t *equal = arena_buffer(call->scratch, call->rows, 1, call->err);
    TRY(equal);
    compare_kernels()->compare(
        type_storage(common), COMPARE_EQUAL, (Operand){compared.values, false},
        (Operand){second.values, call_arg_is_constant(call, 1)}, call->rows, equal);
    for (size_t row = 0; row < call->rows; row++)
        if (call_arg_is_null(call, 0, row) || (equal[row] && !call_arg_is_null(call, 1, row)))
            TRY(call_set_null(call, row));
    return true;
}

// As in PostgreSQL, the first argument is converted only if it must become another kind of number.
static bool bind_nullif(BIND_PARAMETERS) {
    const Expr *first = args[0];
    TRY(build_comparable(builder, args));
    Type common = args[0]->type;
    if (common.id == TYPE_NUMERIC)
        TRY(args[0] = build_numeric_cast(builder, first));
    else if (first->type.id == TYPE_VARCHAR)
        TRY(args[0] =
                build_cast(builder, first, type_of(common.id == TYPE_CHAR ? TYPE_CHAR : TYPE_TEXT),
                           CAST_IMPLICIT));
    else if (first->type.id != TYPE_UNKNOWN && type_is_float(first->type) == type_is_float(common))
        args[0] = first;
    *result = args[0]->type;
    return true;
}

static bool nullif_can_fail(const Expr *call) {
    Type from = call->args[0]->type;
    Type to = call->args[1]->type;
    return cast_can_fail(from, to) || cast_moves_clock(from, to, session_zone(call->session));
}

// The variant is 1 for the greatest and -1 for the least.
static bool extreme(const Call *call) {
    Vector *keys = arena_copy(call->scratch, call->args, call->arg_count * sizeof *keys, call->err);
    TRY(keys);
    for (size_t arg = 0; arg < call->arg_count; arg++)
        TRY(make_comparable(call, &keys[arg]));
    Storage storage = type_storage(call->result->type);
    size_t width = storage_width(storage);
    for (size_t row = 0; row < call->rows; row++) {
        const void *best_key = NULL;
        size_t best = 0;
        for (size_t arg = 0; arg < call->arg_count; arg++) {
            if (call_arg_is_null(call, arg, row)) continue;
            const void *key = value_at(&keys[arg], row, width);
            if (best_key &&
                storage_compare(storage, key, best_key) * (int64_t)call_variant(call) <= 0)
                continue;
            best_key = key;
            best = arg;
        }
        memcpy((uint8_t *)call->result->values + row * width,
               value_at(&call->args[best], row, width), width);
        if (!best_key) TRY(call_set_null(call, row));
    }
    return true;
}

static bool bind_extreme(BIND_PARAMETERS) {
    TRY(build_common_type(builder, args, count, function->variant > 0 ? "GREATEST" : "LEAST"));
    *result = args[0]->type;
    return build_check_comparable(builder, *result, true);
}

static void any_arg_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    *out = args[0];
    for (uint32_t i = 1; i < call->arg_count; i++)
        *out = bounds_union(*out, args[i]);
}

static bool raise_error_row(const Call *call, size_t row) {
    const String *message = &CALL_ARG(String, call, 0, row);
    return FAIL(call->err, SQLSTATE_DATA_EXCEPTION, "%.*s",
                (int)MIN(message->length, sizeof call->err->message), string_text(message));
}
ROW_KERNEL(raise_error)

// clang-format off
const Function conditional_functions[] = {
    {.name = "nullif", .signature = "(a any, b any) -> any", .kernel = null_if_equal,
     .flags = FUNCTION_HANDLES_NULLS | FUNCTION_CAN_FAIL, .bind = bind_nullif,
     .can_fail = nullif_can_fail, .bounds = first_arg_bounds,
     .doc = "NULL if `a` equals `b`, and otherwise `a`.", .example = "nullif(3, 0)", .result = "3"},
    {.name = "greatest", .signature = "(x any...) -> any", .kernel = extreme, .variant = 1,
     .flags = FUNCTION_HANDLES_NULLS, .bind = bind_extreme, .bounds = any_arg_bounds,
     .doc = "The largest argument that is not NULL.",
     .example = "greatest(1, NULL, 3)", .result = "3"},
    {.name = "least", .signature = "(x any...) -> any", .kernel = extreme, .variant = -1,
     .flags = FUNCTION_HANDLES_NULLS, .bind = bind_extreme, .bounds = any_arg_bounds,
     .doc = "The smallest argument that is not NULL.",
     .example = "least('b', NULL, 'a')", .result = "a"},
    {.name = "error", .signature = "(message text) -> any", .kernel = raise_error,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "Ends the statement with this message, if a row reaches it.",
     .example = "CASE WHEN 1 < 0 THEN error('impossible') ELSE 1 END", .result = "1"},
    {0},
};
// clang-format on
