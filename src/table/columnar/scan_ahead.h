// Reads ahead of the scan of a remote source. It does so by stretches: one part, or a few small
// ones. For each it fetches the indexes, finds the wanted rows, and fetches the chunks or pages
// that hold those and are not cached.
//
// A column that no condition tests is late: a part needs it only if some row passes. Late columns
// are fetched when they are asked for, until enough stretches have asked.
// Ownership: the scan's arena. Threads: any.
#pragma once

#include "table/columnar/scan.h"
#include "table/columnar/skipper.h"

typedef struct ScanAhead ScanAhead;

// Any task may be the one to decide what later stretches need, and lends its tools for that.
typedef struct ScanDriver {
    ScanAhead *ahead;
    Skipper *skipper;
    const SievePlan *sieve_plan; // It may test a threshold.
} ScanDriver;

// Whether several tasks can read the part at once without fetching it more than once.
bool scan_ahead_can_share(const ColumnarScan *scan, uint32_t part);

// For a scan whose morsels are laid out. It gives each live part its stretch.
MUST_USE bool scan_ahead_new(ColumnarScan *scan, Arena *arena, ScanAhead **out, Error *err);

// As read_ahead_poll and read_ahead_wait, before each morsel. The calls below come after those.
MUST_USE bool scan_ahead_poll(ScanDriver driver, const LivePart *live, IoNotice wake,
                              bool *is_ready, Error *err);
MUST_USE bool scan_ahead_wait(ScanDriver driver, const LivePart *live, Error *err);

// They last until the part's last morsel has ended.
WantedRows scan_ahead_rows(const ScanAhead *ahead, const LivePart *live);

// Before a chunk is opened. Waits for it if it was not foreseen, and says whether only the wanted
// rows are fetched.
MUST_USE bool scan_ahead_require(ScanDriver driver, const LivePart *live, uint32_t slot,
                                 bool *is_partial, Error *err);

void scan_ahead_end_morsel(ScanAhead *ahead, const LivePart *live);
