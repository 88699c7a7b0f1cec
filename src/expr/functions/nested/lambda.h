// Functions that run an expression, the lambda's body, on each element of a list. The ordinary
// evaluator runs it over the elements of many rows at once.
//
// The call's first argument is the list. The others are what the body takes from the row, so to the
// planner it is a call like any other, and the body itself reads no column of the plan.
#pragma once

#include "expr/function.h"

typedef enum LambdaKind {
    LAMBDA_TRANSFORM,
    LAMBDA_FILTER,
    LAMBDA_REDUCE,
    LAMBDA_ANY, // Whether the body holds for some element, in three-valued logic.
    LAMBDA_ALL,
    LAMBDA_TRY, // Has no list and no parameters: see general/attempt.h.
} LambdaKind;

// The parameters, in the order in which they are written. Only a reduction has the first, and the
// last is optional.
enum { LAMBDA_ACCUMULATOR, LAMBDA_ELEMENT, LAMBDA_POSITION, LAMBDA_PARAMETER_COUNT };

typedef struct Lambda {
    LambdaKind kind;
    // The column nodes by which `body` reads each parameter, or NULL. The position is a bigint.
    const Expr *parameters[LAMBDA_PARAMETER_COUNT];
    const Expr *body;
    const Expr *row_value; // A node of `body` that is computed once for each row. May be NULL.
} Lambda;

MUST_USE const Expr *build_lambda_call(const ExprBuilder *builder, const Expr *list,
                                       const Lambda *lambda);

// A call's own function, but for its body and its flags.
Function lambda_function(LambdaKind kind);

// What one task needs to run the body of a call.
typedef struct LambdaTask {
    struct Evaluator *evaluator;
    Arena *scratch; // For one run.
} LambdaTask;

// For a `prepare` hook. The body reads the columns below `input_count`.
MUST_USE bool lambda_task_new(const Expr *call, uint32_t input_count, Arena *arena, void **prepared,
                              Error *err);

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
