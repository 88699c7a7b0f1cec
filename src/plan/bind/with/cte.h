// Decides how the queries of WITH clauses run. While a statement is bound, each use of one is a
// PLAN_REUSE. Afterwards, when the uses that matter are known, the query is either put in their
// places or shared from the top of the plan.
#pragma once

#include "plan/hash_index.h"
#include "plan/node.h"
#include "sql/ast.h"

// Passes over a plan recurse. The parser's limit on depth is not enough for them: one SELECT can
// stack hundreds of nodes, and a chain of WITH queries does not nest.
enum { MAX_PLAN_DEPTH = 2500 };

typedef struct Cte Cte;

// All those of one statement. A zeroed set is empty.
typedef struct CteSet {
    ARRAY(Cte *) ctes; // Each reads only earlier ones.
    HashIndex share_ids;
    uint64_t copied_size;
    uint32_t open_count;                      // How many are being bound.
    ARRAY(struct SelfReference *) recursions; // Those of them whose step is.
    uint32_t rebound_steps, set_operation_count;
} CteSet;

MUST_USE bool cte_define(const Planner *planner, CteSet *set, const AstCte *ast, PlanNode *plan,
                         Cte **out);

// A node with one new column for each output of the query's plan.
MUST_USE bool cte_use(const Planner *planner, CteSet *set, Cte *cte, int32_t position,
                      PlanNode **out);

// The query among `recursions` whose working table the node reads, or NULL.
const struct SelfReference *cte_self_reference(const CteSet *set, const PlanNode *node);

// Once the whole statement is bound. A query that `*root` does not reach never runs.
MUST_USE bool ctes_resolve(const Planner *planner, CteSet *set, PlanNode **root);
