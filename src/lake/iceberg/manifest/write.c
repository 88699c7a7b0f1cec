// Writes manifests and manifest lists of format version 2. Each schema lies beside the code that
// writes its records, field for field.
#include <inttypes.h>

#include "lake/avro/writer.h"
#include "lake/iceberg/manifest/fields.h"
#include "lake/iceberg/manifest/manifest.h"
#include "lake/iceberg/manifest/single_value.h"
#include "lake/iceberg/metadata/schema_json.h"
#include "lake/metadata_file.h"
#include "vector/vector.h"

// ---- Schemas

#define INT "\"int\""
#define LONG "\"long\""
#define BOOLEAN "\"boolean\""
#define BYTES "\"bytes\""
#define STRING "\"string\""

// The field's type comes between these two.
static void begin_field(const char *name, int32_t id, Presence presence, Buffer *out) {
    document_separate(out);
    buffer_format(out, "{\"name\":\"%s\",\"field-id\":%d,%s", name, id,
                  presence == OPTIONAL ? "\"default\":null,\"type\":[\"null\"," : "\"type\":");
}

static void end_field(Presence presence, Buffer *out) {
    buffer_append_text(out, presence == OPTIONAL ? "]}" : "}");
}

static void declare(const char *name, int32_t id, Presence presence, const char *type,
                    Buffer *out) {
    begin_field(name, id, presence, out);
    buffer_append_text(out, type);
    end_field(presence, out);
}

static void begin_record(const char *name, Buffer *out) {
    buffer_format(out, "{\"type\":\"record\",\"name\":\"%s\",\"fields\":[", name);
}

static void end_record(Buffer *out) {
    buffer_append_text(out, "]}");
}

static void write_path(const LakePlace *place, const char *path, Buffer *out) {
    bool is_relative = path[0] != '/' && !path_is_url(path);
    avro_write_long((int64_t)(strlen(path) + (is_relative ? strlen(place->root) + 1 : 0)), out);
    if (is_relative) buffer_format(out, "%s/", place->root);
    buffer_append_text(out, path);
}

static void write_string(const String *string, Buffer *out) {
    avro_write_bytes(string_text(string), string->length, out);
}

// ---- Metrics

typedef struct MetricMap {
    const char *name;
    int32_t id, key_id; // The values' id follows the keys'.
} MetricMap;

static const MetricMap metric_maps[] = {
    {"column_sizes", FILE_COLUMN_BYTES, 117},     {"value_counts", FILE_VALUE_COUNTS, 119},
    {"null_value_counts", FILE_NULL_COUNTS, 121}, {"nan_value_counts", FILE_NAN_COUNTS, 138},
    {"lower_bounds", FILE_LOWER_BOUNDS, 126},     {"upper_bounds", FILE_UPPER_BOUNDS, 129}};

static bool holds_bounds(const MetricMap *map) {
    return map->id == FILE_LOWER_BOUNDS || map->id == FILE_UPPER_BOUNDS;
}

static void declare_metric_map(const MetricMap *map, Buffer *out) {
    begin_field(map->name, map->id, OPTIONAL, out);
    buffer_append_text(out, "{\"type\":\"array\",\"logicalType\":\"map\",\"items\":");
    begin_record(map->name, out);
    declare("key", map->key_id, REQUIRED, INT, out);
    declare("value", map->key_id + 1, REQUIRED, holds_bounds(map) ? BYTES : LONG, out);
    end_record(out);
    buffer_append_char(out, '}');
    end_field(OPTIONAL, out);
}

// A count, or the length of a bound. METRIC_UNKNOWN if there is none.
static int64_t metric_number(const MetricMap *map, const ColumnMetrics *metrics) {
    switch (map->id) {
    case FILE_COLUMN_BYTES: return metrics->bytes;
    case FILE_VALUE_COUNTS: return metrics->value_count;
    case FILE_NULL_COUNTS: return metrics->null_count;
    case FILE_NAN_COUNTS: return metrics->nan_count;
    case FILE_LOWER_BOUNDS:
        return metrics->has_lower ? (int64_t)metrics->lower.length : METRIC_UNKNOWN;
    default: return metrics->has_upper ? (int64_t)metrics->upper.length : METRIC_UNKNOWN;
    }
}

static void write_metric_map(const MetricMap *map, const DataFile *file, Buffer *out) {
    int64_t count = 0;
    for (uint32_t i = 0; i < file->metric_count; i++)
        count += metric_number(map, &file->metrics[i]) != METRIC_UNKNOWN;
    avro_write_presence(count > 0, out);
    if (count == 0) return;
    avro_write_long(count, out);
    for (uint32_t i = 0; i < file->metric_count; i++) {
        const ColumnMetrics *metrics = &file->metrics[i];
        if (metric_number(map, metrics) == METRIC_UNKNOWN) continue;
        avro_write_long(metrics->field_id, out);
        if (holds_bounds(map))
            write_string(map->id == FILE_LOWER_BOUNDS ? &metrics->lower : &metrics->upper, out);
        else
            avro_write_long(metric_number(map, metrics), out);
    }
    avro_write_long(0, out);
}

// ---- Partitions

static size_t decimal_bytes(Type type) {
    size_t bytes = 1;
    while ((power_of_ten(type.precision) - 1) >> (8 * bytes - 1) != 0)
        bytes++;
    return bytes;
}

static const char *avro_type(TypeId id) {
    switch (id) {
    case TYPE_BOOL: return BOOLEAN;
    case TYPE_INT64: return LONG;
    case TYPE_FLOAT32: return "\"float\"";
    case TYPE_FLOAT64: return "\"double\"";
    case TYPE_TEXT: return STRING;
    case TYPE_BYTEA: return BYTES;
    case TYPE_DATE: return "{\"type\":\"int\",\"logicalType\":\"date\"}";
    case TYPE_TIME: return "{\"type\":\"long\",\"logicalType\":\"time-micros\"}";
    case TYPE_TIMESTAMP:
        return "{\"type\":\"long\",\"logicalType\":\"timestamp-micros\",\"adjust-to-utc\":false}";
    case TYPE_TIMESTAMPTZ:
        return "{\"type\":\"long\",\"logicalType\":\"timestamp-micros\",\"adjust-to-utc\":true}";
    default: return INT;
    }
}

// Avro allows only letters, digits and underscores. Readers go by the field's id.
static const char *avro_name(const PartitionField *field, Buffer *out, Error *err) {
    bool is_valid = !ascii_is_digit(field->name[0]) && field->name[0];
    for (const char *at = field->name; *at; at++)
        is_valid &= ascii_is_letter(*at) || ascii_is_digit(*at) || *at == '_';
    return is_valid ? field->name : arena_format(out->arena, err, "_field_%d", field->id);
}

static bool declare_partition(const LakeDefinition *definition, Buffer *out, Error *err) {
    begin_field("partition", FILE_PARTITION, REQUIRED, out);
    begin_record("r102", out);
    for (uint32_t i = 0; i < definition->partitioning.count; i++) {
        const PartitionField *field = &definition->partitioning.items[i];
        Type type = partition_field_type(definition, field);
        const char *name = avro_name(field, out, err);
        TRY(name);
        begin_field(name, field->id, OPTIONAL, out);
        if (type.id == TYPE_NUMERIC || type.id == TYPE_UUID)
            buffer_format(out, "{\"type\":\"fixed\",\"name\":\"fixed_%d\",", field->id);
        if (type.id == TYPE_NUMERIC)
            buffer_format(out,
                          "\"size\":%zu,\"logicalType\":\"decimal\",\"precision\":%u,\"scale\":%u}",
                          decimal_bytes(type), type.precision, type.scale);
        else if (type.id == TYPE_UUID)
            buffer_append_text(out, "\"size\":16,\"logicalType\":\"uuid\"}");
        else
            buffer_append_text(out, avro_type(type.id));
        end_field(OPTIONAL, out);
    }
    end_record(out);
    end_field(REQUIRED, out);
    return true;
}

static void write_partition_value(const Value *value, Buffer *out) {
    avro_write_presence(!value->is_null, out);
    if (value->is_null) return;
    char room[SINGLE_VALUE_FIXED_BYTES];
    Type type = value->type;
    if (type_storage(type) == STORAGE_STRING) {
        write_string(&value->as.string, out);
    } else if (type.id == TYPE_NUMERIC) {
        big_endian_write(value_as_integer(value), decimal_bytes(type), room);
        buffer_append(out, room, decimal_bytes(type));
    } else if (type.id == TYPE_BOOL || type.id == TYPE_UUID || type_is_float(type)) {
        String bytes = single_value_write(value, room);
        buffer_append(out, string_text(&bytes), bytes.length);
    } else {
        avro_write_long((int64_t)value_as_integer(value), out);
    }
}

static bool summarize_partition(ManifestEntries entries, uint32_t field, Arena *arena,
                                PartitionSummary *out, Error *err) {
    *out = (PartitionSummary){0};
    const Value *least = NULL;
    const Value *most = NULL;
    for (uint32_t i = 0; i < entries.count; i++) {
        const Value *value = &entries.items[i].file->partition[field];
        bool is_nan = value_is_nan(value);
        out->has_nulls |= value->is_null;
        out->has_nans |= is_nan;
        if (value->is_null || is_nan) continue;
        if (!least || value_compare(value, least) < 0) least = value;
        if (!most || value_compare(value, most) > 0) most = value;
    }
    if (!least) return true;
    char room[SINGLE_VALUE_FIXED_BYTES];
    out->has_bounds = true;
    out->lower = single_value_write(least, room);
    TRY(string_keep(&out->lower, arena, err));
    out->upper = single_value_write(most, room);
    return string_keep(&out->upper, arena, err);
}

// ---- Manifests

static bool declare_entry(const LakeDefinition *definition, Buffer *out, Error *err) {
    begin_record("manifest_entry", out);
    declare("status", ENTRY_STATUS, REQUIRED, INT, out);
    declare("snapshot_id", ENTRY_SNAPSHOT_ID, OPTIONAL, LONG, out);
    declare("sequence_number", ENTRY_SEQUENCE, OPTIONAL, LONG, out);
    declare("file_sequence_number", ENTRY_FILE_SEQUENCE, OPTIONAL, LONG, out);
    begin_field("data_file", ENTRY_FILE, REQUIRED, out);
    begin_record("r2", out);
    declare("content", FILE_CONTENT, REQUIRED, INT, out);
    declare("file_path", FILE_PATH, REQUIRED, STRING, out);
    declare("file_format", FILE_FORMAT, REQUIRED, STRING, out);
    TRY(declare_partition(definition, out, err));
    declare("record_count", FILE_ROWS, REQUIRED, LONG, out);
    declare("file_size_in_bytes", FILE_BYTES, REQUIRED, LONG, out);
    for (size_t i = 0; i < COUNT_OF(metric_maps); i++)
        declare_metric_map(&metric_maps[i], out);
    declare("sort_order_id", FILE_SORT_ORDER, OPTIONAL, INT, out);
    end_record(out);
    end_field(REQUIRED, out);
    end_record(out);
    return true;
}

static void write_optional_long(int64_t number, Buffer *out) {
    avro_write_presence(true, out);
    avro_write_long(number, out);
}

static int64_t entry_sequence(const LakeVersion *version, ManifestEntry entry) {
    return entry.status == ENTRY_ADDED ? version->current->sequence : entry.file->sequence;
}

static void write_entry(const LakePlace *place, const LakeVersion *version, ManifestEntry entry,
                        Buffer *out) {
    const DataFile *file = entry.file;
    avro_write_long(entry.status, out);
    write_optional_long(entry.status == ENTRY_EXISTING ? file->snapshot_id : version->current->id,
                        out);
    write_optional_long(entry_sequence(version, entry), out);
    write_optional_long(entry_sequence(version, entry), out);
    avro_write_long(CONTENT_DATA, out);
    write_path(place, file->path, out);
    avro_write_text("PARQUET", out);
    assert(file->partition_count == version->definition.partitioning.count);
    for (uint32_t i = 0; i < file->partition_count; i++)
        write_partition_value(&file->partition[i], out);
    avro_write_long((int64_t)file->rows, out);
    avro_write_long((int64_t)file->bytes, out);
    for (size_t i = 0; i < COUNT_OF(metric_maps); i++)
        write_metric_map(&metric_maps[i], file, out);
    write_optional_long(file->is_sorted ? version->order_id : 0, out);
}

static bool write_manifest_file(const LakePlace *place, const LakeVersion *version,
                                const Buffer *records, uint32_t count, Buffer *out, Error *err) {
    Arena *arena = out->arena;
    Buffer entry = buffer_new(arena);
    Buffer schema = buffer_new(arena);
    Buffer spec = buffer_new(arena);
    TRY(declare_entry(&version->definition, &entry, err));
    schema_write(&(LakeSchema){version->schema_id, version->definition.columns}, &schema);
    spec_write(version->definition.partitioning, &spec);
    const LakeProperty header[] = {
        {"avro.schema", buffer_text(&entry, err)},
        {"schema", buffer_text(&schema, err)},
        {"schema-id", arena_format(arena, err, "%d", version->schema_id)},
        {"partition-spec", buffer_text(&spec, err)},
        {"partition-spec-id", arena_format(arena, err, "%d", version->spec_id)},
        {"format-version", "2"},
        {"content", "data"},
        {ROOT_KEY, place->root}};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        TRY(header[i].value);
    return avro_write_file((AvroContents){header, COUNT_OF(header), records, count}, out, err);
}

bool manifest_write(const LakePlace *place, const LakeVersion *version, ManifestEntries entries,
                    Buffer *contents, Manifest *out, Error *err) {
    Arena *arena = contents->arena;
    *out = (Manifest){.spec_id = version->spec_id,
                      .snapshot_id = version->current->id,
                      .sequence = version->current->sequence,
                      .least_sequence = version->current->sequence};
    Buffer records = buffer_new(arena);
    for (uint32_t i = 0; i < entries.count; i++) {
        ManifestEntry entry = entries.items[i];
        write_entry(place, version, entry, &records);
        out->files[entry.status]++;
        out->rows[entry.status] += (int64_t)entry.file->rows;
        if (entry.status != ENTRY_DELETED)
            out->least_sequence = MIN(out->least_sequence, entry_sequence(version, entry));
    }
    for (uint32_t i = 0; i < version->definition.partitioning.count; i++) {
        PartitionSummary summary;
        TRY(summarize_partition(entries, i, arena, &summary, err));
        TRY(ARRAY_PUSH(arena, &out->partitions, summary, err));
    }
    TRY(write_manifest_file(place, version, &records, entries.count, contents, err));
    out->bytes = (int64_t)contents->length;
    return true;
}

// ---- Manifest lists

static void declare_manifest(Buffer *out) {
    begin_record("manifest_file", out);
    declare("manifest_path", MANIFEST_PATH, REQUIRED, STRING, out);
    declare("manifest_length", MANIFEST_BYTES, REQUIRED, LONG, out);
    declare("partition_spec_id", MANIFEST_SPEC_ID, REQUIRED, INT, out);
    declare("content", MANIFEST_CONTENT, REQUIRED, INT, out);
    declare("sequence_number", MANIFEST_SEQUENCE, REQUIRED, LONG, out);
    declare("min_sequence_number", MANIFEST_LEAST_SEQUENCE, REQUIRED, LONG, out);
    declare("added_snapshot_id", MANIFEST_SNAPSHOT_ID, REQUIRED, LONG, out);
    declare("added_files_count", MANIFEST_ADDED_FILES, REQUIRED, INT, out);
    declare("existing_files_count", MANIFEST_EXISTING_FILES, REQUIRED, INT, out);
    declare("deleted_files_count", MANIFEST_DELETED_FILES, REQUIRED, INT, out);
    declare("added_rows_count", MANIFEST_ADDED_ROWS, REQUIRED, LONG, out);
    declare("existing_rows_count", MANIFEST_EXISTING_ROWS, REQUIRED, LONG, out);
    declare("deleted_rows_count", MANIFEST_DELETED_ROWS, REQUIRED, LONG, out);
    begin_field("partitions", MANIFEST_PARTITIONS, OPTIONAL, out);
    buffer_format(out, "{\"type\":\"array\",\"element-id\":%d,\"items\":", MANIFEST_SUMMARY);
    begin_record("r508", out);
    declare("contains_null", SUMMARY_HAS_NULLS, REQUIRED, BOOLEAN, out);
    declare("contains_nan", SUMMARY_HAS_NANS, OPTIONAL, BOOLEAN, out);
    declare("lower_bound", SUMMARY_LOWER, OPTIONAL, BYTES, out);
    declare("upper_bound", SUMMARY_UPPER, OPTIONAL, BYTES, out);
    end_record(out);
    buffer_append_char(out, '}');
    end_field(OPTIONAL, out);
    end_record(out);
}

static void write_summary(const PartitionSummary *summary, Buffer *out) {
    buffer_append_char(out, (char)summary->has_nulls);
    avro_write_presence(true, out);
    buffer_append_char(out, (char)summary->has_nans);
    avro_write_presence(summary->has_bounds, out);
    if (summary->has_bounds) write_string(&summary->lower, out);
    avro_write_presence(summary->has_bounds, out);
    if (summary->has_bounds) write_string(&summary->upper, out);
}

static void write_manifest(const LakePlace *place, const Manifest *manifest, Buffer *out) {
    const int64_t numbers[] = {manifest->bytes,
                               manifest->spec_id,
                               CONTENT_DATA,
                               manifest->sequence,
                               manifest->least_sequence,
                               manifest->snapshot_id,
                               manifest->files[ENTRY_ADDED],
                               manifest->files[ENTRY_EXISTING],
                               manifest->files[ENTRY_DELETED],
                               manifest->rows[ENTRY_ADDED],
                               manifest->rows[ENTRY_EXISTING],
                               manifest->rows[ENTRY_DELETED]};
    write_path(place, manifest->path, out);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        avro_write_long(numbers[i], out);
    avro_write_presence(true, out);
    if (manifest->partitions.count > 0) avro_write_long(manifest->partitions.count, out);
    for (uint32_t i = 0; i < manifest->partitions.count; i++)
        write_summary(&manifest->partitions.items[i], out);
    avro_write_long(0, out);
}

bool manifest_list_write(const LakePlace *place, const LakeSnapshot *snapshot, Manifests manifests,
                         Buffer *contents, Error *err) {
    Arena *arena = contents->arena;
    Buffer schema = buffer_new(arena);
    Buffer records = buffer_new(arena);
    declare_manifest(&schema);
    for (uint32_t i = 0; i < manifests.count; i++)
        write_manifest(place, &manifests.items[i], &records);
    const LakeProperty header[] = {
        {"avro.schema", buffer_text(&schema, err)},
        {"snapshot-id", arena_format(arena, err, "%" PRId64, snapshot->id)},
        {"sequence-number", arena_format(arena, err, "%" PRId64, snapshot->sequence)},
        {"format-version", "2"},
        {ROOT_KEY, place->root}};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        TRY(header[i].value);
    AvroContents file = {header, COUNT_OF(header), &records, manifests.count};
    return avro_write_file(file, contents, err);
}
