#include "exec/join/range_index.h"

#include <math.h>

#include "plan/expr_set.h"

enum { LOWER_LIMIT = 1, UPPER_LIMIT = 2, BOTH_LIMITS = LOWER_LIMIT | UPPER_LIMIT };

static RangeIndex *index_of(const Op *op) {
    return ((const Join *)op->global)->state;
}

// In the order of one axis, a search costs a logarithm for each match as long as there is at most
// one more axis and it has one limit: a node that reaches past that limit holds a match. Otherwise
// an axis's order serves the boxes that are thin on it, and Z-order the rest.
static void plan_trees(RangeIndex *index, const JoinPlan *plan) {
    unsigned limits[2] = {0, 0};
    for (uint32_t i = index->equality_count; index->axes.count <= 2 && i < plan->ranges.count; i++)
        limits[index->axis_of_range[i]] |=
            range_sets_lower_limit(&plan->ranges.items[i]) ? LOWER_LIMIT : UPPER_LIMIT;
    if (index->axes.count <= 2 && (limits[0] & limits[1]) != BOTH_LIMITS) {
        index->tree_sorts[index->tree_count++] = limits[1] == BOTH_LIMITS ? 1 : 0;
        return;
    }
    for (uint32_t axis = 0; axis < MIN(index->axes.count, MAX_AXIS_TREES); axis++)
        index->tree_sorts[index->tree_count++] = axis;
    index->tree_sorts[index->tree_count++] = index->axes.count;
}

// An axis's order costs a step for each point in the box's extent on it. Z-order costs several for
// each leaf along the box's longest side.
uint32_t range_index_choose_tree(const RangeIndex *index, const Extent *box, Extent *points) {
    enum { STEPS_PER_DESCENT = 64, STEPS_PER_SIDE = 8 };
    *points = box[index->tree_sorts[0]];
    if (index->tree_count == 1) return 0;
    uint32_t curve = index->tree_count - 1;
    uint32_t thinnest = 0;
    uint64_t longest = 0;
    for (uint32_t axis = 0; axis < curve; axis++) {
        longest = MAX(longest, extent_size(box[axis]));
        if (extent_size(box[axis]) < extent_size(box[thinnest])) thinnest = axis;
    }
    *points = box[thinnest];
    if (extent_size(*points) <= STEPS_PER_DESCENT + STEPS_PER_SIDE * longest / index->square_root)
        return thinnest;
    *points = (Extent){0, index->trees[curve].point_count};
    return curve;
}

static bool find_axes(RangeIndex *index, const Join *join, Arena *arena, Error *err) {
    const JoinPlan *plan = join->plan;
    ExprSet axes = {0};
    TRY(index->axis_of_range = arena_array(arena, plan->ranges.count, sizeof(uint32_t), err));
    for (uint32_t i = 0; i < plan->ranges.count; i++) {
        const Expr *right = plan->ranges.items[i].right;
        if (compare_op_is_equality(plan->ranges.items[i].op) && !plan->ranges_are_alternatives)
            TRY(ARRAY_PUSH(arena, &index->values, right, err));
        else
            TRY(expr_set_add(&axes, right, arena, &index->axis_of_range[i], err));
        TRY(expr_collect_columns(right, arena, &index->columns, err));
    }
    index->equality_count = index->values.count;
    index->axes = axes.exprs;
    for (uint32_t axis = 0; axis < index->axes.count; axis++)
        TRY(ARRAY_PUSH(arena, &index->values, index->axes.items[axis], err));
    if (!plan->ranges_are_alternatives && !plan->nearest) plan_trees(index, plan);
    return column_positions(index->columns, join->build_columns, arena, &index->fields, err);
}

static bool init_sort(const Op *op, uint32_t axis, Error *err) {
    const Join *join = op->global;
    RangeIndex *index = join->state;
    Arena *arena = op->shared->arena;
    KeySort *sort = &index->sorts[axis];
    for (uint32_t i = 0; i < index->equality_count; i++) {
        const JoinRange *equality = &join->plan->ranges.items[i];
        TRY(key_sort_add_column(sort, equality->right->type, compare_op_handles_nulls(equality->op),
                                arena, err));
    }
    const Expr *value = index->axes.items[axis];
    bool holds_nulls = join->plan->ranges_are_alternatives &&
                       expr_bounds(value, op->shared->plan->columns.items).may_be_null;
    TRY(key_sort_add_column(sort, value->type, holds_nulls, arena, err));
    return key_sort_init(sort, join->row_count, index->has_null, arena, err);
}

static bool new_index(const Op *op, Join *join, Error *err) {
    Arena *arena = op->shared->arena;
    RangeIndex *index = arena_alloc(arena, sizeof *index, err);
    TRY(join->state = index);
    TRY(find_axes(index, join, arena, err));
    TRY(index->has_null = arena_alloc(arena, join->row_count, err));
    TRY(index->sorts = arena_array(arena, index->axes.count + 1, sizeof(KeySort), err));
    for (uint32_t axis = 0; axis < index->axes.count; axis++)
        TRY(init_sort(op, axis, err));
    return true;
}

// An equality's value goes to the sort of every axis, and any other to that of its own.
static bool store_value(Op *op, uint32_t number, uint32_t first, const Vector *flat, uint32_t count,
                        Arena *scratch, Error *err) {
    RangeIndex *index = index_of(op);
    uint32_t column = MIN(number, index->equality_count);
    uint32_t first_axis = number - column;
    uint32_t end_axis = number < index->equality_count ? index->axes.count : first_axis + 1;
    bool holds_nulls = key_sort_holds_nulls(&index->sorts[first_axis], column);
    for (uint32_t i = 0; flat->validity && !holds_nulls && i < count; i++)
        index->has_null[first + i] |= !bitmap_get(flat->validity, i);

    Arena *heap = index->values.items[number]->kind == EXPR_COLUMN ? NULL : op->arena;
    for (uint32_t axis = first_axis; axis < end_axis; axis++)
        TRY(key_sort_store(&index->sorts[axis], column, first, flat, count, scratch, heap, err));
    return true;
}

static bool store_batch(Op *op, Evaluator *evaluator, uint32_t first, uint32_t count,
                        Arena *scratch, Error *err) {
    const Join *join = op->global;
    RangeIndex *index = join->state;
    Batch rows;
    Batch values;
    TRY(batch_alloc(index->columns.count, count, scratch, &rows, err));
    TRY(batch_alloc(index->values.count, count, scratch, &values, err));
    for (uint32_t i = 0; i < rows.column_count; i++)
        TRY(rows_read(&join->payload, index->fields[i], join_build_rows(join, first, count),
                      scratch, &rows.columns[i], err));
    TRY(evaluator_run(evaluator, &rows, scratch, values.columns, err));

    for (uint32_t i = 0; i < values.column_count; i++) {
        Vector flat;
        TRY(vector_flatten(&values.columns[i], count, scratch, &flat, err));
        TRY(store_value(op, i, first, &flat, count, scratch, err));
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
    TRY(scratch && evaluator_new(index->values.items, index->values.count, index->columns,
                                 op->scratch, &evaluator, err));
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
        TRY(key_sort_store(sort, 0, (uint32_t)first, &places, count, op->scratch, NULL, err));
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
    uint32_t first = (uint32_t)(chunk * RANGE_CHUNK_ROWS);
    uint32_t end = (uint32_t)chunk_end(chunk, index->trees[0].point_count);
    for (uint32_t i = 0; i < index->tree_count; i++) {
        RangeTree *tree = &index->trees[i];
        for (uint32_t axis = 0; axis < tree->axis_count; axis++) {
            const uint32_t *ranks = index->sorts[axis].ranks.data;
            bool is_order = axis == index->tree_sorts[i];
            for (uint32_t point = first; point < end; point++)
                tree->axes[axis][point] = is_order ? point : ranks[tree->rows[point]];
        }
        range_tree_bound_points(tree, first, end);
    }
    return true;
}

static FinishPhase for_each_chunk(uint32_t rows, bool (*run)(Op *, uint64_t, Error *)) {
    return (FinishPhase){.count = divide_up(rows, RANGE_CHUNK_ROWS), .run = run};
}

// Asks for no phase once every sort has finished.
static bool advance_sorts(RangeIndex *index, uint32_t row_count, Arena *arena, FinishPhase *phase,
                          Error *err) {
    uint32_t sort_count = index->axes.count + (index->tree_count > 1);
    for (; index->finished_sorts < sort_count; index->finished_sorts++) {
        KeySort *sort = &index->sorts[index->finished_sorts];
        if (sort->row_count == 0) {
            *phase = for_each_chunk(row_count, store_curve);
            return key_sort_add_column(sort, type_of(TYPE_UINT64), false, arena, err) &&
                   key_sort_init(sort, row_count, index->has_null, arena, err);
        }
        phase->run = run_sort;
        TRY(key_sort_advance(sort, &phase->count, err));
        if (phase->count > 0) break;
    }
    return true;
}

static bool begin_trees(RangeIndex *index, Arena *arena, FinishPhase *phase, Error *err) {
    uint32_t point_count = index->sorts[0].rank_count;
    index->square_root = (uint32_t)sqrt(point_count) + 1;
    for (uint32_t i = 0; i < index->tree_count; i++)
        TRY(range_tree_init(&index->trees[i], index->sorts[index->tree_sorts[i]].rows.data,
                            point_count, index->axes.count, arena, err));
    *phase = for_each_chunk(point_count, place_points);
    return true;
}

static void finish_index(RangeIndex *index) {
    for (uint32_t i = 0; i < index->tree_count; i++)
        range_tree_finish(&index->trees[i]);
    for (uint32_t i = 0; i < index->finished_sorts; i++)
        region_release(&index->sorts[i].ranks);
    region_release(&index->sorts[index->axes.count].keys);
}

bool range_index_build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err) {
    Arena *arena = op->shared->arena;
    if (step == 0) {
        *phase = for_each_chunk(join->row_count, store_values);
        return new_index(op, join, err);
    }
    RangeIndex *index = join->state;
    TRY(advance_sorts(index, join->row_count, arena, phase, err));
    if (phase->count > 0 || index->tree_count == 0) return true;
    if (index->trees[0].axis_count == 0) return begin_trees(index, arena, phase, err);
    finish_index(index);
    return true;
}
