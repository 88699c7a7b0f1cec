// Sorts a range join's build rows by some columns, and finds where other values fall among them.
// It is a sample sort whose steps are short and can run in parallel.
// Ownership: the arena given to `key_sort_init`.
#pragma once

#include "base/region.h"
#include "exec/join/range_tree.h"
#include "exec/operator.h"
#include "exec/sort/order.h"

// The rows that one call of a parallel step takes.
enum { RANGE_CHUNK_ROWS = 32 * BATCH_MAX_ROWS };

typedef enum SortStep { SORT_SAMPLE, SORT_COUNT, SORT_SCATTER, SORT_BUCKETS, SORT_DONE } SortStep;

// A column shares no word with another, so that it can be searched alone.
typedef struct SortColumn {
    RowLayout layout;
    Order order;   // Of this column alone.
    size_t offset; // In a key, in words.
} SortColumn;

typedef struct KeySort {
    ARRAY(SortColumn) columns;
    Order order;
    size_t key_words;
    uint32_t row_count;
    const uint8_t *is_left_out; // For each row.

    // The results. A rank is a place in the order, and no two rows share one.
    uint32_t rank_count;
    Region keys;  // By rank.
    Region rows;  // uint32_t, by rank.
    Region ranks; // uint32_t, by row.

    // If the first column has few values, a search looks among those alone, and stays in the cache.
    uint32_t leader_count;  // Otherwise 0.
    uint32_t *leader_ranks; // The first rank with each value, and then `rank_count`.
    uint64_t *leader_keys;

    SortStep step;
    Region unsorted; // Rows as exec/sort/order.h has them.
    Region entries, buckets;
    unsigned bucket_bits;
    SortEntry *splitters;
    uint32_t *offsets; // For each chunk, and within it for each bucket.
    Arena *arena;
} KeySort;

// Adds a column that orders the rows which tie on the earlier ones. Unless it `holds_nulls`, rows
// with a NULL in it must be left out. `sort` starts zeroed.
MUST_USE bool key_sort_add_column(KeySort *sort, Type type, bool holds_nulls, Arena *arena,
                                  Error *err);

static inline bool key_sort_holds_nulls(const KeySort *sort, uint32_t column) {
    return sort->columns.items[column].layout.fields[0].column.bounds.may_be_null;
}

// Follows the last column. From here on `sort` must stay where it is.
MUST_USE bool key_sort_init(KeySort *sort, uint32_t row_count, const uint8_t *is_left_out,
                            Arena *arena, Error *err);

// Stores a column's values for rows `first` and on; different rows may be stored at once. Long text
// is copied to `heap`, or borrowed if there is none.
MUST_USE bool key_sort_store(KeySort *sort, uint32_t column, uint32_t first, const Vector *values,
                             uint32_t count, Arena *scratch, Arena *heap, Error *err);

// Once all is stored, these two take turns: the first runs alone and says for how many indexes the
// second must be called, in parallel. None means that the results are ready.
MUST_USE bool key_sort_advance(KeySort *sort, uint64_t *count, Error *err);
MUST_USE bool key_sort_run(KeySort *sort, uint64_t index, Arena *scratch, Error *err);

typedef struct SortSearch {
    uint32_t column;
    const Vector *values;
    uint32_t count;
    // For each value, the ranks to look among, whose rows tie on the earlier columns. NULL for the
    // first column.
    const Extent *within;
    bool counts_equal;
} SortSearch;

// For each value, the rank that follows those which are less than it, or also equal to it. What is
// given for a NULL is arbitrary, unless the column holds them.
MUST_USE bool key_sort_search(const KeySort *sort, SortSearch search, Arena *scratch, uint32_t *out,
                              Error *err);
