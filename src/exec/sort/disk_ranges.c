#include "exec/sort/disk_ranges.h"

#include "base/arena_lock.h"
#include "exec/allowance.h"

// A full store holds at least this much for each range, which keeps reads long and lists short.
#define STORE_BYTES_PER_RANGE (128 * KIB)
// What a split aims at. Smaller ranges would sort a little faster, but cut more extents in two.
#define WANTED_RANGE_BYTES (8 * MIB)

enum {
    MIN_SPLIT_BITS = 3, // Fewer splitters would all move to the end of a window's partition.
    SAMPLED_EXTENTS_PER_RANGE = 2,
    NARROW_ROW_BYTES = 64,
};

// What a task writes in one pass over the rows.
typedef struct RangeWriter {
    RowWriter *rows;
    SpilledRows *targets; // One for each of the pass's ranges.
} RangeWriter;

// The first pass divides the input, and each later one a range that is too large.
typedef struct SortPasses {
    RowForm form;
    pthread_mutex_t lock; // For choosing the first splitters.
    Arena *arena;         // Holds `splitters`.
    Splitters splitters;
    DiskRange source; // It has no rows in the first pass.
    atomic_uint next_extent;
    bool has_run;
    DiskRanges waiting; // Not yet known to be small enough. The lowest is last.
    uint64_t settled_rows;
} SortPasses;

bool disk_ranges_init(Sort *sort, const Operator *shared, Error *err) {
    Arena *arena = shared->arena;
    SortPasses *passes = arena_alloc(arena, sizeof *passes, err);
    TRY(sort->passes = passes);
    passes->source.ends_partition = true;
    passes->form.words = sort->row_words;
    TRY(row_form_add_strings(&passes->form, SORT_KEY_OFFSET, row_shape(&sort->key), arena, err));
    TRY(row_form_add_strings(&passes->form, sort->payload_offset, row_shape(&sort->payload), arena,
                             err));
    TRY(passes->arena = arena_child(arena, NULL, err));
    return arena_lock_init(arena, &passes->lock, err);
}

bool disk_ranges_are_used(const Sort *sort) {
    return sort->passes->splitters.bits > 0;
}

const RowForm *disk_ranges_form(const Sort *sort) {
    return &sort->passes->form;
}

// ---- Sizes

// What a range takes while it is sorted and handed on.
static uint64_t working_bytes(const Sort *sort, const SpilledRows *rows) {
    return rows->bytes + rows->row_count * (2 * sizeof(SortEntry) + sort->reader_row_bytes);
}

// However little memory there is, a batch of narrow rows fits.
static size_t max_range_bytes(const Op *op) {
    size_t batch_rows = MIN(op->shared->options->morsel_rows, BATCH_MAX_ROWS);
    return MAX(op_allowance(op) / 3, batch_rows * NARROW_ROW_BYTES);
}

static unsigned split_bits(const Op *op, uint64_t wanted_ranges) {
    unsigned affordable = bit_width(op_allowance(op) / STORE_BYTES_PER_RANGE / 2);
    return MAX(MIN(MIN(log2_up(wanted_ranges), affordable), MAX_RANGE_BITS), MIN_SPLIT_BITS);
}

// Whether the rows that follow `count` others are all unwanted.
static bool is_beyond_limit(const Sort *sort, uint64_t count) {
    return count >= sort->limit && sort->order.partition_steps == 0 && !sort->keeps_ties;
}

// ---- Writing

static bool split_by_store(const Sort *sort, SortTask *task, unsigned bits, Error *err) {
    SortPasses *passes = sort->passes;
    Splitters splitters;
    TRY(sort_choose_splitters(sort, &task, 1, bits, passes->arena, &splitters, err));
    TRY(splitters_keep_text(&splitters, row_shape(&sort->key), passes->arena, err));
    passes->splitters = splitters;
    return true;
}

static bool choose_first_splitters(const Op *op, SortTask *task, Error *err) {
    const Sort *sort = op->global;
    unsigned bits = split_bits(op, divide_up(task->row_count, SAMPLES_PER_RANGE));
    pthread_mutex_lock(&sort->passes->lock);
    bool ok = disk_ranges_are_used(sort) || split_by_store(sort, task, bits, err);
    pthread_mutex_unlock(&sort->passes->lock);
    return ok;
}

static size_t range_count(const SortPasses *passes) {
    return (size_t)1 << passes->splitters.bits;
}

static bool open_writer(const Op *op, SortTask *task, Error *err) {
    if (task->writer) return true;
    const SortPasses *passes = ((const Sort *)op->global)->passes;
    if (!task->file) {
        TRY(task->writer_arena = arena_child(task->arena, NULL, err));
        TRY(operator_spill_file(op->shared, task->arena, &task->file, err));
    }
    Arena *arena = task->writer_arena;
    RangeWriter *writer = arena_alloc(arena, sizeof *writer, err);
    TRY(task->writer = writer);
    TRY(writer->targets = arena_array(arena, range_count(passes), sizeof(SpilledRows), err));
    return row_writer_new(&passes->form, task->file, arena, &writer->rows, err);
}

static bool write_ranges(const Op *op, const SortTask *task, Error *err) {
    const Sort *sort = op->global;
    const RangeWriter *writer = task->writer;
    uint64_t earlier_rows = 0;
    for (size_t range = 0; range < range_count(sort->passes); range++) {
        if (is_beyond_limit(sort, earlier_rows)) break;
        SpilledRows *target = &writer->targets[range];
        earlier_rows += target->row_count;
        for (Chunk *chunk = partitions_chunks(task->ranges, range); chunk; chunk = chunk->next) {
            size_t count = chunk->word_count / sort->row_words;
            TRY(op_check_cancelled(op, err));
            TRY(row_writer_add(writer->rows, chunk->words, count, target, err));
            earlier_rows += count;
        }
    }
    return row_writer_flush(writer->rows, err);
}

bool disk_ranges_spill(const Op *op, SortTask *task, Error *err) {
    const Sort *sort = op->global;
    const Splitters *splitters = &sort->passes->splitters;
    if (task->row_count == 0) return true;
    TRY(choose_first_splitters(op, task, err) && open_writer(op, task, err));
    TRY(partitions_new(splitters->bits, sort->row_words, task->store_arena, &task->ranges, err));
    while (task->row_count > 0)
        TRY(op_check_cancelled(op, err) && sort_move_some_rows(sort, splitters, task, err));
    return write_ranges(op, task, err) && sort_empty_store(sort, task, err);
}

// ---- Splitting a range

static bool read_extent(const Op *op, const SpillExtent *extent, uint64_t **rows, Error *err) {
    const Sort *sort = op->global;
    TRY(op_check_cancelled(op, err));
    arena_reset(op->scratch);
    TRY(*rows = arena_buffer(op->scratch, extent->bytes, 1, err));
    return spill_extent_read(extent, &sort->passes->form, *rows, err);
}

// Stores about `wanted` of the rows, from `extent_count` places that lie evenly among them.
static bool store_sample(const Op *op, const SpilledRows *source, uint64_t wanted,
                         uint64_t extent_count, SortTask *task, Error *err) {
    const Sort *sort = op->global;
    uint64_t spacing = MAX(source->row_count / MIN(extent_count, wanted), 1);
    uint64_t passed_rows = 0;
    for (uint32_t i = 0; i < source->extents.count; i++) {
        const SpillExtent *extent = &source->extents.items[i];
        passed_rows += extent->row_count;
        uint64_t places = passed_rows / spacing - (passed_rows - extent->row_count) / spacing;
        if (places == 0) continue;
        uint64_t *rows;
        TRY(read_extent(op, extent, &rows, err));
        size_t count = MIN(places * divide_up(wanted, extent_count), extent->row_count);
        for (size_t taken = 0; taken < count; taken++) {
            size_t start = taken * extent->row_count / count;
            size_t end = (taken + 1) * extent->row_count / count;
            size_t place = start + (hash_word(passed_rows + taken) >> 32) % (end - start);
            uint64_t *row = rows + place * sort->row_words;
            row[0] &= SEQUENCE_MASK;
            TRY(sort_store(sort, task, row, 1, err));
        }
    }
    return true;
}

static bool begin_split(const Op *op, DiskRange source, Error *err) {
    const Sort *sort = op->global;
    SortPasses *passes = sort->passes;
    SortTask *task = sort->tasks[0];
    passes->source = source;
    passes->next_extent = 0;
    arena_release(passes->arena);

    size_t wanted_bytes = MIN(max_range_bytes(op) / 2, WANTED_RANGE_BYTES);
    unsigned bits = split_bits(op, divide_up(working_bytes(sort, &source.rows), wanted_bytes));
    uint64_t affordable_rows = max_range_bytes(op) / (source.rows.bytes / source.rows.row_count);
    uint64_t sample_rows = MAX(MIN((uint64_t)SAMPLES_PER_RANGE << bits, affordable_rows), 2);
    TRY(store_sample(op, &source.rows, sample_rows, (uint64_t)SAMPLED_EXTENTS_PER_RANGE << bits,
                     task, err));
    return split_by_store(sort, task, bits, err) && sort_empty_store(sort, task, err);
}

static bool split_extent(const Op *op, SortTask *task, const SpillExtent *extent, Error *err) {
    const Sort *sort = op->global;
    uint64_t *rows;
    TRY(read_extent(op, extent, &rows, err));
    size_t range;
    if (splitters_find_only_range(&sort->passes->splitters, rows, sort->row_words,
                                  extent->row_count, &range))
        return spilled_rows_add(&task->writer->targets[range], *extent, task->writer_arena, err);
    TRY(sort_store(sort, task, rows, extent->row_count, err));
    bool is_full = sort_store_bytes(task) > MAX(op_allowance(op), max_range_bytes(op));
    return !is_full || disk_ranges_spill(op, task, err);
}

static bool run_pass(Op *op, uint64_t index, Error *err) {
    const Sort *sort = op->global;
    SortPasses *passes = sort->passes;
    SortTask *task = sort->tasks[index];
    const SpilledRows *source = &passes->source.rows;
    TRY(open_writer(op, task, err));
    for (uint32_t i = passes->next_extent++; i < source->extents.count; i = passes->next_extent++)
        TRY(split_extent(op, task, &source->extents.items[i], err));
    return disk_ranges_spill(op, task, err);
}

// ---- Between passes

// The lists are what a spilled sort still holds, so they get no room to grow.
static bool collect_rows(const Sort *sort, size_t range, Arena *arena, SpilledRows *out,
                         Error *err) {
    for (uint32_t i = 0; i < sort->task_count; i++)
        out->extents.capacity += sort->tasks[i]->writer->targets[range].extents.count;
    TRY(out->extents.items = arena_array(arena, out->extents.capacity, sizeof(SpillExtent), err));
    for (uint32_t i = 0; i < sort->task_count; i++)
        TRY(spilled_rows_append(out, &sort->tasks[i]->writer->targets[range], arena, err));
    return true;
}

// Puts the pass's ranges in place of its source. Only the source knows whether the partition of
// its last rows goes on.
static bool end_pass(const Sort *sort, Arena *arena, Error *err) {
    SortPasses *passes = sort->passes;
    bool is_last = true;
    bool ends_partition = passes->source.ends_partition;
    for (size_t number = range_count(passes); number-- > 0;) {
        if (!is_last) ends_partition |= passes->splitters.items[number].ends_partition;
        DiskRange range = {.ends_partition = ends_partition};
        TRY(collect_rows(sort, number, arena, &range.rows, err));
        if (range.rows.row_count == 0) continue;
        range.is_indivisible =
            range.rows.row_count == 1 || range.rows.row_count == passes->source.rows.row_count;
        TRY(ARRAY_PUSH(arena, &passes->waiting, range, err));
        is_last = ends_partition = false;
    }
    for (uint32_t i = 0; i < sort->task_count; i++) {
        sort->tasks[i]->writer = NULL;
        arena_release(sort->tasks[i]->writer_arena);
    }
    return true;
}

// A window's partition that one task can hold is better off in one range.
static bool join_small_partitions(const Op *op, DiskRanges *ranges, Error *err) {
    uint32_t kept = 0;
    for (uint32_t start = 0, end = 0; start < ranges->count; start = end) {
        uint64_t bytes = 0;
        do
            bytes += working_bytes(op->global, &ranges->items[end++].rows);
        while (end < ranges->count && !ranges->items[end - 1].ends_partition);
        bool joins = bytes <= max_range_bytes(op);
        ranges->items[kept++] = ranges->items[start];
        for (uint32_t i = start + 1; i < end; i++) {
            DiskRange range = ranges->items[i];
            if (joins) {
                DiskRange *joined = &ranges->items[kept - 1];
                TRY(spilled_rows_append(&joined->rows, &range.rows, op->shared->arena, err));
                joined->ends_partition = range.ends_partition;
            } else {
                ranges->items[kept++] = range;
            }
        }
    }
    ranges->count = kept;
    return true;
}

bool disk_ranges_finish(const Op *op, FinishPhase *phase, Error *err) {
    Sort *sort = op->global;
    SortPasses *passes = sort->passes;
    const FinishPhase pass = {.count = sort->task_count, .run = run_pass};
    if (!passes->has_run) {
        passes->has_run = true;
        *phase = pass;
        return true;
    }
    TRY(end_pass(sort, op->shared->arena, err));
    while (passes->waiting.count > 0 && !is_beyond_limit(sort, passes->settled_rows)) {
        DiskRange range = passes->waiting.items[--passes->waiting.count];
        if (!range.is_indivisible && working_bytes(sort, &range.rows) > max_range_bytes(op)) {
            *phase = pass;
            return begin_split(op, range, err);
        }
        passes->settled_rows += range.rows.row_count;
        TRY(ARRAY_PUSH(op->shared->arena, &sort->disk_ranges, range, err));
    }
    return join_small_partitions(op, &sort->disk_ranges, err);
}

// ---- Reading

bool disk_range_load(const Op *op, const DiskRange *range, RangeBuffers *buffers, Error *err) {
    const Sort *sort = op->global;
    const SpilledRows *rows = &range->rows;
    size_t padding_bytes = rows->extents.count * sizeof(uint64_t);
    TRY(region_reserve(&buffers->loaded, rows->bytes + padding_bytes, 0, err));
    TRY(sort_reserve_entries(&buffers->entries, rows->row_count, err));
    uint64_t *words = buffers->loaded.data;
    SortEntry *entry = buffers->entries.data;
    for (uint32_t i = 0; i < rows->extents.count; i++) {
        const SpillExtent *extent = &rows->extents.items[i];
        TRY(op_check_cancelled(op, err));
        TRY(spill_extent_read(extent, &sort->passes->form, words, err));
        for (size_t row = 0; row < extent->row_count; row++)
            entry++->row = words + row * sort->row_words;
        words += divide_up(extent->bytes, sizeof(uint64_t));
    }
    return true;
}
