// The half of a window that computes the calls for each piece and gives its rows.
#include "exec/window/window.h"

typedef struct WindowReader {
    PieceLoader loader;
    Arena *block_arena; // For a block of one piece, and for the cursors.
    Arena *index_scratch;
    Piece piece;
    uint32_t done;
    Cursor *cursors;
} WindowReader;

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    UNUSED(err);
    *morsel_count = ((const Window *)shared->global)->pieces.count;
    return true;
}

static bool init_local(Op *op, Error *err) {
    const Window *window = op->global;
    WindowReader *reader = arena_alloc(op->arena, sizeof *reader, err);
    TRY(op->local = reader);
    TRY(reader->block_arena = arena_child(op->arena, NULL, err));
    TRY(reader->index_scratch = arena_child(op->arena, NULL, err));
    TRY(reader->cursors = arena_array(op->arena, window->routine_count, sizeof(Cursor), err));
    return piece_loader_init(&reader->loader, op, err);
}

static Work work_for(const Op *op, uint32_t call, Error *err) {
    const Window *window = op->global;
    const WindowReader *reader = op->local;
    return (Work){.op = op,
                  .routine = &window->routines[call],
                  .block = reader->piece.block,
                  .index = &reader->piece.block->indexes[call],
                  .cursor = &reader->cursors[call],
                  .scratch = op->scratch,
                  .err = err};
}

static bool build_own_block(Op *op, Error *err) {
    Window *window = op->global;
    WindowReader *reader = op->local;
    Piece *piece = &reader->piece;
    Arena *arena = reader->block_arena;
    TRY(block_new(piece->count, window->arguments, window->routine_count, &window->store, arena,
                  &piece->block, err));
    TRY(piece_load(&reader->loader, op, piece, arena, err) &&
        block_find_runs(piece->block, op, err));
    for (uint32_t call = 0; call < window->routine_count; call++) {
        Work work = work_for(op, call, err);
        work.index->arena = arena;
        work.scratch = reader->index_scratch;
        TRY(routine_build_index(&work));
        arena_reset(work.scratch);
    }
    return true;
}

static bool open_morsel(Op *op, Error *err) {
    const Window *window = op->global;
    WindowReader *reader = op->local;
    const Piece *piece = &window->pieces.items[op->morsel];
    // Within a shared block, the cursors slide on from the task's last piece.
    if (!piece->block || piece->block != reader->piece.block) {
        arena_reset(reader->block_arena);
        for (uint32_t call = 0; call < window->routine_count; call++)
            reader->cursors[call] = (Cursor){.arena = reader->block_arena};
    }
    reader->piece = *piece;
    reader->done = 0;
    if (piece->count == 0) return true;
    PieceLoader *loader = &reader->loader;
    if (!piece->rows && (!piece->block || window->hands_on_columns))
        TRY(piece_sort(loader, op, op->morsel, &loader->rows, &reader->piece, err));
    return piece->block || build_own_block(op, err);
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    Window *window = op->global;
    WindowReader *reader = op->local;
    const Piece *piece = &reader->piece;
    uint32_t count = MIN(piece->count - reader->done, op->shared->options->batch_rows);
    if (count == 0) {
        region_release(&window->pieces.items[op->morsel].region);
        return true;
    }
    BlockRows rows;
    TRY(block_rows(piece->block, piece->first + reader->done, count, op->scratch, &rows, err));
    for (uint32_t call = 0; call < window->routine_count; call++) {
        Work work = work_for(op, call, err);
        TRY(routine_limit_rows(&work, &rows));
    }

    TRY(batch_alloc(op->shared->node->outputs.count, rows.count, op->scratch, out, err));
    for (uint32_t i = 0; i < out->column_count; i++) {
        uint32_t position = window->output_positions[i];
        if (position < window->routine_count) {
            Work work = work_for(op, position, err);
            TRY(routine_compute(&work, &rows, &out->columns[i]));
        } else {
            const uint64_t *first_row = piece->rows + reader->done * window->sort.row_words;
            TRY(sort_read_output(&window->sort, position - window->routine_count, first_row,
                                 rows.count, op->scratch, &out->columns[i], err));
        }
    }
    reader->done += rows.count;
    *step = STEP_HAS_MORE;
    return true;
}

const SourceOps window_source = {
    .begin = begin, .init_local = init_local, .open_morsel = open_morsel, .next = next};
