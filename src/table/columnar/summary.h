// Counts and extremes from statistics, for the parts whose every row passes a scan's filters.
#pragma once

#include "table/columnar/columnar.h"

// Fills in `out`, but for its table, and sets the bits of the parts that it answers for.
void summarize_parts(const ColumnarSource *source, const ScanRequest *request, TableSummary *out,
                     uint64_t *answered);
