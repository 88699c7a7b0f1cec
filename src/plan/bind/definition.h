// Binds the parts of a definition by themselves, to learn their types and find their errors.
#pragma once

#include "catalog/relation.h"
#include "plan/planner.h"

// Its arena holds the results.
typedef struct Definer {
    const CatalogSession *catalog;
    PlanOptions options;
    Arena *arena;
    Error *err;
} Definer;

// A bare numeric gets `open_scale`, and sets `*is_open`.
MUST_USE bool define_column_type(const Definer *definer, const AstColumn *column,
                                 uint8_t open_scale, Type *out, bool *is_open);

// A bare numeric has no precision.
MUST_USE bool define_type(const Definer *definer, const AstType *ast, Type *out);

// The value that an argument of EXECUTE gives the parameter of that number and type.
MUST_USE bool define_argument(const Definer *definer, const AstExpr *ast, uint32_t number,
                              Type type, Value *out);

// Fails unless the column's default, if it has one, can be assigned to that type.
MUST_USE bool define_default(const Definer *definer, const AstColumn *column, Type type);

// The names and types of the query's result.
MUST_USE bool define_query(const Definer *definer, const AstQuery *query, LakeColumns *out);

// Fails with 0A000 if the view reads a column that has been dropped.
MUST_USE bool define_view(const Definer *definer, const CatalogRelation *view);
