// A subplan is one way to join some of a region's relations.
#pragma once

#include "plan/estimate/join.h"
#include "plan/order/region.h"

// The keys of a build side, at work in a scan on the probe side.
typedef struct KeyFilter {
    uint32_t relation;
    double share; // Of that relation's rows, those that pass.
} KeyFilter;

typedef enum JoinMethod { METHOD_HASH, METHOD_RANGE, METHOD_LOOP } JoinMethod;

typedef struct Subplan {
    RelationSet relations;
    uint32_t relation_count, first_relation;
    double rows;
    double result_bytes; // As in Relation.
    double cost;

    // For a join. Sizes are as they would be without key filters.
    const struct Subplan *probe, *build;
    JoinKind kind;
    JoinMethod method;
    double pairs; // Of rows, that the join has to look at.
    KeyFilter filters[MAX_ESTIMATED_KEYS];
    uint32_t filter_count;
} Subplan;

// The operands by which an equality or a class links two subplans.
typedef struct LinkKey {
    const Operand *left, *right;
} LinkKey;

// What joins two subplans. Its lists are reused from one pair to the next.
typedef struct Link {
    const Subplan *left, *right;
    const Relation *attached; // If `right` is an attached relation alone.
    EdgeList edges;           // That come to apply. After an attached relation's join, they filter.
    ARRAY(LinkKey) class_keys; // For each class among those, in order.
} Link;

Subplan subplan_of_relation(const Region *region, uint32_t number);

// The relation, if the subplan is an attached one that still has to be joined.
const Relation *subplan_attached(const Region *region, const Subplan *subplan);

// Whether the two may be joined at all, if only as a cross product.
bool subplans_may_join(const Region *region, const Subplan *a, const Subplan *b);

// For two subplans that may be joined. `a` is the left one unless it is an attached relation.
MUST_USE bool link_find(Region *region, const Subplan *a, const Subplan *b, Link *link);

static inline bool link_is_cross_product(const Link *link) {
    return !link->attached && link->edges.count == 0;
}

double link_rows(const Link *link);

// Joins the two, building whichever side makes that cheaper.
Subplan link_join(const Region *region, const Link *link);
