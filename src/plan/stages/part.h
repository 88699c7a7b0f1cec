// Stages are made from the leaves up. A part is a stage in the making: the nodes so far, and how
// their rows lie among its tasks. An exchange ends it, and begins a new one that reads it.
// Nodes are copied as they are taken, and keep their numbers and their columns' ids.
#pragma once

#include "plan/node.h"
#include "plan/stages/stages.h"

typedef struct TaskRange {
    uint32_t first, count;
} TaskRange;

// What the tasks of a stage differ in, for one node. Below a union, a task's number counts from the
// first task of its branch.
typedef struct NodeLayout {
    uint32_t task_count; // Among how many its rows are divided.
    TableShares shares;  // Of a scan. None if it reads the whole table.
    TaskRange *branches; // Of a union: who runs each input. NULL if one task runs all.
    bool reads_own_task; // Of a receive: only the sender with the task's own number.
} NodeLayout;

// For each key of the hash that has placed the rows, the columns that hold its value. No keys means
// that nothing is known.
typedef ARRAY(ColumnList) Placement;

typedef struct Part {
    PlanNode *root;
    uint32_t task_count;
    Placement placement;
    const char *reason; // Why it has one task.
    bool is_on_driver;
    bool is_unordered;    // A task's rows may come in another order when it runs again.
    bool is_unrepeatable; // They may even be other rows.
    bool may_be_endless;  // Only a limit above is sure to stop it, so no exchange may lie between.
} Part;

typedef struct Stager {
    Planner planner; // Its plan has the columns and the counts of all stages.
    StagingOptions options;
    PlanStages stages;
    ARRAY(NodeLayout) layouts; // By PlanNode.number.
    Part *shares;              // By id. What reads each share that has become a stage.
} Stager;

#define STAGER_PUSH(stager, array, item) PLAN_PUSH(&(stager)->planner, array, item)

static inline NodeLayout *layout_of(const Stager *stager, const PlanNode *node) {
    return &stager->layouts.items[node->number];
}

static inline bool part_is_spread(const Part *part) {
    return part->task_count > 1;
}

static inline bool are_few(const Stager *stager, double rows) {
    return stager->options.few_rows > 0 && rows <= (double)stager->options.few_rows;
}

// ---- part.c

// A copy with its own list of inputs, which are still the original's.
MUST_USE PlanNode *copy_node(const Planner *planner, const PlanNode *node);

// Makes a node the part's root, and notes what its expressions and outputs mean for the part. The
// node is a copy or a new one that has its number, and has the old root among its inputs.
MUST_USE bool part_set_root(Stager *stager, Part *part, PlanNode *node);

// Puts a copy of a node that has one input on top of the part. It is gathered first if the node
// can only run on the driver.
MUST_USE bool part_add(Stager *stager, Part *part, const PlanNode *node);

// The same for a node that the plan does not have, which gets a number.
MUST_USE bool part_add_new(Stager *stager, Part *part, PlanNode node);

// Has `into` take on what holds for a part whose nodes join its stage.
void part_absorb(Part *into, const Part *other);

// These end the part's stage, and turn it into the part that reads that.
MUST_USE bool part_gather(Stager *stager, Part *part, const char *reason); // If it is spread.
MUST_USE bool part_broadcast(Stager *stager, Part *part, uint32_t task_count);
MUST_USE bool part_forward(Stager *stager, Part *part);
MUST_USE bool part_hash(Stager *stager, Part *part, ExprList keys);
MUST_USE bool part_slice(Stager *stager, Part *part); // Of one task. It keeps the rows' order.

// The same for any exchange. Its `column_count` is set already.
MUST_USE bool part_exchange(Stager *stager, Part *part, ExchangePlan exchange);

// Ends the part's stage, and nothing more.
MUST_USE bool part_end(Stager *stager, const Part *part, ExchangePlan exchange);

// ---- placement.c

// The column whose value the expression has, as far as the exchange's hash can tell.
bool key_column(const Expr *key, ColumnId *out);

// Which of `keys` is that key of the placement, or their count if none is.
uint32_t placement_find(ColumnList placed, ExprList keys);

// Whether rows that are equal in `keys` lie in the same task.
bool part_keeps_together(const Part *part, ExprList keys);

// Restates the placement in the outputs of a new root.
MUST_USE bool placement_pass(const Planner *planner, const PlanNode *node, Placement *placement);

// ---- One for each kind of node that needs an exchange. They take the parts of its inputs.

MUST_USE bool stage_aggregate(Stager *stager, const PlanNode *node, Part *part);
MUST_USE bool stage_sort(Stager *stager, const PlanNode *node, Part *part);
MUST_USE bool stage_limit(Stager *stager, const PlanNode *node, Part *part);
MUST_USE bool stage_window(Stager *stager, const PlanNode *node, Part *part);
MUST_USE bool stage_join(Stager *stager, const PlanNode *node, bool feeds_limit, Part *left,
                         Part *right);
MUST_USE bool stage_union(Stager *stager, const PlanNode *node, Part *branches, Part *out);

// Whether two runs over the same rows can give different results.
bool aggregate_may_vary(const AggregateCall *call, bool is_unordered);

// ---- finish.c

// Numbers the inputs of a stage that has all its nodes, and drops the key filters and thresholds
// whose two ends are not both in it.
MUST_USE bool finish_stage(const Planner *planner, PlanNode *root, uint32_t *input_count);
