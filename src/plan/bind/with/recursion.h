// Binds a WITH RECURSIVE query that refers to itself.
#pragma once

#include "plan/bind/set_operand.h"

// What the query's name means within the query.
typedef struct SelfReference {
    const AstCte *ast;
    uint32_t id;
    ColumnList columns; // Of the working table.
    bool is_in_step, is_used;
    uint32_t with_depth;   // CteSet.open_count in the step itself.
    bool is_in_inner_with; // Its use is, which PostgreSQL's checks let pass.
    int32_t position;      // Of its use.
} SelfReference;

// NULL unless `query`, whose scope this is, is a UNION that a WITH RECURSIVE names. From with.c.
SelfReference *with_self_reference(const Scope *scope, const AstQuery *query);

// Binds the last operand of the query's UNION. If that uses `self`, `start` becomes the whole
// recursion. Otherwise it is left alone, and `step` is a plain operand.
MUST_USE bool bind_recursion(Binder *binder, SelfReference *self, const Scope *scope,
                             SetOperand *start, SetOperand *step);

MUST_USE bool bind_self_reference(Binder *binder, SelfReference *self, int32_t position,
                                  Source *out);

// Fails with 42P19 if the node's tree reads the working table of a query that is being bound.
MUST_USE bool forbid_self_reference(const Binder *binder, const PlanNode *node, const char *place);
