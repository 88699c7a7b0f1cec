// One state of an Iceberg table, as one metadata file describes it. It never changes. Damaged
// metadata fails with XX001 and the file's name.
// Ownership: the arena given, which may pin it in the cache. Threads: any.
#pragma once

#include "io/paths.h"
#include "lake/iceberg/data_file.h"

typedef struct LakeSnapshot {
    int64_t id, parent_id; // The parent is 0 if there is none.
    int64_t sequence;
    int64_t time_ms; // Since 1970. It is never less than the parent's.
    int32_t schema_id;
    const char *operation; // "append", "overwrite", "delete" or "replace".
    const char *manifest_list;
    PathList manifests; // Version 1 may name them itself. The list's path is then empty.
    bool is_encrypted;
    uint64_t added_files, added_rows, added_bytes;
    uint64_t removed_files, removed_rows, removed_bytes;
    uint64_t total_files, total_rows, total_bytes;
} LakeSnapshot;

typedef struct LakeSchema {
    int32_t id;
    LakeColumns columns;
} LakeSchema;

typedef struct LakeSpec {
    int32_t id;
    PartitionFields fields;
} LakeSpec;

// A branch or a tag.
typedef struct LakeReference {
    const char *name;
    int64_t snapshot_id;
    bool is_tag;
} LakeReference;

// When a snapshot became the current one.
typedef struct LakeLogEntry {
    int64_t snapshot_id, time_ms;
} LakeLogEntry;

typedef struct LakeVersion {
    const char *uuid;
    int format_version;
    LakeDefinition definition;
    ARRAY(LakeSnapshot) snapshots; // Oldest first.
    const LakeSnapshot *current;   // NULL if no commit has added a file yet.

    ARRAY(LakeSchema) schemas; // The definition's, and those of the snapshots.
    ARRAY(LakeSpec) specs;
    int32_t schema_id, spec_id, order_id;
    int64_t last_sequence, updated_ms;
    const char *written_root; // Where the datastore was when tarn wrote this. Otherwise NULL.

    // Only for reading another engine's table.
    const char *location;
    ARRAY(LakeReference) references;
    ARRAY(LakeLogEntry) log; // Oldest first.
    bool is_foreign;         // Its manifests may have deletes, and keep their paths as they are.
} LakeVersion;

// `path` is that of a metadata file, relative to the root.
MUST_USE bool lake_version_read(const LakePlace *place, const char *path, Arena *arena,
                                const LakeVersion **out, Error *err);

// Whether the paths that other engines find in it lead elsewhere. The next commit mends them.
bool lake_version_has_moved(const LakePlace *place, const LakeVersion *version);

// For a version that is being replaced, so that a run of commits does not fill the cache.
void lake_version_forget(const LakePlace *place, const char *path, const LakeVersion *version,
                         Arena *scratch);

// These give NULL if the version has no such snapshot. The second finds the last one by that time.
const LakeSnapshot *lake_snapshot_by_id(const LakeVersion *version, int64_t id);
const LakeSnapshot *lake_snapshot_at(const LakeVersion *version, int64_t time_ms);

// NULL if there is none.
const LakeSpec *lake_spec_by_id(const LakeVersion *version, int64_t id);

// The definition with the columns that the table had at the snapshot.
LakeDefinition lake_snapshot_definition(const LakeVersion *version, const LakeSnapshot *snapshot);

// Appends the snapshot's data files, oldest first. A NULL snapshot has none.
MUST_USE bool lake_snapshot_files(const LakePlace *place, const LakeVersion *version,
                                  const LakeSnapshot *snapshot, Arena *arena, DataFiles *out,
                                  Error *err);

// Appends the paths of all manifest lists, manifests and data files that the version's snapshots
// need, each once.
MUST_USE bool lake_version_references(const LakePlace *place, const LakeVersion *version,
                                      Arena *arena, PathList *out, Error *err);
