// Finds the edges between two subplans.
#include "plan/order/subplan.h"

const Relation *subplan_attached(const Region *region, const Subplan *subplan) {
    const Relation *relation = &region->relations.items[subplan->first_relation];
    return subplan->relation_count == 1 && relation->join ? relation : NULL;
}

bool subplans_may_join(const Region *region, const Subplan *a, const Subplan *b) {
    const Relation *attached_a = subplan_attached(region, a);
    const Relation *attached_b = subplan_attached(region, b);
    if (attached_a) return !attached_b && set_within(&attached_a->needs, &b->relations);
    return !attached_b || set_within(&attached_b->needs, &a->relations);
}

static bool find_edges(Region *region, Link *link) {
    const Subplan *few = link->left, *many = link->right;
    if (few->relation_count > many->relation_count) {
        few = link->right;
        many = link->left;
    }
    RelationSet both = few->relations;
    set_add_all(&both, &many->relations);
    uint32_t relation_count = few->relation_count + many->relation_count;
    uint64_t visit = ++region->visits;
    FOR_EACH_RELATION (relation, &few->relations) {
        EdgeList edges = region->relations.items[relation].edges;
        for (uint32_t i = 0; i < edges.count && edges.items[i]->least_relations <= relation_count;
             i++) {
            Edge *edge = edges.items[i];
            if (edge->visit == visit || !set_overlaps(&edge->relations, &many->relations)) continue;
            edge->visit = visit;
            if (edge->kind == EDGE_CLASS || set_within(&edge->relations, &both))
                TRY(REGION_PUSH(region, &link->edges, edge));
        }
    }
    return true;
}

// Adds `change` to each relation's count for every class of the link that it is in.
static void count_classes(Region *region, const Link *link, int change) {
    for (uint32_t i = 0; i < link->edges.count; i++) {
        const Edge *edge = link->edges.items[i];
        for (uint32_t j = 0; edge->kind == EDGE_CLASS && j < edge->operands.count; j++)
            region->relations.items[edge->operands.items[j].relation].class_count += change;
    }
}

// The members within a subplan are equal already, so one stands for all. One whose relation has
// more of the keys keeps a composite key together, and a larger one gains more from a key filter.
static const Operand *choose_member(const Region *region, const Edge *class, const Subplan *side) {
    const Operand *chosen = NULL;
    const Relation *best = NULL;
    for (uint32_t i = 0; i < class->operands.count; i++) {
        const Operand *member = &class->operands.items[i];
        if (!set_has(&side->relations, member->relation)) continue;
        const Relation *relation = &region->relations.items[member->relation];
        if (!best || relation->class_count > best->class_count ||
            (relation->class_count == best->class_count &&
             relation->filterable_cost > best->filterable_cost)) {
            chosen = member;
            best = relation;
        }
    }
    return chosen;
}

bool link_find(Region *region, const Subplan *a, const Subplan *b, Link *link) {
    bool is_reversed = subplan_attached(region, a) != NULL;
    link->left = is_reversed ? b : a;
    link->right = is_reversed ? a : b;
    link->attached = subplan_attached(region, link->right);
    link->edges.count = link->class_keys.count = 0;
    TRY(find_edges(region, link));

    count_classes(region, link, 1);
    for (uint32_t i = 0; i < link->edges.count; i++) {
        const Edge *edge = link->edges.items[i];
        if (edge->kind != EDGE_CLASS) continue;
        LinkKey key = {choose_member(region, edge, link->left),
                       choose_member(region, edge, link->right)};
        TRY(REGION_PUSH(region, &link->class_keys, key));
    }
    count_classes(region, link, -1);
    return true;
}
