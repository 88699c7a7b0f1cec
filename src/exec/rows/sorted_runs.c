#include "exec/rows/sorted_runs.h"

#include "base/region.h"
#include "exec/allowance.h"
#include "exec/sort/order.h"
#include "expr/aggregates/state/keys.h"

// About what a reader holds.
#define READER_BYTES (128 * KIB)

enum { MIN_RUNS_MERGED = 4 };

// The first row of an extent.
typedef struct Fence {
    uint64_t index, word;
} Fence;

struct SortedRun {
    const RowForm *form;
    SpilledRows rows;
    ARRAY(Fence) fences;
};

// Its runs share a file, which goes with the arena.
typedef struct Level {
    Arena *arena;
    RowWriter *writer; // NULL while the level is empty.
    RunList runs;
    struct Level *above;
} Level;

struct SortedRuns {
    const RowForm *form;
    bool has_key;
    const Order *order; // Optional.
    uint32_t level_runs;
    Arena *arena;
    Level *lowest;
};

struct RunReader {
    const SortedRun *run;
    Region extent;
    size_t first, count; // The rows that it holds.
};

// ---- Reading

bool run_reader_new(Arena *arena, RunReader **out, Error *err) {
    TRY(*out = arena_alloc(arena, sizeof **out, err));
    return region_init(&(*out)->extent, arena, err);
}

void run_reader_open(RunReader *reader, const SortedRun *run) {
    reader->run = run;
    reader->first = reader->count = 0;
}

size_t run_reader_count(const RunReader *reader) {
    return reader->run->rows.row_count;
}

// The last extent that starts below the word of `bound`, or else not after its index.
static uint32_t find_extent(const SortedRun *run, Fence bound, bool by_word) {
    uint32_t low = 0;
    for (uint32_t high = run->fences.count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        Fence fence = run->fences.items[middle];
        if (by_word ? fence.word < bound.word : fence.index <= bound.index)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static bool load_extent(RunReader *reader, uint32_t number, Error *err) {
    const SortedRun *run = reader->run;
    size_t first = run->fences.items[number].index;
    if (reader->count > 0 && reader->first == first) return true;
    const SpillExtent *extent = &run->rows.extents.items[number];
    reader->count = 0;
    TRY(region_reserve(&reader->extent, extent->bytes, 0, err));
    TRY(spill_extent_read(extent, run->form, reader->extent.data, err));
    reader->first = first;
    reader->count = extent->row_count;
    return true;
}

static const uint64_t *held_row(const RunReader *reader, size_t offset) {
    return (const uint64_t *)reader->extent.data + offset * reader->run->form->words;
}

bool run_reader_get(RunReader *reader, size_t index, const uint64_t **out, Error *err) {
    if (UNLIKELY(index - reader->first >= reader->count))
        TRY(load_extent(reader, find_extent(reader->run, (Fence){.index = index}, false), err));
    *out = held_row(reader, index - reader->first);
    return true;
}

bool run_reader_search(RunReader *reader, uint64_t word, size_t *out, Error *err) {
    TRY(load_extent(reader, find_extent(reader->run, (Fence){.word = word}, true), err));
    size_t low = 0;
    for (size_t high = reader->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (*held_row(reader, middle) < word)
            low = middle + 1;
        else
            high = middle;
    }
    *out = reader->first + low;
    return true;
}

// ---- Writing

typedef struct RunWriter {
    Level *level;
    SortedRun *run;
    uint64_t row_count;
} RunWriter;

// Starts a run in `*place`, which is made a level if it is none.
static bool start_run(SortedRuns *runs, Level **place, const Op *op, RunWriter *out, Error *err) {
    if (!*place) {
        TRY(*place = arena_alloc(runs->arena, sizeof **place, err));
        TRY((*place)->arena = arena_child(runs->arena, NULL, err));
    }
    Level *level = *place;
    if (!level->writer) {
        SpillFile *file;
        TRY(operator_spill_file(op->shared, level->arena, &file, err));
        TRY(row_writer_new(runs->form, file, level->arena, &level->writer, err));
    }
    *out = (RunWriter){.level = level, .run = arena_alloc(level->arena, sizeof(SortedRun), err)};
    TRY(out->run);
    out->run->form = runs->form;
    return ARRAY_PUSH(level->arena, &level->runs, out->run, err);
}

static inline bool write_row(RunWriter *writer, const uint64_t *row, const Op *op, Error *err) {
    SortedRun *run = writer->run;
    TRY(row_writer_add(writer->level->writer, row, 1, &run->rows, err));
    Fence fence = {.index = writer->row_count++, .word = row[0]};
    // An extent is listed when a row no longer fits it, so that row is the first of the next.
    if (LIKELY(run->fences.count > run->rows.extents.count)) return true;
    return op_check_cancelled(op, err) &&
           ARRAY_PUSH(writer->level->arena, &run->fences, fence, err);
}

static bool end_run(const RunWriter *writer, Error *err) {
    TRY(row_writer_flush(writer->level->writer, err));
    assert(writer->run->fences.count == writer->run->rows.extents.count);
    return true;
}

// ---- Merging

typedef struct Cursor {
    const uint64_t *row;
    RunReader *reader;
    size_t index;
} Cursor;

static inline bool comes_before(const SortedRuns *runs, const uint64_t *a, const uint64_t *b) {
    if (runs->order) return order_compare(runs->order, runs->order->steps.count, a, b) < 0;
    if (!runs->has_key) return a[0] < b[0];
    uint32_t key = runs->form->strings.items[0];
    int order = key_compare((const String *)(a + key), (const String *)(b + key));
    return order != 0 ? order < 0 : a[0] < b[0];
}

static void sift_down(const SortedRuns *runs, Cursor *heap, size_t count, size_t at) {
    Cursor moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count) child += comes_before(runs, heap[child + 1].row, heap[child].row);
        if (!comes_before(runs, heap[child].row, moved.row)) break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static bool merge_into(SortedRuns *runs, const SortedRun *const *inputs, size_t count,
                       Level **place, const Op *op, Error *err) {
    Arena *arena = arena_child(op->scratch, NULL, err);
    Cursor *heap = arena ? arena_array(arena, count, sizeof *heap, err) : NULL;
    TRY(heap);
    for (size_t i = count; i-- > 0;) {
        TRY(run_reader_new(arena, &heap[i].reader, err));
        run_reader_open(heap[i].reader, inputs[i]);
        TRY(run_reader_get(heap[i].reader, 0, &heap[i].row, err));
        sift_down(runs, heap, count, i);
    }
    RunWriter writer;
    TRY(start_run(runs, place, op, &writer, err));
    while (count > 0) {
        TRY(write_row(&writer, heap->row, op, err));
        if (++heap->index < run_reader_count(heap->reader))
            TRY(run_reader_get(heap->reader, heap->index, &heap->row, err));
        else
            *heap = heap[--count];
        sift_down(runs, heap, count, 0);
    }
    arena_release(arena);
    return end_run(&writer, err);
}

static uint32_t most_runs_merged(const Op *op) {
    return (uint32_t)MIN(MAX(op_allowance(op) / 4 / READER_BYTES, MIN_RUNS_MERGED),
                         MAX_RUNS_MERGED);
}

static void empty_level(Level *level) {
    arena_release(level->arena);
    *level = (Level){.arena = level->arena, .above = level->above};
}

bool sorted_runs_new(const RowForm *form, bool has_key, uint32_t level_runs, Arena *arena,
                     SortedRuns **out, Error *err) {
    TRY(*out = arena_alloc(arena, sizeof **out, err));
    **out =
        (SortedRuns){.form = form, .has_key = has_key, .level_runs = level_runs, .arena = arena};
    return true;
}

void sorted_runs_set_order(SortedRuns *runs, const Order *order) {
    runs->order = order;
}

bool sorted_runs_add(SortedRuns *runs, const SortEntry *rows, size_t count, const Op *op,
                     Error *err) {
    enum { PREFETCH_ROWS = 8 };
    if (count == 0) return true;
    RunWriter writer;
    TRY(start_run(runs, &runs->lowest, op, &writer, err));
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_ROWS < count) __builtin_prefetch(rows[i + PREFETCH_ROWS].row);
        TRY(write_row(&writer, rows[i].row, op, err));
    }
    TRY(end_run(&writer, err));

    uint32_t full = MIN(runs->level_runs, most_runs_merged(op));
    for (Level *level = runs->lowest; level->runs.count >= full; level = level->above) {
        TRY(merge_into(runs, level->runs.items, level->runs.count, &level->above, op, err));
        empty_level(level);
    }
    return true;
}

bool sorted_runs_list(const SortedRuns *runs, Arena *arena, RunList *list, Error *err) {
    for (const Level *level = runs->lowest; level; level = level->above)
        for (uint32_t i = 0; i < level->runs.count; i++)
            TRY(ARRAY_PUSH(arena, list, level->runs.items[i], err));
    return true;
}

bool sorted_runs_merge(SortedRuns *runs, RunList others, const Op *op, const SortedRun **out,
                       Error *err) {
    RunList queue = {0};
    TRY(sorted_runs_list(runs, runs->arena, &queue, err));
    for (uint32_t i = 0; i < others.count; i++)
        TRY(ARRAY_PUSH(runs->arena, &queue, others.items[i], err));
    assert(queue.count > 0);
    Level *last = NULL;
    for (uint32_t first = 0, count; first + 1 < queue.count; first += count) {
        count = MIN(queue.count - first, most_runs_merged(op));
        TRY(merge_into(runs, queue.items + first, count, &last, op, err));
        TRY(ARRAY_PUSH(runs->arena, &queue, last->runs.items[last->runs.count - 1], err));
    }
    *out = queue.items[queue.count - 1];
    for (Level *level = runs->lowest; last && level; level = level->above)
        empty_level(level);
    return true;
}
