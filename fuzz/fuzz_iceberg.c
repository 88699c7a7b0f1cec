// The input is a table's metadata file, and then after a NUL a manifest or a manifest list. What
// passes for them must give statistics and a table, and metadata that can be read again.
#include "lake/manifest.h"
#include "lake/metadata_json.h"
#include "lake/scan.h"
#include "target.h"

static const LakePlace place = {.root = "/fuzz", .folder = "table"};

static bool use_files(const LakeVersion *version, DataFiles files, Arena *arena, Error *err) {
    const Table *table;
    Workers alone = {.count = 1};
    TRY(lake_table(&place, &version->definition, files, "fuzz", alone, arena, &table, err));
    for (uint32_t i = 0; i < table->column_count; i++) {
        Bounds bounds = table->ops->bounds(table, i);
        REQUIRE(!bounds.has_range || bounds.min <= bounds.max);
    }
    return true;
}

static bool read_all(const uint8_t *data, size_t bytes, Arena *arena, Error *err) {
    uint8_t *copy = arena_buffer(arena, bytes, 1, err);
    TRY(copy);
    if (bytes > 0) memcpy(copy, data, bytes);
    size_t length = strnlen((const char *)copy, bytes);
    Bytes avro = {copy + MIN(length + 1, bytes), copy + bytes};
    Manifests manifests;
    if (!manifest_list_parse(avro, arena, arena, &manifests, err)) require_clear_error(err);

    LakeVersion version;
    TRY(metadata_parse((const char *)copy, length, arena, arena, &version, err));
    Buffer written = buffer_new(arena);
    metadata_write(&place, &version, &written);
    LakeVersion again;
    TRY(buffer_check(&written, err));
    TRY(metadata_parse(written.data, written.length, arena, arena, &again, err));
    REQUIRE(again.snapshots.count == version.snapshots.count);

    DataFiles files;
    return manifest_parse(&version, &(Manifest){0}, avro, arena, arena, &files, err) &&
           use_files(&version, files, arena, err);
}

FUZZ_TARGET_WITH(iceberg, MUTATE_IN_PLACE) {
    Error err = {0};
    if (!read_all(data, bytes, arena, &err)) require_clear_error(&err);
}
