// Delta Lake tables, as PROTOCOL.md of delta-io/delta describes them. They are only read.
// Ownership: the statement's arena. Threads: not a worker, unless the access has no scheduler.
#pragma once

#include "lake/access.h"
#include "lake/iceberg/definition.h"
#include "lake/listed/listing.h"

#define DELTA_NEWEST (-1)
#define DELTA_MAX_VERSION (INT64_MAX / 2)

// One version of a table.
typedef struct DeltaTable {
    int64_t version;
    const char *id;
    // Its columns, partitioning, properties and comment. A column's field id is its place, counted
    // from 1, and members have none.
    const LakeDefinition *definition;
    Listing *listing; // For listed_table. It has all the files, and no `list`.
} DeltaTable;

// Looks at the log anew, and parses what the cache does not hold. `folder` is a path or a URL that
// the guard has given, and `name` is what messages call the table. Fails with 58P01 if there is no
// log, 22023 if it has no such version, and 0A000 if the table needs a feature that tarn lacks.
MUST_USE bool delta_open(const LakeAccess *access, const char *folder, const char *name,
                         int64_t version, Arena *arena, DeltaTable *out, Error *err);

// The functions of SQL.
LakeFunction delta_scan, delta_history;

ListingCarrier delta_listing_carry;
