// The half of ORDER BY that stores rows and moves them to their ranges.
#include "base/machine.h"
#include "exec/sort/sort.h"

enum {
    MORSEL_SEQUENCE_BITS = 26, // A sequence number is the morsel, then the row within it.
    SAMPLES_PER_RANGE = 16,
    MAX_RANGE_BITS = 12,
    CHUNKS_PER_TURN = 64,
};

static bool init_local(Op *op, Error *err) {
    const Sort *sort = op->global;
    SortTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    TRY(task->store_arena = arena_child(op->arena, NULL, err));
    TRY(task->spare_arena = arena_child(op->arena, NULL, err));
    return partitions_new(1, sort->row_words, task->store_arena, &task->store, err);
}

static bool store_rows(const Sort *sort, SortTask *task, uint64_t *rows, size_t count, Error *err) {
    TRY(rows_keep_text(row_shape(&sort->key), rows + SORT_KEY_OFFSET, sort->row_words, count,
                       task->store_arena, err));
    TRY(rows_keep_text(row_shape(&sort->payload), rows + sort->payload_offset, sort->row_words,
                       count, task->store_arena, err));
    task->row_count += count;
    RowParts parts = {.head = rows, .head_words = sort->row_words};
    return partitions_add(task->store, &parts, count, err);
}

// Moves the first `limit` rows to a new store, and frees the old one with the rest.
static bool keep_first_rows(Op *op, uint64_t limit, Error *err) {
    const Sort *sort = op->global;
    SortTask *task = op->local;
    Arena *old_arena = task->store_arena;
    Region *region = arena_alloc(old_arena, sizeof *region, err);
    TRY(region && region_init(region, old_arena, err));
    const Chunk *chunks = partitions_chunks(task->store, 0);
    size_t count;
    TRY(sort_chunks(sort, &chunks, 1, region, &count, err));

    task->store_arena = task->spare_arena;
    task->spare_arena = old_arena;
    task->row_count = 0;
    TRY(partitions_new(1, sort->row_words, task->store_arena, &task->store, err));
    const SortEntry *entries = region->data;
    for (size_t first = 0; first < limit; first += BATCH_MAX_ROWS) {
        TRY(op_check_cancelled(op, err));
        arena_reset(op->scratch);
        size_t slice = MIN(BATCH_MAX_ROWS, limit - first);
        uint64_t *rows;
        TRY(sort_gather(sort, entries + first, slice, op->scratch, &rows, err));
        TRY(store_rows(sort, task, rows, slice, err));
    }
    const Chunk *newest = partitions_chunks(task->store, 0);
    task->last_wanted = newest->words + newest->word_count - sort->row_words;
    arena_release(old_arena);
    return true;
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
    if (task->last_wanted) {
        uint32_t *selection;
        uint32_t count;
        TRY(order_select_before(&sort->order, *keys, task->last_wanted, scratch, &selection, &count,
                                err));
        TRY(packed_select(&sort->key, selection, count, scratch, keys, err));
        if (count == 0) return true;
        TRY(batch_select(&batch, selection, count, scratch, &batch, err));
    }
    return rows_pack(&sort->payload, batch.columns, batch.row_count, scratch, values, err);
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    const Sort *sort = op->global;
    SortTask *task = op->local;
    uint64_t limit = op->shared->node->sort.limit;
    if (limit == 0) {
        *step = STEP_DONE;
        return true;
    }
    PackedColumns keys;
    PackedColumns values = {0};
    TRY(pack_wanted_rows(op, in, &keys, &values, err));
    if (keys.count == 0) return true;

    uint64_t *rows = arena_buffer(op->scratch, keys.count, sort->row_words * sizeof *rows, err);
    TRY(rows);
    if (task->morsel != op->morsel) task->sequence = op->morsel << MORSEL_SEQUENCE_BITS;
    task->morsel = op->morsel;
    for (size_t i = 0; i < keys.count; i++)
        rows[i * sort->row_words] = task->sequence++ & SEQUENCE_MASK;
    rows_interleave(&sort->key, keys, rows + SORT_KEY_OFFSET, sort->row_words);
    rows_interleave(&sort->payload, values, rows + sort->payload_offset, sort->row_words);
    TRY(store_rows(sort, task, rows, keys.count, err));

    // Sorting again only once the surplus is as large as the limit keeps the total work linear.
    uint64_t surplus = task->row_count - MIN(task->row_count, limit);
    if (surplus < MAX(limit, op->shared->options->batch_rows / 2)) return true;
    return keep_first_rows(op, limit, err);
}

// Takes one row from each stretch of `spacing`, at a varying place, so that a cycle in the data
// cannot line up with the sample.
static size_t take_sample(const Sort *sort, size_t spacing, SortEntry *sample) {
    size_t count = 0;
    size_t next_row = 0;
    size_t chunk_start = 0;
    for (uint32_t i = 0; i < sort->task_count; i++) {
        const Chunk *chunk = partitions_chunks(sort->tasks[i]->store, 0);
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

static bool choose_splitters(Sort *sort, uint64_t row_count, Arena *arena, Error *err) {
    size_t range_count = (size_t)1 << sort->range_bits;
    size_t spacing = MAX(row_count / (range_count * SAMPLES_PER_RANGE), 1);
    size_t capacity = divide_up(row_count, spacing);
    SortEntry *sample = arena_array(arena, 2 * capacity, sizeof *sample, err);
    TRY(sample);
    size_t count = take_sample(sort, spacing, sample);
    order_sort(&sort->order, sample, sample + capacity, count);

    TRY(sort->splitters = arena_array(arena, range_count - 1, sizeof(SortEntry), err));
    for (size_t i = 0; i + 1 < range_count; i++) {
        // Copied, because the stores are freed as their rows move.
        const uint64_t *row = sample[(i + 1) * count / range_count].row;
        TRY(row = arena_copy(arena, row, sort->payload_offset * sizeof *row, err));
        sort->splitters[i] = (SortEntry){order_first_digit(&sort->order, row), row};
    }
    return true;
}

static bool plan_ranges(Op *const *ops, uint32_t task_count, Error *err) {
    const Operator *shared = ops[0]->shared;
    Sort *sort = shared->global;
    TRY(sort->tasks = arena_array(shared->arena, task_count, sizeof(SortTask *), err));
    sort->task_count = task_count;
    uint64_t row_count = 0;
    for (uint32_t i = 0; i < task_count; i++) {
        sort->tasks[i] = ops[i]->local;
        row_count += sort->tasks[i]->row_count;
    }
    if (row_count <= shared->options->morsel_rows / 4 + 1) return true;

    double bytes = (double)row_count * (double)(sort->row_words * 8 + 2 * sizeof(SortEntry));
    unsigned bits = partition_bits(bytes, task_count, shared->arena->account->pool);
    sort->range_bits = MIN(bits, MAX_RANGE_BITS);
    for (uint32_t i = 0; i < task_count; i++)
        TRY(partitions_new(sort->range_bits, sort->row_words, ops[i]->arena,
                           &sort->tasks[i]->ranges, err));
    return choose_splitters(sort, row_count, shared->arena, err);
}

static bool move_some_rows(Op *op, uint64_t index, Error *err) {
    const Sort *sort = op->global;
    SortTask *task = sort->tasks[index];
    for (size_t turn = 0; turn < CHUNKS_PER_TURN && task->row_count > 0; turn++) {
        Chunk *chunk = partitions_chunks(task->store, 0);
        for (size_t word = 0; word < chunk->word_count; word += sort->row_words) {
            uint64_t *row = chunk->words + word;
            uint64_t range = order_rank(&sort->order, sort->splitters, sort->range_bits, row);
            row[0] |= range << (64 - sort->range_bits);
        }
        size_t count = chunk->word_count / sort->row_words;
        RowParts rows = {.head = chunk->words, .head_words = sort->row_words};
        TRY(partitions_add(task->ranges, &rows, count, err));
        partitions_free_newest(task->store, 0);
        task->row_count -= count;
    }
    return true;
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    const Sort *sort = ops[0]->global;
    if (!sort->tasks) TRY(plan_ranges(ops, task_count, err));
    assert(sort->tasks);
    for (uint32_t i = 0; sort->range_bits > 0 && i < task_count; i++)
        if (sort->tasks[i]->row_count > 0)
            *phase = (FinishPhase){.count = task_count, .run = move_some_rows};
    return true;
}

const SinkOps sort_sink = {.init_local = init_local, .consume = consume, .finish = finish};
