// Makes integer and numeric arithmetic cheaper by what the columns' bounds prove: it runs in narrow
// integers and without overflow checks. Values and errors stay the same. The result is only for
// running; its `written` is what EXPLAIN shows.
// Ownership: the builder's arena.
#pragma once

#include "expr/aggregate.h"

typedef struct Narrower {
    ExprBuilder builder;
    const ColumnInfo *columns;
    // Whether a value is used many times, as in a nested loop. Only then does it pay to convert an
    // input of up to 64 bits to a narrower type.
    bool reuses_inputs;
} Narrower;

// Keeps the expression's type.
MUST_USE bool narrow_expr(const Narrower *narrower, const Expr **expr);

// Lets sum and avg take 64 bits where their argument's type has 128. Keeps the result's type.
MUST_USE bool narrow_aggregate(const Narrower *narrower, AggregateCall *call);
