// Reads a file's statistics from their JSON, which may be empty. They are parsed only when a filter
// asks, and only for its columns. Threads: any.
#pragma once

#include "lake/delta/schema.h"

// With the deleted ones, or ROWS_UNKNOWN.
uint64_t delta_stated_rows(TextCursor stats);

// As ListingOps.stats, for a file of that many rows.
void delta_narrow_stats(TextCursor stats, uint64_t rows, const ListedColumn *column, Arena *scratch,
                        ChunkStats *out);
