// Windows: their definitions, the calls over them, and the nodes that compute those.
#pragma once

#include "plan/bind/binder.h"

// A window, with what it inherits.
typedef struct BoundWindow {
    ExprList partition;
    OrderKeys order;
    Frame frame;
    bool has_frame; // One is written.
} BoundWindow;

// The windows of one SELECT.
typedef struct Windows {
    const PlanNode *input; // The FROM clause.
    AstWindowList named;
    NamedColumns names;
    ARRAY(BoundWindow) bound; // The first of `named`: each is bound when it or a later one is used.
    ARRAY(const Deferred *) calls;
    HashIndex calls_by_args;
} Windows;

// What a DEFERRED_WINDOW does. Its arguments take the places of the expressions in here.
typedef struct WindowUse {
    BoundWindow window; // Its frame is not used.
    WindowCall call;
} WindowUse;

// ---- clause.c

MUST_USE bool windows_init(const Planner *planner, AstWindowList named, const PlanNode *input,
                           Windows *out);

// The clause must allow windows.
MUST_USE bool bind_window(const Clause *clause, const AstWindow *ast, BoundWindow *out);

// Finds the errors in the definitions that no call has used.
MUST_USE bool check_named_windows(const Clause *clause);

// ---- call.c

MUST_USE bool bind_window_call(const Clause *clause, const AstExpr *ast, const Expr **out);

// A call of a function that takes no arguments, such as row_number.
MUST_USE bool build_ranking(const Binder *binder, Windows *windows, const char *name,
                            BoundWindow window, const Expr **out);

// The use that a DEFERRED_WINDOW call stands for, and the places of its expressions. Those of the
// window's keys come first.
MUST_USE bool unpack_window_call(const Planner *planner, const Expr *call, WindowUse **out,
                                 ExprSlots *slots);

// Fails with 42P20, or with 42803 within an aggregate.
MUST_USE bool fail_misplaced_window(const Clause *clause, int32_t position);

// ---- plan.c

// Stacks the nodes that compute the window calls in `slots` above `*node`. The slots do not change.
MUST_USE bool compute_windows(const Planner *planner, Computed *computed, ExprSlots slots,
                              PlanNode **node);
