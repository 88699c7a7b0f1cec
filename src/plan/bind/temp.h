// Binds what concerns temporary tables and views: reading them, and the rows that change them.
#pragma once

#include "catalog/temp.h"
#include "plan/bind/binder.h"

// ---- temp.c

// NULL unless the name means a temporary relation here.
const TempRelation *find_temp_relation(const Binder *binder, const AstNameList *name);
MUST_USE bool bind_temp_relation(Binder *binder, const TempRelation *relation, int32_t position,
                                 Source *source);

// ---- change.c

// The rows that a statement writes, with all of the table's columns in their types. INSERT gives
// the new rows; DELETE those that stay; UPDATE all, followed by a column that is true in those that
// it changed; and CREATE TABLE with column definitions none. The table must exist by then.
MUST_USE bool bind_change(Binder *binder, const AstStatement *ast, BoundQuery *out);

// ---- assign.c

typedef struct TargetColumn {
    const char *name;
    Type type;
    const AstColumn *definition; // May be NULL.
} TargetColumn;

// Binds a value for the column. A NULL `ast` stands for the column's default.
MUST_USE bool bind_assigned(const Clause *clause, const TargetColumn *column, const AstExpr *ast,
                            const Expr **out);

// A column that is declared as a bare `numeric` takes the scale of the finest value that it gets.
// So it meets all of its values first, and then they are assigned.
MUST_USE bool target_meet(const Binder *binder, TargetColumn *column, const Expr *value);
MUST_USE bool target_assign(const Binder *binder, const TargetColumn *column, const Expr **value);

// The type of a column that has no values yet.
MUST_USE bool bind_column_type(const Binder *binder, const AstColumn *definition, Type *out);
