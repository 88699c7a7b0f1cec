// Keeps a sort with a limit from storing rows that cannot be among the first. Now and then a task
// sorts its store and trims it, and the last row that it keeps of a full partition becomes the
// cutoff against which later rows are tested. Without PARTITION BY there is one partition.
// Threads: each task has its own.
#pragma once

#include "exec/sort/sort.h"

typedef struct Cutoffs Cutoffs;

// Whether the task still trims its store, and has the memory for that. If not, it may spill.
bool cutoffs_can_trim(const Op *op);

// Trims the task's store if it has grown enough since the last time.
MUST_USE bool cutoffs_trim_store(Op *op, Error *err);

// Lists, rising, the keys that are not known to lie beyond the limit.
MUST_USE bool cutoffs_select(const Sort *sort, const Cutoffs *cutoffs, PackedColumns keys,
                             Arena *scratch, uint32_t **selection, uint32_t *count, Error *err);
