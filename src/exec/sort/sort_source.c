// The half of ORDER BY that sorts each range and gives its rows.
#include "exec/sort/sort.h"

typedef struct SortReader {
    Region entries;
    const Chunk **lists; // One for each task of the sink.
    size_t next_row, row_count;
} SortReader;

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    UNUSED(err);
    *morsel_count = (uint64_t)1 << ((const Sort *)shared->global)->range_bits;
    return true;
}

static bool init_local(Op *op, Error *err) {
    const Sort *sort = op->global;
    SortReader *reader = arena_alloc(op->arena, sizeof *reader, err);
    TRY(op->local = reader);
    TRY(reader->lists = arena_array(op->arena, sort->task_count, sizeof(Chunk *), err));
    return region_init(&reader->entries, op->arena, err);
}

static Partitions *ranges_of(const Sort *sort, uint32_t task) {
    return sort->range_bits > 0 ? sort->tasks[task]->ranges : sort->tasks[task]->store;
}

static bool open_morsel(Op *op, Error *err) {
    const Sort *sort = op->global;
    SortReader *reader = op->local;
    for (uint32_t i = 0; i < sort->task_count; i++)
        reader->lists[i] = partitions_chunks(ranges_of(sort, i), op->morsel);
    reader->next_row = 0;
    return sort_chunks(sort, reader->lists, sort->task_count, &reader->entries, &reader->row_count,
                       err);
}

// Undoes the flips that made descending keys sort, so that they read back.
static void unflip_keys(const Sort *sort, uint64_t *rows, size_t count) {
    for (size_t word = 0; word < sort->key.words.count; word++) {
        uint64_t flip = sort->key.words.items[word].flip;
        for (size_t i = 0; flip != 0 && i < count; i++)
            rows[i * sort->row_words + SORT_KEY_OFFSET + word] ^= flip;
    }
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    const Sort *sort = op->global;
    SortReader *reader = op->local;
    uint32_t count = MIN(reader->row_count - reader->next_row, op->shared->options->batch_rows);
    if (count == 0) {
        for (uint32_t i = 0; i < sort->task_count; i++)
            partitions_free(ranges_of(sort, i), op->morsel);
        return true;
    }
    const SortEntry *entries = reader->entries.data;
    uint64_t *rows;
    TRY(sort_gather(sort, entries + reader->next_row, count, op->scratch, &rows, err));
    reader->next_row += count;
    unflip_keys(sort, rows, count);

    *step = STEP_HAS_MORE;
    TRY(batch_alloc(op->shared->node->outputs.count, count, op->scratch, out, err));
    for (uint32_t i = 0; i < out->column_count; i++) {
        SortOutput output = sort->outputs[i];
        size_t offset = output.is_key ? SORT_KEY_OFFSET : sort->payload_offset;
        RowSpan span = {.first = rows + offset, .stride = sort->row_words, .count = count};
        TRY(rows_read(output.is_key ? &sort->key : &sort->payload, output.field, span, op->scratch,
                      &out->columns[i], err));
    }
    return true;
}

const SourceOps sort_source = {
    .begin = begin, .init_local = init_local, .open_morsel = open_morsel, .next = next};
