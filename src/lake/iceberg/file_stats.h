// What manifests say about a column's values, through metrics and through partitions. A `column`
// may be a struct's field. Text is borrowed from the file or the manifest, or lies in `scratch`.
#pragma once

#include "lake/iceberg/manifest/manifest.h"

// By the metrics, and by a partition that is the column itself.
void data_file_stats(const DataFile *file, const LakeColumn *column, ChunkStats *out);

// Fills in what those leave open from the other transforms.
void data_file_add_partition_stats(const DataFile *file, const LakeColumn *column, Arena *scratch,
                                   ChunkStats *stats);

// Whether the file lies in another bucket than the value, which is not NULL.
bool data_file_lacks(const DataFile *file, const LakeColumn *column, const Value *value,
                     Arena *scratch);

// The same for all files of a manifest, by its summaries.
void manifest_stats(const LakeVersion *version, const Manifest *manifest, const LakeColumn *column,
                    Arena *scratch, ChunkStats *out);
bool manifest_lacks(const LakeVersion *version, const Manifest *manifest, const LakeColumn *column,
                    const Value *value, Arena *scratch);
