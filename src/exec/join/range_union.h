// Finds the build rows for which any of a join's alternatives holds. Each alternative allows a
// stretch of the ranks on its axis, and a row that lies in several is given for the first.
#pragma once

#include "exec/join/range_index.h"

typedef struct UnionSearch {
    const Extent *stretches; // One for each alternative.
    uint32_t count;
    uint32_t current;
    Extent points; // Those of the current stretch that are still to be looked at.
    // If set, the rows for which it is not 0 are passed over. `skips` then has, for each axis and
    // each rank on it, how many rows from there on are known to be such. It starts zeroed.
    const _Atomic uint8_t *struck_rows;
    uint32_t *skips;
    uint64_t steps; // Rises with the work done.
} UnionSearch;

// Writes the next rows, at most `limit`, and returns how many. It may stop sooner. `points` is left
// empty only once there are no more.
uint32_t range_union_search(const RangeIndex *index, UnionSearch *search, uint32_t limit,
                            uint32_t *out);
