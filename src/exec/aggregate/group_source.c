// The half of GROUP BY that gives groups. A morsel is a partition, which is combined in a table
// small enough for the cache, or else a range of the one table that holds every group.
#include "exec/aggregate/group_by.h"
#include "exec/aggregate/group_cutoff.h"

// Small, so that a slice of rows with its groups stays in L1 from the lookup to the update.
// Finishing 100M keys in 1,024 partitions, Zen 3: 0.56 s at 2,048 rows, 0.52 s at 512.
enum { SLICE_ROWS = 512 };

typedef struct GroupReader {
    GroupTable table;
    Arena *heap;         // For the states of one partition.
    GroupCutoff *cutoff; // May be NULL.
    bool is_screened;

    // The partition's rows that have not been combined yet: the rest of one list of chunks, and
    // then the lists after it, which are numbered by sink task and tail.
    const Chunk *chunk;
    uint32_t next_list;
    Tail tail;

    const GroupTable *output; // NULL while the partition is being combined.
    size_t next_group, end_group;
} GroupReader;

static size_t morsel_groups(const Operator *shared) {
    enum { MORSELS_PER_TASK = 16 };
    const GroupBy *group_by = shared->global;
    // Groups are often few and what follows them costly, so their morsels are smaller than a
    // scan's. Finishing states that have grown is much work even for a few.
    size_t groups = shared->morsel_rows / 8;
    if (group_by->aggregates.flags & AGGREGATE_GROWS)
        groups =
            MIN(groups, group_count(group_by->only_table) / shared->max_tasks / MORSELS_PER_TASK);
    return MAX(groups, 1);
}

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    UNUSED(err);
    const GroupBy *group_by = shared->global;
    if (group_by->only_table)
        *morsel_count = divide_up(group_count(group_by->only_table), morsel_groups(shared));
    else
        *morsel_count = (uint64_t)1 << group_by->partition_bits;
    return true;
}

static bool init_local(Op *op, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = arena_alloc(op->arena, sizeof *reader, err);
    TRY(op->local = reader);
    TRY(reader->heap = arena_child(op->arena, NULL, err));
    if (op->shared->options->aggregate_strategy != AGGREGATE_HASH)
        TRY(group_cutoff_new(&op->shared->node->aggregate.limit, &group_by->rank, op->arena,
                             &reader->cutoff, err));
    return group_table_init(&reader->table, row_shape(&group_by->keys),
                            group_by->aggregates.state_words, group_by->partition_bits, false,
                            op->arena, err);
}

static Partitions *list_partitions(const GroupBy *group_by, uint32_t list) {
    return group_by->tasks[list / TAIL_COUNT]->partitions[list % TAIL_COUNT];
}

static const Chunk *list_chunks(const Op *op, uint32_t list) {
    Partitions *partitions = list_partitions(op->global, list);
    return partitions ? partitions_chunks(partitions, op->morsel) : NULL;
}

static RowSpan chunk_rows(const GroupBy *group_by, const Chunk *chunk, Tail tail) {
    size_t stride = row_words(&group_by->keys);
    stride +=
        tail == TAIL_STATES ? group_by->aggregates.state_words : row_words(&group_by->arguments);
    return (RowSpan){chunk->words, stride, (uint32_t)(chunk->word_count / stride)};
}

static void prefetch_start(const Chunk *chunk) {
    enum { LINES = 16 };
    for (size_t line = 0; chunk && line < LINES; line++)
        __builtin_prefetch((const char *)chunk + line * CACHE_LINE_BYTES);
}

static bool tally_partition(Op *op, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    uint32_t list_count = group_by->task_count * TAIL_COUNT;
    size_t row_count = 0;
    for (uint32_t list = 0; list < list_count; list++)
        for (const Chunk *chunk = list_chunks(op, list); chunk; chunk = chunk->next)
            row_count += chunk_rows(group_by, chunk, list % TAIL_COUNT).count;
    TRY(group_cutoff_open_partition(reader->cutoff, row_count, err));

    for (uint32_t list = 0; list < list_count; list++) {
        Tail tail = list % TAIL_COUNT;
        for (const Chunk *chunk = list_chunks(op, list); chunk; chunk = chunk->next) {
            TRY(op_check_cancelled(op, err));
            prefetch_start(chunk->next);
            arena_reset(op->scratch);
            TRY(group_cutoff_tally(reader->cutoff, tail == TAIL_STATES ? &reader->table : NULL,
                                   chunk_rows(group_by, chunk, tail), op->scratch, err));
        }
    }
    return true;
}

static bool open_morsel(Op *op, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    reader->output = group_by->only_table;
    if (reader->output) {
        size_t size = morsel_groups(op->shared);
        reader->next_group = op->morsel * size;
        reader->end_group = MIN(reader->next_group + size, group_count(reader->output));
        return true;
    }
    group_table_clear(&reader->table);
    arena_reset(reader->heap);
    reader->chunk = NULL;
    reader->next_list = 0;
    reader->is_screened = group_cutoff_can_screen(reader->cutoff);
    return !reader->is_screened || tally_partition(op, err);
}

static bool combine_arguments(Op *op, RowSpan rows, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    uint32_t *groups;
    TRY(group_table_find(&reader->table, rows, op->scratch, &groups, err));
    rows.first += row_words(&group_by->keys);
    Batch args;
    TRY(rows_read_all(&group_by->arguments, rows, op->scratch, &args, err));
    AggregateInput input = {.states = group_states(&reader->table, reader->table.view.rows),
                            .groups = groups,
                            .count = rows.count,
                            .heap = reader->heap};
    if (group_by_follows_order(group_by))
        input.positions = args.columns[args.column_count - 1].values;
    return aggregate_set_update(&group_by->aggregates, &input, args.columns, op->scratch, err);
}

static bool combine_chunk(Op *op, const Chunk *chunk, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    RowSpan all = chunk_rows(group_by, chunk, reader->tail);
    uint32_t slice_rows = reader->is_screened ? BATCH_MAX_ROWS : SLICE_ROWS;
    for (uint32_t first = 0; first < all.count; first += slice_rows) {
        if (first + slice_rows >= all.count) prefetch_start(chunk->next);
        arena_reset(op->scratch);
        RowSpan rows = {all.first + first * all.stride, all.stride,
                        MIN(slice_rows, all.count - first)};
        if (reader->is_screened) TRY(group_cutoff_screen(reader->cutoff, &rows, op->scratch, err));
        if (rows.count == 0) continue;
        if (reader->tail == TAIL_STATES)
            TRY(group_by_merge(group_by, &reader->table, rows, reader->heap, op->scratch, err));
        else
            TRY(combine_arguments(op, rows, err));
    }
    return true;
}

// Combines one chunk, so that even a huge partition lets the task be paused or cancelled.
static bool combine_next_chunk(Op *op, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    while (!reader->chunk && reader->next_list < group_by->task_count * TAIL_COUNT) {
        reader->tail = reader->next_list % TAIL_COUNT;
        reader->chunk = list_chunks(op, reader->next_list++);
    }
    const Chunk *chunk = reader->chunk;
    if (chunk) {
        reader->chunk = chunk->next;
        return combine_chunk(op, chunk, err);
    }
    reader->output = &reader->table;
    reader->next_group = 0;
    reader->end_group = group_count(&reader->table);
    return true;
}

static bool read_groups(Op *op, const GroupTable *table, RowSpan rows, Batch *out, Error *err) {
    const GroupBy *group_by = op->global;
    States states = group_states(table, rows.first);
    bool unhashed = false;
    TRY(batch_alloc(op->shared->node->outputs.count, rows.count, op->scratch, out, err));
    for (uint32_t i = 0; i < out->column_count; i++) {
        GroupOutput output = group_by->outputs[i];
        if (!output.is_key) {
            TRY(aggregate_set_finish(&group_by->aggregates, output.index, states, rows.count,
                                     op->scratch, &out->columns[i], err));
            continue;
        }
        if (!unhashed) TRY(rows_unhash_keys(&group_by->keys, &rows, op->scratch, err));
        unhashed = true;
        TRY(rows_read(&group_by->keys, output.index, rows, op->scratch, &out->columns[i], err));
    }
    return true;
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    const GroupBy *group_by = op->global;
    GroupReader *reader = op->local;
    *step = STEP_HAS_MORE;
    if (!reader->output) return combine_next_chunk(op, err);
    size_t count = MIN(reader->end_group - reader->next_group, op->shared->options->batch_rows);
    if (count > 0) {
        RowSpan rows = group_rows(reader->output, reader->next_group, (uint32_t)count);
        reader->next_group += count;
        if (reader->cutoff)
            TRY(group_cutoff_select(reader->cutoff, reader->output, &rows, op->scratch, err));
        return rows.count == 0 || read_groups(op, reader->output, rows, out, err);
    }

    // The groups borrowed their text from the partition, which is why it has lived until now.
    for (uint32_t list = 0; list < group_by->task_count * TAIL_COUNT; list++) {
        Partitions *partitions = list_partitions(group_by, list);
        if (partitions) partitions_free(partitions, op->morsel);
    }
    *step = STEP_NEEDS_INPUT;
    return true;
}

const SourceOps group_source = {
    .begin = begin, .init_local = init_local, .open_morsel = open_morsel, .next = next};
