// The half of a window that takes the rows, divides them into pieces and builds the blocks that
// have more than one.
#include <stdlib.h>

#include "exec/window/window.h"

typedef struct WindowTask {
    SortTask sort;
    PieceLoader loader;
    PieceList batches; // Without keys, each batch is a piece as it comes.
} WindowTask;

static bool is_sorted(const Window *window) {
    return window->sort.key.field_count > 0 || window->sort.limit != NO_LIMIT;
}

static bool init_local(Op *op, Error *err) {
    WindowTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    return sort_task_init(&task->sort, op, err) && piece_loader_init(&task->loader, op, err);
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    const Window *window = op->global;
    if (is_sorted(window)) return sort_sink.consume(op, in, step, err);
    WindowTask *task = op->local;
    Piece piece = {0};
    return sort_pack(op, in, op->arena, &piece.rows, &piece.count, err) &&
           sort_keep_text(&window->sort, &task->sort, piece.rows, piece.count, err) &&
           ARRAY_PUSH(op->arena, &task->batches, piece, err);
}

static int compare_sequences(const void *a, const void *b) {
    uint64_t left = ((const Piece *)a)->rows[0];
    uint64_t right = ((const Piece *)b)->rows[0];
    return (left > right) - (left < right);
}

static bool list_batches(Op *const *ops, uint32_t task_count, Error *err) {
    Window *window = ops[0]->global;
    PieceList *pieces = &window->pieces;
    for (uint32_t i = 0; i < task_count; i++) {
        PieceList batches = ((const WindowTask *)ops[i]->local)->batches;
        for (uint32_t batch = 0; batch < batches.count; batch++)
            TRY(ARRAY_PUSH(ops[0]->shared->arena, pieces, batches.items[batch], err));
    }
    if (pieces->count > 1) qsort(pieces->items, pieces->count, sizeof(Piece), compare_sequences);
    return true;
}

static bool list_ranges(Window *window, Arena *arena, Error *err) {
    for (size_t range = 0; range < (size_t)1 << window->sort.range_bits; range++) {
        size_t count = sort_range_rows(&window->sort, range);
        TRY(ARRAY_PUSH(arena, &window->pieces, (Piece){.count = MIN(count, UINT32_MAX)}, err));
    }
    return true;
}

static bool share_block(const Operator *shared, Piece *pieces, uint32_t count, Error *err) {
    Window *window = shared->global;
    uint64_t row_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        pieces[i].first = (uint32_t)row_count;
        row_count += pieces[i].count;
    }
    if (row_count == 0) return true;
    Arena *arena = arena_child(shared->arena, NULL, err);
    SharedBlock shared_block = {.pieces = pieces, .piece_count = count};
    TRY(arena && block_new(row_count, window->arguments, window->routine_count,
                           shared->plan->columns.items, arena, &shared_block.block, err));
    for (uint32_t i = 0; i < window->routine_count; i++)
        TRY(shared_block.block->indexes[i].arena = arena_child(arena, NULL, err));
    for (uint32_t i = 0; i < count; i++) {
        pieces[i].block = shared_block.block;
        TRY(region_init(&pieces[i].region, arena, err));
    }
    return ARRAY_PUSH(shared->arena, &window->shared_blocks, shared_block, err);
}

static bool plan_blocks(Op *const *ops, uint32_t task_count, Error *err) {
    const Operator *shared = ops[0]->shared;
    Window *window = shared->global;
    TRY(is_sorted(window) ? list_ranges(window, shared->arena, err)
                          : list_batches(ops, task_count, err));
    const Splitter *splitters = window->sort.splitters.items;
    uint32_t count = window->pieces.count;
    for (uint32_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && !(splitters && splitters[end - 1].ends_partition))
            end++;
        if (end - start > 1)
            TRY(share_block(shared, window->pieces.items + start, end - start, err));
    }
    return true;
}

static bool load_piece(Op *op, uint64_t number, Error *err) {
    const Window *window = op->global;
    WindowTask *task = op->local;
    Piece *piece = &window->pieces.items[number];
    if (!piece->block) return true;
    if (!piece->rows) TRY(piece_sort(&task->loader, op, number, &piece->region, piece, err));
    return piece_load(&task->loader, op, piece, op->arena, err);
}

static bool join_pieces(Op *op, uint64_t number, Error *err) {
    const Window *window = op->global;
    const SharedBlock *shared = &window->shared_blocks.items[number];
    const uint64_t *last_row = NULL;
    for (uint32_t i = 0; i < shared->piece_count; i++) {
        const Piece *piece = &shared->pieces[i];
        if (piece->count == 0) continue;
        if (last_row)
            shared->block->changes[piece->first] =
                order_change(&window->sort.order, last_row, piece->rows);
        last_row = piece->rows + (piece->count - 1) * window->sort.row_words;
    }
    return block_find_runs(shared->block, err);
}

static bool build_index(Op *op, uint64_t number, Error *err) {
    const Window *window = op->global;
    Block *block = window->shared_blocks.items[number / window->routine_count].block;
    size_t call = number % window->routine_count;
    Work work = {.op = op,
                 .routine = &window->routines[call],
                 .block = block,
                 .index = &block->indexes[call],
                 .scratch = op->scratch,
                 .err = err};
    return routine_build_index(&work);
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    Window *window = ops[0]->global;
    if (window->phases_done == 0) {
        if (is_sorted(window)) TRY(sort_sink.finish(ops, task_count, phase, err));
        if (phase->count > 0) return true;
        TRY(plan_blocks(ops, task_count, err));
    }
    uint64_t block_count = window->shared_blocks.count;
    const FinishPhase phases[] = {{window->pieces.count, load_piece},
                                  {block_count, join_pieces},
                                  {block_count * window->routine_count, build_index}};
    if (block_count > 0 && window->phases_done < COUNT_OF(phases))
        *phase = phases[window->phases_done++];
    return true;
}

const SinkOps window_sink = {.init_local = init_local, .consume = consume, .finish = finish};
