// The $1, $2, ... of one statement. In a run each is a constant. While the statement is described
// each is a placeholder instead: a NULL that stands for any value. One without a type is like a
// quoted literal, and the first cast of it decides the parameter's type, as in PostgreSQL.
// Ownership: the statement's arena. Threads: the one that plans.
#pragma once

#include "expr/build/build.h"

typedef struct ParameterSlot {
    Type type;                   // Without modifiers. TYPE_UNKNOWN until something decides it.
    ARRAY(int32_t) untyped_uses; // The positions of placeholders that nothing has cast yet.
} ParameterSlot;

typedef struct Parameters {
    uint32_t count;
    const Value *values;  // In a run.
    ParameterSlot *slots; // While the statement is described.
    bool has_placeholder; // One has been built.
    bool lacks_value;     // Binding has failed because it cannot go on without a value.
} Parameters;

// `number` counts from 1. Fails with 42P02 if the statement has no such parameter.
MUST_USE const Expr *build_parameter(const ExprBuilder *builder, uint32_t number);

// Fails with 42P08 if another use of the parameter has decided on another type.
MUST_USE const Expr *build_placeholder_cast(const ExprBuilder *builder, const Expr *placeholder,
                                            Type type);

// The same placeholder in another type, which decides nothing.
MUST_USE const Expr *build_placeholder_as(const ExprBuilder *builder, const Expr *placeholder,
                                          Type type);

// Decides the type of `expr` if it is a placeholder without one, and otherwise does nothing.
MUST_USE bool placeholder_expect(const ExprBuilder *builder, const Expr *expr, Type type);

bool expr_has_placeholder(const Expr *expr);

// Sets `lacks_value`, and fails with 0A000.
MUST_USE bool parameters_fail_without_value(Parameters *parameters, int32_t position, Error *err);

// Does that if the expression has a placeholder.
MUST_USE bool check_has_value(const ExprBuilder *builder, const Expr *expr);

// After binding. Fails with 42P18 or 42P08 if a parameter, or one use of it, has no type.
MUST_USE bool parameters_check_typed(const Parameters *parameters, Error *err);

// Those of a run, with their values, for a statement that outlives the one that has them.
MUST_USE bool parameters_copy(const Parameters *parameters, Arena *arena, Parameters **out,
                              Error *err);

// The type that a parameter has where `type` is wanted: one of PostgreSQL's, without modifiers.
MUST_USE bool parameter_type_for(Type type, Arena *arena, Type *out, Error *err);

// Reads a value of a parameter's type from text, with the digits and dimensions that it has there.
MUST_USE bool parameter_read(const ExprBuilder *builder, Type type, const char *text, size_t length,
                             Value *out);
