// One version of a table: what is left when its actions have been reconciled.
// Ownership: it borrows nothing, so that the cache can keep it. Threads: any, since it never
// changes.
#pragma once

#include "lake/delta/action_files.h"
#include "lake/delta/schema.h"

typedef struct DeltaSnapshot {
    Actions actions; // Only the files that are live. A later version can start from these.
    DeltaSchema schema;
    ListedFiles files; // The `details` of each is its FileAction.
} DeltaSnapshot;

// Applies the runs in order. Their texts lie in a child of `arena`,
// unless some `are_borrowed`. That child is released if the snapshot makes its own copies.
MUST_USE bool delta_snapshot_make(ActionRuns runs, bool are_borrowed, const atomic_bool *cancelled,
                                  Arena *scratch, Arena *arena, const DeltaSnapshot **out,
                                  Error *err);
