// The comparison operators.
#pragma once

#include <stdbool.h>

typedef enum CompareOp {
    COMPARE_EQUAL,
    COMPARE_NOT_EQUAL,
    COMPARE_LESS,
    COMPARE_LESS_EQUAL,
    COMPARE_GREATER,
    COMPARE_GREATER_EQUAL,
    COMPARE_DISTINCT, // IS DISTINCT FROM. This and the next are never NULL.
    COMPARE_NOT_DISTINCT,
} CompareOp;

// The operator that gives the same answer with its operands swapped.
static inline CompareOp compare_op_mirror(CompareOp op) {
    switch (op) {
    case COMPARE_LESS: return COMPARE_GREATER;
    case COMPARE_LESS_EQUAL: return COMPARE_GREATER_EQUAL;
    case COMPARE_GREATER: return COMPARE_LESS;
    case COMPARE_GREATER_EQUAL: return COMPARE_LESS_EQUAL;
    default: return op;
    }
}

// The operator that gives the opposite answer. Every type is totally ordered, NaN included.
static inline CompareOp compare_op_negate(CompareOp op) {
    switch (op) {
    case COMPARE_EQUAL: return COMPARE_NOT_EQUAL;
    case COMPARE_NOT_EQUAL: return COMPARE_EQUAL;
    case COMPARE_LESS: return COMPARE_GREATER_EQUAL;
    case COMPARE_LESS_EQUAL: return COMPARE_GREATER;
    case COMPARE_GREATER: return COMPARE_LESS_EQUAL;
    case COMPARE_GREATER_EQUAL: return COMPARE_LESS;
    case COMPARE_DISTINCT: return COMPARE_NOT_DISTINCT;
    default: return COMPARE_DISTINCT;
    }
}

static inline bool compare_op_is_equality(CompareOp op) {
    return op == COMPARE_EQUAL || op == COMPARE_NOT_DISTINCT;
}

static inline bool compare_op_handles_nulls(CompareOp op) {
    return op == COMPARE_DISTINCT || op == COMPARE_NOT_DISTINCT;
}

static inline const char *compare_op_symbol(CompareOp op) {
    static const char *const symbols[] = {
        "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"};
    return symbols[op];
}
