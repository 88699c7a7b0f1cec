// The hooks and kernels that functions of several topics put in their rows.
#pragma once

#include "expr/function.h"

// The parameters of a `bind` hook, most of which look only at `args` and `result`.
#define BIND_PARAMETERS                                                                            \
    const ExprBuilder *builder __attribute__((unused)),                                            \
        const Function *function __attribute__((unused)),                                          \
        const Expr **args __attribute__((unused)), uint32_t count __attribute__((unused)),         \
        Type *result __attribute__((unused))

static inline bool expr_has_value(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && !expr->value.is_null;
}

// Casts all the arguments to one type, which is also the result's.
MUST_USE static inline bool bind_common_type(BIND_PARAMETERS) {
    TRY(build_common_type(builder, args, count, function->name));
    *result = args[0]->type;
    return true;
}

static inline void first_arg_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call);
    *out = args[0];
}

// Of a length of text, or a position in it.
static inline void length_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call), UNUSED(args);
    out->min = 0;
    out->max = STRING_MAX_BYTES;
}

// The kernel of a function that changes at most the type of its one argument.
MUST_USE static inline bool call_same_bytes(const Call *call) {
    call->result->values = call->args[0].values;
    return true;
}
