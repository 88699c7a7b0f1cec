// Sorts the rows of a block by an aggregate's arguments and then by their numbers: in memory if
// they fit, and otherwise by merging runs on disk.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "exec/window/method.h"

typedef struct ValueSort ValueSort;

// Leaves out the rows that value_ids_init does, and counts the others. Resets the scratch arena.
MUST_USE bool value_sort_new(const Work *work, bool skips_nulls, Arena *arena, ValueSort **out,
                             uint32_t *count);

// Gives the rows at some places of the order, and whether each has other values than the one
// before.
MUST_USE bool value_sort_read(ValueSort *sort, Stretch places, uint32_t *rows, bool *is_new,
                              Error *err);
