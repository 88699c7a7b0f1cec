// The schema as the footer spells it: the nodes of a tree, depth first.
#pragma once

#include "base/arena.h"
#include "parquet/annotation.h"

enum { ELEMENT_ABSENT = -1 };

typedef struct SchemaElement {
    Bytes name;                                                     // Valid text.
    int32_t physical, fixed_bytes, repetition, converted, field_id; // Each may be absent,
    int32_t precision, scale;                                       // and so may these.
    Annotation logical;
    uint32_t child_count;
    uint32_t size, leaf_count; // Of its subtree, which it is part of.
} SchemaElement;

// Reads the footer's list of elements, and gives the first, which is the root.
MUST_USE bool elements_read(Thrift *thrift, ThriftType type, Arena *arena,
                            const SchemaElement **root, Error *err);

static inline bool element_is_leaf(const SchemaElement *element) {
    return element->child_count == 0 && element->physical != ELEMENT_ABSENT;
}

static inline const SchemaElement *element_first_child(const SchemaElement *element) {
    return element + 1;
}

static inline const SchemaElement *element_next_sibling(const SchemaElement *element) {
    return element + element->size;
}

// Its logical type, or else what its converted type means.
Annotation element_annotation(const SchemaElement *element);
