// Functions that give one of their arguments. Unlike CASE, they evaluate them all.
#include "expr/function.h"
#include "kernel/compare.h"

static const void *arg_at(const Call *call, size_t arg, size_t row, size_t width) {
    return (const uint8_t *)call->args[arg].values + call_position(call, arg, row) * width;
}

static bool null_if_equal(const Call *call) {
    uint8_t *equal = arena_buffer(call->scratch, call->rows, 1, call->err);
    TRY(equal);
    compare_kernels()->compare(type_storage(call->result->type), COMPARE_EQUAL,
                               call_operand(call, 0), call_operand(call, 1), call->rows, equal);
    Vector first;
    TRY(vector_flatten(&call->args[0], call->rows, call->scratch, &first, call->err));
    call->result->values = first.values;
    for (size_t row = 0; row < call->rows; row++)
        if (call_arg_is_null(call, 0, row) || (equal[row] && !call_arg_is_null(call, 1, row)))
            TRY(call_set_null(call, row));
    return true;
}

static bool bind_nullif(const ExprBuilder *builder, const Function *function, const Expr **args,
                        uint32_t count, Type *result) {
    UNUSED(function);
    UNUSED(count);
    TRY(build_comparable(builder, args));
    *result = args[0]->type;
    return true;
}

static void first_arg_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call);
    *out = args[0];
}

// The variant is 1 for the greatest and -1 for the least.
static bool extreme_row(const Call *call, size_t row) {
    Storage storage = type_storage(call->result->type);
    size_t width = storage_width(storage);
    const void *best = NULL;
    for (size_t arg = 0; arg < call->arg_count; arg++) {
        if (call_arg_is_null(call, arg, row)) continue;
        const void *value = arg_at(call, arg, row, width);
        if (!best || storage_compare(storage, value, best) * (int64_t)call_variant(call) > 0)
            best = value;
    }
    memcpy((uint8_t *)call->result->values + row * width, best ? best : arg_at(call, 0, row, width),
           width);
    return best || call_set_null(call, row);
}
ROW_KERNEL(extreme)

static void any_arg_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    *out = args[0];
    for (uint32_t i = 1; i < call->arg_count; i++)
        *out = bounds_union(*out, args[i]);
}

// clang-format off
const Function conditional_functions[] = {
    {.name = "nullif", .signature = "(a any, b any) -> any", .kernel = null_if_equal,
     .flags = FUNCTION_HANDLES_NULLS, .bind = bind_nullif, .bounds = first_arg_bounds,
     .doc = "NULL if `a` equals `b`, and otherwise `a`.", .example = "nullif(3, 0)", .result = "3"},
    {.name = "greatest", .signature = "(x any...) -> any", .kernel = extreme, .variant = 1,
     .flags = FUNCTION_HANDLES_NULLS, .bounds = any_arg_bounds,
     .doc = "The largest argument that is not NULL.",
     .example = "greatest(1, NULL, 3)", .result = "3"},
    {.name = "least", .signature = "(x any...) -> any", .kernel = extreme, .variant = -1,
     .flags = FUNCTION_HANDLES_NULLS, .bounds = any_arg_bounds,
     .doc = "The smallest argument that is not NULL.",
     .example = "least('b', NULL, 'a')", .result = "a"},
    {0},
};
// clang-format on
