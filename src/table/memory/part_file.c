#include "table/memory/part_file.h"

struct PartFile {
    SharedArena *shared;
    SpillFile *file;
};

typedef struct Range {
    SpillFile *file;
    uint64_t offset, bytes;
} Range;

bool part_file_new(SpillSpace *space, Arena *holder, PartFile **out, Error *err) {
    SharedArena *shared = shared_new(holder, err);
    PartFile *file = shared ? arena_alloc(&shared->arena, sizeof *file, err) : NULL;
    TRY(file && spill_file_new(space, NULL, &shared->arena, &file->file, err));
    file->shared = shared;
    *out = file;
    return true;
}

bool part_file_hold(PartFile *file, Arena *holder, Error *err) {
    return shared_hold(file->shared, holder, err);
}

static void discard(void *context) {
    const Range *range = context;
    if (range->bytes > 0) spill_file_discard(range->file, range->offset, range->bytes);
}

static bool write_pieces(SpillFile *file, const Vector *column, Arena *scratch,
                         SpilledBatch *pieces, Error *err) {
    for (uint32_t first = 0; first < column->value_count; first += BATCH_MAX_ROWS) {
        Vector slice;
        Batch piece = {&slice, 1, MIN(column->value_count - first, BATCH_MAX_ROWS)};
        arena_reset(scratch);
        TRY(vector_slice(column, first, piece.row_count, scratch, &slice, err));
        TRY(spilled_batch_write(&piece, file, scratch, pieces++, err));
    }
    return true;
}

bool part_file_write(PartFile *file, const Vector *column, Arena *arena, Arena *scratch,
                     const SpilledBatch **out, Error *err) {
    size_t piece_count = divide_up(column->value_count, BATCH_MAX_ROWS);
    SpilledBatch *pieces = arena_array(arena, piece_count, sizeof *pieces, err);
    Range *range = arena_alloc(arena, sizeof *range, err);
    TRY(pieces && range && part_file_hold(file, arena, err) &&
        arena_defer(arena, discard, range, err));
    *range = (Range){.file = file->file, .offset = spill_file_size(file->file)};
    bool is_written = write_pieces(file->file, column, scratch, pieces, err);
    range->bytes = spill_file_size(file->file) - range->offset;
    *out = pieces;
    return is_written;
}
