// What the binders of the statements that change rows share. plan/change.h says what they give.
#pragma once

#include "plan/bind/change/assign.h"

#define NO_VALUE UINT32_MAX

typedef struct Change {
    Binder *binder;
    const AstStatement *ast;
    ChangeSubject *subject;
    HashIndex names; // Of its columns.
    Scope outer;     // Has the statement's WITH clause.
    Scope scope;
    PlanNode *node; // The top of the plan so far.
    // For each column, which of a list of values it gets, or NO_VALUE.
    uint32_t *value_of;

    // The results. Each is a bare column of the plan, or NULL if the statement has none.
    const Expr **row;
    const Expr *file, *position, *has_row;
    uint32_t target; // The table's place among the scope's relations.
} Change;

// ---- change.c

MUST_USE bool bind_change(Binder *binder, const AstStatement *ast, BoundQuery *out);

// Shares `count` values out among the named columns, or else the first ones.
MUST_USE bool place_values(const Change *change, AstNameList names, uint32_t count, bool is_update);
MUST_USE bool place_value(const Change *change, const AstName *name, uint32_t value,
                          bool is_update);

// Binds what the column gets, in its type. A NULL `ast` stands for its default.
MUST_USE bool bind_column_value(const Clause *clause, TargetColumn *column, const AstExpr *ast,
                                const Expr **out);

// Adds the table to the scope, and sets `target`, `file`, `position`, and `row` to the old row.
MUST_USE bool scan_target(Change *change, PlanNode **out);

// Computes `row` above `node`.
MUST_USE bool compute_row(Change *change);

// Makes the table's name in `scope` mean `row`. It is added if the statement has not scanned it.
MUST_USE bool show_row(const Change *change, Scope *scope);

// ---- insert.c, merge.c, rewrite.c

MUST_USE bool bind_insert(Change *change);
MUST_USE bool bind_copy_from(Change *change);
MUST_USE bool bind_merge(Change *change);
MUST_USE bool bind_rewrite(const Binder *binder, const Rewrite *rewrite, BoundQuery *out);

// Scans the table, and gives the addresses of its rows apart from the source's columns.
MUST_USE bool scan_addressed(const Planner *planner, AddressedTable table, Source *source,
                             const Expr **file, const Expr **position);

void drop_hidden_columns(Source *source);
