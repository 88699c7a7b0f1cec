#include "lake/iceberg/write/manifest_plan.h"

#include "lake/path_set.h"

// This many neighbours of under 8, 64 or 512 files become one. Larger ones stay, which bounds the
// work of any one merge, and of removing one file.
enum { MERGE_WIDTH = 8, FULL_MANIFEST_FILES = 512 };

typedef struct Planning {
    const LakePlace *place;
    const LakeVersion *base;
    PathSet removed;
    ManifestPlan *plan;
    Arena *arena;
    Error *err;
} Planning;

static bool add_entry(const Planning *planning, EntryStatus status, const DataFile *file,
                      PlannedManifest *to) {
    to->live_files += status != ENTRY_DELETED;
    return ARRAY_PUSH(planning->arena, &to->entries, ((ManifestEntry){status, file}),
                      planning->err);
}

static bool add_entries_of(const Planning *planning, const Manifest *manifest,
                           PlannedManifest *to) {
    DataFiles files;
    TRY(manifest_read(planning->place, planning->base, manifest, planning->arena, &files,
                      planning->err));
    for (uint32_t i = 0; i < files.count; i++) {
        const DataFile *file = files.items[i];
        bool is_removed = path_set_has(&planning->removed, file->path);
        if (is_removed)
            TRY(ARRAY_PUSH(planning->arena, &planning->plan->removed, file, planning->err));
        TRY(add_entry(planning, is_removed ? ENTRY_DELETED : ENTRY_EXISTING, file, to));
    }
    return true;
}

static bool carry_over(const Planning *planning, const Manifest *manifest, bool has_moved) {
    uint64_t live_files =
        (uint64_t)manifest->files[ENTRY_ADDED] + (uint64_t)manifest->files[ENTRY_EXISTING];
    if (live_files == 0) return true;
    PlannedManifest planned = {0};
    if (has_moved || planning->plan->removed.count < planning->removed.count)
        TRY(add_entries_of(planning, manifest, &planned));
    if (!has_moved && planned.live_files == planned.entries.count)
        planned = (PlannedManifest){.kept = manifest, .live_files = live_files};
    return ARRAY_PUSH(planning->arena, &planning->plan->manifests, planned, planning->err);
}

static bool add_new_files(const Planning *planning, DataFiles files) {
    for (uint32_t at = 0; at < files.count;) {
        PlannedManifest planned = {0};
        for (; at < files.count && planned.live_files < FULL_MANIFEST_FILES; at++)
            TRY(add_entry(planning, ENTRY_ADDED, files.items[at], &planned));
        TRY(ARRAY_PUSH(planning->arena, &planning->plan->manifests, planned, planning->err));
    }
    return true;
}

static bool merge(const Planning *planning, const PlannedManifest *parts, PlannedManifest *out) {
    *out = (PlannedManifest){0};
    for (const PlannedManifest *part = parts; part < parts + MERGE_WIDTH; part++) {
        if (part->kept) TRY(add_entries_of(planning, part->kept, out));
        for (uint32_t i = 0; i < part->entries.count; i++)
            TRY(add_entry(planning, part->entries.items[i].status, part->entries.items[i].file,
                          out));
    }
    return true;
}

// Smaller manifests are swept up too, but only by one of this tier that follows them.
static bool merge_tier(const Planning *planning, uint64_t file_limit) {
    PlannedManifest *items = planning->plan->manifests.items;
    uint32_t kept = 0;
    uint32_t run = 0;
    for (uint32_t i = 0; i < planning->plan->manifests.count; i++) {
        uint64_t files = items[i].live_files;
        items[kept++] = items[i];
        run = files < file_limit ? run + 1 : 0;
        if (run < MERGE_WIDTH || (file_limit > MERGE_WIDTH && files < file_limit / MERGE_WIDTH))
            continue;
        PlannedManifest merged;
        kept -= MERGE_WIDTH;
        TRY(merge(planning, &items[kept], &merged));
        items[kept++] = merged;
        run = 0;
    }
    planning->plan->manifests.count = kept;
    return true;
}

bool manifest_plan(const LakePlace *place, const LakeVersion *base, const LakeChanges *changes,
                   bool has_moved, Arena *arena, ManifestPlan *out, Error *err) {
    *out = (ManifestPlan){0};
    Planning planning = {place, base, .plan = out, .arena = arena, .err = err};
    for (uint32_t i = 0; i < changes->removed.count; i++)
        TRY(path_set_add(&planning.removed, changes->removed.items[i], arena, err));
    Manifests manifests = {0};
    if (base && base->current)
        TRY(manifest_list_read(place, base->current, arena, &manifests, err));
    for (uint32_t i = 0; i < manifests.count; i++)
        TRY(carry_over(&planning, &manifests.items[i], has_moved));
    if (out->removed.count < planning.removed.count)
        return FAIL(err, SQLSTATE_SERIALIZATION_FAILURE,
                    "could not serialize access due to concurrent update");
    TRY(add_new_files(&planning, changes->added));
    for (uint64_t limit = MERGE_WIDTH; limit <= FULL_MANIFEST_FILES; limit *= MERGE_WIDTH)
        TRY(merge_tier(&planning, limit));
    return true;
}
