// Gives a version's snapshot from the cache, from an earlier one there and the commits since, or
// from the log alone. The key follows from the identities of all the files that were replayed, so a
// table that has been written anew is never taken for the old one.
#pragma once

#include "lake/delta/snapshot.h"

// `version` may be DELTA_NEWEST. The snapshot lasts as long as the log's arena.
MUST_USE bool delta_snapshot_fetch(DeltaLog *log, int64_t version, int64_t *found_version,
                                   const DeltaSnapshot **out, Error *err);
