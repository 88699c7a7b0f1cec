// ORDER BY is a sample sort. Tasks store their rows; a sample picks ranges that each fit the cache;
// the rows move to their ranges' partitions; and each partition is sorted by one task and streamed
// on as a morsel. With a limit, a task keeps only the first rows so far and drops later ones as
// they come.
//
// sort_sink.c takes the rows, sort_source.c gives them, and this is what they share.
#pragma once

#include "base/region.h"
#include "exec/operator.h"
#include "exec/rows/partitions.h"
#include "exec/sort/order.h"

typedef struct SortTask {
    Arena *store_arena, *spare_arena; // The first holds `store` and the rows' text.
    Partitions *store;                // All in the first partition.
    uint64_t row_count;
    Partitions *ranges;
    const uint64_t *last_wanted; // With a limit: no row that comes after this one is needed.
    uint64_t morsel, sequence;
} SortTask;

typedef struct SortOutput {
    bool is_key;
    uint32_t field;
} SortOutput;

// A row is its sequence number, its key, and the outputs that the key does not hold.
typedef struct Sort {
    RowLayout key, payload;
    uint32_t *key_positions, *payload_positions; // In the input.
    size_t payload_offset, row_words;
    Order order;
    SortOutput *outputs;

    SortTask **tasks;
    uint32_t task_count;
    unsigned range_bits; // 0 if the rows stay in the stores, as one range.
    SortEntry *splitters;
} Sort;

extern const SinkOps sort_sink;
extern const SourceOps sort_source;

// Sorts the rows of some lists of chunks. The entries are at the start of `region`.
MUST_USE bool sort_chunks(const Sort *sort, const Chunk *const *lists, size_t list_count,
                          Region *region, size_t *count, Error *err);

// Copies the entries' rows next to each other.
MUST_USE bool sort_gather(const Sort *sort, const SortEntry *entries, size_t count, Arena *scratch,
                          uint64_t **rows, Error *err);
