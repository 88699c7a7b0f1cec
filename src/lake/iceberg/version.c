#include "lake/iceberg/version.h"

#include "lake/avro/codec.h"
#include "lake/iceberg/manifest/manifest.h"
#include "lake/iceberg/metadata/metadata_json.h"
#include "lake/metadata_file.h"
#include "lake/path_set.h"

static bool load_version(const void *context, Bytes contents, Arena *scratch, Arena *arena,
                         const void **out, Error *err) {
    UNUSED(context);
    TRY(gzip_undo(scratch, &contents, err));
    LakeVersion *version = arena_alloc(arena, sizeof *version, err);
    *out = version;
    return version && metadata_parse((const char *)contents.at, bytes_left(contents), scratch,
                                     arena, version, err);
}

bool lake_version_read(const LakePlace *place, const char *path, Arena *arena,
                       const LakeVersion **out, Error *err) {
    MetadataRequest request = {path, KIND_TABLE_METADATA, load_version};
    return metadata_file_load(place, request, arena, (const void **)out, err);
}

void lake_version_forget(const LakePlace *place, const char *path, const LakeVersion *version,
                         Arena *scratch) {
    metadata_file_forget(place, (MetadataRequest){path, KIND_TABLE_METADATA}, scratch);
    if (!version->current) return;
    MetadataRequest list = {version->current->manifest_list, KIND_MANIFEST_LIST};
    metadata_file_forget(place, list, scratch);
}

bool lake_version_has_moved(const LakePlace *place, const LakeVersion *version) {
    return version->written_root && strcmp(version->written_root, place->root) != 0;
}

const LakeSnapshot *lake_snapshot_by_id(const LakeVersion *version, int64_t id) {
    for (uint32_t i = 0; i < version->snapshots.count; i++)
        if (version->snapshots.items[i].id == id) return &version->snapshots.items[i];
    return NULL;
}

// The log knows of rollbacks, and leaves out the snapshots of other branches.
static const LakeSnapshot *foreign_snapshot_at(const LakeVersion *version, int64_t time_ms) {
    for (uint32_t i = version->log.count; i-- > 0;)
        if (version->log.items[i].time_ms <= time_ms)
            return lake_snapshot_by_id(version, version->log.items[i].snapshot_id);
    const LakeSnapshot *snapshot = version->log.count == 0 ? version->current : NULL;
    for (uint32_t left = version->snapshots.count; snapshot && snapshot->time_ms > time_ms; left--)
        snapshot = left > 0 ? lake_snapshot_by_id(version, snapshot->parent_id) : NULL;
    return snapshot;
}

const LakeSnapshot *lake_snapshot_at(const LakeVersion *version, int64_t time_ms) {
    if (version->is_foreign) return foreign_snapshot_at(version, time_ms);
    for (uint32_t i = version->snapshots.count; i-- > 0;)
        if (version->snapshots.items[i].time_ms <= time_ms) return &version->snapshots.items[i];
    return NULL;
}

const LakeSpec *lake_spec_by_id(const LakeVersion *version, int64_t id) {
    for (uint32_t i = 0; i < version->specs.count; i++)
        if (version->specs.items[i].id == id) return &version->specs.items[i];
    return NULL;
}

LakeDefinition lake_snapshot_definition(const LakeVersion *version, const LakeSnapshot *snapshot) {
    LakeDefinition definition = version->definition;
    for (uint32_t i = 0; snapshot && i < version->schemas.count; i++)
        if (version->schemas.items[i].id == snapshot->schema_id)
            definition.columns = version->schemas.items[i].columns;
    return definition;
}

bool lake_snapshot_files(const LakePlace *place, const LakeVersion *version,
                         const LakeSnapshot *snapshot, Arena *arena, DataFiles *out, Error *err) {
    Manifests manifests = {0};
    if (snapshot) TRY(manifest_list_read(place, snapshot, arena, &manifests, err));
    return manifests_read(place, version, manifests, (Workers){.count = 1}, arena, out, err);
}

// ---- References

// More save round trips to a bucket, and hold more memory.
enum { READ_TOGETHER = 16 };

typedef struct References {
    const LakePlace *place;
    const LakeVersion *version;
    PathSet seen;
    PathList *paths;
    Arena *arena;
    Error *err;
} References;

// Copies the path, so that what it was read from need not stay in memory.
static bool refer(References *references, const char *path) {
    Arena *arena = references->arena;
    Error *err = references->err;
    if (path_set_has(&references->seen, path)) return true;
    TRY(path = arena_text(arena, path, strlen(path), err));
    return path_set_add(&references->seen, path, arena, err) &&
           ARRAY_PUSH(arena, references->paths, path, err);
}

static bool refer_to_files(References *references, Manifests manifests, Arena *scratch) {
    DataFiles files = {0};
    TRY(manifests_read(references->place, references->version, manifests, (Workers){.count = 1},
                       scratch, &files, references->err));
    for (uint32_t i = 0; i < files.count; i++)
        TRY(refer(references, files.items[i]->path));
    arena_release(scratch);
    return true;
}

static bool refer_to_snapshots(References *references, const LakeSnapshot *snapshots,
                               uint32_t count, Arena *scratch) {
    Error *err = references->err;
    Arena *for_files = arena_child(scratch, NULL, err);
    Manifests all = {0};
    TRY(for_files && manifest_lists_read(references->place, snapshots, count, scratch, &all, err));
    for (uint32_t i = 0; i < count; i++)
        TRY(refer(references, snapshots[i].manifest_list));
    Manifests unread = {0};
    for (uint32_t i = 0; i < all.count; i++) {
        if (path_set_has(&references->seen, all.items[i].path)) continue;
        TRY(refer(references, all.items[i].path) &&
            ARRAY_PUSH(scratch, &unread, all.items[i], err));
        if (unread.count < READ_TOGETHER) continue;
        TRY(refer_to_files(references, unread, for_files));
        unread.count = 0;
    }
    return refer_to_files(references, unread, for_files);
}

bool lake_version_references(const LakePlace *place, const LakeVersion *version, Arena *arena,
                             PathList *out, Error *err) {
    References references = {place, version, .paths = out, .arena = arena, .err = err};
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch);
    for (uint32_t i = 0; i < version->snapshots.count; i += READ_TOGETHER) {
        uint32_t count = MIN(version->snapshots.count - i, READ_TOGETHER);
        TRY(refer_to_snapshots(&references, version->snapshots.items + i, count, scratch));
        arena_release(scratch);
    }
    return true;
}
