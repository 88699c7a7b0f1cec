// The ranges of a sort that does not fit in memory. The first task to run out picks splitters from
// the rows that it has, and from then on a full store is routed by those and written out. Once the
// input has ended, all tasks together split each range that is too large to sort, by a sample of
// its own. An extent that lies within one new range is not written again, so input that is in
// order, reversed or all equal is written about once, as random input is.
// Ownership: the operator.
#pragma once

#include "exec/sort/sort.h"

MUST_USE bool disk_ranges_init(Sort *sort, const Operator *shared, Error *err);

// Writes the task's store to disk, and empties it.
MUST_USE bool disk_ranges_spill(const Op *op, SortTask *task, Error *err);

// Once the input has ended: whether any task has spilled.
bool disk_ranges_are_used(const Sort *sort);

const RowForm *disk_ranges_form(const Sort *sort);

// As SinkOps.finish. It leaves every row in one of `sort->disk_ranges`.
MUST_USE bool disk_ranges_finish(const Op *op, FinishPhase *phase, Error *err);

// Reads a range into `buffers`, and makes an entry for each of its rows.
MUST_USE bool disk_range_load(const Op *op, const DiskRange *range, RangeBuffers *buffers,
                              Error *err);
