// The half of a window that takes the rows, divides them into pieces and builds the blocks that
// have more than one.
#include "base/stable_sort.h"
#include "exec/allowance.h"
#include "exec/sort/disk_ranges.h"
#include "exec/window/window.h"

// Batches on disk make one piece until it has this part of a task's allowance.
enum { SPILLED_PIECE_DIVISOR = 16 };

typedef struct WindowTask {
    SortTask sort;
    PieceLoader loader;
    Arena *heap;       // For text, and for `batches`.
    Arena *scratch;    // For building an index.
    PieceList batches; // Without keys, each batch is a piece as it comes.
    RowWriter *writer; // For those that do not fit. NULL until there is one.
} WindowTask;

static bool is_sorted(const Window *window) {
    return window->sort.key.field_count > 0 || window->sort.limit != NO_LIMIT;
}

static bool init_local(Op *op, Error *err) {
    WindowTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    TRY(task->heap = arena_child(op->arena, NULL, err));
    TRY(task->scratch = arena_child(op->arena, NULL, err));
    return sort_task_init(&task->sort, op, err) && piece_loader_init(&task->loader, op, err);
}

static bool can_extend(const Op *op, const Piece *piece, uint64_t sequence) {
    return piece->spilled && piece->sequence + piece->count == sequence &&
           piece->spilled->rows.bytes < op_allowance(op) / SPILLED_PIECE_DIVISOR &&
           piece->count < op->shared->options->morsel_rows;
}

static bool spill_batch(Op *op, const Batch *in, Error *err) {
    WindowTask *task = op->local;
    if (!task->writer) {
        SpillFile *file;
        TRY(operator_spill_file(op->shared, task->heap, &file, err));
        TRY(row_writer_new(disk_ranges_form(op->global), file, task->heap, &task->writer, err));
    }
    uint64_t *rows;
    uint32_t count;
    TRY(sort_pack(op, in, op->scratch, &rows, &count, err));
    PieceList *pieces = &task->batches;
    if (pieces->count == 0 || !can_extend(op, &pieces->items[pieces->count - 1], rows[0])) {
        Piece piece = {.sequence = rows[0],
                       .spilled = arena_alloc(task->heap, sizeof(DiskRange), err)};
        TRY(piece.spilled && ARRAY_PUSH(task->heap, pieces, piece, err));
    }
    Piece *last = &pieces->items[pieces->count - 1];
    last->count += count;
    return row_writer_add(task->writer, rows, count, &last->spilled->rows, err);
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    const Window *window = op->global;
    if (is_sorted(window)) return sort_sink.consume(op, in, step, err);
    WindowTask *task = op->local;
    if (task->writer || !tape_store_has_room(&window->store, 0)) return spill_batch(op, in, err);
    Piece piece = {0};
    TRY(sort_pack(op, in, task->heap, &piece.rows, &piece.count, err));
    piece.sequence = piece.rows[0];
    return sort_keep_text(&window->sort, &task->sort, piece.rows, piece.count, task->heap, err) &&
           ARRAY_PUSH(task->heap, &task->batches, piece, err);
}

static int compare_sequences(const void *a, const void *b) {
    uint64_t left = ((const Piece *)a)->sequence;
    uint64_t right = ((const Piece *)b)->sequence;
    return (left > right) - (left < right);
}

static bool list_batches(Op *const *ops, uint32_t task_count, Error *err) {
    Window *window = ops[0]->global;
    PieceList *pieces = &window->pieces;
    for (uint32_t i = 0; i < task_count; i++) {
        const WindowTask *task = ops[i]->local;
        if (task->writer) TRY(row_writer_flush(task->writer, err));
        for (uint32_t batch = 0; batch < task->batches.count; batch++)
            TRY(ARRAY_PUSH(ops[0]->shared->arena, pieces, task->batches.items[batch], err));
    }
    stable_sort(pieces->items, pieces->count, sizeof(Piece), compare_sequences);
    return true;
}

static bool list_ranges(Window *window, Arena *arena, Error *err) {
    for (size_t range = 0; range < sort_range_count(&window->sort); range++) {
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
    TRY(arena && block_new(row_count, window->arguments, window->routine_count, &window->store,
                           arena, &shared_block.block, err));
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
    window->store.is_halved = sort_is_on_disk(&window->sort);
    TRY(is_sorted(window) ? list_ranges(window, shared->arena, err)
                          : list_batches(ops, task_count, err));
    uint32_t count = window->pieces.count;
    for (uint32_t start = 0, end = 1; start < count; start = end++) {
        while (end < count &&
               !(is_sorted(window) && sort_range_ends_partition(&window->sort, end - 1)))
            end++;
        if (end - start > 1)
            TRY(share_block(shared, window->pieces.items + start, end - start, err));
    }
    return true;
}

static bool keep_key(const Sort *sort, const uint64_t *row, Arena *heap, const uint64_t **out,
                     Error *err) {
    uint64_t *key = arena_copy(heap, row, sort->payload_offset * sizeof *row, err);
    TRY(*out = key);
    return rows_keep_text(row_shape(&sort->key), key + SORT_KEY_OFFSET, 0, 1, heap, err);
}

// As far as the calls can tell, all the rows are peers, so a range on disk need not be read.
static bool fill_without_rows(const Op *op, const Piece *piece, Error *err) {
    const Tape *tape = &piece->block->changes;
    arena_reset(op->scratch);
    uint8_t *changes = tape_draft(tape, piece->first, piece->count, op->scratch, err);
    TRY(changes);
    memset(changes, 0, piece->count);
    if (piece->first == 0) changes[0] = NEW_PEERS | NEW_PARTITION;
    return tape_write(tape, piece->first, piece->count, changes, err);
}

static bool load_piece(Op *op, uint64_t number, Error *err) {
    const Window *window = op->global;
    const Sort *sort = &window->sort;
    WindowTask *task = op->local;
    Piece *piece = &window->pieces.items[number];
    if (!piece->block || piece->count == 0) return true;
    bool is_on_disk = piece_is_on_disk(window, piece);
    if (sort_is_on_disk(sort) && window->only_counts_rows) return fill_without_rows(op, piece, err);
    Region *region = is_on_disk ? &task->loader.rows : &piece->region;
    if (!piece->rows) TRY(piece_sort(&task->loader, op, number, region, piece, err));
    TRY(piece_load(&task->loader, op, piece, task->heap, err));
    piece->first_key = piece->rows;
    piece->last_key = piece->rows + (piece->count - 1) * sort->row_words;
    if (!is_on_disk) return true;
    piece->rows = NULL;
    return keep_key(sort, piece->first_key, task->heap, &piece->first_key, err) &&
           keep_key(sort, piece->last_key, task->heap, &piece->last_key, err);
}

static bool join_pieces(Op *op, uint64_t number, Error *err) {
    const Window *window = op->global;
    const SharedBlock *shared = &window->shared_blocks.items[number];
    const uint64_t *last_key = NULL;
    for (uint32_t i = 0; i < shared->piece_count; i++) {
        const Piece *piece = &shared->pieces[i];
        if (piece->count == 0) continue;
        if (last_key) {
            uint8_t change = order_change(&window->sort.order, last_key, piece->first_key);
            TRY(tape_write(&shared->block->changes, piece->first, 1, &change, err));
        }
        last_key = piece->last_key;
    }
    return block_find_runs(shared->block, op, err);
}

static bool build_index(Op *op, uint64_t number, Error *err) {
    const Window *window = op->global;
    const WindowTask *task = op->local;
    Block *block = window->shared_blocks.items[number / window->routine_count].block;
    size_t call = number % window->routine_count;
    Work work = {.op = op,
                 .routine = &window->routines[call],
                 .block = block,
                 .index = &block->indexes[call],
                 .scratch = task->scratch,
                 .err = err};
    TRY(routine_build_index(&work));
    arena_release(task->scratch);
    return true;
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    Window *window = ops[0]->global;
    if (window->phases_done == 0) {
        if (is_sorted(window)) TRY(sort_sink.finish(ops, task_count, phase, err));
        if (phase->count > 0) return true;
        TRY(plan_blocks(ops, task_count, err));
    }
    for (uint32_t i = 0; i < task_count; i++)
        piece_loader_release(&((WindowTask *)ops[i]->local)->loader);
    uint64_t block_count = window->shared_blocks.count;
    const FinishPhase phases[] = {{window->pieces.count, load_piece},
                                  {block_count, join_pieces},
                                  {block_count * window->routine_count, build_index}};
    if (block_count > 0 && window->phases_done < COUNT_OF(phases))
        *phase = phases[window->phases_done++];
    return true;
}

const SinkOps window_sink = {.init_local = init_local, .consume = consume, .finish = finish};
