// Between binding and decorrelation, a subquery in an expression is a call of a function of its
// own, whose arguments are the values that it takes from outside. So whatever inspects or rewrites
// an expression, such as GROUP BY, deals with those values without knowing about subqueries.
// Ownership: the statement's arena.
#pragma once

#include "expr/function.h"
#include "plan/node.h"

typedef enum SubqueryKind {
    SUBQUERY_SCALAR, // One column of its only row, or NULL.
    SUBQUERY_EXISTS,
    SUBQUERY_ANY, // The three-valued OR of `test` over its rows.
} SubqueryKind;

typedef struct Subquery {
    SubqueryKind kind;
    int32_t position;
    PlanNode *plan;
    bool is_correlated;
    ColumnList columns; // Of its select list. A scalar subquery has several in a row comparison.
    const Expr *test;
    ColumnList parameters; // What `plan` and `test` call the arguments.
    ExprList results;      // Once it has been joined: what stands for each of its calls.
} Subquery;

// The call that gives result number `result`: a column of a scalar subquery, and otherwise 0.
MUST_USE const Expr *subquery_call(const Planner *planner, Subquery *subquery, uint32_t result,
                                   ExprList args);

// NULL unless `expr` is such a call.
Subquery *subquery_of(const Expr *expr);

static inline uint32_t subquery_result_number(const Expr *call) {
    return (uint32_t)call->function->variant;
}

bool expr_has_subquery(const Expr *expr);
// Whether it reads a column or a subquery, and so has no value until the query runs.
bool expr_is_variable(const Expr *expr);

// The columns that the expressions read, each once.
MUST_USE bool exprs_read_columns(const Planner *planner, ExprList exprs, ColumnList *out);

// The columns that are read in the tree of `node` and made outside it, each once.
MUST_USE bool plan_free_columns(const Planner *planner, PlanNode *node, ColumnList *out);
