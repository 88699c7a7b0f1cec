// One Parquet file of a table, as a manifest describes it.
// Ownership: it borrows everything that it points to. Threads: any.
#pragma once

#include "lake/iceberg/definition.h"
#include "parquet/write/writer.h"
#include "table/columnar/columnar.h"

// Where a table lies, and what reading it may use. Paths of its files are relative to `root` if
// they lie within it, so that a datastore can be moved, and are absolute otherwise.
typedef struct LakePlace {
    const char *root;   // The datastore's folder: absolute, with no slash at its end.
    const char *folder; // The table's, within it. It holds `data` and `metadata`.
    ColumnCache *cache; // For metadata and footers. May be NULL.
    const struct IoContext *io;
    const struct ForeignPlace *foreign; // For another engine's table, in place of the first two.
} LakePlace;

enum { METRIC_UNKNOWN = -1 };

// About one column, or one leaf of a nested column.
typedef struct ColumnMetrics {
    int32_t field_id;
    bool has_lower, has_upper;
    int64_t bytes, value_count, null_count, nan_count; // Each may be METRIC_UNKNOWN.
    String lower, upper;                               // In Iceberg's binary form.
} ColumnMetrics;

typedef enum DeleteKind { DELETE_BY_POSITION, DELETE_BY_VECTOR, DELETE_BY_EQUALITY } DeleteKind;

// What a manifest adds about a file of deleted rows.
typedef struct DeleteDetails {
    DeleteKind kind;
    const char *target;     // The one data file whose rows it deletes, or NULL.
    uint64_t offset, bytes; // Of a vector, in its file.
    ARRAY(int32_t) key_ids; // The fields that an equality compares. They rise.
} DeleteDetails;

typedef struct DataFile {
    const char *path;
    uint64_t bytes, rows;
    const PartitionField *partitioning; // Without names.
    const Value *partition;             // What each field's transform gives for all its rows.
    uint32_t partition_count;
    const ColumnMetrics *metrics; // By rising field id.
    uint32_t metric_count;
    bool is_sorted; // By the table's sort order.

    // Known once it is committed.
    int32_t spec_id;
    int64_t snapshot_id, sequence; // Of the commit that added it.

    // Only in another engine's table.
    String partition_key;         // Equal in files of one spec if their partitions are.
    const DeleteDetails *deletes; // NULL for a file of data.
} DataFile;

typedef ARRAY(const DataFile *) DataFiles;

// The path to give to src/io.
MUST_USE const char *lake_full_path(const LakePlace *place, const char *path, Arena *arena,
                                    Error *err);

// The columns to give the Parquet writer: in their stored types, with their field ids, and required
// where they are NOT NULL. Sets the request's columns and origins, and the options' field ids.
MUST_USE bool lake_prepare_writing(const LakeDefinition *definition, Arena *arena,
                                   WriteRequest *request, ParquetWriteOptions *options, Error *err);

// Describes a file that was written so. `partition` has a value for each of the definition's
// partition fields. The result borrows nothing.
MUST_USE bool data_file_describe(const LakeDefinition *definition, const char *path,
                                 const FileSummary *summary, const Value *partition, Arena *arena,
                                 DataFile **out, Error *err);

// A copy that borrows nothing.
MUST_USE bool data_file_copy(const DataFile *file, Arena *arena, DataFile **out, Error *err);

// Describes Parquet files that another program wrote, and records in the definition the names by
// which they know its columns. Fails if a column's type does not fit, or if a file has more than
// one value of a partition field. `paths` are relative to the root, or absolute.
MUST_USE bool lake_adopt_files(const LakePlace *place, const char *const *paths, uint32_t count,
                               Arena *arena, LakeDefinition *definition, DataFiles *out,
                               Error *err);

// Gives the file copies of the fields and their values.
MUST_USE bool data_file_set_partition(DataFile *file, const PartitionField *fields,
                                      const Value *values, uint32_t count, Arena *arena,
                                      Error *err);

// Orders two files of one table by their partition values.
int data_file_compare_partitions(const DataFile *a, const DataFile *b);

void metrics_sort(ColumnMetrics *metrics, uint32_t count);

// NULL if the file has none for that field.
const ColumnMetrics *data_file_metrics(const DataFile *file, int32_t field_id);
