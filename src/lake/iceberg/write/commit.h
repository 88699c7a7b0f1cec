// Works out the version that follows from a set of changes. It only reads: the caller writes the
// files that it makes, and so decides when they become durable and visible. After losing a race,
// the caller makes the same changes to the newer version.
#pragma once

#include "lake/iceberg/version.h"

// With more, the oldest expire, so that the metadata stays small. A table's property
// "tarn.max-snapshots" overrides it.
enum { LAKE_MAX_SNAPSHOTS = 100 };

typedef struct LakeChanges {
    const LakeDefinition *definition; // Complete. NULL keeps the base's.
    DataFiles added;
    PathList removed;         // Of data files. Fails with 40001 if the base lacks one.
    bool keeps_rows;          // The added files hold just the rows of the removed ones.
    const char *name_prefix;  // Begins the name of each new file.
    int64_t time_ms;          // Now.
    int64_t expire_before_ms; // Snapshots that were replaced before then expire. 0 for none.
} LakeChanges;

typedef struct MetadataFile {
    const char *path; // Relative to the root, and unique.
    const void *data;
    size_t bytes;
} MetadataFile;

typedef struct LakeCommit {
    ARRAY(MetadataFile) files; // Manifests, a manifest list, and last the table's metadata file.
} LakeCommit;

// `base` is NULL for a new table. A snapshot is made only if files are added or removed, or the
// datastore has moved.
MUST_USE bool lake_commit(const LakePlace *place, const LakeVersion *base,
                          const LakeChanges *changes, Arena *arena, LakeCommit *out, Error *err);
