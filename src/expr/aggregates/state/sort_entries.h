// The sort kernel for any number of entries: in steps short enough to be cancelled between.
#pragma once

#include "base/error.h"
#include "kernel/sort.h"

// As SortKernels.sort. After a failure some entries may be lost.
MUST_USE bool sort_entries(SortEntry *entries, SortEntry *spare, size_t count, Error *err);
