// The half of ORDER BY that stores rows and moves them to their ranges.
#include "base/machine.h"
#include "exec/allowance.h"
#include "exec/sort/cutoffs.h"
#include "exec/sort/disk_ranges.h"

enum {
    MORSEL_SEQUENCE_BITS = 26, // A sequence number is the morsel, then the row within it.
    CHUNKS_PER_TURN = 64,
};

bool sort_empty_store(const Sort *sort, SortTask *task, Error *err) {
    arena_release(task->store_arena);
    task->key_texts = (TextCache){0};
    task->row_count = task->next_trim_rows = 0;
    task->ranges = NULL;
    task->cutoffs = NULL;
    return partitions_new(1, sort->row_words, task->store_arena, &task->store, err);
}

bool sort_task_init(SortTask *task, const Op *op, Error *err) {
    task->arena = op->arena;
    account_init(&task->store_account, op->arena->account->pool, op->arena->account);
    TRY(task->store_arena = arena_child(op->arena, &task->store_account, err));
    TRY(task->spare_arena = arena_child(op->arena, &task->store_account, err));
    return sort_empty_store(op->global, task, err);
}

static bool init_local(Op *op, Error *err) {
    TRY(op->local = arena_alloc(op->arena, sizeof(SortTask), err));
    return sort_task_init(op->local, op, err);
}

bool sort_keep_text(const Sort *sort, SortTask *task, uint64_t *rows, size_t count, Arena *heap,
                    Error *err) {
    size_t stride = sort->row_words;
    TRY(text_cache_keep(&task->key_texts, row_shape(&sort->key), rows + SORT_KEY_OFFSET, stride,
                        count, heap, err));
    return rows_keep_text(row_shape(&sort->payload), rows + sort->payload_offset, stride, count,
                          heap, err);
}

bool sort_store(const Sort *sort, SortTask *task, uint64_t *rows, size_t count, Error *err) {
    TRY(sort_keep_text(sort, task, rows, count, task->store_arena, err));
    task->row_count += count;
    RowParts parts = {.head = rows, .head_words = sort->row_words};
    return partitions_add(task->store, &parts, count, err);
}

// Packs the rows that can still be among the first.
static bool pack_wanted_rows(Op *op, const Batch *in, PackedColumns *keys, PackedColumns *values,
                             Error *err) {
    const Sort *sort = op->global;
    const SortTask *task = op->local;
    Arena *scratch = op->scratch;
    Batch batch;
    TRY(batch_pick(in, sort->key_positions, sort->key.field_count, scratch, &batch, err));
    TRY(rows_pack(&sort->key, batch.columns, batch.row_count, scratch, keys, err));
    TRY(batch_pick(in, sort->payload_positions, sort->payload.field_count, scratch, &batch, err));
    if (task->cutoffs) {
        uint32_t *selection;
        uint32_t count;
        TRY(cutoffs_select(sort, task->cutoffs, *keys, scratch, &selection, &count, err));
        TRY(packed_select(&sort->key, selection, count, scratch, keys, err));
        if (count == 0) return true;
        TRY(batch_select(&batch, selection, count, scratch, &batch, err));
    }
    return rows_pack(&sort->payload, batch.columns, batch.row_count, scratch, values, err);
}

bool sort_pack(Op *op, const Batch *in, Arena *arena, uint64_t **out, uint32_t *count, Error *err) {
    const Sort *sort = op->global;
    SortTask *task = op->local;
    PackedColumns keys;
    PackedColumns values = {0};
    TRY(pack_wanted_rows(op, in, &keys, &values, err));
    *count = keys.count;
    if (keys.count == 0) return true;

    size_t stride = sort->row_words;
    uint64_t *rows = arena_buffer(arena, keys.count, stride * sizeof *rows, err);
    TRY(*out = rows);
    uint64_t sequence =
        task->morsel == op->morsel ? task->sequence : op->morsel << MORSEL_SEQUENCE_BITS;
    for (size_t i = 0; i < keys.count; i++)
        rows[i * stride] = (sequence + i) & SEQUENCE_MASK;
    task->morsel = op->morsel;
    task->sequence = sequence + keys.count;
    rows_interleave(&sort->key, keys, rows + SORT_KEY_OFFSET, stride);
    rows_interleave(&sort->payload, values, rows + sort->payload_offset, stride);
    return true;
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    const Sort *sort = op->global;
    if (sort->limit == 0) {
        *step = STEP_DONE;
        return true;
    }
    uint64_t *rows = NULL;
    uint32_t count;
    TRY(sort_pack(op, in, op->scratch, &rows, &count, err));
    if (count == 0) return true;
    SortTask *task = op->local;
    TRY(sort_store(sort, task, rows, count, err));
    if (cutoffs_can_trim(op)) return cutoffs_trim_store(op, err);
    return !op_should_spill(op, sort_store_bytes(task)) || disk_ranges_spill(op, task, err);
}

// Takes one row from each stretch of `spacing`, at a varying place, so that a cycle in the data
// cannot line up with the sample.
static size_t take_sample(const Sort *sort, SortTask *const *tasks, uint32_t task_count,
                          size_t spacing, SortEntry *sample) {
    size_t count = 0;
    size_t next_row = 0;
    size_t chunk_start = 0;
    for (uint32_t i = 0; i < task_count; i++) {
        const Chunk *chunk = partitions_chunks(tasks[i]->store, 0);
        for (; chunk; chunk = chunk->next) {
            size_t chunk_end = chunk_start + chunk->word_count / sort->row_words;
            while (next_row < chunk_end) {
                sample[count++].row = chunk->words + (next_row - chunk_start) * sort->row_words;
                next_row = count * spacing + (hash_word(count) >> 32) % spacing;
            }
            chunk_start = chunk_end;
        }
    }
    return count;
}

static uint64_t count_stored_rows(SortTask *const *tasks, uint32_t task_count) {
    uint64_t row_count = 0;
    for (uint32_t i = 0; i < task_count; i++)
        row_count += tasks[i]->row_count;
    return row_count;
}

bool sort_choose_splitters(const Sort *sort, SortTask *const *tasks, uint32_t task_count,
                           unsigned bits, Arena *arena, Splitters *out, Error *err) {
    uint64_t row_count = count_stored_rows(tasks, task_count);
    size_t spacing = MAX(row_count / ((size_t)SAMPLES_PER_RANGE << bits), 1);
    size_t capacity = divide_up(row_count, spacing);
    Arena *sample_arena = arena_child(arena, NULL, err);
    TRY(sample_arena);
    SortEntry *sample = arena_array(sample_arena, 2 * capacity, sizeof *sample, err);
    TRY(sample);
    size_t count = take_sample(sort, tasks, task_count, spacing, sample);
    order_sort(&sort->order, sample, sample + capacity, count);
    TRY(splitters_init(out, &sort->order, bits, sample, count, sort->payload_offset, arena, err));
    arena_release(sample_arena);
    return true;
}

static bool list_tasks(Op *const *ops, uint32_t task_count, Error *err) {
    Sort *sort = ops[0]->global;
    TRY(sort->tasks = arena_array(ops[0]->shared->arena, task_count, sizeof(SortTask *), err));
    sort->task_count = task_count;
    for (uint32_t i = 0; i < task_count; i++)
        sort->tasks[i] = ops[i]->local;
    return true;
}

static bool plan_ranges(const Operator *shared, Error *err) {
    Sort *sort = shared->global;
    uint64_t row_count = count_stored_rows(sort->tasks, sort->task_count);
    // The more tasks would wait for it, the fewer rows one task sorts alone.
    uint32_t lone_rows = shared->options->morsel_rows / (shared->max_tasks > FEW_THREADS ? 16 : 4);
    if (row_count <= lone_rows + 1) return true;

    double bytes = (double)row_count * (double)(sort->row_words * 8 + 2 * sizeof(SortEntry));
    unsigned bits = partition_bits(bytes, sort->task_count, shared->arena->account->pool);
    // One task sorts the sample, which must stay a small part of the rows.
    unsigned sample_limit = MAX(log2_up(row_count / SAMPLES_PER_RANGE / sort->task_count), 6);
    sort->range_bits = MIN(MIN(bits, sample_limit), MAX_RANGE_BITS);
    for (uint32_t i = 0; i < sort->task_count; i++)
        TRY(partitions_new(sort->range_bits, sort->row_words, sort->tasks[i]->store_arena,
                           &sort->tasks[i]->ranges, err));
    return sort_choose_splitters(sort, sort->tasks, sort->task_count, sort->range_bits,
                                 shared->arena, &sort->splitters, err);
}

bool sort_move_some_rows(const Sort *sort, const Splitters *splitters, SortTask *task, Error *err) {
    for (size_t turn = 0; turn < CHUNKS_PER_TURN && task->row_count > 0; turn++) {
        Chunk *chunk = partitions_chunks(task->store, 0);
        size_t count = chunk->word_count / sort->row_words;
        splitters_route(splitters, chunk->words, sort->row_words, count);
        RowParts rows = {.head = chunk->words, .head_words = sort->row_words};
        TRY(partitions_add(task->ranges, &rows, count, err));
        partitions_free_newest(task->store, 0);
        task->row_count -= count;
    }
    return true;
}

static bool move_some_rows(Op *op, uint64_t index, Error *err) {
    const Sort *sort = op->global;
    return sort_move_some_rows(sort, &sort->splitters, sort->tasks[index], err);
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    const Sort *sort = ops[0]->global;
    if (!sort->tasks) TRY(list_tasks(ops, task_count, err));
    assert(sort->tasks);
    if (disk_ranges_are_used(sort)) return disk_ranges_finish(ops[0], phase, err);
    if (sort->range_bits == 0) TRY(plan_ranges(ops[0]->shared, err));
    if (sort->range_bits > 0 && count_stored_rows(sort->tasks, task_count) > 0)
        *phase = (FinishPhase){.count = task_count, .run = move_some_rows};
    return true;
}

const SinkOps sort_sink = {.init_local = init_local, .consume = consume, .finish = finish};
