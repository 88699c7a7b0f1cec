// Reads manifests and manifest lists of any format version. Fields are found by their ids.
#include <inttypes.h>
#include <strings.h>

#include "base/utf8.h"
#include "lake/avro/reader.h"
#include "lake/manifest.h"
#include "lake/manifest_fields.h"
#include "lake/metadata_file.h"
#include "lake/single_value.h"
#include "lake/stored_type.h"
#include "lake/transform.h"

typedef struct Reading {
    AvroReader avro;
    const char *root; // What the file's paths are relative to, or NULL.
    Arena *scratch, *arena;
    Error *err;
} Reading;

static bool begin_reading(Bytes contents, Arena *scratch, Arena *arena, Reading *out, Error *err) {
    *out = (Reading){.scratch = scratch, .arena = arena, .err = err};
    TRY(avro_open(contents, scratch, &out->avro, err));
    Bytes root;
    if (!avro_header_value(&out->avro, ROOT_KEY, &root)) return true;
    out->root = arena_text(scratch, (const char *)root.at, bytes_left(root), err);
    return out->root != NULL;
}

// `*out` is NULL if an optional field is absent.
static bool find_field(const Reading *reading, const AvroValue *record, int32_t id, AvroKind kind,
                       Presence presence, const AvroValue **out) {
    *out = avro_field(record, id);
    if (!*out) return presence == OPTIONAL || DAMAGED(reading->err, "field %d is missing", id);
    return (*out)->kind == kind || DAMAGED(reading->err, "field %d has the wrong type", id);
}

static bool read_long(const Reading *reading, const AvroValue *record, int32_t id,
                      Presence presence, int64_t *out) {
    const AvroValue *field;
    TRY(find_field(reading, record, id, AVRO_LONG, presence, &field));
    if (field) *out = field->number;
    return true;
}

static bool read_size(const Reading *reading, const AvroValue *record, int32_t id, uint64_t *out) {
    TRY(read_long(reading, record, id, REQUIRED, (int64_t *)out));
    return *out <= INT64_MAX || DAMAGED(reading->err, "field %d is negative", id);
}

static bool keep_bytes(const Reading *reading, Bytes bytes, String *out) {
    if (bytes_left(bytes) > STRING_MAX_BYTES) return DAMAGED(reading->err, "a value is too long");
    *out = string_make((const char *)bytes.at, bytes_left(bytes));
    return string_keep(out, reading->arena, reading->err);
}

static bool read_path(const Reading *reading, const AvroValue *record, int32_t id,
                      const char **out) {
    const AvroValue *field;
    TRY(find_field(reading, record, id, AVRO_BYTES, REQUIRED, &field));
    const char *text = (const char *)field->bytes.at;
    const char *path = arena_text(reading->arena, text, bytes_left(field->bytes), reading->err);
    TRY(path);
    *out = path_relative_to(reading->root, path);
    return true;
}

static bool refuse_deletes(const Reading *reading, const AvroValue *record, int32_t id) {
    int64_t content = CONTENT_DATA;
    TRY(read_long(reading, record, id, OPTIONAL, &content));
    return content == CONTENT_DATA ||
           FAIL(reading->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "delete files are not supported");
}

// ---- Manifest lists

static bool read_summary(const Reading *reading, const AvroValue *record, PartitionSummary *out) {
    const AvroValue *nulls, *nans, *lower, *upper;
    TRY(find_field(reading, record, SUMMARY_HAS_NULLS, AVRO_BOOLEAN, REQUIRED, &nulls));
    TRY(find_field(reading, record, SUMMARY_HAS_NANS, AVRO_BOOLEAN, OPTIONAL, &nans));
    TRY(find_field(reading, record, SUMMARY_LOWER, AVRO_BYTES, OPTIONAL, &lower));
    TRY(find_field(reading, record, SUMMARY_UPPER, AVRO_BYTES, OPTIONAL, &upper));
    *out = (PartitionSummary){nulls->number, !nans || nans->number, lower && upper};
    return !out->has_bounds || (keep_bytes(reading, lower->bytes, &out->lower) &&
                                keep_bytes(reading, upper->bytes, &out->upper));
}

static bool read_manifest(const Reading *reading, const AvroValue *record, Manifest *out) {
    *out = (Manifest){0};
    const struct {
        int32_t id;
        Presence presence; // Version 1 may lack the optional ones.
        int64_t *out;
    } numbers[] = {{MANIFEST_BYTES, REQUIRED, &out->bytes},
                   {MANIFEST_SPEC_ID, REQUIRED, &out->spec_id},
                   {MANIFEST_SNAPSHOT_ID, OPTIONAL, &out->snapshot_id},
                   {MANIFEST_SEQUENCE, OPTIONAL, &out->sequence},
                   {MANIFEST_LEAST_SEQUENCE, OPTIONAL, &out->least_sequence},
                   {MANIFEST_ADDED_FILES, OPTIONAL, &out->files[ENTRY_ADDED]},
                   {MANIFEST_EXISTING_FILES, OPTIONAL, &out->files[ENTRY_EXISTING]},
                   {MANIFEST_DELETED_FILES, OPTIONAL, &out->files[ENTRY_DELETED]},
                   {MANIFEST_ADDED_ROWS, OPTIONAL, &out->rows[ENTRY_ADDED]},
                   {MANIFEST_EXISTING_ROWS, OPTIONAL, &out->rows[ENTRY_EXISTING]},
                   {MANIFEST_DELETED_ROWS, OPTIONAL, &out->rows[ENTRY_DELETED]}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        TRY(read_long(reading, record, numbers[i].id, numbers[i].presence, numbers[i].out));
    const AvroValue *partitions;
    TRY(find_field(reading, record, MANIFEST_PARTITIONS, AVRO_ARRAY, OPTIONAL, &partitions));
    for (uint32_t i = 0; partitions && i < partitions->items.count; i++) {
        PartitionSummary summary;
        TRY(read_summary(reading, &partitions->items.items[i], &summary));
        TRY(ARRAY_PUSH(reading->arena, &out->partitions, summary, reading->err));
    }
    return read_path(reading, record, MANIFEST_PATH, &out->path) &&
           refuse_deletes(reading, record, MANIFEST_CONTENT);
}

bool manifest_list_parse(Bytes contents, Arena *scratch, Arena *arena, Manifests *out, Error *err) {
    Reading reading;
    TRY(begin_reading(contents, scratch, arena, &reading, err));
    for (*out = (Manifests){0};;) {
        const AvroValue *record;
        Manifest manifest;
        TRY(avro_next(&reading.avro, &record, err));
        if (!record) return true;
        TRY(read_manifest(&reading, record, &manifest) && ARRAY_PUSH(arena, out, manifest, err));
    }
}

static bool load_list(const void *context, Bytes contents, Arena *scratch, Arena *arena,
                      const void **out, Error *err) {
    UNUSED(context);
    Manifests *manifests = arena_alloc(arena, sizeof *manifests, err);
    *out = manifests;
    return manifests && manifest_list_parse(contents, scratch, arena, manifests, err);
}

bool manifest_list_read(const LakePlace *place, const LakeSnapshot *snapshot, Arena *arena,
                        Manifests *out, Error *err) {
    MetadataRequest request = {snapshot->manifest_list, KIND_MANIFEST_LIST, load_list};
    const void *manifests;
    TRY(metadata_file_load(place, request, arena, &manifests, err));
    *out = *(const Manifests *)manifests;
    return true;
}

// ---- A file's metrics

typedef ARRAY(ColumnMetrics) MetricsList;

// The maps mostly list their fields in one order, so the search starts after the last one found.
static ColumnMetrics *find_metrics(const Reading *reading, MetricsList *list, int32_t field_id,
                                   uint32_t *next) {
    for (uint32_t step = 0; step < list->count; step++) {
        uint32_t at = (*next + step) % list->count;
        if (list->items[at].field_id != field_id) continue;
        *next = at + 1;
        return &list->items[at];
    }
    ColumnMetrics unknown = {field_id,       false,          false,         METRIC_UNKNOWN,
                             METRIC_UNKNOWN, METRIC_UNKNOWN, METRIC_UNKNOWN};
    if (!ARRAY_PUSH(reading->avro.record_arena, list, unknown, reading->err)) return NULL;
    return &list->items[list->count - 1];
}

static bool set_metric(const Reading *reading, int32_t map_id, const AvroValue *value,
                       ColumnMetrics *out) {
    switch (map_id) {
    case FILE_COLUMN_BYTES: out->bytes = value->number; return true;
    case FILE_VALUE_COUNTS: out->value_count = value->number; return true;
    case FILE_NULL_COUNTS: out->null_count = value->number; return true;
    case FILE_NAN_COUNTS: out->nan_count = value->number; return true;
    case FILE_LOWER_BOUNDS:
        out->has_lower = true;
        return keep_bytes(reading, value->bytes, &out->lower);
    default: out->has_upper = true; return keep_bytes(reading, value->bytes, &out->upper);
    }
}

// A map whose keys are not strings is an array of records.
static bool read_metric_map(const Reading *reading, const AvroValue *record, int32_t map_id,
                            AvroKind value_kind, MetricsList *list) {
    const AvroValue *map;
    TRY(find_field(reading, record, map_id, AVRO_ARRAY, OPTIONAL, &map));
    uint32_t next = 0;
    for (uint32_t i = 0; map && i < map->items.count; i++) {
        const AvroValue *pair = &map->items.items[i];
        if (pair->kind != AVRO_RECORD || pair->items.count != 2 ||
            pair->items.items[0].kind != AVRO_LONG || pair->items.items[1].kind != value_kind)
            return DAMAGED(reading->err, "field %d has the wrong type", map_id);
        int32_t field_id = (int32_t)pair->items.items[0].number;
        ColumnMetrics *metrics = find_metrics(reading, list, field_id, &next);
        TRY(metrics && set_metric(reading, map_id, &pair->items.items[1], metrics));
    }
    return true;
}

static bool read_metrics(const Reading *reading, const AvroValue *record, DataFile *out) {
    MetricsList list = {0};
    TRY(read_metric_map(reading, record, FILE_COLUMN_BYTES, AVRO_LONG, &list));
    TRY(read_metric_map(reading, record, FILE_VALUE_COUNTS, AVRO_LONG, &list));
    TRY(read_metric_map(reading, record, FILE_NULL_COUNTS, AVRO_LONG, &list));
    TRY(read_metric_map(reading, record, FILE_NAN_COUNTS, AVRO_LONG, &list));
    TRY(read_metric_map(reading, record, FILE_LOWER_BOUNDS, AVRO_BYTES, &list));
    TRY(read_metric_map(reading, record, FILE_UPPER_BOUNDS, AVRO_BYTES, &list));
    if (list.count == 0) return true;
    metrics_sort(list.items, list.count);
    out->metric_count = list.count;
    out->metrics =
        arena_copy(reading->arena, list.items, list.count * sizeof *list.items, reading->err);
    return out->metrics != NULL;
}

// ---- A file's partition

Type partition_field_type(const LakeDefinition *definition, const PartitionField *field) {
    uint32_t position = lake_column_position(definition, field->source_id);
    if (position == LAKE_NO_COLUMN) return type_of(TYPE_UNKNOWN);
    Type stored = lake_stored_leaf(definition->columns.items[position].type);
    if (!transform_accepts(field->transform, stored)) return type_of(TYPE_UNKNOWN);
    return transform_result_type(field->transform, stored);
}

static bool convert_partition_value(const AvroValue *given, Type type, Value *out) {
    *out = value_null(type);
    if (given->kind == AVRO_NULL) return true;
    if (given->kind == AVRO_BOOLEAN || given->kind == AVRO_LONG)
        return storage_is_integer(type_storage(type)) &&
               single_value_from_integer(type, given->number, out);
    TRY(given->kind <= AVRO_FIXED);
    const char *bytes = (const char *)given->bytes.at;
    TRY(!type_is_text(type) || utf8_is_valid(bytes, bytes_left(given->bytes)));
    return single_value_read(type, bytes, bytes_left(given->bytes), out);
}

// A field whose values mean nothing to this table is made void, so that nothing relies on it.
static bool read_partition(const Reading *reading, const LakeDefinition *definition,
                           const LakeSpec *spec, const AvroValue *record, DataFile *out) {
    const AvroValue *given;
    TRY(find_field(reading, record, FILE_PARTITION, AVRO_RECORD, REQUIRED, &given));
    uint32_t count = spec->fields.count;
    if (given->items.count != count)
        return DAMAGED(reading->err, "a file's partition does not match spec %d", spec->id);
    Arena *scratch = reading->avro.record_arena;
    PartitionField *fields = arena_array(scratch, count, sizeof *fields, reading->err);
    Value *values = arena_array(scratch, count, sizeof *values, reading->err);
    TRY(fields && values);
    for (uint32_t i = 0; i < count; i++) {
        fields[i] = spec->fields.items[i];
        Type type = partition_field_type(definition, &fields[i]);
        values[i] = value_null(type);
        if (type.id == TYPE_UNKNOWN) fields[i].transform.kind = TRANSFORM_VOID;
        if (fields[i].transform.kind != TRANSFORM_VOID &&
            !convert_partition_value(&given->items.items[i], type, &values[i]))
            return DAMAGED(reading->err, "partition field \"%s\" has a value that is no %s",
                           fields[i].name, type_name(type).text);
    }
    return data_file_set_partition(out, fields, values, count, reading->arena, reading->err);
}

// ---- Manifests

static bool check_format(const Reading *reading, const AvroValue *record) {
    static const char parquet[] = "parquet";
    const AvroValue *format;
    TRY(find_field(reading, record, FILE_FORMAT, AVRO_BYTES, REQUIRED, &format));
    const char *name = (const char *)format->bytes.at;
    size_t length = bytes_left(format->bytes);
    if (length == strlen(parquet) && strncasecmp(name, parquet, length) == 0) return true;
    return FAIL(reading->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "data files of format \"%.*s\" are not supported", (int)MIN(length, 40), name);
}

static bool read_file(const Reading *reading, const AvroValue *record, DataFile *out) {
    int64_t sort_order = 0;
    TRY(refuse_deletes(reading, record, FILE_CONTENT) && check_format(reading, record));
    TRY(read_long(reading, record, FILE_SORT_ORDER, OPTIONAL, &sort_order));
    out->is_sorted = sort_order != 0;
    return read_path(reading, record, FILE_PATH, &out->path) &&
           read_size(reading, record, FILE_ROWS, &out->rows) &&
           read_size(reading, record, FILE_BYTES, &out->bytes) &&
           read_metrics(reading, record, out);
}

static const LakeSpec *find_spec(const LakeVersion *version, int64_t id) {
    for (uint32_t i = 0; i < version->specs.count; i++)
        if (version->specs.items[i].id == id) return &version->specs.items[i];
    return NULL;
}

bool manifest_parse(const LakeVersion *version, const Manifest *manifest, Bytes contents,
                    Arena *scratch, Arena *arena, DataFiles *out, Error *err) {
    const LakeSpec *spec = find_spec(version, manifest->spec_id);
    if (!spec) return DAMAGED(err, "the table has no partition spec %" PRId64, manifest->spec_id);
    Reading reading;
    TRY(begin_reading(contents, scratch, arena, &reading, err));
    for (*out = (DataFiles){0};;) {
        const AvroValue *entry, *record;
        int64_t status;
        TRY(avro_next(&reading.avro, &entry, err));
        if (!entry) return true;
        TRY(read_long(&reading, entry, ENTRY_STATUS, REQUIRED, &status));
        if (status == ENTRY_DELETED) continue;
        DataFile *file = arena_alloc(arena, sizeof *file, err);
        TRY(file && ARRAY_PUSH(arena, out, file, err));
        // An entry that lacks these inherits them.
        *file = (DataFile){.spec_id = spec->id,
                           .snapshot_id = manifest->snapshot_id,
                           .sequence = manifest->sequence};
        TRY(read_long(&reading, entry, ENTRY_SNAPSHOT_ID, OPTIONAL, &file->snapshot_id));
        TRY(read_long(&reading, entry, ENTRY_SEQUENCE, OPTIONAL, &file->sequence));
        TRY(find_field(&reading, entry, ENTRY_FILE, AVRO_RECORD, REQUIRED, &record));
        TRY(read_file(&reading, record, file));
        TRY(read_partition(&reading, &version->definition, spec, record, file));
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

static uint64_t hash_context(const ManifestOfTable *of) {
    const LakeSpec *spec = find_spec(of->version, of->manifest->spec_id);
    uint64_t hash = hash_word((uint64_t)of->manifest->sequence);
    for (uint32_t i = 0; spec && i < spec->fields.count; i++) {
        Type type = partition_field_type(&of->version->definition, &spec->fields.items[i]);
        hash = hash_word(hash + ((uint64_t)type.id << 8 | type.precision));
    }
    return hash;
}

bool manifest_read(const LakePlace *place, const LakeVersion *version, const Manifest *manifest,
                   Arena *arena, DataFiles *out, Error *err) {
    ManifestOfTable of = {version, manifest};
    MetadataRequest request = {manifest->path, "manifest", load_manifest, &of, hash_context(&of)};
    const void *files;
    TRY(metadata_file_load(place, request, arena, &files, err));
    *out = *(const DataFiles *)files;
    return true;
}
