// The half of ORDER BY that sorts each range and gives its rows.
#include "exec/sort/sort.h"

typedef struct SortReader {
    RangeBuffers buffers;
    size_t next_row, row_count;
} SortReader;

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    UNUSED(err);
    *morsel_count = sort_range_count(shared->global);
    return true;
}

static bool init_local(Op *op, Error *err) {
    SortReader *reader = arena_alloc(op->arena, sizeof *reader, err);
    TRY(op->local = reader);
    return range_buffers_init(&reader->buffers, op->arena, err);
}

static bool open_morsel(Op *op, Error *err) {
    SortReader *reader = op->local;
    reader->next_row = 0;
    return sort_range(op, op->morsel, &reader->buffers, &reader->row_count, err);
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    const Sort *sort = op->global;
    SortReader *reader = op->local;
    uint32_t count = MIN(reader->row_count - reader->next_row, op->shared->options->batch_rows);
    if (count == 0) {
        sort_free_range(sort, op->morsel);
        return true;
    }
    const SortEntry *entries = reader->buffers.entries.data;
    uint64_t *rows = arena_buffer(op->scratch, count, sort->row_words * sizeof *rows, err);
    TRY(rows);
    sort_gather(sort, entries + reader->next_row, count, rows);
    reader->next_row += count;
    sort_unflip_keys(sort, rows, count);
    *step = STEP_HAS_MORE;
    return sort_read(sort, rows, count, op->shared->node->outputs.count, op->scratch, out, err);
}

const SourceOps sort_source = {
    .begin = begin, .init_local = init_local, .open_morsel = open_morsel, .next = next};
