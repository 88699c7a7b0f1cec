// The text arguments of a call, for kernels and hooks that parse them.
#pragma once

#include "expr/function.h"
#include "vector/text_cursor.h"

static inline TextCursor cursor_over(const String *string) {
    return (TextCursor){string_text(string), string_text(string) + string->length};
}

static inline TextCursor call_text(const Call *call, size_t arg, size_t row) {
    return cursor_over(&CALL_ARG(String, call, arg, row));
}

static inline bool expr_has_value(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && !expr->value.is_null;
}
