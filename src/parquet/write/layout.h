// The schema of a file that is being written: a tree with a node for each of its elements, which
// says how the values of a SQL type are stored.
// Ownership: the writer's arena. Threads: any, since it never changes.
#pragma once

#include "parquet/schema.h"
#include "parquet/write/options.h"
#include "table/write/file_writer.h"

// What a node does with the values that reach it.
typedef enum NodeRole {
    ROLE_LEAF,
    ROLE_WRAPPER, // Hands them to its only child.
    ROLE_STRUCT,  // Hands a field to each child.
    ROLE_VARIANT, // Encodes them for its two children, `metadata` and `value`.
} NodeRole;

// How stored values compare.
typedef enum SortOrder {
    SORT_NONE,
    SORT_SIGNED,
    SORT_UNSIGNED,
    SORT_FLOAT,
    SORT_BYTES,
    SORT_TEXT, // As bytes, but a shortened bound must still be UTF-8.
    SORT_BIG_ENDIAN,
    SORT_FLOAT16,
} SortOrder;

typedef struct LayoutNode {
    const char *name;
    Type type; // Of the values that reach it.
    NodeRole role;
    Repetition occurrence;
    AnnotationKind logical;
    int32_t field_id;
    uint32_t definition, repetition; // The levels that it adds up to.
    const struct LayoutNode *parent; // NULL for a column.
    struct LayoutNode *children;
    uint32_t child_count;

    // Of a leaf.
    uint32_t leaf; // Its place among the leaves.
    PhysicalType physical;
    uint32_t fixed_bytes; // Of a fixed-length byte array or an INT96.
    ParquetTimeUnit unit;
    bool is_utc;
    SortOrder order;
    bool has_bloom_filter;
} LayoutNode;

typedef struct FileLayout {
    LayoutNode *columns;
    const struct Origin *const *origins; // As in the request.
    uint32_t column_count, node_count;
    ARRAY(const LayoutNode *) leaves;
} FileLayout;

MUST_USE bool file_layout_make(const WriteRequest *request, const ParquetWriteOptions *options,
                               Arena *arena, FileLayout *out, Error *err);

// Appends the footer's list of schema elements, without the list's header: the root and every node.
void file_layout_write(const FileLayout *layout, Buffer *out);
