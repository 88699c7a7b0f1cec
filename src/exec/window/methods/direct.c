// Aggregates computed from the rows of each frame: once for a frame that is the whole partition,
// and otherwise where frames are narrow or the result is as large as the frame.
#include "exec/aggregate/group_heap.h"
#include "exec/aggregate/stored_bags.h"
#include "exec/window/feeder.h"

// Partitions are aggregated together until they have this many rows.
enum { MAX_ROWS_TOGETHER = 8 * BATCH_MAX_ROWS };

static bool aggregate_frames(const Work *work, const Frames *frames, Vector *out) {
    Feeder feeder;
    TRY(feeder_init(&feeder, work, frames->count, work->scratch));
    for (uint32_t i = 0; i < frames->count; i++)
        for (uint32_t part = 0; part < frames->part_count; part++)
            TRY(feeder_add(&feeder, frames->starts[part][i], frames->ends[part][i], i));
    return feeder_finish(&feeder, out);
}

// For one partition, whose state keeps its rows and may have to store them on disk.
static bool aggregate_large_partition(const Work *work, uint32_t start, uint32_t end, Vector *out) {
    const AggregateSet *set = &work->routine->aggregate;
    const Op *op = work->op;
    GroupHeap *heap = arena_alloc(work->scratch, sizeof *heap, work->err);
    Feeder feeder;
    TRY(heap && group_heap_init(heap, work->scratch, work->err));
    TRY(feeder_init(&feeder, work, 1, heap->bags));
    feeder.gives_positions = set->flags & AGGREGATE_FOLLOWS_ORDER;
    StoredBags stored = stored_bags_new(set, work->scratch);
    for (Stretch rows = {.first = start}; stretch_next(&rows, end);) {
        uint32_t rows_end = rows.first + rows.count;
        TRY(feeder_add(&feeder, rows.first, rows_end, 0) && feeder_flush(&feeder));
        bool must_store =
            rows_end == end ? stored_bags_are_used(&stored) : group_heap_is_crowded(heap, 0, op);
        if (!must_store) continue;
        TRY(stored_bags_add(&stored, feeder.states, 1, op, work->err));
        arena_release(heap->bags);
    }
    return stored_bags_finish(&stored, feeder.states, op, work->err) &&
           states_finish(work, feeder.states, 1, out);
}

// Writes the results of at least one partition, from `*done` on.
static bool aggregate_some_partitions(const Work *work, const ColumnTape *totals, uint32_t *done) {
    const Runs *partitions = &work->block->partitions;
    uint32_t most = MIN(BATCH_MAX_ROWS, partitions->count - *done);
    uint32_t starts[BATCH_MAX_ROWS + 1];
    TRY(tape_copy(&partitions->starts, *done, most + 1, starts, work->err));
    Frames frames = {.count = 1, .part_count = 1, .starts = {starts}, .ends = {starts + 1}};
    while (frames.count < most && starts[frames.count + 1] - starts[0] <= MAX_ROWS_TOGETHER)
        frames.count++;
    Vector results;
    if (frames.count == 1 && work->routine->aggregate.can_store)
        TRY(aggregate_large_partition(work, starts[0], starts[1], &results));
    else
        TRY(aggregate_frames(work, &frames, &results));
    TRY(column_write(totals, *done, &results, frames.count, work->scratch, work->index->arena,
                     work->err));
    *done += frames.count;
    return true;
}

// The index is a column with each partition's result.
static bool aggregate_partitions(const Work *work) {
    uint32_t count = work->block->partitions.count;
    Arena *arena = work->index->arena;
    ColumnTape *totals = arena_alloc(arena, sizeof *totals, work->err);
    TRY(work->index->data = totals);
    TRY(column_tape_init(totals, work->block->store, call_type(work->routine->call), true, count,
                         arena, work->err));
    for (uint32_t done = 0; done < count;)
        TRY(work_begin_step(work) && aggregate_some_partitions(work, totals, &done));
    return true;
}

// The result of the partition that a task is in, which may be too large to read for every batch.
typedef struct HeldTotal {
    Arena *arena;
    uint32_t partition;
    Vector result;
} HeldTotal;

static bool look_up_one_total(const Work *work, uint32_t partition, Vector *out) {
    Cursor *cursor = work->cursor;
    HeldTotal *held = cursor->data;
    if (!held) {
        TRY(cursor->data = held = arena_alloc(cursor->arena, sizeof *held, work->err));
        TRY(held->arena = arena_child(cursor->arena, NULL, work->err));
        held->partition = UINT32_MAX;
    }
    if (held->partition != partition) {
        arena_reset(held->arena);
        TRY(column_gather(work->index->data, &partition, 1, held->arena, &held->result, work->err));
        held->partition = partition;
    }
    *out = held->result;
    out->encoding = ENCODING_CONSTANT;
    return true;
}

static bool look_up_totals(const Work *work, const BlockRows *rows, Vector *out) {
    if (rows_partition_count(rows) == 1)
        return look_up_one_total(work, rows->partitions.first, out);
    ColumnTape totals = column_tape_from(work->index->data, rows->partitions.first);
    return column_gather(&totals, rows->partitions.numbers, rows->count, work->scratch, out,
                         work->err);
}

const Method direct_method = {.name = "each frame",
                              .for_frames = aggregate_frames,
                              .arguments = ARGUMENTS_FED,
                              .reads_every_row = true};
const Method total_method = {.name = "totals",
                             .build_index = aggregate_partitions,
                             .for_rows = look_up_totals,
                             .arguments = ARGUMENTS_FED};
