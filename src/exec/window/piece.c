// Sorts a range into a piece, and computes the piece's share of its block's columns.
#include "exec/window/window.h"
#include "expr/evaluator.h"

bool piece_loader_init(PieceLoader *loader, const Op *op, Error *err) {
    const Window *window = op->global;
    ColumnList inputs = {.items = window->carried.items, .count = window->read_count};
    return region_init(&loader->entries, op->arena, err) &&
           evaluator_new(window->arguments.items, window->arguments.count, inputs, op->arena,
                         &loader->evaluator, err);
}

bool piece_sort(PieceLoader *loader, const Op *op, size_t range, Region *region, Piece *piece,
                Error *err) {
    const Sort *sort = op->global;
    size_t count;
    TRY(sort_range(sort, range, op->scratch, &loader->entries, &count, err));
    TRY(region_reserve(region, count * sort->row_words * sizeof(uint64_t), 0, err));
    piece->rows = region->data;
    piece->count = (uint32_t)count;
    sort_gather(sort, loader->entries.data, count, piece->rows);
    sort_unflip_keys(sort, piece->rows, count);
    sort_free_range(sort, range);
    return true;
}

bool piece_load(const PieceLoader *loader, const Op *op, const Piece *piece, Arena *heap,
                Error *err) {
    const Window *window = op->global;
    const Sort *sort = &window->sort;
    Block *block = piece->block;
    if (piece->count == 0) return true;
    RowSpan span = {.first = piece->rows, .stride = sort->row_words, .count = piece->count};
    order_mark_changes(&sort->order, span, block->changes + piece->first);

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
            // The sort keeps the text of a bare column.
            bool is_computed = window->arguments.items[i]->kind != EXPR_COLUMN;
            TRY(column_write(&block->columns[i], piece->first + done, &values.columns[i], count,
                             op->scratch, is_computed ? heap : NULL, err));
        }
    }
    return true;
}
