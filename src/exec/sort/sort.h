// ORDER BY is a sample sort. Tasks store their rows; a sample picks ranges that each fit the cache;
// the rows move to their ranges' partitions; and each partition is sorted by one task and streamed
// on as a morsel. With a limit, a task keeps only the first rows so far and drops later ones as
// they come. If the rows do not fit in memory, the ranges are on disk (disk_ranges.h).
//
// sort_sink.c takes the rows, sort_source.c gives them, and this is what they share. A window has
// the same sink and a source of its own.
#pragma once

#include "base/region.h"
#include "exec/operator.h"
#include "exec/rows/partitions.h"
#include "exec/sort/splitters.h"
#include "exec/sort/text_cache.h"

enum { SAMPLES_PER_RANGE = 16, MAX_RANGE_BITS = 12 };

typedef struct SortTask {
    Arena *arena;
    Account store_account;            // Of the next two.
    Arena *store_arena, *spare_arena; // The first holds `store`, `ranges` and the rows' text.
    Partitions *store;                // All in the first partition.
    TextCache key_texts;
    uint64_t row_count;
    Partitions *ranges;
    struct Cutoffs *cutoffs; // With a limit, once some rows are known to be beyond it.
    uint64_t next_trim_rows;
    uint64_t morsel, sequence;

    SpillFile *file; // NULL until the task spills.
    Arena *writer_arena;
    struct RangeWriter *writer;
} SortTask;

typedef struct DiskRange {
    SpilledRows rows;
    bool ends_partition; // Of a window.
    bool is_indivisible;
} DiskRange;

typedef ARRAY(DiskRange) DiskRanges;

// Where a task sorts one range after another.
typedef struct RangeBuffers {
    Region entries;
    Region loaded; // The rows of a range on disk, with their text.
} RangeBuffers;

typedef struct SortOutput {
    bool is_key;
    uint32_t field;
} SortOutput;

typedef struct SortRequest {
    const SortKey *keys;
    uint32_t key_count;
    uint32_t partition_key_count; // The first keys. Only a large partition spans several ranges.
    ColumnList outputs;
    uint64_t limit;  // Rows of a partition beyond this many may be dropped.
    bool keeps_ties; // But not the peers of one that is kept.
} SortRequest;

// A row is its sequence number, its key, and the outputs that the key does not hold.
typedef struct Sort {
    uint64_t limit;
    bool keeps_ties;
    RowLayout key, payload;
    uint32_t *key_positions, *payload_positions; // In the input.
    size_t payload_offset, row_words;
    Order order;
    SortOutput *outputs;
    struct Threshold *threshold; // For the scans below, or NULL.
    uint32_t threshold_output;   // The first key.

    SortTask **tasks;
    uint32_t task_count;
    unsigned range_bits; // 0 if the rows stay in the stores, as one range.
    Splitters splitters;

    size_t reader_row_bytes; // What the source needs for each row of a range, besides its entries.
    struct SortPasses *passes;
    DiskRanges disk_ranges; // If there are any, they hold all the rows.
} Sort;

MUST_USE bool sort_init(Sort *sort, const Operator *shared, const SortRequest *request, Error *err);

MUST_USE bool sort_task_init(SortTask *task, const Op *op, Error *err);

// Its operator's global state starts with a Sort, and each task's with a SortTask.
extern const SinkOps sort_sink;
extern const SourceOps sort_source;

// Makes room to sort `count` entries.
MUST_USE bool sort_reserve_entries(Region *region, size_t count, Error *err);

// Sorts the rows of some lists of chunks. The entries are at the start of `region`.
MUST_USE bool sort_chunks(const Sort *sort, const Chunk *const *lists, size_t list_count,
                          Region *region, size_t *count, Error *err);

// Copies the entries' rows next to each other.
void sort_gather(const Sort *sort, const SortEntry *entries, size_t count, uint64_t *rows);

// Packs a batch as adjacent rows in `arena`, which borrow its text. Those beyond the limit may be
// left out.
MUST_USE bool sort_pack(Op *op, const Batch *in, Arena *arena, uint64_t **rows, uint32_t *count,
                        Error *err);

// Copies the rows' long text to `heap`, which is the same for all that the task holds.
MUST_USE bool sort_keep_text(const Sort *sort, SortTask *task, uint64_t *rows, size_t count,
                             Arena *heap, Error *err);

// Adds rows to the task's store, with their text.
MUST_USE bool sort_store(const Sort *sort, SortTask *task, uint64_t *rows, size_t count,
                         Error *err);

static inline size_t sort_store_bytes(const SortTask *task) {
    return atomic_load_explicit(&task->store_account.used_bytes, memory_order_relaxed);
}

// Frees the store's rows, and the cutoffs with them.
MUST_USE bool sort_empty_store(const Sort *sort, SortTask *task, Error *err);

// Samples the tasks' stores, which hold at least one row. The splitters borrow their text.
MUST_USE bool sort_choose_splitters(const Sort *sort, SortTask *const *tasks, uint32_t task_count,
                                    unsigned bits, Arena *arena, Splitters *out, Error *err);

// Moves some of the rows from the task's store to its ranges.
MUST_USE bool sort_move_some_rows(const Sort *sort, const Splitters *splitters, SortTask *task,
                                  Error *err);

MUST_USE bool range_buffers_init(RangeBuffers *buffers, Arena *arena, Error *err);

// The rest is for when the sink has finished.
static inline bool sort_is_on_disk(const Sort *sort) {
    return sort->disk_ranges.count > 0;
}

size_t sort_range_count(const Sort *sort);
size_t sort_range_rows(const Sort *sort, size_t range);
bool sort_range_ends_partition(const Sort *sort, size_t range);

// Leaves the range's entries in order in `buffers`.
MUST_USE bool sort_range(const Op *op, size_t range, RangeBuffers *buffers, size_t *count,
                         Error *err);

// A range on disk stays, and can be sorted again.
void sort_free_range(const Sort *sort, size_t range);

// Undoes the flips that made descending keys sort, so that they read back.
void sort_unflip_keys(const Sort *sort, uint64_t *rows, size_t count);

// Reads one of the request's outputs from adjacent rows, unflipped.
MUST_USE bool sort_read_output(const Sort *sort, uint32_t output, const uint64_t *rows,
                               uint32_t count, Arena *scratch, Vector *out, Error *err);

// The same for the first `column_count` of them.
MUST_USE bool sort_read(const Sort *sort, const uint64_t *rows, uint32_t count,
                        uint32_t column_count, Arena *scratch, Batch *out, Error *err);

void sort_describe(const Operator *shared, Facts *out);
