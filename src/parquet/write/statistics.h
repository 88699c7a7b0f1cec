// The bounds and counts of a page, a chunk or a file's column.
#pragma once

#include "parquet/write/layout.h"

// The bounds leave out NaN. They are in the PLAIN encoding without a length.
typedef struct LeafStatistics {
    uint64_t entries, nulls, nans;
    bool has_bounds;
    bool min_is_short, max_is_short; // The bound is not one of the values, which are too long.
    String min, max;
} LeafStatistics;

// Sets the bounds from stored values (physical.h), and keeps their text in `arena`. If `uses` is
// given, each value stands for that many, which is at least one.
MUST_USE bool leaf_statistics_measure(const LayoutNode *leaf, const void *stored,
                                      const uint32_t *uses, size_t count, Arena *arena,
                                      LeafStatistics *statistics, Error *err);

// Borrows the bounds of `part`.
void leaf_statistics_add(const LayoutNode *leaf, LeafStatistics *whole, const LeafStatistics *part);

int leaf_compare_bounds(const LayoutNode *leaf, const String *a, const String *b);

static inline bool leaf_is_float(const LayoutNode *leaf) {
    return leaf->order == SORT_FLOAT || leaf->order == SORT_FLOAT16;
}
