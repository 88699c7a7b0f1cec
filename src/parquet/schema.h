// A file's top-level columns: how each is stored, and which SQL type it has.
#pragma once

#include "base/arena.h"
#include "parquet/thrift.h"
#include "table/table.h"

// Numbered as in the file.
typedef enum PhysicalType {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTE_ARRAY,
    PHYSICAL_FIXED_BYTES,
    PHYSICAL_COUNT
} PhysicalType;

// Numbered as in the file.
typedef enum ParquetTimeUnit {
    PARQUET_NO_UNIT,
    PARQUET_MILLIS,
    PARQUET_MICROS,
    PARQUET_NANOS
} ParquetTimeUnit;

typedef struct ParquetColumn {
    const char *name;
    const char *unsupported; // If set, why the column cannot be read.
    Type type;
    uint32_t leaf; // The position of its chunk in each row group.

    PhysicalType physical;
    uint32_t raw_width; // Of one value as decoded: a byte for a boolean, a String for a byte array.
    ParquetTimeUnit unit;
    bool is_optional;
    bool is_always_null;    // Parquet's null type.
    bool has_unknown_order; // Its annotation defines none, or is not understood.
} ParquetColumn;

typedef struct ParquetSchema {
    ParquetColumn *columns;
    TableColumn *table_columns; // The same, as a table shows them.
    uint32_t column_count;
    uint32_t leaf_count;
} ParquetSchema;

typedef struct SchemaOptions {
    bool binary_as_string; // Byte arrays that have no annotation are text.
} SchemaOptions;

// Reads the footer's list of schema elements.
MUST_USE bool parquet_schema_read(Thrift *thrift, ThriftType type, SchemaOptions options,
                                  Arena *arena, ParquetSchema *out, Error *err);
