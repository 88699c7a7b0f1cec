// Writes Parquet files. A piece is a row group, and goes through these steps:
//
//     shred.h        batches to the levels and values of each leaf column
//     physical.h     SQL values to stored ones
//     chunk.h        a leaf's values to compressed pages, with their statistics
//     footer.h       what the pieces leave behind to the page indexes and the footer
#pragma once

#include "parquet/write/options.h"
#include "table/write/file_writer.h"

extern const FileWriter parquet_writer;

// Stands in for `parquet_writer.prepare` where the options come from C. They are copied, but what
// they point to must outlive the writer. The request's own options are not looked at.
MUST_USE bool parquet_writer_create(const WriteRequest *request, const ParquetWriteOptions *options,
                                    Arena *arena, const void **writer, PieceSize *size, Error *err);

typedef struct LeafSummary {
    int32_t field_id; // Or NO_FIELD_ID.
    bool is_repeated; // It lies within a list or a map.
    uint64_t stored_bytes;
    uint64_t value_count; // With the NULLs.
    uint64_t null_count, nan_count;
    // Bounds of the values other than NULL and NaN, in the PLAIN encoding without a length. Those
    // of long strings are shortened.
    bool has_bounds;
    String min, max;
} LeafSummary;

typedef struct FileSummary {
    uint64_t bytes, rows;
    const LeafSummary *leaves; // In the schema's order.
    uint32_t leaf_count;
} FileSummary;

// Describes a file after `end_file`. The bounds are borrowed from the file's arena.
MUST_USE bool parquet_file_summary(const void *file, Arena *arena, FileSummary *out, Error *err);
