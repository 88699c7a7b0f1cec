// Some calls cannot run inside an expression, and need a node of their own below it. While a SELECT
// is bound they stand in their expressions as calls of functions that never run, so that whatever
// inspects or rewrites an expression, such as GROUP BY, deals with their arguments as with any
// others. In the end each is computed, and its column takes its place.
// Ownership: the statement's arena.
#pragma once

#include "expr/function.h"
#include "plan/expr_set.h"

typedef enum DeferredKind {
    DEFERRED_ONCE, // Its argument, which is computed once however often it is used.
    DEFERRED_SET,
    DEFERRED_WINDOW,
} DeferredKind;

typedef struct Deferred {
    Function function;
    DeferredKind kind;
    union {
        const SetFunction *set;
        struct WindowUse *window;
    };
} Deferred;

// Two calls are equal only if they have the same Deferred.
MUST_USE Deferred *deferred_new(const Planner *planner, DeferredKind kind, const char *name);
MUST_USE const Expr *deferred_call(const ExprBuilder *builder, const Deferred *deferred, Type type,
                                   ExprList args);

// NULL unless `expr` is such a call.
const Deferred *deferred_of(const Expr *expr);

// The first call of that kind within `expr`, or NULL.
const Expr *find_deferred(const Expr *expr, DeferredKind kind);

// Makes `*expr` a call of DEFERRED_ONCE, unless it is one.
MUST_USE bool defer_once(const Planner *planner, const char *name, const Expr **expr);

// The expressions that columns of the plan in hand hold. A zeroed one is empty.
typedef struct Computed {
    ExprSet exprs;
    ColumnList columns;
} Computed;

// Places that hold expressions.
typedef ARRAY(const Expr **) ExprSlots;

MUST_USE bool slots_add_node(const Planner *planner, PlanNode *node, ExprSlots *slots);

// Makes a column that is going to hold `expr`.
MUST_USE bool computed_add(const Planner *planner, Computed *computed, const Expr *expr,
                           ColumnId *out);

// Stacks the nodes that compute the deferred calls in `slots` above `*node`, and replaces the
// calls. The window calls among them must be computed already.
MUST_USE bool compute_deferred(const Planner *planner, Computed *computed, ExprSlots slots,
                               PlanNode **node);
