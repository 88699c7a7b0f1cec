// A snapshot's manifest list, and the manifests that it names, which in turn name data files.
// Ownership: the arena given, which may pin them in the cache. Threads: any.
#pragma once

#include "base/buffer.h"
#include "lake/iceberg/version.h"
#include "parquet/bytes.h"
#include "sched/parallel.h"

// Numbered as in the file.
typedef enum EntryStatus { ENTRY_EXISTING, ENTRY_ADDED, ENTRY_DELETED, ENTRY_STATUSES } EntryStatus;

// The values that one partition field has in a manifest. The bounds are in their binary form.
typedef struct PartitionSummary {
    bool has_nulls, has_nans, has_bounds;
    String lower, upper;
} PartitionSummary;

enum { SPEC_IN_HEADER = -1 }; // For a manifest that no list describes.

// A manifest, as a list describes it.
typedef struct Manifest {
    const char *path;
    int64_t bytes, spec_id, snapshot_id, sequence, least_sequence;
    int64_t files[ENTRY_STATUSES], rows[ENTRY_STATUSES];
    ARRAY(PartitionSummary) partitions;
    bool has_deletes; // Instead of data files. Only in another engine's table.
} Manifest;

typedef ARRAY(Manifest) Manifests;

MUST_USE bool manifest_list_read(const LakePlace *place, const LakeSnapshot *snapshot, Arena *arena,
                                 Manifests *out, Error *err);

// Appends the manifests of several snapshots of a datastore's own table, with repeats.
MUST_USE bool manifest_lists_read(const LakePlace *place, const LakeSnapshot *snapshots,
                                  uint32_t count, Arena *arena, Manifests *out, Error *err);

// Gives the files that are not marked as deleted.
MUST_USE bool manifest_read(const LakePlace *place, const LakeVersion *version,
                            const Manifest *manifest, Arena *arena, DataFiles *out, Error *err);

// Appends those of all the manifests in turn, which are read side by side.
MUST_USE bool manifests_read(const LakePlace *place, const LakeVersion *version,
                             Manifests manifests, Workers workers, Arena *arena, DataFiles *out,
                             Error *err);

// The same from a file's contents, which they do not borrow.
MUST_USE bool manifest_list_parse(Bytes contents, Arena *scratch, Arena *arena, Manifests *out,
                                  Error *err);
MUST_USE bool manifest_parse(const LakeVersion *version, const Manifest *manifest, Bytes contents,
                             Arena *scratch, Arena *arena, DataFiles *out, Error *err);

// The type of a partition field's values. TYPE_UNKNOWN if its column is not among the table's.
Type partition_field_type(const LakeDefinition *definition, const PartitionField *field);

// ---- Writing, for the current snapshot of a version that is being made

typedef struct ManifestEntry {
    EntryStatus status;
    const DataFile *file;
} ManifestEntry;

typedef ARRAY(ManifestEntry) ManifestEntries;

// Fills in all of `out` but its path.
MUST_USE bool manifest_write(const LakePlace *place, const LakeVersion *version,
                             ManifestEntries entries, Buffer *contents, Manifest *out, Error *err);
MUST_USE bool manifest_list_write(const LakePlace *place, const LakeSnapshot *snapshot,
                                  Manifests manifests, Buffer *contents, Error *err);
