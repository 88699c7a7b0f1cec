// The join on inequalities. It turns each probe row into a box of ranks, and searches the build
// side's index for the points in it. A join on alternatives has a stretch of ranks for each
// instead. An ASOF join has one axis, and takes the row at one end of the box.
#include "exec/join/range_union.h"

// About a millisecond of searching.
enum { TURN_STEPS = 100000 };

typedef struct RangeCursor {
    const Join *join;
    const RangeIndex *index;
    RangeTree trees[MAX_TREES];
    bool owns_trees;
    uint32_t *skips; // As in UnionSearch.
    Evaluator *left_sides;
    Arena *arena;
    uint32_t batch_rows;

    // For each probe row.
    Extent *boxes;        // Or the stretches of its alternatives.
    uint8_t *tree_of_row; // Or the current alternative.
    Extent *points;       // Those still to be looked at.

    // A round gives each open row up to `quota` matches. Where one match may settle a row, quotas
    // start at one and double. The rows that stay open move to the front, for the next round.
    uint32_t *open_rows;
    uint32_t open_count, next_open, still_open;
    uint32_t quota, quota_used;
} RangeCursor;

// Narrows each probe row's group to the build rows for which an equality holds.
static bool apply_equality(const RangeCursor *cursor, uint32_t number, const Vector *left,
                           uint32_t count, Extent *groups, Arena *arena, Error *err) {
    const RangeIndex *index = cursor->index;
    bool leads = number < index->equality_count;
    const KeySort *sort = &index->sorts[leads ? 0 : index->axis_of_range[number]];
    uint32_t column = leads ? number : 0;
    uint32_t *lows = arena_buffer(arena, 2 * (size_t)count, sizeof *lows, err);
    TRY(lows);
    uint32_t *highs = lows + count;
    SortSearch search = {
        .column = column, .values = left, .count = count, .within = column > 0 ? groups : NULL};
    TRY(key_sort_search(sort, search, arena, lows, err));
    search.counts_equal = true;
    TRY(key_sort_search(sort, search, arena, highs, err));

    bool nulls_match = compare_op_handles_nulls(cursor->join->plan->ranges.items[number].op);
    for (uint32_t row = 0; row < count; row++) {
        bool can_match = nulls_match || validity_get(left->validity, row);
        groups[row] = (Extent){lows[row], can_match ? highs[row] : lows[row]};
    }
    return true;
}

static bool apply_inequality(RangeCursor *cursor, uint32_t number, const Vector *left,
                             uint32_t count, const Extent *groups, Arena *arena, Error *err) {
    const RangeIndex *index = cursor->index;
    const JoinRange *range = &cursor->join->plan->ranges.items[number];
    uint32_t axis = index->axis_of_range[number];
    uint32_t *ranks = arena_buffer(arena, count, sizeof *ranks, err);
    SortSearch search = {.column = index->equality_count,
                         .values = left,
                         .count = count,
                         .within = index->equality_count > 0 ? groups : NULL,
                         .counts_equal =
                             range->op == COMPARE_LESS || range->op == COMPARE_GREATER_EQUAL};
    TRY(ranks && key_sort_search(&index->sorts[axis], search, arena, ranks, err));

    for (uint32_t row = 0; row < count; row++) {
        Extent *extent = &cursor->boxes[(size_t)row * index->axes.count + axis];
        if (!validity_get(left->validity, row))
            extent->high = 0;
        else if (range_sets_lower_limit(range))
            extent->low = MAX(extent->low, ranks[row]);
        else
            extent->high = MIN(extent->high, ranks[row]);
    }
    return true;
}

static bool compute_left_sides(RangeCursor *cursor, const Probe *probe, Batch *out, Error *err) {
    uint32_t count = probe->batch->row_count;
    TRY(batch_alloc(cursor->join->plan->ranges.count, count, probe->arena, out, err));
    TRY(evaluator_run(cursor->left_sides, probe->batch, probe->arena, out->columns, err));
    for (uint32_t i = 0; i < out->column_count; i++) {
        Vector encoded = out->columns[i];
        TRY(vector_flatten(&encoded, count, probe->arena, &out->columns[i], err));
    }
    return true;
}

static bool make_boxes(RangeCursor *cursor, const Probe *probe, Error *err) {
    const RangeIndex *index = cursor->index;
    uint32_t count = probe->batch->row_count;
    Batch left;
    Extent *groups = arena_buffer(probe->arena, count, sizeof *groups, err);
    TRY(groups && compute_left_sides(cursor, probe, &left, err));
    for (size_t row = 0; row < count; row++)
        groups[row] = (Extent){0, index->sorts[0].rank_count};
    for (uint32_t i = 0; i < index->equality_count; i++)
        TRY(apply_equality(cursor, i, &left.columns[i], count, groups, probe->arena, err));

    size_t axis_count = index->axes.count;
    TRY(cursor->boxes = arena_buffer(probe->arena, count * axis_count, sizeof(Extent), err));
    for (size_t row = 0; row < count; row++)
        for (size_t axis = 0; axis < axis_count; axis++)
            cursor->boxes[row * axis_count + axis] = groups[row];
    for (uint32_t i = index->equality_count; i < left.column_count; i++)
        TRY(apply_inequality(cursor, i, &left.columns[i], count, groups, probe->arena, err));
    return true;
}

static void open_boxes(RangeCursor *cursor, uint32_t count) {
    const RangeIndex *index = cursor->index;
    for (uint32_t row = 0; row < count; row++) {
        const Extent *box = cursor->boxes + (size_t)row * index->axes.count;
        bool is_open = true;
        for (uint32_t axis = 0; axis < index->axes.count; axis++)
            is_open &= box[axis].low < box[axis].high;
        if (!is_open) continue;
        cursor->tree_of_row[row] =
            (uint8_t)range_index_choose_tree(index, box, &cursor->points[row]);
        cursor->open_rows[cursor->open_count++] = row;
    }
}

static bool open_alternatives(RangeCursor *cursor, const Probe *probe, Error *err) {
    uint32_t count = probe->batch->row_count;
    size_t width = cursor->join->plan->ranges.count;
    if (probe->settled_build_rows && !cursor->skips) {
        size_t rank_count = (size_t)cursor->index->axes.count * cursor->join->row_count;
        TRY(cursor->skips = arena_array(cursor->arena, rank_count, sizeof(uint32_t), err));
    }
    Batch left;
    Extent *groups = arena_buffer(probe->arena, count, sizeof *groups, err);
    TRY(groups && compute_left_sides(cursor, probe, &left, err));
    TRY(cursor->boxes = arena_buffer(probe->arena, count * width, sizeof(Extent), err));
    for (uint32_t i = 0; i < width; i++) {
        TRY(apply_equality(cursor, i, &left.columns[i], count, groups, probe->arena, err));
        for (size_t row = 0; row < count; row++)
            cursor->boxes[row * width + i] = groups[row];
    }
    for (uint32_t row = 0; row < count; row++) {
        cursor->tree_of_row[row] = 0;
        cursor->points[row] = cursor->boxes[row * width];
        cursor->open_rows[cursor->open_count++] = row;
    }
    return true;
}

static bool start(void *state, const Probe *probe, Error *err) {
    RangeCursor *cursor = state;
    const RangeIndex *index = cursor->index;
    if (probe->settled_build_rows && !cursor->owns_trees) {
        for (uint32_t i = 0; i < index->tree_count; i++)
            TRY(range_tree_fork(&index->trees[i], cursor->arena, &cursor->trees[i], err));
        cursor->owns_trees = true;
    }
    cursor->open_count = cursor->next_open = cursor->still_open = cursor->quota_used = 0;
    cursor->quota = probe->settled ? 1 : UINT32_MAX;
    if (cursor->join->plan->ranges_are_alternatives) return open_alternatives(cursor, probe, err);
    TRY(make_boxes(cursor, probe, err));
    open_boxes(cursor, probe->batch->row_count);
    return true;
}

static uint32_t search_box(RangeCursor *cursor, uint32_t row, TreeSearch *search, uint32_t limit,
                           uint32_t *out) {
    RangeTree *tree = &cursor->trees[cursor->tree_of_row[row]];
    search->box = cursor->boxes + (size_t)row * tree->axis_count;
    search->points = cursor->points[row];
    uint32_t count = range_tree_search(tree, search, limit, out);
    cursor->points[row] = search->points;
    return count;
}

static uint32_t search_alternatives(RangeCursor *cursor, uint32_t row, TreeSearch *turn,
                                    uint32_t limit, uint32_t *out) {
    uint32_t width = cursor->join->plan->ranges.count;
    UnionSearch search = {.stretches = cursor->boxes + (size_t)row * width,
                          .count = width,
                          .current = cursor->tree_of_row[row],
                          .points = cursor->points[row],
                          .struck_rows = turn->struck_rows,
                          .skips = cursor->skips};
    uint32_t count = range_union_search(cursor->index, &search, limit, out);
    cursor->tree_of_row[row] = (uint8_t)search.current;
    cursor->points[row] = search.points;
    turn->steps += search.steps;
    return count;
}

// Goes on with the next open row, and returns how many matches it wrote.
static uint32_t search_row(RangeCursor *cursor, const Probe *probe, TreeSearch *search,
                           uint32_t room, uint32_t *probe_rows, uint32_t *build_rows) {
    uint32_t row = cursor->open_rows[cursor->next_open];
    uint32_t count = 0;
    bool is_done = probe->settled && probe->settled[row];
    if (!is_done) {
        uint32_t limit = MIN(room, cursor->quota - cursor->quota_used);
        count = cursor->join->plan->ranges_are_alternatives
                    ? search_alternatives(cursor, row, search, limit, build_rows)
                    : search_box(cursor, row, search, limit, build_rows);
        is_done = extent_size(cursor->points[row]) == 0;
    }
    for (size_t i = 0; i < count; i++)
        probe_rows[i] = row;
    cursor->quota_used += count;
    if (!is_done && cursor->quota_used < cursor->quota) return count;
    if (!is_done) cursor->open_rows[cursor->still_open++] = row;
    cursor->next_open++;
    cursor->quota_used = 0;
    return count;
}

static void end_round(RangeCursor *cursor) {
    cursor->open_count = cursor->still_open;
    cursor->next_open = cursor->still_open = 0;
    if (cursor->quota < BATCH_MAX_ROWS) cursor->quota *= 2;
}

static bool next(void *state, const Probe *probe, Arena *scratch, Pairs *out, bool *ended,
                 Error *err) {
    RangeCursor *cursor = state;
    uint32_t room = cursor->batch_rows;
    uint32_t *probe_rows = arena_buffer(scratch, room, sizeof *probe_rows, err);
    uint32_t *build_rows = arena_buffer(scratch, room, sizeof *build_rows, err);
    TRY(probe_rows && build_rows);
    TreeSearch search = {.struck_rows = probe->settled_build_rows};
    uint32_t count = 0;
    while (cursor->next_open < cursor->open_count && count < room && search.steps < TURN_STEPS)
        count += search_row(cursor, probe, &search, room - count, probe_rows + count,
                            build_rows + count);
    if (cursor->next_open == cursor->open_count) end_round(cursor);
    *out = (Pairs){.probe_rows = probe_rows, .build_rows = build_rows, .count = count};
    *ended = cursor->open_count == 0;
    return true;
}

static bool start_nearest(void *cursor, const Probe *probe, Error *err) {
    return make_boxes(cursor, probe, err);
}

static bool next_nearest(void *state, const Probe *probe, Arena *scratch, Pairs *out, bool *ended,
                         Error *err) {
    const RangeCursor *cursor = state;
    JoinRanges ranges = cursor->join->plan->ranges;
    bool takes_lowest = range_sets_lower_limit(&ranges.items[ranges.count - 1]);
    uint32_t row_count = probe->batch->row_count, count = 0;
    uint32_t *probe_rows = arena_buffer(scratch, row_count, sizeof *probe_rows, err);
    uint32_t *build_rows = arena_buffer(scratch, row_count, sizeof *build_rows, err);
    TRY(probe_rows && build_rows);
    for (uint32_t row = 0; row < row_count; row++) {
        Extent box = cursor->boxes[row];
        probe_rows[count] = row;
        build_rows[count] = takes_lowest ? box.low : box.high - 1;
        count += box.low < box.high;
    }
    const uint32_t *row_of_rank = cursor->index->sorts[0].rows.data;
    for (uint32_t i = 0; i < count; i++)
        build_rows[i] = row_of_rank[build_rows[i]];
    *out = (Pairs){count < row_count ? probe_rows : NULL, build_rows, count};
    *ended = true;
    return true;
}

static bool open_cursor(Op *op, const Join *join, void **state, Error *err) {
    const RangeIndex *index = join->state;
    RangeCursor *cursor = arena_alloc(op->arena, sizeof *cursor, err);
    TRY(*state = cursor);
    *cursor = (RangeCursor){.join = join,
                            .index = index,
                            .arena = op->arena,
                            .batch_rows = op->shared->options->batch_rows};
    memcpy(cursor->trees, index->trees, sizeof cursor->trees);
    TRY(cursor->tree_of_row = arena_buffer(op->arena, BATCH_MAX_ROWS, 1, err));
    TRY(cursor->points = arena_buffer(op->arena, BATCH_MAX_ROWS, sizeof(Extent), err));
    TRY(cursor->open_rows = arena_buffer(op->arena, BATCH_MAX_ROWS, sizeof(uint32_t), err));
    ExprList left_sides = {0};
    for (uint32_t i = 0; i < join->plan->ranges.count; i++)
        TRY(ARRAY_PUSH(op->arena, &left_sides, join->plan->ranges.items[i].left, err));
    return evaluator_new(left_sides.items, left_sides.count, join->probe_columns, op->arena,
                         &cursor->left_sides, err);
}

static void describe(const Join *join, Facts *out) {
    const RangeIndex *index = join->state;
    if (!index) return;
    facts_add_count(out, "Sorted axes", index->axes.count);
    facts_add(out, "Z-order", FACT_SWITCH, index->tree_count > 1);
}

const JoinMethod range_join_method = {.build = range_index_build,
                                      .open = open_cursor,
                                      .start = start,
                                      .next = next,
                                      .describe = describe};

const JoinMethod nearest_join_method = {
    .build = range_index_build, .open = open_cursor, .start = start_nearest, .next = next_nearest};
