// How a datastore is used and looked after, as its configuration says. Zero means the default.
#pragma once

#include "base/base.h"

typedef struct StoreOptions {
    const char *default_schema;          // That of a name such as `datastore.table`.
    bool skips_compaction, skips_vacuum; // In the background.
    size_t compact_bytes, compact_merge_bytes;
    uint32_t compact_min_files;
    uint64_t compact_interval_ms, vacuum_interval_ms, snapshot_retention_ms;
} StoreOptions;
