// Finds the points that lie within a box. Points are in an order that keeps neighbours together,
// and a tree over that order holds the bounding box of each node's points, so a search passes over
// whole nodes that are outside its box or inside it.
// Ownership: `arena`. Threads: any, unless points are struck out.
#pragma once

#include <stdatomic.h>

#include "base/arena.h"

enum { TREE_LEAF_POINTS = 16, TREE_MAX_LEVELS = 12 };

// A box has one for each axis. It is empty unless low < high, and `high` is outside it.
typedef struct Extent {
    uint32_t low, high;
} Extent;

static inline uint32_t extent_size(Extent extent) {
    return extent.high - extent.low;
}

typedef struct RangeTree {
    uint32_t point_count, axis_count, level_count;
    const uint32_t *rows;            // The build row that each point stands for.
    uint32_t **axes;                 // Each point's place on each axis. The caller fills them in.
    Extent *levels[TREE_MAX_LEVELS]; // A box for each node, the leaves' first.
    uint32_t node_counts[TREE_MAX_LEVELS];
} RangeTree;

typedef struct TreeSearch {
    const Extent *box;
    Extent points; // Those that are still to be looked at.
    // If set, the rows for which it is not 0 are struck out of the tree as the search meets them.
    const _Atomic uint8_t *struck_rows;
    uint64_t steps; // Rises with the work done.
} TreeSearch;

MUST_USE bool range_tree_init(RangeTree *tree, const uint32_t *rows, uint32_t point_count,
                              uint32_t axis_count, Arena *arena, Error *err);

// Once the points have their places: first bound every stretch, in parallel if each starts with a
// leaf, and then finish.
void range_tree_bound_points(RangeTree *tree, uint32_t first, uint32_t end);
void range_tree_finish(RangeTree *tree);

// A tree of the same points, from which one task may strike some out.
MUST_USE bool range_tree_fork(const RangeTree *tree, Arena *arena, RangeTree *out, Error *err);

// Writes the rows of the next points in the box, at most `limit`, and returns how many. It may stop
// sooner.
uint32_t range_tree_search(RangeTree *tree, TreeSearch *search, uint32_t limit, uint32_t *out);
