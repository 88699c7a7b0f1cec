// A file's columns: how each is stored, and which SQL type it has.
#pragma once

#include "base/arena.h"
#include "parquet/format.h"
#include "parquet/thrift.h"
#include "table/origin.h"
#include "table/table.h"

typedef enum ColumnShape {
    SHAPE_LEAF,
    SHAPE_STRUCT,
    SHAPE_LIST,
    SHAPE_MAP,
    SHAPE_VARIANT
} ColumnShape;

// A column, or a part of a nested one. Its children are its type's, except that a variant has one:
// the struct that holds it.
typedef struct ParquetColumn {
    const char *name;
    const char *unsupported; // If set, why the column cannot be read.
    Type type;
    ColumnShape shape;
    uint32_t child_count;
    struct ParquetColumn *children;
    int32_t field_id;          // Negative if it has none.
    uint32_t element;          // Its position among the schema's elements.
    uint32_t leaf, leaf_count; // The positions of its chunks in each row group.
    uint8_t definition;        // The level from which it is not NULL.
    uint8_t repetition;        // The number of lists around it.
    bool is_optional;
    bool is_field; // A struct's field that is read by itself. It is optional if an ancestor is.

    // Of a leaf.
    bool is_always_null;    // Parquet's null type.
    bool has_unknown_order; // Its annotation defines none, or is not understood.
    bool is_utc;
    bool is_wide_decimal; // It has over 38 digits, of which `wide_scale` follow the point.
    uint8_t wide_scale;
    PhysicalType physical;
    uint32_t raw_width; // Of one value as decoded: a byte for a boolean, a String for a byte array.
    ParquetTimeUnit unit;
    StoredForm form;
} ParquetColumn;

typedef struct ParquetSchema {
    ParquetColumn *columns;
    TableColumn *table_columns; // The same, as a table shows them.
    uint32_t column_count;
    uint32_t hidden_count; // These follow the columns. See parquet/table_columns.h.
    uint32_t leaf_count;
    Bytes elements; // Starts with their list in the footer.
} ParquetSchema;

static inline const ParquetColumn *parquet_first_leaf(const ParquetColumn *column) {
    while (column->shape != SHAPE_LEAF)
        column = column->children;
    return column;
}

typedef struct SchemaOptions {
    bool binary_as_string; // Byte arrays that have no annotation are text.
    bool wide_decimals_as_double;
} SchemaOptions;

// Reads the footer's list of schema elements.
MUST_USE bool parquet_schema_read(Thrift *thrift, ThriftType type, SchemaOptions options,
                                  Arena *arena, ParquetSchema *out, Error *err);
