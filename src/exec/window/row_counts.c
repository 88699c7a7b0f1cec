#include "exec/window/row_counts.h"

bool row_counts_build(const Work *work, RowTest *test, Tape *before) {
    uint32_t row_count = work->block->row_count;
    TRY(work_new_tape(work, row_count + 1, sizeof(uint32_t), before));
    uint32_t total = 0;
    for (Stretch rows = {0}; stretch_next(&rows, row_count);) {
        bool counts[STRETCH_ROWS];
        TRY(work_begin_step(work) && test(work, rows, counts));
        uint32_t *totals = work_draft(work, before, rows);
        TRY(totals);
        for (uint32_t i = 0; i < rows.count; i++) {
            totals[i] = total;
            total += counts[i];
        }
        TRY(work_write(work, before, rows, totals));
    }
    return tape_write(before, row_count, 1, &total, work->err);
}

bool row_counts_narrow_frames(const Work *work, const Tape *before, Frames *frames) {
    for (uint32_t part = 0; tape_exists(before) && part < frames->part_count; part++) {
        TRY(frames->starts[part] = work_gather(work, before, frames->starts[part], frames->count));
        TRY(frames->ends[part] = work_gather(work, before, frames->ends[part], frames->count));
    }
    return true;
}
