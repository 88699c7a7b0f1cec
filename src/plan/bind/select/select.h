// One SELECT on its way to a plan. plan/bind/query.c binds its clauses, and select.c stacks their
// nodes.
#pragma once

#include "plan/bind/window/window.h"

typedef struct Select {
    Binder *binder;
    Scope scope;
    PlanNode *node; // The top of the plan so far.
    NamedColumns list;
    const Expr *where, *having, *qualify; // Each may be NULL.
    bool is_grouped;
    Grouping grouping;
    Windows windows;
    bool distinct; // Not with DISTINCT ON.
    OrderKeys distinct_on, order;
    bool sets_follow_distinct_on; // Set-returning calls expand the rows that DISTINCT ON has kept.
    BoundLimit limit;
    bool with_ties;
    Computed computed;
} Select;

// Stacks the clauses above `node`, and points the list at the columns that result.
MUST_USE bool stack_select(Select *select);

// A column that comes twice gets a second id, since a grouping set above may have only one of them.
MUST_USE bool separate_repeats(const Planner *planner, BoundQuery *query);

MUST_USE bool check_list_readable(const NamedColumns *list, Error *err);
