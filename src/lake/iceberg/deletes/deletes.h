// Reads an Iceberg table's delete files, for the data files that a scan is about to read. Each kind
// adds to what the others have found.
#pragma once

#include "lake/iceberg/listing.h"

typedef struct DeleteSearch {
    const LakeListing *lake;
    const Table *table; // The listing's.
    FileDeletes *files;
    uint32_t count;
    Workers workers;
    Arena *arena; // For what the scan keeps.
    Arena *scratch;
    Error *err;
} DeleteSearch;

MUST_USE bool deletes_read_vectors(const DeleteSearch *search);
MUST_USE bool deletes_read_positions(const DeleteSearch *search);
MUST_USE bool deletes_read_equalities(const DeleteSearch *search);

// ---- delete_scan.c

// The batch has the columns that were asked for. Its rows are all from that file.
typedef bool DeleteVisitor(void *context, const DataFile *file, const Batch *batch, Arena *scratch,
                           Error *err);

typedef struct DeleteScan {
    LakePlace place;
    DataFiles files;
    const ListedColumn *columns;
    uint32_t column_count;
    const int32_t *field_ids; // Of the columns, or of their fields, to read.
    uint32_t field_count;
    Workers workers;
    DeleteVisitor *visit; // It runs on all the workers at once.
    void *context;
} DeleteScan;

// Scans delete files as a table of their own.
MUST_USE bool delete_scan_run(const DeleteScan *scan, Arena *arena, Error *err);
