// What methods use to go through a block and its tapes.
#include "exec/allowance.h"
#include "exec/window/method.h"

#define MIN_SPARE_BYTES (128 * KIB)

size_t work_spare_bytes(const Work *work) {
    return MAX(op_allowance(work->op) / 4, MIN_SPARE_BYTES);
}

bool work_begin_step(const Work *work) {
    arena_reset(work->scratch);
    return op_check_cancelled(work->op, work->err);
}

void *work_gather(const Work *work, const Tape *tape, const uint32_t *places, uint32_t count) {
    void *items = arena_buffer(work->scratch, count, tape->width, work->err);
    return items && tape_gather(tape, places, count, items, work->scratch, work->err) ? items
                                                                                      : NULL;
}

bool work_read_nulls(const Work *work, const ColumnTape *column, Stretch rows, Column *out) {
    if (column->constant) return work_read_column(work, column, rows, out);
    *out = (Column){.row_mask = UINT32_MAX};
    if (tape_exists(&column->is_null)) TRY(out->is_null = work_read(work, &column->is_null, rows));
    return true;
}

bool work_pick_by_partition(const Work *work, const ColumnTape *column, const BlockRows *rows,
                            Column *out) {
    return column_pick(column, rows->partitions.starts, rows_partition_count(rows), work->scratch,
                       out, work->err);
}
