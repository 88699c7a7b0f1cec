// Vacuum expires old snapshots, and removes the files of tarn's that nothing needs any longer:
// those of expired snapshots and dropped tables, and those that a crash has left. It is safe beside
// any readers, writers and other vacuums, in any process. In a bucket, those of other processes
// that have outlasted the retention get an error.
#pragma once

#include "catalog/transaction/transaction.h"

typedef struct VacuumRequest {
    ARRAY(int64_t) table_ids; // None for the whole datastore.
    int64_t retention_ms;     // A snapshot stays for this long after it is replaced.
    const atomic_bool *cancelled;
} VacuumRequest;

typedef struct VacuumResult {
    uint64_t expired_snapshots, removed_files;
} VacuumResult;

// As the datastore is configured.
int64_t vacuum_retention_ms(const CatalogLog *log);

// Adds to `result`. If any table's metadata is damaged, it fails and removes nothing.
MUST_USE bool catalog_vacuum(CatalogLog *log, const VacuumRequest *request, Arena *arena,
                             VacuumResult *result, Error *err);

// Brings what outside readers see up to date, in case a crash has left it behind the log.
MUST_USE bool catalog_export_tables(CatalogLog *log, const atomic_bool *cancelled, Arena *arena,
                                    Error *err);
