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
    return !routine->method->build_index || routine->method->build_index(work);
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

static bool compute_frames(const Work *work, const BlockRows *rows, Vector *out) {
    const Method *method = work->index->method;
    Frames frames;
    TRY(frames_find(work, rows, &frames));
    if (work->routine->call->frame.unit == FRAME_ROWS && !method->reads_every_row)
        return method->for_frames(work, &frames, out);
    // Peers mostly share a frame.
    uint32_t *numbers;
    TRY(frames_drop_repeats(work, &frames, &numbers) && method->for_frames(work, &frames, out));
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
