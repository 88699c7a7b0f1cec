#include "lake/iceberg/foreign/table.h"

#include "lake/iceberg/manifest/manifest.h"
#include "lake/iceberg/metadata/metadata_json.h"
#include "lake/place.h"

static bool begin_table(const LakeAccess *access, Arena *arena, ForeignTable *out,
                        ForeignPlace **place, Error *err) {
    TRY(*place = arena_alloc(arena, sizeof **place, err));
    (*place)->access = *access;
    *out = (ForeignTable){.place = {.cache = access->cache, .io = access->io, .foreign = *place}};
    return true;
}

static bool finish_table(const LakeVersion *read, const char *folder, ForeignPlace *place,
                         Arena *arena, ForeignTable *out, Error *err) {
    LakeVersion *version = arena_copy(arena, read, sizeof *read, err);
    TRY(out->version = version);
    version->is_foreign = true;
    place->written_root = version->written_root;
    place->location = version->location;
    place->folder = folder;
    return arena_keep_text(arena, &place->folder, err);
}

bool foreign_table_load(const LakeAccess *access, const char *metadata_path, const char *folder,
                        Arena *arena, ForeignTable *out, Error *err) {
    ForeignPlace *place;
    const LakeVersion *version;
    return begin_table(access, arena, out, &place, err) &&
           lake_version_read(&out->place, metadata_path, arena, &version, err) &&
           finish_table(version, folder, place, arena, out, err);
}

bool foreign_table_parse(const LakeAccess *access, const char *text, size_t length,
                         const char *folder, Arena *arena, ForeignTable *out, Error *err) {
    ForeignPlace *place;
    LakeVersion version;
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch && begin_table(access, arena, out, &place, err));
    TRY(metadata_parse(text, length, scratch, arena, &version, err));
    arena_release(scratch);
    return finish_table(&version, folder, place, arena, out, err);
}

bool foreign_table_files(const ForeignTable *table, const LakeSnapshot *snapshot, Arena *arena,
                         DataFiles *out, Error *err) {
    Manifests all = {0};
    Manifests of_data = {0};
    if (snapshot) TRY(manifest_list_read(&table->place, snapshot, arena, &all, err));
    for (uint32_t i = 0; i < all.count; i++)
        if (!all.items[i].has_deletes) TRY(ARRAY_PUSH(arena, &of_data, all.items[i], err));
    return manifests_read(&table->place, table->version, of_data,
                          table->place.foreign->access.workers, arena, out, err);
}
