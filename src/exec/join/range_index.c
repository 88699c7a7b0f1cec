#include "exec/join/range_index.h"

#include "plan/expr_set.h"

enum { LOWER_LIMIT = 1, UPPER_LIMIT = 2, BOTH_LIMITS = LOWER_LIMIT | UPPER_LIMIT };

static RangeIndex *index_of(const Op *op) {
    return ((const Join *)op->global)->state;
}

// In the order of one axis, a search costs a logarithm for each match as long as there is at most
// one more axis and it has one limit: a node that reaches past that limit holds a match. Beyond
// that, Z-order keeps the boxes small on every axis.
static uint32_t choose_main_axis(const RangeIndex *index, const JoinPlan *plan) {
    if (index->axes.count > 2) return NO_AXIS;
    unsigned limits[2] = {0, 0};
    for (uint32_t i = 0; i < plan->ranges.count; i++)
        limits[index->axis_of_range[i]] |=
            range_sets_lower_limit(&plan->ranges.items[i]) ? LOWER_LIMIT : UPPER_LIMIT;
    if (limits[1] != BOTH_LIMITS) return 0;
    return limits[0] != BOTH_LIMITS ? 1 : NO_AXIS;
}

static bool find_axes(RangeIndex *index, const Join *join, Arena *arena, Error *err) {
    const JoinPlan *plan = join->plan;
    ExprSet axes = {0};
    TRY(index->axis_of_range = arena_array(arena, plan->ranges.count, sizeof(uint32_t), err));
    for (uint32_t i = 0; i < plan->ranges.count; i++) {
        const Expr *right = plan->ranges.items[i].right;
        TRY(expr_set_add(&axes, right, arena, &index->axis_of_range[i], err));
        TRY(expr_collect_columns(right, arena, &index->columns, err));
    }
    index->axes = axes.exprs;
    index->main_axis = choose_main_axis(index, plan);
    return column_positions(index->columns, join->build_columns, arena, &index->fields, err);
}

static bool new_index(Join *join, Arena *arena, Error *err) {
    RangeIndex *index = arena_alloc(arena, sizeof *index, err);
    TRY(join->state = index);
    TRY(find_axes(index, join, arena, err));
    TRY(index->has_null = arena_alloc(arena, join->row_count, err));
    TRY(index->sorts = arena_array(arena, index->axes.count + 1, sizeof(KeySort), err));
    for (uint32_t axis = 0; axis < index->axes.count; axis++)
        TRY(key_sort_init(&index->sorts[axis], index->axes.items[axis]->type, join->row_count,
                          index->has_null, arena, err));
    return true;
}

static bool store_batch(Op *op, Evaluator *evaluator, uint32_t first, uint32_t count,
                        Arena *scratch, Error *err) {
    const Join *join = op->global;
    RangeIndex *index = join->state;
    Batch rows;
    Batch values;
    TRY(batch_alloc(index->columns.count, count, scratch, &rows, err));
    TRY(batch_alloc(index->axes.count, count, scratch, &values, err));
    for (uint32_t i = 0; i < rows.column_count; i++)
        TRY(rows_read(&join->payload, index->fields[i], join_build_rows(join, first, count),
                      scratch, &rows.columns[i], err));
    TRY(evaluator_run(evaluator, &rows, scratch, values.columns, err));

    for (uint32_t axis = 0; axis < index->axes.count; axis++) {
        Vector flat;
        TRY(vector_flatten(&values.columns[axis], count, scratch, &flat, err));
        for (uint32_t i = 0; flat.validity && i < count; i++)
            index->has_null[first + i] |= !bitmap_get(flat.validity, i);
        Arena *heap = index->axes.items[axis]->kind == EXPR_COLUMN ? NULL : op->arena;
        TRY(key_sort_store(&index->sorts[axis], first, &flat, count, scratch, heap, err));
    }
    return true;
}

static size_t chunk_end(uint64_t chunk, uint32_t count) {
    return MIN((chunk + 1) * RANGE_CHUNK_ROWS, count);
}

static bool store_values(Op *op, uint64_t chunk, Error *err) {
    const Join *join = op->global;
    const RangeIndex *index = join->state;
    arena_reset(op->scratch);
    Arena *scratch = arena_child(op->scratch, NULL, err);
    Evaluator *evaluator;
    TRY(scratch && evaluator_new(index->axes.items, index->axes.count, index->columns, op->scratch,
                                 &evaluator, err));
    size_t end = chunk_end(chunk, join->row_count);
    for (size_t first = chunk * RANGE_CHUNK_ROWS; first < end; first += BATCH_MAX_ROWS) {
        arena_reset(scratch);
        TRY(op_check_cancelled(op, err));
        uint32_t count = (uint32_t)MIN(BATCH_MAX_ROWS, end - first);
        TRY(store_batch(op, evaluator, (uint32_t)first, count, scratch, err));
    }
    return true;
}

// Interleaves the leading bits of the rows' ranks.
static void place_on_curve(const RangeIndex *index, size_t first, size_t count, uint64_t *out) {
    unsigned rank_bits = bit_width(index->sorts[0].rank_count);
    unsigned curve_bits = (unsigned)MIN((size_t)rank_bits * index->axes.count, 64);
    memset(out, 0, count * sizeof *out);
    for (unsigned bit = 0; bit < curve_bits; bit++) {
        const uint32_t *ranks = index->sorts[bit % index->axes.count].ranks.data;
        unsigned shift = rank_bits - 1 - bit / index->axes.count;
        for (size_t i = 0; i < count; i++)
            out[i] = out[i] << 1 | (ranks[first + i] >> shift & 1);
    }
}

static bool store_curve(Op *op, uint64_t chunk, Error *err) {
    RangeIndex *index = index_of(op);
    KeySort *sort = &index->sorts[index->axes.count];
    size_t end = chunk_end(chunk, sort->row_count);
    for (size_t first = chunk * RANGE_CHUNK_ROWS; first < end; first += BATCH_MAX_ROWS) {
        uint32_t count = (uint32_t)MIN(BATCH_MAX_ROWS, end - first);
        Vector places;
        arena_reset(op->scratch);
        TRY(vector_alloc(type_of(TYPE_UINT64), count, op->scratch, &places, err));
        place_on_curve(index, first, count, places.values);
        TRY(key_sort_store(sort, (uint32_t)first, &places, count, op->scratch, NULL, err));
    }
    return true;
}

static bool run_sort(Op *op, uint64_t part, Error *err) {
    RangeIndex *index = index_of(op);
    arena_reset(op->scratch);
    return key_sort_run(&index->sorts[index->finished_sorts], part, op->scratch, err);
}

static bool place_points(Op *op, uint64_t chunk, Error *err) {
    UNUSED(err);
    RangeIndex *index = index_of(op);
    RangeTree *tree = &index->tree;
    uint32_t first = (uint32_t)(chunk * RANGE_CHUNK_ROWS);
    uint32_t end = (uint32_t)chunk_end(chunk, tree->point_count);
    for (uint32_t axis = 0; axis < tree->axis_count; axis++) {
        const uint32_t *ranks = index->sorts[axis].ranks.data;
        for (uint32_t point = first; point < end; point++)
            tree->axes[axis][point] = axis == index->main_axis ? point : ranks[tree->rows[point]];
    }
    range_tree_bound_points(tree, first, end);
    return true;
}

static FinishPhase for_each_chunk(uint32_t rows, bool (*run)(Op *, uint64_t, Error *)) {
    return (FinishPhase){.count = divide_up(rows, RANGE_CHUNK_ROWS), .run = run};
}

// Asks for no phase once every sort has finished.
static bool advance_sorts(RangeIndex *index, uint32_t row_count, Arena *arena, FinishPhase *phase,
                          Error *err) {
    uint32_t sort_count = index->axes.count + (index->main_axis == NO_AXIS);
    for (; index->finished_sorts < sort_count; index->finished_sorts++) {
        KeySort *sort = &index->sorts[index->finished_sorts];
        if (sort->row_count == 0) {
            *phase = for_each_chunk(row_count, store_curve);
            return key_sort_init(sort, type_of(TYPE_UINT64), row_count, index->has_null, arena,
                                 err);
        }
        phase->run = run_sort;
        TRY(key_sort_advance(sort, &phase->count, err));
        if (phase->count > 0) break;
    }
    return true;
}

static void finish_index(RangeIndex *index) {
    range_tree_finish(&index->tree);
    for (uint32_t i = 0; i < index->finished_sorts; i++) {
        KeySort *sort = &index->sorts[i];
        region_release(&sort->ranks);
        if (sort->rows.data != index->tree.rows) region_release(&sort->rows);
        if (i == index->axes.count) region_release(&sort->keys);
    }
}

bool range_index_build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err) {
    Arena *arena = op->shared->arena;
    if (step == 0) {
        *phase = for_each_chunk(join->row_count, store_values);
        return new_index(join, arena, err);
    }
    RangeIndex *index = join->state;
    TRY(advance_sorts(index, join->row_count, arena, phase, err));
    if (phase->count > 0) return true;
    if (index->tree.axis_count == 0) {
        const KeySort *order = &index->sorts[MIN(index->main_axis, index->axes.count)];
        *phase = for_each_chunk(order->rank_count, place_points);
        return range_tree_init(&index->tree, order->rows.data, order->rank_count, index->axes.count,
                               arena, err);
    }
    finish_index(index);
    return true;
}
