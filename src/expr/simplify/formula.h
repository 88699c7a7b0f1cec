// Reads an expression of an exact type as a formula over the integers that store its values, in
// which bounds prove that every step fits 64 bits and that none overflows its SQL type. Whatever is
// not such a step is an input of the formula.
// Ownership: the builder's arena.
#pragma once

#include "expr/build/build.h"

typedef enum FormulaKind {
    FORMULA_INPUT,
    FORMULA_CONSTANT,
    FORMULA_CHOICE, // CASE or COALESCE.
    FORMULA_ADD,
    FORMULA_SUBTRACT,
    FORMULA_MULTIPLY,
    FORMULA_DIVIDE,
    FORMULA_MODULO,
    FORMULA_ABS,
    FORMULA_BITWISE,
} FormulaKind;

typedef struct Formula {
    FormulaKind kind;
    const Expr *expr;            // What it was read from. A constant may have none.
    const struct Formula **args; // A choice has NULL for each of its conditions.
    Int128 min, max;
    // The bytes of the narrowest of smallint, integer and bigint that holds every step, or more
    // than 8 if there is none. That can only be so for an input or a constant.
    uint8_t width;
    uint8_t input_width; // Of the widest input's own type.
    bool does_work;      // Whether it has any step that narrowing makes cheaper.
} Formula;

MUST_USE const Formula *formula_read(const ExprBuilder *builder, const Expr *expr,
                                     const ColumnInfo *columns);

static inline bool formula_fits(const Formula *formula) {
    return formula->width <= sizeof(int64_t);
}

// Whether it is a constant other than NULL, which is then its `min`.
static inline bool formula_is_number(const Formula *formula) {
    return formula->kind == FORMULA_CONSTANT &&
           !(formula->expr && expr_is_null_constant(formula->expr));
}
