// An operand of UNION, INTERSECT or EXCEPT, or the outcome of several. It stays a list of branches
// for as long as it can, so that a long chain becomes one union and types can still change.
#pragma once

#include "plan/bind/binder.h"

typedef struct SetBranch {
    PlanNode *node;
    ExprList exprs; // For each column of the operand. A literal may have no type yet.
} SetBranch;

typedef struct SetOperand {
    ARRAY(SetBranch) branches;
    NamedColumns names;
    bool is_distinct; // Repeats among the branches' rows are still to be removed.
} SetOperand;

static inline uint32_t operand_width(const SetOperand *operand) {
    return operand->names.columns.count;
}

static inline Type operand_type(const SetOperand *operand, uint32_t column) {
    return operand->branches.items[0].exprs.items[column]->type;
}

MUST_USE bool bind_set_operand(Binder *binder, const AstQuery *query, const Scope *scope,
                               SetOperand *out);

// For BY NAME: gives both the columns of either, in one order.
MUST_USE bool operands_align_names(const ExprBuilder *builder, const Planner *planner,
                                   SetOperand *left, SetOperand *right);

// Fails with 42601 unless they are equal. `operation` is "UNION" or the like.
MUST_USE bool check_operand_widths(const ExprBuilder *builder, const char *operation, uint32_t left,
                                   uint32_t right);

// The type that holds both `left` and that column of `right`.
MUST_USE bool operand_common_type(const ExprBuilder *builder, const char *operation,
                                  const Expr *left, const SetOperand *right, uint32_t column,
                                  Type *out);

// Casts the columns of both to their common types.
MUST_USE bool operands_unify(const ExprBuilder *builder, const char *operation, SetOperand *left,
                             SetOperand *right);

MUST_USE bool operand_cast(const ExprBuilder *builder, SetOperand *operand, uint32_t column,
                           Type type);

// Fails with 42883 if some column's type has no equality.
MUST_USE bool operand_check_comparable(const ExprBuilder *builder, const SetOperand *operand);

// A plan whose outputs are the operand's columns.
MUST_USE bool operand_to_plan(const Planner *planner, const SetOperand *operand, PlanNode **out);

// Makes the first outputs of `node` the operand's only branch. It keeps its names.
MUST_USE bool operand_set_plan(const Planner *planner, SetOperand *operand, PlanNode *node);

// Puts a grouping by its first `count` outputs in the place of `*node`.
MUST_USE bool group_by_outputs(const Planner *planner, uint32_t count, PlanNode **node);
