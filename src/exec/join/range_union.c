#include "exec/join/range_union.h"

enum { MAX_SEARCH_POINTS = 4096 };

static bool is_in_earlier_stretch(const RangeIndex *index, const UnionSearch *search,
                                  uint32_t row) {
    for (uint32_t i = 0; i < search->current; i++) {
        Extent stretch = search->stretches[i];
        if (extent_size(stretch) == 0) continue;
        const uint32_t *ranks = index->sorts[index->axis_of_range[i]].ranks.data;
        if (ranks[row] - stretch.low < extent_size(stretch)) return true;
    }
    return false;
}

static void pass_struck_rows(const RangeIndex *index, UnionSearch *search) {
    uint32_t axis = index->axis_of_range[search->current];
    const uint32_t *rows = index->sorts[axis].rows.data;
    uint32_t *skips = search->skips + (size_t)axis * index->sorts[axis].rank_count;
    uint32_t end = search->points.low;
    while (end < search->points.high &&
           atomic_load_explicit(&search->struck_rows[rows[end]], memory_order_relaxed))
        end += MAX(skips[end], 1);
    while (search->points.low < end) {
        uint32_t point = search->points.low;
        search->points.low += MAX(skips[point], 1);
        skips[point] = end - point;
    }
}

static bool find_next_point(const RangeIndex *index, UnionSearch *search) {
    for (;;) {
        if (search->struck_rows) pass_struck_rows(index, search);
        if (extent_size(search->points) > 0) return true;
        if (search->current + 1 == search->count) return false;
        search->points = search->stretches[++search->current];
    }
}

uint32_t range_union_search(const RangeIndex *index, UnionSearch *search, uint32_t limit,
                            uint32_t *out) {
    uint32_t count = 0;
    uint32_t steps = 0;
    for (; find_next_point(index, search) && count < limit && steps < MAX_SEARCH_POINTS; steps++) {
        const uint32_t *rows = index->sorts[index->axis_of_range[search->current]].rows.data;
        uint32_t row = out[count] = rows[search->points.low++];
        count += !is_in_earlier_stretch(index, search, row);
    }
    search->steps += steps;
    return count;
}
