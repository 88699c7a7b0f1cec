// A region is a tree of joins that may be rearranged, seen as a graph: the subplans that it joins
// are the relations, and its conditions are the edges.
//
// Inner joins go in any order. The right side of a left, semi, anti or mark join is an attached
// relation: it keeps its join and that join's conditions, and may be joined to any subplan that has
// the relations which those need.
// Ownership: the region's own arena, which is released once the joins are rebuilt.
#pragma once

#include "plan/estimate/estimate.h"
#include "plan/order/relation_set.h"
#include "plan/sides.h"

// One side of a comparison.
typedef struct Operand {
    const Expr *expr;
    uint32_t relation; // The first that it reads.
    ValueEstimate value;
    bool takes_key_filter; // Whether a key filter on it would reach a scan.
} Operand;

typedef enum EdgeKind {
    EDGE_CLASS,      // Any number of operands, from different relations, that are all equal.
    EDGE_EQUALITY,   // An equality that has to stay as it is written.
    EDGE_INEQUALITY, // <, <=, > or >=.
    EDGE_OTHER,
} EdgeKind;

typedef struct Edge {
    EdgeKind kind;
    // A class links any two of its relations. Any other edge applies once all of its relations are
    // joined: those that it reads and, if it can fail, those of the conditions that guard it.
    RelationSet relations;
    ARRAY(Operand) operands;
    // For each of the two operands of an equality or inequality: the relations that it reads and,
    // only if the edge can fail, those that lower joins had linked to them.
    RelationSet *reads, *guards;

    // These are not for a class. Conditions are numbered so that a guard precedes what it guards.
    const Expr *condition;
    uint32_t number;
    double share;

    uint32_t least_relations; // How many a subplan must have for it to apply.

    uint64_t visit; // The last of Region.visits that came across it.
} Edge;

typedef ARRAY(Edge *) EdgeList;

typedef struct Relation {
    PlanNode *node;
    EdgeList edges; // By their `least_relations`.
    RelationSet neighbours;
    double result_bytes;    // For each row, of its columns that the region hands on.
    double filterable_cost; // The work on its rows that a key filter could save.

    // For an attached relation.
    const PlanNode *join;
    EdgeList join_edges;
    RelationSet needs;

    uint32_t class_count; // Working memory, zero between uses.
} Relation;

// A join or filter of the tree as it was written.
typedef struct Step {
    const PlanNode *node;
    uint32_t first_relation, last_relation; // Those below it.
} Step;

typedef struct Region {
    Estimator *estimator;
    Arena *arena;
    Error *err;
    ARRAY(Relation) relations;
    ARRAY(Step) steps; // Each after those below it.
    uint32_t *owners;  // Indexed by ColumnId: the relation that gives the column.
    uint64_t visits;
} Region;

#define REGION_PUSH(region, array, item) ARRAY_PUSH((region)->arena, array, item, (region)->err)

// Makes the edges from the steps, once the relations are estimated. The region hands on `outputs`.
MUST_USE bool region_connect(Region *region, ColumnList outputs);
