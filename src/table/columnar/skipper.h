// Finds the rows of a part that a scan has to read, from what the format keeps beside its
// statistics: Bloom filters, zones and dictionaries, cheapest first. These have to be read, so this
// is done only as the scan comes near the part.
// Threads: one task at a time.
#pragma once

#include "table/columnar/sieve.h"

typedef struct Skipper Skipper;

typedef enum SkipReason {
    SKIP_BY_THRESHOLD,
    SKIP_BY_BLOOM,
    SKIP_BY_ZONES,
    SKIP_BY_DICTIONARY
} SkipReason;

typedef struct WantedRows {
    RowRanges ranges;
    uint64_t count;
    SkipReason reason; // Why the others are not wanted.
} WantedRows;

MUST_USE bool skipper_new(const ColumnarSource *source, const ScanRequest *request,
                          const SievePlan *plan, Arena *arena, Skipper **out, Error *err);

// `is_cached` says that the cache holds all the scan's chunks of the part. The result lasts until
// the next call.
MUST_USE bool skipper_find_rows(Skipper *skipper, uint32_t part, bool is_cached, WantedRows *out,
                                Error *err);

// For a remote source: what skipper_find_rows will read.
MUST_USE bool skipper_list_reads(Skipper *skipper, uint32_t part, bool is_cached,
                                 struct ReadList *out, Error *err);
