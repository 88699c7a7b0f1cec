// Decides which manifests a new snapshot has. Those that lose no file are kept as they are. Small
// neighbours are merged in tiers, so a file's entry is rewritten only a few times in its life, and
// the list stays short. The files keep their order.
#pragma once

#include "lake/iceberg/manifest/manifest.h"
#include "lake/iceberg/write/commit.h"

typedef struct PlannedManifest {
    const Manifest *kept;    // NULL if it is to be written,
    ManifestEntries entries; // with these.
    uint64_t live_files;
} PlannedManifest;

typedef struct ManifestPlan {
    ARRAY(PlannedManifest) manifests;
    DataFiles removed;
} ManifestPlan;

// `base` may be NULL. If it `has_moved`, no manifest is kept.
MUST_USE bool manifest_plan(const LakePlace *place, const LakeVersion *base,
                            const LakeChanges *changes, bool has_moved, Arena *arena,
                            ManifestPlan *out, Error *err);
