// Sizes the join of two subplans, and chooses its build side.
#include "plan/order/subplan.h"

#include <math.h>

#include "plan/order/cost.h"

// A key filter that lets more rows pass is not worth its own cost.
#define MAX_USEFUL_FILTER_SHARE 0.6

// A key filter is not exact, so a selective join is still better made early.
#define FALSE_POSITIVE_SHARE 0.02

// A hash join tries this many pairs for a row before it looks whether one has passed.
#define PAIRS_TRIED_AT_ONCE 16.0

// With more pairs of equal keys than this for each row of its sides, a join that has an inequality
// too sorts instead of hashing.
#define MAX_HASHED_PAIRS_PER_ROW 32.0

// A link as the estimates and the costs see it.
typedef struct SizedLink {
    JoinEstimate join;
    LinkKey keys[MAX_ESTIMATED_KEYS]; // For each of the estimate's.
    JoinKind kind;
    bool has_inequality, has_other;
    double rows;
} SizedLink;

Subplan subplan_of_relation(const Region *region, uint32_t number) {
    const Relation *relation = &region->relations.items[number];
    Subplan subplan = {.relation_count = 1,
                       .first_relation = number,
                       .rows = relation->node->estimated_rows,
                       .result_bytes = relation->result_bytes};
    set_add(&subplan.relations, number);
    return subplan;
}

// No more of a relation's rows are left than the smallest join on the way up has.
static ValueEstimate value_in(const Subplan *subplan, const Operand *operand) {
    double rows = subplan->rows;
    while (subplan->probe) {
        bool in_probe = set_has(&subplan->probe->relations, operand->relation);
        subplan = in_probe ? subplan->probe : subplan->build;
        rows = fmin(rows, subplan->rows);
    }
    return value_among(operand->value, rows);
}

// The members of a class within a subplan have only the values that they all have.
static ValueEstimate class_value_in(const Subplan *subplan, const Edge *class,
                                    const Operand *chosen) {
    ValueEstimate value = value_in(subplan, chosen);
    const Operand *smallest = chosen;
    for (uint32_t i = 0; i < class->operands.count; i++) {
        const Operand *member = &class->operands.items[i];
        if (!set_has(&subplan->relations, member->relation)) continue;
        value.domain = fmin(value.domain, member->value.domain);
        value.distinct = fmin(value.distinct, member->value.distinct);
        if (member->value.surviving_rows < smallest->value.surviving_rows) smallest = member;
    }
    if (smallest != chosen)
        value.distinct = fmin(value.distinct, value_in(subplan, smallest).distinct);
    return value;
}

static void add_key(SizedLink *sized, LinkKey key, KeyEstimate estimate) {
    if (sized->join.key_count == MAX_ESTIMATED_KEYS) return;
    sized->keys[sized->join.key_count] = key;
    sized->join.keys[sized->join.key_count++] = estimate;
}

// Whether each operand of the comparison reads one side of the link.
static bool split_operands(const Link *link, const Edge *edge, LinkKey *out) {
    if (edge->kind == EDGE_OTHER) return false;
    int left = set_within(&edge->reads[0], &link->left->relations) ? 0 : 1;
    *out = (LinkKey){&edge->operands.items[left], &edge->operands.items[1 - left]};
    return set_within(&edge->reads[left], &link->left->relations) &&
           set_within(&edge->reads[1 - left], &link->right->relations);
}

static void add_edges(const Link *link, EdgeList edges, SizedLink *sized) {
    const LinkKey *class_key = link->class_keys.items;
    for (uint32_t i = 0; i < edges.count; i++) {
        const Edge *edge = edges.items[i];
        LinkKey key;
        if (edge->kind == EDGE_CLASS) {
            key = *class_key++;
            if (sized->join.key_count == MAX_ESTIMATED_KEYS) continue;
            add_key(sized, key,
                    key_estimate(class_value_in(link->left, edge, key.left),
                                 class_value_in(link->right, edge, key.right)));
            continue;
        }
        bool is_split = split_operands(link, edge, &key);
        if (is_split && edge->kind == EDGE_EQUALITY) {
            add_key(sized, key,
                    key_estimate(value_in(link->left, key.left), value_in(link->right, key.right)));
        } else {
            sized->join.other_share *= edge->share;
            sized->has_inequality |= is_split;
            sized->has_other = true;
        }
    }
}

// The share of rows that pass the link's edges when those are applied as a filter.
static double filter_share(const Link *link) {
    double share = 1;
    for (uint32_t i = 0; i < link->edges.count; i++)
        if (link->edges.items[i]->kind != EDGE_CLASS) share *= link->edges.items[i]->share;
    for (uint32_t i = 0; i < link->class_keys.count; i++) {
        LinkKey key = link->class_keys.items[i];
        share /= fmax(key.left->value.domain, key.right->value.domain);
    }
    return share;
}

static void size_link(const Link *link, SizedLink *out) {
    const Relation *attached = link->attached;
    *out = (SizedLink){
        .join = {.left_rows = link->left->rows, .right_rows = link->right->rows, .other_share = 1},
        .kind = attached ? attached->join->join.kind : JOIN_INNER};
    add_edges(link, attached ? attached->join_edges : link->edges, out);
    out->rows = join_rows(&out->join, out->kind);
    if (attached) out->rows = clamp_rows(out->rows * filter_share(link), out->rows);
}

double link_rows(const Link *link) {
    SizedLink sized;
    size_link(link, &sized);
    return sized.rows;
}

static void add_key_filters(const SizedLink *sized, bool builds_left, Subplan *join) {
    if (join_keeps_unmatched(join->kind, SIDE_LEFT)) return;
    for (uint32_t i = 0; i < sized->join.key_count; i++) {
        const Operand *target = builds_left ? sized->keys[i].right : sized->keys[i].left;
        const KeyEstimate *key = &sized->join.keys[i];
        double share =
            builds_left ? key_coverage(key->right, key->left) : key_coverage(key->left, key->right);
        if (target->takes_key_filter && share <= MAX_USEFUL_FILTER_SHARE)
            join->filters[join->filter_count++] =
                (KeyFilter){target->relation, share + FALSE_POSITIVE_SHARE};
    }
}

static JoinMethod choose_method(const SizedLink *sized) {
    const JoinEstimate *join = &sized->join;
    if (join->key_count == 0) return sized->has_inequality ? METHOD_RANGE : METHOD_LOOP;
    double most_pairs = (join->left_rows + join->right_rows) * MAX_HASHED_PAIRS_PER_ROW;
    return sized->has_inequality && join_key_pairs(join) > most_pairs ? METHOD_RANGE : METHOD_HASH;
}

static Subplan join_one_way(const Region *region, const Link *link, const SizedLink *sized,
                            bool builds_left) {
    const Subplan *left = link->left, *right = link->right;
    Subplan join = {.relations = left->relations,
                    .relation_count = left->relation_count + right->relation_count,
                    .first_relation = MIN(left->first_relation, right->first_relation),
                    .rows = sized->rows,
                    .result_bytes = left->result_bytes + right->result_bytes,
                    .probe = builds_left ? right : left,
                    .build = builds_left ? left : right,
                    .kind = builds_left ? join_kind_mirror(sized->kind) : sized->kind,
                    .method = choose_method(sized),
                    .pairs = join_key_pairs(&sized->join)};
    set_add_all(&join.relations, &right->relations);
    if (join.method == METHOD_RANGE) join.pairs *= sized->join.other_share;
    bool stops_at_first = join_only_tests(join.kind, SIDE_RIGHT);
    if (stops_at_first && !sized->has_other) join.pairs = fmin(join.pairs, join.probe->rows);
    if (stops_at_first && join.method == METHOD_HASH)
        join.pairs =
            fmin(join.pairs, join.probe->rows * PAIRS_TRIED_AT_ONCE / sized->join.other_share);
    if (join.method == METHOD_HASH) add_key_filters(sized, builds_left, &join);
    join.cost = subplan_cost(region, &join);
    return join;
}

Subplan link_join(const Region *region, const Link *link) {
    SizedLink sized;
    size_link(link, &sized);
    Subplan written = join_one_way(region, link, &sized, false);
    if (sized.kind == JOIN_MARK) return written;
    Subplan mirrored = join_one_way(region, link, &sized, true);
    return mirrored.cost < written.cost ? mirrored : written;
}
