// Sorts the rows within each part of a split.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "expr/aggregate.h"
#include "table/write/partition_split.h"

typedef struct RowOrder {
    const uint32_t *columns;
    const AggregateOrder *directions;
    uint32_t count;
    const ExprSession *session;
} RowOrder;

// About how much memory sorting takes for each row, besides long keys.
enum { ROW_SORT_BYTES_PER_ROW = 80 };

// Stable. `*keys` gets a string for each of the split's rows, which compare as the rows do.
MUST_USE bool split_sort(PartitionSplit *split, uint32_t batch_count, const RowOrder *order,
                         Arena *arena, const String ***keys, Error *err);
