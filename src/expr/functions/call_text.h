// The text arguments of a call, for kernels and hooks that parse them.
#pragma once

#include "expr/function.h"
#include "vector/json/scan.h"

static inline TextCursor call_text(const Call *call, size_t arg, size_t row) {
    return string_cursor(&CALL_ARG(String, call, arg, row));
}

static inline bool expr_has_value(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && !expr->value.is_null;
}
