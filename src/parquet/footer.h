// A Parquet file's footer: its schema, and where each row group keeps each column.
// Ownership: the arena that it was read into. Threads: any, since it never changes.
#pragma once

#include "io/file.h"
#include "parquet/schema.h"

struct ReadList;

// As the writer left them. An absent bound has no bytes at all, and an absent count is negative.
typedef struct ParquetStatistics {
    Bytes min, max;
    Bytes signed_min, signed_max; // The deprecated fields.
    int64_t null_count, nan_count, distinct_count;
    int8_t min_is_exact, max_is_exact; // 0 or 1, and negative if absent.
} ParquetStatistics;

// A part of the file, as the footer claims it. The offset is 0 if there is none.
typedef struct FileSpan {
    int64_t offset;
    int32_t bytes;
} FileSpan;

// Checked only when the chunk is read, so that a damaged column does not stop the others.
typedef struct ParquetChunk {
    int32_t physical, codec;
    int64_t value_count;
    int64_t data_offset, dictionary_offset, stored_bytes;
    int64_t body_bytes;                     // Of all pages, decompressed and with their headers.
    int64_t file_offset, index_page_offset; // Of no use but to be shown.
    FileSpan column_index, offset_index;
    FileSpan bloom_filter;   // Older writers give no length.
    uint32_t encodings;      // A bit for each that the chunk lists, by its number.
    uint32_t data_encodings; // The same for its data pages' values. 0 if that is not stated.
    bool is_external;
    ParquetStatistics statistics;
} ParquetChunk;

typedef struct RowGroup {
    int64_t rows, body_bytes, stored_bytes;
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

typedef struct KeyValue {
    Bytes key, value;
} KeyValue;

typedef struct Footer {
    ParquetSchema schema;
    RowGroup *groups;
    uint32_t group_count;
    ColumnOrder *orders; // One for each leaf, or none.
    uint32_t order_count;
    const char *writer;
    int32_t version;
    KeyValue *properties;
    uint32_t property_count;
    uint64_t data_end; // The offset of the footer itself.
} Footer;

enum { PARQUET_TAIL_BYTES = sizeof(uint32_t) + PARQUET_MAGIC_BYTES };

// Leaves the file closed.
MUST_USE bool footer_read(File *file, SchemaOptions options, Arena *arena, const Footer **out,
                          Error *err);

// For a remote file, what that will read: in the first stage a guess, and in the second the rest of
// a footer that is longer.
enum { FOOTER_READ_STAGES = 2 };
MUST_USE bool footer_reads(const File *file, uint32_t stage, struct ReadList *out, Error *err);

// Fails, in a way that may be given a place, if `what` could never fit in the account's budget.
MUST_USE bool parquet_check_budget(const char *what, size_t bytes, const Account *account,
                                   Error *err);

// As the specification spells it, or NULL if it is not known.
const char *parquet_encoding_name(int32_t encoding);

// Whether the file comes from a release of the named writer that is older than major.minor.
bool footer_writer_is_before(const Footer *footer, const char *name, long major, long minor);
