// The sink of a join: stores the build rows, makes the key filters, and has the method index them.
#include "exec/join/wiring.h"
#include "kernel/mask.h"
#include "kernel/narrow.h"

// A row's number and its slot's tag share 32 bits.
#define MAX_BUILD_ROWS (INT32_MAX - 1)

typedef struct BuildTask {
    Evaluator *keys;
    Arena *block_arena;
    RowBlocks blocks;
    RowBlocks null_key_blocks; // Of payloads alone.
    uint64_t row_count, null_key_count;
    uint64_t lowest_word, highest_word;
    Bounds *key_bounds; // Of the keys that make filters, once there is a row.
} BuildTask;

static bool init_local(Op *op, Error *err) {
    const JoinPlan *plan = ((const Join *)op->global)->plan;
    BuildTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    task->lowest_word = UINT64_MAX;
    TRY(task->block_arena = arena_child(op->arena, NULL, err));
    TRY(task->key_bounds = arena_array(op->arena, plan->keys.count, sizeof(Bounds), err));
    ExprList keys = {0};
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(ARRAY_PUSH(op->arena, &keys, plan->keys.items[i].right, err));
    return evaluator_new(keys.items, keys.count, op->shared->node->inputs.items[1]->outputs,
                         op->arena, &task->keys, err);
}

bool join_split_null_keys(const Join *join, const Batch *keys, Arena *scratch, uint32_t **rows,
                          uint32_t *count, Error *err) {
    *rows = NULL;
    *count = keys->row_count;
    uint8_t *is_null = NULL;
    for (uint32_t i = 0; i < keys->column_count; i++) {
        if (!keys->columns[i].validity || join->plan->keys.items[i].nulls == NULLS_MATCH) continue;
        VectorView view;
        TRY(vector_view(&keys->columns[i], keys->row_count, scratch, &view, err));
        if (!is_null) TRY(is_null = arena_alloc(scratch, keys->row_count, err));
        for (uint32_t row = 0; row < keys->row_count; row++)
            is_null[row] |= !bitmap_get(view.validity, view_position(&view, row));
    }
    if (!is_null) return true;
    TRY(*rows = arena_buffer(scratch, keys->row_count, sizeof **rows, err));
    *count = (uint32_t)mask_kernels()->select(is_null, true, keys->row_count, *rows);
    mask_kernels()->select(is_null, false, keys->row_count, *rows + *count);
    return true;
}

static bool write_columns(Op *op, const RowLayout *layout, const Batch *batch, uint64_t *rows,
                          size_t stride, PackedColumns *packed, Error *err) {
    TRY(rows_pack(layout, batch->columns, batch->row_count, op->scratch, packed, err));
    rows_interleave(layout, *packed, rows, stride);
    return rows_keep_text(row_shape(layout), rows, stride, batch->row_count, op->arena, err);
}

static bool add_block(Op *op, RowBlocks *blocks, uint32_t count, size_t row_words, Arena *arena,
                      uint64_t **rows, Error *err) {
    TRY(*rows = arena_buffer(arena, count, row_words * sizeof **rows, err));
    return ARRAY_PUSH(op->arena, blocks, ((RowBlock){.rows = *rows, .count = count}), err);
}

static bool makes_filter(const JoinKey *key) {
    return key->filter != NO_KEY_FILTER && key_filter_supports(key->right->type);
}

// Flattens the keys that make filters, and widens their bounds.
static bool note_key_bounds(Op *op, Batch *keys, Error *err) {
    const JoinPlan *plan = ((const Join *)op->global)->plan;
    BuildTask *task = op->local;
    for (uint32_t i = 0; i < keys->column_count; i++) {
        Vector *key = &keys->columns[i];
        Storage storage = type_storage(key->type);
        if (!makes_filter(&plan->keys.items[i]) || !storage_is_integer(storage)) continue;
        TRY(vector_flatten(key, keys->row_count, op->scratch, key, err));
        Datum min;
        Datum max;
        narrow_kernels()->min_max(storage, key->values, keys->row_count, &min, &max);
        Bounds seen = {.has_range = true,
                       .min = storage_load_integer(storage, &min, 0),
                       .max = storage_load_integer(storage, &max, 0)};
        task->key_bounds[i] = task->row_count > 0 ? bounds_union(task->key_bounds[i], seen) : seen;
    }
    return true;
}

static bool store_rows(Op *op, Batch *keys, const Batch *payload, Error *err) {
    const Join *join = op->global;
    BuildTask *task = op->local;
    uint32_t count = payload->row_count;
    if (count == 0) return true;
    TRY(note_key_bounds(op, keys, err));
    task->row_count += count;
    uint64_t *rows;
    PackedColumns packed;
    TRY(add_block(op, &task->blocks, count, join->row_words, task->block_arena, &rows, err));
    TRY(write_columns(op, &join->payload, payload, rows + join->payload_offset, join->row_words,
                      &packed, err));
    if (keys->column_count == 0) return true;

    TRY(write_columns(op, &join->key, keys, rows, join->row_words, &packed, err));
    uint64_t lowest;
    uint64_t highest;
    narrow_kernels()->min_max(STORAGE_U64, packed.columns[0], count, &lowest, &highest);
    task->lowest_word = MIN(task->lowest_word, lowest);
    task->highest_word = MAX(task->highest_word, highest);
    return true;
}

static bool store_null_key_rows(Op *op, Batch payload, const uint32_t *selection, uint32_t count,
                                Error *err) {
    const Join *join = op->global;
    BuildTask *task = op->local;
    task->null_key_count += count;
    if (count == 0 || !gives_unmatched_build_rows(join->plan->kind)) return true;
    TRY(batch_select(&payload, selection, count, op->scratch, &payload, err));
    size_t words = row_words(&join->payload);
    uint64_t *rows;
    TRY(add_block(op, &task->null_key_blocks, count, words, op->arena, &rows, err));
    return write_columns(op, &join->payload, &payload, rows, words, &(PackedColumns){0}, err);
}

static bool too_many_rows(Error *err) {
    return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                "the build side of a join has more than %d rows", MAX_BUILD_ROWS);
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    UNUSED(step);
    const Join *join = op->global;
    const BuildTask *task = op->local;
    if (task->row_count > MAX_BUILD_ROWS) return too_many_rows(err);
    Batch keys;
    Batch payload;
    TRY(batch_alloc(join->plan->keys.count, in->row_count, op->scratch, &keys, err));
    TRY(evaluator_run(task->keys, in, op->scratch, keys.columns, err));
    TRY(batch_pick(in, join->wiring->payload_positions, join->build_columns.count, op->scratch,
                   &payload, err));
    uint32_t *rows;
    uint32_t count;
    TRY(join_split_null_keys(join, &keys, op->scratch, &rows, &count, err));
    if (rows) {
        TRY(store_null_key_rows(op, payload, rows + count, in->row_count - count, err));
        TRY(batch_select(&keys, rows, count, op->scratch, &keys, err));
        TRY(batch_select(&payload, rows, count, op->scratch, &payload, err));
    }
    return store_rows(op, &keys, &payload, err);
}

static bool collect_tasks(Op *const *ops, uint32_t task_count, Error *err) {
    Join *join = ops[0]->global;
    Arena *arena = ops[0]->shared->arena;
    TRY(join->wiring->tasks = arena_array(arena, task_count, sizeof(BuildTask *), err));
    join->wiring->task_count = task_count;
    join->lowest_word = UINT64_MAX;
    uint64_t total = 0;
    for (uint32_t i = 0; i < task_count; i++) {
        BuildTask *task = join->wiring->tasks[i] = ops[i]->local;
        total += task->row_count + task->null_key_count;
        if (total > MAX_BUILD_ROWS) return too_many_rows(err);
        join->null_key_count += (uint32_t)task->null_key_count;
        join->lowest_word = MIN(join->lowest_word, task->lowest_word);
        join->highest_word = MAX(join->highest_word, task->highest_word);
        for (uint32_t j = 0; j < task->blocks.count; j++) {
            RowBlock block = task->blocks.items[j];
            block.first_row = join->row_count;
            join->row_count += block.count;
            TRY(ARRAY_PUSH(arena, &join->blocks, block, err));
        }
    }
    return true;
}

static Bounds key_bounds(const JoinWiring *wiring, uint32_t key) {
    Bounds bounds = {0};
    for (uint32_t i = 0; i < wiring->task_count; i++) {
        Bounds seen = wiring->tasks[i]->key_bounds[key];
        if (seen.has_range) bounds = bounds.has_range ? bounds_union(bounds, seen) : seen;
    }
    return bounds;
}

static bool fill_filters(Op *op, uint64_t index, Error *err) {
    const Join *join = op->global;
    RowBlock block = join->blocks.items[index];
    RowSpan rows = {.first = block.rows, .stride = join->row_words, .count = block.count};
    for (uint32_t i = 0; i < join->plan->keys.count; i++) {
        KeyFilter *filter = &join->wiring->filters[i];
        if (!key_filter_has_set(filter)) continue;
        Vector keys;
        TRY(rows_read(&join->key, i, rows, op->scratch, &keys, err));
        TRY(key_filter_add(filter, &keys, op->scratch, err));
    }
    return true;
}

static bool plan_filters(const Operator *shared, Join *join, FinishPhase *phase, Error *err) {
    JoinWiring *wiring = join->wiring;
    uint32_t key_count = join->plan->keys.count;
    TRY(wiring->filters = arena_array(shared->arena, key_count, sizeof(KeyFilter), err));
    for (uint32_t i = 0; i < key_count; i++) {
        const JoinKey *key = &join->plan->keys.items[i];
        if (!makes_filter(key)) continue;
        KeyFilterSlot *slot = &shared->key_filters[key->filter];
        TRY(key_filter_init(&wiring->filters[i], key->right->type, key_bounds(wiring, i),
                            join->row_count, slot->scan_rows, join->key.seed, shared->arena, err));
        slot->filter = &wiring->filters[i];
        if (key_filter_has_set(slot->filter))
            *phase = (FinishPhase){.count = join->blocks.count, .run = fill_filters};
    }
    return true;
}

bool join_reserve_rows(Join *join, Error *err) {
    // One more, which a method may use to mark the end.
    size_t count = (size_t)kept_build_rows(join) + 1;
    return region_reserve(&join->rows, count * join->row_words * sizeof(uint64_t), 0, err);
}

void join_free_blocks(Join *join) {
    join->blocks.count = 0;
    for (uint32_t i = 0; i < join->wiring->task_count; i++)
        arena_release(join->wiring->tasks[i]->block_arena);
}

static bool copy_block(Op *op, uint64_t index, Error *err) {
    UNUSED(err);
    const Join *join = op->global;
    RowBlock block = join->blocks.items[index];
    memcpy((uint64_t *)join->rows.data + block.first_row * join->row_words, block.rows,
           block.count * join->row_words * sizeof(uint64_t));
    return true;
}

static void append_null_key_rows(const Join *join) {
    size_t words = row_words(&join->payload);
    size_t row = join->row_count;
    for (uint32_t i = 0; i < join->wiring->task_count; i++) {
        RowBlocks blocks = join->wiring->tasks[i]->null_key_blocks;
        for (uint32_t j = 0; j < blocks.count; j++) {
            RowSpan place = join_build_rows(join, row, blocks.items[j].count);
            pack_kernels()->copy_strided(blocks.items[j].rows, words, words, place.count,
                                         (uint64_t *)place.first, place.stride);
            row += place.count;
        }
    }
}

static bool complete(const Operator *shared, Join *join, Error *err) {
    JoinWiring *wiring = join->wiring;
    uint32_t count = kept_build_rows(join);
    join_free_blocks(join);
    append_null_key_rows(join);
    if (tracks_build_rows(join->plan->kind))
        TRY(wiring->matched = arena_alloc(shared->arena, count, err));
    if (count > MAX_DICTIONARY_ROWS || join->needs_one_match) return true;

    Batch *whole = &wiring->whole_build;
    TRY(rows_read_all(&join->payload, join_build_rows(join, 0, count), shared->arena, whole, err));
    for (uint32_t i = 0; i < whole->column_count; i++)
        whole->columns[i].dictionary_id = vector_new_dictionary_id();
    return true;
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    Join *join = ops[0]->global;
    JoinWiring *wiring = join->wiring;
    if (wiring->stage == BUILD_NEW) {
        wiring->stage = BUILD_FILTERS;
        TRY(collect_tasks(ops, task_count, err));
        TRY(plan_filters(ops[0]->shared, join, phase, err));
        if (phase->count > 0) return true;
    }
    if (wiring->stage == BUILD_FILTERS && (!join->method->arranges_rows || join->row_count == 0)) {
        wiring->stage = BUILD_ROWS;
        TRY(join_reserve_rows(join, err));
        *phase = (FinishPhase){.count = join->blocks.count, .run = copy_block};
        if (phase->count > 0) return true;
    }
    if (wiring->stage == BUILD_ROWS) join_free_blocks(join);
    wiring->stage = BUILD_INDEX;
    if (join->row_count > 0)
        TRY(join->method->build(ops[0], join, wiring->method_step++, phase, err));
    return phase->count > 0 || complete(ops[0]->shared, join, err);
}

const SinkOps join_sink = {.init_local = init_local, .consume = consume, .finish = finish};
