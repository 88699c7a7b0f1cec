// The choices that a Parquet file is written with.
#pragma once

#include "parquet/write/compress.h"
#include "table/file_options.h"

enum { NO_FIELD_ID = -1 };

typedef struct FieldId {
    int32_t id;
    // Those of a struct's fields, a list's element, or a map's key and value. NULL for none.
    const struct FieldId *children;
} FieldId;

typedef struct MetadataEntry {
    String key, value;
} MetadataEntry;

typedef struct ParquetWriteOptions {
    ParquetCodec codec;
    int level; // One that the codec has.
    uint64_t group_rows;
    size_t group_bytes;
    uint32_t page_rows;
    size_t page_bytes;
    int64_t dictionary_entries; // The most for one chunk. Negative leaves it to the data.
    size_t dictionary_bytes;
    bool uses_newer_encodings; // The delta ones and BYTE_STREAM_SPLIT, in place of PLAIN.
    bool has_checksums, has_page_index;
    const bool *has_bloom_filter; // For each column, or NULL.
    double bloom_false_positives;
    const FieldId *field_ids; // For each column, or NULL.
    ARRAY(MetadataEntry) metadata;
} ParquetWriteOptions;

ParquetWriteOptions parquet_write_defaults(void);

// Reads those of COPY, for a file of these columns.
MUST_USE bool parquet_write_options_read(FileOptions *given, const Field *columns, uint32_t count,
                                         Arena *arena, ParquetWriteOptions *out);
