// Describes Parquet files that tarn did not write, from their footers, so that a table can use them
// where they lie.
#include <strings.h>

#include "io/paths.h"
#include "lake/iceberg/manifest/single_value.h"
#include "lake/iceberg/metadata/name_mapping.h"
#include "lake/iceberg/open_files.h"
#include "lake/iceberg/stored_type.h"
#include "lake/iceberg/transform.h"
#include "lake/metadata_file.h"
#include "parquet/parquet.h"
#include "parquet/schema.h"
#include "table/files/widen.h"

typedef struct Adoption {
    LakeDefinition *definition;
    NameMapping mapping;
    LakeColumns mapped; // The table's columns, and then those that only the files have.
    Arena *scratch, *arena;
    Error *err;
} Adoption;

static void unite_stats(ChunkStats *all, const ChunkStats *part) {
    all->may_have_nulls |= part->may_have_nulls;
    all->may_have_nans |= part->may_have_nans;
    all->has_null_count &= part->has_null_count || !part->may_have_nulls;
    all->null_count += part->has_null_count ? part->null_count : 0;
    if (!part->may_have_values) return;
    bool is_first = !all->may_have_values;
    all->may_have_values = true;
    all->has_min = part->has_min && (is_first || all->has_min);
    all->has_max = part->has_max && (is_first || all->has_max);
    if (all->has_min && (is_first || value_compare(&part->min, &all->min) < 0))
        all->min = part->min;
    if (all->has_max && (is_first || value_compare(&part->max, &all->max) > 0))
        all->max = part->max;
}

static bool convert_bound(const Adoption *adoption, Type stored, Value *bound) {
    Vector vector = vector_constant(bound);
    Error ignored;
    TRY(widen_vector(&vector, stored, adoption->scratch, &vector, &ignored));
    *bound = vector_get(&vector, 0);
    return true;
}

// Of a whole column, in the table's stored type.
static ChunkStats gather_stats(const Adoption *adoption, const TableFile *file, uint32_t position,
                               Type type) {
    if (position == NO_MATCH)
        return (ChunkStats){
            .may_have_nulls = true, .has_null_count = true, .null_count = lake_file_rows(file)};
    const ColumnarSource *source = file->source.columnar;
    ChunkStats all = {.has_null_count = true};
    for (uint32_t part = 0; part < source->part_count; part++) {
        ChunkStats stats;
        source->ops->chunk_stats(source->source, part, position, &stats);
        unite_stats(&all, &stats);
    }
    bool has_bounds = !type_is_nested(type) && !type_is_json(type) && type.id != TYPE_INTERVAL &&
                      type.id != TYPE_OPAQUE;
    Type stored = lake_stored_leaf(type);
    all.has_min = has_bounds && all.has_min && convert_bound(adoption, stored, &all.min);
    all.has_max = has_bounds && all.has_max && convert_bound(adoption, stored, &all.max);
    return all;
}

static bool keep_bound(const Adoption *adoption, const Value *bound, String *out) {
    char room[SINGLE_VALUE_FIXED_BYTES];
    *out = single_value_write(bound, room);
    return string_keep(out, adoption->arena, adoption->err);
}

static bool describe_column(const Adoption *adoption, const LakeColumn *column,
                            const ChunkStats *stats, uint64_t rows, ColumnMetrics *out) {
    bool lacks_nans = type_is_float(column->type) && !stats->may_have_nans;
    *out = (ColumnMetrics){.field_id = column->id.id,
                           .has_lower = stats->has_min,
                           .has_upper = stats->has_max,
                           .bytes = METRIC_UNKNOWN,
                           .value_count = (int64_t)rows,
                           .null_count =
                               stats->has_null_count ? (int64_t)stats->null_count : METRIC_UNKNOWN,
                           .nan_count = lacks_nans ? 0 : METRIC_UNKNOWN};
    return (!stats->has_min || keep_bound(adoption, &stats->min, &out->lower)) &&
           (!stats->has_max || keep_bound(adoption, &stats->max, &out->upper));
}

static bool transform_value(const Adoption *adoption, Transform transform, const Value *value,
                            Value *out) {
    Vector vector = vector_constant(value);
    TRY(transform_vector(transform, &vector, adoption->scratch, &vector, adoption->err));
    *out = vector_get(&vector, 0);
    return true;
}

static bool find_partition_value(const Adoption *adoption, const PartitionField *field,
                                 const LakeColumn *column, const ChunkStats *stats, Value *out) {
    *out = value_null(transform_result_type(field->transform, lake_stored_leaf(column->type)));
    if (!stats->may_have_values) return true;
    // The ends of a range say nothing about the buckets of the values between them.
    bool is_known =
        stats->has_min && stats->has_max && !stats->may_have_nulls && !stats->may_have_nans &&
        (field->transform.kind != TRANSFORM_BUCKET || value_compare(&stats->min, &stats->max) == 0);
    Value last;
    if (is_known)
        TRY(transform_value(adoption, field->transform, &stats->min, out) &&
            transform_value(adoption, field->transform, &stats->max, &last));
    if (is_known && value_compare(out, &last) == 0) return true;
    return FAIL(adoption->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "its statistics do not show just one value of partition field \"%s\"", field->name);
}

static bool check_column(Adoption *adoption, const FileSource *source, uint32_t position,
                         const LakeColumn *column) {
    Error *err = adoption->err;
    const TableColumn *found = &source->columns[position];
    if (found->unsupported)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "column \"%s\": %s", found->name,
                    found->unsupported);
    if (!lake_type_fits(found->type, column->type, FIT_ANY_VALUE))
        return FAIL(err, SQLSTATE_DATATYPE_MISMATCH,
                    "column \"%s\" is %s in the table, but %s in the file", column->name,
                    type_name(column->type).text, type_name(found->type).text);
    int32_t mapped = name_mapping_find(adoption->mapping, found->name);
    if (mapped == NO_FIELD_ID) {
        MappedName name = {found->name, column->id.id};
        return ARRAY_PUSH(adoption->arena, &adoption->mapping, name, err);
    }
    return mapped == column->id.id ||
           FAIL(err, SQLSTATE_AMBIGUOUS_COLUMN, "column \"%s\" is ambiguous", found->name);
}

// Members are adopted by name, so an id must be that of the member with that name.
static bool has_member_ids_of(const ParquetColumn *found, const LakeColumn *column) {
    if (found->type.id != column->type.id || !type_is_nested(found->type)) return true;
    if (found->shape == SHAPE_MAP) found = found->children;
    for (uint32_t at = 0; at < found->child_count; at++) {
        const ParquetColumn *child = &found->children[at];
        for (uint32_t i = 0; i < lake_members(column->type).count; i++) {
            LakeColumn member = lake_member(column, i);
            bool is_struct = column->type.id == TYPE_STRUCT;
            bool is_same = is_struct ? strcasecmp(member.name, child->name) == 0 : i == at;
            TRY(!is_struct || child->field_id < 0 || is_same == (child->field_id == member.id.id));
            TRY(!is_same || has_member_ids_of(child, &member));
        }
    }
    return true;
}

// Readers go by a file's field ids where it has any, so those must lead to the same columns.
static bool check_ids(const Adoption *adoption, const FileSource *source,
                      const uint32_t *positions) {
    LakeColumns columns = adoption->definition->columns;
    for (uint32_t at = 0; at < source->column_count && !source->columns[at].is_twin; at++) {
        int32_t id = parquet_field_id(source, at);
        uint32_t column = lake_column_position(adoption->definition, id);
        if (id < 0 || (column < columns.count && positions[column] == at)) continue;
        error_set(adoption->err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
                  "column \"%s\" has field id %d, which is not its id in the table",
                  source->columns[at].name, id);
        error_hint(adoption->err, "Copy the rows with INSERT ... SELECT instead.");
        return false;
    }
    for (uint32_t i = 0; i < columns.count; i++)
        if (positions[i] != NO_MATCH &&
            !has_member_ids_of(parquet_column(source, positions[i]), &columns.items[i]))
            return FAIL(adoption->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "the fields of column \"%s\" have other field ids than in the table",
                        columns.items[i].name);
    return true;
}

// Some readers fail on a column that has no id, so it gets one, as if it had been dropped.
static bool map_unused(Adoption *adoption, const TableColumn *found) {
    Arena *arena = adoption->arena;
    Error *err = adoption->err;
    int32_t id = name_mapping_find(adoption->mapping, found->name);
    if (id != NO_FIELD_ID)
        return lake_column_position(adoption->definition, id) == LAKE_NO_COLUMN ||
               FAIL(err, SQLSTATE_AMBIGUOUS_COLUMN, "column \"%s\" is ambiguous", found->name);
    LakeColumn column = {found->name, found->type};
    return lake_number_column(adoption->definition, &column, arena, err) &&
           ARRAY_PUSH(arena, &adoption->mapped, column, err) &&
           ARRAY_PUSH(arena, &adoption->mapping, ((MappedName){column.name, column.id.id}), err);
}

static bool match_columns(Adoption *adoption, const FileSource *source, uint32_t **positions) {
    LakeColumns columns = adoption->definition->columns;
    NameList wanted = {0};
    NameList found = {0};
    for (uint32_t i = 0; i < columns.count; i++)
        TRY(ARRAY_PUSH(adoption->scratch, &wanted, columns.items[i].name, adoption->err));
    for (uint32_t i = 0; i < source->column_count && !source->columns[i].is_twin; i++)
        TRY(ARRAY_PUSH(adoption->scratch, &found, source->columns[i].name, adoption->err));
    TRY(names_match(wanted, found, adoption->scratch, positions, adoption->err));
    for (uint32_t at = 0; at < found.count; at++) {
        uint32_t column = 0;
        while (column < columns.count && (*positions)[column] != at)
            column++;
        TRY(column < columns.count ? check_column(adoption, source, at, &columns.items[column])
                                   : map_unused(adoption, &source->columns[at]));
    }
    return check_ids(adoption, source, *positions);
}

static bool describe_file(Adoption *adoption, const TableFile *file, DataFile *out) {
    const LakeDefinition *definition = adoption->definition;
    LakeColumns columns = definition->columns;
    PartitionFields fields = definition->partitioning;
    Error *err = adoption->err;
    uint32_t *positions;
    ColumnMetrics *metrics = arena_array(adoption->arena, columns.count, sizeof *metrics, err);
    Value *partition = arena_array(adoption->scratch, fields.count, sizeof *partition, err);
    TRY(metrics && partition && match_columns(adoption, &file->source, &positions));
    *out = (DataFile){
        .bytes = file_size(file->file), .rows = lake_file_rows(file), .metrics = metrics};
    for (uint32_t i = 0; i < columns.count; i++) {
        const LakeColumn *column = &columns.items[i];
        ChunkStats stats = gather_stats(adoption, file, positions[i], column->type);
        if (column->is_required && stats.may_have_nulls && out->rows > 0)
            return FAIL(err, SQLSTATE_NOT_NULL_VIOLATION, "column \"%s\" may contain null values",
                        column->name);
        if (!type_is_nested(column->type))
            TRY(describe_column(adoption, column, &stats, out->rows,
                                &metrics[out->metric_count++]));
        for (uint32_t field = 0; field < fields.count; field++)
            if (fields.items[field].source_id == column->id.id)
                TRY(find_partition_value(adoption, &fields.items[field], column, &stats,
                                         &partition[field]));
    }
    metrics_sort(metrics, out->metric_count);
    return data_file_set_partition(out, fields.items, partition, fields.count, adoption->arena,
                                   err);
}

bool lake_adopt_files(const LakePlace *place, const char *const *paths, uint32_t count,
                      Arena *arena, LakeDefinition *definition, DataFiles *out, Error *err) {
    Adoption adoption = {definition, .arena = arena, .err = err};
    for (uint32_t i = 0; i < definition->columns.count; i++)
        TRY(ARRAY_PUSH(arena, &adoption.mapped, definition->columns.items[i], err));
    TableFile *files;
    TRY(adoption.scratch = arena_child(arena, NULL, err));
    TRY(lake_open_files(place, paths, count, (Workers){.count = 1}, arena, &files, err));
    for (uint32_t i = 0; i < count; i++) {
        DataFile *file = arena_alloc(arena, sizeof *file, err);
        TRY(file);
        if (!describe_file(&adoption, &files[i], file)) {
            error_context(err, "file \"%s\"", file_path(files[i].file));
            return false;
        }
        file->path = path_relative_to(place->root, paths[i]);
        if (file->rows > 0) TRY(ARRAY_PUSH(arena, out, file, err));
        arena_reset(adoption.scratch);
    }
    return count == 0 ||
           name_mapping_write(adoption.mapping, adoption.mapped, arena, definition, err);
}
