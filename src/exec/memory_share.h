// A query's share of the budget, which changes as other queries come and go.
// Ownership: whoever starts the query. Threads: any.
#pragma once

#include "table/cache.h"

typedef struct MemoryShare {
    const atomic_size_t *granted_bytes;
    atomic_size_t limit_bytes; // Whatever the grant is. Below the budget for a cursor's query.
    size_t budget_bytes;
    const Account *everyone; // All that is in use but the cache.
    ColumnCache *cache;

    size_t margin_bytes;   // No operator's to keep rows in: it is for scans and batches.
    uint32_t keeper_count; // The plan's operators that keep rows.
} MemoryShare;
