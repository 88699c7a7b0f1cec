// Greedy ordering, for regions that are too large to search in full.
#include "plan/order/search.h"

#include "base/cancel_watch.h"

// A subplan is sized against only some of its neighbours, the smallest first: this many, divided by
// the number of relations. Sizing one pair takes time in proportion to that number, so the search
// stays linear. Up to 64 relations, it sizes every pair.
enum { PARTNER_BUDGET = 4 * MAX_RELATIONS };

typedef struct Tree {
    Subplan subplan;
    RelationSet neighbours;
    bool is_joined; // It has become part of another.
} Tree;

typedef struct Candidate {
    Tree *left, *right;
    double rows;
} Candidate;

typedef struct Greedy {
    Region *region;
    ARRAY(Tree *) trees; // Those not joined yet, from the smallest up.
    ARRAY(Candidate) candidates;
    Link link;
    // No two trees were linked when all were last paired, so only a new tree can have candidates.
    bool has_run_dry;
} Greedy;

static bool add_tree(Greedy *greedy, const Tree *value, Tree **out) {
    Region *region = greedy->region;
    Tree *tree = *out = arena_copy(region->arena, value, sizeof *value, region->err);
    TRY(tree && REGION_PUSH(region, &greedy->trees, tree));
    Tree **trees = greedy->trees.items;
    uint32_t at = greedy->trees.count - 1;
    for (; at > 0 && trees[at - 1]->subplan.rows > tree->subplan.rows; at--)
        trees[at] = trees[at - 1];
    trees[at] = tree;
    return true;
}

// Pairs the tree with its neighbours among the trees from `first` on.
static bool add_candidates(Greedy *greedy, Tree *tree, uint32_t first) {
    Region *region = greedy->region;
    TRY(cancel_check_thread(region->err));
    uint32_t partners = 0;
    uint32_t max_partners = PARTNER_BUDGET / region->relations.count;
    for (uint32_t i = first; i < greedy->trees.count && partners < max_partners; i++) {
        Tree *other = greedy->trees.items[i];
        if (other == tree || !set_overlaps(&tree->neighbours, &other->subplan.relations) ||
            !subplans_may_join(region, &tree->subplan, &other->subplan))
            continue;
        TRY(link_find(region, &tree->subplan, &other->subplan, &greedy->link));
        if (link_is_cross_product(&greedy->link)) continue;
        Candidate candidate = {tree, other, link_rows(&greedy->link)};
        TRY(REGION_PUSH(region, &greedy->candidates, candidate));
        partners++;
    }
    return true;
}

// With no link left, there are two trees that are not attached relations.
static Candidate smallest_cross_product(const Greedy *greedy) {
    Candidate pair = {0};
    for (uint32_t i = 0; !pair.right; i++) {
        Tree *tree = greedy->trees.items[i];
        if (!subplan_attached(greedy->region, &tree->subplan))
            *(pair.left ? &pair.right : &pair.left) = tree;
    }
    return pair;
}

static bool choose_pair(Greedy *greedy, Candidate *out) {
    if (greedy->candidates.count == 0 && !greedy->has_run_dry) {
        for (uint32_t i = 0; i < greedy->trees.count; i++)
            TRY(add_candidates(greedy, greedy->trees.items[i], i + 1));
        greedy->has_run_dry = greedy->candidates.count == 0;
    }
    *out =
        greedy->candidates.count > 0 ? greedy->candidates.items[0] : smallest_cross_product(greedy);
    for (uint32_t i = 1; i < greedy->candidates.count; i++)
        if (greedy->candidates.items[i].rows < out->rows) *out = greedy->candidates.items[i];
    return true;
}

static void drop_joined(Greedy *greedy) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < greedy->trees.count; i++)
        if (!greedy->trees.items[i]->is_joined)
            greedy->trees.items[kept++] = greedy->trees.items[i];
    greedy->trees.count = kept;

    kept = 0;
    for (uint32_t i = 0; i < greedy->candidates.count; i++) {
        Candidate candidate = greedy->candidates.items[i];
        if (!candidate.left->is_joined && !candidate.right->is_joined)
            greedy->candidates.items[kept++] = candidate;
    }
    greedy->candidates.count = kept;
}

static bool join_pair(Greedy *greedy, Candidate pair) {
    TRY(link_find(greedy->region, &pair.left->subplan, &pair.right->subplan, &greedy->link));
    Tree joined = {.subplan = link_join(greedy->region, &greedy->link),
                   .neighbours = pair.left->neighbours};
    set_add_all(&joined.neighbours, &pair.right->neighbours);
    pair.left->is_joined = pair.right->is_joined = true;
    drop_joined(greedy);
    Tree *tree;
    return add_tree(greedy, &joined, &tree) && add_candidates(greedy, tree, 0);
}

bool search_greedily(Region *region, const Subplan **out) {
    Greedy greedy = {.region = region};
    for (uint32_t i = 0; i < region->relations.count; i++) {
        Tree single = {.subplan = subplan_of_relation(region, i),
                       .neighbours = region->relations.items[i].neighbours};
        Tree *tree;
        TRY(add_tree(&greedy, &single, &tree));
    }
    while (greedy.trees.count > 1) {
        Candidate pair;
        TRY(choose_pair(&greedy, &pair) && join_pair(&greedy, pair));
    }
    assert(greedy.trees.count == 1);
    *out = &greedy.trees.items[0]->subplan;
    return true;
}
