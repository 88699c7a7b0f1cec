// What ANALYZE found in a stored table, kept as JSON: {"rows":9,"distinct":{"1":4}}, by field id.
// Threads: any.
#pragma once

#include "lake/iceberg/definition.h"

// `distinct` has a count for each column, or 0 where it is not known. NULL on failure.
MUST_USE const char *statistics_write(LakeColumns columns, int64_t rows, const int64_t *distinct,
                                      Arena *arena, Error *err);

// Estimates each column's distinct values now that the table has `rows` rows, and leaves alone
// those of which the text says nothing.
void statistics_estimate(const char *text, LakeColumns columns, uint64_t rows, double *out);
