// A fragment is a finished plan as bytes, for another process of the same version of tarn to run.
// Nothing is planned again there. Each scan has just the files that its filters leave of its table,
// in the versions that were planned on. io/carry.h says how those are pinned, and why a fragment
// may hold secrets.
//
// Reading is safe for any bytes. It checks the version and then a checksum; every length, count and
// index; the shapes of nodes, expressions, types and nested values; and that each function exists.
// It does not check what the planner has proved: that an expression's columns reach its node, that
// arguments suit their functions, that bounds hold, or that text is valid for its type. The
// checksum is no signature, so a forged fragment can crash the process that runs it, and can name
// any file or URL. Take fragments only from whoever may run code in the process.
//
// Ownership: the arenas given. A plan that has been read borrows nothing from the bytes.
// Threads: one for each call.
#pragma once

#include "catalog/catalog.h"
#include "plan/plan.h"
#include "table/split.h"

typedef struct FragmentSetting {
    const char *name, *text;
} FragmentSetting;

typedef struct Fragment {
    const Plan *plan;   // Its session gives the time zone and the statement's clock.
    uint64_t hash_seed; // The same in all the stages of a query.
    uint32_t stage;
    ARRAY(FragmentSetting) settings;
} Fragment;

// NULL if the node can run in another process, whatever its inputs are. Otherwise why not, for
// EXPLAIN.
const char *fragment_obstacle(const PlanNode *node);

// Splits a scan's table as table_split does, by the scan's own filters.
MUST_USE bool fragment_split_scan(const PlanNode *scan, uint32_t wanted, bool skip_pruning,
                                  Arena *arena, TableShares *out, Error *err);

// Appends the nodes below the plan's root, which need not be all that the plan has numbered. Fails
// with 0A000 if one has an obstacle.
MUST_USE bool fragment_write(const Fragment *fragment, const CatalogSession *catalog, Buffer *out,
                             Error *err);

// Finds the files through `catalog`, and fails with 42501 unless that has FILE_ACCESS_UNRESTRICTED.
// Of `session`, only `cancelled` and `deadline_ns` are used. Fails as crate_open does.
MUST_USE bool fragment_read(const void *bytes, size_t length, const CatalogSession *catalog,
                            const ExprSession *session, Arena *arena, Fragment *out, Error *err);
