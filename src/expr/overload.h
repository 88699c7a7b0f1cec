// Chooses among the rows that share a function's name, by PostgreSQL's rules.
#pragma once

#include "expr/function.h"

enum { SIGNATURE_MAX_PARAMETERS = 8 };

// TYPE_UNKNOWN stands for "any".
typedef struct Signature {
    TypeId parameters[SIGNATURE_MAX_PARAMETERS];
    uint32_t parameter_count;
    bool is_variadic;
    TypeId result;
} Signature;

Signature signature_of(const Function *function);

static inline TypeId signature_parameter(const Signature *signature, uint32_t arg) {
    return signature->parameters[MIN(arg, signature->parameter_count - 1)];
}

// Fails with SQLSTATE 42883 or 42725.
MUST_USE bool overload_resolve(const ExprBuilder *builder, const char *name,
                               const Expr *const *args, uint32_t count, const Function **out);

// Sets the error for a call that no row matches, or that several match equally well.
void overload_error(const ExprBuilder *builder, const char *name, const Expr *const *args,
                    uint32_t count, bool is_ambiguous);

// The type as which `type` meets `other` in an operator. PostgreSQL has operators between real
// and double precision, so a real becomes the latter when it meets any other kind of number.
Type overload_operand_type(Type type, Type other);
