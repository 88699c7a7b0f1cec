// The table of a series of integers, for range() and generate_series().
#pragma once

#include "table/table.h"

// One column of `type` (integer or bigint): `first`, `first + step` and so on, as far as `last`,
// which counts only if `inclusive`. A step of zero is an error.
MUST_USE bool range_table(const char *column_name, Type type, int64_t first, int64_t last,
                          int64_t step, bool inclusive, Arena *arena, const Table **out,
                          Error *err);
