// How a datastore is used and looked after, as its configuration says. Zero means the default.
#pragma once

#include "base/base.h"

typedef enum TableFormat { TABLE_FORMAT_ANY, TABLE_FORMAT_ICEBERG, TABLE_FORMAT_DELTA } TableFormat;

typedef struct StoreOptions {
    const char *default_schema;          // That of a name such as `datastore.table`.
    bool skips_compaction, skips_vacuum; // In the background.
    size_t compact_bytes, compact_merge_bytes;
    uint32_t compact_min_files;
    uint64_t compact_interval_ms, vacuum_interval_ms, snapshot_retention_ms;
    uint64_t refresh_interval_ms; // How long what was read of others' commits may serve.
    TableFormat table_format;
} StoreOptions;

static inline uint64_t refresh_interval_ms(const StoreOptions *options) {
    enum { DEFAULT_MS = 30 * 1000 };
    return options->refresh_interval_ms ? options->refresh_interval_ms : DEFAULT_MS;
}
