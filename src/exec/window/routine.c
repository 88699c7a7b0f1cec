// Runs a call's method.
#include "exec/window/frames.h"
#include "exec/window/value_ids.h"

// How many rows the frames of one batch may hold between them, if each has to be read.
enum { MAX_FRAME_ROWS = 1 << 18 };

bool routine_build_index(const Work *work) {
    const Routine *routine = work->routine;
    work->index->method = routine->method;
    TRY(op_check_cancelled(work->op, work->err));
    TRY(frames_build_index(work));
    if (routine->skips_repeats) TRY(value_ids_find_repeats(work, &work->index->is_repeat));
    return !routine->method->build_index || routine->indexes_batches ||
           routine->method->build_index(work);
}

bool routine_limit_rows(const Work *work, BlockRows *rows) {
    if (!work->index->method->reads_every_row) return true;
    Frames frames;
    TRY(frames_find(work, rows, &frames));
    uint64_t total = frame_width(&frames, 0);
    for (rows->count = 1; rows->count < frames.count; rows->count++) {
        if (frame_repeats(&frames, rows->count, rows->count - 1)) continue;
        total += frame_width(&frames, rows->count);
        if (total > MAX_FRAME_ROWS) break;
    }
    return true;
}

// Makes a block of just the rows that the frames hold, and renumbers the frames to suit it. An
// empty part may lie far from the others, at the edge of its partition.
static bool narrow_block(const Work *work, Frames *frames, Block *out) {
    uint32_t first = UINT32_MAX;
    uint32_t end = 0;
    for (uint32_t part = 0; part < frames->part_count; part++) {
        for (uint32_t i = 0; i < frames->count; i++) {
            bool is_empty = frames->starts[part][i] == frames->ends[part][i];
            first = MIN(first, is_empty ? UINT32_MAX : frames->starts[part][i]);
            end = MAX(end, is_empty ? 0 : frames->ends[part][i]);
        }
    }
    first = MIN(first, end);
    for (uint32_t part = 0; part < frames->part_count; part++) {
        for (uint32_t i = 0; i < frames->count; i++) {
            frames->starts[part][i] = MIN(MAX(frames->starts[part][i], first), end) - first;
            frames->ends[part][i] = MIN(MAX(frames->ends[part][i], first), end) - first;
        }
    }
    return block_slice(work->block, first, end - first, work->scratch, out, work->err);
}

static bool run_method(const Work *work, Frames *frames, Vector *out) {
    if (!work->routine->indexes_batches) return work->index->method->for_frames(work, frames, out);
    Block block;
    CallIndex index = {.method = work->routine->method};
    Work own = *work;
    own.block = &block;
    own.index = &index;
    TRY(narrow_block(work, frames, &block));
    TRY(index.arena = arena_child(work->scratch, NULL, work->err));
    TRY(own.scratch = arena_child(work->scratch, NULL, work->err));
    TRY(index.method->build_index(&own));
    own.cursor = &(Cursor){.arena = index.arena};
    own.scratch = work->scratch;
    return index.method->for_frames(&own, frames, out);
}

static bool compute_frames(const Work *work, const BlockRows *rows, Vector *out) {
    const Method *method = work->index->method;
    Frames frames;
    TRY(frames_find(work, rows, &frames));
    if (work->routine->call->frame.unit == FRAME_ROWS && !method->reads_every_row)
        return run_method(work, &frames, out);
    // Peers mostly share a frame.
    uint32_t *numbers;
    TRY(frames_drop_repeats(work, &frames, &numbers) && run_method(work, &frames, out));
    return frames.count == rows->count ||
           vector_select(out, numbers, rows->count, work->scratch, out, work->err);
}

bool routine_compute(const Work *work, const BlockRows *rows, Vector *out) {
    const Method *method = work->index->method;
    TRY(method->for_rows ? method->for_rows(work, rows, out) : compute_frames(work, rows, out));
    if (out->validity && bitmap_count(out->validity, out->value_count) == out->value_count)
        out->validity = NULL;
    return true;
}
