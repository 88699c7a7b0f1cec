// Sorts what one group has kept by keys (expr/aggregates/state/keys.h). A group may hold all of a
// table's rows, so the sort can be cancelled.
#pragma once

#include "expr/aggregate.h"
#include "kernel/sort.h"

// Stable. A key lies `key_offset` words into its entry's row, and `spare` has room for `count`.
MUST_USE bool sort_by_key(const AggregateCall *call, size_t key_offset, SortEntry *entries,
                          SortEntry *spare, size_t count, Error *err);
