#include "exec/join/range_tree.h"

enum { LEAF_BITS = 4, FAN_OUT_BITS = 3, FAN_OUT = 1 << FAN_OUT_BITS, MAX_SEARCH_STEPS = 16384 };
_Static_assert(1 << LEAF_BITS == TREE_LEAF_POINTS, "a leaf's size is a power of two");

typedef enum Overlap { OVERLAP_NONE, OVERLAP_SOME, OVERLAP_ALL } Overlap;

static const Extent empty_extent = {.low = UINT32_MAX, .high = 0};

static unsigned level_bits(unsigned level) {
    return LEAF_BITS + level * FAN_OUT_BITS;
}

static Extent *node_box(const RangeTree *tree, unsigned level, size_t node) {
    return tree->levels[level] + node * tree->axis_count;
}

static size_t level_bytes(const RangeTree *tree, unsigned level) {
    return (size_t)tree->node_counts[level] * tree->axis_count * sizeof(Extent);
}

bool range_tree_init(RangeTree *tree, const uint32_t *rows, uint32_t point_count,
                     uint32_t axis_count, Arena *arena, Error *err) {
    *tree = (RangeTree){.rows = rows, .point_count = point_count, .axis_count = axis_count};
    TRY(tree->axes = arena_array(arena, axis_count, sizeof(uint32_t *), err));
    for (uint32_t axis = 0; axis < axis_count; axis++)
        TRY(tree->axes[axis] = arena_buffer(arena, point_count, sizeof(uint32_t), err));
    size_t nodes;
    do {
        unsigned level = tree->level_count++;
        nodes = divide_up(point_count, (size_t)1 << level_bits(level));
        tree->node_counts[level] = (uint32_t)nodes;
        TRY(tree->levels[level] = arena_buffer(arena, level_bytes(tree, level), 1, err));
    } while (nodes > 1);
    return true;
}

bool range_tree_fork(const RangeTree *tree, Arena *arena, RangeTree *out, Error *err) {
    *out = *tree;
    for (unsigned level = 0; level < tree->level_count; level++)
        TRY(out->levels[level] =
                arena_copy(arena, tree->levels[level], level_bytes(tree, level), err));
    return true;
}

static bool is_struck(const RangeTree *tree, const _Atomic uint8_t *struck_rows, size_t point) {
    return struck_rows &&
           atomic_load_explicit(&struck_rows[tree->rows[point]], memory_order_relaxed);
}

static Extent extent_union(Extent a, Extent b) {
    return (Extent){MIN(a.low, b.low), MAX(a.high, b.high)};
}

// This and the next two return whether anything changed.
static bool set_extent(Extent *extent, Extent value) {
    bool changes = extent->low != value.low || extent->high != value.high;
    *extent = value;
    return changes;
}

static bool bound_leaf(RangeTree *tree, size_t leaf, const _Atomic uint8_t *struck_rows) {
    size_t end = MIN((leaf + 1) * TREE_LEAF_POINTS, tree->point_count);
    bool changes = false;
    for (uint32_t axis = 0; axis < tree->axis_count; axis++) {
        const uint32_t *places = tree->axes[axis];
        Extent extent = empty_extent;
        for (size_t point = leaf * TREE_LEAF_POINTS; point < end; point++)
            if (!is_struck(tree, struck_rows, point))
                extent = extent_union(extent, (Extent){places[point], places[point] + 1});
        changes |= set_extent(&node_box(tree, 0, leaf)[axis], extent);
    }
    return changes;
}

static bool bound_parent(RangeTree *tree, unsigned level, size_t node) {
    size_t end = MIN((node + 1) * FAN_OUT, tree->node_counts[level - 1]);
    bool changes = false;
    for (uint32_t axis = 0; axis < tree->axis_count; axis++) {
        Extent extent = empty_extent;
        for (size_t child = node * FAN_OUT; child < end; child++)
            extent = extent_union(extent, node_box(tree, level - 1, child)[axis]);
        changes |= set_extent(&node_box(tree, level, node)[axis], extent);
    }
    return changes;
}

void range_tree_bound_points(RangeTree *tree, uint32_t first, uint32_t end) {
    for (size_t leaf = first / TREE_LEAF_POINTS; leaf < divide_up(end, TREE_LEAF_POINTS); leaf++)
        bound_leaf(tree, leaf, NULL);
}

void range_tree_finish(RangeTree *tree) {
    for (unsigned level = 1; level < tree->level_count; level++)
        for (size_t node = 0; node < tree->node_counts[level]; node++)
            bound_parent(tree, level, node);
}

// Boxes shrink to the points that are left, so later searches do not come here in vain.
static void strike_out(RangeTree *tree, size_t leaf, const _Atomic uint8_t *struck_rows) {
    bool changes = bound_leaf(tree, leaf, struck_rows);
    for (unsigned level = 1; changes && level < tree->level_count; level++)
        changes = bound_parent(tree, level, leaf >> (level * FAN_OUT_BITS));
}

static inline ALWAYS_INLINE Overlap overlap(uint32_t axis_count, const Extent *node,
                                            const Extent *box) {
    bool meets = true;
    bool is_within = true;
    for (uint32_t axis = 0; axis < axis_count; axis++) {
        meets &= (node[axis].low < box[axis].high) & (box[axis].low < node[axis].high);
        is_within &= (box[axis].low <= node[axis].low) & (node[axis].high <= box[axis].high);
    }
    if (!meets) return OVERLAP_NONE;
    return is_within ? OVERLAP_ALL : OVERLAP_SOME;
}

// Goes through the points before `end`, which lie in one leaf.
static inline ALWAYS_INLINE uint32_t search_leaf(uint32_t axis_count, RangeTree *tree,
                                                 TreeSearch *search, uint32_t end, uint32_t limit,
                                                 uint32_t *restrict out) {
    uint32_t point = search->points.low;
    if (search->struck_rows) strike_out(tree, point >> LEAF_BITS, search->struck_rows);
    uint32_t count = 0;
    for (; point < end && count < limit; point++) {
        bool is_within = !is_struck(tree, search->struck_rows, point);
        for (uint32_t axis = 0; axis < axis_count; axis++) {
            Extent extent = search->box[axis];
            is_within &= tree->axes[axis][point] - extent.low < extent_size(extent);
        }
        out[count] = tree->rows[point];
        count += is_within;
    }
    search->points.low = point;
    return count;
}

static uint32_t take_points(const RangeTree *tree, TreeSearch *search, uint32_t end, uint32_t limit,
                            uint32_t *out) {
    uint32_t count = MIN(end - search->points.low, limit);
    memcpy(out, tree->rows + search->points.low, count * sizeof *out);
    search->points.low += count;
    return count;
}

// The level of the largest node that starts at `point`, or of the leaf that holds it.
static unsigned level_at(const RangeTree *tree, uint32_t point) {
    unsigned zeros = (unsigned)__builtin_ctzll(point | (uint64_t)1 << 63);
    return MIN((MAX(zeros, LEAF_BITS) - LEAF_BITS) / FAN_OUT_BITS, tree->level_count - 1);
}

// The next point says where in the tree a search stands, so it needs no stack and resumes freely.
static inline ALWAYS_INLINE uint32_t walk(uint32_t axis_count, RangeTree *tree, TreeSearch *search,
                                          uint32_t limit, uint32_t *restrict out) {
    Extent *points = &search->points;
    unsigned level = level_at(tree, points->low);
    uint32_t count = 0;
    uint32_t steps = 0;
    for (; points->low < points->high && count < limit && steps < MAX_SEARCH_STEPS; steps++) {
        uint64_t node = (uint64_t)points->low >> level_bits(level);
        uint32_t end = (uint32_t)MIN((node + 1) << level_bits(level), points->high);
        Overlap found = overlap(axis_count, tree->levels[level] + node * axis_count, search->box);
        if (found == OVERLAP_NONE) {
            points->low = end;
        } else if (found == OVERLAP_ALL && !search->struck_rows) {
            count += take_points(tree, search, end, limit - count, out + count);
        } else if (level == 0) {
            count += search_leaf(axis_count, tree, search, end, limit - count, out + count);
        } else {
            level--;
            continue;
        }
        if ((node + 1) % FAN_OUT == 0) level = level_at(tree, points->low);
    }
    search->steps += steps;
    return count;
}

uint32_t range_tree_search(RangeTree *tree, TreeSearch *search, uint32_t limit, uint32_t *out) {
    // Points on one axis are in its order, so the caller's stretch of them is the answer.
    if (tree->axis_count == 1 && !search->struck_rows)
        return take_points(tree, search, search->points.high, limit, out);
    if (tree->axis_count == 2) return walk(2, tree, search, limit, out);
    return walk(tree->axis_count, tree, search, limit, out);
}
