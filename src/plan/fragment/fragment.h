// A fragment is a finished plan as bytes, for another process of the same version of tarn to run.
// It names the versions of the files that its scans read.
// Ownership: the arenas given. A plan that has been read borrows nothing from the bytes.
// Threads: one for each call.
#pragma once

#include "catalog/catalog.h"
#include "plan/plan.h"
#include "table/split.h"

// Has a scan read `table`, a share of its own table, instead of the whole.
typedef struct ScanShare {
    const PlanNode *scan;
    const Table *table;
} ScanShare;

typedef struct FragmentSetting {
    const char *name, *text;
} FragmentSetting;

typedef struct Fragment {
    const Plan *plan; // Its session gives the time zone and the statement's clock.
    uint64_t hash_seed;
    ARRAY(FragmentSetting) settings;
} Fragment;

// NULL if the node can run in another process, whatever its inputs are. Otherwise why not, for
// EXPLAIN: "reads a table in memory".
const char *fragment_obstacle(const PlanNode *node);

// Splits a scan's table as table_split does, by the scan's own filters.
MUST_USE bool fragment_split_scan(const PlanNode *scan, uint32_t wanted, bool skip_pruning,
                                  Arena *arena, TableShares *out, Error *err);

// Appends the nodes below the plan's root, which need not be all that the plan has numbered. Scans
// that `shares` does not name read their whole tables. Fails with 0A000 if a node has an obstacle.
MUST_USE bool fragment_write(const Fragment *fragment, const ScanShare *shares,
                             uint32_t share_count, const CatalogSession *catalog, Buffer *out,
                             Error *err);

// Finds the files through `catalog`, which must have FILE_ACCESS_UNRESTRICTED. Of `session`, only
// `cancelled` and `deadline_ns` are used.
MUST_USE bool fragment_read(const void *bytes, size_t length, const CatalogSession *catalog,
                            const ExprSession *session, Arena *arena, Fragment *out, Error *err);
