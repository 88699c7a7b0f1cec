// An Iceberg table that another engine keeps, which tarn only reads. Loading it reads the metadata
// file alone, and opening a snapshot reads its manifests.
// Ownership: the arena given, which the access's context must outlive. Threads: any.
#pragma once

#include "lake/access.h"
#include "lake/iceberg/version.h"

typedef struct ForeignTable {
    LakePlace place;
    const LakeVersion *version;
} ForeignTable;

// `folder` is where the table lies now, and paths below its recorded location are read from there.
// If it is NULL, every path is taken as it is recorded.
MUST_USE bool foreign_table_load(const LakeAccess *access, const char *metadata_path,
                                 const char *folder, Arena *arena, ForeignTable *out, Error *err);

// The same from the metadata's text, which it does not borrow.
MUST_USE bool foreign_table_parse(const LakeAccess *access, const char *text, size_t length,
                                  const char *folder, Arena *arena, ForeignTable *out, Error *err);

// The rows of a snapshot, or none if it is NULL, under `columns`: the version's definition's, or
// those of lake_snapshot_definition. `label` is for EXPLAIN.
MUST_USE bool foreign_table_open(const ForeignTable *table, const LakeSnapshot *snapshot,
                                 LakeColumns columns, const char *label, Arena *arena,
                                 const Table **out, Error *err);

// Appends the snapshot's data files. Their `rows` include the deleted ones.
MUST_USE bool foreign_table_files(const ForeignTable *table, const LakeSnapshot *snapshot,
                                  Arena *arena, DataFiles *out, Error *err);
