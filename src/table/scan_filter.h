// A scan's conditions, for the tables that test them on whole rows.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "expr/evaluator/evaluator.h"
#include "table/table.h"

// Of the conditions that the columns with `is_known` set decide, by slot. `*out` is NULL if there
// are none. A volatile one is left out, since it will be tested again.
MUST_USE bool scan_filter_of_known(const ScanRequest *request, const bool *is_known, Arena *arena,
                                   Filter **out, Error *err);

// Of them all. `*out` is NULL if there are none.
MUST_USE bool scan_filter_of_all(const ScanRequest *request, Arena *arena, Filter **out,
                                 Error *err);

// Leaves a batch of the request's columns with only its outputs, and the rows that pass that
// filter.
MUST_USE bool scan_filter_apply(Filter *filter, const ScanRequest *request, Arena *scratch,
                                Batch *batch, Error *err);
