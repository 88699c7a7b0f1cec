#include "lake/iceberg/file_stats.h"

#include "base/utf8.h"
#include "lake/iceberg/manifest/single_value.h"
#include "lake/iceberg/stored_type.h"
#include "lake/iceberg/transform.h"
#include "lake/listed/listing.h"
#include "vector/time/calendar.h"

enum { MAX_YEARS = 100000 };

// ---- Bounds

// The bounds of the other types are those of their text, whose order is not theirs.
static bool has_ordered_bounds(Type type) {
    return !type_is_nested(type) && !type_is_json(type) && type.id != TYPE_CHAR &&
           type.id != TYPE_INTERVAL && type.id != TYPE_OPAQUE;
}

// Parquet holds minus infinity as the negation of infinity, which is one above tarn's number.
static void restore_minus_infinity(Value *bound) {
    Type type = bound->type;
    if (type.id == TYPE_DATE && value_as_integer(bound) == -DATE_INFINITY)
        *bound = value_integer(type, DATE_MINUS_INFINITY);
    else if (type_is_timestamp(type) && value_as_integer(bound) == -TIMESTAMP_INFINITY)
        *bound = value_integer(type, TIMESTAMP_MINUS_INFINITY);
}

static bool read_bound(Type type, FieldForm form, const String *bytes, Value *out) {
    TRY(has_ordered_bounds(type) && form != FORM_OPAQUE);
    const char *text = string_text(bytes);
    if (type_is_timestamp(type) && bytes->length == sizeof(int32_t)) // It was a date.
        return single_value_from_integer(
            type, (Int128)(int32_t)load_u32(text) * MICROSECONDS_PER_DAY, out);
    TRY(single_value_read(type, text, bytes->length, out));
    if (form == FORM_NANOSECONDS) {
        TRY(out->as.i64 != TIMESTAMP_INFINITY && out->as.i64 > -TIMESTAMP_INFINITY);
        *out = value_integer(type, floor_divide(out->as.i64, NANOSECONDS_PER_MICROSECOND));
    }
    restore_minus_infinity(out);
    return true;
}

// Either may be NULL. A writer that takes NaN for a bound may have got the other one wrong too.
static void read_bounds(Type type, FieldForm form, const String *lower, const String *upper,
                        ChunkStats *out) {
    if (form == FORM_UNORDERED && !(lower && upper && string_equal(lower, upper))) return;
    out->has_min = lower && read_bound(type, form, lower, &out->min);
    out->has_max = upper && read_bound(type, form, upper, &out->max);
    if ((out->has_min && value_is_nan(&out->min)) || (out->has_max && value_is_nan(&out->max)))
        out->has_min = out->has_max = false;
}

// ---- From a range of a transform's results to the range of its column

// False if it is too far off to work with, as the infinities are.
static bool start_of_unit(TransformKind unit, int64_t number, Type type, Int128 *out) {
    static const int64_t per_year[] = {[TRANSFORM_YEAR] = 1,
                                       [TRANSFORM_MONTH] = 12,
                                       [TRANSFORM_DAY] = 365,
                                       [TRANSFORM_HOUR] = INT64_C(365) * 24};
    TRY(number > -EPOCH_YEAR * per_year[unit] && number < MAX_YEARS * per_year[unit]);
    if (unit == TRANSFORM_HOUR) {
        *out = (Int128)number * MICROSECONDS_PER_HOUR;
        return true;
    }
    int64_t months = unit == TRANSFORM_YEAR ? 12 * number : number;
    *out = unit == TRANSFORM_DAY
               ? number
               : calendar_to_days((CivilDate){(int32_t)(EPOCH_YEAR + floor_divide(months, 12)),
                                              (int32_t)floor_remainder(months, 12) + 1, 1});
    if (type.id != TYPE_DATE) *out *= MICROSECONDS_PER_DAY;
    return true;
}

static void widen_times(TransformKind unit, Type type, ChunkStats *range) {
    int64_t first = (int64_t)value_as_integer(&range->min);
    int64_t last = (int64_t)value_as_integer(&range->max);
    if (first <= 0) first--; // Java's early versions rounded times before 1970 up.
    Int128 start, end;
    range->has_min = start_of_unit(unit, first, type, &start) &&
                     single_value_from_integer(type, start, &range->min);
    range->has_max = start_of_unit(unit, last + 1, type, &end) &&
                     single_value_from_integer(type, end - 1, &range->max);
}

// Java wraps the lowest numbers around to just below the highest, so those say nothing.
static void widen_numbers(int32_t width, Type type, ChunkStats *range) {
    Int128 last = value_as_integer(&range->max) + width - 1;
    range->has_max = single_value_from_integer(type, last, &range->max);
    range->has_min = range->has_max &&
                     single_value_from_integer(type, value_as_integer(&range->min), &range->min);
}

// The highest bound is the first string that comes after all with that prefix.
static void widen_strings(int32_t width, Type type, Arena *scratch, ChunkStats *range) {
    range->min.type = range->max.type = type;
    const char *prefix = string_text(&range->max.as.string);
    size_t length = range->max.as.string.length;
    if ((type_is_text(type) ? utf8_count_characters(prefix, length) : length) < (size_t)width)
        return;
    while (length > 0 && (uint8_t)prefix[length - 1] == UINT8_MAX)
        length--;
    char *after = length > 0 ? arena_copy(scratch, prefix, length, &(Error){0}) : NULL;
    range->has_max = after != NULL;
    if (!after) return;
    after[length - 1] = (char)((uint8_t)after[length - 1] + 1);
    range->max = value_string(type, after, length);
}

// `range` has both bounds, of the transform's type. Narrows only the ends that are open.
static void add_range(Transform transform, ChunkStats range, Type type, Arena *scratch,
                      ChunkStats *stats) {
    if (!has_ordered_bounds(type) || transform.kind == TRANSFORM_BUCKET) return;
    if (transform.kind != TRANSFORM_TRUNCATE)
        widen_times(transform.kind, type, &range);
    else if (type_storage(type) == STORAGE_STRING)
        widen_strings(transform.size, type, scratch, &range);
    else
        widen_numbers(transform.size, type, &range);
    if (!stats->has_min) stats->min = range.min;
    if (!stats->has_max) stats->max = range.max;
    stats->has_min |= range.has_min;
    stats->has_max |= range.has_max;
}

// False if it cannot be told, and a file is then kept.
static bool bucket_of(Transform transform, const LakeColumn *column, const Value *value,
                      Arena *scratch, Int128 *out) {
    // A char equals values with other padding, which hash elsewhere.
    TRY(value->type.id != TYPE_CHAR && value->type.id == column->type.id &&
        value->type.scale == column->type.scale);
    Vector vector = vector_constant(value);
    Error ignored;
    TRY(lake_store_vector(&vector, lake_stored_leaf(value->type), scratch, &vector, &ignored));
    TRY(transform_vector(transform, &vector, scratch, &vector, &ignored));
    *out = *(const int32_t *)vector.values;
    return true;
}

// ---- Files

// The stored value that a column has in all rows, if the file is partitioned by it. Otherwise NULL.
static const Value *find_identity(const DataFile *file, int32_t field_id) {
    for (uint32_t i = 0; i < file->partition_count; i++) {
        const PartitionField *field = &file->partitioning[i];
        if (field->source_id == field_id && field->transform.kind == TRANSFORM_IDENTITY)
            return &file->partition[i];
    }
    return NULL;
}

static void apply_identity(const Value *value, Type type, ChunkStats *stats) {
    stats->may_have_nulls = value->is_null;
    stats->may_have_values = !value->is_null;
    if (value->is_null) return;
    char room[SINGLE_VALUE_FIXED_BYTES];
    String bytes = single_value_write(value, room);
    stats->may_have_nans = value_is_nan(value);
    read_bounds(type, FORM_PLAIN, &bytes, &bytes, stats);
}

void data_file_stats(const DataFile *file, const LakeColumn *column, ChunkStats *out) {
    Type type = column->type;
    *out = stats_of_anything(type);
    const ColumnMetrics *metrics = data_file_metrics(file, column->id.id);
    if (metrics && !type_is_nested(type) && !type_is_variant(type)) {
        out->may_have_nulls = metrics->null_count != 0;
        out->may_have_values = metrics->null_count != (int64_t)file->rows;
        out->may_have_nans &= metrics->nan_count != 0;
        read_bounds(type, lake_note(column).form, metrics->has_lower ? &metrics->lower : NULL,
                    metrics->has_upper ? &metrics->upper : NULL, out);
    }
    const Value *identity = find_identity(file, column->id.id);
    if (identity) apply_identity(identity, type, out);
}

void data_file_add_partition_stats(const DataFile *file, const LakeColumn *column, Arena *scratch,
                                   ChunkStats *stats) {
    for (uint32_t i = 0; i < file->partition_count; i++) {
        Transform transform = file->partitioning[i].transform;
        if (file->partitioning[i].source_id != column->id.id ||
            transform.kind == TRANSFORM_IDENTITY || transform.kind == TRANSFORM_VOID)
            continue;
        const Value *value = &file->partition[i];
        stats->may_have_nulls &= value->is_null;
        stats->may_have_values &= !value->is_null;
        if (value->is_null || (stats->has_min && stats->has_max)) continue;
        ChunkStats range = {.has_min = true, .has_max = true, .min = *value, .max = *value};
        add_range(transform, range, column->type, scratch, stats);
    }
}

bool data_file_lacks(const DataFile *file, const LakeColumn *column, const Value *value,
                     Arena *scratch) {
    for (uint32_t i = 0; i < file->partition_count; i++) {
        const PartitionField *field = &file->partitioning[i];
        Int128 bucket;
        if (field->source_id == column->id.id && field->transform.kind == TRANSFORM_BUCKET &&
            bucket_of(field->transform, column, value, scratch, &bucket) &&
            (file->partition[i].is_null || bucket != value_as_integer(&file->partition[i])))
            return true;
    }
    return false;
}

// ---- Manifests

// Empty unless there is a summary for each.
static PartitionFields summarized_fields(const LakeVersion *version, const Manifest *manifest) {
    const LakeSpec *spec = lake_spec_by_id(version, manifest->spec_id);
    bool is_summarized = spec && spec->fields.count == manifest->partitions.count;
    return is_summarized ? spec->fields : (PartitionFields){0};
}

static bool bears_on(const PartitionField *field, const LakeColumn *column) {
    return field->source_id == column->id.id && field->transform.kind != TRANSFORM_VOID &&
           lake_note(column).form != FORM_OPAQUE &&
           transform_accepts(field->transform, lake_stored_leaf(column->type));
}

// Of the results of a transform that is not the identity. False unless it has both bounds.
static bool read_range(Transform transform, const PartitionSummary *summary, Type type,
                       ChunkStats *out) {
    *out = (ChunkStats){0};
    if (summary->has_bounds)
        read_bounds(transform_result_type(transform, lake_stored_leaf(type)), FORM_PLAIN,
                    &summary->lower, &summary->upper, out);
    return out->has_min && out->has_max;
}

void manifest_stats(const LakeVersion *version, const Manifest *manifest, const LakeColumn *column,
                    Arena *scratch, ChunkStats *out) {
    *out = stats_of_anything(column->type);
    PartitionFields fields = summarized_fields(version, manifest);
    for (uint32_t i = 0; i < fields.count; i++) {
        if (!bears_on(&fields.items[i], column)) continue;
        Transform transform = fields.items[i].transform;
        const PartitionSummary *summary = &manifest->partitions.items[i];
        out->may_have_nulls &= summary->has_nulls;
        ChunkStats range;
        if (transform.kind == TRANSFORM_IDENTITY && summary->has_bounds) {
            out->may_have_nans &= summary->has_nans;
            read_bounds(column->type, lake_note(column).form, &summary->lower, &summary->upper,
                        out);
        } else if (read_range(transform, summary, column->type, &range)) {
            add_range(transform, range, column->type, scratch, out);
        }
    }
}

bool manifest_lacks(const LakeVersion *version, const Manifest *manifest, const LakeColumn *column,
                    const Value *value, Arena *scratch) {
    PartitionFields fields = summarized_fields(version, manifest);
    for (uint32_t i = 0; i < fields.count; i++) {
        Transform transform = fields.items[i].transform;
        ChunkStats range;
        Int128 bucket;
        if (transform.kind == TRANSFORM_BUCKET && bears_on(&fields.items[i], column) &&
            read_range(transform, &manifest->partitions.items[i], column->type, &range) &&
            bucket_of(transform, column, value, scratch, &bucket) &&
            (bucket < value_as_integer(&range.min) || bucket > value_as_integer(&range.max)))
            return true;
    }
    return false;
}
