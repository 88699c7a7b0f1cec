// Builds the expressions that SQL writes with syntax of their own on lists, structs and maps. As in
// expr/build/build.h, every function returns NULL on failure.
#pragma once

#include "expr/build/build.h"

// ARRAY[...] and [...]. The items get a common type. With none, the element type is unknown.
MUST_USE const Expr *build_list(const ExprBuilder *builder, const Expr *const *items,
                                uint32_t count);

// ROW(...) and {'a': ...}. Without `names`, the fields are f1, f2 and so on.
MUST_USE const Expr *build_struct(const ExprBuilder *builder, const char *const *names,
                                  const Expr *const *fields, uint32_t count);

// MAP {key: value, ...}.
MUST_USE const Expr *build_map(const ExprBuilder *builder, const Expr *const *keys,
                               const Expr *const *values, uint32_t count);

// One pair of brackets: [upper], or [lower:upper] where either may be absent.
typedef struct Subscript {
    bool is_slice;
    const Expr *lower, *upper;
} Subscript;

// A run of brackets after a list, a map, a struct or a jsonb. It takes the whole run, because in
// PostgreSQL a[1:2][3:4] slices two dimensions.
MUST_USE const Expr *build_subscripts(const ExprBuilder *builder, const Expr *base,
                                      const Subscript *subscripts, uint32_t count);

// (record).name, also of a type with keys. Fails with SQLSTATE 42809 or 42703.
MUST_USE const Expr *build_field(const ExprBuilder *builder, const Expr *record, const char *name);
MUST_USE const Expr *build_field_at(const ExprBuilder *builder, const Expr *record, uint32_t index);

// The innermost elements of a list of lists of any depth, as one list.
MUST_USE const Expr *build_innermost_list(const ExprBuilder *builder, const Expr *list);

// Builds `left op right`. It may be called several times.
typedef const Expr *OperatorBuilder(const ExprBuilder *builder, const void *context,
                                    const Expr *left, const Expr *right);

// `left op ANY (list)`, or `left op ALL (list)`.
MUST_USE const Expr *build_quantified(const ExprBuilder *builder, const Expr *left,
                                      OperatorBuilder *build_operator, const void *context,
                                      bool is_all, const Expr *list);
