// Aggregates computed from the rows of each frame: once for a frame that is the whole partition,
// and otherwise where frames are narrow or the result is as large as the frame.
#include "exec/window/feeder.h"

static bool aggregate_frames(const Work *work, const Frames *frames, Vector *out) {
    Feeder feeder;
    TRY(feeder_init(&feeder, work, frames->count, work->scratch));
    for (uint32_t i = 0; i < frames->count; i++)
        for (uint32_t part = 0; part < frames->part_count; part++)
            TRY(feeder_add(&feeder, frames->starts[part][i], frames->ends[part][i], i));
    return feeder_finish(&feeder, out);
}

// The index is a column with each partition's result.
static bool aggregate_partitions(const Work *work) {
    Runs partitions = work->block->partitions;
    Arena *arena = work->index->arena;
    Column *totals = arena_alloc(arena, sizeof *totals, work->err);
    TRY(work->index->data = totals);
    TRY(column_init(totals, call_type(work->routine->call), true, partitions.count, arena,
                    work->err));
    for (uint32_t first = 0; first < partitions.count; first += BATCH_MAX_ROWS) {
        arena_reset(work->scratch);
        Frames frames = {.count = MIN(BATCH_MAX_ROWS, partitions.count - first),
                         .part_count = 1,
                         .starts = {partitions.starts + first},
                         .ends = {partitions.starts + first + 1}};
        Vector results;
        TRY(aggregate_frames(work, &frames, &results));
        TRY(column_write(totals, first, &results, frames.count, work->scratch, arena, work->err));
    }
    return true;
}

static bool look_up_totals(const Work *work, const BlockRows *rows, Vector *out) {
    bool is_one_partition = rows->partitions[0] == rows->partitions[rows->count - 1];
    TRY(column_gather(work->index->data, rows->partitions, is_one_partition ? 1 : rows->count,
                      work->scratch, out, work->err));
    if (is_one_partition) out->encoding = ENCODING_CONSTANT;
    return true;
}

const Method direct_method = {.name = "each frame",
                              .for_frames = aggregate_frames,
                              .arguments = ARGUMENTS_FED,
                              .reads_every_row = true};
const Method total_method = {.name = "totals",
                             .build_index = aggregate_partitions,
                             .for_rows = look_up_totals,
                             .arguments = ARGUMENTS_FED};
