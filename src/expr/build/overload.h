// Chooses among the rows that share a function's name, by PostgreSQL's rules.
#pragma once

#include "expr/function.h"
#include "expr/signature.h"

// `names` is NULL, or has the name of each argument that is given by name. Those come last.
// Fails with SQLSTATE 42883 or 42725.
MUST_USE bool overload_resolve(const ExprBuilder *builder, const char *name,
                               const Expr *const *args, const char *const *names, uint32_t count,
                               const Function **out, Signature *signature);

bool function_is_operator(const char *name);

// Sets the error for a call that no row matches, or that several match equally well.
void overload_error(const ExprBuilder *builder, const char *name, const Expr *const *args,
                    uint32_t count, bool is_ambiguous);

// The type as which `type` meets `other` in an operator. PostgreSQL has operators between real
// and double precision, so a real becomes the latter when it meets any other kind of number.
Type overload_operand_type(Type type, Type other);
