// Dynamic programming over the connected subsets of the relations.
#include "plan/order/search.h"

// There are 3^n ways to split the subsets of n relations, but few are connected unless the graph is
// dense. The second limit lets a clique of nine through.
enum { MAX_EXHAUSTIVE_RELATIONS = 12, MAX_JOINS_TRIED = 12000 };

// A cross product of two relations this small may spare a large one a join.
enum { MAX_TINY_ROWS = 8 };

typedef struct Search {
    Region *region;
    Subplan **best; // Indexed by a subset's bits. NULL if it has no plan.
    Link link;
    uint32_t joins_tried;
    bool allows_cross_products;
} Search;

static bool is_tiny(const Subplan *subplan) {
    return subplan->relation_count == 1 && subplan->rows <= MAX_TINY_ROWS;
}

static bool keep(const Search *search, uint32_t subset, const Subplan *subplan) {
    Subplan **best = &search->best[subset];
    if (!*best)
        TRY(*best =
                arena_copy(search->region->arena, subplan, sizeof *subplan, search->region->err));
    else if (subplan->cost < (*best)->cost)
        **best = *subplan;
    return true;
}

static bool try_split(Search *search, uint32_t left_bits, uint32_t right_bits) {
    const Subplan *left = search->best[left_bits], *right = search->best[right_bits];
    if (!left || !right || !subplans_may_join(search->region, left, right)) return true;
    TRY(link_find(search->region, left, right, &search->link));
    if (link_is_cross_product(&search->link) && !search->allows_cross_products &&
        !(is_tiny(left) && is_tiny(right)))
        return true;
    search->joins_tried++;
    Subplan join = link_join(search->region, &search->link);
    return keep(search, left_bits | right_bits, &join);
}

// Leaves the whole set without a plan if it is not connected or the search takes too long.
static bool search_subsets(Search *search, uint32_t all) {
    for (uint32_t subset = 1; subset <= all && search->joins_tried < MAX_JOINS_TRIED; subset++) {
        // The first relation stays on the left, so each split comes up once.
        uint32_t rest = subset & (subset - 1);
        for (uint32_t right = rest; right > 0; right = (right - 1) & rest)
            TRY(try_split(search, subset ^ right, right));
    }
    return true;
}

bool search_region(Region *region, const Subplan **out) {
    uint32_t count = region->relations.count;
    if (count > MAX_EXHAUSTIVE_RELATIONS) return search_greedily(region, out);
    uint32_t all = (1U << count) - 1;
    Search search = {.region = region};
    TRY(search.best = arena_array(region->arena, all + 1, sizeof(Subplan *), region->err));
    for (uint32_t i = 0; i < count; i++) {
        Subplan single = subplan_of_relation(region, i);
        TRY(keep(&search, 1U << i, &single));
    }
    TRY(search_subsets(&search, all));
    search.allows_cross_products = true;
    if (!search.best[all]) TRY(search_subsets(&search, all));
    *out = search.best[all];
    return *out || search_greedily(region, out);
}
