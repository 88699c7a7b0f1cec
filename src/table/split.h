// Cuts a table into shares, for scans in other processes. A share is a table itself, with the same
// columns. The shares hold the table's rows in their order, and are about equally large.
// Ownership: the arena given. Shares borrow from their table. Threads: the one that plans.
#pragma once

#include "table/table.h"

typedef ARRAY(const Table *) TableShares;

typedef struct SplitRequest {
    ScanRequest scan; // Only its columns, filters, `skip_pruning` and `cancelled` are used.
    uint32_t wanted;  // At least 1.
    // The columns that a join's keys or a sort's threshold may test once the scan runs.
    ColumnList late_positions;
} SplitRequest;

// Whether another process can scan it. One that lies in this process's memory, or that was read
// from a pipe, cannot be sent.
bool table_can_travel(const Table *table);

// Gives from 1 to `wanted` shares of a table that can travel: fewer if it has fewer pieces, and one
// without rows if it has none. Files and row groups that the filters rule out are in none.
// A row has the same id in its share as in the table, so either can fetch it.
MUST_USE bool table_split(const Table *table, const SplitRequest *request, Arena *arena,
                          TableShares *out, Error *err);
