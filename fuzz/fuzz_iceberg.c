// The input is a table's metadata file, and then after a NUL a manifest, a manifest list or a
// deletion vector. What passes for them must give statistics and a table, and metadata that can be
// read again.
#include "lake/iceberg/deletes/index.h"
#include "lake/iceberg/file_stats.h"
#include "lake/iceberg/metadata/metadata_json.h"
#include "lake/iceberg/scan.h"
#include "lake/roaring.h"
#include "target.h"

enum { VECTOR_ROWS = 100000 };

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

static void use_summaries(const LakeVersion *version, Manifests manifests, Arena *arena) {
    LakeColumns columns = version->definition.columns;
    for (uint32_t i = 0; i < manifests.count; i++)
        for (uint32_t column = 0; column < columns.count; column++) {
            ChunkStats stats;
            manifest_stats(version, &manifests.items[i], &columns.items[column], arena, &stats);
            REQUIRE(!stats.has_min || stats.min.type.id == columns.items[column].type.id);
            REQUIRE(!stats.has_max || stats.max.type.id == columns.items[column].type.id);
        }
}

// An equality delete reaches a data file that is older and otherwise like it.
static bool use_deletes(const LakeVersion *version, DataFiles files, Arena *arena, Error *err) {
    const DeleteIndex *index;
    TRY(delete_index_new(version, files, arena, &index, err));
    for (uint32_t i = 0; i < files.count; i++) {
        DataFile data = *files.items[i];
        const DeleteDetails *details = data.deletes;
        if (data.sequence == INT64_MIN) continue;
        data.deletes = NULL;
        data.sequence--;
        if (details->target) data.path = details->target;
        bool is_certain = details->target || details->kind == DELETE_BY_EQUALITY;
        REQUIRE(delete_index_count(index, &data) != 0 || !is_certain);
    }
    return true;
}

static bool read_vector(Bytes bytes, Arena *arena, Error *err) {
    RowBits bits = {arena_array(arena, bitmap_words(VECTOR_ROWS), sizeof(uint64_t), err),
                    VECTOR_ROWS};
    return bits.bitmap && deletion_vector_read(bytes, &bits, err);
}

static bool read_all(const uint8_t *data, size_t bytes, Arena *arena, Error *err) {
    uint8_t *copy = arena_buffer(arena, bytes, 1, err);
    TRY(copy);
    if (bytes > 0) memcpy(copy, data, bytes);
    size_t length = strnlen((const char *)copy, bytes);
    Bytes avro = {copy + MIN(length + 1, bytes), copy + bytes};
    if (!read_vector(avro, arena, err)) require_clear_error(err);
    Manifests manifests = {0};
    if (!manifest_list_parse(avro, arena, arena, &manifests, err)) require_clear_error(err);

    LakeVersion version;
    TRY(metadata_parse((const char *)copy, length, arena, arena, &version, err));
    Buffer written = buffer_new(arena);
    metadata_write(&place, &version, &written);
    LakeVersion again;
    TRY(buffer_check(&written, err));
    TRY(metadata_parse(written.data, written.length, arena, arena, &again, err));
    REQUIRE(again.snapshots.count == version.snapshots.count);

    version.is_foreign = true;
    use_summaries(&version, manifests, arena);
    DataFiles files;
    if (manifest_parse(&version, &(Manifest){.has_deletes = true}, avro, arena, arena, &files, err))
        TRY(use_deletes(&version, files, arena, err));
    return manifest_parse(&version, &(Manifest){0}, avro, arena, arena, &files, err) &&
           use_files(&version, files, arena, err);
}

FUZZ_TARGET_WITH(iceberg, MUTATE_IN_PLACE) {
    Error err = {0};
    if (!read_all(data, bytes, arena, &err)) require_clear_error(&err);
}
