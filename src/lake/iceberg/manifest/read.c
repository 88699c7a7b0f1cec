// Reads the manifests of any format version.
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "lake/iceberg/manifest/records.h"
#include "lake/metadata_file.h"

// ---- A file's metrics

typedef ARRAY(ColumnMetrics) MetricsList;

// The maps mostly list their fields in one order, so the search starts after the last one found.
static ColumnMetrics *find_metrics(const Records *records, MetricsList *list, int32_t field_id,
                                   uint32_t *next) {
    for (uint32_t step = 0; step < list->count; step++) {
        uint32_t at = (*next + step) % list->count;
        if (list->items[at].field_id != field_id) continue;
        *next = at + 1;
        return &list->items[at];
    }
    ColumnMetrics unknown = {field_id,       false,          false,         METRIC_UNKNOWN,
                             METRIC_UNKNOWN, METRIC_UNKNOWN, METRIC_UNKNOWN};
    if (!ARRAY_PUSH(records->avro.record_arena, list, unknown, records->err)) return NULL;
    return &list->items[list->count - 1];
}

static bool set_metric(const Records *records, int32_t map_id, const AvroValue *value,
                       ColumnMetrics *out) {
    switch (map_id) {
    case FILE_COLUMN_BYTES: out->bytes = value->number; return true;
    case FILE_VALUE_COUNTS: out->value_count = value->number; return true;
    case FILE_NULL_COUNTS: out->null_count = value->number; return true;
    case FILE_NAN_COUNTS: out->nan_count = value->number; return true;
    case FILE_LOWER_BOUNDS:
        out->has_lower = true;
        return record_keep_bytes(records, value->bytes, &out->lower);
    default: out->has_upper = true; return record_keep_bytes(records, value->bytes, &out->upper);
    }
}

// A map whose keys are not strings is an array of records.
static bool read_metric_map(const Records *records, const AvroValue *record, int32_t map_id,
                            AvroKind value_kind, MetricsList *list) {
    const AvroValue *map;
    TRY(record_field(records, record, map_id, AVRO_ARRAY, OPTIONAL, &map));
    uint32_t next = 0;
    for (uint32_t i = 0; map && i < map->items.count; i++) {
        const AvroValue *pair = &map->items.items[i];
        if (pair->kind != AVRO_RECORD || pair->items.count != 2 ||
            pair->items.items[0].kind != AVRO_LONG || pair->items.items[1].kind != value_kind)
            return DAMAGED(records->err, "field %d has the wrong type", map_id);
        int32_t field_id = (int32_t)pair->items.items[0].number;
        ColumnMetrics *metrics = find_metrics(records, list, field_id, &next);
        TRY(metrics && set_metric(records, map_id, &pair->items.items[1], metrics));
    }
    return true;
}

static bool read_metrics(const Records *records, const AvroValue *record, DataFile *out) {
    MetricsList list = {0};
    TRY(read_metric_map(records, record, FILE_COLUMN_BYTES, AVRO_LONG, &list));
    TRY(read_metric_map(records, record, FILE_VALUE_COUNTS, AVRO_LONG, &list));
    TRY(read_metric_map(records, record, FILE_NULL_COUNTS, AVRO_LONG, &list));
    TRY(read_metric_map(records, record, FILE_NAN_COUNTS, AVRO_LONG, &list));
    TRY(read_metric_map(records, record, FILE_LOWER_BOUNDS, AVRO_BYTES, &list));
    TRY(read_metric_map(records, record, FILE_UPPER_BOUNDS, AVRO_BYTES, &list));
    if (list.count == 0) return true;
    metrics_sort(list.items, list.count);
    out->metric_count = list.count;
    out->metrics =
        arena_copy(records->arena, list.items, list.count * sizeof *list.items, records->err);
    return out->metrics != NULL;
}

// ---- What a file holds

static bool has_format(const AvroValue *format, const char *name) {
    return bytes_left(format->bytes) == strlen(name) &&
           strncasecmp((const char *)format->bytes.at, name, strlen(name)) == 0;
}

static bool check_parquet(const Records *records, const AvroValue *format, const char *content) {
    return has_format(format, "parquet") ||
           FAIL(records->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "%s files of format \"%.*s\" are not supported", content,
                (int)MIN(bytes_left(format->bytes), 40), (const char *)format->bytes.at);
}

static int compare_ids(const void *a, const void *b) {
    int32_t left = *(const int32_t *)a, right = *(const int32_t *)b;
    return (left > right) - (left < right);
}

static bool read_key_ids(const Records *records, const AvroValue *record, DeleteDetails *out) {
    const AvroValue *ids;
    TRY(record_field(records, record, FILE_EQUALITY_IDS, AVRO_ARRAY, REQUIRED, &ids));
    if (ids->items.count == 0) return DAMAGED(records->err, "an equality delete compares no field");
    for (const AvroValue *id = ids->items.items; id < ids->items.items + ids->items.count; id++) {
        if (id->kind != AVRO_LONG)
            return DAMAGED(records->err, "field %d has the wrong type", FILE_EQUALITY_IDS);
        TRY(ARRAY_PUSH(records->arena, &out->key_ids, (int32_t)id->number, records->err));
    }
    qsort(out->key_ids.items, out->key_ids.count, sizeof(int32_t), compare_ids);
    return true;
}

// Older writers name no target, but give it as both bounds.
static bool read_target(const Records *records, const AvroValue *record, const DataFile *file,
                        const char **out) {
    if (avro_field(record, FILE_TARGET)) return record_path(records, record, FILE_TARGET, out);
    const ColumnMetrics *paths = data_file_metrics(file, DELETED_PATH);
    if (!paths || !paths->has_lower || !paths->has_upper ||
        !string_equal(&paths->lower, &paths->upper))
        return true;
    *out =
        arena_text(records->arena, string_text(&paths->lower), paths->lower.length, records->err);
    return *out != NULL;
}

static bool read_deletes(const Records *records, const AvroValue *record, int64_t content,
                         const AvroValue *format, DataFile *file) {
    DeleteDetails *out = arena_alloc(records->arena, sizeof *out, records->err);
    TRY(file->deletes = out);
    if (content == CONTENT_EQUALITY_DELETES) {
        out->kind = DELETE_BY_EQUALITY;
        return check_parquet(records, format, "delete") && read_key_ids(records, record, out);
    }
    if (content != CONTENT_POSITION_DELETES)
        return FAIL(records->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "files of content %" PRId64 " are not supported", content);
    if (!has_format(format, "puffin"))
        return check_parquet(records, format, "delete") &&
               read_target(records, record, file, &out->target);
    out->kind = DELETE_BY_VECTOR;
    return record_path(records, record, FILE_TARGET, &out->target) &&
           record_size(records, record, FILE_VECTOR_OFFSET, &out->offset) &&
           record_size(records, record, FILE_VECTOR_BYTES, &out->bytes);
}

static bool read_file(const Records *records, const Manifest *manifest, const AvroValue *record,
                      DataFile *out) {
    int64_t content = CONTENT_DATA;
    int64_t sort_order = 0;
    const AvroValue *format;
    TRY(record_long(records, record, FILE_CONTENT, OPTIONAL, &content));
    if ((content != CONTENT_DATA) != manifest->has_deletes)
        return DAMAGED(records->err, "it has a file of another content than its list says");
    TRY(record_field(records, record, FILE_FORMAT, AVRO_BYTES, REQUIRED, &format));
    TRY(record_check_unencrypted(records, record, FILE_KEY));
    TRY(record_long(records, record, FILE_SORT_ORDER, OPTIONAL, &sort_order));
    out->is_sorted = sort_order != 0;
    TRY(record_path(records, record, FILE_PATH, &out->path));
    TRY(record_size(records, record, FILE_ROWS, &out->rows));
    TRY(record_size(records, record, FILE_BYTES, &out->bytes));
    TRY(read_metrics(records, record, out));
    return content == CONTENT_DATA ? check_parquet(records, format, "data")
                                   : read_deletes(records, record, content, format, out);
}

// ---- Manifests

static bool find_spec(const Records *records, const LakeVersion *version, int64_t id,
                      const LakeSpec **out) {
    Bytes text;
    if (id == SPEC_IN_HEADER && !avro_header_value(&records->avro, "partition-spec-id", &text))
        id = 0;
    else if (id == SPEC_IN_HEADER &&
             !node_integer(
                 &(Node){.kind = JSON_NUMBER, .text = {(char *)text.at, (char *)text.end}}, &id))
        return DAMAGED(records->err, "its partition spec's id is not a number");
    *out = lake_spec_by_id(version, id);
    return *out || DAMAGED(records->err, "the table has no partition spec %" PRId64, id);
}

bool manifest_parse(const LakeVersion *version, const Manifest *manifest, Bytes contents,
                    Arena *scratch, Arena *arena, DataFiles *out, Error *err) {
    Records records;
    const LakeSpec *spec;
    PartitionReader partitions;
    TRY(records_begin(contents, scratch, arena, &records, err));
    TRY(find_spec(&records, version, manifest->spec_id, &spec));
    TRY(partition_reader_init(&records, version, spec, &partitions));
    if (version->is_foreign) records.root = NULL; // Deletes name files by their whole paths.
    for (*out = (DataFiles){0};;) {
        const AvroValue *entry, *record;
        int64_t status;
        TRY(avro_next(&records.avro, &entry, err));
        if (!entry) return true;
        TRY(record_long(&records, entry, ENTRY_STATUS, REQUIRED, &status));
        if (status == ENTRY_DELETED) continue;
        DataFile *file = arena_alloc(arena, sizeof *file, err);
        TRY(file && ARRAY_PUSH(arena, out, file, err));
        // An entry that lacks these inherits them.
        *file = (DataFile){.spec_id = spec->id,
                           .snapshot_id = manifest->snapshot_id,
                           .sequence = manifest->sequence};
        TRY(record_long(&records, entry, ENTRY_SNAPSHOT_ID, OPTIONAL, &file->snapshot_id));
        TRY(record_long(&records, entry, ENTRY_SEQUENCE, OPTIONAL, &file->sequence));
        TRY(record_field(&records, entry, ENTRY_FILE, AVRO_RECORD, REQUIRED, &record));
        TRY(read_file(&records, manifest, record, file));
        TRY(partition_read(&records, &partitions, record, file));
    }
}

typedef struct ManifestOfTable {
    const LakeVersion *version;
    const Manifest *manifest;
} ManifestOfTable;

static bool load_manifest(const void *context, Bytes contents, Arena *scratch, Arena *arena,
                          const void **out, Error *err) {
    const ManifestOfTable *of = context;
    DataFiles *files = arena_alloc(arena, sizeof *files, err);
    *out = files;
    return files && manifest_parse(of->version, of->manifest, contents, scratch, arena, files, err);
}

static MetadataRequest request_of(const ManifestOfTable *of) {
    const LakeVersion *version = of->version;
    const Manifest *manifest = of->manifest;
    uint64_t hash = hash_word((uint64_t)manifest->sequence) + manifest->has_deletes;
    for (const LakeSpec *spec = version->specs.items;
         spec < version->specs.items + version->specs.count; spec++)
        if (manifest->spec_id == spec->id || manifest->spec_id == SPEC_IN_HEADER)
            hash = hash_word(hash) ^ partition_reader_hash(version, spec);
    return (MetadataRequest){manifest->path, "manifest", load_manifest, of, hash};
}

bool manifest_read(const LakePlace *place, const LakeVersion *version, const Manifest *manifest,
                   Arena *arena, DataFiles *out, Error *err) {
    const void *files;
    TRY(metadata_file_load(place, request_of(&(ManifestOfTable){version, manifest}), arena, &files,
                           err));
    *out = *(const DataFiles *)files;
    return true;
}

bool manifests_read(const LakePlace *place, const LakeVersion *version, Manifests manifests,
                    Workers workers, Arena *arena, DataFiles *out, Error *err) {
    ManifestOfTable *contexts = arena_array(arena, manifests.count, sizeof *contexts, err);
    MetadataRequest *requests = arena_array(arena, manifests.count, sizeof *requests, err);
    TRY(contexts && requests);
    for (uint32_t i = 0; i < manifests.count; i++) {
        contexts[i] = (ManifestOfTable){version, &manifests.items[i]};
        requests[i] = request_of(&contexts[i]);
        requests[i].bytes = (uint64_t)MAX(manifests.items[i].bytes, 0);
    }
    const void **results;
    TRY(metadata_files_load(place, requests, manifests.count, workers, arena, &results, err));
    for (uint32_t i = 0; i < manifests.count; i++) {
        const DataFiles *files = results[i];
        for (uint32_t file = 0; file < files->count; file++)
            TRY(ARRAY_PUSH(arena, out, files->items[file], err));
    }
    return true;
}
