// DuckDB's COLUMNS(...) makes an expression stand for several, one for each of some columns. The
// expression is bound once for each, and the first binding finds out which they are.
#pragma once

#include "plan/bind/binder.h"

typedef struct ColumnsLoop {
    NamedColumns columns; // None unless the expression has a COLUMNS.
    uint32_t index;       // The one that COLUMNS means now.
    const Expr *pattern;  // The regular expression that picked them, or NULL.
} ColumnsLoop;

// Moves on, and says whether the expression is to be bound again.
static inline bool columns_loop_next(ColumnsLoop *loop) {
    return ++loop->index < loop->columns.columns.count;
}

// Names the present column's result. In `alias`, which may be NULL, \0 is the column's name and \1
// to \9 are what the pattern's groups matched.
MUST_USE bool columns_loop_name(const Binder *binder, const ColumnsLoop *loop, const AstName *alias,
                                const char **out);

// *COLUMNS(...) stands for all its columns at once, as items of a list.
bool is_unpacked_columns(const AstExpr *ast);
MUST_USE bool bind_unpacking(const Clause *clause, const AstExprList *asts, ExprList *out);
