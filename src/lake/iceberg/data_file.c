#include "lake/iceberg/data_file.h"

#include <stdlib.h>

#include "io/paths.h"
#include "lake/iceberg/manifest/single_value.h"
#include "lake/iceberg/stored_type.h"
#include "lake/place.h"
#include "table/origin.h"

const char *lake_full_path(const LakePlace *place, const char *path, Arena *arena, Error *err) {
    if (place->foreign) return foreign_full_path(place->foreign, path, arena, err);
    if (!path_from_location(path, &path, err)) return NULL;
    return path[0] == '/' || path_is_url(path) ? path : path_join(place->root, path, arena, err);
}

bool lake_prepare_writing(const LakeDefinition *definition, Arena *arena, WriteRequest *request,
                          ParquetWriteOptions *options, Error *err) {
    static const Origin required = {.is_required = true};
    uint32_t count = definition->columns.count;
    Field *fields = arena_array(arena, count, sizeof *fields, err);
    FieldId *ids = arena_array(arena, count, sizeof *ids, err);
    const Origin **origins = (const Origin **)arena_array(arena, count, sizeof(void *), err);
    TRY(fields && ids && origins);
    for (uint32_t i = 0; i < count; i++) {
        const LakeColumn *column = &definition->columns.items[i];
        fields[i].name = column->name;
        TRY(lake_stored_type(column->type, arena, &fields[i].type, err));
        ids[i] = column->id;
        origins[i] = column->is_required ? &required : NULL;
    }
    request->columns = fields;
    request->column_count = count;
    request->origins = origins;
    options->field_ids = ids;
    return true;
}

// ---- Describing

static int compare_metrics(const void *a, const void *b) {
    int32_t left = ((const ColumnMetrics *)a)->field_id;
    int32_t right = ((const ColumnMetrics *)b)->field_id;
    return (left > right) - (left < right);
}

void metrics_sort(ColumnMetrics *metrics, uint32_t count) {
    if (count > 0) qsort(metrics, count, sizeof *metrics, compare_metrics);
}

const ColumnMetrics *data_file_metrics(const DataFile *file, int32_t field_id) {
    if (file->metric_count == 0) return NULL;
    ColumnMetrics key = {.field_id = field_id};
    return bsearch(&key, file->metrics, file->metric_count, sizeof key, compare_metrics);
}

// Parquet's plain form is Iceberg's, except for decimals.
static bool convert_bound(Type stored, String plain, Arena *arena, String *out, Error *err) {
    char room[SINGLE_VALUE_FIXED_BYTES];
    *out = plain;
    if (stored.id == TYPE_NUMERIC) {
        Type held = stored.precision <= NUMERIC_MAX_DIGITS_64 ? type_of(TYPE_INT64) : stored;
        Value value;
        if (!single_value_read(held, string_text(&plain), plain.length, &value))
            return FAIL(err, SQLSTATE_INTERNAL_ERROR, "a decimal's bound is out of range");
        value = value_integer(stored, value_as_integer(&value));
        *out = single_value_write(&value, room);
    }
    return string_keep(out, arena, err);
}

typedef struct Describing {
    const LeafSummary *next_leaf;
    ARRAY(ColumnMetrics) metrics;
    Arena *arena;
    Error *err;
} Describing;

static bool describe_leaves(Describing *describing, Type type) {
    Fields members = lake_members(type);
    for (uint32_t i = 0; i < members.count; i++)
        TRY(describe_leaves(describing, members.items[i].type));
    if (members.count > 0) return true;

    const LeafSummary *leaf = describing->next_leaf++;
    if (leaf->is_repeated) return true; // No engine prunes by these.
    Arena *arena = describing->arena;
    Error *err = describing->err;
    ColumnMetrics metrics = {.field_id = leaf->field_id,
                             .has_lower = leaf->has_bounds,
                             .has_upper = leaf->has_bounds,
                             .bytes = (int64_t)leaf->stored_bytes,
                             .value_count = (int64_t)leaf->value_count,
                             .null_count = (int64_t)leaf->null_count,
                             .nan_count =
                                 type_is_float(type) ? (int64_t)leaf->nan_count : METRIC_UNKNOWN};
    if (leaf->has_bounds) {
        TRY(convert_bound(lake_stored_leaf(type), leaf->min, arena, &metrics.lower, err));
        TRY(convert_bound(lake_stored_leaf(type), leaf->max, arena, &metrics.upper, err));
    }
    return ARRAY_PUSH(arena, &describing->metrics, metrics, err);
}

bool data_file_set_partition(DataFile *file, const PartitionField *fields, const Value *values,
                             uint32_t count, Arena *arena, Error *err) {
    PartitionField *own_fields = arena_array(arena, count, sizeof *own_fields, err);
    Value *own_values = arena_array(arena, count, sizeof *own_values, err);
    TRY(own_fields && own_values);
    for (uint32_t i = 0; i < count; i++) {
        own_fields[i] = fields[i];
        own_fields[i].name = NULL;
        own_values[i] = values[i];
        TRY(value_keep(&own_values[i], arena, err));
    }
    file->partitioning = own_fields;
    file->partition = own_values;
    file->partition_count = count;
    return true;
}

bool data_file_describe(const LakeDefinition *definition, const char *path,
                        const FileSummary *summary, const Value *partition, Arena *arena,
                        DataFile **out, Error *err) {
    Describing describing = {.next_leaf = summary->leaves, .arena = arena, .err = err};
    for (uint32_t i = 0; i < definition->columns.count; i++)
        TRY(describe_leaves(&describing, definition->columns.items[i].type));
    assert(describing.next_leaf == summary->leaves + summary->leaf_count);
    metrics_sort(describing.metrics.items, describing.metrics.count);
    DataFile *file = *out = arena_alloc(arena, sizeof *file, err);
    TRY(file);
    *file = (DataFile){.path = arena_text(arena, path, strlen(path), err),
                       .bytes = summary->bytes,
                       .rows = summary->rows,
                       .metrics = describing.metrics.items,
                       .metric_count = describing.metrics.count};
    PartitionFields fields = definition->partitioning;
    return file->path &&
           data_file_set_partition(file, fields.items, partition, fields.count, arena, err);
}

bool data_file_copy(const DataFile *file, Arena *arena, DataFile **out, Error *err) {
    DataFile *copy = arena_copy(arena, file, sizeof *file, err);
    ColumnMetrics *metrics = arena_array(arena, file->metric_count, sizeof *metrics, err);
    TRY(copy && metrics);
    for (uint32_t i = 0; i < file->metric_count; i++) {
        metrics[i] = file->metrics[i];
        TRY(string_keep(&metrics[i].lower, arena, err));
        TRY(string_keep(&metrics[i].upper, arena, err));
    }
    copy->metrics = metrics;
    TRY(copy->path = arena_text(arena, file->path, strlen(file->path), err));
    *out = copy;
    return data_file_set_partition(copy, file->partitioning, file->partition, file->partition_count,
                                   arena, err);
}

int data_file_compare_partitions(const DataFile *a, const DataFile *b) {
    for (uint32_t i = 0; i < MIN(a->partition_count, b->partition_count); i++) {
        const Value *left = &a->partition[i], *right = &b->partition[i];
        int order = left->is_null || right->is_null ? right->is_null - left->is_null
                                                    : value_compare(left, right);
        if (order != 0) return order;
    }
    return 0;
}
