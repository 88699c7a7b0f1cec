// PIVOT turns the values of a column into columns, and UNPIVOT turns columns into rows.
#pragma once

#include "plan/bind/binder.h"

// A pivot groups twice, and its second grouping costs the square of this for each row of the
// result.
enum { MAX_PIVOT_COLUMNS = 4096 };

// `scope` holds the items of FROM to the left, which neither can see.
MUST_USE bool bind_pivot(Binder *binder, const AstTable *ast, const Scope *scope, Source *out);
MUST_USE bool bind_unpivot(Binder *binder, const AstTable *ast, const Scope *scope, Source *out);

// What either one works on.
typedef struct PivotInput {
    Scope outer, scope;
    Clause clause; // Over its rows.
    PlanNode *node;
    NamedColumns columns; // As `*` gives them.
    ColumnList used;      // Those that the clause reads. The others stay in the result.
} PivotInput;

// ---- input.c

// The result is in the arena, so that it stays out of the frames that nested queries stack up.
MUST_USE bool pivot_input_bind(Binder *binder, const AstTable *ast, const Scope *scope,
                               const char *clause_name, PivotInput **out);
MUST_USE bool pivot_input_use(PivotInput *input, const Expr *expr);
bool pivot_input_is_used(const PivotInput *input, const NamedColumn *column);

// Adds a column to the result. A name that is taken gets a number, as in DuckDB: a, a_1, a_2.
MUST_USE bool pivot_add_result(const Planner *planner, NamedColumn column, NamedColumns *result);
void pivot_give_result(const NamedColumns *result, PlanNode *node, Source *out);

// Appends `part` to `name`, which may be NULL, with an underscore between them.
MUST_USE const char *pivot_join_names(const Planner *planner, const char *name, const char *part);

// ---- values.c

// The key's IN list, or else what a query over `input` finds for it, as strings.
MUST_USE bool pivot_key_values(const Binder *binder, const AstPivotKey *key, AstTable *input,
                               const Scope *scope, AstSelectList *out);
MUST_USE bool fail_pivot_too_wide(const Binder *binder, int32_t position);

// What a value or an aggregate gives to the names of its columns.
MUST_USE const char *pivot_label(const Planner *planner, const AstSelectItem *item);
