// The small edits and tests of a plan that decorrelation is made of.
#pragma once

#include "plan/hash_index.h"
#include "plan/rewrite/conditions.h"

// ---- Building

// Appends the conjuncts of each.
MUST_USE bool add_conditions(const Planner *planner, ExprList more, ExprList *list);
MUST_USE bool column_exprs(const Planner *planner, ColumnList columns, ExprList *out);

// Makes `*expr` NULL, and leaves it uncomputed, unless `condition` is true.
MUST_USE bool only_if(const Planner *planner, const Expr *condition, const Expr **expr);

// These put a node above `*node`, in its place, that hands on every column. No conditions need no
// filter.
MUST_USE bool stack_filter(const Planner *planner, ExprList conditions, PlanNode **node);
MUST_USE bool stack_limit(const Planner *planner, uint64_t limit, PlanNode **node);
MUST_USE bool stack_join(const Planner *planner, JoinPlan join, PlanNode *right, PlanNode **node);

// Gives an aggregate node one more output. `arg` is NULL for count(*).
MUST_USE bool aggregate_add_call(const Planner *planner, PlanNode *node, const char *name,
                                 const Expr *arg, const Expr **output);
MUST_USE bool aggregate_add_key(const Planner *planner, PlanNode *node, const Expr *key,
                                const Expr **output);

// Makes the node hand on those of `columns` that its inputs have and that it lacks.
MUST_USE bool hand_on(const Planner *planner, PlanNode *node, ColumnList columns);

// An aggregate without keys has a row even for no input, in which its counts are 0. This prepares
// it for the right side of a left join, which will give NULLs in that case: its counts get new
// columns, and the projection `*mend` gives the old ones from those.
MUST_USE bool set_counts_aside(const Planner *planner, PlanNode *total, PlanNode **mend);

// Puts that projection above `*node`, handing on every other column.
MUST_USE bool stack_mend(const Planner *planner, PlanNode *mend, PlanNode **node);

// ---- Replacing columns

// Starts as {.planner = planner}.
typedef struct Replacements {
    const Planner *planner;
    HashIndex columns;
    ExprList exprs;
} Replacements;

MUST_USE bool replacements_add(Replacements *replacements, ColumnId column, const Expr *expr);
MUST_USE bool replace_in_expr(Replacements *replacements, const Expr **expr);
MUST_USE bool replace_in_node(Replacements *replacements, PlanNode *node);
MUST_USE bool replace_in_tree(Replacements *replacements, PlanNode *node);

// Readies `node` to be shared. `*reader` is a PLAN_REUSE of a new share that takes over the ids of
// its outputs, since the nodes above know those, and `node` gets new ones throughout its tree.
MUST_USE bool begin_share(const Planner *planner, PlanNode *node, PlanNode **reader);

// ---- Tests

// Whether it matters which rows it is computed for: it is volatile, or can fail once its constants
// are folded.
bool expr_is_delicate(const Planner *planner, const Expr *expr);

// These set `*found` if that holds for an expression of the node, or of any node in its tree, and
// otherwise leave it alone.
MUST_USE bool node_is_delicate(const Planner *planner, PlanNode *node, bool *found);
MUST_USE bool tree_is_delicate(const Planner *planner, PlanNode *node, bool *found);

// The same, for reading one of the columns.
MUST_USE bool node_reads(const Planner *planner, PlanNode *node, ColumnSet columns, bool *found);
MUST_USE bool tree_reads(const Planner *planner, PlanNode *node, ColumnSet columns, bool *found);
