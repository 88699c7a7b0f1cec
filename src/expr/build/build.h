// Builds expressions, applying PostgreSQL's rules for types: overloads are resolved, casts are
// inserted, and quoted literals (TYPE_UNKNOWN) take the type that their context asks for. Every
// function returns NULL on failure. Argument arrays are copied.
#pragma once

#include "expr/cast/cast.h"
#include "expr/expr.h"

typedef struct ExprBuilder {
    Arena *arena;
    int32_t position;           // Given to new nodes and to errors.
    const ExprSession *session; // May be NULL.
    Error *err;
} ExprBuilder;

// `node` with these arguments, taken as they are: no type is checked and no cast is added.
MUST_USE const Expr *build_node(const ExprBuilder *builder, Expr node, const Expr *const *args,
                                uint32_t count);

// The same for a call of a function that need not be in a table.
MUST_USE const Expr *build_bound_call(const ExprBuilder *builder, const struct Function *function,
                                      Type type, const Expr *const *args, uint32_t count);

MUST_USE const Expr *build_column(const ExprBuilder *builder, ColumnId column, Type type);

// Copies long text into the arena.
MUST_USE const Expr *build_constant(const ExprBuilder *builder, Value value);

MUST_USE const Expr *build_null(const ExprBuilder *builder, Type type);
MUST_USE const Expr *build_text(const ExprBuilder *builder, const char *text);
// A numeric literal with an optional leading minus: integer, bigint, numeric or double precision.
MUST_USE const Expr *build_number(const ExprBuilder *builder, const char *text);

// Returns `arg` itself if it has the type. A quoted literal is converted at once.
MUST_USE const Expr *build_cast(const ExprBuilder *builder, const Expr *arg, Type type,
                                CastContext context);

// Gives each numeric in `*type` that has no precision the digits that suit `arg`.
MUST_USE bool build_closed_type(const ExprBuilder *builder, const Expr *arg, Type *type);

// A quoted literal as a value of the same kind as `model`, but with its own digits and length.
MUST_USE const Expr *build_literal_like(const ExprBuilder *builder, const Expr *literal,
                                        Type model);

// Fails with 42883 unless values of `type` can be grouped, or sorted if `needs_order`.
MUST_USE bool build_check_comparable(const ExprBuilder *builder, Type type, bool needs_order);

// A bare `::numeric`, whose precision and scale follow from the argument. A list gives a list.
MUST_USE const Expr *build_numeric_cast(const ExprBuilder *builder, const Expr *arg);

// Requires a boolean, as the argument of `construct` (such as "WHERE").
MUST_USE const Expr *build_condition(const ExprBuilder *builder, const Expr *arg,
                                     const char *construct);

// Casts `exprs`, in place, to their common type; text if all are quoted literals.
MUST_USE bool build_common_type(const ExprBuilder *builder, const Expr **exprs, uint32_t count,
                                const char *construct);

// The same for those at which `picks` holds. Sets `*out` to the type if there are any.
MUST_USE bool build_common_type_at(const ExprBuilder *builder, const Expr **args, const bool *picks,
                                   uint32_t count, const char *construct, Type *out);

// A scalar function, or an operator by its symbol. NULLIF, GREATEST and LEAST are calls too.
MUST_USE const Expr *build_call(const ExprBuilder *builder, const char *name,
                                const Expr *const *args, uint32_t count);

// `names` is as for overload_resolve.
MUST_USE const Expr *build_named_call(const ExprBuilder *builder, const char *name,
                                      const Expr *const *args, const char *const *names,
                                      uint32_t count);

MUST_USE const Expr *build_compare(const ExprBuilder *builder, CompareOp op, const Expr *left,
                                   const Expr *right);

// Casts two operands, in place, to the type in which they compare. Unlike build_compare, it may
// add a cast that fails, when no numeric holds both.
MUST_USE bool build_comparable(const ExprBuilder *builder, const Expr **pair);

// `kind` is EXPR_AND or EXPR_OR. Takes any number of arguments and flattens nested ones.
MUST_USE const Expr *build_junction(const ExprBuilder *builder, ExprKind kind,
                                    const Expr *const *args, uint32_t count);
MUST_USE const Expr *build_not(const ExprBuilder *builder, const Expr *arg);
MUST_USE const Expr *build_is_null(const ExprBuilder *builder, const Expr *arg);

MUST_USE const Expr *build_is_not_null(const ExprBuilder *builder, const Expr *arg);
// Items that are not constants become equalities joined by OR.
MUST_USE const Expr *build_in(const ExprBuilder *builder, const Expr *arg, const Expr *const *items,
                              uint32_t count);

// `args` is laid out as in EXPR_CASE.
MUST_USE const Expr *build_case(const ExprBuilder *builder, const Expr *const *args,
                                uint32_t count);
// CASE WHEN condition THEN value END, which keeps the value's very type.
MUST_USE const Expr *build_null_unless(const ExprBuilder *builder, const Expr *condition,
                                       const Expr *value);
MUST_USE const Expr *build_coalesce(const ExprBuilder *builder, const Expr *const *args,
                                    uint32_t count);
