// PostgreSQL's rules for storing a value in a column.
#pragma once

#include "plan/bind/binder.h"
#include "plan/change.h"
#include "sql/ast_statement.h"

// Binds a value for the column. A NULL `ast` stands for the column's default.
MUST_USE bool bind_assigned(const Clause *clause, const TargetColumn *column, const AstExpr *ast,
                            const Expr **out);

// A temporary table's column that is declared as a bare `numeric` takes the scale of the finest
// value that it gets. So it meets all of its values first, and then they are assigned.
bool target_takes_scale(const TargetColumn *column);
MUST_USE bool target_meet(const Binder *binder, TargetColumn *column, const Expr *value);
MUST_USE bool target_assign(const Binder *binder, const TargetColumn *column, const Expr **value);

// What target_find_column searches.
MUST_USE bool target_index_names(const ChangeSubject *subject, Arena *arena, HashIndex *out,
                                 Error *err);

// The position of the column that the name means, or the number of columns if there is none.
uint32_t target_find_column(const ChangeSubject *subject, const HashIndex *names,
                            const AstName *name);

// The type of a column that has no values yet.
MUST_USE bool bind_column_type(const Binder *binder, const AstColumn *definition, Type *out);
