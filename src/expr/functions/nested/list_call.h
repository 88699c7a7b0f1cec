// What the kernels and the `bind` hooks of functions on lists share.
#pragma once

#include "expr/function.h"
#include "vector/packed.h"

// The parameters of a `bind` hook, most of which look only at `args` and `result`.
#define BIND_PARAMETERS                                                                            \
    const ExprBuilder *builder __attribute__((unused)),                                            \
        const Function *function __attribute__((unused)), const Expr **args,                       \
        uint32_t count __attribute__((unused)), Type *result

// Whether it is a call that the planner replaces, as it does a subquery. Those have no signature.
static inline bool expr_is_planned_call(const Expr *expr) {
    return expr->kind == EXPR_CALL && !expr->function->signature;
}

// Whether it can be evaluated with no input.
static inline bool expr_is_self_contained(const Expr *expr) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (!expr_is_self_contained(expr->args[i])) return false;
    return expr->kind != EXPR_COLUMN && !expr_is_planned_call(expr);
}

static inline const String *call_string(const Call *call, size_t arg, size_t row) {
    return &CALL_ARG(String, call, arg, row);
}

// A list or a map. It must not be NULL.
static inline PackedList call_list(const Call *call, size_t arg, size_t row) {
    return packed_list(call_string(call, arg, row),
                       packed_width(type_element(call->args[arg].type)));
}

// The value at `position` of a flat or constant vector, or NULL for a NULL.
static inline const void *datum_at(const Vector *vector, size_t position) {
    if (!validity_get(vector->validity, position)) return NULL;
    return (const char *)vector->values + position * type_width(vector->type);
}

static inline const void *call_datum(const Call *call, size_t arg, size_t row) {
    return datum_at(&call->args[arg], call_position(call, arg, row));
}

// An argument as a flat vector of its values: one if it is constant, or else one for each row.
static inline Vector call_values(const Call *call, size_t arg) {
    Vector values = call->args[arg];
    values.value_count = call_arg_is_constant(call, arg) ? 1 : call->rows;
    values.encoding = ENCODING_FLAT;
    return values;
}

// Sets the result at `row`, to NULL if there is no `datum`.
MUST_USE static inline bool call_put(const Call *call, size_t row, const void *datum) {
    size_t width = type_width(call->result->type);
    char *slot = (char *)call->result->values + row * width;
    if (datum) {
        memcpy(slot, datum, width);
        return true;
    }
    memset(slot, 0, width);
    return call_set_null(call, row);
}

// For a function with FUNCTION_HANDLES_NULLS that is strict in this argument.
MUST_USE static inline bool call_null_where_arg_is(const Call *call, size_t arg) {
    for (size_t row = 0; call->args[arg].validity && row < call->rows; row++)
        if (call_arg_is_null(call, arg, row)) TRY(call_set_null(call, row));
    return true;
}

// The kernel of a function that changes at most the type of its one argument.
MUST_USE static inline bool call_same_bytes(const Call *call) {
    call->result->values = call->args[0].values;
    return true;
}

// The kernel that pairs up the elements of its arguments, as the result's structs.
MUST_USE bool list_zip(const Call *call);

// Adds the elements of the result at `row` to `out`, or makes that result NULL.
typedef bool ListStep(const Call *call, void *context, size_t row, ListBuilder *out);

// The body of a kernel that gives a list or a map: runs `step` on each row that is not NULL.
MUST_USE static inline ALWAYS_INLINE bool call_each_list(const Call *call, ListStep *step,
                                                         void *context) {
    ListBuilder builder = list_builder_new(type_element(call->result->type), call->scratch);
    for (size_t row = 0; row < call->rows; row++) {
        if (!call_is_null(call, row)) TRY(step(call, context, row, &builder));
        if (builder.count > BATCH_MAX_ROWS) TRY(call_check_cancelled(call));
        TRY(list_builder_finish(&builder, call->scratch, &CALL_RESULT(String, call, row),
                                call->err));
    }
    return true;
}

// Defines the kernel `name` from `static bool name_list(const Call *, size_t row, ListBuilder *)`.
#define LIST_KERNEL(name)                                                                          \
    static bool name##_step(const Call *call, void *context, size_t row, ListBuilder *out) {       \
        UNUSED(context);                                                                           \
        return name##_list(call, row, out);                                                        \
    }                                                                                              \
    static bool name(const Call *call) {                                                           \
        return call_each_list(call, name##_step, NULL);                                            \
    }
