// A Parquet file's footer: its schema, and where each row group keeps each column.
// Ownership: the arena that it was read into. Threads: any, since it never changes.
#pragma once

#include "io/file.h"
#include "parquet/schema.h"

// As the writer left them. An absent bound has no bytes at all, and an absent count is negative.
typedef struct ParquetStatistics {
    Bytes min, max;
    Bytes signed_min, signed_max; // The deprecated fields.
    int64_t null_count, nan_count;
} ParquetStatistics;

// Checked only when the chunk is read, so that a damaged column does not stop the others.
typedef struct ParquetChunk {
    int32_t physical, codec;
    int64_t value_count;
    int64_t data_offset, dictionary_offset, stored_bytes;
    bool is_external;
    ParquetStatistics statistics;
} ParquetChunk;

typedef struct RowGroup {
    int64_t rows;
    ParquetChunk *chunks; // One for each leaf.
    uint32_t chunk_count;
} RowGroup;

// The order that a leaf's bounds follow. Numbered as the members of the ColumnOrder union.
typedef enum ColumnOrder {
    ORDER_UNSTATED,
    ORDER_OF_TYPE,
    ORDER_IEEE_TOTAL,
    ORDER_OTHER
} ColumnOrder;

typedef struct Footer {
    ParquetSchema schema;
    RowGroup *groups;
    uint32_t group_count;
    ColumnOrder *orders; // One for each leaf, or none.
    uint32_t order_count;
    const char *writer;
    uint64_t data_end; // The offset of the footer itself.
} Footer;

enum { PARQUET_MAGIC_BYTES = 4 };

// Leaves the file closed.
MUST_USE bool footer_read(File *file, Arena *arena, const Footer **out, Error *err);

// Whether the file comes from a release of the named writer that is older than major.minor.
bool footer_writer_is_before(const Footer *footer, const char *name, long major, long minor);
