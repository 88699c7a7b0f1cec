// Sorts a range into a piece, and computes the piece's share of its block's columns.
#include "exec/sort/disk_ranges.h"
#include "exec/window/window.h"
#include "expr/evaluator/evaluator.h"

bool piece_loader_init(PieceLoader *loader, const Op *op, Error *err) {
    const Window *window = op->global;
    ColumnList inputs = {.items = window->carried.items, .count = window->read_count};
    return range_buffers_init(&loader->buffers, op->arena, err) &&
           region_init(&loader->rows, op->arena, err) &&
           evaluator_new(window->arguments.items, window->arguments.count, inputs, op->arena,
                         &loader->evaluator, err);
}

void piece_loader_release(PieceLoader *loader) {
    region_release(&loader->buffers.entries);
    region_release(&loader->buffers.loaded);
    region_release(&loader->rows);
}

bool piece_sort(PieceLoader *loader, const Op *op, size_t range, Region *region, Piece *piece,
                Error *err) {
    const Sort *sort = op->global;
    size_t count = piece->count;
    if (piece->spilled)
        TRY(disk_range_load(op, piece->spilled, &loader->buffers, err));
    else
        TRY(sort_range(op, range, &loader->buffers, &count, err));
    TRY(region_reserve(region, count * sort->row_words * sizeof(uint64_t), 0, err));
    piece->rows = region->data;
    piece->count = (uint32_t)count;
    sort_gather(sort, loader->buffers.entries.data, count, piece->rows);
    sort_unflip_keys(sort, piece->rows, count);
    if (!piece->spilled) sort_free_range(sort, range);
    return true;
}

bool piece_load(const PieceLoader *loader, const Op *op, const Piece *piece, Arena *heap,
                Error *err) {
    const Window *window = op->global;
    const Sort *sort = &window->sort;
    Block *block = piece->block;
    if (piece->count == 0) return true;
    bool outlives_range = piece_is_on_disk(window, piece) && piece->count < block->row_count;
    RowSpan span = {.first = piece->rows, .stride = sort->row_words, .count = piece->count};
    uint8_t *changes = tape_draft(&block->changes, piece->first, piece->count, op->scratch, err);
    TRY(changes);
    order_mark_changes(&sort->order, span, changes);
    TRY(tape_write(&block->changes, piece->first, piece->count, changes, err));

    for (uint32_t done = 0; done < piece->count; done += BATCH_MAX_ROWS) {
        TRY(op_check_cancelled(op, err));
        arena_reset(op->scratch);
        uint32_t count = MIN(BATCH_MAX_ROWS, piece->count - done);
        Batch inputs;
        Batch values;
        TRY(sort_read(sort, piece->rows + done * sort->row_words, count, window->read_count,
                      op->scratch, &inputs, err));
        TRY(batch_alloc(window->arguments.count, count, op->scratch, &values, err));
        TRY(evaluator_run(loader->evaluator, &inputs, op->scratch, values.columns, err));
        for (uint32_t i = 0; i < values.column_count; i++) {
            // The text of a bare column is the range's.
            bool keeps_text = outlives_range || window->arguments.items[i]->kind != EXPR_COLUMN;
            TRY(column_write(&block->columns[i], piece->first + done, &values.columns[i], count,
                             op->scratch, keeps_text ? heap : NULL, err));
        }
    }
    return true;
}
