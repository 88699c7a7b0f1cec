// The sink of a join: stores the build rows, and has the method index them or moves them to disk.
#include "base/machine.h"
#include "exec/allowance.h"
#include "exec/join/spill.h"
#include "kernel/gather.h"
#include "kernel/mask.h"
#include "kernel/narrow.h"

bool join_init_storage(const Operator *shared, Error *err) {
    Join *join = shared->global;
    Account *account = shared->arena->account;
    account_init(&join->wiring->stored, account->pool, account);
    return region_init(&join->rows, shared->arena, err);
}

static bool init_local(Op *op, Error *err) {
    const Join *join = op->global;
    const JoinPlan *plan = join->plan;
    BuildTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    task->lowest_word = UINT64_MAX;
    TRY(task->block_arena = arena_child(op->arena, &join->wiring->stored, err));
    TRY(task->lasting_arena = arena_child(op->arena, &join->wiring->stored, err));
    TRY(task->spool_arena = arena_child(op->arena, NULL, err));
    TRY(task->key_bounds = arena_array(op->arena, plan->keys.count, sizeof(Bounds), err));
    ExprList keys = {0};
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(ARRAY_PUSH(op->arena, &keys, plan->keys.items[i].right, err));
    return evaluator_new(keys.items, keys.count, op->shared->node->inputs.items[1]->outputs,
                         op->arena, &task->keys, err);
}

// A byte for each row of a key that has a validity bitmap, or NULL.
static uint8_t *mark_nulls(const Vector *key, uint32_t count, Arena *scratch, Error *err) {
    VectorView view;
    if (!vector_view(key, count, scratch, &view, err)) return NULL;
    if (view.index) {
        uint64_t *by_row = arena_buffer(scratch, bitmap_words(count), sizeof *by_row, err);
        if (!by_row) return NULL;
        gather_kernels()->gather_bits(view.validity, view.index, count, by_row);
        view.validity = by_row;
    }
    uint8_t *marks = arena_buffer(scratch, count, 1, err);
    if (marks) mask_kernels()->from_bits(view.validity, true, count, marks);
    return marks;
}

bool join_split_null_keys(const Join *join, const Batch *keys, Arena *scratch, uint32_t **rows,
                          uint32_t *count, Error *err) {
    *rows = NULL;
    *count = keys->row_count;
    uint8_t *is_null = NULL;
    for (uint32_t i = 0; i < keys->column_count; i++) {
        if (!keys->columns[i].validity || join->plan->keys.items[i].nulls == NULLS_MATCH) continue;
        uint8_t *own = mark_nulls(&keys->columns[i], keys->row_count, scratch, err);
        TRY(own);
        if (is_null) mask_kernels()->either(is_null, own, keys->row_count, own);
        is_null = own;
    }
    if (!is_null || !memchr(is_null, 1, keys->row_count)) return true;
    TRY(*rows = arena_buffer(scratch, keys->row_count, sizeof **rows, err));
    *count = (uint32_t)mask_kernels()->select(is_null, true, keys->row_count, *rows);
    mask_kernels()->select(is_null, false, keys->row_count, *rows + *count);
    return true;
}

static bool write_columns(Op *op, const RowLayout *layout, const Batch *batch, uint64_t *rows,
                          size_t stride, PackedColumns *packed, Error *err) {
    const BuildTask *task = op->local;
    TRY(rows_pack(layout, batch->columns, batch->row_count, op->scratch, packed, err));
    rows_interleave(layout, *packed, rows, stride);
    return rows_keep_text(row_shape(layout), rows, stride, batch->row_count, task->lasting_arena,
                          err);
}

static bool add_block(Op *op, RowBlocks *blocks, uint32_t count, size_t row_words, Arena *arena,
                      uint64_t **rows, Error *err) {
    TRY(*rows = arena_buffer(arena, count, row_words * sizeof **rows, err));
    return ARRAY_PUSH(op->arena, blocks, ((RowBlock){.rows = *rows, .count = count}), err);
}

// Flattens the keys that make filters, and widens their bounds.
static bool note_key_bounds(Op *op, Batch *keys, Error *err) {
    const JoinPlan *plan = ((const Join *)op->global)->plan;
    BuildTask *task = op->local;
    for (uint32_t i = 0; i < keys->column_count; i++) {
        Vector *key = &keys->columns[i];
        Storage storage = type_storage(key->type);
        if (!join_key_makes_filter(&plan->keys.items[i]) || !storage_is_integer(storage)) continue;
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

static void note_first_words(BuildTask *task, const uint64_t *words, size_t count) {
    uint64_t lowest;
    uint64_t highest;
    narrow_kernels()->min_max(STORAGE_U64, words, count, &lowest, &highest);
    task->lowest_word = MIN(task->lowest_word, lowest);
    task->highest_word = MAX(task->highest_word, highest);
}

bool join_store_packed(Op *op, RowSpan rows, Error *err) {
    const Join *join = op->global;
    BuildTask *task = op->local;
    size_t words = join->row_words;
    uint64_t *copy;
    TRY(add_block(op, &task->blocks, rows.count, words, task->block_arena, &copy, err));
    pack_kernels()->copy_strided(rows.first, rows.stride, words, rows.count, copy, words);
    task->row_count += rows.count;
    TRY(rows_keep_text(row_shape(&join->payload), copy + join->payload_offset, words, rows.count,
                       task->lasting_arena, err));
    if (join->plan->keys.count == 0) return true;

    uint64_t *first_words = arena_buffer(op->scratch, rows.count, sizeof *first_words, err);
    TRY(first_words);
    pack_kernels()->copy_strided(copy, words, 1, rows.count, first_words, 1);
    note_first_words(task, first_words, rows.count);
    return rows_keep_text(row_shape(&join->key), copy, words, rows.count, task->lasting_arena, err);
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
    note_first_words(task, packed.columns[0], count);
    return true;
}

static bool store_null_key_rows(Op *op, Batch payload, const uint32_t *selection, uint32_t count,
                                Error *err) {
    const Join *join = op->global;
    BuildTask *task = op->local;
    task->has_null_key |= count > 0;
    if (count == 0 || !gives_unmatched_build_rows(join->plan->kind)) return true;
    task->null_key_count += count;
    TRY(batch_select(&payload, selection, count, op->scratch, &payload, err));
    size_t words = row_words(&join->payload);
    uint64_t *rows;
    TRY(add_block(op, &task->null_key_blocks, count, words, task->lasting_arena, &rows, err));
    return write_columns(op, &join->payload, &payload, rows, words, &(PackedColumns){0}, err);
}

size_t join_index_bytes(const Join *join) {
    // A directory has up to three entries for a row. A range join sorts the rows for each range.
    enum { DIRECTORY_BYTES = 16, SORT_BYTES = 80 };
    size_t copy_bytes = join->row_words * sizeof(uint64_t);
    if (join->plan->keys.count > 0) return copy_bytes + DIRECTORY_BYTES;
    return copy_bytes + (size_t)join->plan->ranges.count * SORT_BYTES;
}

// Counts the rows that a task has just stored. The first task to find too many decides for all.
static bool must_spill(const Op *op, uint64_t new_rows) {
    const Join *join = op->global;
    JoinWiring *wiring = join->wiring;
    if (wiring->spill_bits > 0) return true;
    uint64_t rows = atomic_fetch_add(&wiring->stored_rows, new_rows) + new_rows;
    size_t bytes = wiring->stored.used_bytes + rows * join_index_bytes(join);
    if (rows <= MAX_BUILD_ROWS && bytes <= operator_allowance(op->shared)) return false;
    unsigned undecided = 0;
    unsigned bits = join_equality_count(join->plan) > 0 ? spool_most_bits(op->shared) : 1;
    atomic_compare_exchange_strong(&wiring->spill_bits, &undecided, bits);
    return true;
}

static bool store_batch(Op *op, const Batch *in, Error *err) {
    const Join *join = op->global;
    const BuildTask *task = op->local;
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

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    UNUSED(step);
    BuildTask *task = op->local;
    uint64_t old_rows = task->row_count + task->null_key_count;
    TRY(store_batch(op, in, err));
    uint64_t new_rows = task->row_count + task->null_key_count - old_rows;
    return !must_spill(op, new_rows) || spill_stored_rows(op, task, err);
}

static bool collect_tasks(Op *const *ops, uint32_t task_count, Error *err) {
    JoinWiring *wiring = ((const Join *)ops[0]->global)->wiring;
    TRY(wiring->tasks = arena_array(ops[0]->shared->arena, task_count, sizeof(BuildTask *), err));
    wiring->task_count = task_count;
    for (uint32_t i = 0; i < task_count; i++) {
        wiring->tasks[i] = ops[i]->local;
        wiring->has_null_key |= wiring->tasks[i]->has_null_key;
    }
    return true;
}

static bool collect_blocks(Join *join, Arena *arena, Error *err) {
    assert(join->wiring->tasks);
    join->lowest_word = UINT64_MAX;
    for (uint32_t i = 0; i < join->wiring->task_count; i++) {
        const BuildTask *task = join->wiring->tasks[i];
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

// A filter may leave a block only a few rows, and those are not worth a worker or a turn at the
// phase's counter.
FinishPhase join_block_phase(const Join *join, bool (*run)(Op *op, uint64_t block, Error *err)) {
    enum { ROWS_PER_CLAIM = 4 * BATCH_MAX_ROWS };
    uint64_t count = join->blocks.count;
    uint64_t grain = count * ROWS_PER_CLAIM / MAX(join->row_count, ROWS_PER_CLAIM);
    return (FinishPhase){.count = count, .run = run, .grain = (uint32_t)grain};
}

void *join_reserve_zeros(const Operator *shared, size_t bytes, Error *err) {
    enum { SLICE_BYTES = 128 * KIB, MIN_SHARED_BYTES = 8 * SLICE_BYTES };
    JoinWiring *wiring = ((const Join *)shared->global)->wiring;
    if (wiring->task_count <= FEW_THREADS || bytes < MIN_SHARED_BYTES)
        return arena_alloc(shared->arena, bytes, err);
    char *memory = arena_buffer(shared->arena, bytes, 1, err);
    for (size_t done = 0; memory && done < bytes; done += SLICE_BYTES) {
        Slice slice = {memory + done, MIN(bytes - done, SLICE_BYTES)};
        if (!ARRAY_PUSH(shared->arena, &wiring->unzeroed, slice, err)) return NULL;
    }
    return memory;
}

static bool zero_slice(Op *op, uint64_t index, Error *err) {
    UNUSED(err);
    Slice slice = ((const Join *)op->global)->wiring->unzeroed.items[index];
    memset(slice.start, 0, slice.bytes);
    return true;
}

static bool fill_filters(Op *op, uint64_t index, Error *err) {
    const Join *join = op->global;
    RowBlock block = join->blocks.items[index];
    RowSpan rows = {.first = block.rows, .stride = join->row_words, .count = block.count};
    return join_fill_filters(join, rows, op->scratch, err);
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

// Hashing text for each pair costs far more than a code does, so text is worth a larger one if each
// row is used often. Each task may then keep text that it computes for every row.
static bool is_worth_a_dictionary(const Operator *shared, const Join *join, uint32_t count) {
    enum { MIN_USES_PER_ROW = 16, MAX_TEXT_DICTIONARY_ROWS = 32 * MAX_DICTIONARY_ROWS };
    if (join->needs_one_match || join->rows_have_gaps) return false;
    if (count <= MAX_DICTIONARY_ROWS) return true;
    size_t text_bytes = join->wiring->stored.used_bytes; // The blocks have been freed.
    size_t bytes = count * row_words(&join->payload) * sizeof(uint64_t) + text_bytes;
    return join->payload.string_count > 0 && count <= MAX_TEXT_DICTIONARY_ROWS &&
           bytes * shared->max_tasks <= operator_allowance(shared) / 8 &&
           shared->node->estimated_rows >= (double)count * MIN_USES_PER_ROW;
}

static bool complete(const Operator *shared, Join *join, Error *err) {
    JoinWiring *wiring = join->wiring;
    uint32_t count = kept_build_rows(join);
    join_free_blocks(join);
    append_null_key_rows(join);
    if (tracks_build_rows(join->plan->kind))
        TRY(wiring->matched = join_reserve_zeros(shared, count, err));
    if (!is_worth_a_dictionary(shared, join, count)) return true;

    Batch *whole = &wiring->whole_build;
    TRY(rows_read_all(&join->payload, join_build_rows(join, 0, count), shared->arena, whole, err));
    for (uint32_t i = 0; i < whole->column_count; i++)
        whole->columns[i].dictionary_id = vector_new_dictionary_id();
    return true;
}

static bool plan_phase(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    Join *join = ops[0]->global;
    JoinWiring *wiring = join->wiring;
    if (!wiring->tasks) TRY(collect_tasks(ops, task_count, err));
    if (wiring->spill_bits > 0) return finish_spilled_build(ops[0], phase, err);
    if (wiring->stage == BUILD_NEW) {
        wiring->stage = BUILD_FILTERS;
        bool need_keys = false;
        TRY(collect_blocks(join, ops[0]->shared->arena, err));
        TRY(join_plan_filters(ops[0]->shared, join->row_count, &need_keys, err));
        if (need_keys) *phase = join_block_phase(join, fill_filters);
        if (phase->count > 0) return true;
    }
    if (wiring->stage == BUILD_FILTERS && (!join->method->arranges_rows || join->row_count == 0)) {
        wiring->stage = BUILD_ROWS;
        TRY(join_reserve_rows(join, err));
        *phase = join_block_phase(join, copy_block);
        if (phase->count > 0) return true;
    }
    if (wiring->stage == BUILD_ROWS) join_free_blocks(join);
    wiring->stage = BUILD_INDEX;
    if (join->row_count > 0)
        TRY(join->method->build(ops[0], join, wiring->method_step++, phase, err));
    return phase->count > 0 || complete(ops[0]->shared, join, err);
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    JoinWiring *wiring = ((const Join *)ops[0]->global)->wiring;
    if (wiring->unzeroed.count > 0) { // They have just been zeroed.
        wiring->unzeroed.count = 0;
        *phase = wiring->postponed;
        return true;
    }
    TRY(plan_phase(ops, task_count, phase, err));
    if (wiring->unzeroed.count == 0) return true;
    wiring->postponed = *phase;
    *phase = (FinishPhase){.count = wiring->unzeroed.count, .run = zero_slice};
    return true;
}

const SinkOps join_sink = {.init_local = init_local, .consume = consume, .finish = finish};
