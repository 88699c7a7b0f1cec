// The comparison operators.
#pragma once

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
