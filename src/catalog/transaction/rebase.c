// A compaction gives way to a user's change, even after it has committed: the change removes the
// merged files, and brings back those of their sources that it has not replaced itself.
#include "catalog/transaction/file_lists.h"
#include "catalog/transaction/pending.h"

typedef struct Rebase {
    const LakePlace *place;
    const LakeVersion *seen, *base;
    bool is_seen_pinned;
    Arena *arena;
    Error *err;
} Rebase;

// What a snapshot did to the one before.
typedef struct Difference {
    DataFiles added, removed;
} Difference;

static bool fail_conflict(const Rebase *rebase) {
    return FAIL(rebase->err, SQLSTATE_SERIALIZATION_FAILURE, "a file has been removed");
}

static bool files_of(const Rebase *rebase, const LakeVersion *version, const LakeSnapshot *snapshot,
                     DataFiles *files, PathSet *paths) {
    *files = (DataFiles){0};
    return lake_snapshot_files(rebase->place, version, snapshot, rebase->arena, files,
                               rebase->err) &&
           set_of_files(*files, rebase->arena, paths, rebase->err);
}

// The files of all the snapshots of a pinned version are still there.
static bool difference_of(const Rebase *rebase, const LakeSnapshot *snapshot, Difference *out) {
    const LakeVersion *version = rebase->base;
    if (rebase->is_seen_pinned && !lake_snapshot_by_id(version, snapshot->parent_id))
        version = rebase->seen;
    const LakeSnapshot *parent = lake_snapshot_by_id(version, snapshot->parent_id);
    if (!parent) return fail_conflict(rebase);
    PathSet before;
    PathSet after;
    TRY(files_of(rebase, version, parent, &out->removed, &before));
    TRY(files_of(rebase, rebase->base, snapshot, &out->added, &after));
    files_remove(&out->removed, &after);
    files_remove(&out->added, &before);
    return true;
}

static void keep_partition(DataFiles *files, const DataFile *example) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < files->count; i++)
        if (data_file_compare_partitions(files->items[i], example) == 0)
            files->items[kept++] = files->items[i];
    files->count = kept;
}

// Finds the last snapshot that removed the file, which has to be a compaction's, and gives what
// that did in the file's partition.
static bool find_compaction(const Rebase *rebase, const char *path, Difference *out) {
    for (uint32_t i = rebase->base->snapshots.count; i-- > 0;) {
        const LakeSnapshot *snapshot = &rebase->base->snapshots.items[i];
        if (snapshot->sequence <= rebase->seen->last_sequence) break;
        if (snapshot->removed_files == 0) continue;
        TRY(difference_of(rebase, snapshot, out));
        for (uint32_t f = 0; f < out->removed.count; f++) {
            const DataFile *file = out->removed.items[f];
            if (strcmp(file->path, path) != 0) continue;
            keep_partition(&out->removed, file);
            keep_partition(&out->added, file);
            return strcmp(snapshot->operation, "replace") == 0 || fail_conflict(rebase);
        }
    }
    return fail_conflict(rebase);
}

static bool take_back(const Rebase *rebase, const Difference *compaction, LakeChanges *changes) {
    Arena *arena = rebase->arena;
    Error *err = rebase->err;
    PathSet sources;
    PathSet replaced;
    PathList removed = {0};
    TRY(set_of_files(compaction->removed, arena, &sources, err));
    TRY(set_of_paths(changes->removed, arena, &replaced, err));
    for (uint32_t i = 0; i < compaction->removed.count; i++)
        if (!path_set_has(&replaced, compaction->removed.items[i]->path))
            TRY(ARRAY_PUSH(arena, &changes->added, compaction->removed.items[i], err));
    for (uint32_t i = 0; i < changes->removed.count; i++)
        if (!path_set_has(&sources, changes->removed.items[i]))
            TRY(ARRAY_PUSH(arena, &removed, changes->removed.items[i], err));
    for (uint32_t i = 0; i < compaction->added.count; i++)
        TRY(ARRAY_PUSH(arena, &removed, compaction->added.items[i]->path, err));
    changes->removed = removed;
    return true;
}

static const char *first_missing(PathList wanted, const PathSet *present) {
    for (uint32_t i = 0; i < wanted.count; i++)
        if (!path_set_has(present, wanted.items[i])) return wanted.items[i];
    return NULL;
}

bool rebase_changes(const LakePlace *place, const LakeVersion *seen, bool is_seen_pinned,
                    const LakeVersion *base, Arena *arena, LakeChanges *changes, Error *err) {
    Rebase rebase = {place, seen, base, is_seen_pinned, arena, err};
    DataFiles files;
    PathSet present;
    TRY(files_of(&rebase, base, base->current, &files, &present));
    // A merged file may have been merged again, so each round leads to a later snapshot.
    for (const char *missing; (missing = first_missing(changes->removed, &present));) {
        Difference compaction;
        if (changes->keeps_rows) return fail_conflict(&rebase);
        TRY(find_compaction(&rebase, missing, &compaction));
        TRY(take_back(&rebase, &compaction, changes));
    }
    return true;
}
